//! Packing and unpacking many arrays in one call, shared among the cores.
//!
//! Each array's stream is the one that [`pack`](crate::pack) gives, and decodes alone. Each array has
//! its own result, so one that fails does not stop the others. A call fails as a whole only if its
//! arguments are wrong. `docs/batches.md` has the details, and the same calls for a GPU.
//!
//! ```
//! use warpbits::batch;
//!
//! let (pages, layout) = ([vec![1u8, 2, 3], vec![16], vec![]], "u4".parse()?);
//! let (mut bytes, mut offsets) = ([0; 16], [0; 4]);
//! let results = batch::pack_end_to_end(&pages, &layout, &mut bytes, &mut offsets)?;
//! assert_eq!((&results[0], results[1].is_err(), &results[2]), (&Ok(12), true, &Ok(0)));
//!
//! let mut first = [[0u8; 3]];
//! batch::unpack_into(&[&bytes[..offsets[1] as usize]], &layout, &mut first)?;
//! assert_eq!(first, [[1, 2, 3]]);
//! # Ok::<(), warpbits::Error>(())
//! ```

use super::pack::{pack_rows, pack_rows_into};
use super::shared::tasks::threads;
use super::shared::tuning::BATCH_TASK_BYTES;
use super::unpack::unpack_rows;
use crate::error::expect_len;
use crate::layout::fixed::record::row_alignment;
use crate::stream::NewStream;
use crate::{Element, ElementType, Error, Format, Layout, Output, Result, Rows, RowsMut, Stream};

/// Packs each of `arrays` into its own output, and gives each stream's length in bits.
pub fn pack_into<T: Element>(
    arrays: &[impl AsRef<[T]>],
    layout: &Layout,
    outputs: &mut [impl AsMut<[u8]>],
) -> Result<Vec<Result<u64>>> {
    Batch::new(layout, &[T::TYPE])?
        .pack_into(&as_bytes(arrays), outputs.iter_mut().map(AsMut::as_mut).collect())
}

/// Packs `arrays` into one output, one after another, and gives each stream's length in bits.
///
/// Each stream starts on a multiple of 4 bytes, as a GPU needs it to, and zeros fill the gaps.
/// `byte_offsets` has one more entry than there are arrays. It receives the offset of each stream,
/// and then the end. That end is the size that the output needs, even if it was too small.
pub fn pack_end_to_end<T: Element>(
    arrays: &[impl AsRef<[T]>],
    layout: &Layout,
    output: &mut [u8],
    byte_offsets: &mut [u64],
) -> Result<Vec<Result<u64>>> {
    Batch::new(layout, &[T::TYPE])?.pack_end_to_end(&as_bytes(arrays), output, byte_offsets)
}

/// Fills each of `arrays` from its own stream, and gives the bit at which each array's values ended.
/// The values of an array that has failed are unspecified.
pub fn unpack_into<T: Element>(
    streams: &[impl AsRef<[u8]>],
    layout: &Layout,
    arrays: &mut [impl AsMut<[T]>],
) -> Result<Vec<Result<u64>>> {
    let streams: Vec<_> = streams.iter().map(AsRef::as_ref).collect();
    let arrays = arrays.iter_mut().map(|array| bytemuck::cast_slice_mut(array.as_mut()));
    Batch::new(layout, &[T::TYPE])?.unpack_into(&streams, arrays.collect())
}

fn as_bytes<T: Element>(arrays: &[impl AsRef<[T]>]) -> Vec<&[u8]> {
    arrays.iter().map(|array| bytemuck::cast_slice(array.as_ref())).collect()
}

/// The calls of this module, for element types that are chosen at run time. Each array is given as
/// its bytes. One that is misaligned, or is not a whole number of items, fails alone.
#[derive(Clone, Copy, Debug)]
pub struct Batch<'a> {
    format: Format<'a>,
    /// The element type of each field.
    row: &'a [ElementType],
}

impl<'a> Batch<'a> {
    /// `elements` has one type for all of the layout's fields, or one for each. It fails if they do
    /// not suit the layout.
    pub fn new(layout: &'a Layout, elements: &'a [ElementType]) -> Result<Self> {
        let (format, (row, _)) = (layout.into(), Format::from(layout).match_rows(elements, 0)?);
        layout.fields().zip(row).try_for_each(|(field, &element)| field.check_element(element))?;
        Ok(Self { format, row })
    }

