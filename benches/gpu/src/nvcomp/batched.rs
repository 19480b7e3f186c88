//! Times nvCOMP's batched codecs on chunks of 64 KiB.

use std::ffi::c_void;

use warpbits::Result;
use warpbits::gpu::cudarc::driver::{CudaSlice, DevicePtr};

use super::Nvcomp;
use crate::bench::{Bench, Seconds, Word};

const CHUNK_BYTES: usize = 1 << 16;

/// Either direction's options: a zero, the data's type, and more zeros.
#[derive(Clone, Copy)]
#[repr(C)]
struct Options([u32; 16]);

/// One of nvCOMP's batched codecs, which all have the same calls.
pub struct Codec {
    name: &'static str,
    compressing: Options,
    decompressing: Options,
}

impl Options {
    const fn of_type(data_type: u32) -> Self {
        let mut words = [0; 16];
        words[1] = data_type;
        Self(words)
    }
}

/// ANS with its default options. Its time to compress includes making each chunk's table.
pub const ANS: Codec =
    Codec { name: "ANS", compressing: Options::of_type(0), decompressing: Options::of_type(0xff) };
/// Bitcomp's default algorithm, lossless, on `NVCOMP_TYPE_FLOAT32`.
pub const BITCOMP: Codec = Codec {
    name: "Bitcomp",
    compressing: Options::of_type(11),
    decompressing: Options::of_type(0),
};

impl Nvcomp {
    /// Returns the compressed size of `values`, which are whole chunks, and the time each way. The
    /// benchmarks are named `GROUP/pack/ID` and `GROUP/unpack/ID`.
    pub fn time_batched<T: Word>(
        &self,
        bench: &mut Bench,
        codec: &Codec,
        [group, id]: [&str; 2],
        values: &CudaSlice<T>,
    ) -> Result<(u64, [Seconds; 2])> {
        let name = |call: &str| format!("nvcompBatched{}{call}", codec.name);
        let (cuda, library) = (bench.gpu.cuda_stream().clone(), &self.0);
        let (chunks, total) = (values.num_bytes() / CHUNK_BYTES, values.num_bytes());
        let stream: *mut c_void = cuda.cu_stream().cast();
        let (mut room, mut temps) = (0, [0; 2]);
        // SAFETY: these are the signatures in `nvcomp/ans.h` and `nvcomp/bitcomp.h`.
        unsafe {
            call!(library, name("CompressGetMaxOutputChunkSize"), (
                CHUNK_BYTES => usize, codec.compressing => Options, &mut room => *mut usize
            ));
            call!(library, name("CompressGetTempSize"), (
                chunks => usize, CHUNK_BYTES => usize, codec.compressing => Options, &mut temps[0] => *mut usize,
                total => usize, stream => *mut c_void
            ));
            call!(library, name("DecompressGetTempSize"), (
                chunks => usize, CHUNK_BYTES => usize, codec.decompressing => Options,
                &mut temps[1] => *mut usize, total => usize, stream => *mut c_void
            ));
        }
        let (room, temp_bytes) = (room.next_multiple_of(256), temps[0].max(temps[1]).max(256));
        let (packed, decoded) =
            (cuda.alloc_zeros::<u8>(chunks * room)?, cuda.alloc_zeros::<T>(values.len())?);
        let temp = cuda.alloc_zeros::<u8>(temp_bytes)?;
        let list = |first: u64, step: usize| {
            cuda.clone_htod(
                &(0..chunks).map(|chunk| first + (chunk * step) as u64).collect::<Vec<_>>(),
            )
        };
        let lists = [
            list(values.device_ptr(&cuda).0, CHUNK_BYTES)?,
            list(packed.device_ptr(&cuda).0, room)?,
            list(decoded.device_ptr(&cuda).0, CHUNK_BYTES)?,
            list(CHUNK_BYTES as u64, 0)?,
            list(0, 0)?,
            list(0, 0)?,
            list(0, 0)?,
        ];
        let [from, between, to, sizes, packed_sizes, decoded_sizes, statuses] =
            lists.each_ref().map(|list| list.device_ptr(&cuda).0);
        let temp = temp.device_ptr(&cuda).0;

        let compress = || {
            // SAFETY: as above. Each array has the size that nvCOMP asked for, and outlives the
            // last wait.
            unsafe {
                call!(library, name("CompressAsync"), (
                    from => u64, sizes => u64, CHUNK_BYTES => usize, chunks => usize, temp => u64,
                    temp_bytes => usize, between => u64, packed_sizes => u64, codec.compressing => Options,
                    statuses => u64, stream => *mut c_void
                ));
            }
            Ok(())
        };
        compress()?;
        let encode = bench.time(&format!("{group}/pack/{id}"), compress);
        let decode = bench.time(&format!("{group}/unpack/{id}"), || {
            // SAFETY: as above.
            unsafe {
                call!(library, name("DecompressAsync"), (
                    between => u64, packed_sizes => u64, sizes => u64, decoded_sizes => u64,
                    chunks => usize, temp => u64, temp_bytes => usize, to => u64,
                    codec.decompressing => Options, statuses => u64, stream => *mut c_void
                ));
            }
            Ok(())
        });
        if decode.is_some() {
            bench.assert_same(values, &decoded)?;
        }
        Ok((cuda.clone_dtoh(&lists[4])?.iter().sum(), [encode, decode]))
    }
}
