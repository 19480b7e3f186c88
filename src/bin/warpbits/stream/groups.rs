//! Reads a bare stream in a group layout, whose codes and scales are two files, as packed pieces.

use warpbits::Grouping;

use super::count::FixedWidthStream;
use super::window::Window;
use super::{PackedPiece, Piece};
use crate::array::{Buffer, Row};
use crate::array_input::ArrayInput;
use crate::coding::Coding;
use crate::failure::{Failure, Result};
use crate::input::Input;
use crate::options::ReadOptions;

pub struct GroupReader {
    grouping: Grouping,
    codes: Window,
    scales: ArrayInput,
    pub item_count: u64,
    next_item: u64,
}

impl GroupReader {
    /// Opens the codes and their scales, and checks that the two agree in length.
    pub fn open(mut input: Input, options: &ReadOptions, grouping: Grouping) -> Result<Self> {
        let source = options.bare.check_scales(options.scales.as_ref())?;
        if options.bit_offset.is_some_and(|offset| offset != 0) {
            return Err(Failure::usage("--bit-offset does not go with a group layout"));
        }
        input.spool()?;
        let (name, byte_len) = (input.name.clone(), input.byte_len().unwrap_or_default().into());
        let width = grouping.field_width().into();
        let codes =
            FixedWidthStream { bit_offset: 0, width, segment_len: u64::MAX.into(), unit_bits: 1 };
        let most = codes.most_items(byte_len);
        let item_count = match (options.count, options.max_count) {
            (Some(count), _) if count > most => {
                let reason = format!("it has at most {most} codes, but --count is {count}");
                return Err(Failure::data(reason).within(&name));
            }
            (Some(count), _) => count,
            (None, Some(max_count)) => most.min(max_count),
            (None, None) => codes.only_count(byte_len).map_err(|failure| failure.within(&name))?,
        };

        let scales = ArrayInput::open_beside(source, grouping.scale_element(), true)?;
        scales.check_dtype(Some(&Row::of(&[grouping.scale_element()]))).map_err(Failure::data)?;
        let found = scales.description().item_count().unwrap_or_default();
        // The scales must be those of all the codes, even if --count reads only some. Less than a
        // word after the count is taken as padding.
        let is_whole = byte_len < u128::from(grouping.codes(item_count).end) + 4;
        let all = if is_whole { item_count } else { most };
        let needed = scale_count(grouping, all);
        if found != needed && found != scale_count(grouping, most) {
            return Err(Failure::data(format!(
                "{source} has {found} numbers, but {all} values in groups of {} need {needed}",
                grouping.group_len()
            )));
        }
        input.show_progress("reading");
        Ok(Self { grouping, codes: Window::new(input), scales, item_count, next_item: 0 })
    }

    /// Reads the next piece, skipping any that end at or before item `first`.
    pub fn next(&mut self, coding: &Coding, first: u64) -> Result<Option<PackedPiece>> {
        let (grouping, piece_len) = (self.grouping, coding.piece_len() as u64);
        let start = self.next_item.max(first / piece_len * piece_len);
        if start >= self.item_count {
            return Ok(None);
        }
        let piece = Piece::of(start..self.item_count.min(start + piece_len));
        let mut scales = Buffer::default();
        self.scales.skip(scale_count(grouping, start - self.next_item))?;
        self.scales.read(&mut scales, scale_count(grouping, piece.len() as u64) as usize)?;
        self.next_item = piece.items.end;
        let bytes = grouping.codes(start).end..grouping.codes(piece.items.end).end;
        let stream = grouping.join(self.codes.get(bytes.clone())?, &scales, piece.len())?;
        Ok(Some(PackedPiece::bare(piece, stream, 0, 8 * bytes.start)))
    }
}

/// The numbers in the array of scales of `item_count` values.
fn scale_count(grouping: Grouping, item_count: u64) -> u64 {
    item_count.div_ceil(grouping.group_len() as u64) << u32::from(grouping.has_minimum())
}
