//! Tests of records that lie in several arrays or have several element types, against the
//! reference.

use arbitrary::Unstructured;
use fastrand::Rng;
use warpbits::ElementType::{self, Bf16, F16, F32, F64, I16, I64, U8, U32};
use warpbits::Order::{self, Lsb, Msb};
use warpbits::{
    BitWriter, Input, Layout, Output, Padding, Result, Rows, RowsMut, Segments, reference,
};

use crate::case::Part;
use crate::generate::{self, with_layout};
use crate::host::Host;
use crate::with_element;

#[derive(Clone)]
pub struct RecordCase {
    pub layout: Layout,
    /// The element types in each array's rows.
    pub rows: Vec<&'static [ElementType]>,
    pub arrays: Vec<Vec<u8>>,
    pub count: usize,
    pub start_bit: u64,
    pub segments: Option<Segments>,
}

pub trait RecordBackend {
    /// Gives the end.
    fn pack_records(&self, case: &RecordCase, words: &mut [u32]) -> Result<u64>;

    /// Overwrites the case's arrays, and gives the end.
    fn unpack_records(&self, case: &mut RecordCase, words: &[u32]) -> Result<u64>;
}

type Arrangement = (String, Order, Vec<&'static [ElementType]>, /* segmented */ bool);

/// `Kernel::sample_records` lists the kernels that these need.
fn arrangements() -> Vec<Arrangement> {
    let pairs = ["u14,q18:0..1", "i16,i16", "fix16:0.0001,fix16:0.0001", "q2:0..1,u3", "u0,i9+nan"];
    let mut all: Vec<Arrangement> = Vec::new();
    for text in pairs {
        all.push((text.into(), Lsb, vec![&[F32; 2]], false));
        all.push((text.into(), Msb, vec![&[F32; 2]], true));
    }
    all.push(("q21:-1..1,e8m7,bits32,u32".into(), Msb, vec![&[F32; 3], &[U32]], false));
    let mixed = "u3,fix40:1e-6+nan,e4m3fn,i9,q7:0..1";
    all.push((mixed.into(), Lsb, vec![&[U8, F64, F16], &[I16], &[Bf16]], true));
    all.push((["i33", "u63"].repeat(32).join(","), Lsb, vec![&[I64; 4]; 16], false));
    all
}

/// `longest` should span a few tiles.
pub fn check(backend: &dyn RecordBackend, longest: usize) {
    let mut rng = Rng::with_seed(6);
    for arrangement in arrangements() {
        let longest = longest / arrangement.2.len();
        for count in [0, 1, 33, 1024, longest] {
            let (mut case, columns) = generate(&arrangement, count, &mut rng);
            let words = compare(backend, &case, &mut rng).unwrap();
            if case.segments.is_none() {
                assert_interleaves(&case, &columns, &words);
            }
            // A few bytes of noise probably make a value that does not fit.
            for array in case.arrays.iter_mut().filter(|array| !array.is_empty()) {
                let at = rng.usize(..array.len());
                array.iter_mut().skip(at).take(8).for_each(|byte| *byte = rng.u8(..));
            }
            let _ = compare(backend, &case, &mut rng);
        }
    }
}

/// A record of any fields, for a back end that needs no kernel compiled for each.
pub fn check_chosen(
    backend: &dyn RecordBackend,
    choices: &mut Unstructured<'_>,
    longest: usize,
) -> arbitrary::Result<bool> {
    const ROWS: [&[ElementType]; 7] =
        [&[F32], &[U32], &[I64], &[Bf16], &[F32; 3], &[U8, F64, F16], &[I16, U32, I64, I64]];
    let order = *choices.choose(&[Lsb, Msb])?;
    let rows = (0..choices.int_in_range(1..=4)?).map(|_| choices.choose(&ROWS).copied());
    let rows = rows.collect::<arbitrary::Result<Vec<_>>>()?;
    let (count, seed) = (choices.int_in_range(0..=longest)?, choices.arbitrary::<u16>()?);
    let field = |element| Ok(generate::layout(choices, element)?.to_string());
    let fields = rows.concat().into_iter().map(field).collect::<arbitrary::Result<Vec<_>>>()?;
    let rng = &mut Rng::with_seed(seed.into());
    let (mut case, _) = generate(&(fields.join(","), order, rows, false), count, rng);
    if choices.ratio(1, 3)? {
        case.segments = Some(generate::segments(choices, rng, count, false)?);
    }
    // A bad case must fail as it does in the reference, and that is checked inside.
    Ok(compare(backend, &case, rng).is_ok())
}

fn generate(arrangement: &Arrangement, count: usize, rng: &mut Rng) -> (RecordCase, Vec<Part>) {
    let (text, order, rows, segmented) = arrangement.clone();
    let layout = text.parse::<Layout>().unwrap().with_order(order);
    let column = |(field, element)| with_layout(element, field, count, rng);
    let columns: Vec<_> = layout.fields().zip(rows.concat()).map(column).collect();
    let (mut arrays, mut rest) = (Vec::new(), &columns[..]);
    for row in &rows {
        let own = rest.split_off(..row.len()).unwrap();
        let bytes = |item| {
            own.iter().flat_map(move |column: &Part| {
                let pattern: u64 = column.patterns[item];
                pattern.to_le_bytes().into_iter().take(column.element.bits() as usize / 8)
            })
        };
        arrays.push((0..count).flat_map(bytes).collect());
    }
    let segments = segmented.then(|| Segments::equal(rng.usize(1..50), Padding::WORD).unwrap());
    (RecordCase { layout, rows, arrays, count, start_bit: rng.u64(..64), segments }, columns)
}

/// Requires the reference's words, rows and errors.
fn compare(backend: &dyn RecordBackend, case: &RecordCase, rng: &mut Rng) -> Result<Vec<u32>> {
    let name = format!("{} x {:?}", case.count, case.layout);
    let word_len =
        (case.layout.max_bits(ElementType::U64, case.count) / 32) as usize + case.count + 4;
    let noise: Vec<_> = (0..word_len).map(|_| rng.u32(..)).collect();
    let (mut words, mut wanted) = (vec![0; word_len], vec![0; word_len]);
    let end_bit = Host::Reference.pack_records(case, &mut wanted);
    assert_eq!(backend.pack_records(case, &mut words), end_bit, "{name}");
    assert!(end_bit.is_err() || words == wanted, "{name}");

    for stream in [&wanted[..], &noise, &noise[..2]] {
        let (mut found, mut wanted) = (case.clone(), case.clone());
        found.arrays.iter_mut().for_each(|array| array.fill(0xa5));
        let end_bit = Host::Reference.unpack_records(&mut wanted, stream);
        assert_eq!(backend.unpack_records(&mut found, stream), end_bit, "{name}");
        assert!(end_bit.is_err() || found.arrays == wanted.arrays, "{name}");
    }
    end_bit.map(|_| words)
}

/// A record is the codes that its fields have alone, side by side.
fn assert_interleaves(case: &RecordCase, columns: &[Part], words: &[u32]) {
    let codes = |(field, column): (Layout, &Part)| {
        let alone =
            with_element!(column.element, T => warpbits::pack(&column.values::<T>(), &field));
        let width = field.bits_per_item().unwrap();
        let plain = Layout::unsigned(width).unwrap().with_order(field.order());
        (warpbits::unpack::<u64>(&alone.unwrap(), &plain, case.count).unwrap(), width)
    };
    let columns: Vec<_> = case.layout.fields().zip(columns).map(codes).collect();
    let mut writer = BitWriter::new(case.layout.order());
    writer.put(0, case.start_bit as u32).unwrap();
    for item in 0..case.count {
        columns.iter().for_each(|(codes, width)| writer.put(codes[item], *width).unwrap());
    }
    let bytes: &[u8] = bytemuck::cast_slice(words);
    assert!(bytes.starts_with(writer.finish().as_bytes()), "{}", case.layout);
}

impl RecordBackend for Host {
    fn pack_records(&self, case: &RecordCase, words: &mut [u32]) -> Result<u64> {
        let arrays = case.arrays.iter().zip(&case.rows).map(|(bytes, row)| Rows::new(bytes, row));
        let arrays: Vec<_> = arrays.collect();
        let mut output = Output::new(bytemuck::cast_slice_mut(words)).at(case.start_bit);
        if let Some(segments) = &case.segments {
            output = output.segments(segments);
        }
        match self {
            Self::Reference => reference::pack_records_into(&arrays, &case.layout, output),
            Self::Cpu => warpbits::pack_records_into(&arrays, &case.layout, output),
        }
    }

    fn unpack_records(&self, case: &mut RecordCase, words: &[u32]) -> Result<u64> {
        let arrays = case.arrays.iter_mut().zip(&case.rows);
        let mut arrays: Vec<_> = arrays.map(|(bytes, row)| RowsMut::new(bytes, row)).collect();
        let input = Input::new(bytemuck::cast_slice(words)).at(case.start_bit);
        let input = case.segments.as_ref().map_or(input, |segments| input.segments(segments));
        match self {
            Self::Reference => reference::unpack_records_into(input, &case.layout, &mut arrays),
            Self::Cpu => warpbits::unpack_records_into(input, &case.layout, &mut arrays),
        }
    }
}
