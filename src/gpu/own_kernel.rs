//! Support for the caller's own kernels: compiling them, sizing their launches, and passing streams
//! to them.

use std::fmt;
use std::sync::Arc;

use cudarc::driver::{CudaModule, CudaSlice, DevicePtr, DevicePtrMut, LaunchArgs, PushKernelArg};
use cudarc::driver::{DeviceRepr, LaunchConfig};
use cudarc::nvrtc::Ptx;

use super::call::Call;
use super::compile::{Source, compile};
use super::cuda::borrow::Borrows;
use super::cuda::owned::Owned;
use super::raw::Begin;
use super::{Cursor, Gpu, abi};
use crate::{Error, Result};

/// Returns the launch configuration for `item_count` items, with one block for each
/// `warpbits::Tile<threads, thread_items>`. With no items there is still one block.
///
/// ```
/// let grid = warpbits::gpu::tile_grid(256, 16, 10_000)?;
/// assert_eq!((grid.grid_dim, grid.block_dim), ((3, 1, 1), (256, 1, 1)));
/// # Ok::<(), warpbits::Error>(())
/// ```
pub fn tile_grid(threads: u32, thread_items: u32, item_count: usize) -> Result<LaunchConfig> {
    const MAX_BLOCKS: u64 = i32::MAX as u64;
    let sizes = 1..=1024;
    if !threads.is_multiple_of(32) || !sizes.contains(&threads) || !sizes.contains(&thread_items) {
        let reason = "a tile has a multiple of 32 threads, up to 1024, with 1 to 1024 items each";
        return Err(Error::misuse(reason));
    }
    let (len, tile_items) = (item_count as u64, u64::from(threads * thread_items));
    if len > MAX_BLOCKS * tile_items {
        return Err(Error::TooManyItems { len, max_len: MAX_BLOCKS * tile_items });
    }
    let blocks = len.div_ceil(tile_items).max(1) as u32;
    Ok(LaunchConfig { grid_dim: (blocks, 1, 1), block_dim: (threads, 1, 1), shared_mem_bytes: 0 })
}

impl Gpu {
    /// Compiles and loads CUDA source that may `#include <warpbits/warpbits.cuh>`.
    ///
    /// The result is cached on disk, unless the source includes other files. If it does not
    /// compile, the error holds the compiler's messages, with the source's own line numbers. The
    /// module is an ordinary cudarc one: dropping it unloads it, which may wait for the context's
    /// work.
    pub fn compile<'a>(&self, source: impl Into<Source<'a>>) -> Result<Arc<CudaModule>> {
        let _saved = self.streams.enter()?;
        let image = compile(&source.into(), self.loader.target)?.image;
        Ok(self.cuda_stream().context().load_module(Ptx::from_binary(image))?)
    }

    /// Allocates the scratch that a kernel of up to `max_tiles` tiles needs for one stream.
    pub fn scratch(&self, max_tiles: usize) -> Result<Scratch> {
        let tile_cells = (max_tiles.max(1) as u64).saturating_mul(abi::ROOMY_TILE_CELLS as u64);
        let cells = self.alloc_zeros(tile_cells.saturating_add(abi::TICKET_CELLS as u64))?;
        Ok(Scratch { cells, begin: self.load(|loader| loader.begin())?, gpu: self.clone() })
    }
}

/// The working memory that a kernel of your own needs to write or read one stream. It can be reused
/// for each launch, and its calls neither allocate nor synchronise.
///
/// ```no_run
/// # let gpu = warpbits::gpu::Gpu::new(0)?;
/// use warpbits::gpu::cudarc::driver::PushKernelArg;
///
/// let source = r#"
///     #include <warpbits/warpbits.cuh>
///     extern "C" __global__ void count_up(size_t count, warpbits::Output output) {
///       using Writer = warpbits::BlockWriter<warpbits::Lsb, 32, 128>;
///       __shared__ Writer::Storage storage;
///       const auto tile = warpbits::block_tile<32, 1>(count);
///       Writer(storage, output).write_fixed(tile, 4, [&](auto& bits, int) {
///         bits.put(tile.first(), 4);
///       });
///     }"#;
/// let kernel = gpu.compile(source)?.load_function("count_up")?;
/// let (count, mut scratch, mut stream) = (4, gpu.scratch(1)?, gpu.alloc(16)?);
/// let (grid, output) = (warpbits::gpu::tile_grid(32, 1, count)?, scratch.output(&mut stream)?);
/// // SAFETY: the arguments are the kernel's.
/// unsafe { gpu.cuda_stream().launch_builder(&kernel).arg(&count).arg(&output).launch(grid) }?;
/// drop(output);
/// assert_eq!(stream.download()?.as_bytes(), [0x10, 0x32]);
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Debug)]
pub struct Scratch {
    cells: Owned<CudaSlice<u64>>,
    begin: Begin,
    gpu: Gpu,
}

impl Scratch {
    /// Prepares a stream to be written, and returns the kernel's `warpbits::Output` argument.
    pub fn output<'a, W: DevicePtrMut<u32> + 'a>(
        &'a mut self,
        cursor: impl Into<Cursor<'a, W>>,
    ) -> Result<KernelArg<'a>> {
        self.begin(|borrows| cursor.into().lend_to_write(borrows))
    }

    /// Prepares a stream to be read, and returns the kernel's `warpbits::Input` argument.
    pub fn input<'a, W: DevicePtr<u32> + 'a>(
        &'a mut self,
        cursor: impl Into<Cursor<'a, W>>,
    ) -> Result<KernelArg<'a>> {
        self.begin(|borrows| cursor.into().lend_to_read(borrows))
    }

    /// Enqueues the `begin` kernel for the call that `lend` returns. The argument keeps the slices
    /// borrowed until the caller has launched its own kernel.
    fn begin<'a>(
        &'a mut self,
        lend: impl FnOnce(&mut Borrows<'a>) -> Result<Call>,
    ) -> Result<KernelArg<'a>> {
        let mut borrows = self.gpu.streams.borrow()?;
        let mut call = lend(&mut borrows)?;
        call.scratch = borrows.write(&mut *self.cells)?;
        let (beginning, stream) = call.arguments();
        // SAFETY: the statuses and the scratch are slices of this context, borrowed mutably.
        unsafe { self.begin.launch(self.gpu.cuda_stream().cu_stream(), beginning) }?;
        borrows.leave_context();
        Ok(KernelArg { stream: StreamArg(stream), _borrows: borrows })
    }
}

/// A `warpbits::Output` or `warpbits::Input`, for cudarc's `launch_builder(..).arg(&this)`.
///
/// It is valid for one launch, on the [`Gpu`]'s CUDA stream. A second launch with it either gives
/// the right result or fails. It borrows the device stream, so drop it after the launch.
pub struct KernelArg<'a> {
    stream: StreamArg,
    _borrows: Borrows<'a>,
}

impl fmt::Debug for KernelArg<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("KernelArg").finish_non_exhaustive()
    }
}

#[repr(transparent)]
struct StreamArg(abi::Stream);

// SAFETY: it is plain data, laid out as the kernel's struct is.
unsafe impl DeviceRepr for StreamArg {}

// SAFETY: this pushes a reference that lives as long as the builder.
unsafe impl<'a, 'b: 'a> PushKernelArg<&'b KernelArg<'_>> for LaunchArgs<'a> {
    fn arg(&mut self, argument: &'b KernelArg<'_>) -> &mut Self {
        self.arg(&argument.stream)
    }
}
