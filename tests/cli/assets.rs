//! Tests that the files in `tests/assets` decode to their known values, as they must in every
//! release.

use std::fs;
use std::path::Path;

use crate::sandbox::Sandbox;

#[test]
fn every_asset_decodes_as_it_always_has() {
    // A bundle for a GPU host has the folder beside it.
    let folder = Path::new("tests/assets");
    let manifest = fs::read_to_string(folder.join("decoded.txt")).unwrap();
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> = files.filter(|path| path.extension().unwrap() == "wb").collect();
    assert_eq!(files.len(), manifest.lines().count());
    for path in files {
        let file = fs::read(&path).unwrap();
        let sandbox = Sandbox::with(&[("s", &file)]);
        let check = crc32fast::hash(&sandbox.run("decode s -o -"));
        sandbox.run("verify s");
        let mut reader = warpbits::file::Reader::new(std::io::Cursor::new(file)).unwrap();
        let (name, count) = (path.file_name().unwrap(), reader.read_totals().unwrap().item_count);
        let line = format!("{} {count} {check:08x}", name.display());
        assert!(manifest.lines().any(|known| known == line), "{line}");
    }
}
