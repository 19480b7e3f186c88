//! The implementation that all the packers and unpackers share. It checks a call's lengths, borrows
//! its slices from cudarc, and launches the kernel.

use cudarc::driver::{CudaSlice, DevicePtr, DevicePtrMut};

use super::call::{Array, Call};
use super::cuda::borrow::Borrows;
use super::cuda::owned::Owned;
use super::raw::{Kernel, Plan};
use super::{Cursor, Gpu};
use crate::error::expect_len;
use crate::layout::fixed::record::MAX_FIELDS;
use crate::{Error, Padding, Result};

/// A loaded kernel, with enough scratch for calls of up to `max_len` items. A second kernel can be
/// loaded for calls that have segments.
#[derive(Debug)]
pub(super) struct Coder {
    plain: Loaded,
    segmented: Option<Loaded>,
    scratch: Owned<CudaSlice<u64>>,
    max_len: usize,
    gpu: Gpu,
}

/// A loaded kernel and, for a prefix code, the device's copy of its table.
#[derive(Debug)]
struct Loaded {
    kernel: Kernel,
    table: Option<Owned<CudaSlice<u8>>>,
}

impl Loaded {
    fn new(gpu: &Gpu, plan: Plan) -> Result<Self> {
        let table = (!plan.table().is_empty()).then(|| gpu.copy_of(plan.table()));
        Ok(Self { table: table.transpose()?, kernel: gpu.load(|loader| loader.load(plan))? })
    }

    fn plan(&self) -> &Plan {
        self.kernel.plan()
    }
}

impl Coder {
    pub(super) fn new(gpu: &Gpu, plan: Plan, max_len: usize) -> Result<Self> {
        let scratch = gpu.alloc_zeros(plan.scratch_len(max_len) as u64)?;
        let plain = Loaded::new(gpu, plan)?;
        Ok(Self { plain, segmented: None, scratch, max_len, gpu: gpu.clone() })
    }

    /// Also loads the kernel for calls that have segments with such padding, and enlarges the scratch
    /// if necessary.
    pub(super) fn with_padding(mut self, padding: Padding) -> Result<Self> {
        let plan = self.plain.plan().clone().with_padding(padding);
        let scratch_len = plan.scratch_len(self.max_len);
        if scratch_len > self.scratch.len() {
            self.scratch = self.gpu.alloc_zeros(scratch_len as u64)?;
        }
        self.segmented = Some(Loaded::new(&self.gpu, plan)?);
        Ok(self)
    }

    pub(super) fn scratch_bytes(&self) -> usize {
        self.scratch.num_bytes()
    }

