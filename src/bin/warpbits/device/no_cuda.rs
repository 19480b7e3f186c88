//! Takes the place of `cuda.rs` in a build without the `cuda` feature.

use warpbits::Stream;

use super::Packed;
use crate::failure::{Failure, Result};
use crate::packing::Packing;

const REASON: &str = "no usable GPU: this program was built without the `cuda` feature";

pub trait Transferable {}

impl<T> Transferable for T {}

pub fn describe_gpus() -> Result<Vec<(String, String)>, String> {
    Err(REASON.into())
}

pub enum Cuda {}

impl Cuda {
    pub fn open(_ordinal: usize) -> Result<Self> {
        Err(Failure::data(REASON))
    }

    pub fn pack<T>(&self, _: &[T], _: &Packing) -> Result<Packed> {
        match *self {}
    }

    pub fn unpack<T>(&self, _: &Stream, _: u64, _: usize, _: &Packing) -> Result<Vec<T>> {
        match *self {}
    }
}
