//! The CPU and a real GPU as back ends for batches.

use bytemuck::{Pod, pod_collect_to_vec};
use warpbits::batch::Batch;
use warpbits::gpu::Gpu;
use warpbits::gpu::batch::{BatchArg, BatchScratch, Outputs, Regions, RegionsMut};
use warpbits::gpu::cudarc::driver::{CudaFunction, CudaSlice, DeviceRepr, PushKernelArg};
use warpbits::{ElementType, Layout, Result};

use super::own_kernels::Probe;
use super::{Arena, Batcher, Memory};
use crate::on_gpu::OnGpu;
use crate::with_element;

pub struct OnCpu;

/// Has `work` change an aligned copy of the arena's bytes, and copies them back.
pub fn with_aligned<R>(arena: &mut Arena, work: impl FnOnce(&Arena, &mut [u8]) -> R) -> R {
    let mut words: Vec<u64> = pod_collect_to_vec(&arena.bytes);
    let bytes = &mut bytemuck::cast_slice_mut(&mut words)[..arena.bytes.len()];
    let result = work(arena, bytes);
    arena.bytes.copy_from_slice(bytes);
    result
}

/// The pieces of an arena whose bytes are `rest`. They lie in order.
fn pieces<'a>(arena: &Arena, mut rest: &'a mut [u8]) -> Vec<&'a mut [u8]> {
    let mut end = 0;
    let piece = |array| {
        let range = arena.range(array);
        let gap = range.start - std::mem::replace(&mut end, range.end);
        &mut rest.split_off_mut(..gap + range.len()).unwrap()[gap..]
    };
    (0..arena.byte_lens.len()).map(piece).collect()
}

impl Batcher for OnCpu {
    fn pack(
        &self,
        element: ElementType,
        layout: &Layout,
        memory: &mut Memory,
    ) -> Result<Vec<Result<u64>>> {
        let (elements, is_end_to_end, streams) =
            ([element], memory.is_end_to_end(), &mut memory.streams);
        let batch = Batch::new(layout, &elements)?;
        with_aligned(&mut memory.values, |values, bytes| {
            let arrays: Vec<_> =
                (0..values.byte_lens.len()).map(|array| &bytes[values.range(array)]).collect();
            if is_end_to_end {
                return batch.pack_end_to_end(
                    &arrays,
                    &mut streams.bytes,
                    &mut streams.byte_offsets,
                );
            }
            with_aligned(streams, |streams, bytes| batch.pack_into(&arrays, pieces(streams, bytes)))
        })
    }

    fn unpack(
        &self,
        element: ElementType,
        layout: &Layout,
        memory: &mut Memory,
    ) -> Result<Vec<Result<u64>>> {
        let streams: Vec<_> =
            (0..memory.streams.byte_lens.len()).map(|array| memory.streams.piece(array)).collect();
        with_aligned(&mut memory.values, |values, bytes| {
            Batch::new(layout, &[element])?.unpack_into(&streams, pieces(values, bytes))
        })
    }

    fn is_gpu(&self) -> bool {
        false
    }
}

/// An arena's copy on the device.
struct Mirror<T> {
    buffer: CudaSlice<T>,
    byte_offsets: CudaSlice<u64>,
    byte_lens: CudaSlice<u64>,
}

impl<T: Pod + DeviceRepr> Mirror<T> {
    fn new(gpu: &Gpu, arena: &Arena) -> Result<Self> {
        Ok(Self {
            buffer: upload(gpu, &pod_collect_to_vec(&arena.bytes))?,
            byte_offsets: upload(gpu, &arena.byte_offsets)?,
            byte_lens: upload(gpu, &arena.byte_lens)?,
        })
    }

    fn regions(&self) -> Regions<'_, T> {
        Regions::within(&self.buffer, &self.byte_offsets, &self.byte_lens)
    }

    fn regions_mut(&mut self) -> RegionsMut<'_, T> {
        RegionsMut::within(&mut self.buffer, &self.byte_offsets, &self.byte_lens)
    }

    fn copy_back(&self, gpu: &Gpu, arena: &mut Arena) -> Result<()> {
        arena.bytes = bytemuck::cast_slice(&download(gpu, &self.buffer)?).to_vec();
        arena.byte_offsets = download(gpu, &self.byte_offsets)?;
        Ok(())
    }
}

