//! Packing one chunk's values on the CPU.

use super::Header;
use super::section::MAX_CHUNK_BITS;
use crate::cpu::pack::pack_rows;
use crate::layout::fixed::record::{row_alignment, row_bytes};
use crate::stream::NewStream;
use crate::{Error, Result, Rows, RowsMut, Stream};

/// Returns the chunk's stream and its count. `values` have the header's one element type. Errors
/// count from `first`, the index in the file of the chunk's first item.
pub(super) fn pack_chunk(header: &Header, values: &[u8], first: u64) -> Result<(Stream, usize)> {
    let (row, mut values) = (header.elements(), values);
    let mut copy: Vec<u64>;
    if header.fill.is_some() || !values.as_ptr().addr().is_multiple_of(row_alignment(row)) {
        copy = bytemuck::pod_collect_to_vec(values);
        let aligned = &mut bytemuck::cast_slice_mut(&mut copy)[..values.len()];
        header.fill_to_nan(RowsMut::new(aligned, row))?;
        values = aligned;
    }
    let target = NewStream { max_bits: MAX_CHUNK_BITS, ..NewStream::new(None) };
    let packed = pack_rows(Rows::new(values, row), header.layout().into(), target);
    Ok((packed.map_err(|error| chunk_error(error, first))?.0, values.len() / row_bytes(row)))
}

/// Puts an error from packing a chunk in the file's terms. The chunk starts at item `first`.
pub(crate) fn chunk_error(error: Error, first: u64) -> Error {
    match error {
        Error::OutputTooSmall { .. } => Error::misuse(format!(
            "the chunk that starts at index {first} is over the limit of 64 MiB: raise the code's order"
        )),
        other => other.counted_from(first),
    }
}
