//! [`DeviceSegments`], which tells a kernel after which items to pad the stream.

use cudarc::driver::CudaSlice;

use super::Gpu;
use super::call::Call;
use super::cuda::borrow::Borrows;
use super::cuda::owned::Owned;
use crate::error::expect_len;
use crate::layout::segments::Bounds;
use crate::{Padding, Result, Segments};

/// [`Segments`] that a kernel can read. Give them to [`Cursor::segments`](super::Cursor::segments).
///
/// ```no_run
/// # let gpu = warpbits::gpu::Gpu::new(0)?;
/// use warpbits::{Padding, Segments};
///
/// let cuda = gpu.cuda_stream();
/// let (values, mut offsets) = (cuda.clone_htod(&[1u32, 2, 3])?, cuda.alloc_zeros(3)?);
/// let rows = gpu.upload_segments(&Segments::equal(2, Padding::BYTE)?)?;
/// let mut packer = gpu.packer::<u32>(&"u3".parse()?, 3)?.with_segments()?;
/// let mut stream = gpu.alloc(16)?;
/// packer.pack(&values, stream.at(0).segments(&rows).segment_offsets(&mut offsets))?;
/// assert_eq!((stream.bit_len()?, cuda.clone_dtoh(&offsets)?), (16, vec![0, 8, 16]));
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Debug)]
pub struct DeviceSegments {
    bounds: DeviceBounds,
    padding: Padding,
}

#[derive(Debug)]
enum DeviceBounds {
    Equal(usize),
    /// `count` is the number of segments. It is kept because `ends` has one cell even when there
    /// are none. `item_count` is the end of the last segment, if the host knows it.
    Ends {
        ends: Owned<CudaSlice<u64>>,
        count: usize,
        item_count: Option<usize>,
    },
}

impl Gpu {
    /// Copies host segments to the device.
    pub fn upload_segments(&self, segments: &Segments) -> Result<DeviceSegments> {
        let bounds = match &segments.bounds {
            Bounds::Equal(len) => DeviceBounds::Equal(len.get()),
            Bounds::Ends(host_ends) => {
                let wide: Vec<_> = host_ends.iter().map(|&end| end as u64).collect();
                let ends = self.copy_of(&wide)?;
                let item_count = Some(host_ends.last().copied().unwrap_or(0));
                DeviceBounds::Ends { ends, count: wide.len(), item_count }
            }
        };
        Ok(DeviceSegments { bounds, padding: segments.padding() })
    }
}

impl DeviceSegments {
    /// Makes segments from an array that is already on the device. For each segment, `ends` has the
    /// number of the item after its last. Every call checks on the device that the ends never
    /// decrease, and that the last one is the call's item count.
    pub fn from_ends(ends: CudaSlice<u64>, padding: Padding) -> Self {
        Self {
            bounds: DeviceBounds::Ends {
                count: ends.len(),
                ends: Owned::memory(ends),
                item_count: None,
            },
            padding,
        }
    }

    /// Returns the number of segments in a call of `item_count` items. An array of segment offsets
    /// needs one entry more.
    pub fn count(&self, item_count: usize) -> usize {
        match self.bounds {
            DeviceBounds::Equal(len) => item_count.div_ceil(len),
            DeviceBounds::Ends { count, .. } => count,
        }
    }

    /// Checks that the segments cover exactly `found` items, if the host knows their ends.
    pub(super) fn check(&self, found: usize) -> Result<()> {
        match self.bounds {
            DeviceBounds::Ends { item_count: Some(covered), .. } => {
                expect_len("items in the segments", found, covered)
            }
            _ => Ok(()),
        }
    }

    /// Borrows the ends, if there are any, and describes the segments in `call`.
    pub(super) fn lend<'a>(&'a self, borrows: &mut Borrows<'a>, call: &mut Call) -> Result<()> {
        call.padding = Some(self.padding);
        match &self.bounds {
            DeviceBounds::Equal(len) => call.segment_len = *len,
            DeviceBounds::Ends { ends, count, .. } => {
                call.segment_ends = borrows.read(&**ends)?;
                call.segment_ends.len = *count;
            }
        }
        Ok(())
    }
}
