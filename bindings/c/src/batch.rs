//! The description of a batch, which serves both kinds of device, and batches on the CPU.

use std::ffi::c_void;

use warpbits::gpu::for_bindings::{UNUSABLE_MEMORY, outcome_of};
use warpbits::gpu::raw::Outcome;

use crate::arguments::{Growable, check, read_struct, required, slice, slice_mut};
use crate::layout::warpbits_layout;
use crate::status::{Failure, Result, guard, warpbits_status};

/// The result of packing or unpacking one array. `warpbits_outcome_status` gives its meaning. A
/// kernel of your own may read `end_bit` and `fault`. This struct will never grow.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct warpbits_outcome {
    /// The bit at which the array's stream ended.
    pub end_bit: u64,
    /// The details of a failure.
    pub details: [u64; 2],
    /// This is zero unless the array has failed.
    pub fault: u64,
}

/// Any number of arrays, each with a stream of its own. To pack, the inputs are the arrays and the
/// outputs are their streams. To unpack, it is the other way round.
///
/// A table has an entry for each array. For a launch on a GPU every table, and all that the tables
/// point to, is in device memory, and streams must be aligned to 4 bytes.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct warpbits_batch {
    /// `sizeof(warpbits_batch)`
    pub struct_size: usize,
    /// The number of arrays.
    pub count: usize,
    /// The table of the inputs' addresses.
    pub inputs: *const *const c_void,
    /// The table of the inputs' sizes.
    pub input_bytes: *const usize,
    /// The table of the outputs' addresses.
    pub outputs: *const *mut c_void,
    /// The table of the outputs' sizes. For a stream that is its room, and for an array it says how
    /// many values to unpack.
    pub output_bytes: *const usize,
    /// The table that receives each array's outcome.
    pub outcomes: *mut warpbits_outcome,
    /// A table that receives the size of each stream, or zero for an array that has failed. It may
    /// be null.
    pub stream_bytes: *mut usize,
    /// If this is not null, the streams lie in `buffer`, at these offsets. To pack, it has
    /// `count + 1` entries, which receive each offset and then the end: the streams are written end
    /// to end, each on a multiple of 4 bytes, and `outputs` and `output_bytes` are not used. To
    /// unpack, its first `count` entries are read in place of `inputs`.
    pub stream_offsets: *mut usize,
    /// The buffer that `stream_offsets` refers to. Unpacking only reads it.
    pub buffer: *mut c_void,
    /// The size of that buffer.
    pub buffer_bytes: usize,
    /// On a GPU, and for a variable-length code, the table of the addresses of the streams' indexes.
    /// They may be null. Packing fills them, and unpacking is faster with them.
    pub indexes: *const *mut u64,
    /// The table of the indexes' sizes.
    pub index_bytes: *const usize,
    /// On a GPU, an upper bound on the sum of the arrays' sizes. It sets the size of the launch, so
    /// keep it close.
    pub max_value_bytes: usize,
    /// On a GPU, device memory that no other launch uses at the same time. It must be aligned to 16
    /// bytes, and needs no clearing.
    pub scratch: *mut c_void,
    /// The size of the scratch.
    pub scratch_bytes: usize,
}

// SAFETY: it starts with its size, ends with no padding, and holds only numbers and pointers.
unsafe impl Growable for warpbits_batch {}

// A table of sizes or of pointers is handed to the crate as a table of 64-bit numbers.
const _: () = assert!(size_of::<usize>() == size_of::<u64>());

/// Returns the status that an outcome in host memory stands for. If it is a failure, it becomes this
/// thread's last error, with its message and its index.
#[unsafe(no_mangle)]
pub extern "C" fn warpbits_outcome_status(outcome: Option<&warpbits_outcome>) -> warpbits_status {
    guard(|| {
        let warpbits_outcome { end_bit, details, fault } = *required(outcome, "outcome")?;
        let outcome: Outcome = bytemuck::cast([end_bit, details[0], details[1], fault]);
        Ok(outcome.result().map(drop)?)
    })
}

/// Packs a batch on the CPU, with its arrays shared among the cores. An array that fails does not
/// stop the others: the call then returns `WARPBITS_ARRAY_FAILED`, with the message of the first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpbits_pack_batch(
    layout: Option<&warpbits_layout>,
    batch: *const warpbits_batch,
) -> warpbits_status {
    // SAFETY: the caller vouches for the batch and for all the memory that it describes.
    guard(|| unsafe {
        let (coder, batch) = (required(layout, "layout")?.batch()?, read_struct(batch, "batch")?);
        if !batch.indexes.is_null() {
            return Err(Failure::invalid("the CPU fills no `indexes`: use `warpbits_build_index`"));
        }
        let mut report = Report::new(&batch)?;
        let arrays = report.inputs(&batch)?;
        let results = if batch.stream_offsets.is_null() {
            coder.pack_into(&arrays, report.outputs(&batch)?)
        } else {
            let buffer = slice_mut(batch.buffer.cast(), batch.buffer_bytes, "buffer")?;
            let offsets =
                slice_mut(batch.stream_offsets.cast(), batch.count + 1, "stream_offsets")?;
            coder.pack_end_to_end(&arrays, buffer, offsets)
        };
        report.finish(&batch, results?)
    })
}

