//! Writing loops that run on vector units.
//!
//! A step that treats each value alone is written once, as a plain loop over [`lanes`], and the
//! compiler vectorises it for each instruction set ([`isa`]). A step that moves bits between values
//! needs shuffles that the compiler does not find, so it also has a version with intrinsics, in an
//! `avx2` folder beside it.

pub(crate) mod avx2;
pub(crate) mod code;
pub(crate) mod isa;
pub(crate) mod lanes;
pub(crate) mod prefetch;
pub(crate) mod stride;
#[cfg(target_arch = "x86_64")]
pub(crate) mod vector;
