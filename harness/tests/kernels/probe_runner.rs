//! Runs the probes in the harness. They are the test kernels in the repository's
//! `tests/kernels/probes.cuh`, which use the headers as a kernel's author would.

use warpbits::Stream;
use warpbits::gpu::internals;
use warpbits::gpu::raw::{Call, Status};
use warpbits_harness::{Harness, Shapes};

use crate::emulated::{address_of, array};
use warpbits_suite::case::Guarded;
use warpbits_suite::headers::{Launch, Outcome};

/// Mirrors `probes::Arguments`. The streams are two outputs and an input.
#[repr(C)]
struct Arguments {
    streams: [internals::Stream; 3],
    count: u64,
    data: u64,
    option: u64,
}

/// The memory behind one of a probe's streams.
struct HostStream {
    words: Guarded<u32>,
    status: Status,
    scratch: Vec<u64>,
    capacity_bits: u64,
}

impl HostStream {
    fn new(contents: &Stream, capacity_bits: u64, scratch_tiles: usize) -> Self {
        let mut words = Guarded::dirty(capacity_bits.div_ceil(32) as usize, 1);
        let bytes = contents.as_bytes();
        if let Some(start) = bytemuck::cast_slice_mut(words.inner()).get_mut(..bytes.len()) {
            start.copy_from_slice(bytes);
        }
        let scratch = vec![u64::MAX; 16 + 4 * scratch_tiles];
        Self { words, status: Status::ended_at(0), scratch, capacity_bits }
    }

    fn begin(
        &mut self,
        harness: &mut Harness,
        start_bit: u64,
        mut call: Call,
    ) -> internals::Stream {
        call.words = array(self.words.inner()).address;
        call.capacity_bits = self.capacity_bits;
        call.status = address_of(&mut self.status);
        call.start_bit = Some(start_bit);
        call.scratch = array(&mut self.scratch);
        let (beginning, stream) = internals::arguments(&call);
        // SAFETY: the status and the scratch are this stream's own.
        unsafe { harness.begin(&beginning) };
        stream
    }

    /// Checks the guards around the words, and returns the stream that the probe wrote.
    fn written(mut self) -> warpbits::Result<Stream> {
        let bytes = bytemuck::cast_slice(self.words.inner()).to_vec();
        self.words.into_patterns();
        Stream::new(bytes, self.status.end_bit(self.capacity_bits)?)
    }
}

pub fn run(launch: &Launch) -> Outcome {
    let mut harness = Harness::new(launch.count + launch.option, Shapes::Tiny);
    let output =
        || HostStream::new(&launch.header, launch.word_len as u64 * 32, launch.scratch_tiles);
    let (mut first, mut second) = (output(), output());
    let mut input = HostStream::new(&launch.input, launch.input.bit_len(), launch.scratch_tiles);
    let (mut data, mut index) = (launch.data.clone(), vec![0u64; launch.index_len]);
    let mut indexed = Call::default();
    if launch.index_len != 0 {
        indexed.index = array(&mut index);
    }
    let streams = [
        first.begin(&mut harness, launch.header.bit_len(), indexed),
        second.begin(&mut harness, launch.header.bit_len(), Call::default()),
        input.begin(&mut harness, launch.input_start, Call::default()),
    ];
    let (count, option) = (launch.count, launch.option);
    let arguments = Arguments { streams, count, data: array(&mut data).address, option };
    // SAFETY: the arguments are the probes', and everything that they point to outlives the launch.
    unsafe { harness.launch(&launch.name, launch.blocks, Some(launch.threads), &arguments) };
    let read_end = input.status.end_bit(input.capacity_bits);
    Outcome { first: first.written(), second: second.written(), read_end, data }
}
