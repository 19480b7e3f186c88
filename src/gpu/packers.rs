//! The packers and unpackers: typed handles to the library's own kernels, ready to launch.

use std::marker::PhantomData;

use cudarc::driver::{DevicePtr, DevicePtrMut};

use super::coder::Coder;
use super::raw::{Direction, Plan};
use super::{Cursor, Gpu};
use crate::{Element, Layout, Order, Padding, Result};

macro_rules! coders {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        ///
        /// A call only enqueues work: it neither allocates nor synchronises, and can be captured in
        /// a CUDA graph. It returns only the errors that the host can detect. Those found on the
        /// device are kept with the [stream](super::DeviceStream), whose `bit_len` and `read_end`
        /// report them.
        #[derive(Debug)]
        pub struct $name<T>(Coder, PhantomData<T>);

        impl<T> $name<T> {
            /// Also loads the kernel for calls that have [segments](Cursor::segments), padded to a
            /// unit of up to 32 bits.
            pub fn with_segments(self) -> Result<Self> {
                self.with_padding(Padding::WORD)
            }

            /// Does what [`with_segments`](Self::with_segments) does, for units up to that of
            /// `padding`. The kernel for units of over 32 bits is slower.
            pub fn with_padding(self, padding: Padding) -> Result<Self> {
                Ok(Self(self.0.with_padding(padding)?, PhantomData))
            }

            /// Returns the size of the scratch that it holds in device memory.
            pub fn scratch_bytes(&self) -> usize {
                self.0.scratch_bytes()
            }
        }
    )*};
}

coders! {
    /// Packs arrays of `T` in one layout. If the layout is a record, consecutive values of the
    /// array are its fields.
    Packer,
    /// Unpacks arrays of `T` from one layout.
    Unpacker,
    /// Packs arrays of `T` with [widths given value by value](crate::Format::widths).
    WidthPacker,
    /// Unpacks arrays of `T` with [widths given value by value](crate::Format::widths).
    WidthUnpacker,
}

/// Each of these loads a kernel and allocates scratch for calls of up to `max_len` items.
impl Gpu {
    /// Sets up packing in `layout`.
    pub fn packer<T: Element>(&self, layout: &Layout, max_len: usize) -> Result<Packer<T>> {
        let plan = Plan::for_layout(Direction::Pack, T::TYPE, layout)?;
        Ok(Packer(Coder::new(self, plan, max_len)?, PhantomData))
    }

    /// Sets up unpacking from `layout`.
    pub fn unpacker<T: Element>(&self, layout: &Layout, max_len: usize) -> Result<Unpacker<T>> {
        let plan = Plan::for_layout(Direction::Unpack, T::TYPE, layout)?;
        Ok(Unpacker(Coder::new(self, plan, max_len)?, PhantomData))
    }

    /// Sets up packing with widths given value by value.
    pub fn width_packer<T: Element>(&self, order: Order, max_len: usize) -> Result<WidthPacker<T>> {
        let plan = Plan::for_widths(Direction::Pack, T::TYPE, order);
        Ok(WidthPacker(Coder::new(self, plan, max_len)?, PhantomData))
    }

    /// Sets up unpacking with widths given value by value.
    pub fn width_unpacker<T: Element>(
        &self,
        order: Order,
        max_len: usize,
    ) -> Result<WidthUnpacker<T>> {
        let plan = Plan::for_widths(Direction::Unpack, T::TYPE, order);
        Ok(WidthUnpacker(Coder::new(self, plan, max_len)?, PhantomData))
    }
}

impl<T: Element> Packer<T> {
    /// Enqueues packing `values`. The stream's [`bit_len`](super::DeviceStream::bit_len) waits for
    /// the result, and reports any error.
    pub fn pack<'a, W: DevicePtrMut<u32> + 'a>(
        &'a mut self,
        values: &'a impl DevicePtr<T>,
        output: impl Into<Cursor<'a, W>>,
    ) -> Result<()> {
        self.0.pack(values, None, output.into())
    }
}

impl<T: Element> Unpacker<T> {
    /// Enqueues unpacking enough items to fill `values`. The stream's
    /// [`read_end`](super::DeviceStream::read_end) waits for the result, and reports any error.
    pub fn unpack<'a, W: DevicePtr<u32> + 'a>(
        &'a mut self,
        input: impl Into<Cursor<'a, W>>,
        values: &'a mut impl DevicePtrMut<T>,
    ) -> Result<()> {
        self.0.unpack(input.into(), None, values)
    }

    /// Enqueues filling the cursor's [index](Cursor::index) from a stream of `item_count` items, in a
    /// variable-length code or an adaptive layout. The entries are those that
    /// [`build_index`](crate::build_index) makes on the CPU.
    ///
    /// A read with no index builds one each time, so this pays for a stream that is read more than
    /// once. The stream's [`read_end`](super::DeviceStream::read_end) reports any error.
    pub fn build_index<'a, W: DevicePtr<u32> + 'a>(
        &'a mut self,
        input: Cursor<'a, W>,
        item_count: usize,
    ) -> Result<()> {
        self.0.build_index(input, item_count)
    }
}

impl<T: Element> WidthPacker<T> {
    /// Enqueues packing each of `values` in its width. The stream's
    /// [`bit_len`](super::DeviceStream::bit_len) waits for the result, and reports any error.
    pub fn pack<'a, W: DevicePtrMut<u32> + 'a>(
        &'a mut self,
        values: &'a impl DevicePtr<T>,
        widths: &'a impl DevicePtr<u8>,
        output: impl Into<Cursor<'a, W>>,
    ) -> Result<()> {
        self.0.pack(values, Some(widths), output.into())
    }
}

impl<T: Element> WidthUnpacker<T> {
    /// Enqueues unpacking a value for each of `widths`. The stream's
    /// [`read_end`](super::DeviceStream::read_end) waits for the result, and reports any error.
    pub fn unpack<'a, W: DevicePtr<u32> + 'a>(
        &'a mut self,
        input: impl Into<Cursor<'a, W>>,
        widths: &'a impl DevicePtr<u8>,
        values: &'a mut impl DevicePtrMut<T>,
    ) -> Result<()> {
        self.0.unpack(input.into(), Some(widths), values)
    }
}