    /// As [`pack_into`].
    pub fn pack_into(&self, arrays: &[&[u8]], outputs: Vec<&mut [u8]>) -> Result<Vec<Result<u64>>> {
        expect_len("outputs", arrays.len(), outputs.len())?;
        let jobs =
            arrays.iter().zip(outputs).map(|(&array, output)| (array.len(), (array, output)));
        Ok(share_out(jobs, |(array, output)| {
            pack_rows_into(self.rows(array)?, self.format, Output::new(output))
        }))
    }

    /// As [`pack_end_to_end`].
    pub fn pack_end_to_end(
        &self,
        arrays: &[&[u8]],
        output: &mut [u8],
        byte_offsets: &mut [u64],
    ) -> Result<Vec<Result<u64>>> {
        expect_len("offsets", arrays.len() + 1, byte_offsets.len())?;
        // A stream's place is known only once all before it are packed, so they are copied there.
        let (streams, mut end) = (self.pack(arrays), 0);
        let mut rest = output.as_chunks_mut::<4>().0;
        let jobs = streams.into_iter().zip(&mut *byte_offsets).map(|(stream, offset)| {
            let word_len = stream.as_ref().map_or(0, |stream| stream.as_bytes().len().div_ceil(4));
            (*offset, end) = (end, end + 4 * word_len as u64);
            let words = rest.split_off_mut(..word_len.min(rest.len())).unwrap_or_default();
            (4 * word_len, (stream, words.as_flattened_mut()))
        });
        let results = share_out(jobs, |(stream, place)| copy_to_place(&stream?, place));
        byte_offsets[arrays.len()] = end;
        Ok(results)
    }

    /// As [`unpack_into`].
    pub fn unpack_into(
        &self,
        streams: &[&[u8]],
        arrays: Vec<&mut [u8]>,
    ) -> Result<Vec<Result<u64>>> {
        expect_len("streams", arrays.len(), streams.len())?;
        let jobs =
            streams.iter().zip(arrays).map(|(&stream, array)| (array.len(), (stream, array)));
        Ok(share_out(jobs, |(stream, array)| {
            self.rows(array)?;
            unpack_rows(stream.into(), self.format, RowsMut::new(array, self.row))
        }))
    }

    /// Packs each array into a new stream.
    pub(crate) fn pack(&self, arrays: &[&[u8]]) -> Vec<Result<Stream>> {
        let jobs = arrays.iter().map(|&array| (array.len(), array));
        share_out(jobs, |array| {
            Ok(pack_rows(self.rows(array)?, self.format, NewStream::new(None))?.0)
        })
    }

    fn rows<'r>(&'r self, array: &'r [u8]) -> Result<Rows<'r>> {
        self.format.match_rows(self.row, array.len())?;
        if !array.is_empty() && !array.as_ptr().addr().is_multiple_of(row_alignment(self.row)) {
            return Err(Error::misuse("the array is not aligned for its elements"));
        }
        Ok(Rows::new(array, self.row))
    }
}

fn copy_to_place(stream: &Stream, place: &mut [u8]) -> Result<u64> {
    let capacity_bits = 8 * place.len() as u64;
    let too_small = Error::OutputTooSmall { needed_bits: stream.bit_len(), capacity_bits };
    let (bytes, gap) = place.split_at_mut_checked(stream.as_bytes().len()).ok_or(too_small)?;
    bytes.copy_from_slice(stream.as_bytes());
    gap.fill(0);
    Ok(stream.bit_len())
}

/// Does `work` on each job, and returns the results in order. Each job comes with its size in bytes.
/// Small jobs are grouped, so that a thread takes enough at a time to be worth waking.
fn share_out<J: Send, R: Send>(
    jobs: impl Iterator<Item = (usize, J)>,
    work: impl Fn(J) -> R + Sync,
) -> Vec<R> {
    /// Even an empty array takes about as long as this many bytes do.
    const CALL_BYTES: usize = 1024;
    let (mut groups, mut group, mut group_bytes) = (Vec::new(), Vec::new(), 0);
    for (byte_len, job) in jobs {
        group.push(job);
        group_bytes += byte_len + CALL_BYTES;
        if group_bytes >= BATCH_TASK_BYTES {
            groups.push(std::mem::take(&mut group));
            group_bytes = 0;
        }
    }
    groups.extend((!group.is_empty()).then_some(group));
    let mut results = Vec::new();
    threads::map(
        groups.into_iter(),
        |group| Vec::from_iter(group.into_iter().map(&work)),
        |group| results.extend(group),
    );
    results
}
