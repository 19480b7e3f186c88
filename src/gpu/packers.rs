//! The library's own kernels, ready to launch.

use std::marker::PhantomData;

use cudarc::driver::{DevicePtr, DevicePtrMut};

use super::coder::Coder;
use super::raw::{Direction, Plan};
use super::{Cursor, Gpu};
use crate::{Element, Layout, Order, Result};

macro_rules! coders {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        ///
        /// A call only enqueues work: it neither allocates nor synchronises, and can be captured in
        /// a CUDA graph. It returns the errors that the host can see. The rest stay with the
        /// [stream](super::DeviceStream) until it is asked.
        #[derive(Debug)]
        pub struct $name<T>(Coder, PhantomData<T>);

        impl<T> $name<T> {
            /// Also loads the kernel for calls that have [segments](Cursor::segments).
            pub fn with_segments(self) -> Result<Self> {
                Ok(Self(self.0.with_segments()?, PhantomData))
            }

            /// The device memory that it holds.
            pub fn scratch_bytes(&self) -> usize {
                self.0.scratch_bytes()
            }
        }
    )*};
}

coders! {
    /// Packs arrays of `T` in one layout. A record's fields lie side by side.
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
    /// Enqueues packing `values`. [`bit_len`](super::DeviceStream::bit_len) gives the outcome.
    pub fn pack<'a, W: DevicePtrMut<u32> + 'a>(
        &'a mut self,
        values: &'a impl DevicePtr<T>,
        output: impl Into<Cursor<'a, W>>,
    ) -> Result<()> {
        self.0.pack(values, None, output.into())
    }
}

impl<T: Element> Unpacker<T> {
    /// Enqueues filling `values`. [`read_end`](super::DeviceStream::read_end) gives the outcome.
    pub fn unpack<'a, W: DevicePtr<u32> + 'a>(
        &'a mut self,
        input: impl Into<Cursor<'a, W>>,
        values: &'a mut impl DevicePtrMut<T>,
    ) -> Result<()> {
        self.0.unpack(input.into(), None, values)
    }
}

impl<T: Element> WidthPacker<T> {
    /// Enqueues packing `values`. [`bit_len`](super::DeviceStream::bit_len) gives the outcome.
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
    /// Enqueues filling `values`. [`read_end`](super::DeviceStream::read_end) gives the outcome.
    pub fn unpack<'a, W: DevicePtr<u32> + 'a>(
        &'a mut self,
        input: impl Into<Cursor<'a, W>>,
        widths: &'a impl DevicePtr<u8>,
        values: &'a mut impl DevicePtrMut<T>,
    ) -> Result<()> {
        self.0.unpack(input.into(), Some(widths), values)
    }
}
