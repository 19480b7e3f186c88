//! Packing and unpacking on a GPU, a batch at a time: copy there, make one call, copy back.

use warpbits::gpu::cudarc::driver::{CudaSlice, DeviceRepr, ValidAsZeroBits};
use warpbits::gpu::{self, DeviceSegments, DeviceStream, Gpu};
use warpbits::{Element, Result, Stream};

use super::{Packed, Session, cpu};
use crate::array::Buffer;
use crate::failure;
use crate::stream::{Batch, Block, Coding};

/// The name and description of each GPU, or why there is none.
pub fn describe_gpus() -> Result<Vec<(String, String)>, String> {
    let describe = |device: gpu::DeviceInfo| {
        let (major, minor) = device.compute_capability;
        let memory = device.memory_bytes as f64 / f64::from(1 << 30);
        let description = format!("{}, sm_{major}{minor}, {memory:.1} GiB", device.name);
        (format!("cuda:{}", device.ordinal), description)
    };
    Ok(gpu::devices().map_err(|error| error.to_string())?.into_iter().map(describe).collect())
}

pub struct Cuda(Gpu);

impl Cuda {
    pub fn open(ordinal: usize) -> failure::Result<Self> {
        Ok(Self(Gpu::new(ordinal)?))
    }

    pub(super) fn session(&self, coding: &Coding) -> failure::Result<Box<dyn Session>> {
        Ok(match coding.record() {
            // A record's rows go there and back as bytes.
            Some(_) => Box::new(OnGpu::<u8>::new(&self.0, coding)?),
            None => with_type!(coding.element(), T => Box::new(OnGpu::<T>::new(&self.0, coding)?)),
        })
    }
}

/// The kernel for one direction, and the one for segments once a batch has had them.
enum Coder<Plain, Record, Widths> {
    Plain(Plain),
    Record(Record),
    Widths(Widths),
}

/// The coder in `$slot`, which is made on first use with the methods of [`Gpu`] that are named.
macro_rules! coder {
    ($slot:expr, $gpu:expr, $coding:expr, $batch:expr, $plain:ident $record:ident $widths:ident) => {{
        let (len, needs_segments) = ($coding.batch_len(), $batch.segments.is_some());
        let (coder, has_segments) = match ($slot.take(), $coding.record(), $coding.layout()) {
            (Some(loaded), ..) => loaded,
            (_, Some(layout), _) => {
                (Coder::Record($gpu.$record(layout, &[$coding.row.elements()], len)?), false)
            }
            (_, _, Some(layout)) => (Coder::Plain($gpu.$plain(layout, len)?), false),
            _ => (Coder::Widths($gpu.$widths($coding.order, len)?), false),
        };
        let coder = match coder {
            coder if has_segments || !needs_segments => coder,
            Coder::Plain(coder) => Coder::Plain(coder.with_segments()?),
            Coder::Record(coder) => Coder::Record(coder.with_segments()?),
            Coder::Widths(coder) => Coder::Widths(coder.with_segments()?),
        };
        &mut $slot.insert((coder, has_segments || needs_segments)).0
    }};
}

type Packer<T> = Coder<gpu::Packer<T>, gpu::RecordPacker, gpu::WidthPacker<T>>;
type Unpacker<T> = Coder<gpu::Unpacker<T>, gpu::RecordUnpacker, gpu::WidthUnpacker<T>>;

/// Device memory for one batch, which is all that an array of any size needs.
struct OnGpu<T> {
    gpu: Gpu,
    values: CudaSlice<T>,
    widths: CudaSlice<u8>,
    offsets: CudaSlice<u64>,
    index: CudaSlice<u64>,
    stream: DeviceStream,
    packer: Option<(Packer<T>, bool)>,
    unpacker: Option<(Unpacker<T>, bool)>,
}

impl<T: Element + DeviceRepr + ValidAsZeroBits> OnGpu<T> {
    fn new(gpu: &Gpu, coding: &Coding) -> Result<Self> {
        let (queue, len) = (gpu.cuda_stream(), coding.batch_len());
        let max_segments = len.max(Batch::MAX_SEGMENTS);
        Ok(Self {
            values: queue.alloc_zeros(len * coding.row.byte_len() / size_of::<T>())?,
            widths: queue.alloc_zeros(len)?,
            offsets: queue.alloc_zeros(max_segments + 1)?,

            index: queue.alloc_zeros(warpbits::code_index_len(len))?,
            stream: gpu.alloc(coding.max_bits(len) + 32 * (max_segments as u64 + 1))?,
            gpu: gpu.clone(),
            packer: None,
            unpacker: None,
        })
    }