    /// Enqueues packing `values`. `widths` is for a plan whose widths are given value by value.
    pub(super) fn pack<'a, T, W: DevicePtrMut<u32>>(
        &'a mut self,
        values: &'a impl DevicePtr<T>,
        widths: Option<&'a dyn DevicePtr<u8>>,
        output: Cursor<'a, W>,
    ) -> Result<()> {
        if self.is_for_records() {
            let len = values.num_bytes();
            self.check_rows([len].into_iter(), &output)?;
            return self.launch_records(|borrows, lent| {
                lent[0] = Array { len, ..borrows.read(values)? };
                output.lend_to_write(borrows)
            });
        }
        let len = self.count(values.num_bytes());
        self.check(len, widths, &output)?;
        self.launch(widths, |borrows| {
            Ok((Array { len, ..borrows.read(values)? }, output.lend_to_write(borrows)?))
        })
    }

    /// Enqueues unpacking into `values`. `widths` is as for [`pack`](Self::pack).
    pub(super) fn unpack<'a, T, W: DevicePtr<u32>>(
        &'a mut self,
        input: Cursor<'a, W>,
        widths: Option<&'a dyn DevicePtr<u8>>,
        values: &'a mut impl DevicePtrMut<T>,
    ) -> Result<()> {
        if self.is_for_records() {
            let len = values.num_bytes();
            self.check_rows([len].into_iter(), &input)?;
            return self.launch_records(|borrows, lent| {
                lent[0] = Array { len, ..borrows.write(values)? };
                input.lend_to_read(borrows)
            });
        }
        let len = self.count(values.num_bytes());
        self.check(len, widths, &input)?;
        self.launch(widths, |borrows| {
            Ok((Array { len, ..borrows.write(values)? }, input.lend_to_read(borrows)?))
        })
    }

    /// Enqueues filling the index of `input` from its first `len` items.
    pub(super) fn build_index<'a, W: DevicePtr<u32>>(
        &'a mut self,
        input: Cursor<'a, W>,
        len: usize,
    ) -> Result<()> {
        self.check(len, None, &input)?;
        let mut borrows = self.gpu.streams.borrow()?;
        let mut call = input.lend_to_read(&mut borrows)?;
        call.scratch = borrows.write(&mut *self.scratch)?;
        let table = self.plain.table.as_ref().map(|table| borrows.read(&**table)).transpose()?;
        let stream = self.gpu.cuda_stream().cu_stream().cast();
        // SAFETY: as in `launch`.
        unsafe { self.plain.kernel.build_index(stream, len, table.unwrap_or_default(), &call) }
    }

    /// Returns the number of elements in `byte_len` bytes. A slice's own length cannot be used,
    /// because a histogram may be asked of any array as a slice of bytes.
    fn count(&self, byte_len: usize) -> usize {
        byte_len / self.plain.plan().kernel().element_bytes as usize
    }

    fn is_for_records(&self) -> bool {
        !self.plain.plan().arrays().is_empty()
    }

    /// Checks that arrays of these sizes hold equally many whole rows, and that the call can take
    /// that many records.
    pub(super) fn check_rows<W>(
        &self,
        byte_lens: impl ExactSizeIterator<Item = usize>,
        cursor: &Cursor<'_, W>,
    ) -> Result<()> {
        self.check(self.plain.plan().count_rows(byte_lens)?, None, cursor)
    }

    /// Launches the kernel for records. `lend` borrows the caller's slices: it stores the address
    /// and the size of each array of rows, and returns the call for the stream.
    pub(super) fn launch_records<'a>(
        &'a mut self,
        lend: impl FnOnce(&mut Borrows<'a>, &mut [Array]) -> Result<Call>,
    ) -> Result<()> {
        let mut borrows = self.gpu.streams.borrow()?;
        let arrays = &mut [Array::default(); MAX_FIELDS][..self.plain.plan().arrays().len()];
        let mut call = lend(&mut borrows, arrays)?;
        call.scratch = borrows.write(&mut *self.scratch)?;
        let kernel = self.segmented.as_ref().filter(|_| call.padding.is_some());
        let stream = self.gpu.cuda_stream().cu_stream().cast();
        // SAFETY: as in `launch`.
        unsafe { kernel.unwrap_or(&self.plain).kernel.launch_records(stream, arrays, &call) }
    }

    /// Checks a call of `len` items against `max_len`, the widths and the cursor.
    fn check<W>(
        &self,
        len: usize,
        widths: Option<&dyn DevicePtr<u8>>,
        cursor: &Cursor<'_, W>,
    ) -> Result<()> {
        if len > self.max_len {
            return Err(Error::TooManyItems { len: len as u64, max_len: self.max_len as u64 });
        }
        expect_len("widths", len, widths.map_or(len, |widths| widths.len()))?;
        cursor.check(len, self.plain.plan().kernel_items(len))
    }

    /// Launches the kernel for single values. `lend` borrows the caller's slices, and returns the
    /// array of values and the call for the stream.
    fn launch<'a>(
        &'a mut self,
        widths: Option<&'a dyn DevicePtr<u8>>,
        lend: impl FnOnce(&mut Borrows<'a>) -> Result<(Array, Call)>,
    ) -> Result<()> {
        let mut borrows = self.gpu.streams.borrow()?;
        let (values, mut call) = lend(&mut borrows)?;
        call.scratch = borrows.write(&mut *self.scratch)?;
        let segmented = self.segmented.as_ref().filter(|_| call.padding.is_some());
        let Loaded { kernel, table } = segmented.unwrap_or(&self.plain);
        let table = widths.or(table.as_ref().map(|table| &**table as &dyn DevicePtr<u8>));
        let table = table.map(|table| borrows.read(table)).transpose()?.unwrap_or_default();
        let stream = self.gpu.cuda_stream().cu_stream().cast();
        // SAFETY: every address is that of a slice of this context, with its true length, borrowed
        // mutably if it is written. cudarc orders later uses and frees after this launch.
        unsafe { kernel.launch(stream, values, table, &call) }
    }
}