impl Mirror<u32> {
    fn outputs(&mut self, is_end_to_end: bool) -> Outputs<'_> {
        match is_end_to_end {
            true => Outputs::end_to_end(&mut self.buffer, &mut self.byte_offsets),
            false => self.regions_mut().into(),
        }
    }
}

/// Runs `kernel`, which is the probe's, on a batch.
pub fn run_own_kernel(
    gpu: &Gpu,
    kernel: &CudaFunction,
    probe: &Probe,
    memory: &mut Memory,
) -> Result<Vec<Result<u64>>> {
    let (count, byte_len) = (memory.values.byte_lens.len(), memory.values.bytes.len() as u64);
    let scratch = gpu.batch_scratch::<u32>(64, probe.thread_items, count, byte_len)?;
    let mut scratch = probe.item_bits.into_iter().fold(scratch, BatchScratch::with_item_bits);
    let (mut values, mut streams) =
        (Mirror::new(gpu, &memory.values)?, Mirror::new(gpu, &memory.streams)?);
    let mut indexes = Mirror::new(gpu, &memory.indexes)?;
    let launch = |batch: &BatchArg, grid| {
        // SAFETY: the probes have this one argument.
        unsafe { gpu.cuda_stream().launch_builder(kernel).arg(batch).launch(grid) }?;
        Ok(())
    };
    if probe.is_read {
        let indexes = probe.has_indexes.then(|| indexes.regions());
        scratch.read(streams.regions(), indexes, values.regions_mut(), launch)?;
    } else {
        let indexes = probe.has_indexes.then(|| indexes.regions_mut());
        scratch.write(
            values.regions(),
            streams.outputs(memory.is_end_to_end()),
            indexes,
            launch,
        )?;
    }
    values.copy_back(gpu, &mut memory.values)?;
    streams.copy_back(gpu, &mut memory.streams)?;
    indexes.copy_back(gpu, &mut memory.indexes)?;
    scratch.results()
}

fn upload<T: DeviceRepr>(gpu: &Gpu, host: &[T]) -> Result<CudaSlice<T>> {
    let cuda = gpu.cuda_stream();
    Ok(if host.is_empty() { cuda.null() } else { cuda.clone_htod(host) }?)
}

fn download<T: DeviceRepr>(gpu: &Gpu, device: &CudaSlice<T>) -> Result<Vec<T>> {
    let host = if device.is_empty() { Vec::new() } else { gpu.cuda_stream().clone_dtoh(device)? };
    Ok(gpu.cuda_stream().synchronize().map(|()| host)?)
}

impl Batcher for OnGpu {
    fn pack(
        &self,
        element: ElementType,
        layout: &Layout,
        memory: &mut Memory,
    ) -> Result<Vec<Result<u64>>> {
        let (gpu, count, byte_len) =
            (&self.0, memory.values.byte_lens.len(), memory.values.bytes.len() as u64);
        let (mut streams, mut indexes) =
            (Mirror::<u32>::new(gpu, &memory.streams)?, Mirror::<u64>::new(gpu, &memory.indexes)?);
        let outputs = streams.outputs(memory.is_end_to_end());
        let index_regions = layout.has_code().then(|| indexes.regions_mut());
        let results = with_element!(element, T => {
            let (values, mut packer) = (Mirror::<T>::new(gpu, &memory.values)?, gpu.batch_packer(layout, count, byte_len)?);
            packer.pack(values.regions(), outputs, index_regions)?;
            packer.results()?
        });
        streams.copy_back(gpu, &mut memory.streams)?;
        indexes.copy_back(gpu, &mut memory.indexes).map(|()| results)
    }

    fn unpack(
        &self,
        element: ElementType,
        layout: &Layout,
        memory: &mut Memory,
    ) -> Result<Vec<Result<u64>>> {
        let (gpu, count, byte_len) =
            (&self.0, memory.values.byte_lens.len(), memory.values.bytes.len() as u64);
        let (streams, indexes) =
            (Mirror::<u32>::new(gpu, &memory.streams)?, Mirror::<u64>::new(gpu, &memory.indexes)?);
        with_element!(element, T => {
            let (mut values, mut unpacker) = (Mirror::<T>::new(gpu, &memory.values)?, gpu.batch_unpacker(layout, count, byte_len)?);
            unpacker.unpack(streams.regions(), (!memory.indexes.byte_lens.is_empty()).then(|| indexes.regions()), values.regions_mut())?;
            values.copy_back(gpu, &mut memory.values)?;
            unpacker.results()
        })
    }

    fn is_gpu(&self) -> bool {
        true
    }
}
