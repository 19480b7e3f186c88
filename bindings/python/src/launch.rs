//! GPU work that is only enqueued: the launches of PyTorch's operators, and the arguments of the
//! caller's own kernels. The Python side keeps the memory alive.

use pyo3::prelude::*;
use warpbits::gpu::raw::{Array, ArrayCall, Call, Direction, Outcome, Status};
use warpbits::gpu::{self, for_bindings};

use crate::errors::{Failure, Result};
use crate::lender::run;
use crate::options::Options;
use crate::types::Type;

/// The address of some device memory, and its size in bytes.
type Span = (u64, usize);

fn cells((address, byte_len): Span) -> Array {
    Array { address, len: byte_len / size_of::<u64>() }
}

#[pyclass(frozen)]
pub struct Launcher(gpu::Launcher);

#[pymethods]
impl Launcher {
    #[new]
    fn new(
        py: Python<'_>,
        options: &Options,
        type_name: &str,
        packs: bool,
        gpu: usize,
    ) -> Result<Self> {
        let direction = if packs { Direction::Pack } else { Direction::Unpack };
        let elements = [Type::named(type_name)?.element];
        run(py, None, || Ok(Self(gpu::Launcher::new(gpu, direction, &elements, &options.layout)?)))
    }

    /// The size of the memory that holds a call's outcome, and then its scratch.
    fn state_bytes(&self, item_count: usize) -> usize {
        size_of::<Outcome>() + size_of::<u64>() * self.0.scratch_len(item_count)
    }

    fn launch(
        &self,
        cuda_stream: usize,
        values: u64,
        item_count: usize,
        stream: Span,
        state: u64,
    ) -> Result {
        let mut call = ArrayCall::default();
        (call.values, call.item_count) = (values, item_count);
        (call.stream, call.stream_bytes, call.outcome) = (stream.0, stream.1 as u64, state);
        call.scratch = Array {
            address: state + size_of::<Outcome>() as u64,
            len: self.0.scratch_len(item_count),
        };
        // SAFETY: `torch.py` passes tensors of these sizes, which PyTorch frees in the order of this
        // stream. The kernels of a layout of fixed size need nothing that the launcher owns.
        Ok(unsafe { self.0.launch(cuda_stream as *mut _, &call) }?)
    }
}

#[pyfunction]
pub fn state_bytes(tile_count: u32) -> usize {
    for_bindings::state_bytes(tile_count)
}

/// Segments, as their padding, their equal length or else their ends, and the place for their offsets.
type Segments = (String, usize, Span, Span);

#[pyfunction]
pub fn kernel_argument(
    words: u64,
    capacity_bits: u64,
    state: u64,
    tile_count: u32,
    index: Span,
    segments: Option<Segments>,
) -> Result<Vec<u8>> {
    let mut call = Call::default();
    (call.words, call.capacity_bits, call.index) = (words, capacity_bits, cells(index));
    if let Some((padding, len, ends, offsets)) = segments {
        (call.padding, call.segment_len) = (Some(padding.parse()?), len);
        (call.segment_ends, call.segment_offsets) = (cells(ends), cells(offsets));
    }
    Ok(for_bindings::kernel_argument(call, state, tile_count))
}

/// `state` starts with a launch's status.
fn status_of(state: &[u8]) -> Result<Status> {
    let status = state.get(..size_of::<Status>());
    status
        .map(bytemuck::pod_read_unaligned)
        .ok_or_else(|| Failure::invalid("the state is too short"))
}

/// Returns the bit at which a launch ended, or raises its fault.
#[pyfunction]
pub fn end_bit(state: &[u8], capacity_bits: u64) -> Result<u64> {
    Ok(status_of(state)?.end_bit(capacity_bits)?)
}

#[pyfunction]
pub fn fault_number(state: &[u8]) -> Result<u64> {
    Ok(for_bindings::fault_number(&status_of(state)?))
}

#[pyfunction]
pub fn index_len(item_count: usize, is_code: bool) -> usize {
    if is_code { warpbits::code_index_len(item_count) } else { warpbits::index_len(item_count) }
}
