//! Tests of the public CUDA headers, through the probe kernels in `tests/kernels/`.

pub mod conversions;
mod frames;
mod indexes;
mod prefix;
mod runs;
mod scales;
mod segments;
mod state;
mod strips;

use fastrand::Rng;
use libtest_mimic::Trial;
use warpbits::Order::{Lsb, Msb};
use warpbits::{BitReader, BitWriter, Error, Order, Result, Stream};

use frames::{bad_frames_are_reported, frames_round_trip};
use segments::long_items_in_segments;
use state::{
    a_decoder_runs_once_for_each_item, too_few_blocks_show_in_the_fault_cell,
    used_state_gives_the_right_stream_or_a_fault,
};

/// One launch of a probe.
#[derive(Clone, Default)]
pub struct Launch {
    pub name: String,
    pub blocks: u32,
    pub threads: u32,
    pub count: u64,
    pub data: Vec<u64>,
    pub option: u64,
    /// What both outputs hold already, and how many words they have in all.
    pub header: Stream,
    pub word_len: usize,
    pub scratch_tiles: usize,
    /// The entries of the first output's index, if not zero.
    pub index_len: usize,
    pub input: Stream,
    pub input_start: u64,
}

pub struct Outcome {
    pub first: Result<Stream>,
    pub second: Result<Stream>,
    pub read_end: Result<u64>,
    pub data: Vec<u64>,
}

/// Runs a launch, and fails if it wrote past an output.
pub type Runner<'a> = &'a dyn Fn(&Launch) -> Outcome;

