//! Packs and unpacks a batch on one GPU. The data may be on the host or on any GPU.

use super::lender;
use super::memory::{Allocation, Span};
use super::session::readable_in_place;
use crate::array::bytes::{Bytes, BytesMut, StreamBytes};
use crate::file::Header;
use crate::gpu::raw::{Array, BatchCall, Direction, Outcome, Regions};
use crate::gpu::{BatchLauncher, Gpu};
use crate::layout::fixed::record::{row_alignment, row_bytes};
use crate::{Result, code_index_len};

/// Arrays that start on a multiple of this many bytes get the widest loads and stores.
const ARRAY_ALIGNMENT: u64 = 128;

/// Packs each array into its own stream. For each, it returns the stream's words, its length in
/// bits and its index. The index is empty unless the layout has a variable-length code.
pub(crate) fn pack(
    ordinal: usize,
    header: &Header,
    arrays: &[Bytes<'_>],
) -> Result<Vec<Result<(Allocation, u64, Allocation)>>> {
    let (layout, row) = (header.layout(), header.elements());
    let launcher = BatchLauncher::new(ordinal, Direction::Pack, row, layout)?;
    let item_counts = || arrays.iter().map(|array| array.len() / row_bytes(row));
    let index_bytes = |count| if layout.has_code() { 8 * code_index_len(count) as u64 } else { 0 };
    let indexes = Allocation::parts(ordinal, &Vec::from_iter(item_counts().map(index_bytes)), 8)?;
    let values = Table::of_copies(ordinal, arrays, row_alignment(row))?;
    let index_table = Table::new(ordinal, indexes.iter().map(Allocation::span))?;
    let offsets = Allocation::zeros(ordinal, 8 * (arrays.len() as u64 + 1))?;

    let write = |byte_len: u64| -> Result<_> {
        let words = Allocation::zeros(ordinal, byte_len)?;
        let call = BatchCall {
            streams: Regions { base: words.span().address(), byte_len, ..Regions::default() },
            stream_offsets: offsets.span().address(),
            indexes: index_table.regions(),
            ..values.as_values()
        };
        let results = launch(ordinal, &launcher, call)?;
        Ok((words, results, Bytes::Gpu(offsets.span()).to_vec::<u64>()?))
    };
    // The first attempt allocates the worst case, capped at about twice the size of the values,
    // because the worst case of a variable-length code can be far larger. If that is too small the
    // batch is packed again. If it is too large the streams move to a buffer of the exact size.
    let likely_bytes = |count| {
        (layout.max_bits(row[0], count).div_ceil(32) * 4)
            .min(2 * (count * row_bytes(row)) as u64 + 8)
    };
    let (mut words, mut results, mut ends) = write(item_counts().map(likely_bytes).sum())?;
    let end = ends[arrays.len()];
    if end > words.span().len() as u64 {
        (words, results, ends) = write(end)?;
    }
    let words = words.shrunk_to(end)?;
    let parts = results.into_iter().zip(ends.windows(2)).zip(indexes);
    Ok(parts
        .map(|((bit_len, ends), index)| {
            bit_len.map(|bit_len| (words.part(ends[0]..ends[1]), bit_len, index))
        })
        .collect())
}

/// Allocates an array for each of `byte_lens`, all in one piece of memory.
pub(crate) fn allocate(ordinal: usize, byte_lens: &[u64]) -> Result<Vec<Allocation>> {
    Allocation::parts(ordinal, byte_lens, ARRAY_ALIGNMENT)
}

/// Unpacks each stream into its array, which must be on this GPU and may be written. Returns, for
/// each, the bit at which its values ended or the reason why it failed.
pub(crate) fn unpack(
    ordinal: usize,
    header: &Header,
    streams: &[StreamBytes<'_>],
    arrays: &[Span<'_>],
) -> Result<Vec<Result<u64>>> {
    let launcher =
        BatchLauncher::new(ordinal, Direction::Unpack, header.elements(), header.layout())?;
    let values = Table::new(ordinal, arrays.iter().copied())?;
    let words =
        Table::of_copies(ordinal, &Vec::from_iter(streams.iter().map(|stream| stream.bytes)), 4)?;
    let indexes =
        Table::of_copies(ordinal, &Vec::from_iter(streams.iter().map(|stream| stream.index)), 8)?;
    let call =
        BatchCall { streams: words.regions(), indexes: indexes.regions(), ..values.as_values() };
    launch(ordinal, &launcher, call)
}

/// Allocates the scratch and the outcomes for `call`, launches it, and waits for each array's
/// result.
fn launch(
    ordinal: usize,
    launcher: &BatchLauncher,
    mut call: BatchCall,
) -> Result<Vec<Result<u64>>> {
    let len = launcher.scratch_len(call.count, call.max_value_bytes);
    let scratch = Allocation::new(ordinal, 8 * len as u64)?;
    let outcomes = Allocation::zeros(ordinal, (call.count * size_of::<Outcome>()) as u64)?;
    (call.scratch, call.outcomes) =
        (Array { address: scratch.span().address(), len }, outcomes.span().address());
    // SAFETY: the CUDA stream belongs to the primary context. All the memory stays borrowed or
    // owned until the download below has waited for the kernels. No two regions that are written
    // overlap.
    let launched = lender::enqueue(Gpu::shared(ordinal)?, |stream| unsafe {
        launcher.launch(stream.cast(), &call)
    });
    let outcomes = Bytes::Gpu(outcomes.span()).to_vec::<Outcome>();
    Ok(launched.and(outcomes)?.iter().map(Outcome::result).collect())
}

/// A table in GPU memory with an address and a byte length for each array of a batch. It can
/// describe their values, their streams or their indexes.
struct Table {
    /// All the addresses, and then all the lengths.
    entries: Allocation,
    count: usize,
    total_bytes: u64,
    /// Keeps alive any copies that the entries point to.
    _copies: Vec<Allocation>,
}

impl Table {
    /// Uploads the addresses and the lengths of `spans`.
    fn new<'a>(ordinal: usize, spans: impl Iterator<Item = Span<'a>>) -> Result<Self> {
        let (addresses, byte_lens): (Vec<u64>, Vec<u64>) =
            spans.map(|span| (span.address(), span.len() as u64)).unzip();
        let (count, total_bytes) = (byte_lens.len(), byte_lens.iter().sum());
        let entries = Allocation::new(ordinal, 16 * count as u64)?;
        entries.span().upload(bytemuck::cast_slice(&[addresses, byte_lens].concat()))?;
        Ok(Self { entries, count, total_bytes, _copies: Vec::new() })
    }

    /// Makes the table for `pieces`. Any that is misaligned or on another device is first copied to
    /// this GPU, and its entry points to the copy.
    fn of_copies(ordinal: usize, pieces: &[Bytes<'_>], alignment: usize) -> Result<Self> {
        let copied_bytes = |piece: &Bytes<'_>| {
            readable_in_place(*piece, alignment, ordinal).map_or(piece.len() as u64, |_| 0)
        };
        let copies = Allocation::parts(
            ordinal,
            &Vec::from_iter(pieces.iter().map(copied_bytes)),
            ARRAY_ALIGNMENT,
        )?;
        let mut spans = Vec::new();
        for (piece, copy) in pieces.iter().zip(&copies) {
            spans.push(match readable_in_place(*piece, alignment, ordinal) {
                Some(span) => span,
                None => piece.copy_to(BytesMut::Gpu(copy.span())).map(|()| copy.span())?,
            });
        }
        let table = Self::new(ordinal, spans.into_iter())?;
        Ok(Self { _copies: copies, ..table })
    }

    fn regions(&self) -> Regions {
        let addresses = self.entries.span().address();
        Regions::at_addresses(addresses, addresses + 8 * self.count as u64)
    }

    /// Returns a call that has this table as its values. The caller must fill in the other members.
    fn as_values(&self) -> BatchCall {
        BatchCall {
            count: self.count,
            max_value_bytes: self.total_bytes,
            values: self.regions(),
            ..BatchCall::default()
        }
    }
}
