//! Fuzzes variable-length codes with arbitrary tables and values, and then with arbitrary changes
//! to the stream and its index.

use arbitrary::{Result, Unstructured};
use warpbits::{BitReader, BitWriter, Codeword, Order, PrefixCode};
use warpbits_harness::Shapes;

use super::decoders::damage;
use crate::emulated::Emulated;
use warpbits_suite::case::{Backend, Case};
use warpbits_suite::check::{against_reference, packed};
use warpbits_suite::codes::compare_damaged;
use warpbits_suite::codes::generate;
use warpbits_suite::host::Host;

pub fn run(input: &[u8]) -> Result<()> {
    let choices = &mut Unstructured::new(input);
    let seed: u8 = choices.arbitrary()?;
    let harness = Emulated::new(seed.into(), Shapes::Tuned);
    // The harness is the slowest by far, and only its whole tiles take the fast path.
    let (backend, max_len): (&dyn Backend, _) = match seed {
        ..40 => return any_table(choices),
        40..200 => (&Host::Cpu, 600),
        200..250 => (&harness, 600),
        250.. => (&harness, 20_000),
    };
    let case = Case { skew: 0, ..generate::case(choices, max_len, seed >= 200)? };
    if against_reference(backend, &case).is_err() {
        return Ok(());
    }
    let (mut words, mut places) = packed(backend, &case);
    for _ in 0..choices.int_in_range(0..=3)? * words.len().min(1) {
        let first = choices.choose_index(words.len())?;
        let (len, word) = (choices.int_in_range(1..=40)?, choices.arbitrary::<u32>()?);
        words[first..]
            .iter_mut()
            .take(len)
            .for_each(|old| *old = if len == 1 { *old ^ word } else { word });
    }
    let old_indexes = places.indexes.clone();
    places.indexes.iter_mut().try_for_each(|index| damage(choices, index))?;
    if places.indexes.iter().any(Vec::is_empty) {
        places.indexes = old_indexes;
    }
    compare_damaged(backend, &case, &words, places.end_bit, &places.indexes);
    Ok(())
}

/// A table is taken if and only if it is a prefix code, and each of its symbols then comes back.
fn any_table(choices: &mut Unstructured<'_>) -> Result<()> {
    let (order, mut table) = (*choices.choose(&[Order::Lsb, Order::Msb])?, Vec::new());
    for _ in 0..choices.int_in_range(0..=30)? {
        let length = choices.int_in_range(0..=32)?;
        table.push(Codeword {
            bits: choices.arbitrary::<u32>()?.unbounded_shr(32 - length),
            length,
        });
    }
    let used = || table.iter().enumerate().filter(|(_, codeword)| codeword.length != 0);
    let starts = |short: &Codeword, long: &Codeword| {
        long.length.checked_sub(short.length).is_some_and(|more| long.bits >> more == short.bits)
    };
    let clashes =
        used().any(|(one, short)| used().any(|(other, long)| one != other && starts(short, long)));
    let code = PrefixCode::from_codewords(&table);
    assert_eq!(code.is_err(), clashes, "{table:?}");
    for (code, (symbol, &codeword)) in
        code.iter().flat_map(|code| used().map(move |entry| (code, entry)))
    {
        let mut writer = BitWriter::new(order);
        writer.put_codeword(codeword).unwrap();
        assert_eq!(BitReader::new(&writer.finish(), order).get_symbol(code), Ok(symbol as u16));
    }
    Ok(())
}
