//! The `warpbits` utility, run on files made here. `WARPBITS_BIN` names another binary to test.

use std::path::{self, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use tempfile::TempDir;

/// A directory of files, in which commands run.
struct Sandbox(TempDir);

impl Sandbox {
    fn with(files: &[(&str, &[u8])]) -> Self {
        let sandbox = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, bytes)| sandbox.write(name, bytes));
        sandbox
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: &[u8]) {
        fs::write(self.path(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn file_count(&self) -> usize {
        fs::read_dir(self.0.path()).unwrap().count()
    }

    /// As in a shell, the line may end with `< FILE`.
    fn command(&self, line: &str) -> Command {
        let binary = env::var_os("WARPBITS_BIN").unwrap_or(env!("CARGO_BIN_EXE_warpbits").into());
        let mut command = Command::new(path::absolute(binary).unwrap());
        let (arguments, input) = line.split_once(" < ").unzip();
        command.current_dir(&self.0).args(arguments.unwrap_or(line).split_whitespace());
        if let Some(name) = input {
            command.stdin(fs::File::open(self.path(name)).unwrap());
        }
        command
    }

    /// Checks the exit status and a part of standard error, and returns standard output.
    #[track_caller]
    fn expect(&self, line: &str, status: i32, message: &str) -> Vec<u8> {
        let output = self.command(line).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{line}: {stderr}");
        assert!(stderr.contains(message), "{line}: {stderr}");
        output.stdout
    }

    #[track_caller]
    fn run(&self, line: &str) -> Vec<u8> {
        self.expect(line, 0, "")
    }

    fn has_gpu(&self) -> bool {
        String::from_utf8(self.run("devices")).unwrap().contains("cuda:0")
    }
}

fn npy_of_version(version: u8, descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let text = format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
    let len = (text.len() as u32).to_le_bytes();
    let len = &len[..if version == 1 { 2 } else { 4 }];
    [b"\x93NUMPY", &[version, 0][..], len, text.as_bytes(), data].concat()
}

fn npy(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    npy_of_version(1, descr, "False", shape, data)
}

fn u64s(numbers: &[u64]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

#[test]
fn layouts_give_known_bytes() {
    let sandbox = Sandbox::with(&[("a", &[0, 0, 0xf9, 0xff])]);
    let encode = "encode a -o - --raw --dtype i16 --layout i9";
    let summary = "encoded 2 i16 items in 18 bits (3 bytes) on cpu";
    assert_eq!(sandbox.expect(encode, 0, summary), [0x00, 0xf2, 0x03]);
    assert_eq!(sandbox.run(&format!("{encode} --order msb")), [0x00, 0x7e, 0x40]);

    sandbox.write("s", &[0xfd, 0x0f]);
    assert_eq!(
        sandbox.run("decode - -o - --raw --layout u9 --dtype u16 --bit-offset 3 < s"),
        [255, 1]
    );
}

#[test]
fn widths_may_be_raw_or_any_integer_npy() {
    let sandbox = Sandbox::with(&[
        ("a", &[5, 0, 0, 0, 255, 1]),
        ("raw", &[3, 0, 9]),
        ("wide.npy", &npy("<i8", "(3,)", &u64s(&[3, 0, 9]))),
        ("big.npy", &npy(">u2", "(1, 3)", &[0, 3, 0, 0, 0, 9])),
    ]);
    for widths in ["raw", "wide.npy", "big.npy"] {
        let options = format!("--raw --dtype u16 --order msb --widths {widths} --force");
        sandbox.run(&format!("encode a -o s {options}"));
        assert_eq!(sandbox.read("s"), [0xbf, 0xf0]);
        assert_eq!(sandbox.run(&format!("decode s -o - {options}")), sandbox.read("a"));
    }
}

#[test]
fn bad_widths_and_lengths_are_refused() {
    let sandbox = Sandbox::with(&[("a", &[1, 1])]);
    for (option, file, message) in [
        ("--widths", npy("|i1", "(2,)", &[1, 255]), "index 1 is out of range: -1"),
        ("--widths", npy("<u2", "(2,)", &[1, 1, 1, 0]), "index 0 is out of range: 257"),
        ("--widths", npy("|u1", "(2,)", &[1, 9]), "over the limit"),
        ("--widths", npy("|u1", "(1,)", &[1]), "expected 2 widths"),
        ("--widths", npy("<f4", "(2,)", &[0; 8]), "integers"),
        ("--layout u1 --pad 8 --segments", npy("|i1", "(2,)", &[3, 255]), "out of range"),
        ("--layout u1 --pad 8 --segments", npy("|u1", "(1,)", &[3]), "expected 2 items"),
        ("--layout u1 --pad 8 --segments", npy("<u8", "(2,)", &u64s(&[u64::MAX, 3])), "length"),
    ] {
        sandbox.write("f.npy", &file);
        sandbox.expect(&format!("encode a -o s --raw --dtype u8 {option} f.npy"), 1, message);
    }
}

#[test]
fn segments_are_padded_and_their_offsets_saved() {
    let sandbox = Sandbox::with(&[("a", &[1, 2, 3]), ("lens", &u64s(&[2, 0, 1]))]);
    for (segments, count, bytes, offsets) in [
        ("--segment 2 --pad 8:ones", "--count 3", &[0xd1, 0xfb][..], &[0, 8, 16][..]),
        ("--segment 2 --pad 1", "--count 3", &[0xd1, 0], &[0, 6, 9]),
        ("--segment 1 --pad 32", "", &[1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0], &[0, 32, 64, 96]),
        ("--segments lens --pad 8", "", &[0x11, 3], &[0, 8, 8, 16]),
    ] {
        let options = format!("--raw --dtype u8 --layout u3 --force {segments}");
        sandbox.run(&format!("encode a -o s --offsets o {options}"));
        assert_eq!((sandbox.read("s"), sandbox.read("o")), (bytes.to_vec(), u64s(offsets)));
        assert_eq!(sandbox.run(&format!("decode s -o - {options} {count}")), [1, 2, 3]);
    }
}

#[test]
fn a_count_is_inferred_only_when_one_fits() {
    let sandbox = Sandbox::with(&[]);
    for (byte_len, options, outcome) in [
        (0, "u3", Ok(0)),
        (3, "u9", Ok(2)),
        (2, "u8", Ok(2)),
        (3, "u8 --bit-offset 3", Ok(2)),
        (6, "u9 --segment 2 --pad 8", Ok(4)),
        (5, "u9 --segment 2 --pad 8", Ok(3)),
        (7, "u9 --segment 2 --pad 8 --bit-offset 7", Ok(4)),
        (1, "u4 --count 1", Ok(1)),
        (0, "u0 --count 5", Ok(5)),
        (1, "u4", Err((2, "from 1 to 2 items"))),
        (4, "u9 --segment 3 --pad 32", Err((2, "from 1 to 3 items"))),
        (0, "u0", Err((2, "--count is required"))),
        (3, "u16", Err((1, "no whole number"))),
        (1, "u8 --bit-offset 18446744073709551615", Err((1, "has 8 bits"))),
        (1, "u8 --count 2", Err((1, "16 are needed"))),
        (1, "u8 --count 18446744073709551615", Err((1, "are needed"))),
        (1, "u0 --count 18446744073709551615", Err((1, "cannot allocate"))),
    ] {
        sandbox.write("s", &vec![0; byte_len]);
        let line = format!("decode s -o - --raw --dtype u16 --layout {options}");
        match outcome {
            Ok(count) => assert_eq!(sandbox.run(&line).len(), 2 * count, "{line}"),
            Err((status, message)) => assert!(sandbox.expect(&line, status, message).is_empty()),
        }
    }
}

#[test]
fn every_type_round_trips_through_npy() {
    let bytes: Vec<u8> = (0..=255).collect();
    let sandbox = Sandbox::with(&[("s", &bytes)]);
    for dtype in ["u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64", "f32", "f64"] {
        let options = format!("--raw --layout bits{} --order msb", &dtype[1..]);
        sandbox.run(&format!("decode s -o {dtype}.NPY --dtype {dtype} {options}"));
        assert!(sandbox.read(&format!("{dtype}.NPY")).starts_with(b"\x93NUMPY"));
        assert_eq!(sandbox.expect(&format!("encode {dtype}.NPY -o - {options}"), 0, dtype), bytes);
        assert_eq!(sandbox.run(&format!("encode - -o - {options} < {dtype}.NPY")), bytes);
    }
}

#[test]
fn npy_variants_are_read_in_c_order() {
    let sandbox = Sandbox::with(&[]);
    let fortran = [0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11];
    for (file, values) in [
        (npy_of_version(2, "<u2", "False", "(2,)", &[1, 0, 2, 0]), vec![1, 2]),
        (npy_of_version(3, ">i4", "False", "(1L,)", &[0, 0, 0, 7]), vec![7]),
        (npy_of_version(1, "|u1", "True", "(2, 3, 1, 2)", &fortran), (0..12).collect()),
        (npy_of_version(1, "|u1", "True", "()", &[9]), vec![9]),
        (npy_of_version(1, "<u4", "True", "(4294967295, 4294967295, 9, 0)", &[]), vec![]),
        (npy("|b1", "(3,)", &[1, 0, 255]), vec![1, 0, 1]),
    ] {
        sandbox.write("a.npy", &file);
        assert_eq!(sandbox.run("encode a.npy -o - --raw --layout u8"), values);
    }
}

#[test]
fn damaged_npy_files_are_refused() {
    let sandbox = Sandbox::with(&[]);
    let good = npy("<u2", "(2,)", &[1, 0, 2, 0]);
    let cuts = (0..good.len()).map(|len| good[..len].to_vec());
    for file in cuts.chain([
        npy("<u2", "(1000000000000000,)", &[0; 4]),
        npy("<u2", "(4294967296, 4294967296)", &[0; 4]),
        npy("<u2", "(-1,)", &[0; 4]),
        npy("<c8", "(1,)", &[0; 8]),
        npy("|O", "(1,)", &[0; 8]),
        npy("", "(1,)", &[0; 8]),
        npy_of_version(4, "|u1", "False", "(1,)", &[0]),
        b"\x93NUMPY\x02\x00\xff\xff\xff\xff{".to_vec(),
    ]) {
        sandbox.write("a.npy", &file);
        sandbox.expect("encode a.npy -o s --raw --layout u8", 1, "a.npy: ");
    }
    for index in 0..good.len() {
        let mut file = good.clone();
        file[index] ^= 1 << (index % 8);
        sandbox.write("a.npy", &file);
        let output = sandbox.command("encode a.npy -o - --raw --layout u8").output().unwrap();
        assert!(matches!(output.status.code(), Some(0..=2)), "byte {index}");
    }
}

#[test]
fn failures_set_the_status_and_leave_no_file() {
    let sandbox = Sandbox::with(&[("a", &[1, 2, 9]), ("a.npy", &npy("|u1", "(1,)", &[1]))]);
    for (line, status, message) in [
        ("encode a -o s --raw --dtype u8 --layout u3", 1, "index 2"),
        ("encode a -o s --raw --dtype u16 --layout u3", 1, "whole number"),
        ("encode absent -o s --raw --dtype u8 --layout u3", 1, "cannot read absent"),
        ("encode a.npy -o absent/s --raw --layout u3", 1, "cannot write absent/s"),
        ("encode a.npy -o s --raw --layout u3 --device cuda:999", 1, "no usable GPU"),
        ("encode a.npy -o s --layout u3", 2, "only bare streams"),
        ("decode a -o s", 2, "only bare streams"),
        ("encode a -o s --raw --layout u3", 2, "--dtype"),
        ("decode a -o s --raw --layout u8", 2, "--dtype"),
        ("decode a -o s.csv --raw --layout u8 --dtype u8", 2, "not text"),
        ("encode a.npy -o s --raw --layout u3 --dtype i8", 2, "holds u8"),
        ("encode a.npy -o s --raw", 2, "--layout or --widths"),
        ("encode a.npy -o s --raw --layout u3 --widths a", 2, "--widths"),
        ("encode a.npy -o s --raw --layout u65", 2, "u65"),
        ("encode a.npy -o s --raw --layout u9", 2, "cannot be used"),
        ("encode a.npy -o s --raw --layout u3 --device gpu", 2, "cuda:N"),
        ("encode a.npy -o s --raw --layout u3 --pad 8", 2, "--segment"),
        ("encode a.npy -o s --raw --layout u3 --offsets o", 2, "--segment"),
        ("encode a.npy -o s --raw --layout u3 --segment 1", 2, "--pad"),
        ("encode a.npy -o s --raw --layout u3 --segment 0 --pad 8", 2, "--segment"),
        ("encode a.npy -o s --raw --layout u3 --segment 1 --segments a --pad 8", 2, "--segments"),
        ("encode a.npy -o s --raw --layout u3 --segment 1 --pad 8 --offsets ./s", 2, "same place"),
        ("encode - -o s --raw --dtype u8 --widths -", 2, "only one input"),
    ] {
        sandbox.expect(line, status, message);
        assert_eq!(sandbox.file_count(), 2, "{line}");
    }
}

#[test]
fn force_replaces_outputs_but_never_inputs() {
    let sandbox = Sandbox::with(&[("a", &[1, 2]), ("w", &[4, 4]), ("s", b"old")]);
    let encode = "encode a --raw --dtype u8";
    sandbox.expect(&format!("{encode} --widths w -o s"), 2, "--force");
    sandbox.expect(&format!("{encode} --layout u1 -o s --force"), 1, "does not fit");
    assert_eq!(sandbox.read("s"), b"old");
    for input in ["./a", "w"] {
        sandbox.expect(&format!("{encode} --widths w -o {input} --force"), 2, "also an input");
    }
    sandbox.run(&format!("{encode} --widths w -o s --force"));
    assert_eq!((sandbox.read("s"), sandbox.file_count()), (vec![0x21], 3));
}

#[cfg(unix)]
#[test]
fn inputs_are_known_by_any_name() {
    let sandbox = Sandbox::with(&[("a", &[1, 2])]);
    std::os::unix::fs::symlink("a", sandbox.path("soft")).unwrap();
    fs::hard_link(sandbox.path("a"), sandbox.path("hard")).unwrap();
    for files in ["a -o soft", "a -o hard", "- -o a < a"] {
        sandbox.expect(
            &format!("encode --raw --dtype u8 --layout u4 --force {files}"),
            2,
            "also an input",
        );
    }
}

#[test]
fn outputs_have_ordinary_permissions() {
    let sandbox = Sandbox::with(&[("a", &[1])]);
    sandbox.run("encode a -o s --raw --dtype u8 --layout u4");
    let permissions = |name| fs::metadata(sandbox.path(name)).unwrap().permissions();
    assert_eq!(permissions("s"), permissions("a"));
}

#[test]
fn a_closed_pipe_is_a_quiet_end() {
    // More than a pipe holds, so the write cannot finish before the pipe closes.
    let sandbox = Sandbox::with(&[("s", &vec![0; 1 << 20])]);
    let mut command = sandbox.command("decode s -o - --raw --layout u8 --dtype u32");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}

#[test]
fn devices_lists_the_cpu_and_accounts_for_gpus() {
    let listing = String::from_utf8(Sandbox::with(&[]).run("devices")).unwrap();
    assert!(listing.starts_with("cpu "), "{listing}");
    assert!(listing.contains("cuda:0") || listing.contains("no usable GPU"), "{listing}");
}

#[test]
fn cuda_matches_the_cpu_or_is_an_error() {
    let sandbox = Sandbox::with(&[("a", &[0; 4])]);
    if !sandbox.has_gpu() {
        sandbox.expect(
            "encode a -o s --raw --dtype u32 --layout u9 --device cuda",
            1,
            "no usable GPU",
        );
        return;
    }
    let mut random = fastrand::Rng::with_seed(1);
    for count in [0, 20_001] {
        let values: Vec<_> = (0..count).flat_map(|_| random.u32(..512).to_le_bytes()).collect();
        sandbox.write("a", &values);
        sandbox.write("w", &(0..count).map(|_| random.u8(9..=32)).collect::<Vec<_>>());
        sandbox.write("lens", &u64s(&[count / 3, 0, count - count / 3]));
        for fields in ["--layout u9", "--widths w --order msb"] {
            for segments in ["", "--segment 77 --pad 8:ones", "--segments lens --pad 32"] {
                let options = format!("--raw --dtype u32 --force {fields} {segments}");
                let offsets = if segments.is_empty() { "" } else { "--offsets -" };
                let encode = |device| {
                    let line = format!("encode a -o s {options} {offsets} --device {device}");
                    (sandbox.expect(&line, 0, device), sandbox.read("s"))
                };
                assert!(encode("cpu") == encode("cuda:0"), "{count} items, {options}");
                let decode = format!("decode s -o - {options} --count {count} --device cuda");
                assert!(sandbox.run(&decode) == values, "{decode}");
            }
        }
    }
    sandbox.write("a", &[0, 0, 0, 0, 0, 2, 0, 0]);
    let options = "-o - --raw --dtype u32 --layout u9 --device cuda";
    sandbox.expect(&format!("encode a {options}"), 1, "index 1");
    sandbox.expect(&format!("decode a {options} --count 8"), 1, "72 are needed");
    assert_eq!(sandbox.run(&format!("decode a {options} --count 1 --bit-offset 39")), [4, 0, 0, 0]);
}

#[test]
fn floats_are_rounded_and_overflow_as_asked() {
    let values = [0.5f32, 2.75, 300.0];
    let sandbox = Sandbox::with(&[("in", bytemuck::cast_slice(&values))]);
    let encode = "encode in -o - --raw --dtype f32 --layout";
    sandbox.expect(&format!("{encode} u8"), 1, "index 2");
    assert_eq!(sandbox.run(&format!("{encode} u8 --overflow saturate")), [0, 3, 255]);
    assert_eq!(sandbox.run(&format!("{encode} u8 --overflow wrap --rounding floor")), [0, 2, 44]);
    assert_eq!(sandbox.run(&format!("{encode} ufix8:2 --rounding half-up")), [0, 1, 150]);
    sandbox.expect(&format!("{encode} u8 --rounding up"), 2, "`half-up`");
    sandbox.expect(&format!("{encode} q9"), 2, "`q9:0..1`");
    sandbox.expect(&format!("{encode} q9:1..0"), 2, "reversed");
}

#[test]
fn half_precision_elements() {
    let sandbox = Sandbox::with(&[("in.npy", &npy("<f2", "(2,)", &[0, 0x3c, 0, 0xc0]))]);
    sandbox.run("encode in.npy -o bits --raw --layout i8");
    assert_eq!(sandbox.read("bits"), [1, 0xfe]);
    assert_eq!(
        sandbox.run("decode bits -o - --raw --layout i8 --dtype bf16"),
        [0x80, 0x3f, 0, 0xc0]
    );
    sandbox.expect("decode bits -o out.npy --raw --layout i8 --dtype bf16", 1, "no bf16");
}

#[test]
fn records_are_the_last_axis_or_raw_rows() {
    let floats = [-7.0f32, 3.0, 1.0, 2.0];
    let floats: &[u8] = bytemuck::cast_slice(&floats);
    let mixed = [&[5][..], &floats[..4], &[1], &floats[4..8]].concat();
    let (pairs, flat) = (npy("<f4", "(2, 2)", floats), npy("<f4", "(4,)", floats));
    let sandbox = Sandbox::with(&[("pairs.npy", &pairs), ("flat.npy", &flat), ("mixed", &mixed)]);
    for device in ["cpu", "cuda"].into_iter().take(1 + usize::from(sandbox.has_gpu())) {
        let run = |line: &str| sandbox.run(&format!("{line} --raw --force --device {device}"));
        run("encode pairs.npy -o bits --layout i4,u4");
        assert_eq!(sandbox.read("bits"), [0x39, 0x21]);
        run("decode bits -o back.npy --layout i4,u4 --dtype f32");
        let back = sandbox.read("back.npy");
        assert!(back.ends_with(floats) && String::from_utf8_lossy(&back).contains("(2, 2"));

        let options = "--layout u3,i4 --dtype u8,f32 --segment 1 --pad 8";
        run(&format!("encode mixed -o bits {options}"));
        assert_eq!(sandbox.read("bits"), [0x4d, 0x19]);
        assert_eq!(run(&format!("decode bits -o - {options}")), mixed);
    }
    sandbox.expect("encode flat.npy -o - --raw --layout i4,u4", 1, "last axis");
    sandbox.expect("encode mixed -o - --raw --layout u3,i4 --dtype u8,u16", 1, "whole rows");
    sandbox.expect("encode mixed -o - --raw --layout u3 --dtype u8,u16", 2, "2 types");
    sandbox.expect("encode pairs.npy -o - --raw --layout u3,i4 --dtype u8,f32", 2, "one element");
    sandbox.expect("decode bits -o out.npy --raw --layout u3,i5 --dtype u8,f32", 2, "one element");
}
