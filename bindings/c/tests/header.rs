//! Checks that the committed header is what cbindgen makes of the source. After a change to the
//! source, run this with `WARPBITS_WRITE_HEADER=1`.

use std::path::Path;
use std::{env, fs};

#[test]
fn the_header_matches_the_source() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(folder.join("src/lib.rs"));
    let (mut made, path) = (Vec::new(), folder.join("include/warpbits.h"));
    builder.generate().unwrap().write(&mut made);
    if env::var_os("WARPBITS_WRITE_HEADER").is_some() {
        fs::write(&path, &made).unwrap();
    }
    assert!(fs::read(path).unwrap() == made, "set WARPBITS_WRITE_HEADER=1 to update the header");
}
