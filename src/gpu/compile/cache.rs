//! The cache of compiled kernels on disk. If it is missing, damaged or read-only, kernels are
//! simply compiled again.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::{env, fs};

use sha2::{Digest, Sha256};

/// The cache's file for one key. It holds the SHA-256 of a compiled image, and then the image.
pub(super) struct Slot {
    folder: PathBuf,
    name: String,
}

impl Slot {
    /// Returns the slot whose name is the hash of all the parts of `key`, or `None` if there is no
    /// cache folder. The file need not exist.
    pub(super) fn find<'a>(key: impl IntoIterator<Item = &'a str>) -> Option<Self> {
        Some(Self::in_folder(folder()?, key))
    }

    fn in_folder<'a>(folder: PathBuf, key: impl IntoIterator<Item = &'a str>) -> Self {
        let mut hasher = Sha256::new();
        for part in key {
            hasher.update((part.len() as u64).to_le_bytes());
            hasher.update(part);
        }
        Self { folder, name: hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect() }
    }

    /// Returns the cached image, or `None` if the file is missing or damaged.
    pub(super) fn read(&self) -> Option<Vec<u8>> {
        let bytes = fs::read(self.folder.join(&self.name)).ok()?;
        let (digest, image) = bytes.split_first_chunk::<32>()?;
        (Sha256::digest(image)[..] == digest[..]).then(|| image.to_vec())
    }

    /// Stores an image. The file appears atomically, so several processes can share the folder.
    pub(super) fn write(&self, image: &[u8]) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        // Created like any other file, so that the umask decides who else can read it.
        let mut file =
            tempfile::Builder::new().make_in(&self.folder, |name| File::create_new(name))?;
        file.write_all(&Sha256::digest(image))?;
        file.write_all(image)?;
        file.persist(self.folder.join(&self.name))?;
        Ok(())
    }
}

/// Returns the cache folder: `WARPBITS_CACHE_DIR` if that is set, and otherwise `warpbits` in the
/// user's cache folder. An empty variable turns the cache off.
fn folder() -> Option<PathBuf> {
    if let Some(chosen) = env::var_os("WARPBITS_CACHE_DIR") {
        return (!chosen.is_empty()).then(|| chosen.into());
    }
    Some(dirs::cache_dir()?.join("warpbits"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_returns_only_what_was_written_under_its_key() {
        let folder = tempfile::tempdir().unwrap();
        let slot = |key: [&str; 2]| Slot::in_folder(folder.path().join("new"), key);
        slot(["ab", "c"]).write(b"image").unwrap();
        assert_eq!(slot(["ab", "c"]).read().unwrap(), b"image");
        assert_eq!(slot(["a", "bc"]).read(), None);
    }

    #[test]
    fn a_file_has_the_permissions_of_any_new_file() {
        let folder = tempfile::tempdir().unwrap();
        let slot = Slot::in_folder(folder.path().into(), ["key"]);
        slot.write(b"image").unwrap();
        fs::write(folder.path().join("plain"), b"").unwrap();
        let permissions = |name| fs::metadata(folder.path().join(name)).unwrap().permissions();
        assert_eq!(permissions(slot.name.as_str()), permissions("plain"));
    }

    #[test]
    fn a_cut_or_changed_file_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let slot = Slot::in_folder(folder.path().into(), ["key"]);
        slot.write(b"image").unwrap();
        let path = folder.path().join(&slot.name);
        let whole = fs::read(&path).unwrap();
        for at in 0..whole.len() {
            let mut changed = whole.clone();
            changed[at] ^= 1;
            for damaged in [&whole[..at], &changed] {
                fs::write(&path, damaged).unwrap();
                assert_eq!(slot.read(), None);
            }
        }
    }
}
