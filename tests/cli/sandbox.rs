//! A helper that runs the utility in a temporary folder, on files made for it. Set `WARPBITS_BIN`
//! to test another binary.

use std::io::Write;
use std::path::{self, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fs, thread};

use tempfile::TempDir;

/// A directory of files, in which commands run.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn with(files: &[(&str, &[u8])]) -> Self {
        let sandbox = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, bytes)| sandbox.write(name, bytes));
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: &[u8]) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn file_count(&self) -> usize {
        fs::read_dir(self.0.path()).unwrap().count()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let binary = env::var_os("WARPBITS_BIN").unwrap_or(env!("CARGO_BIN_EXE_warpbits").into());
        let mut command = Command::new(path::absolute(binary).unwrap());
        command.current_dir(&self.0).args(arguments.split_whitespace());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// The line may end with `< FILE` as in a shell, or start with `FILE |` to pipe a file in.
    pub fn output(&self, line: &str) -> Output {
        if let Some((arguments, name)) = line.split_once(" < ") {
            let file = fs::File::open(self.path(name)).unwrap();
            return self.command(arguments).stdin(file).output().unwrap();
        }
        let (piped, arguments) = line.split_once(" | ").unzip();
        let bytes = piped.map(|name| self.read(name)).unwrap_or_default();
        let mut child =
            self.command(arguments.unwrap_or(line)).stdin(Stdio::piped()).spawn().unwrap();
        let mut pipe = child.stdin.take().unwrap();
        thread::scope(|scope| {
            // The command need not read it all.
            scope.spawn(move || drop(pipe.write_all(&bytes)));
            child.wait_with_output().unwrap()
        })
    }

    /// Checks the exit status and a part of standard error, and returns standard output.
    #[track_caller]
    pub fn expect(&self, line: &str, status: i32, message: &str) -> Vec<u8> {
        let output = self.output(line);
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{line}: {stderr}");
        assert!(stderr.contains(message), "{line}: {stderr}");
        output.stdout
    }

    #[track_caller]
    pub fn run(&self, line: &str) -> Vec<u8> {
        self.expect(line, 0, "")
    }

    /// Standard output, with each run of spaces made one.
    #[track_caller]
    pub fn text(&self, line: &str, status: i32) -> String {
        let text = String::from_utf8(self.expect(line, status, "")).unwrap();
        text.lines()
            .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n")
            .collect()
    }
}

pub fn npy_of_version(
    version: u8,
    descr: &str,
    fortran: &str,
    shape: &str,
    data: &[u8],
) -> Vec<u8> {
    let text = format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
    let len = (text.len() as u32).to_le_bytes();
    let len = &len[..if version == 1 { 2 } else { 4 }];
    [b"\x93NUMPY", &[version, 0][..], len, text.as_bytes(), data].concat()
}

pub fn npy(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    npy_of_version(1, descr, "False", shape, data)
}

pub fn u64s(numbers: &[u64]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

pub fn bytes_of<T: bytemuck::Pod>(values: &[T]) -> &[u8] {
    bytemuck::cast_slice(values)
}

/// The items in a chunk of 32-bit elements.
pub const CHUNK_LEN: usize = 1 << 18;

/// A slow wave between -1 and 1, with a little noise.
pub fn wave(count: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..count).map(|index| (index as f32 / 500.0).sin() * 0.9 + random.f32() * 0.1).collect()
}
