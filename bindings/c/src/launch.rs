//! Enqueueing single arrays and batches on the caller's CUDA streams.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;

use warpbits::gpu::raw::{Array, ArrayCall, BatchCall, Direction, Regions};
use warpbits::gpu::{BatchLauncher, Launcher};

use crate::arguments::{Growable, choose, read_struct, required, store, store_handle};
use crate::array::ordinal;
use crate::batch::{warpbits_batch, warpbits_outcome};
use crate::layout::{bytes_of_cells, warpbits_layout};
use crate::status::{guard, warpbits_status};

/// What a `cudaStream_t` points to.
pub enum CUstream_st {}

/// Whether a launcher packs or unpacks.
pub type warpbits_direction = u32;
/// From values to streams.
pub const WARPBITS_PACK: warpbits_direction = 1;
/// From streams to values.
pub const WARPBITS_UNPACK: warpbits_direction = 2;

const DIRECTIONS: &[(warpbits_direction, Direction)] =
    &[(WARPBITS_PACK, Direction::Pack), (WARPBITS_UNPACK, Direction::Unpack)];

/// The kernels that pack or unpack single arrays in one layout, loaded on one GPU. It never changes,
/// so threads and CUDA streams may share one.
pub struct warpbits_launcher {
    launcher: Launcher,
    direction: Direction,
    layout: warpbits_layout,
}

/// The same for batches.
pub struct warpbits_batch_launcher {
    launcher: BatchLauncher,
    direction: Direction,
}

/// One array and its stream, for a launch. To pack, the input is the array and the output is its
/// stream. To unpack, it is the other way round. Every pointer is to device memory.
///
/// The values must be aligned for their type, and the stream to 4 bytes. Packing uses only the whole
/// 32-bit words of the output. Unpacking may load all of the word in which the input ends.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct warpbits_call {
    /// `sizeof(warpbits_call)`
    pub struct_size: usize,
    /// The input.
    pub input: *const c_void,
    /// Its size.
    pub input_bytes: usize,
    /// The output.
    pub output: *mut c_void,
    /// Its size. For a stream that is its room, and for an array it says how many values to unpack.
    pub output_bytes: usize,
    /// This receives the outcome.
    pub outcome: *mut warpbits_outcome,
    /// The stream's index, which packing fills and unpacking reads. It may be null, and unpacking
    /// then builds any that it needs.
    pub index: *mut u64,
    /// The size of the index.
    pub index_bytes: usize,
    /// Memory that no other launch uses at the same time. It must be aligned to 16 bytes, and needs
    /// no clearing.
    pub scratch: *mut c_void,
    /// The size of the scratch.
    pub scratch_bytes: usize,
}

// SAFETY: it starts with its size, ends with no padding, and holds only numbers and pointers.
unsafe impl Growable for warpbits_call {}

/// Describes device memory as an array of 64-bit cells.
fn cells<T>(start: *mut T, byte_len: usize) -> Array {
    Array { address: start as u64, len: byte_len / size_of::<u64>() }
}

/// Loads the kernels for `layout` in the primary context of GPU number `gpu`, which is the context
/// of the CUDA runtime. This may compile them, and must not be done while a graph is being captured.
#[unsafe(no_mangle)]
pub extern "C" fn warpbits_launcher_new(
    layout: Option<&warpbits_layout>,
    direction: warpbits_direction,
    gpu: c_int,
    launcher: Option<&mut MaybeUninit<*mut warpbits_launcher>>,
) -> warpbits_status {
    let make = || {
        let (layout, direction) =
            (required(layout, "layout")?, choose(DIRECTIONS, direction, "direction")?);
        let launcher =
            Launcher::new(ordinal(gpu)?, direction, &layout.elements, layout.for_streams()?)?;
        Ok(warpbits_launcher { launcher, direction, layout: layout.clone() })
    };
    guard(|| store_handle(launcher, "launcher", make))
}

/// Frees a launcher, which may be null. Its launches must have finished, and no graph that holds one
/// may run again.
#[unsafe(no_mangle)]
pub extern "C" fn warpbits_launcher_free(launcher: Option<Box<warpbits_launcher>>) {
    drop(launcher);
}

/// Gives the size of the scratch for a launch on up to `value_bytes` of values.
#[unsafe(no_mangle)]
pub extern "C" fn warpbits_launcher_scratch_bytes(
    launcher: Option<&warpbits_launcher>,
    value_bytes: usize,
    scratch_bytes: Option<&mut MaybeUninit<usize>>,
) -> warpbits_status {
    let size = || {
        let warpbits_launcher { launcher, layout, .. } = required(launcher, "launcher")?;
        bytes_of_cells(launcher.scratch_len(value_bytes / layout.item_bytes()))
    };
    guard(|| store(scratch_bytes, "scratch_bytes", size))
}

