//! Where a command's bytes come from.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use crate::failure::{Failure, Result};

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

    pub fn read(&self) -> Result<Vec<u8>> {
        let bytes = match self {
            Self::File(path) => fs::read(path),
            Self::Stdin => {
                let mut bytes = Vec::new();
                io::stdin().read_to_end(&mut bytes).map(|_| bytes)
            }
        };
        bytes.map_err(|error| Failure::data(format!("cannot read {self}: {error}")))
    }

    /// Whether this reads the file at `path`, by any name or link.
    #[cfg(unix)]
    pub fn is_file(&self, path: &Path) -> bool {
        use std::os::unix::fs::MetadataExt;

        let identity = |path: &Path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
        let own = identity(self.path().unwrap_or(Path::new("/dev/stdin")));
        own.is_some() && own == identity(path)
    }

    /// Whether this reads the file at `path`, by any name.
    #[cfg(not(unix))]
    pub fn is_file(&self, path: &Path) -> bool {
        let own = self.path().and_then(|own| own.canonicalize().ok());
        own.is_some() && own == path.canonicalize().ok()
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
