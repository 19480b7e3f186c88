//! JPEG's byte stuffing, on the device.

use bytemuck::{Pod, Zeroable};
use cudarc::driver::{CudaSlice, DevicePtr, DevicePtrMut};

use super::call::{Array, Call};
use super::catalog::Shape;
use super::catalog::stuffing::{entry, shape_in};
use super::cuda::library::Function;
use super::cuda::owned::Owned;
use super::plan::Launches;
use super::raw::Begin;
use super::{Cursor, DeviceStream, Gpu, abi};
use crate::{Error, Result};

/// The most blocks to launch, which is enough to fill any GPU. Only the device knows the input's
/// length, so each block loops over tiles.
const MAX_BLOCKS: usize = 1024;

/// Does JPEG's byte stuffing on the device, as [`stuff_jpeg`](crate::stuff_jpeg) does on the host.
/// Its calls neither allocate nor synchronise.
///
/// ```no_run
/// # let gpu = warpbits::gpu::Gpu::new(0)?;
/// let scan = gpu.upload(&warpbits::Stream::new(vec![0x12, 0xff], 16)?)?;
/// let mut stuffed = gpu.alloc(32)?;
/// gpu.jpeg_stuffer(scan.capacity_bits())?.stuff(&scan, None, &mut stuffed)?;
/// assert_eq!(stuffed.download()?.as_bytes(), [0x12, 0xff, 0x00]);
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Debug)]
pub struct JpegStuffer {
    begin: Begin,
    kernel: Function,
    shape: Shape,
    scratch: Owned<CudaSlice<u64>>,
    max_words: u64,
    gpu: Gpu,
}

impl Gpu {
    /// Sets up stuffing for input streams whose capacity is at most `capacity_bits`.
    pub fn jpeg_stuffer(&self, capacity_bits: u64) -> Result<JpegStuffer> {
        // Even an empty stream has one word allocated.
        let max_words = capacity_bits.div_ceil(32).max(1);
        let shape = shape_in(self.loader.tuning.shapes());
        let scratch = self.alloc_zeros(scratch_len(shape, max_words as usize) as u64)?;
        let (begin, kernel) =
            self.load(|loader| Ok((loader.begin()?, loader.function(&entry(shape), false)?)))?;
        Ok(JpegStuffer { begin, kernel, shape, scratch, max_words, gpu: self.clone() })
    }
}

impl JpegStuffer {
    /// Enqueues the stuffing of `scan`, whose length is read on the device. If the scan has restart
    /// segments, pass the `offsets` that its write [stored](Cursor::segment_offsets). The output's
    /// [`bit_len`](DeviceStream::bit_len) waits for the result, and reports any error.
    pub fn stuff<'a, W: DevicePtrMut<u32> + 'a>(
        &'a mut self,
        scan: &'a DeviceStream<impl DevicePtr<u32>>,
        offsets: Option<&'a dyn DevicePtr<u64>>,
        output: impl Into<Cursor<'a, W>>,
    ) -> Result<()> {
        if scan.words.len() as u64 > self.max_words {
            let (len, max_len) = (scan.capacity_bits(), self.max_words * 32);
            return Err(Error::misuse(format!(
                "the scan has room for {len} bits, but the stuffer was set up for {max_len}"
            )));
        }
        let mut borrows = self.gpu.streams.borrow()?;
        let mut call = output.into().lend_to_write(&mut borrows)?;
        call.scratch = borrows.write(&mut *self.scratch)?;
        let scan = Scan {
            words: borrows.read(&*scan.words)?,
            status: borrows.read(&*scan.statuses)?.address,
            offsets: offsets.map(|offsets| borrows.read(offsets)).transpose()?.unwrap_or_default(),
        };
        let Launches { beginning, job, tile_count, .. } = scan.launches(self.shape, &call)?;
        let stream = self.gpu.cuda_stream().cu_stream();
        // SAFETY: this is the kernel's argument and thread count. Every address is that of a slice
        // of this context, with its true length, borrowed mutably if it is written.
        unsafe {
            self.begin.launch(stream, beginning)?;
            self.kernel.launch_next(stream, tile_count, self.shape.threads, job)
        }
    }
}

/// The device addresses of a JPEG scan to stuff: its words, the status of the write that made it,
/// and its segment offsets.
#[derive(Clone, Copy, Debug)]
pub struct Scan {
    pub words: Array,
    pub status: u64,
    pub offsets: Array,
}

/// `Stuff::Arguments` in `kernels/library/stuff.cuh`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct StuffJob {
    pub(super) output: abi::Stream,
    pub(super) words: u64,
    pub(super) capacity_bits: u64,
    pub(super) written: u64,
    pub(super) offsets: u64,
    pub(super) offset_count: u64,
}

impl Scan {
    /// Builds the arguments of the launches that stuff this scan into the stream of `call`. The
    /// call's scratch must be long enough for the scan's words.
    pub fn launches(&self, shape: Shape, call: &Call) -> Result<Launches<StuffJob>> {
        if call.padding.is_some() || call.index != Array::default() {
            return Err(Error::stuffing_takes_plain_output());
        }
        // `begin` clears all the scratch that it is given, so give it only what this call uses.
        let len = call.scratch.len.min(scratch_len(shape, self.words.len));
        let (beginning, output) =
            Call { scratch: Array { len, ..call.scratch }, ..*call }.arguments();
        let job = StuffJob {
            output,
            words: self.words.address,
            capacity_bits: self.words.len as u64 * 32,
            written: self.status,
            offsets: self.offsets.address,
            offset_count: self.offsets.len as u64,
        };
        let tile_count = shape.tile_count(self.words.len + 1).min(MAX_BLOCKS) as u32;
        Ok(Launches { beginning, job, tile_count, finder_blocks: 0 })
    }
}

/// Returns the cells of scratch for a scan of `word_count` words. One more word is counted, so that
/// the scan's end lies inside a tile even when the words fill their last tile exactly.
fn scratch_len(shape: Shape, word_count: usize) -> usize {
    abi::TICKET_CELLS + abi::ROOMY_TILE_CELLS * shape.tile_count(word_count + 1)
}