/// Enqueues one call on `cuda_stream`. It neither allocates device memory nor synchronises, and can
/// be captured in a graph. The status covers only the arguments: the outcome says how the work went.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpbits_launch(
    launcher: Option<&warpbits_launcher>,
    call: *const warpbits_call,
    cuda_stream: *mut CUstream_st,
) -> warpbits_status {
    guard(|| {
        let warpbits_launcher { launcher, direction, layout } = required(launcher, "launcher")?;
        // SAFETY: the caller vouches for the struct.
        let given = unsafe { read_struct(call, "call") }?;
        let (input, output) =
            ((given.input as u64, given.input_bytes), (given.output as u64, given.output_bytes));
        let (values, stream) =
            if *direction == Direction::Pack { (input, output) } else { (output, input) };
        let mut call = ArrayCall::default();
        (call.values, call.item_count) = (values.0, layout.item_count(values.1)?);
        (call.stream, call.stream_bytes) = (stream.0, stream.1 as u64);
        call.index = cells(given.index, given.index_bytes);
        call.outcome = given.outcome as u64;
        call.scratch = cells(given.scratch, given.scratch_bytes);
        // SAFETY: the caller vouches for the CUDA stream and the device memory.
        Ok(unsafe { launcher.launch(cuda_stream.cast(), &call) }?)
    })
}

/// Like `warpbits_launcher_new`, but for batches.
#[unsafe(no_mangle)]
pub extern "C" fn warpbits_batch_launcher_new(
    layout: Option<&warpbits_layout>,
    direction: warpbits_direction,
    gpu: c_int,
    launcher: Option<&mut MaybeUninit<*mut warpbits_batch_launcher>>,
) -> warpbits_status {
    let make = || {
        let (layout, direction) =
            (required(layout, "layout")?, choose(DIRECTIONS, direction, "direction")?);
        let launcher =
            BatchLauncher::new(ordinal(gpu)?, direction, &layout.elements, layout.for_streams()?)?;
        Ok(warpbits_batch_launcher { launcher, direction })
    };
    guard(|| store_handle(launcher, "launcher", make))
}

/// Like `warpbits_launcher_free`, but for batches.
#[unsafe(no_mangle)]
pub extern "C" fn warpbits_batch_launcher_free(launcher: Option<Box<warpbits_batch_launcher>>) {
    drop(launcher);
}

/// Gives the size of the scratch for a batch of up to `count` arrays, with up to `max_value_bytes`
/// of values in all.
#[unsafe(no_mangle)]
pub extern "C" fn warpbits_batch_launcher_scratch_bytes(
    launcher: Option<&warpbits_batch_launcher>,
    count: usize,
    max_value_bytes: usize,
    scratch_bytes: Option<&mut MaybeUninit<usize>>,
) -> warpbits_status {
    let size = || {
        bytes_of_cells(
            required(launcher, "launcher")?.launcher.scratch_len(count, max_value_bytes as u64),
        )
    };
    guard(|| store(scratch_bytes, "scratch_bytes", size))
}

/// Enqueues a batch on `cuda_stream`, as `warpbits_launch` does one array. The number of kernels
/// that it launches does not depend on the batch.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpbits_launch_batch(
    launcher: Option<&warpbits_batch_launcher>,
    batch: *const warpbits_batch,
    cuda_stream: *mut CUstream_st,
) -> warpbits_status {
    guard(|| {
        let warpbits_batch_launcher { launcher, direction } = required(launcher, "launcher")?;
        // SAFETY: the caller vouches for the struct.
        let call = batch_call(&unsafe { read_struct(batch, "batch") }?, *direction);
        // SAFETY: the caller vouches for the CUDA stream and the device memory.
        Ok(unsafe { launcher.launch(cuda_stream.cast(), &call) }?)
    })
}

fn batch_call(batch: &warpbits_batch, direction: Direction) -> BatchCall {
    let inputs = Regions::at_addresses(batch.inputs as u64, batch.input_bytes as u64);
    let outputs = Regions::at_addresses(batch.outputs as u64, batch.output_bytes as u64);
    let mut call = BatchCall::default();
    (call.values, call.streams) =
        if direction == Direction::Pack { (inputs, outputs) } else { (outputs, inputs) };
    if !batch.stream_offsets.is_null() {
        (call.streams.base, call.streams.byte_len) =
            (batch.buffer as u64, batch.buffer_bytes as u64);
        call.streams.byte_offsets = batch.stream_offsets as u64;
        if direction == Direction::Pack {
            call.stream_offsets = batch.stream_offsets as u64;
        }
    }
    if !batch.indexes.is_null() {
        call.indexes = Regions::at_addresses(batch.indexes as u64, batch.index_bytes as u64);
    }
    (call.count, call.max_value_bytes) = (batch.count, batch.max_value_bytes as u64);
    (call.outcomes, call.stream_byte_lens) = (batch.outcomes as u64, batch.stream_bytes as u64);
    call.scratch = cells(batch.scratch, batch.scratch_bytes);
    call
}
