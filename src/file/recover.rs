//! Finding the next sound section after damage.

use std::io::Read;

use super::Reader;
use super::header::MAX_ITEMS;
use super::ledger::{Ledger, Place, TRAILER_BYTES};
use super::reader::Stage;
use super::section::{HEAD_BYTES, Head, Tag};
use crate::{Error, Result};

const WINDOW_BYTES: usize = 64 << 10;

impl<R: Read> Reader<R> {
    /// Moves on after [`Error::DamagedChunk`] or [`Error::InvalidFile`], to the next chunk that has
    /// a sound head, or else to the end. Its `items` show what was lost. Any other error stays, and
    /// is returned.
    ///
    /// It needs no index and no seeking, so it also works on a file that is cut short or has lost
    /// or gained bytes.
    ///
    /// ```
    /// # use warpbits::{ElementType, file::{Header, Reader, Writer}};
    /// # let header = Header::new("u4".parse()?, &[ElementType::U8])?.with_chunk_len(2)?;
    /// # let mut writer = Writer::new(Vec::new(), header)?;
    /// # writer.write(&[1u8, 2, 3])?;
    /// # let mut file = writer.finish()?;
    /// // `file` has the `u8` values 1, 2 and 3 as `u4`, in chunks of two.
    /// let first_chunk = file.windows(4).position(|tag| tag == b"DATA").unwrap();
    /// file[first_chunk + 32] ^= 1;
    ///
    /// let (mut reader, mut values) = (Reader::new(&file[..])?, Vec::<u8>::new());
    /// assert!(reader.read(&mut values).is_err());
    /// reader.recover()?;
    /// assert_eq!((reader.read(&mut values)?, values), (Some(2..3), vec![3]));
    /// # Ok::<(), warpbits::Error>(())
    /// ```
    pub fn recover(&mut self) -> Result<()> {
        match self.failure {
            None => return Ok(()),
            Some(Error::DamagedChunk { .. } | Error::InvalidFile { .. }) => self.failure = None,
            Some(_) => {}
        }
        self.guard(|reader| {
            let found = if reader.stage == Stage::End { None } else { reader.search()? };
            let Some(Head { tag, chunk, .. }) = found else {
                reader.stage = Stage::End;
                return Ok(());
            };
            let place = Place { chunk, ..reader.ledger.place };
            reader.ledger = Ledger::from_place(place, chunk * reader.header.chunk_len() as u64);
            reader.stage = if tag == Tag::TRAILER { Stage::Trailer } else { Stage::Chunks };
            Ok(())
        })
    }

    /// Stops before the head of a later chunk's section, or before a trailer that ends the input.
    ///
    /// A payload can hold a whole file of its own. Its heads fail unless it has the same header,
    /// and then their numbers are no higher than that of the chunk which holds them.
    fn search(&mut self) -> Result<Option<Head>> {
        let (key, damaged) = (self.key, self.ledger.place.chunk);
        let last = MAX_ITEMS.div_ceil(self.header.chunk_len() as u64);
        // A short look first keeps the cost of each search in step with the bytes that it passes.
        let mut window = 4 * TRAILER_BYTES;
        loop {
            let bytes = self.input.peek(window)?;
            let is_last = bytes.len() < window;
            let starts =
                bytes.len().saturating_sub(if is_last { HEAD_BYTES - 1 } else { TRAILER_BYTES });
            let found = (0..starts).find_map(|start| {
                let head = Head::parse(&bytes[start..], key).filter(|head| head.chunk <= last)?;
                let resumes = match head.tag {
                    Tag::TRAILER => head.chunk >= damaged && bytes.len() - start == TRAILER_BYTES,
                    Tag::HEADER | Tag::CODE | Tag::INDEX => false,
                    _ => head.chunk > damaged,
                };
                resumes.then_some((start, head))
            });
            self.input.consume(found.map_or(starts, |(start, _)| start));
            if found.is_some() || is_last {
                return Ok(found.map(|(_, head)| head));
            }
            window = (2 * window).min(WINDOW_BYTES);
        }
    }
}
