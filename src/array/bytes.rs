//! Untyped memory on the host or on a GPU, and copies between the two.

use std::ops::Range;

use bytemuck::Pod;

use super::Device;
use super::buffer::Buffer;
use super::cuda::memory::{Allocation, Span};
use crate::error::zeroed_vec;
use crate::layout::format::Fields;
use crate::{Format, Result, Stream};

/// Borrowed memory.
#[derive(Clone, Copy, Debug)]
pub(super) enum Bytes<'a> {
    Host(&'a [u8]),
    Gpu(Span<'a>),
}

/// Borrowed memory that may be written.
#[derive(Debug)]
pub(super) enum BytesMut<'a> {
    Host(&'a mut [u8]),
    Gpu(Span<'a>),
}

/// Owned memory.
#[derive(Debug)]
pub(super) enum Memory {
    Host(Buffer),
    Gpu(Allocation),
}

/// A borrowed stream.
#[derive(Clone, Copy, Debug)]
pub(super) struct StreamBytes<'a> {
    pub bytes: Bytes<'a>,
    pub bit_len: u64,
    /// The stream's index, as the bytes of its 64-bit entries. It is empty if there is no index.
    pub index: Bytes<'a>,
}

/// A format whose widths, if it gives one for each value, may lie on any device.
#[derive(Clone, Copy, Debug)]
pub(super) struct AnyFormat<'a> {
    /// Its own widths are not used.
    pub format: Format<'a>,
    /// These are empty if the format is a layout.
    pub widths: Bytes<'a>,
}

impl<'a> From<Format<'a>> for AnyFormat<'a> {
    fn from(format: Format<'a>) -> Self {
        let widths = if let Fields::Widths(widths) = format.fields { widths } else { &[] };
        Self { format, widths: Bytes::Host(widths) }
    }
}

impl<'a> AnyFormat<'a> {
    /// Returns the format for the CPU, copying its widths to `buffer` only if needed.
    pub(super) fn to_host(self, buffer: &'a mut Buffer) -> Result<Format<'a>> {
        Ok(match self.format.fields {
            Fields::Layout(_) => self.format,
            Fields::Widths(_) => {
                Format::widths(self.widths.to_host(1, buffer)?, self.format.order())
            }
        })
    }
}

impl StreamBytes<'_> {
    /// Copies the stream, without its index, to the host.
    pub(super) fn to_stream(self) -> Result<Stream> {
        Stream::new(self.bytes.to_vec()?, self.bit_len)
    }
}

impl<'a> Bytes<'a> {
    pub(super) fn len(self) -> usize {
        match self {
            Self::Host(bytes) => bytes.len(),
            Self::Gpu(span) => span.len(),
        }
    }

    pub(super) fn device(self) -> Device {
        match self {
            Self::Host(_) => Device::Cpu,
            Self::Gpu(span) => Device::Cuda(span.ordinal()),
        }
    }

    pub(super) fn slice(self, range: Range<usize>) -> Self {
        match self {
            Self::Host(bytes) => Self::Host(&bytes[range]),
            Self::Gpu(span) => Self::Gpu(span.slice(range)),
        }
    }

    /// Returns the bytes as a slice, if they are on the host and start on a multiple of
    /// `alignment`.
    pub(super) fn on_host(self, alignment: usize) -> Option<&'a [u8]> {
        let Self::Host(bytes) = self else { return None };
        bytes.as_ptr().addr().is_multiple_of(alignment).then_some(bytes)
    }

    /// Returns the bytes as an aligned slice on the host, copying them to `buffer` only if needed.
    pub(super) fn to_host(self, alignment: usize, buffer: &'a mut Buffer) -> Result<&'a [u8]> {
        match self.on_host(alignment) {
            Some(bytes) => Ok(bytes),
            None => self.copy_to_buffer(buffer).map(|()| &buffer[..]),
        }
    }

    /// Copies the bytes to a vector on the host. Their length must be a multiple of `T`'s size.
    pub(super) fn to_vec<T: Pod>(self) -> Result<Vec<T>> {
        let mut copy = zeroed_vec((self.len() / size_of::<T>()) as u64)?;
        self.copy_to(BytesMut::Host(bytemuck::cast_slice_mut(&mut copy))).map(|()| copy)
    }

    pub(super) fn copy_to_buffer(self, buffer: &mut Buffer) -> Result<()> {
        buffer.resize(self.len());
        self.copy_to(BytesMut::Host(buffer))
    }

    /// Copies the bytes to `to`, which must have the same length and may be on any device.
    pub(super) fn copy_to(self, to: BytesMut<'_>) -> Result<()> {
        match (self, to) {
            (Self::Host(from), BytesMut::Host(to)) => {
                to.copy_from_slice(from);
                Ok(())
            }
            (Self::Host(from), BytesMut::Gpu(to)) => to.upload(from),
            (Self::Gpu(from), BytesMut::Host(to)) => from.download(to),
            (Self::Gpu(from), BytesMut::Gpu(to)) if from.ordinal() == to.ordinal() => {
                to.copy_from(from)
            }
            // Copy between two GPUs through the host, because not every pair has peer access.
            (_, to) => Memory::copy_of(self, Device::Cpu)?.bytes().copy_to(to),
        }
    }
}