/// Checks of one random launch each, which the fuzzer runs too.
pub const RANDOM_CHECKS: &[fn(Runner<'_>, &mut Rng)] = &[
    strips::check_random,
    runs::check_random,
    scales::check_random,
    prefix::check,
    |run, rng| _ = indexes::check_codes(run, rng, 9000),
    |run, rng| _ = indexes::check_frames(run, rng, 400),
];

fn random_checks(run: Runner<'_>) {
    let rng = &mut Rng::with_seed(10);
    RANDOM_CHECKS.iter().cycle().take(48).for_each(|check| check(run, rng));
}

pub fn trials(name: &str, run: fn(&Launch) -> Outcome) -> Vec<Trial> {
    type Test = fn(Runner<'_>);
    let tests: [(&str, Test); _] = [
        ("any_fields_in_any_shape", any_fields_in_any_shape),
        ("a_bad_field_names_its_item", a_bad_field_names_its_item),
        ("bad_reads_are_reported", bad_reads_are_reported),
        ("random_access", random_access),
        ("a_changing_emitter_is_reported", a_changing_emitter_is_reported),
        ("a_bad_launch_is_reported", a_bad_launch_is_reported),
        ("long_items_in_segments", long_items_in_segments),
        ("frames_round_trip", frames_round_trip),
        ("bad_frames_are_reported", bad_frames_are_reported),
        ("runs_round_trip", runs::round_trip),
        ("bad_runs_are_reported", runs::faults_are_reported),
        ("indexes_of_codes", indexes::of_codes),
        ("indexes_of_frames", indexes::of_frames),
        ("bad_index_launches_are_reported", indexes::faults_are_reported),
        ("prefix_tables_round_trip", prefix::round_trip),
        ("bad_prefix_codes_are_reported", prefix::faults_are_reported),
        ("padding_has_limits", segments::padding_has_limits),
        ("random_checks", random_checks),
        ("strips_are_read_as_any_type", strips::are_read_as_any_type),
        ("strips_are_written_from_any_byte", strips::are_written_from_any_byte),
        ("bad_strips_are_reported", strips::faults_are_reported),
        ("a_fast_quantizer_rounds_as_stated", scales::a_fast_quantizer_rounds_as_stated),
        ("half_floats_convert_like_layouts", scales::half_floats_convert_like_layouts),
        ("groups_of_lanes_reduce", scales::groups_of_lanes_reduce),
        ("a_decoder_runs_once_for_each_item", a_decoder_runs_once_for_each_item),
        ("too_few_blocks_show_in_the_fault_cell", too_few_blocks_show_in_the_fault_cell),
        (
            "used_state_gives_the_right_stream_or_a_fault",
            used_state_gives_the_right_stream_or_a_fault,
        ),
    ];
    let trial = |(test_name, test): (&str, Test)| {
        Trial::test(format!("{name}::{test_name}"), move || {
            test(&run);
            Ok(())
        })
    };
    tests.map(trial).into()
}

/// `Step` in the probes.
#[derive(Clone, Copy)]
struct Step {
    kind: u64,
    width: u32,
    repeats: u64,
    value: u64,
}

const ZEROS: u64 = 5;

impl Step {
    /// Floats are any bit pattern, NaNs and subnormals among them, cut to what the field keeps.
    fn random(rng: &mut Rng) -> Self {
        let kind = rng.u64(..=ZEROS);
        let width = rng.u32(..=if kind == 2 || kind == 3 { 32 } else { 64 });
        let top = rng.u64(..) >> (rng.u32(..2) * 9) & !u64::MAX.unbounded_shr(width);
        let signed = |width: u32| top.cast_signed().unbounded_shr(64 - width).cast_unsigned();
        let value = match kind {
            0 => top.unbounded_shr(64 - width),
            1 | 2 => signed(width),
            3 => top >> 32,
            4 => top,
            _ if rng.u32(..200) == 0 => rng.u64(..300_000),
            _ => rng.u64(..70),
        };
        Self { kind, width, repeats: [0, 1, 1, 1, 2, 9][rng.usize(..6)], value }
    }

    fn write(self, writer: &mut BitWriter) -> Result<()> {
        (0..self.repeats).try_for_each(|_| match self.kind {
            0 => writer.put(self.value, self.width),
            1 | 2 => writer.put_signed(self.value.cast_signed(), self.width),
            3 => writer.put(self.value >> (32 - self.width), self.width),
            4 => writer.put(self.value.unbounded_shr(64 - self.width), self.width),
            _ => (0..self.value)
                .step_by(64)
                .try_for_each(|done| writer.put(0, (self.value - done).min(64) as u32)),
        })
    }

    fn words(self) -> [u64; 2] {
        [self.kind | u64::from(self.width) << 16 | self.repeats << 32, self.value]
    }
}

pub(crate) fn header(order: Order, width: u32) -> Stream {
    let mut writer = BitWriter::new(order);
    writer.put_signed(-i64::from(width != 0), width).unwrap();
    writer.finish()
}

fn scripted(name: &str, threads: u32, steps: &[Step]) -> Launch {
    Launch {
        name: format!("{name}_{threads}"),
        blocks: 3,
        threads,
        count: steps.len() as u64,
        data: steps.iter().flat_map(|step| step.words()).collect(),
        word_len: 1 << 20,
        scratch_tiles: steps.len() / 32 + 1,
        ..Launch::default()
    }
}

fn any_fields_in_any_shape(run: Runner<'_>) {
    let mut rng = Rng::with_seed(11);
    for (threads, order) in [(32, Lsb), (96, Msb), (1024, Lsb)] {
        for (len, start) in [(0, 3), (1, 0), (289, 31), (4100, 0), (4100, 45)] {
            let steps: Vec<_> = (0..len).map(|_| Step::random(&mut rng)).collect();
            let header = header(order, start);
            let mut fields = BitWriter::append_to(header.clone(), order);
            let mut widths = fields.clone();
            for step in &steps {
                step.write(&mut fields).unwrap();
                widths.put(0, 2).and(widths.put(step.width.into(), 7)).unwrap();
            }
            let (fields, widths) = (fields.finish(), widths.finish());
            let blocks = rng.u32(1..40);
            let written = run(&Launch { header, blocks, ..scripted("write", threads, &steps) });
            assert!(written.first.unwrap() == fields, "{len} items, {threads} threads");
            assert!(written.second.unwrap() == widths, "{len} widths, {threads} threads");

            let forget = |&step: &Step| Step {
                value: if step.kind == ZEROS || step.repeats == 0 { step.value } else { 77 },
                ..step
            };
            let blank: Vec<_> = steps.iter().map(forget).collect();
            let (end, input_start) = (fields.bit_len(), start.into());
            let read = run(&Launch {
                input: fields,
                input_start,
                blocks,
                ..scripted("read", threads, &blank)
            });
            assert_eq!(read.read_end, Ok(end));
            assert!(
                read.data == scripted("read", threads, &steps).data,
                "{len} items, {threads} threads"
            );
        }
    }
}

fn a_bad_field_names_its_item(run: Runner<'_>) {
    let with = |kind, width, value| {
        let mut steps = vec![Step { kind: 0, width: 5, repeats: 1, value: 3 }; 700];
        steps[301] = Step { kind, width, repeats: 1, value };
        steps[650] = steps[301];
        run(&scripted("write", 96, &steps)).first.unwrap_err()
    };
    for (kind, width, value) in
        [(0, 40, 1 << 40), (0, 0, 1), (1, 40, 1 << 39), (1, 0, !0), (2, 9, 256)]
    {
        assert!(matches!(with(kind, width, value), Error::ValueDoesNotFit { index: 301, .. }));
    }
    assert!(matches!(with(0, 65, 0), Error::WidthOverLimit { index: 301, limit: 64, .. }));
    for kind in [2, 3] {
        assert!(matches!(with(kind, 33, 0), Error::WidthOverLimit { index: 301, limit: 32, .. }));
    }
    let needed = 698 * 5 + (2 << 40);
    assert!(
        matches!(with(ZEROS, 0, 1 << 40), Error::OutputTooSmall { needed_bits, .. } if needed_bits == needed)
    );
    assert!(matches!(with(ZEROS, 0, u64::MAX), Error::OutputTooSmall { .. }));
}

pub(crate) fn misuse_reason<T>(outcome: Result<T>) -> String {
    match outcome.err() {
        Some(Error::Misuse { reason, .. }) => reason,
        other => panic!("expected misuse, not {other:?}"),
    }
}

fn bad_reads_are_reported(run: Runner<'_>) {
    for width in [3, 64] {
        let steps = vec![Step { kind: 0, width, repeats: 1, value: 0 }; 640];
        let needed = 640 * u64::from(width);
        let zeros = |bit_len: u64| Stream::new(vec![0; 6000], bit_len).unwrap();
        let short =
            run(&Launch { input: zeros(needed - 1), ..scripted("read", 96, &steps) }).read_end;
        assert!(
            matches!(short, Err(Error::StreamTooShort { needed_bits, .. }) if needed_bits == needed)
        );
        let greedy =
            run(&Launch { input: zeros(needed), option: 900, ..scripted("read", 96, &steps) });
        assert!(misuse_reason(greedy.read_end).contains("item 0 "));
    }
}

fn random_access(run: Runner<'_>) {
    let mut rng = Rng::with_seed(12);
    for (order, width) in
        [Lsb, Msb].into_iter().flat_map(|order| [0, 1, 9, 32, 33, 64].map(|width| (order, width)))
    {
        let input = Stream::new((0..900).map(|_| rng.u8(..)).collect(), 5 + 100 * width).unwrap();
        let indices: Vec<_> = (0..70).map(|_| rng.u64(..100)).chain([0, 99]).collect();
        let field = |(slot, index): (usize, &u64)| {
            let mut reader =
                BitReader::new(warpbits::Input::from(&input).at(5 + index * width), order);
            let width = width as u32;
            if slot % 2 == 0 {
                reader.get(width)
            } else {
                reader.get_signed(width).map(i64::cast_unsigned)
            }
        };
        let expected: Result<Vec<_>> = indices.iter().enumerate().map(field).collect();
        let name = format!("gather_{order}");
        let mut launch =
            Launch { name, blocks: 2, threads: 64, count: 72, option: width, ..Launch::default() };
        (launch.data, launch.input, launch.input_start) = (indices, input, 5);
        let outcome = run(&launch);
        assert!(outcome.read_end.is_ok());
        assert_eq!(outcome.data, expected.unwrap());

        for past in [100, u64::MAX].into_iter().filter(|_| width != 0) {
            launch.data[3] = past;
            let outcome = run(&launch);
            assert!(matches!(outcome.read_end, Err(Error::StreamTooShort { .. })));
            assert_eq!(outcome.data[3], 0);
        }
    }
}

fn misuse(option: u64) -> Launch {
    let (name, word_len) = ("misuse".into(), if option == 3 { 2250 } else { 250 });
    Launch {
        name,
        blocks: 4,
        threads: 64,
        count: 1000,
        option,
        word_len,
        scratch_tiles: 4,
        ..Launch::default()
    }
}

fn a_changing_emitter_is_reported(run: Runner<'_>) {
    assert_eq!(run(&misuse(0)).first.unwrap().as_bytes(), [0xa5; 1000]);
    let uneven = run(&Launch { word_len: 500, ..misuse(6) });
    assert!(misuse_reason(uneven.first).contains("item 0 "));
    for mistake in 1..=4 {
        assert!(misuse_reason(run(&misuse(mistake)).first).contains("item 260 "), "{mistake}");
    }
}

fn a_bad_launch_is_reported(run: Runner<'_>) {
    let reason = |launch| misuse_reason(run(&launch).first);
    assert!(reason(misuse(5)).contains("next_tile"));
    assert!(reason(Launch { threads: 32, ..misuse(0) }).contains("thread count"));
    assert!(reason(Launch { blocks: 3, ..misuse(0) }).contains("last tile"));
    assert!(reason(Launch { scratch_tiles: 1, ..misuse(0) }).contains("4 tiles"));
    assert!(reason(Launch { index_len: 1, ..misuse(0) }).contains("2 entries"));
    assert!(run(&Launch { blocks: 9, index_len: 2, ..misuse(0) }).first.is_ok());
    let small = run(&Launch { word_len: 249, ..misuse(0) }).first;
    assert!(matches!(small, Err(Error::OutputTooSmall { needed_bits: 8000, .. })));

    let one_round =
        |option| Launch { name: "one_round".into(), threads: 32, count: 128, option, ..misuse(0) };
    assert_eq!(run(&one_round(32)).first.unwrap().as_bytes(), [0xff; 512]);
    assert!(reason(one_round(33)).contains("132 bytes"));
}
