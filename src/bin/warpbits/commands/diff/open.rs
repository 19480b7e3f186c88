//! Opening the two streams, of which a `.wb` file describes a bare one.

use warpbits::file::MAGIC;

use crate::array::Row;
use crate::failure::Result;
use crate::input::{Input, Source};
use crate::options::ReadOptions;
use crate::stream::{ReadMode, StreamInput};

pub fn both([a, b]: [&Source; 2], options: &ReadOptions) -> Result<[StreamInput; 2]> {
    let (a, mut b) = (a.open()?, b.open()?);
    if b.peek(MAGIC.len())? == MAGIC {
        return in_turn([b, a], options).map(|[b, a]| [a, b]);
    }
    in_turn([a, b], options)
}

/// If just one is a file, it is the first.
fn in_turn([mut first, mut second]: [Input; 2], options: &ReadOptions) -> Result<[StreamInput; 2]> {
    // The bare stream needs the file's count, which may be only in the trailer. Its own length
    // shows whether more follows.
    if options.count.is_none()
        && first.peek(MAGIC.len())? == MAGIC
        && second.peek(MAGIC.len())? != MAGIC
    {
        first.spool()?;
        second.spool()?;
    }
    let open = |input, options: &ReadOptions| {
        let mut stream = StreamInput::of_input(input, options, ReadMode::Comparing)?;
        stream.read_ahead().map(|()| stream)
    };
    let first = open(first, options)?;
    let second = open(second, &with_defaults(options.clone(), &first))?;
    Ok([first, second])
}

/// Takes what the command line leaves out from `model`, if that is a file.
fn with_defaults(mut options: ReadOptions, model: &StreamInput) -> ReadOptions {
    let Some(header) = model.coding.header.as_ref().filter(|_| !model.is_bare()) else {
        return options;
    };
    let (coding, row) = (&mut options.coding, &model.coding.row);
    if options.bare.widths.is_none() {
        let layout = coding.layout.get_or_insert_with(|| header.layout().clone());
        if layout.has_nan() {
            coding.fill = coding.fill.or(header.fill());
        }
    }
    // A single type also suits a layout with another number of fields.
    coding.dtype.get_or_insert_with(|| row.uniform().map_or(row.clone(), |one| Row::of(&[one])));
    coding.order.get_or_insert(model.coding.order);
    options.max_count = model.item_count();
    options
}
