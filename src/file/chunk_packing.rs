//! Packing one chunk's values on the CPU.

use super::Header;
use crate::cpu::pack::pack_rows;
use crate::layout::fixed::record::{row_alignment, row_bytes};
use crate::stream::NewStream;
use crate::{Error, Result, Rows, RowsMut, Stream};

/// Packs the values of one chunk, and returns its stream and its number of items. `values` are the
/// bytes of elements of the header's one type. `first` is the index in the file of the chunk's
/// first item, from which errors are counted.
pub(super) fn pack_chunk(header: &Header, values: &[u8], first: u64) -> Result<(Stream, usize)> {
    let (row, mut values) = (header.elements(), values);
    let mut copy: Vec<u64>;
    if header.fill.is_some() || !values.as_ptr().addr().is_multiple_of(row_alignment(row)) {
        copy = bytemuck::pod_collect_to_vec(values);
        let aligned = &mut bytemuck::cast_slice_mut(&mut copy)[..values.len()];
        header.fill_to_nan(RowsMut::new(aligned, row))?;
        values = aligned;
    }
    let target = NewStream { max_bits: header.max_section_bits(), ..NewStream::new(None) };
    let packed = pack_rows(Rows::new(values, row), header.layout().into(), target);
    Ok((packed.map_err(|error| chunk_error(error, first))?.0, values.len() / row_bytes(row)))
}

/// Rewords an error from packing the chunk that starts at item `first`, so that it refers to the
/// file. An index is counted from the file's first item, and lack of room means that the chunk is
/// over the size limit.
pub(crate) fn chunk_error(error: Error, first: u64) -> Error {
    match error {
        Error::OutputTooSmall { .. } => Error::misuse(format!(
            "the chunk that starts at index {first} is over the limit of 64 MiB: raise the code's order"
        )),
        other => other.counted_from(first),
    }
}
