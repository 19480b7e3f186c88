//! Recovering from damage, by searching for the next intact section.

use std::io::Read;

use super::Reader;
use super::progress::{Position, Progress, TRAILER_BYTES};
use super::reader::Stage;
use super::section::{HEAD_BYTES, Head, Tag};
use crate::layout::shape::MAX_ITEMS;
use crate::{Error, Result};

/// The most bytes that the search peeks at in one step.
const WINDOW_BYTES: usize = 64 << 10;

impl<R: Read> Reader<R> {
    /// Skips past the damage after [`Error::DamagedChunk`] or [`Error::InvalidFile`]. Reading
    /// resumes at the next chunk that has an intact head, whose `items` show what was lost, or else
    /// at the end of the file. Any other error cannot be recovered from, and is returned again.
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
        self.with_sticky_error(|reader| {
            let found = if reader.stage == Stage::End { None } else { reader.search()? };
            let Some(Head { tag, chunk, .. }) = found else {
                reader.stage = Stage::End;
                return Ok(());
            };
            let position = Position { chunk, ..reader.progress.position };
            reader.progress =
                Progress::from_position(position, chunk * reader.header.chunk_len() as u64);
            reader.stage = if tag == Tag::TRAILER { Stage::Trailer } else { Stage::Chunks };
            Ok(())
        })
    }

    /// Searches byte by byte for a place to resume, and stops just before it. That is an intact
    /// head which belongs to a later chunk, or a trailer that ends the input.
    ///
    /// A chunk's data can itself contain a whole `.wb` file, but that does not mislead the search.
    /// The inner file's heads fail their CRCs unless it has the same header, and in that case their
    /// chunk numbers are no higher than that of the chunk which holds them.
    fn search(&mut self) -> Result<Option<Head>> {
        let (crc_seed, damaged) = (self.crc_seed, self.progress.position.chunk);
        let last = MAX_ITEMS.div_ceil(self.header.chunk_len() as u64);
        // The window starts small and doubles, so that the cost of a search is proportional to the
        // bytes that it skips.
        let mut window = 4 * TRAILER_BYTES;
        loop {
            let bytes = self.input.peek(window)?;
            let is_last = bytes.len() < window;
            let starts =
                bytes.len().saturating_sub(if is_last { HEAD_BYTES - 1 } else { TRAILER_BYTES });
            let found = (0..starts).find_map(|start| {
                let head =
                    Head::parse(&bytes[start..], crc_seed).filter(|head| head.chunk <= last)?;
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
