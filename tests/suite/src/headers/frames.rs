//! Tests of `FrameWriter` and `FrameReader`, through the `Frames` probes.

use fastrand::Rng;
use warpbits::Order::{Lsb, Msb};
use warpbits::{BitWriter, Error, Order, Stream};

use super::{Launch, Runner, header, misuse_reason};

/// Each thread has 64 items, and writes one field for them all.
const THREAD_ITEMS: usize = 64;

/// Fields for whole frames, the stream that they make after `start` bits, and its index.
struct Frames {
    order: Order,
    start: u32,
    fields: Vec<[u64; 2]>,
    stream: Stream,
    index: Vec<u64>,
}

impl Frames {
    fn new(order: Order, start: u32, frame_count: usize, widest: u64) -> Self {
        let mut rng = Rng::with_seed(frame_count as u64);
        let field = |_| {
            let width = rng.u64(..=widest);
            [rng.u64(..).unbounded_shr(64 - width as u32), width]
        };
        let fields: Vec<_> = (0..32 * frame_count).map(field).collect();
        let (mut writer, mut index) = (BitWriter::append_to(header(order, start), order), vec![]);
        for (number, frame) in fields.chunks(32).enumerate() {
            index.extend((number % 2 == 0).then(|| writer.bit_len()));
            let bits: u64 = frame.iter().map(|[_, width]| width).sum();
            let widths = frame.iter().map(|&[_, width]| [width, 7]);
            let lead = [[35 + bits.div_ceil(8), 16], [0xfe_dcba_9876, 40]].into_iter();
            let padding = [0, bits.next_multiple_of(8) - bits];
            for [value, width] in lead.chain(widths).chain(frame.iter().copied()).chain([padding]) {
                writer.put(value, width as u32).unwrap();
            }
        }
        index.push(writer.bit_len());
        Self { order, start, fields, stream: writer.finish(), index }
    }

    /// The data is the fields, and then the index.
    fn launch(&self, verb: &str, fields: &[[u64; 2]], index: &[u64]) -> Launch {
        let tiles = fields.len().div_ceil(64).max(1);
        Launch {
            name: format!("{verb}_frames_{}", self.order),
            blocks: tiles as u32,
            threads: 64,
            count: (fields.len() * THREAD_ITEMS) as u64,
            data: [fields.as_flattened(), index].concat(),
            option: index.len() as u64,
            header: header(self.order, self.start),
            word_len: 4000,
            scratch_tiles: tiles,
            input: self.stream.clone(),
            input_start: self.start.into(),
            ..Launch::default()
        }
    }

    fn write(&self) -> Launch {
        self.launch("write", &self.fields, &vec![0; self.index.len()])
    }

    fn read(&self) -> Launch {
        self.launch("read", &vec![[0; 2]; self.fields.len()], &self.index)
    }
}

pub fn frames_round_trip(run: Runner<'_>) {
    for order in [Lsb, Msb] {
        for (start, frame_count, widest) in [(8, 0, 0), (0, 1, 64), (24, 7, 1), (40, 40, 64)] {
            let frames = Frames::new(order, start, frame_count, widest);
            let data = [frames.fields.as_flattened(), &frames.index].concat();
            let (written, read) = (run(&frames.write()), run(&frames.read()));
            assert!(written.first.unwrap() == frames.stream, "{frame_count} frames, {order}");
            assert_eq!(read.read_end, Ok(frames.stream.bit_len()));
            assert!(written.data == data && read.data == data, "{frame_count} frames, {order}");
        }
    }
}

pub fn bad_frames_are_reported(run: Runner<'_>) {
    let mut frames = Frames::new(Msb, 3, 5, 9);
    assert!(misuse_reason(run(&frames.write()).first).contains("whole bytes"));
    assert!(misuse_reason(run(&frames.read()).read_end).contains("whole bytes"));

    frames = Frames::new(Msb, 0, 5, 9);
    assert!(
        misuse_reason(run(&Launch { option: 0, ..frames.read() }).read_end).contains("4 entries")
    );
    let small = run(&Launch { word_len: 20, ..frames.write() }).first;
    let end_bit = frames.stream.bit_len();
    assert!(
        matches!(small, Err(Error::OutputTooSmall { needed_bits, .. }) if needed_bits == end_bit)
    );
    frames.index[2] += 8;
    assert!(matches!(run(&frames.read()).read_end, Err(Error::IndexMismatch { index: 4096, .. })));
    frames.fields[70] = [1 << 20, 20];
    assert!(matches!(run(&frames.write()).first, Err(Error::ValueDoesNotFit { index: 4480, .. })));
    frames.fields[..32].fill([0, 64]);
    assert!(misuse_reason(run(&frames.write()).first).contains("291 bytes"));
}
