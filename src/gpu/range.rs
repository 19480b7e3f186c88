//! Finding the least and greatest values of an array on the device. A `qN` layout that names no
//! range needs them.

use std::ops::RangeInclusive;

use cudarc::driver::DevicePtr;

use super::catalog::{self, RANGE_THREAD_BYTES, RANGE_THREADS};
use super::{Gpu, abi};
use crate::layout::element::pattern;
use crate::layout::extremes::Search;
use crate::{Element, ElementType, Result};

/// The most blocks to launch; each loops over tiles. This many fill any GPU, and are few enough
/// that the atomics with which they finish cost little.
const MAX_BLOCKS: usize = 4096;

impl Gpu {
    /// Finds the range of an array on the device, as [`data_range`](crate::data_range) does on the
    /// host. It synchronises, and copies only the two ends to the host.
    ///
    /// ```no_run
    /// # let gpu = warpbits::gpu::Gpu::new(0)?;
    /// let values = gpu.cuda_stream().clone_htod(&[3.0f32, -1.5, 1e20])?;
    /// assert_eq!(gpu.data_range(&values, Some(1e20))?, Some(-1.5..=3.0));
    /// # Ok::<(), warpbits::Error>(())
    /// ```
    pub fn data_range<T: Element>(
        &self,
        values: &impl DevicePtr<T>,
        fill: Option<T>,
    ) -> Result<Option<RangeInclusive<f64>>> {
        self.range_of(T::TYPE, values, fill.map(pattern))
    }

    /// Does the work of [`data_range`](Self::data_range) for a slice of any type, whose bytes are
    /// read as elements of type `element`. `fill` is an element's bit pattern.
    pub(crate) fn range_of<T>(
        &self,
        element: ElementType,
        values: &impl DevicePtr<T>,
        fill: Option<u64>,
    ) -> Result<Option<RangeInclusive<f64>>> {
        let (search, len) = (Search::new(element, fill)?, values.num_bytes() / element.byte_len());
        let _saved = self.streams.enter()?;
        let kernel = self.loader.function(&catalog::find_range(element.bits()), true)?;
        let tile_items = (RANGE_THREADS * RANGE_THREAD_BYTES) as usize / element.byte_len();
        let blocks = len.div_ceil(tile_items).clamp(1, MAX_BLOCKS) as u32;
        let mut extremes = self.alloc_zeros::<u64>(2)?;
        {
            let mut borrows = self.streams.borrow()?;
            let job = abi::RangeJob {
                values: borrows.read(values)?.address,
                item_count: len as u64,
                extremes: borrows.write(&mut *extremes)?.address,
                filter: search.filter,
            };
            // SAFETY: this is the kernel's argument and thread count, and both addresses are those
            // of borrowed slices of this context.
            unsafe { kernel.launch(self.cuda_stream().cu_stream(), blocks, RANGE_THREADS, job) }?;
        }
        let mut seen = [0u64; 2];
        self.cuda_stream().memcpy_dtoh(&*extremes, &mut seen[..])?;
        self.cuda_stream().synchronize()?;
        Ok(search.range(bytemuck::cast(seen)))
    }
}
