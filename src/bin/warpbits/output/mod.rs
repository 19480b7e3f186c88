//! A command's outputs: files, pipes and devices. A file appears complete or not at all.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use warpbits::file::staged::{Staged, resolve};

use crate::failure::{Failure, Result};
use crate::input::{Source, standard_file};

/// An output that has been checked, but not yet opened.
pub struct Destination {
    name: String,
    target: Target,
    force: bool,
}

#[derive(PartialEq)]
enum Target {
    Stdout,
    /// A named pipe or a device, which a rename would destroy.
    Special(PathBuf),
    /// The path has its links resolved.
    File(PathBuf),
}

impl Destination {
    /// Checks the output called `name` before any work is done. It refuses one that is also an
    /// input, or that would replace a file without `force`.
    pub fn new(name: &Path, sources: &[&Source], force: bool) -> Result<Self> {
        let is_stdout = name.as_os_str() == "-" || name == Path::new("/dev/stdout");
        let shown = if is_stdout { "standard output".into() } else { name.display().to_string() };
        let refuse = |reason| Err(Failure::usage(format!("{shown} {reason}")));
        let path = if is_stdout { Path::new("/dev/stdout") } else { name };
        if path.is_file() && sources.iter().any(|source| source.is_file(path)) {
            return refuse("is also an input, and inputs are never overwritten");
        }
        let target = if is_stdout {
            Target::Stdout
        } else if name.is_dir() {
            return refuse("is a directory");
        } else if name.exists() && !name.is_file() {
            Target::Special(name.into())
        } else if !force && name.symlink_metadata().is_ok() {
            return refuse("exists; add --force to replace it");
        } else {
            Target::File(resolve(name).map_err(|error| Failure::writing(&shown, error))?)
        };
        Ok(Self { name: shown, target, force })
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.target == other.target
    }

    pub fn is_terminal(&self) -> bool {
        self.target == Target::Stdout && io::stdout().is_terminal()
    }

    /// Refuses to write binary to a terminal, which would act on its control characters.
    pub fn check_binary(&self, hint: &str) -> Result<()> {
        if self.is_terminal() {
            return Err(Failure::usage(format!("binary is not written to a terminal: {hint}")));
        }
        Ok(())
    }

    pub fn create(self) -> Result<Output> {
        let created = match self.target {
            Target::Stdout => standard_file(io::stdout()).map(|file| (file, None)),
            Target::Special(path) => {
                File::options().write(true).open(path).map(|file| (file, None))
            }
            Target::File(path) => {
                Staged::create(path, self.force).map(|(file, staged)| (file, Some(staged)))
            }
        };
        let (file, staged) = created.map_err(|error| Failure::writing(&self.name, error))?;
        Ok(Output { name: self.name, file, staged, byte_len: 0 })
    }
}

/// An open output. Dropping it before [`commit`](Self::commit) leaves no file.
pub struct Output {
    pub name: String,
    file: File,
    staged: Option<Staged>,
    byte_len: u64,
}

impl Output {
    /// Returns the file if it is a staged one, in which the bytes written so far can be rewritten.
    pub fn staged_file(&self) -> Option<&File> {
        self.staged.as_ref().map(|_| &self.file)
    }

    pub fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.write_all(bytes).map_err(|error| Failure::writing(&self.name, error))
    }

    /// Completes the output, and returns the number of bytes written. A file gets its name here.
    pub fn commit(self) -> Result<u64> {
        let committed = self.staged.map_or(Ok(()), |staged| staged.commit(&self.file));
        committed.map_err(|error| Failure::writing(&self.name, error))?;
        Ok(self.byte_len)
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).inspect(|&len| self.byte_len += len as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
