//! A stream that owns its memory, on any device.

use super::Device;
use super::buffer::Buffer;
use super::bytes::{AnyFormat, Bytes, Memory, StreamBytes};
use super::cuda::session::Session;
use super::view::{Form, View};
use super::worker::pack_on_host;
use crate::stream::NewStream;
use crate::{ElementType, Result, Segments, Stream};

#[derive(Debug)]
pub(super) enum Storage {
    Host(Stream),
    Gpu { words: Memory, bit_len: u64, index: Memory },
}

impl Storage {
    /// Packs `values` on `device`. It also returns the offsets of any segments.
    pub(super) fn pack(
        device: Device,
        values: Bytes<'_>,
        row: &[ElementType],
        format: AnyFormat<'_>,
        segments: Option<&Segments>,
    ) -> Result<(Self, Vec<u64>)> {
        let target = NewStream::new(segments);
        match device {
            Device::Cpu => {
                let (mut widths, mut staging): (Buffer, Buffer) = Default::default();
                let format = format.to_host(&mut widths)?;
                let (stream, offsets) = pack_on_host(values, row, format, target, &mut staging)?;
                Ok((Self::Host(stream), offsets))
            }
            Device::Cuda(ordinal) => {
                let mut session = Session::new(ordinal)?;
                let (StreamBytes { bit_len, .. }, offsets) =
                    session.pack(values, row, format, target)?;
                let offsets = offsets.to_vec()?;
                let (words, index) = session.into_stream(bit_len)?;
                Ok((
                    Self::Gpu { words: Memory::Gpu(words), bit_len, index: Memory::Gpu(index) },
                    offsets,
                ))
            }
        }
    }

    /// Copies `stream` and its index to `device`, padding the stream with zeros to whole 32-bit
    /// words.
    pub(super) fn on_gpu(stream: StreamBytes<'_>, device: Device) -> Result<Self> {
        let byte_len = stream.bytes.len();
        let mut words = Memory::zeros(device, byte_len.next_multiple_of(4) as u64)?;
        stream.bytes.copy_to(words.bytes_mut().take_front(byte_len))?;
        Ok(Self::Gpu {
            words,
            bit_len: stream.bit_len,
            index: Memory::copy_of(stream.index, device)?,
        })
    }

    pub(super) fn bytes(&self) -> StreamBytes<'_> {
        match self {
            Self::Host(stream) => StreamBytes {
                bytes: Bytes::Host(stream.as_bytes()),
                bit_len: stream.bit_len(),
                index: Bytes::Host(&[]),
            },
            Self::Gpu { words, bit_len, index } => {
                StreamBytes { bytes: words.bytes(), bit_len: *bit_len, index: index.bytes() }
            }
        }
    }

    /// Returns the bytes that hold the stream's bits, as an array of `u8`.
    pub(super) fn view(&self) -> View<'_> {
        let StreamBytes { bytes, bit_len, .. } = self.bytes();
        let byte_len = bit_len.div_ceil(8);
        let form = Form { elements: vec![ElementType::U8], shape: vec![byte_len] };
        View { bytes: bytes.slice(0..byte_len as usize), form }
    }
}
