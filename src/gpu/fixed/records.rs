//! Packing and unpacking records whose fields have several element types, or lie in several arrays.

use bytemuck::Pod;
use cudarc::driver::{CudaSlice, CudaView, CudaViewMut, DevicePtr, DevicePtrMut};

use crate::gpu::call::Array;
use crate::gpu::coder::Coder;
use crate::gpu::cuda::borrow::Borrows;
use crate::gpu::raw::{Direction, Plan};
use crate::gpu::{Cursor, Gpu};
use crate::{ElementType, Layout, Padding, Result};

/// An array of rows on the device: any of cudarc's slices, of plain numbers or structs.
pub trait DeviceRows: sealed::Read {}

/// [`DeviceRows`] that can be written to.
pub trait DeviceRowsMut: sealed::Write {}

#[allow(private_interfaces, reason = "nothing outside the crate can name these traits")]
pub(super) mod sealed {
    use super::{Array, Borrows, Result};

    /// Lets a call borrow a slice of any element type. The array that `lend` returns has its length
    /// in bytes.
    pub trait Read {
        fn byte_len(&self) -> usize;
        fn lend<'a>(&'a self, borrows: &mut Borrows<'a>) -> Result<Array>;
    }

    pub trait Write: Read {
        fn lend_mut<'a>(&'a mut self, borrows: &mut Borrows<'a>) -> Result<Array>;
    }
}

macro_rules! device_rows {
    (read $($slice:ty),*) => {$(
        impl<T: Pod> DeviceRows for $slice {}

        #[allow(private_interfaces)]
        impl<T: Pod> sealed::Read for $slice {
            fn byte_len(&self) -> usize {
                self.len() * size_of::<T>()
            }

            fn lend<'a>(&'a self, borrows: &mut Borrows<'a>) -> Result<Array> {
                Ok(Array { len: self.byte_len(), ..borrows.read(self)? })
            }
        }
    )*};
    (write $($slice:ty),*) => {$(
        impl<T: Pod> DeviceRowsMut for $slice {}

        #[allow(private_interfaces)]
        impl<T: Pod> sealed::Write for $slice {
            fn lend_mut<'a>(&'a mut self, borrows: &mut Borrows<'a>) -> Result<Array> {
                Ok(Array { len: sealed::Read::byte_len(self), ..borrows.write(self)? })
            }
        }
    )*};
}
device_rows!(read CudaSlice<T>, CudaView<'_, T>, CudaViewMut<'_, T>);
device_rows!(write CudaSlice<T>, CudaViewMut<'_, T>);

/// Packs records from arrays of rows. Its calls behave as a [`Packer`](crate::gpu::Packer)'s do.
///
/// ```no_run
/// # let gpu = warpbits::gpu::Gpu::new(0)?;
/// use warpbits::ElementType::{F32, U32};
///
/// let cuda = gpu.cuda_stream();
/// let (heights, ids) = (cuda.clone_htod(&[0.0f32, 1.0])?, cuda.clone_htod(&[7u32, 9])?);
/// let mut packer = gpu.record_packer(&"q4:0..1,u4".parse()?, &[&[F32], &[U32]], 2)?;
/// let mut stream = gpu.alloc(16)?;
/// packer.pack(&[&heights, &ids], &mut stream)?;
/// assert_eq!(stream.download()?.as_bytes(), [0x70, 0x9f]);
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Debug)]
pub struct RecordPacker(Coder);

/// Unpacks records to arrays of rows. Its calls behave as an [`Unpacker`](crate::gpu::Unpacker)'s
/// do.
#[derive(Debug)]
pub struct RecordUnpacker(Coder);

/// `rows` has the element types in a row of each array, as [`Rows`](crate::Rows) does. NVRTC
/// compiles a kernel for each new arrangement of arrays, element types and kinds of field.
impl Gpu {
    /// Sets up packing for calls of up to `max_len` records.
    pub fn record_packer(
        &self,
        layout: &Layout,
        rows: &[&[ElementType]],
        max_len: usize,
    ) -> Result<RecordPacker> {
        Coder::new(self, Plan::for_records(Direction::Pack, rows, layout)?, max_len)
            .map(RecordPacker)
    }

    /// Sets up unpacking for calls of up to `max_len` records.
    pub fn record_unpacker(
        &self,
        layout: &Layout,
        rows: &[&[ElementType]],
        max_len: usize,
    ) -> Result<RecordUnpacker> {
        let plan = Plan::for_records(Direction::Unpack, rows, layout)?;
        Coder::new(self, plan, max_len).map(RecordUnpacker)
    }
}

impl RecordPacker {
    /// Also loads the kernel for calls that have [segments](Cursor::segments), padded to a unit of up
    /// to 32 bits.
    pub fn with_segments(self) -> Result<Self> {
        self.with_padding(Padding::WORD)
    }

    /// Does what [`with_segments`](Self::with_segments) does, for units up to that of `padding`.
    pub fn with_padding(self, padding: Padding) -> Result<Self> {
        self.0.with_padding(padding).map(Self)
    }

    /// Returns the size of the scratch that it holds in device memory.
    pub fn scratch_bytes(&self) -> usize {
        self.0.scratch_bytes()
    }

    /// Enqueues packing the records in `arrays`. The stream's
    /// [`bit_len`](crate::gpu::DeviceStream::bit_len) waits for the result, and reports any error.
    pub fn pack<'a, W: DevicePtrMut<u32> + 'a>(
        &'a mut self,
        arrays: &[&'a dyn DeviceRows],
        output: impl Into<Cursor<'a, W>>,
    ) -> Result<()> {
        let output = output.into();
        self.0.check_rows(arrays.iter().map(|array| array.byte_len()), &output)?;
        self.0.launch_records(|borrows, lent| {
            for (slot, array) in lent.iter_mut().zip(arrays) {
                *slot = array.lend(borrows)?;
            }
            output.lend_to_write(borrows)
        })
    }
}

impl RecordUnpacker {
    /// Also loads the kernel for calls that have [segments](Cursor::segments), padded to a unit of up
    /// to 32 bits.
    pub fn with_segments(self) -> Result<Self> {
        self.with_padding(Padding::WORD)
    }

    /// Does what [`with_segments`](Self::with_segments) does, for units up to that of `padding`.
    pub fn with_padding(self, padding: Padding) -> Result<Self> {
        self.0.with_padding(padding).map(Self)
    }

    /// Returns the size of the scratch that it holds in device memory.
    pub fn scratch_bytes(&self) -> usize {
        self.0.scratch_bytes()
    }

    /// Enqueues unpacking as many records as `arrays` hold. The stream's
    /// [`read_end`](crate::gpu::DeviceStream::read_end) waits for the result, and reports any
    /// error.
    pub fn unpack<'a, W: DevicePtr<u32> + 'a>(
        &'a mut self,
        input: impl Into<Cursor<'a, W>>,
        arrays: &'a mut [&mut dyn DeviceRowsMut],
    ) -> Result<()> {
        let input = input.into();
        self.0.check_rows(arrays.iter().map(|array| array.byte_len()), &input)?;
        self.0.launch_records(|borrows, lent| {
            for (slot, array) in lent.iter_mut().zip(arrays) {
                *slot = array.lend_mut(borrows)?;
            }
            input.lend_to_read(borrows)
        })
    }
}
