//! Writing a bare stream in a group layout, whose codes and scales go to two files.

use std::path::Path;

use warpbits::array::Device;
use warpbits::{Grouping, Stream};

use super::Job;
use crate::array::{Buffer, Meaning, Row};
use crate::array_input::ArrayInput;
use crate::array_output::{ArrayFormatter, output_format};
use crate::failure::Result;
use crate::output::Destination;
use crate::stream::Piece;
use crate::worker::Worker;

/// Packs `array`. Returns the number of items, and the number of bits in both files.
pub fn write(
    job: &Job<'_>,
    array: &mut ArrayInput,
    (device, grouping): (Device, Grouping),
    codes_file: Destination,
    (scales_name, scales_file): (&Path, Destination),
) -> Result<(u64, u64)> {
    let (mut worker, mut output) = (Worker::new(device, job.coding)?, codes_file.create()?);
    let (format, row) = (output_format(scales_name, None), &Row::of(&[grouping.scale_element()]));
    let formatter =
        ArrayFormatter { format, row, meaning: Meaning::Numbers, shape: None, key: None };
    let (mut item_count, mut scale_count, piece_len) = (0, 0, job.coding.piece_len());
    let scales = formatter.write(scales_file, false, |sink| {
        loop {
            let len = array.read(&mut worker.rows, piece_len)?;
            let piece = Piece::of(item_count..item_count + len as u64);
            let (stream, _) =
                job.pack(&mut worker, &piece, |worker| worker.append(&Stream::default(), &piece))?;
            let (codes, scales) = grouping.split(&stream, len)?;
            output.put(codes)?;
            let mut rows = Buffer::from(scales);
            formatter.render(scale_count, &mut rows);
            sink(&rows)?;
            item_count = piece.items.end;
            scale_count += (scales.len() / row.byte_len()) as u64;
            if len < piece_len {
                return Ok(scale_count);
            }
        }
    })?;
    // Neither file gets its name until both are complete.
    scales.commit()?;
    output.commit()?;
    let scale_bits = 8 * scale_count * row.byte_len() as u64;
    Ok((item_count, item_count * u64::from(grouping.field_width()) + scale_bits))
}
