//! A bit stream in device memory.

use cudarc::driver::{CudaSlice, DevicePtr, DevicePtrMut, result};

use super::Gpu;
use super::cuda::borrow::Streams;
use super::cuda::owned::Owned;
use super::status::Status;
use crate::error::zeroed_vec;
use crate::{Error, Input, Result, Stream};

/// A bit stream in device memory. It consists of 32-bit words, and of a length and any error, which
/// also stay on the device.
///
/// `W` is the cudarc slice or view that holds the words. Their bytes are the same as those that the
/// host functions write. A write zeroes the rest of its last word and touches no later one.
///
/// Calls take `&mut stream` to start at bit 0, or a [`Cursor`](super::Cursor) from [`at`](Self::at)
/// or [`resume`](Self::resume).
///
/// ```no_run
/// # let gpu = warpbits::gpu::Gpu::new(0)?;
/// let values = gpu.cuda_stream().clone_htod(&[1u32, 2, 3])?;
/// let mut packer = gpu.packer::<u32>(&"u4".parse()?, 3)?;
/// let mut stream = gpu.alloc(24)?;
/// packer.pack(&values, &mut stream)?;
/// packer.pack(&values, stream.resume())?;
/// assert_eq!(stream.download()?.as_bytes(), [0x21, 0x13, 0x32]);
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Debug)]
pub struct DeviceStream<W = CudaSlice<u32>> {
    pub(super) words: Owned<W>,
    /// Two [`Status`] structs: one for the writes, and then one for the reads.
    pub(super) statuses: Owned<CudaSlice<u64>>,
    streams: Streams,
}

impl Gpu {
    /// Allocates an empty stream with room for `capacity_bits`, rounded up to whole words.
    pub fn alloc(&self, capacity_bits: u64) -> Result<DeviceStream> {
        self.stream_in(self.alloc_zeros(capacity_bits.div_ceil(32))?, 0)
    }

    /// Copies a host stream to a new device stream.
    pub fn upload(&self, stream: &Stream) -> Result<DeviceStream> {
        let mut uploaded = self.alloc(stream.bit_len())?;
        uploaded.upload(stream)?;
        Ok(uploaded)
    }

    /// Makes a stream of the caller's own words, of which the first `bit_len` bits are in use.
    pub fn wrap<W: DevicePtr<u32>>(&self, words: W, bit_len: u64) -> Result<DeviceStream<W>> {
        self.stream_in(Owned::new(words), bit_len)
    }

    fn stream_in<W: DevicePtr<u32>>(
        &self,
        words: Owned<W>,
        bit_len: u64,
    ) -> Result<DeviceStream<W>> {
        self.streams.borrow()?.read(&*words)?;
        let statuses = self.alloc_zeros(2 * size_of::<Status>() as u64 / 8)?;
        let mut stream = DeviceStream { words, statuses, streams: self.streams.clone() };
        let present_bits = stream.capacity_bits();
        if bit_len > present_bits {
            return Err(Error::StreamTooShort { needed_bits: bit_len, present_bits });
        }
        stream.reset(bit_len)?;
        Ok(stream)
    }
}

impl<W: DevicePtr<u32>> DeviceStream<W> {
    /// Waits for the writes so far, and returns the stream's length in bits, or their first error.
    pub fn bit_len(&self) -> Result<u64> {
        self.fetch_statuses()?[0].end_bit(self.capacity_bits())
    }

    /// Waits for the reads so far, and returns the bit at which the last one ended, or their first
    /// error. Unpacked values are valid only if this succeeds.
    pub fn read_end(&self) -> Result<u64> {
        self.fetch_statuses()?[1].end_bit(self.capacity_bits())
    }

    /// Waits for the writes so far, and copies the stream to the host.
    pub fn download(&self) -> Result<Stream> {
        let bit_len = self.bit_len()?;
        // Only a kernel of the caller's own could have left a length past the words.
        if bit_len > self.capacity_bits() {
            return Err(Error::OutputTooSmall {
                needed_bits: bit_len,
                capacity_bits: self.capacity_bits(),
            });
        }
        let mut bytes = zeroed_vec::<u8>(bit_len.div_ceil(8))?;
        let mut borrows = self.streams.borrow()?;
        let words = borrows.read(&*self.words)?;
        // SAFETY: the words hold this many bytes, and the copy ends before `bytes` is used.
        unsafe {
            result::memcpy_dtoh_async(&mut bytes, words.address, self.streams.main().cu_stream())
        }?;
        self.streams.main().synchronize()?;
        Stream::new(bytes, bit_len)
    }

    /// Returns the number of bits that the words can hold.
    pub fn capacity_bits(&self) -> u64 {
        self.words.len() as u64 * 32
    }

    /// Returns the words, for the caller's own copies and kernels.
    pub fn words(&self) -> &W {
        &self.words
    }

    /// Consumes the stream, and returns its words.
    pub fn into_words(self) -> W {
        self.words.into_inner()
    }

    /// Sets the stream's length to `bit_len`, moves its read position to 0, and clears any errors.
    fn reset(&mut self, bit_len: u64) -> Result<()> {
        let statuses = [Status::ended_at(bit_len), Status::ended_at(0)];
        let _saved = self.streams.enter()?;
        self.streams
            .main()
            .memcpy_htod(bytemuck::cast_slice::<_, u64>(&statuses), &mut *self.statuses)?;
        Ok(self.streams.main().synchronize()?)
    }

    fn fetch_statuses(&self) -> Result<[Status; 2]> {
        let mut statuses = [Status::ended_at(0); 2];
        let cells: &mut [u64] = bytemuck::cast_slice_mut(&mut statuses);
        let _saved = self.streams.enter()?;
        self.streams.main().memcpy_dtoh(&*self.statuses, cells)?;
        self.streams.main().synchronize()?;
        Ok(statuses)
    }
}

impl<W: DevicePtr<u32> + DevicePtrMut<u32>> DeviceStream<W> {
    /// Replaces the contents with a host stream, such as a header to [`resume`](Self::resume)
    /// after.
    pub fn upload(&mut self, stream: &Stream) -> Result<()> {
        let Input { bytes, bit_len, .. } = stream.into();
        let capacity_bits = self.capacity_bits();
        if bit_len > capacity_bits {
            return Err(Error::OutputTooSmall { needed_bits: bit_len, capacity_bits });
        }
        let mut borrows = self.streams.borrow()?;
        let words = borrows.write(&mut *self.words)?;
        let (whole, rest) = bytes.split_at(bytes.len() / 4 * 4);
        let mut last_word = [0u8; 4];
        last_word[..rest.len()].copy_from_slice(rest);
        let last_word = if rest.is_empty() { &[][..] } else { &last_word };
        let queue = self.streams.main();
        // SAFETY: the words have room for both parts, and the copies end before the parts are
        // freed.
        let copied = unsafe {
            result::memcpy_htod_async(words.address, whole, queue.cu_stream()).and_then(|()| {
                let address = words.address + whole.len() as u64;
                result::memcpy_htod_async(address, last_word, queue.cu_stream())
            })
        };
        queue.synchronize()?;
        copied?;
        drop(borrows);
        self.reset(bit_len)
    }
}
