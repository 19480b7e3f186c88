//! Reading and writing NumPy's `.npz`, which is a zip archive of `.npy` files.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use flate2::read::DeflateDecoder;
use rawzip::path::ZipFilePath;
use rawzip::{CompressionMethod, ZipArchive, ZipArchiveWriter};

use super::binary::Binary;
use super::shared::Shared;
use super::{Description, Failure, Request, Result, keys, npy_header, quoted};

/// Deflate's longest match is 258 bytes, and takes at least two bits.
const MAX_DEFLATE_RATIO: u64 = 1032;

/// Whether `start` begins a zip archive whose first member is a `.npy` file.
pub fn is_start(start: &[u8]) -> bool {
    let name = || {
        let len = u16::from_le_bytes(*start.get(26..)?.first_chunk()?);
        start.get(30..30 + usize::from(len))
    };
    start.starts_with(b"PK\x03\x04") && name().is_some_and(|name| name.ends_with(b".npy"))
}

/// Opens the array that the request names.
pub fn open<R: Read + Seek>(
    mut input: R,
    request: Request<'_>,
) -> Result<(Binary<Member<R>>, Description)> {
    let (name, entry) = Entry::find(&mut input, request.key)?;
    let (byte_len, place) = (entry.byte_len, format!("the array {}", quoted(&name)));
    let open = || {
        entry.check(input.seek(SeekFrom::End(0))?)?;
        let mut member = Member::new(Shared::new(input), entry)?;
        let stored = npy_header::read(&mut member)?;
        let (binary, description) = Binary::stored(member, Some(byte_len), stored, request)?;
        // The checksum covers the whole member, so no byte may be left unread.
        if !description.remarks.is_empty() {
            return Err(Failure::data(format!(
                "its stated size of {byte_len} bytes is more than its shape needs"
            )));
        }
        Ok((binary, description))
    };
    open().map_err(|failure| failure.within(place))
}

/// Writes an archive with one array, whose `.npy` file comes from `write`. As in `numpy.savez`, it
/// is not compressed.
pub fn write<T>(
    output: impl Write + Send,
    key: &str,
    failure: impl Fn(io::Error) -> Failure,
    write: impl FnOnce(&mut (dyn Write + Send)) -> Result<T>,
) -> Result<T> {
    let failure = |error: rawzip::Error| match error.into_kind() {
        rawzip::ErrorKind::IO(error) => failure(error),
        other => failure(io::Error::other(other.to_string())),
    };
    let name = format!("{key}.npy");
    // The archive's writer tidies a name as a path, which would change the key.
    if ZipFilePath::from_str(&name).as_str() != name {
        return Err(Failure::usage(format!(
            "{} cannot name an array in an .npz file",
            quoted(key)
        )));
    }
    let mut archive = ZipArchiveWriter::new(output);
    let (mut entry, configuration) = archive.new_file(&name).start().map_err(failure)?;
    let mut member = configuration.wrap(&mut entry);
    let result = write(&mut member)?;
    let (_, descriptor) = member.finish().map_err(failure)?;
    entry.finish(descriptor).map_err(failure)?;
    archive.finish().map_err(failure)?;
    Ok(result)
}

/// What the archive's directory says about a member.
struct Entry {
    /// Where its bytes lie in the archive.
    stored: Range<u64>,
    method: CompressionMethod,
    is_encrypted: bool,
    byte_len: u64,
    checksum: u32,
}

impl Entry {
    /// Returns the name and the entry of the array that `key` chooses.
    fn find(input: impl Read + Seek, key: Option<&str>) -> Result<(String, Self)> {
        let damaged = |error| Failure::data(format!("the zip archive cannot be read: {error}"));
        let mut buffer = vec![0; rawzip::RECOMMENDED_BUFFER_SIZE];
        let archive = ZipArchive::from_seekable(input, &mut buffer).map_err(damaged)?;
        let (mut entries, mut names, mut found) = (archive.entries(&mut buffer), vec![], vec![]);
        while let Some(record) = entries.next_entry().map_err(damaged)? {
            let Some(name) = record.file_path().as_bytes().strip_suffix(b".npy") else { continue };
            names.push(String::from_utf8_lossy(name).into_owned());
            let entry = Self {
                stored: 0..0,
                method: record.compression_method(),
                is_encrypted: record.flags().is_encrypted(),
                byte_len: record.uncompressed_size_hint(),
                checksum: record.crc32(),
            };
            found.push((record.wayfinder(), entry));
        }
        let position = keys::choose(&names, key)?;
        let (wayfinder, entry) = found.swap_remove(position);
        let (start, end) = archive.get_entry(wayfinder).map_err(damaged)?.compressed_data_range();
        Ok((names.swap_remove(position), Self { stored: start..end, ..entry }))
    }