/// Unpacks a batch on the CPU, and reports as `warpbits_pack_batch` does. It needs no indexes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpbits_unpack_batch(
    layout: Option<&warpbits_layout>,
    batch: *const warpbits_batch,
) -> warpbits_status {
    // SAFETY: the caller vouches for the batch and for all the memory that it describes.
    guard(|| unsafe {
        let (coder, batch) = (required(layout, "layout")?.batch()?, read_struct(batch, "batch")?);
        let mut report = Report::new(&batch)?;
        let streams = if batch.stream_offsets.is_null() {
            report.inputs(&batch)?
        } else {
            report.streams_in_buffer(&batch)?
        };
        let results = coder.unpack_into(&streams, report.outputs(&batch)?)?;
        report.finish(&batch, results)
    })
}

/// Gathers the memory of a batch on the host, and then writes its results. An array whose memory is
/// unusable is replaced by an empty one and noted here, so that it fails alone, as it does on a GPU.
///
/// Each method requires that the batch's pointers are null or valid.
struct Report {
    is_unusable: Vec<bool>,
}

impl Report {
    fn new(batch: &warpbits_batch) -> Result<Self> {
        check(batch.outcomes, batch.count, "outcomes")?;
        if !batch.stream_bytes.is_null() {
            check(batch.stream_bytes, batch.count, "stream_bytes")?;
        }
        Ok(Self { is_unusable: Vec::new() })
    }

    fn gather<T: Default>(&mut self, pieces: impl ExactSizeIterator<Item = Option<T>>) -> Vec<T> {
        // Memory is taken only now, when the tables have been checked.
        self.is_unusable.resize(pieces.len(), false);
        let pieces = pieces.zip(&mut self.is_unusable);
        pieces
            .map(|(piece, is_unusable)| {
                *is_unusable |= piece.is_none();
                piece.unwrap_or_default()
            })
            .collect()
    }

    unsafe fn inputs<'a>(&mut self, batch: &warpbits_batch) -> Result<Vec<&'a [u8]>> {
        // SAFETY: the caller vouches for the tables and for what they point to.
        unsafe {
            let starts = slice(batch.inputs, batch.count, "inputs")?.iter();
            let pieces = starts.zip(slice(batch.input_bytes, batch.count, "input_bytes")?);
            Ok(self.gather(pieces.map(|(start, &len)| slice(start.cast(), len, "").ok())))
        }
    }

    unsafe fn outputs<'a>(&mut self, batch: &warpbits_batch) -> Result<Vec<&'a mut [u8]>> {
        // SAFETY: the caller vouches for the tables and for what they point to.
        unsafe {
            let starts = slice(batch.outputs, batch.count, "outputs")?.iter();
            let pieces = starts.zip(slice(batch.output_bytes, batch.count, "output_bytes")?);
            Ok(self.gather(pieces.map(|(start, &len)| slice_mut(start.cast(), len, "").ok())))
        }
    }

    unsafe fn streams_in_buffer<'a>(&mut self, batch: &warpbits_batch) -> Result<Vec<&'a [u8]>> {
        // SAFETY: the caller vouches for the buffer and the tables.
        unsafe {
            let buffer = slice(batch.buffer.cast::<u8>(), batch.buffer_bytes, "buffer")?;
            let offsets = slice(batch.stream_offsets, batch.count, "stream_offsets")?.iter();
            let pieces = offsets.zip(slice(batch.input_bytes, batch.count, "input_bytes")?);
            let piece = |offset, len| {
                if len == 0 { Some(&[][..]) } else { buffer.get(offset..)?.get(..len) }
            };
            Ok(self.gather(pieces.map(|(&offset, &len)| piece(offset, len))))
        }
    }

    unsafe fn finish(self, batch: &warpbits_batch, results: Vec<warpbits::Result<u64>>) -> Result {
        let mut first_failure = Ok(());
        for (array, (result, is_unusable)) in results.into_iter().zip(self.is_unusable).enumerate()
        {
            let outcome = if is_unusable { UNUSABLE_MEMORY } else { outcome_of(result) };
            let result = outcome.result();
            // SAFETY: the caller vouches for the tables, and `new` has checked them. An `Outcome` is
            // laid out as a `warpbits_outcome` is.
            unsafe {
                batch.outcomes.cast::<Outcome>().add(array).write(outcome);
                if !batch.stream_bytes.is_null() {
                    let byte_len = result.as_ref().map_or(0, |bits| bits.div_ceil(8));
                    batch.stream_bytes.add(array).write(byte_len as usize);
                }
            }
            first_failure = first_failure.and_then(|()| {
                result.map(drop).map_err(|error| Failure {
                    status: warpbits_status::WARPBITS_ARRAY_FAILED,
                    message: format!("array {array}: {error}"),
                    index: error.index(),
                })
            });
        }
        first_failure
    }
}
