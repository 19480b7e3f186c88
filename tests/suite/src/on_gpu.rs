//! Wraps a real GPU as a back end for the suite, through the safe API.

use warpbits::gpu::cudarc::driver::{CudaSlice, DeviceRepr};
use warpbits::gpu::{Cursor, DeviceSegments, DeviceStream, Gpu};
use warpbits::{Element, Result};

use crate::case::{Backend, Case, Fields, Guarded, Packed, Part};
use crate::stuffing::{self, Stuffer};
use crate::with_element;

pub struct OnGpu(pub Gpu);

/// A [`Guarded`] array's copy on the device.
struct Mirror<T> {
    host: Guarded<T>,
    device: CudaSlice<T>,
}

impl<T: Element + DeviceRepr> Mirror<T> {
    fn new(gpu: &Gpu, host: Guarded<T>) -> Result<Self> {
        Ok(Self { device: gpu.cuda_stream().clone_htod(&host.all)?, host })
    }

    fn range(&self) -> std::ops::Range<usize> {
        self.host.range.clone()
    }

    fn into_patterns(self, gpu: &Gpu) -> Result<Vec<u64>> {
        let all = gpu.cuda_stream().clone_dtoh(&self.device)?;
        gpu.cuda_stream().synchronize()?;
        Ok(Guarded { all, range: self.host.range }.into_patterns())
    }
}

/// Sets a packer or an unpacker up for the part's segments, if it has any.
macro_rules! ready {
    ($coder:expr, $part:expr) => {
        match &$part.segments {
            Some(segments) => $coder?.with_padding(segments.padding())?,
            None => $coder?,
        }
    };
}

impl OnGpu {
    fn segments(&self, part: &Part) -> Result<Option<DeviceSegments>> {
        part.segments.as_ref().map(|segments| self.0.upload_segments(segments)).transpose()
    }
}

/// The first part starts at the case's offset, and each later one where the last ended.
fn start<'a, W: warpbits::gpu::cudarc::driver::DevicePtr<u32>>(
    stream: &'a mut DeviceStream<W>,
    case: &Case,
    number: usize,
) -> Cursor<'a, W> {
    if number == 0 { stream.at(case.start_bit) } else { stream.resume() }
}

impl Backend for OnGpu {
    fn pack(&self, case: &Case, words: &mut [u32], word_len: usize) -> Result<Packed> {
        let gpu = &self.0;
        let mut all_words = gpu.cuda_stream().clone_htod(words)?;
        let mut stream = gpu.wrap(all_words.slice_mut(case.skew..case.skew + word_len), 0)?;
        let mut packed = Packed::default();
        for (number, part) in case.parts.iter().enumerate() {
            let mut index = Mirror::new(gpu, Guarded::<u64>::dirty(part.index_len(4096), 1))?;
            let mut offsets = Mirror::new(gpu, Guarded::<u64>::dirty(part.offset_count(), 1))?;
            let widths = Mirror::new(gpu, Guarded::holding(part.widths(), case.skew))?;
            let segments = self.segments(part)?;
            let mut index_view = index.device.slice_mut(index.host.range.clone());
            let mut offsets_view = offsets.device.slice_mut(offsets.host.range.clone());
            let mut output = start(&mut stream, case, number);
            if let Some(segments) = &segments {
                output = output.segments(segments).segment_offsets(&mut offsets_view);
            }
            if case.indexed {
                output = output.index(&mut index_view);
            }
            with_element!(part.element, T => {
                let values = Mirror::new(gpu, Guarded::holding(&part.values::<T>(), case.skew))?;
                let (values, widths) = (values.device.slice(values.range()), widths.device.slice(widths.range()));
                match &part.fields {
                    Fields::Layout(layout) => {
                        ready!(gpu.packer::<T>(layout, part.len()), part).pack(&values, output)?
                    }
                    Fields::Widths(_, order) => ready!(gpu.width_packer::<T>(*order, part.len()), part)
                        .pack(&values, &widths, output)?,
                }
            });
            packed.segment_offsets.push(offsets.into_patterns(gpu)?);
            packed.indexes.extend(case.indexed.then(|| index.into_patterns(gpu)).transpose()?);
        }
        let end_bit = stream.bit_len();
        drop(stream);
        gpu.cuda_stream().memcpy_dtoh(&all_words, words)?;
        gpu.cuda_stream().synchronize()?;
        Ok(Packed { end_bit: end_bit?, ..packed })
    }

    fn unpack(
        &self,
        case: &Case,
        words: &[u32],
        bit_len: u64,
        indexes: &[Vec<u64>],
    ) -> Result<(u64, Vec<Vec<u64>>)> {
        let gpu = &self.0;
        let all_words = gpu.cuda_stream().clone_htod(words)?;
        let mut stream = gpu.wrap(all_words.slice(case.skew..), bit_len)?;
        let mut parts = Vec::new();
        for (number, part) in case.parts.iter().enumerate() {
            let upload = |index| gpu.cuda_stream().clone_htod(index);
            let mut index = indexes.get(number).map(upload).transpose()?;
            let widths = Mirror::new(gpu, Guarded::holding(part.widths(), case.skew))?;
            let segments = self.segments(part)?;
            let mut input = start(&mut stream, case, number);
            if let Some(segments) = &segments {
                input = input.segments(segments);
            }
            if let Some(index) = &mut index {
                input = input.index(index);
            }
            with_element!(part.element, T => {
                let mut values = Mirror::new(gpu, Guarded::<T>::dirty(part.len(), case.skew))?;
                let mut view = values.device.slice_mut(values.host.range.clone());
                match &part.fields {
                    Fields::Layout(layout) => {
                        ready!(gpu.unpacker::<T>(layout, part.len()), part).unpack(input, &mut view)?
                    }
                    Fields::Widths(_, order) => ready!(gpu.width_unpacker::<T>(*order, part.len()), part)
                        .unpack(input, &widths.device.slice(widths.range()), &mut view)?,
                }
                parts.push(values.into_patterns(gpu)?);
            });
        }
        Ok((stream.read_end()?, parts))
    }

    fn unit_bits(&self) -> u64 {
        32
    }

    fn index_stride(&self) -> Option<usize> {
        Some(4096)
    }
}

impl Stuffer for OnGpu {
    fn stuff(&self, case: &stuffing::Case, output: &mut [u32], word_len: usize) -> Result<u64> {
        let (gpu, cuda) = (&self.0, self.0.cuda_stream());
        // The driver allocates nothing empty, so each array has an entry before it.
        let words = cuda.clone_htod(&[&[0; 4][..], &case.words()].concat())?;
        let offsets = cuda.clone_htod(&[&[0][..], &case.offsets].concat())?;
        let scan = gpu.wrap(words.slice(4 + case.skew..), case.scan.bit_len())?;
        let mut all_words = cuda.clone_htod(output)?;
        let mut file = gpu.wrap(all_words.slice_mut(case.skew..case.skew + word_len), 0)?;
        let mut stuffer = gpu.jpeg_stuffer(scan.capacity_bits())?;
        stuffer.stuff(&scan, Some(&offsets.slice(1..)), file.at(case.start_bit))?;
        let outcome = file.bit_len();
        drop(file);
        cuda.memcpy_dtoh(&all_words, output)?;
        cuda.synchronize()?;
        outcome
    }
}
