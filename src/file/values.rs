//! Reading a file as values, unpacked on the CPU.

use std::io::{Read, Seek};
use std::ops::Range;

use super::section::damaged;
use super::{Chunk, Header, Reader};
use crate::{Element, Error, ErrorKind, Result};

/// `T` must be the header's element type. The fields of a record are returned as consecutive
/// values. If they have several types, use [`read_packed`](Self::read_packed).
impl<R: Read> Reader<R> {
    /// Unpacks the next chunk, appends its values to `values`, and returns the indices of its
    /// items. Returns `None` after the last chunk. An error leaves `values` as they were.
    ///
    /// ```
    /// # use warpbits::{ElementType, file::{Header, Reader, Writer}};
    /// # let header = Header::new("u4".parse()?, &[ElementType::U8])?.with_chunk_len(2)?;
    /// # let mut writer = Writer::new(Vec::new(), header)?;
    /// # writer.write(&[1u8, 2, 3])?;
    /// # let file = writer.finish()?;
    /// // `file` has the `u8` values 1, 2 and 3 as `u4`, in chunks of two.
    /// let (mut reader, mut values) = (Reader::new(&file[..])?, Vec::<u8>::new());
    /// assert_eq!(reader.read(&mut values)?, Some(0..2));
    /// assert_eq!(reader.read(&mut values)?, Some(2..3));
    /// assert_eq!((reader.read(&mut values)?, values), (None, vec![1, 2, 3]));
    /// # Ok::<(), warpbits::Error>(())
    /// ```
    pub fn read<T: Element>(&mut self, values: &mut Vec<T>) -> Result<Option<Range<u64>>> {
        let field_count = self.header.values_per_item::<T>()?;
        let Some(chunk) = self.read_packed()? else { return Ok(None) };
        let kept = values.len();
        self.with_sticky_error(|reader| {
            let added = (chunk.items.end - chunk.items.start) as usize * field_count;
            let byte_len = ((kept + added) * size_of::<T>()) as u64;
            values.try_reserve(added).map_err(|_| Error::OutOfMemory { byte_len })?;
            values.resize(kept + added, T::zeroed());
            reader.unpack(&chunk, &mut values[kept..]).inspect_err(|_| values.truncate(kept))
        })?;
        Ok(Some(chunk.items))
    }

    /// Unpacks and returns all the values that are left.
    pub fn read_to_end<T: Element>(&mut self) -> Result<Vec<T>> {
        let mut values = Vec::new();
        while self.read(&mut values)?.is_some() {}
        Ok(values)
    }

    fn unpack<T: Element>(&mut self, chunk: &Chunk, values: &mut [T]) -> Result<()> {
        let end_bit = crate::unpack_into(&chunk.stream, self.header.layout(), values);
        if let Err(damage) = chunk.check_end(&self.header, end_bit) {
            // Step back over the chunk, because `recover` expects the damaged chunk to be the next
            // one.
            self.progress.position.chunk -= 1;
            self.progress.item_count = chunk.items.start;
            return Err(damage);
        }
        self.header.nan_to_fill(values)
    }
}

impl Chunk {
    /// Checks the result of unpacking this chunk: `end_bit` must be the end of its stream. A fault
    /// in the data is reported as damage to the chunk, and a failure of the GPU or of memory as it
    /// is.
    pub(crate) fn check_end(&self, header: &Header, end_bit: Result<u64>) -> Result<()> {
        let reason = match end_bit {
            Ok(end_bit) if end_bit == self.stream.bit_len() => return Ok(()),
            Ok(_) => "its items end before its stream does".to_owned(),
            Err(error) if matches!(error.kind(), ErrorKind::Gpu | ErrorKind::OutOfMemory) => {
                return Err(error);
            }
            Err(error) => format!("within it, {error}"),
        };
        let chunk = self.items.start / header.chunk_len() as u64;
        Err(Error::DamagedChunk { chunk, items: self.items.clone(), reason })
    }
}

impl<R: Read + Seek> Reader<R> {
    /// Returns the values of a range of items. It reads only the trailer, the index and the chunks
    /// that hold them.
    ///
    /// ```
    /// # use warpbits::{ElementType, file::{Header, Reader, Writer}};
    /// # let header = Header::new("u4".parse()?, &[ElementType::U8])?.with_chunk_len(2)?;
    /// # let mut writer = Writer::new(Vec::new(), header)?;
    /// # writer.write(&[1u8, 2, 3])?;
    /// # let file = writer.finish()?;
    /// // `file` has the `u8` values 1, 2 and 3 as `u4`, in chunks of two.
    /// let mut reader = Reader::new(std::io::Cursor::new(file))?;
    /// assert_eq!(reader.read_range::<u8>(1..3)?, [2, 3]);
    /// # Ok::<(), warpbits::Error>(())
    /// ```
    pub fn read_range<T: Element>(&mut self, items: Range<u64>) -> Result<Vec<T>> {
        let field_count = self.header.values_per_item::<T>()?;
        self.check_range(&items)?;
        let mut values = Vec::new();
        if items.is_empty() {
            return Ok(values);
        }
        self.seek(items.start)?;
        let first = self.progress.item_count;
        while self.progress.item_count < items.end {
            if self.read(&mut values)?.is_none() {
                return Err(damaged("index", "it does not match the chunks"));
            }
        }
        values.truncate((items.end - first) as usize * field_count);
        values.drain(..(items.start - first) as usize * field_count);
        Ok(values)
    }

    /// Checks that the file has all of `items`, and returns its total number of items.
    pub(crate) fn check_range(&mut self, items: &Range<u64>) -> Result<u64> {
        let count = self.read_totals()?.item_count;
        if items.start > items.end || items.end > count {
            return Err(Error::misuse(format!("{items:?} is not a range of {count} items")));
        }
        Ok(count)
    }
}
