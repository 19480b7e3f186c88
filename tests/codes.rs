//! Tests of prefix codes, of layouts that have a code, and of their index. They cover what does not
//! depend on a back end.

use fastrand::Rng;
use warpbits::{
    BitReader, BitWriter, Codeword, ElementType, Error, Input, Layout, Order, PrefixCode, reference,
};

fn cost(code: &PrefixCode, counts: &[u64]) -> u64 {
    code.codewords()
        .iter()
        .zip(counts)
        .map(|(codeword, count)| u64::from(codeword.length) * count)
        .sum()
}

/// The least cost of any lengths up to `limit` that fit in `room`, by trying them all.
fn best_cost(counts: &[u64], limit: u32, room: u32) -> Option<u64> {
    let Some((count, rest)) = counts.split_first() else { return Some(0) };
    let with = |length: u32| {
        Some(
            count * u64::from(length)
                + best_cost(rest, limit, room.checked_sub(1 << (limit - length))?)?,
        )
    };
    (1..=limit).filter_map(with).min()
}

#[test]
fn limited_codes_are_the_best_possible() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..200 {
        let counts: Vec<u64> =
            (0..rng.usize(1..8)).map(|_| 1 + (rng.u64(..999) >> rng.u32(..10))).collect();
        let limit = rng.u32(3..6);
        let code = PrefixCode::from_counts(&counts, limit).unwrap();
        assert!(code.codewords().iter().all(|codeword| (1..=limit).contains(&codeword.length)));
        assert_eq!(Some(cost(&code, &counts)), best_cost(&counts, limit, 1 << limit), "{counts:?}");
    }
}

#[test]
fn the_largest_alphabet_and_counts_work() {
    let code = PrefixCode::from_counts(&vec![u64::MAX; 1 << 16], 16).unwrap();
    assert!(
        (0..)
            .zip(code.codewords())
            .all(|(bits, &codeword)| codeword == Codeword { bits, length: 16 })
    );
}

#[test]
fn bad_tables_name_their_symbols() {
    let reason = |outcome: warpbits::Result<PrefixCode>| match outcome {
        Err(Error::InvalidPrefixCode { reason, .. }) => reason,
        other => panic!("{other:?}"),
    };
    let words = |words: &[(u32, u32)]| {
        let words: Vec<_> = words.iter().map(|&(bits, length)| Codeword { bits, length }).collect();
        reason(PrefixCode::from_codewords(&words))
    };
    assert!(
        words(&[(0b101, 3), (0, 1), (0b10, 2)])
            .contains("symbol 2's code is the start of symbol 0's")
    );
    assert!(words(&[(1, 1), (1, 1)]).contains("symbol 0's code is the start of symbol 1's"));
    assert!(words(&[(0, 1), (4, 2)]).contains("symbol 1"));
    assert!(words(&[(0, 33)]).contains("32 bits"));
    assert!(reason(PrefixCode::from_lengths(&[1, 2, 0, 2, 9])).contains("symbol 4"));
    assert!(reason(PrefixCode::from_lengths(&[33])).contains("32 bits"));
    assert!(reason(PrefixCode::from_lengths(&vec![0; 65_537])).contains("65,536"));
    assert!(reason(PrefixCode::from_counts(&[1; 9], 3)).contains("from 4"));
}

#[test]
fn layouts_print_as_they_parse_and_refuse_what_cannot_work() {
    for text in
        ["i16/rice4", "u32/eg0", "i32/se0", "q9/huffman", "fix12:0.5+nan/se2", "e5m3/rice31"]
    {
        let layout: Layout = text.parse().unwrap();
        assert_eq!((layout.to_string().as_str(), layout.bits_per_item()), (text, None));
    }
    for (text, advice) in [
        ("u9/se0", "signed"),
        ("u17/huffman", "16 bits"),
        ("u9/rice", "i16/rice4"),
        ("u9/rice32", "under 32"),
        ("u9/golomb", "u32/eg0"),
        ("u4,u9/rice1", "stands alone"),
        ("lossless/huffman", "no code"),
        ("mxfp4/rice2", "no code"),
        ("mxfp4,u3", "stand alone"),
    ] {
        let error = text.parse::<Layout>().unwrap_err().to_string();
        assert!(error.contains(advice), "{text}: {error}");
    }
    let bare: Layout = "u1/huffman".parse().unwrap();
    assert!(
        bare.needs_prefix_code()
            && warpbits::pack(&[1u8], &bare).unwrap_err().to_string().contains("table")
    );
    assert!(bare.with_prefix_code(PrefixCode::from_lengths(&[1, 0, 1]).unwrap()).is_err());
}

#[test]
fn the_largest_size_is_reached_and_never_passed() {
    for (text, value) in
        [("i9/rice2", -256), ("i9/eg1", -256), ("i32/se0", i32::MIN), ("u7/eg0", 127)]
    {
        let layout: Layout = text.parse().unwrap();
        assert_eq!(
            warpbits::pack(&[value; 3], &layout).unwrap().bit_len(),
            layout.max_bits(ElementType::U64, 3),
            "{text}"
        );
    }
}

