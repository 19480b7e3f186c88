//! Writing a file atomically: it gets its name only once it is complete. The utility uses this
//! module too, but it is not part of the API, and may change in any release.

use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use crate::Result;

/// Calls `write` to fill a new file, which then replaces any file at `path`.
pub(crate) fn replace(path: &Path, write: &mut dyn FnMut(&mut File) -> Result<()>) -> Result<()> {
    let mut attempt = || {
        // A rename would destroy a named pipe or a device, so those are written in place.
        if path.exists() && !path.is_file() {
            return write(&mut File::options().write(true).open(path)?);
        }
        let (mut file, staged) = Staged::create(resolve(path)?, true)?;
        write(&mut file)?;
        Ok(staged.commit(&file)?)
    };
    attempt().map_err(|error| error.in_file(path))
}

/// Returns the absolute path, with links resolved, of a file that need not exist yet.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|error| {
        let ends_as_folder = path.as_os_str().as_encoded_bytes().ends_with(b"/");
        let name = path.file_name().filter(|_| !ends_as_folder).ok_or(error)?;
        Ok(directory(path).canonicalize()?.join(name))
    })
}

/// The destination of a file that is still being written. Dropping it abandons the file.
pub struct Staged {
    path: PathBuf,
    force: bool,
    /// The file's temporary name. It is `None` if the file has no name at all, which is better,
    /// because then even a killed process leaves nothing behind.
    temporary: Option<TempPath>,
}

impl Staged {
    /// Creates the file that is to become `path`, with the owner and permissions of any file that
    /// it will replace. It is made in the same folder, since a rename cannot cross file systems.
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
        // Sync in two cases. If a file is being replaced, a power cut could otherwise leave the new
        // one empty and the old one lost. And a file system with no unnamed files is probably a
        // network one, which may not report a full disk until the sync.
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

/// Gives `file` the group and the owner of the file that it replaces, as far as that is allowed.
/// Only root may change the owner, and other users may choose only among their own groups.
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

/// Calls `make` with an unused temporary name in the same folder as `path`.
fn beside<F>(
    path: &Path,
    make: impl FnMut(&Path) -> io::Result<F>,
) -> io::Result<NamedTempFile<F>> {
    tempfile::Builder::new().prefix(".warpbits-").make_in(directory(path), make)
}

/// Files that have no name until they are linked into a folder, by Linux's `O_TMPFILE`.
#[cfg(target_os = "linux")]
mod unnamed {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::{File, Path, PathBuf, io};

    /// Creates an unnamed file. It fails unless the file system supports them, and there is a
    /// `/proc` through which to link the file later.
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
