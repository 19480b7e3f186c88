//! A file that gets its name only when it is complete. The utility uses it too, but it is not part
//! of the API, and may change in any release.

use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use crate::Result;

/// Has `write` fill a new file, which then replaces any at `path`.
pub(crate) fn replace(path: &Path, write: &mut dyn FnMut(&mut File) -> Result<()>) -> Result<()> {
    let mut attempt = || {
        // A rename would destroy a named pipe or a device.
        if path.exists() && !path.is_file() {
            return write(&mut File::options().write(true).open(path)?);
        }
        let (mut file, staged) = Staged::create(resolve(path)?, true)?;
        write(&mut file)?;
        Ok(staged.commit(&file)?)
    };
    attempt().map_err(|error| error.in_file(path))
}

/// The absolute path of a file that need not exist yet, with its links resolved.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|error| {
        let ends_as_folder = path.as_os_str().as_encoded_bytes().ends_with(b"/");
        let name = path.file_name().filter(|_| !ends_as_folder).ok_or(error)?;
        Ok(directory(path).canonicalize()?.join(name))
    })
}

/// The name that a new file is waiting for.
pub struct Staged {
    path: PathBuf,
    force: bool,
    /// `None` while the file has no name at all, so that even a kill leaves nothing behind.
    temporary: Option<TempPath>,
}

impl Staged {
    /// The file lies beside `path`, since a rename cannot cross file systems.
    pub fn create(path: PathBuf, force: bool) -> io::Result<(File, Self)> {
        let (file, temporary) = match unnamed::create(directory(&path)) {
            Ok(file) => (file, None),
            Err(_) => {
                // Opened like any other new file, so that the umask sets its permissions.
                let (file, name) = beside(&path, |name| File::create_new(name))?.into_parts();
                (file, Some(name))
            }
        };
        if let Ok(replaced) = path.metadata() {
            keep_owner(&file, &replaced);
            file.set_permissions(replaced.permissions())?;
        }
        Ok((file, Self { path, force, temporary }))
    }

    /// Gives `file` its name. Without `force`, that fails if another file has taken it.
    pub fn commit(self, file: &File) -> io::Result<()> {
        // After a power cut, a file that was renamed before its data reached the disk can be empty,
        // and then the one that it replaced is lost too. A file system with no unnamed files is
        // probably a network one, which may report a full disk no sooner than this.
        if self.temporary.is_some() || self.path.exists() {
            file.sync_all()?;
        }
        let temporary = match self.temporary {
            Some(temporary) => temporary,
            None => beside(&self.path, |name| unnamed::link(file, name))?.into_temp_path(),
        };
        if self.force {
            temporary.persist(self.path)
        } else {
            temporary.persist_noclobber(self.path)
        }?;
        Ok(())
    }
}

/// Only root may give a file away, and others may choose only among their own groups.
#[cfg(unix)]
fn keep_owner(file: &File, replaced: &Metadata) {
    use std::os::unix::fs::{MetadataExt, fchown};
    let _ = fchown(file, None, Some(replaced.gid()));
    let _ = fchown(file, Some(replaced.uid()), None);
}

#[cfg(not(unix))]
fn keep_owner(_file: &File, _replaced: &Metadata) {}

fn directory(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn beside<F>(
    path: &Path,
    make: impl FnMut(&Path) -> io::Result<F>,
) -> io::Result<NamedTempFile<F>> {
    tempfile::Builder::new().prefix(".warpbits-").make_in(directory(path), make)
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::{File, Path, PathBuf, io};

    /// Fails unless the file system has such files, and there is a `/proc` to link them by.
    pub fn create(directory: &Path) -> io::Result<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(directory, flags, Mode::from_raw_mode(0o666))?);
        handle(&file).metadata().map(|_| file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, handle(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn handle(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use super::{File, Path, io};

    pub fn create(_directory: &Path) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn link(_file: &File, _name: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
