//! Calls nvCOMP's ANS codec for comparison, with its default options and on pieces of 64 KiB.

use std::ffi::c_void;

use warpbits::Result;
use warpbits::gpu::cudarc::driver::{CudaSlice, DevicePtr};

use super::Nvcomp;
use crate::bench::{Bench, Seconds};

const CHUNK_BYTES: usize = 1 << 16;

/// Either direction's options: a zero, the data's type, and more zeros.
#[derive(Clone, Copy)]
#[repr(C)]
struct Options([u32; 16]);

const COMPRESSING: Options = Options([0; 16]);
const DECOMPRESSING: Options = Options([0, 0xff, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]);

impl Nvcomp {
    /// The bytes that `symbols` take, which are whole chunks, and the time each way. The first time
    /// includes making each chunk's table.
    pub fn time_ans(
        &self,
        bench: &mut Bench,
        symbols: &CudaSlice<u8>,
    ) -> Result<(u64, [Seconds; 2])> {
        let (cuda, library) = (bench.gpu.cuda_stream().clone(), &self.0);
        let (chunks, total) = (symbols.len() / CHUNK_BYTES, symbols.len());
        let stream: *mut c_void = cuda.cu_stream().cast();
        let (mut room, mut temps) = (0, [0; 2]);
        // SAFETY: these are the signatures in `nvcomp/ans.h`.
        unsafe {
            call!(library, "nvcompBatchedANSCompressGetMaxOutputChunkSize"(
                CHUNK_BYTES => usize, COMPRESSING => Options, &mut room => *mut usize
            ));
            call!(library, "nvcompBatchedANSCompressGetTempSize"(
                chunks => usize, CHUNK_BYTES => usize, COMPRESSING => Options, &mut temps[0] => *mut usize,
                total => usize, stream => *mut c_void
            ));
            call!(library, "nvcompBatchedANSDecompressGetTempSize"(
                chunks => usize, CHUNK_BYTES => usize, DECOMPRESSING => Options,
                &mut temps[1] => *mut usize, total => usize, stream => *mut c_void
            ));
        }
        let (room, temp_bytes) = (room.next_multiple_of(256), temps[0].max(temps[1]).max(256));
        let (packed, decoded) =
            (cuda.alloc_zeros::<u8>(chunks * room)?, cuda.alloc_zeros::<u8>(total)?);
        let temp = cuda.alloc_zeros::<u8>(temp_bytes)?;
        let list = |first: u64, step: usize| {
            cuda.clone_htod(
                &(0..chunks).map(|chunk| first + (chunk * step) as u64).collect::<Vec<_>>(),
            )
        };
        let starts = |array: &CudaSlice<u8>, step| list(array.device_ptr(&cuda).0, step);
        let lists = [
            starts(symbols, CHUNK_BYTES)?,
            starts(&packed, room)?,
            starts(&decoded, CHUNK_BYTES)?,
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
                call!(library, "nvcompBatchedANSCompressAsync"(
                    from => u64, sizes => u64, CHUNK_BYTES => usize, chunks => usize, temp => u64,
                    temp_bytes => usize, between => u64, packed_sizes => u64, COMPRESSING => Options,
                    statuses => u64, stream => *mut c_void
                ));
            }
            Ok(())
        };
        compress()?;
        let encode = bench.time("codes/pack/nvCOMP ANS", compress);
        let decode = bench.time("codes/unpack/nvCOMP ANS", || {
            // SAFETY: as above.
            unsafe {
                call!(library, "nvcompBatchedANSDecompressAsync"(
                    between => u64, packed_sizes => u64, sizes => u64, decoded_sizes => u64,
                    chunks => usize, temp => u64, temp_bytes => usize, to => u64,
                    DECOMPRESSING => Options, statuses => u64, stream => *mut c_void
                ));
            }
            Ok(())
        });
        if decode.is_some() {
            bench.assert_same(symbols, &decoded)?;
        }
        Ok((cuda.clone_dtoh(&lists[4])?.iter().sum(), [encode, decode]))
    }
}
