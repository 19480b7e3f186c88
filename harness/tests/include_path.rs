//! Checks that a crate that depends on warpbits, as this one does, can find the CUDA headers from
//! its build script.

#[test]
fn a_dependent_build_script_finds_the_headers() {
    let folder = std::path::Path::new(env!("WARPBITS_INCLUDE"));
    assert!(folder.join("warpbits/warpbits.cuh").is_file());
}
