//! This crate depends on warpbits, so its build script is told where the headers are.

#[test]
fn a_dependent_build_script_finds_the_headers() {
    let folder = std::path::Path::new(env!("WARPBITS_INCLUDE"));
    assert!(folder.join("warpbits/warpbits.cuh").is_file());
}