    /// Refuses a member that cannot be read, or whose sizes cannot be true of an archive of
    /// `file_len` bytes.
    fn check(&self, file_len: u64) -> Result<()> {
        let (stored_len, byte_len) = (self.stored.end - self.stored.start, self.byte_len);
        let is_possible = match self.method {
            _ if self.is_encrypted => return Err(Failure::data("it is encrypted")),
            CompressionMethod::STORE => byte_len == stored_len,
            CompressionMethod::DEFLATE => byte_len / MAX_DEFLATE_RATIO <= stored_len,
            other => {
                return Err(Failure::data(format!(
                    "it is compressed with {other}, and only deflate can be read"
                )));
            }
        };
        if self.stored.end > file_len {
            return Err(Failure::data(format!("its {stored_len} bytes go past the archive's end")));
        } else if !is_possible {
            return Err(Failure::data(format!(
                "its {stored_len} bytes cannot hold its stated size of {byte_len}"
            )));
        }
        Ok(())
    }
}

/// The contents of one member. Reading its last byte checks the checksum.
pub struct Member<R> {
    input: Shared<R>,
    entry: Entry,
    decoder: Decoder<io::Take<Shared<R>>>,
    byte_offset: u64,
    /// The checksum of the bytes so far, unless some were passed over.
    checksum: Option<crc32fast::Hasher>,
}

enum Decoder<R> {
    Stored(R),
    Deflated(DeflateDecoder<R>),
}

impl<R: Read + Seek> Member<R> {
    fn new(input: Shared<R>, entry: Entry) -> io::Result<Self> {
        let decoder = Self::decoder(&input, &entry, 0)?;
        Ok(Self { input, entry, decoder, byte_offset: 0, checksum: Some(Default::default()) })
    }

    /// Starts decoding at `byte_offset`, which must be 0 if the member is deflated.
    fn decoder(
        input: &Shared<R>,
        entry: &Entry,
        byte_offset: u64,
    ) -> io::Result<Decoder<io::Take<Shared<R>>>> {
        let start = entry.stored.end.min(entry.stored.start + byte_offset);
        let stored = input.at(start)?.take(entry.stored.end - start);
        Ok(match entry.method {
            CompressionMethod::DEFLATE => Decoder::Deflated(DeflateDecoder::new(stored)),
            _ => Decoder::Stored(stored),
        })
    }
}

impl<R: Read + Seek> Read for Member<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let wanted = (self.entry.byte_len - self.byte_offset).min(bytes.len() as u64) as usize;
        let len = match &mut self.decoder {
            _ if wanted == 0 => return Ok(0),
            Decoder::Stored(stored) => stored.read(&mut bytes[..wanted]),
            Decoder::Deflated(decoder) => decoder.read(&mut bytes[..wanted]),
        }?;
        self.byte_offset += len as u64;
        self.checksum.iter_mut().for_each(|checksum| checksum.update(&bytes[..len]));
        let checksum = self.checksum.take_if(|_| self.byte_offset == self.entry.byte_len);
        if checksum.is_some_and(|checksum| checksum.finalize() != self.entry.checksum) {
            return Err(io::Error::other("the array is damaged: its checksum is wrong"));
        }
        Ok(len)
    }
}

impl<R: Read + Seek> Seek for Member<R> {
    /// Only offsets from the start are taken. In a deflated member it decodes up to the offset.
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        let SeekFrom::Start(target) = position else {
            return Err(io::ErrorKind::Unsupported.into());
        };
        if target < self.byte_offset {
            self.decoder = Self::decoder(&self.input, &self.entry, 0)?;
            (self.byte_offset, self.checksum) = (0, Some(Default::default()));
        }
        // A short way is read, which keeps the checksum when a second pass skips the header.
        let distance = target - self.byte_offset;
        if distance > 1 << 20 && matches!(self.decoder, Decoder::Stored(_)) {
            self.decoder = Self::decoder(&self.input, &self.entry, target)?;
            (self.byte_offset, self.checksum) = (target.min(self.entry.byte_len), None);
        } else {
            io::copy(&mut self.by_ref().take(distance), &mut io::sink())?;
        }
        Ok(self.byte_offset)
    }
}
