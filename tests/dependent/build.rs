//! Checks that the build script of a dependent crate is told where the CUDA headers are.

fn main() {
    let headers = std::env::var("DEP_WARPBITS_INCLUDE").expect("warpbits names its headers");
    assert!(std::path::Path::new(&headers).join("warpbits/warpbits.cuh").is_file());
}