    fn upload_batch(&mut self, batch: &Batch) -> Result<Option<DeviceSegments>> {
        upload(&self.gpu, &batch.widths, &mut self.widths)?;
        batch.segments.as_ref().map(|segments| self.gpu.upload_segments(segments)).transpose()
    }
}

impl<T: Element + DeviceRepr + ValidAsZeroBits> Session for OnGpu<T> {
    fn pack(
        &mut self,
        coding: &Coding,
        batch: &Batch,
        rows: &Buffer,
        before: Stream,
    ) -> Result<Packed> {
        let segments = self.upload_batch(batch)?;
        upload(&self.gpu, rows.values(), &mut self.values)?;
        self.stream.upload(&before)?;
        let values = self.values.slice(..rows.values::<T>().len());
        let widths = self.widths.slice(..batch.widths.len());
        let offset_count = segments.as_ref().map_or(0, |segments| segments.count(batch.len()) + 1);
        let mut offsets = self.offsets.slice_mut(..offset_count);

        let mut cursor = self.stream.at(before.bit_len());
        if let Some(segments) = &segments {
            cursor = cursor.segments(segments).segment_offsets(&mut offsets);
        }
        match coder!(self.packer, self.gpu, coding, batch, packer record_packer width_packer) {
            Coder::Plain(packer) => packer.pack(&values, cursor),
            Coder::Record(packer) => packer.pack(&[&values], cursor),
            Coder::Widths(packer) => packer.pack(&values, &widths, cursor),
        }?;

        let mut packed = Packed { stream: self.stream.download()?, offsets: vec![0; offset_count] };
        download(&self.gpu, &self.offsets, &mut packed.offsets)?;
        Ok(packed)
    }

    fn unpack(&mut self, coding: &Coding, block: &Block, rows: &mut Buffer) -> Result<u64> {
        let batch = &block.batch;
        let segments = self.upload_batch(batch)?;
        self.stream.upload(&block.stream)?;
        let mut values = self.values.slice_mut(..rows.values::<T>().len());
        let widths = self.widths.slice(..batch.widths.len());

        let entries = match (&block.index, coding.coded()) {
            (None, Some(_)) if segments.is_some() => None,
            (None, Some(layout)) => Some(cpu::code_index(layout, block.input(), batch.len())?),
            (kept, _) => kept.clone(),
        };
        upload(&self.gpu, entries.as_deref().unwrap_or_default(), &mut self.index)?;
        let mut index = self.index.slice_mut(..entries.as_ref().map_or(0, Vec::len));

        let mut cursor = self.stream.at(block.start_bit);
        if entries.is_some() {
            cursor = cursor.index(&mut index);
        }
        if let Some(segments) = &segments {
            cursor = cursor.segments(segments);
        }
        match coder!(self.unpacker, self.gpu, coding, batch, unpacker record_unpacker width_unpacker)
        {
            Coder::Plain(unpacker) => unpacker.unpack(cursor, &mut values),
            Coder::Record(unpacker) => unpacker.unpack(cursor, &mut [&mut values]),
            Coder::Widths(unpacker) => unpacker.unpack(cursor, &widths, &mut values),
        }?;

        let end_bit = self.stream.read_end()?;
        download(&self.gpu, &self.values, rows.values_mut())?;
        Ok(end_bit)
    }
}

/// Copies to the start of `device`. The driver may refuse a copy of nothing.
fn upload<T: DeviceRepr>(gpu: &Gpu, host: &[T], device: &mut CudaSlice<T>) -> Result<()> {
    if !host.is_empty() {
        gpu.cuda_stream().memcpy_htod(host, device)?;
    }
    Ok(())
}

fn download<T: DeviceRepr>(gpu: &Gpu, device: &CudaSlice<T>, host: &mut [T]) -> Result<()> {
    if !host.is_empty() {
        gpu.cuda_stream().memcpy_dtoh(&device.slice(..host.len()), host)?;
        gpu.cuda_stream().synchronize()?;
    }
    Ok(())
}
