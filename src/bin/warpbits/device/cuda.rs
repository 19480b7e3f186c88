//! Packing and unpacking on a GPU: copy there, make one call, copy back.

use warpbits::gpu::cudarc::driver::{CudaSlice, DeviceRepr, DriverError, ValidAsZeroBits};
use warpbits::gpu::{self, DeviceSegments, Gpu};
use warpbits::{Error, Stream};

use super::Packed;
use crate::element::Value;
use crate::failure::{Failure, Result};
use crate::packing::{Fields, Packing};

/// A type that can be copied to and from a GPU.
pub trait Transferable: DeviceRepr + ValidAsZeroBits {}

impl<T: DeviceRepr + ValidAsZeroBits> Transferable for T {}

impl From<DriverError> for Failure {
    fn from(error: DriverError) -> Self {
        Error::from(error).into()
    }
}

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

/// Gives a packer or unpacker its kernel for segments, if there are any.
macro_rules! for_segments {
    ($coder:expr, $segments:expr) => {
        if $segments.is_some() { $coder.with_segments()? } else { $coder }
    };
}

pub struct Cuda(Gpu);

impl Cuda {
    pub fn open(ordinal: usize) -> Result<Self> {
        Ok(Self(Gpu::new(ordinal)?))
    }

    pub fn pack<T: Value>(&self, values: &[T], packing: &Packing) -> Result<Packed> {
        let (gpu, count) = (&self.0, values.len() / packing.item_len());
        let uploaded = self.upload(values)?;
        let values = uploaded.slice(..values.len());
        let segments = self.upload_segments(packing)?;
        let offset_count = segments.as_ref().map_or(0, |segments| segments.count(count) + 1);
        let mut offsets = self.alloc::<u64>(offset_count)?;
        let mut stream = gpu.alloc(max_bits(packing, count))?;

        let mut cursor = stream.at(0);
        if let Some(segments) = &segments {
            cursor = cursor.segments(segments).segment_offsets(&mut offsets);
        }
        match &packing.fields {
            Fields::Layout(layout) => {
                for_segments!(gpu.packer::<T>(layout, count)?, segments).pack(&values, cursor)?;
            }
            Fields::Record(layout, row) => {
                let packer = gpu.record_packer(layout, &[row.elements()], count)?;
                for_segments!(packer, segments).pack(&[&values], cursor)?;
            }
            Fields::Widths(widths, order) => {
                let mut packer = for_segments!(gpu.width_packer::<T>(*order, count)?, segments);
                packer.pack(&values, &self.upload(widths)?.slice(..widths.len()), cursor)?;
            }
        }

        let mut packed = Packed { stream: stream.download()?, offsets: vec![0; offset_count] };
        self.download(&offsets, &mut packed.offsets)?;
        Ok(packed)
    }

    pub fn unpack<T: Value>(
        &self,
        stream: &Stream,
        bit_offset: u64,
        count: usize,
        packing: &Packing,
    ) -> Result<Vec<T>> {
        let gpu = &self.0;
        let len = count.saturating_mul(packing.item_len());
        // First, since it refuses a count whose size in bytes would overflow in cudarc.
        let mut host_values = bytemuck::try_zeroed_vec(len)
            .map_err(|()| Failure::data(format!("there is no memory for {count} items")))?;
        let mut values = self.alloc::<T>(len)?;
        let segments = self.upload_segments(packing)?;
        let mut stream = gpu.upload(stream)?;

        let mut cursor = stream.at(bit_offset);
        if let Some(segments) = &segments {
            cursor = cursor.segments(segments);
        }
        match &packing.fields {
            Fields::Layout(layout) => {
                let mut unpacker = for_segments!(gpu.unpacker::<T>(layout, count)?, segments);
                unpacker.unpack(cursor, &mut values.slice_mut(..count))?;
            }
            Fields::Record(layout, row) => {
                let unpacker = gpu.record_unpacker(layout, &[row.elements()], count)?;
                for_segments!(unpacker, segments)
                    .unpack(cursor, &mut [&mut values.slice_mut(..len)])?;
            }
            Fields::Widths(widths, order) => {
                let mut unpacker = for_segments!(gpu.width_unpacker::<T>(*order, count)?, segments);
                let device_widths = self.upload(widths)?;
                let widths = device_widths.slice(..widths.len());
                unpacker.unpack(cursor, &widths, &mut values.slice_mut(..count))?;
            }
        }

        stream.read_end()?;
        self.download(&values, &mut host_values)?;
        Ok(host_values)
    }

    /// At least one element, since the driver may refuse none. Calls take a view of the true length.
    fn alloc<T: Value>(&self, len: usize) -> Result<CudaSlice<T>> {
        Ok(self.0.cuda_stream().alloc_zeros(len.max(1))?)
    }

    fn upload<T: Value>(&self, host: &[T]) -> Result<CudaSlice<T>> {
        let mut device = self.alloc(host.len())?;
        if !host.is_empty() {
            self.0.cuda_stream().memcpy_htod(host, &mut device)?;
        }
        Ok(device)
    }

    fn download<T: Value>(&self, device: &CudaSlice<T>, host: &mut [T]) -> Result<()> {
        if !host.is_empty() {
            self.0.cuda_stream().memcpy_dtoh(device, host)?;
        }
        Ok(self.0.cuda_stream().synchronize()?)
    }

    fn upload_segments(&self, packing: &Packing) -> Result<Option<DeviceSegments>> {
        Ok(packing
            .segments
            .as_ref()
            .map(|segments| self.0.upload_segments(segments))
            .transpose()?)
    }
}

fn max_bits(packing: &Packing, count: usize) -> u64 {
    let field_bits = match &packing.fields {
        Fields::Layout(layout) | Fields::Record(layout, _) => layout.max_bits(count),
        Fields::Widths(widths, _) => widths.iter().map(|&width| u64::from(width)).sum(),
    };
    field_bits + packing.segments.as_ref().map_or(0, |segments| segments.max_padding_bits(count))
}