#[test]
fn histograms_match_the_reference() {
    let mut rng = Rng::with_seed(2);
    let mut values: Vec<f32> = (0..600_000).map(|_| rng.f32() - rng.f32()).collect();
    for text in ["q9:-1..1", "fix16:0.001/huffman", "e5m3/rice2", "bits0"] {
        let layout = text.parse().unwrap();
        let counts = warpbits::histogram(&values, &layout);
        assert!(counts.is_ok() && counts == reference::histogram(&values, &layout), "{text}");
    }
    (values[300_000], values[599_000]) = (2.0, 2.0);
    let misfit = warpbits::histogram(&values, &"q9:-1..1".parse().unwrap());
    assert!(matches!(misfit, Err(Error::ValueDoesNotFit { index: 300_000, .. })));
}

#[test]
fn an_index_holds_offsets_and_then_the_bits_of_each_run() {
    let values: Vec<u32> =
        (0..5000).map(|index| if index == 99 { 200_000 } else { index % 11 }).collect();
    let (layout, mut offsets) = ("u32/rice1".parse().unwrap(), Vec::new());
    let stream = warpbits::pack(&values, &layout).unwrap();
    reference::for_each_field(&stream, &layout, ElementType::U32, 5000, |field| {
        offsets.push(field.bit_offset)
    })
    .unwrap();
    let starts: Vec<u64> = offsets.iter().copied().step_by(64).chain([stream.bit_len()]).collect();
    let mut lengths: Vec<u16> =
        starts.windows(2).map(|run| (run[1] - run[0]).min(0xffff) as u16).collect();
    lengths.resize(80, 0);

    let index = warpbits::build_index::<u32>(&stream, &layout, 5000).unwrap();
    assert_eq!(index[..3], [0, offsets[4096], stream.bit_len()]);
    assert_eq!(bytemuck::cast_slice::<u64, u16>(&index[3..]), lengths);
    assert_eq!(
        warpbits::unpack::<u32>(Input::from(&stream).at(index[1]), &layout, 904).unwrap(),
        values[4096..]
    );
}

#[test]
fn single_signed_codes_reach_both_ends() -> warpbits::Result<()> {
    let (values, mut writer) = ([0, 1, -1, i64::MAX, i64::MIN], BitWriter::new(Order::Msb));
    values.iter().try_for_each(|&value| writer.put_signed_exp_golomb(value, 0))?;
    let stream = writer.finish();
    assert_eq!(
        stream,
        reference::pack(&values, &"i64/se0".parse::<Layout>()?.with_order(Order::Msb))?
    );
    let mut reader = BitReader::new(&stream, Order::Msb);
    assert_eq!(values.map(|_| reader.get_signed_exp_golomb(0)), values.map(Ok));
    let mut far = BitReader::new(Input::from(&stream).at(u64::MAX), Order::Lsb);
    assert!(matches!(far.get_rice(0), Err(Error::StreamTooShort { .. })));
    Ok(())
}

#[test]
fn single_codes_are_those_of_the_layouts() -> warpbits::Result<()> {
    let code = PrefixCode::from_lengths(&[2, 1, 0, 20])?;
    for order in [Order::Lsb, Order::Msb] {
        let layout = |text: &str| text.parse::<Layout>().unwrap().with_order(order);
        let (mut writer, mut bytes) = (BitWriter::new(order), [0; 60]);
        writer.put_rice(900, 2)?;
        writer.put_exp_golomb(u64::MAX, 3)?;
        writer.put_codeword(code.codewords()[3])?;
        assert!(matches!(
            writer.put_codeword(code.codewords()[2]),
            Err(Error::NoCodeword { index: 3, .. })
        ));
        assert!(matches!(writer.put_rice(1 << 30, 0), Err(Error::CodeTooLong { index: 3, .. })));
        assert!(matches!(writer.put_rice(0, 64), Err(Error::WidthOverLimit { limit: 63, .. })));

        let mut end = 0;
        for (value, layout) in [
            (900, layout("u64/rice2")),
            (u64::MAX, layout("u64/eg3")),
            (3, layout("u2").with_prefix_code(code.clone())?),
        ] {
            end =
                reference::pack_into(&[value], &layout, warpbits::Output::new(&mut bytes).at(end))?;
        }
        let stream = writer.finish();
        assert_eq!(stream, warpbits::Stream::new(bytes.into(), end)?);
        let mut reader = BitReader::new(&stream, order);
        assert_eq!(
            (reader.get_rice(2)?, reader.get_exp_golomb(3)?, reader.get_symbol(&code)?),
            (900, u64::MAX, 3)
        );
        assert!(matches!(reader.get_rice(0), Err(Error::EndsInsideCode { index: 3, .. })));
    }
    Ok(())
}

#[test]
fn a_code_for_jpeg_has_no_codeword_of_all_ones() {
    let rng = &mut Rng::with_seed(10);
    for _ in 0..300 {
        let counts: Vec<u64> =
            (0..rng.usize(1..7)).map(|_| 1 + (rng.u64(..999) >> rng.u32(..9))).collect();
        let limit = rng.u32(3..6);
        let code = PrefixCode::from_counts_without_all_ones(&counts, limit).unwrap();
        assert!(code.codewords().iter().all(|word| word.bits + 1 < 1 << word.length), "{counts:?}");
        assert_eq!(Some(cost(&code, &counts)), best_cost(&counts, limit, (1 << limit) - 1));
    }
    assert!(PrefixCode::from_counts(&[1; 4], 2).is_ok());
    assert!(PrefixCode::from_counts_without_all_ones(&[1; 4], 2).is_err());
}
