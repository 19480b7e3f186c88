//! A command's inputs: files and pipes, which can be peeked at, and read twice if necessary.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::{env, fmt};

use same_file::Handle;

use crate::failure::{Failure, Result};
use crate::terminal;

/// An input as the command line names it, before it is opened.
#[derive(Clone, Debug)]
pub enum Source {
    Stdin,
    File(PathBuf),
}

impl Source {
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Stdin => None,
            Self::File(path) => Some(path),
        }
    }

    pub fn open(&self) -> Result<Input> {
        let open = || {
            let mut file = match self {
                Self::File(path) => File::open(path)?,
                Self::Stdin => standard_file(io::stdin())?,
            };
            let metadata = file.metadata()?;
            if metadata.is_dir() {
                return Err(io::Error::other("it is a directory"));
            }
            // Some files, such as those in `/proc`, claim to be empty. Treat them as pipes.
            let can_seek = metadata.is_file() && metadata.len() > 0;
            let start = if can_seek { file.stream_position()? } else { 0 };
            let byte_len = can_seek.then(|| metadata.len().saturating_sub(start));
            let (peeked, name) = (VecDeque::new(), self.to_string());
            Ok(Input { file, name, start, byte_len, byte_offset: 0, peeked, shows_progress: false })
        };
        open().map_err(|error| Failure::data(format!("cannot read {self}: {error}")))
    }

    /// Whether this reads the file at `path`, by any name or link.
    pub fn is_file(&self, path: &Path) -> bool {
        let own = match self {
            Self::Stdin => Handle::stdin(),
            // Opening a named pipe would wait for its writer.
            Self::File(own) if !own.is_file() => return false,
            Self::File(own) => Handle::from_path(own),
        };
        own.is_ok_and(|own| Handle::from_path(path).is_ok_and(|other| own == other))
    }
}

impl From<OsString> for Source {
    fn from(name: OsString) -> Self {
        if name == "-" { Self::Stdin } else { Self::File(name.into()) }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stdin => formatter.write_str("standard input"),
            Self::File(path) => path.display().fmt(formatter),
        }
    }
}

/// An open file or pipe. Offsets count from its position when it was opened.
pub struct Input {
    file: File,
    pub name: String,
    start: u64,
    byte_len: Option<u64>,
    byte_offset: u64,
    peeked: VecDeque<u8>,
    shows_progress: bool,
}

impl Input {
    /// Returns the input's length, which is known only if it can seek.
    pub fn byte_len(&self) -> Option<u64> {
        self.byte_len
    }

    /// Returns the first `len` bytes, or all if there are fewer, without consuming them. Nothing
    /// may have been read yet.
    pub fn peek(&mut self, len: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut peek = || {
            self.by_ref().take(len as u64).read_to_end(&mut bytes)?;
            if self.byte_len.is_some() {
                return self.rewind();
            }
            bytes.iter().rev().for_each(|&byte| self.peeked.push_front(byte));
            self.byte_offset = 0;
            Ok(())
        };
        peek().map_err(|error| Failure::from(error).within(&self.name))?;
        Ok(bytes)
    }

    /// Copies a pipe to a temporary file and reads from that instead, so that the input can seek
    /// and has a length. Nothing may have been read yet.
    pub fn spool(&mut self) -> Result<()> {
        if self.byte_len.is_some() {
            return Ok(());
        }
        let name = format!("a copy of {} in {}", self.name, env::temp_dir().display());
        let failure = |error| Failure::writing(&name, error);
        let mut copy = tempfile::tempfile().map_err(failure)?;
        let mut bytes = vec![0; 1 << 20];
        self.show_progress("saving the input");
        loop {
            match self.read(&mut bytes) {
                Ok(0) => break,
                Ok(len) => copy.write_all(&bytes[..len]).map_err(failure)?,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(Failure::from(error).within(&self.name)),
            }
        }
        copy.rewind().map_err(failure)?;
        (self.file, self.byte_len, self.byte_offset) = (copy, Some(self.byte_offset), 0);
        self.shows_progress = false;
        Ok(())
    }

    /// Starts a progress bar, and makes it follow the reads from this input.
    pub fn show_progress(&mut self, activity: &'static str) {
        terminal::start_progress(activity, self.byte_len);
        self.shows_progress = true;
    }

    /// Skips forward to `byte_offset`, or to the end if the input is shorter.
    pub fn skip_to(&mut self, byte_offset: u64) -> io::Result<()> {
        match self.byte_len {
            Some(len) => self.seek(SeekFrom::Start(byte_offset.min(len))).map(drop),
            None => {
                let len = byte_offset.saturating_sub(self.byte_offset);
                io::copy(&mut self.take(len), &mut io::sink()).map(drop)
            }
        }
    }

    pub fn byte_offset(&self) -> u64 {
        self.byte_offset
    }
}

impl Read for Input {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let len =
            if self.peeked.is_empty() { self.file.read(bytes) } else { self.peeked.read(bytes) }?;
        self.byte_offset += len as u64;
        if self.shows_progress {
            terminal::set_progress(self.byte_offset);
        }
        Ok(len)
    }
}

impl Seek for Input {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.byte_len.ok_or(io::ErrorKind::NotSeekable)?;
        let position = match position {
            SeekFrom::Start(offset) => SeekFrom::Start(offset.saturating_add(self.start)),
            relative => relative,
        };
        self.byte_offset = self.file.seek(position)?.saturating_sub(self.start);
        Ok(self.byte_offset)
    }
}

/// Standard input or output as a file, which has no buffer and may be able to seek.
#[cfg(not(windows))]
pub fn standard_file(stream: impl std::os::fd::AsFd) -> io::Result<File> {
    Ok(stream.as_fd().try_clone_to_owned()?.into())
}

/// Standard input or output as a file, which has no buffer and may be able to seek.
#[cfg(windows)]
pub fn standard_file(stream: impl std::os::windows::io::AsHandle) -> io::Result<File> {
    Ok(stream.as_handle().try_clone_to_owned()?.into())
}
