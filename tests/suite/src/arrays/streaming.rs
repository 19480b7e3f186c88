//! Tests of `array::streaming`, which works on an array one piece at a time.

use std::thread;
use std::time::Duration;

use warpbits::ElementType::U32;
use warpbits::array::Device;
use warpbits::array::streaming::{Worker, in_order};
use warpbits::{
    ErrorKind, Format, Input, Order, Output, Padding, Result, Rows, RowsMut, Segments, Stream,
};

use super::{Test, layout};

pub(super) const TESTS: &[(&str, Test)] = &[
    ("one_worker_serves_any_call", one_worker_serves_any_call),
    ("a_vast_code_is_refused", a_vast_code_is_refused),
    ("the_first_error_in_order_wins", the_first_error_in_order_wins),
];

fn one_worker_serves_any_call(device: Device) -> Result<()> {
    let (mut worker, before) = (Worker::new(device)?, Stream::new(vec![0xa0], 3)?);
    let layouts =
        ["u9", "u9/eg2", "lossless", "u9,u10"].map(|text| layout(text).with_order(Order::Msb));
    let rows = Segments::equal(7, Padding::BYTE)?;
    for len in [10, 20_000, 0, 300] {
        let (values, widths): (Vec<u32>, Vec<u8>) =
            (0..len).map(|index| (index % 500, 9 + index as u8 % 3)).unzip();
        let given = Format::widths(&widths, Order::Msb);
        let plain = layouts.iter().map(Format::from).chain([given]).map(|format| (format, None));
        for (format, segments) in
            plain.chain([((&layouts[0]).into(), Some(&rows)), (given, Some(&rows))])
        {
            let mut bytes = [before.as_bytes(), &vec![0; 8 * values.len()]].concat();
            let mut offsets = vec![0; segments.map_or(0, |rows| rows.count(values.len()) + 1)];
            let mut output = Output::new(&mut bytes).at(3);
            if let Some(rows) = segments {
                output = output.segments(rows).segment_offsets(&mut offsets);
            }
            let bit_len = warpbits::pack_into(&values, format, output)?;
            let packed = worker.append(&before, values[..].into(), format, segments)?;
            assert_eq!(packed, (Stream::new(bytes, bit_len)?, offsets));

            let (input, mut back) = (Input::from(&packed.0).at(3), vec![0u32; values.len()]);
            let input = segments.map_or(input, |rows| input.segments(rows));
            let end_bit = worker.unpack(input, format, None, RowsMut::new(&mut back, &[U32]))?;
            assert_eq!((end_bit, &back), (bit_len, &values));
        }
    }
    Ok(())
}

fn a_vast_code_is_refused(device: Device) -> Result<()> {
    let outcome = Worker::new(device)?
        .pack_chunk(Rows::new(&[1u32 << 24; 1000], &[U32]), &layout("u32/rice0"));
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::OutputTooSmall);
    Ok(())
}

fn the_first_error_in_order_wins(_: Device) -> Result<()> {
    let (mut jobs, mut written) = (0.., Vec::new());
    let work = |_: &mut (), job: u64| {
        thread::sleep(Duration::from_millis(if job == 5 { 20 } else { 0 }));
        if job < 5 { Ok(job) } else { Err(job) }
    };
    let outcome = in_order(
        vec![(); 4],
        |_| Ok(jobs.next()),
        work,
        |_, job| {
            written.push(job);
            Ok(())
        },
    );
    assert_eq!((outcome, written), (Err(5), vec![0, 1, 2, 3, 4]));
    Ok(())
}
