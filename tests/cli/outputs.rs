//! Tests of how the utility fails: its exit status, and that it neither leaves a partial output nor
//! destroys a file.

use std::fs;

use crate::sandbox::{Sandbox, npy};

#[test]
fn failures_set_the_status_and_leave_no_file() {
    let sandbox = Sandbox::with(&[("a", &[1, 2, 9]), ("a.npy", &npy("|u1", "(1,)", &[1]))]);
    for (line, status, message) in [
        ("encode a -o s --raw --dtype u8 --layout u3", 1, "index 2"),
        ("encode a -o s --raw --dtype u16 --layout u3", 1, "whole number"),
        ("encode absent -o s --raw --dtype u8 --layout u3", 1, "cannot read absent"),
        ("encode a.npy -o absent/s --raw --layout u3", 1, "cannot write absent/s"),
        ("encode a.npy -o s --raw --layout u3 --device cuda:999", 1, "no usable GPU"),
        ("encode a.npy -o s", 2, "--layout is required"),
        ("encode a.npy -o s --widths a", 2, "add --raw"),
        ("encode a.npy -o s.npy --layout u3", 2, "named as an array"),
        ("encode a.npy -o s --layout q3", 2, "for floats"),
        ("encode a.npy -o s --layout u3 --device cuda:999", 1, "no usable GPU"),
        (
            "encode a.npy -o s --raw --layout lossless --segment 2 --pad 8",
            2,
            "cannot have segments",
        ),
        ("encode . -o s --layout u3", 1, "is a directory"),
        ("decode a -o s --dtype u8", 2, "goes with --raw"),
        ("decode a -o s --range 5..2", 2, "reversed"),
        ("decode a.npy -o s", 1, "an array, which `encode` takes"),
        ("encode a.npy -o s --layout rel:0.1", 2, "`rel:0.1` cannot be used"),
        ("decode a -o s.wb", 2, "named as a stream"),
        ("decode a -o s", 1, "not a .wb file; a bare stream needs --raw"),
        ("encode a -o s --raw --layout u3", 2, "--dtype"),
        ("decode a -o s --raw --layout u8", 2, "--dtype"),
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
    let sandbox = Sandbox::with(&[("a", &vec![0; 1 << 21])]);
    sandbox.run("encode a -o s --layout u8 --dtype u32");
    for line in ["decode s -o -", "dump s", "encode a -o - --layout u32 --dtype u32"] {
        let mut child = sandbox.command(line).spawn().unwrap();
        drop(child.stdout.take());
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]), "{line}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_kill_leaves_nothing_under_the_name() {
    use std::io::Write;

    let sandbox = Sandbox::with(&[]);
    let mut command = sandbox.command("encode - -o s --layout u32 --dtype u32");
    let mut child = command.stdin(std::process::Stdio::piped()).spawn().unwrap();
    // Far more than its threads hold, so some has been written when this returns.
    child.stdin.as_mut().unwrap().write_all(&vec![0; 16 << 20]).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(!sandbox.path("s").exists());
}

/// A limit on the size of files fails a write just as a full disk does.
#[cfg(target_os = "linux")]
#[test]
fn a_failed_write_keeps_the_old_file() {
    let sandbox = Sandbox::with(&[("a", &vec![0; 1 << 16]), ("s", b"old")]);
    let utility = sandbox.command("encode a -o s --layout u8 --dtype u8 --force");
    let output = std::process::Command::new("sh")
        .args(["-c", "trap '' XFSZ; ulimit -f 8; exec \"$@\"", "sh"])
        .arg(utility.get_program())
        .args(utility.get_args())
        .current_dir(sandbox.path("."))
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write s"), "{output:?}");
    assert_eq!(
        (output.status.code(), sandbox.read("s"), sandbox.file_count()),
        (Some(1), b"old".to_vec(), 2)
    );
}

#[test]
fn text_from_an_input_cannot_drive_the_terminal() {
    let sandbox =
        Sandbox::with(&[("a.csv", b"1\n\x1b[2J\n"), ("a.npy", &npy("\x1b[2J", "(1,)", &[0]))]);
    for name in ["a.csv", "a.npy", "\x1b[2J"] {
        sandbox.expect(&format!("encode {name} -o s --layout u8"), 1, "\\u{1b}[2J");
    }
}

#[test]
fn a_closed_pipe_is_a_failure_if_another_output_is_lost() {
    let sandbox = Sandbox::with(&[("a", &vec![1; 4 << 20])]);
    let options = "--raw --dtype u8 --layout u7 --segment 9 --pad 8";
    for (outputs, status) in [("-o -", 0), ("-o - --offsets f", 1), ("-o f --offsets -", 1)] {
        let mut child = sandbox.command(&format!("encode a {outputs} {options}")).spawn().unwrap();
        drop(child.stdout.take());
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{outputs}");
        assert_eq!(String::from_utf8_lossy(&output.stderr).contains("closed early"), status == 1);
        assert!(!sandbox.path("f").exists());
    }
}

/// A library that is loaded ahead of the C library makes every sync fail.
#[cfg(target_os = "linux")]
#[test]
fn a_file_is_replaced_only_after_the_new_one_is_synced() {
    let shim = b"#include <errno.h>\nint fsync(int file) { errno = EIO; return -1; }";
    let sandbox = Sandbox::with(&[("a", &[1, 2]), ("s", b"old"), ("shim.c", shim)]);
    let mut build = std::process::Command::new("cc");
    build.current_dir(sandbox.path("")).args(["-shared", "-fPIC", "shim.c", "-o", "shim.so"]);
    assert!(build.status().unwrap().success());
    let mut command = sandbox.command("encode a -o s --force --dtype u8 --layout u8");
    let output = command.env("LD_PRELOAD", sandbox.path("shim.so")).output().unwrap();
    assert_eq!((output.status.code(), sandbox.read("s")), (Some(1), b"old".to_vec()));
}

#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_owner_and_group() {
    use std::os::unix::fs::{MetadataExt, chown};
    let sandbox = Sandbox::with(&[("a", &[1, 2]), ("s", b"old")]);
    // Only root may do this. For anyone else the file stays their own.
    let _ = chown(sandbox.path("s"), Some(1234), Some(5678));
    let owner = || sandbox.path("s").metadata().map(|file| (file.uid(), file.gid())).unwrap();
    let before = owner();
    sandbox.run("encode a -o s --force --dtype u8 --layout u8");
    assert_eq!((owner(), sandbox.run("decode s -o -")), (before, vec![1, 2]));
}
