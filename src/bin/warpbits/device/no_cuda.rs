//! Takes the place of `cuda.rs` in a build without the `cuda` feature.

use super::Session;
use crate::failure::{Failure, Result};
use crate::stream::Coding;

const REASON: &str = "no usable GPU: this program was built without the `cuda` feature";

pub fn describe_gpus() -> Result<Vec<(String, String)>, String> {
    Err(REASON.into())
}

pub enum Cuda {}

impl Cuda {
    pub fn open(_ordinal: usize) -> Result<Self> {
        Err(Failure::data(REASON))
    }

    pub(super) fn session(&self, _: &Coding) -> Result<Box<dyn Session>> {
        match *self {}
    }
}
