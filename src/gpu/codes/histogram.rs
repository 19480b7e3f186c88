//! Counting symbols on the device, for a Huffman code.

use cudarc::driver::DevicePtr;

use crate::gpu::Gpu;
use crate::gpu::coder::Coder;
use crate::gpu::plan::Plan;
use crate::{Element, ElementType, Layout, Result};

impl Gpu {
    /// Counts how often each symbol occurs in an array on the device, as
    /// [`histogram`](crate::histogram) does on the host. It synchronises, and copies only the
    /// counts to the host.
    ///
    /// ```no_run
    /// # let gpu = warpbits::gpu::Gpu::new(0)?;
    /// let values = gpu.cuda_stream().clone_htod(&[0u8, 1, 2, 1])?;
    /// assert_eq!(gpu.histogram(&values, &"u2".parse()?)?, [1, 2, 1, 0]);
    /// # Ok::<(), warpbits::Error>(())
    /// ```
    pub fn histogram<T: Element>(
        &self,
        values: &impl DevicePtr<T>,
        layout: &Layout,
    ) -> Result<Vec<u64>> {
        self.count_symbols(T::TYPE, values, layout)
    }

    /// Does the work of [`histogram`](Self::histogram) for a slice of any type, whose bytes are
    /// read as elements of type `element`.
    pub(crate) fn count_symbols<T>(
        &self,
        element: ElementType,
        values: &impl DevicePtr<T>,
        layout: &Layout,
    ) -> Result<Vec<u64>> {
        let (plan, symbol_count) = Plan::for_histogram(element, layout)?;
        let _saved = self.streams.enter()?;
        let mut counts = self.alloc(64 * symbol_count as u64)?;
        Coder::new(self, plan, values.num_bytes() / element.byte_len())?.pack(
            values,
            None,
            (&mut counts).into(),
        )?;
        counts.bit_len()?;
        let words = self.cuda_stream().clone_dtoh(counts.words())?;
        self.cuda_stream().synchronize()?;
        Ok(bytemuck::pod_collect_to_vec(&words))
    }
}