impl<'a> BytesMut<'a> {
    pub(super) fn as_bytes(&self) -> Bytes<'_> {
        match self {
            Self::Host(bytes) => Bytes::Host(bytes),
            Self::Gpu(span) => Bytes::Gpu(*span),
        }
    }

    pub(super) fn reborrow(&mut self) -> BytesMut<'_> {
        match self {
            Self::Host(bytes) => BytesMut::Host(bytes),
            Self::Gpu(span) => BytesMut::Gpu(*span),
        }
    }

    /// Removes the first `len` bytes and returns them. There must be at least that many.
    pub(super) fn take_front(&mut self, len: usize) -> Self {
        match self {
            Self::Host(bytes) => Self::Host(bytes.split_off_mut(..len).unwrap_or_default()),
            Self::Gpu(span) => {
                let first = span.slice(0..len);
                *span = span.slice(len..span.len());
                Self::Gpu(first)
            }
        }
    }

    /// Lets host code write this memory, wherever it is, by calling `fill` with an aligned host
    /// slice. That slice is the memory itself if possible. Otherwise it is `buffer`, which is then
    /// copied here.
    pub(super) fn fill_on_host<R>(
        self,
        alignment: usize,
        buffer: &mut Buffer,
        fill: impl FnOnce(&mut [u8]) -> Result<R>,
    ) -> Result<R> {
        match self {
            Self::Host(bytes) if bytes.as_ptr().addr().is_multiple_of(alignment) => fill(bytes),
            to => {
                buffer.resize(to.as_bytes().len());
                let result = fill(buffer)?;
                Bytes::Host(buffer).copy_to(to).map(|()| result)
            }
        }
    }
}

impl Memory {
    pub(super) fn zeros(device: Device, byte_len: u64) -> Result<Self> {
        match device {
            Device::Cpu => Buffer::zeros(byte_len).map(Self::Host),
            Device::Cuda(ordinal) => Allocation::zeros(ordinal, byte_len).map(Self::Gpu),
        }
    }

    /// Allocates memory that the caller must fill, since on a GPU its contents are unspecified.
    pub(super) fn to_fill(device: Device, byte_len: u64) -> Result<Self> {
        match device {
            Device::Cpu => Self::zeros(device, byte_len),
            Device::Cuda(ordinal) => Allocation::new(ordinal, byte_len).map(Self::Gpu),
        }
    }

    pub(super) fn copy_of(bytes: Bytes<'_>, device: Device) -> Result<Self> {
        let mut copy = Self::to_fill(device, bytes.len() as u64)?;
        bytes.copy_to(copy.bytes_mut()).map(|()| copy)
    }

    pub(super) fn bytes(&self) -> Bytes<'_> {
        match self {
            Self::Host(buffer) => Bytes::Host(buffer),
            Self::Gpu(allocation) => Bytes::Gpu(allocation.span()),
        }
    }

    pub(super) fn bytes_mut(&mut self) -> BytesMut<'_> {
        match self {
            Self::Host(buffer) => BytesMut::Host(buffer),
            Self::Gpu(allocation) => BytesMut::Gpu(allocation.span()),
        }
    }
}
