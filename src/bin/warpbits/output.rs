//! Where a command's bytes go. A file appears whole or not at all.

use std::fmt::{self, Display};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::failure::{Failure, Result};
use crate::input::Source;

/// Prints a line on standard error. Unlike `eprintln!`, it does not panic if that is closed.
pub fn note(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// An output that may be written.
pub struct Destination {
    name: PathBuf,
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

/// Writes the contents of one output.
pub type Contents<'a> = &'a dyn Fn(&mut dyn Write) -> io::Result<()>;

impl Destination {
    /// Refuses, before any work is done, an output that would destroy something.
    pub fn new(name: &Path, sources: &[&Source], force: bool) -> Result<Self> {
        let is_stdout = name.as_os_str() == "-";
        let shown = if is_stdout { Path::new("standard output") } else { name };
        let refuse = |reason| Err(Failure::usage(format!("{} {reason}", shown.display())));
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
            Target::File(resolve(name).map_err(|error| Failure::writing(name.display(), error))?)
        };
        Ok(Self { name: shown.into(), target, force })
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.target == other.target
    }

    fn persist(&self, file: NamedTempFile, path: &Path) -> io::Result<()> {
        if self.force { file.persist(path) } else { file.persist_noclobber(path) }?;
        Ok(())
    }
}

impl Display for Destination {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.display().fmt(formatter)
    }
}

/// Writes every output. No file gets its name until all files are complete, and pipes go last, so
/// that a reader that leaves early costs no file.
pub fn write(outputs: &[(&Destination, Contents<'_>)]) -> Result<()> {
    let mut staged = Vec::new();
    for &(destination, contents) in outputs {
        if let Target::File(path) = &destination.target {
            let file =
                stage(path, contents).map_err(|error| Failure::writing(destination, error))?;
            staged.push((destination, file, path));
        }
    }
    for (destination, file, path) in staged {
        destination.persist(file, path).map_err(|error| Failure::writing(destination, error))?;
    }
    for &(destination, contents) in outputs {
        let send = |writer: &mut dyn Write| contents(writer).and_then(|()| writer.flush());
        let sent = match &destination.target {
            Target::Stdout => send(&mut io::stdout().lock()),
            Target::Special(path) => {
                File::options().write(true).open(path).and_then(|mut file| send(&mut file))
            }
            Target::File(_) => Ok(()),
        };
        sent.map_err(|error| Failure::writing(destination, error))?;
    }
    Ok(())
}

/// A temporary file beside `path`, since a rename cannot cross file systems.
fn stage(path: &Path, contents: Contents<'_>) -> io::Result<NamedTempFile> {
    // Opened like any other new file, so that the umask sets its permissions.
    let create = |path: &Path| File::create_new(path);
    let mut file =
        tempfile::Builder::new().prefix(".warpbits-").make_in(directory(path), create)?;
    if let Ok(replaced) = fs::metadata(path) {
        file.as_file().set_permissions(replaced.permissions())?;
    }
    contents(file.as_file_mut())?;
    Ok(file)
}

fn resolve(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|error| {
        let name = path.file_name().ok_or(error)?;
        Ok(directory(path).canonicalize()?.join(name))
    })
}

fn directory(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
