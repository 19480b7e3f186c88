//! The crate's one error type.

use std::io;
use std::ops::Range;
use std::path::Path;

use crate::ElementType;

/// The result of any fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
///
/// When an input has several faults, every back end reports the same one. Arguments are checked
/// first, then segments, then widths, then the size of the stream, and then values. Among faults of
/// one kind, the one with the lowest index is reported. The size of a variable-length code depends
/// on its values, so there a fault of size and a fault of a value may come in either order.
///
/// ```
/// use warpbits::Error;
///
/// let outcome = warpbits::pack(&[7u8, 8], &"u3".parse()?);
/// assert!(matches!(outcome, Err(Error::ValueDoesNotFit { index: 1, .. })));
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A layout, or one of its options, is malformed or out of range.
    #[error("invalid `{part}`: {reason}")]
    #[non_exhaustive]
    InvalidLayout {
        /// The text at fault.
        part: String,
        /// What is wrong with it, and a valid form.
        reason: String,
    },

    /// A valid layout cannot be used with this element type.
    #[error("`{field}` cannot be used with {element} elements: {reason}")]
    #[non_exhaustive]
    UnsuitableElement {
        /// The layout's field that cannot be used.
        field: String,
        /// The element type that it was given.
        element: ElementType,
        /// Why the two do not go together.
        reason: String,
    },

    /// Two arrays that go together have different lengths.
    #[error("expected {expected} {what}, but found {found}")]
    #[non_exhaustive]
    LengthMismatch {
        /// What was counted.
        what: &'static str,
        /// The length that the other arguments call for.
        expected: u64,
        /// The length given.
        found: u64,
    },

    /// A segment ends before it starts, or the segments do not cover the items exactly.
    #[error("segment {index} ends at the wrong item: ends must never fall, and stop at the count")]
    #[non_exhaustive]
    InvalidSegment {
        /// The first such segment.
        index: u64,
    },

    /// The segment offsets given for JPEG byte stuffing are not ones that writing the scan could
    /// have produced.
    #[error(
        "segment offset {index} is misplaced: offsets must lie on bytes, never fall, and go from \
         0 to the scan's end"
    )]
    #[non_exhaustive]
    InvalidOffset {
        /// The first such offset.
        index: u64,
    },

    /// A width given for one value is wider than its element.
    #[error("the width at index {index} is over the limit of {limit} bits")]
    #[non_exhaustive]
    WidthOverLimit {
        /// The first such item.
        index: u64,
        /// The largest width allowed.
        limit: u32,
    },

    /// The output cannot hold the stream.
    #[error("the output holds {capacity_bits} bits, but {needed_bits} are needed")]
    #[non_exhaustive]
    OutputTooSmall {
        /// Where the stream would end, counted from its bit 0.
        needed_bits: u64,
        /// The size of the output.
        capacity_bits: u64,
    },

    /// The stream ends before the last field does.
    #[error("the stream has {present_bits} bits, but {needed_bits} are needed")]
    #[non_exhaustive]
    StreamTooShort {
        /// Where the read would end, counted from the stream's bit 0.
        needed_bits: u64,
        /// The length of the stream.
        present_bits: u64,
    },

    /// A value does not fit its field or, when unpacking, a field does not fit the element type.
    #[error("the value at index {index} does not fit")]
    #[non_exhaustive]
    ValueDoesNotFit {
        /// The first such item.
        index: u64,
    },

    /// The host has no memory for the result.
    #[error("cannot allocate {byte_len} bytes")]
    #[non_exhaustive]
    OutOfMemory {
        /// The size asked for.
        byte_len: u64,
    },

    /// A GPU call was given more items than it was set up for.
    #[error("{len} items are more than the {max_len} that were set up for")]
    #[non_exhaustive]
    TooManyItems {
        /// The items given.
        len: u64,
        /// The `max_len` given at set-up.
        max_len: u64,
    },

    /// A call or a kernel broke a rule of the API.
    #[error("{reason}")]
    #[non_exhaustive]
    Misuse {
        /// The rule, and what to change.
        reason: String,
    },

    /// An index does not belong to the stream that it was given with.
    #[error("the index does not match its stream near item {index}")]
    #[non_exhaustive]
    IndexMismatch {
        /// The first item of the first tile whose offset in the index is wrong.
        index: u64,
    },

    /// A table or a list of lengths does not make a prefix code.
    #[error("not a usable prefix code: {reason}")]
    #[non_exhaustive]
    InvalidPrefixCode {
        /// The symbols at fault, and why.
        reason: String,
    },

    /// A value's symbol has no codeword in the prefix code.
    #[error("the value at index {index} has no codeword in the prefix code")]
    #[non_exhaustive]
    NoCodeword {
        /// The first such item.
        index: u64,
    },

    /// A value's Rice code would start with more than 2^24 zeros.
    #[error("the Rice code of the value at index {index} has over 2^24 zeros: raise the order")]
    #[non_exhaustive]
    CodeTooLong {
        /// The first such item.
        index: u64,
    },

    /// The stream's next bits match no codeword, or start with more zeros than any code has.
    #[error("the bits at index {index} are not a code: no codeword fits, or zeros run on too long")]
    #[non_exhaustive]
    InvalidCode {
        /// The item that was being read.
        index: u64,
    },

    /// The stream ends before a variable-length code does.
    #[error("the stream ends inside the code at index {index}")]
    #[non_exhaustive]
    EndsInsideCode {
        /// The item that was being read.
        index: u64,
    },

    /// A frame of an adaptive stream, or a tile of a compact one, is not one that the format allows.
    #[error("the adaptive stream is damaged in the frame or tile that starts at index {index}")]
    #[non_exhaustive]
    DamagedFrame {
        /// The frame's first item.
        index: u64,
    },

    /// An adaptive stream holds fewer values than were asked for.
    #[error("the adaptive stream ends after {present} values")]
    #[non_exhaustive]
    TooFewValues {
        /// How many values there are, from the start of the read to the end of the stream's short
        /// frame.
        present: u64,
    },

    /// The reader or the writer under a `.wb` file failed.
    #[error("{message}")]
    #[non_exhaustive]
    Io {
        /// The kind of the [`io::Error`].
        kind: io::ErrorKind,
        /// Its text.
        message: String,
    },

    /// The input is not a `.wb` file, or is damaged outside its chunks.
    #[error("{reason}")]
    #[non_exhaustive]
    InvalidFile {
        /// The part at fault, and what is wrong with it.
        reason: String,
    },

    /// A chunk of a `.wb` file is damaged or missing. The other chunks may be intact.
    #[error("chunk {chunk} (items {items:?}) is damaged: {reason}")]
    #[non_exhaustive]
    DamagedChunk {
        /// The chunk's number, counted from 0.
        chunk: u64,
        /// The chunk's items. If their count is lost too, these are all that it could have held.
        items: Range<u64>,
        /// What is wrong with it.
        reason: String,
    },

    /// A `.wb` file uses something that this release does not know.
    #[error("the file needs a newer warpbits: it has {feature}")]
    #[non_exhaustive]
    NewerFile {
        /// The name of the unknown version, section, key or value.
        feature: String,
    },

    /// There is no GPU to use: no driver, no such device, or one that is too old.
    #[error("no usable GPU: {reason}")]
    #[non_exhaustive]
    NoGpu {
        /// What is missing.
        reason: String,
    },

    /// A kernel must be compiled, and there is no NVRTC that suits the driver.
    #[error(
        "NVRTC is needed to compile a kernel and {reason}; set CUDA_HOME to the toolkit or \
         WARPBITS_NVRTC to the library (tried {tried})"
    )]
    #[non_exhaustive]
    NoCompiler {
        /// Says that none was found, or why the one that was found cannot be used.
        reason: String,
        /// The places that were searched.
        tried: String,
    },

    /// CUDA source did not compile.
    #[error("the kernel did not compile:\n{log}")]
    #[non_exhaustive]
    Compile {
        /// The compiler's messages.
        log: String,
    },

    /// A call to the CUDA driver failed.
    #[error("the CUDA driver reports {name}")]
    #[non_exhaustive]
    Driver {
        /// The `CUresult`.
        code: u32,
        /// Its name, such as `CUDA_ERROR_OUT_OF_MEMORY`.
        name: String,
    },
}

/// The broad cause of an [`Error`], for callers that handle a few cases, and for bindings that map
/// them to status codes or exceptions.
///
/// ```
/// let error = warpbits::pack(&[7u8, 8], &"u3".parse()?).unwrap_err();
/// assert_eq!((error.kind(), error.index()), (warpbits::ErrorKind::InvalidValue, Some(1)));
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A layout or some other argument is wrong, whatever the data.
    InvalidArgument,
    /// The layout cannot be used with this element type.
    UnsuitableElement,
    /// A value cannot be written in the layout, or a field does not fit the element type.
    InvalidValue,
    /// The output has too little room.
    OutputTooSmall,
    /// A stream or a file is damaged or cut short, or needs a newer release.
    InvalidData,
    /// Reading or writing a file failed.
    Io,
    /// The host or the GPU has too little memory.
    OutOfMemory,
    /// There is no usable GPU or compiler, or CUDA has failed.
    Gpu,
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io { kind: error.kind(), message: error.to_string() }
    }
}

impl Error {
    /// Returns the broad cause of this error.
    pub fn kind(&self) -> ErrorKind {
        /// `CUDA_ERROR_OUT_OF_MEMORY`.
        const GPU_OUT_OF_MEMORY: u32 = 2;
        match self {
            Self::InvalidLayout { .. }
            | Self::LengthMismatch { .. }
            | Self::InvalidSegment { .. }
            | Self::InvalidOffset { .. }
            | Self::WidthOverLimit { .. }
            | Self::TooManyItems { .. }
            | Self::InvalidPrefixCode { .. }
            | Self::Misuse { .. } => ErrorKind::InvalidArgument,
            Self::UnsuitableElement { .. } => ErrorKind::UnsuitableElement,
            Self::ValueDoesNotFit { .. } | Self::NoCodeword { .. } | Self::CodeTooLong { .. } => {
                ErrorKind::InvalidValue
            }
            Self::OutputTooSmall { .. } => ErrorKind::OutputTooSmall,
            Self::StreamTooShort { .. }
            | Self::IndexMismatch { .. }
            | Self::InvalidCode { .. }
            | Self::EndsInsideCode { .. }
            | Self::DamagedFrame { .. }
            | Self::TooFewValues { .. }
            | Self::InvalidFile { .. }
            | Self::DamagedChunk { .. }
            | Self::NewerFile { .. } => ErrorKind::InvalidData,
            Self::Io { .. } => ErrorKind::Io,
            Self::OutOfMemory { .. } | Self::Driver { code: GPU_OUT_OF_MEMORY, .. } => {
                ErrorKind::OutOfMemory
            }
            Self::NoGpu { .. }
            | Self::NoCompiler { .. }
            | Self::Compile { .. }
            | Self::Driver { .. } => ErrorKind::Gpu,
        }
    }

    /// Returns the index of the item at fault, if the error concerns one. For a damaged frame or
    /// chunk, that is its first item. For a stream that ends early, it is the first missing item.
    pub fn index(&self) -> Option<u64> {
        match self {
            Self::DamagedChunk { items, .. } => Some(items.start),
            other => other.clone().index_mut().copied(),
        }
    }

    /// Adds `first` to the error's item index. It is for a call that worked on part of a larger
    /// array, starting at item `first`.
    pub(crate) fn counted_from(mut self, first: u64) -> Self {
        self.index_mut().into_iter().for_each(|index| *index += first);
        self
    }

    fn index_mut(&mut self) -> Option<&mut u64> {
        match self {
            Self::WidthOverLimit { index, .. }
            | Self::ValueDoesNotFit { index }
            | Self::NoCodeword { index }
            | Self::CodeTooLong { index }
            | Self::IndexMismatch { index }
            | Self::InvalidCode { index }
            | Self::EndsInsideCode { index }
            | Self::DamagedFrame { index }
            | Self::TooFewValues { present: index } => Some(index),
            _ => None,
        }
    }

    /// Puts the file's name at the start of an I/O error's message. Other errors are unchanged.
    pub(crate) fn in_file(self, path: &Path) -> Self {
        let Self::Io { kind, message } = self else { return self };
        Self::Io { kind, message: format!("{}: {message}", path.display()) }
    }

    pub(crate) fn misuse(reason: impl Into<String>) -> Self {
        Self::Misuse { reason: reason.into() }
    }

    pub(crate) fn offsets_without_segments() -> Self {
        Self::misuse("segment offsets need segments")
    }

    pub(crate) fn stuffing_takes_plain_output() -> Self {
        Self::misuse("the output of stuffing has no segments, offsets or index")
    }

    pub(crate) fn invalid_layout(part: impl ToString, reason: impl Into<String>) -> Self {
        Self::InvalidLayout { part: part.to_string(), reason: reason.into() }
    }
}

/// Fails unless an array of `what` has the length that the other arguments call for.
pub(crate) fn expect_len(what: &'static str, expected: usize, found: usize) -> Result<()> {
    if expected == found {
        return Ok(());
    }
    Err(Error::LengthMismatch { what, expected: expected as u64, found: found as u64 })
}

/// Allocates a zeroed vector. If memory runs out it returns an error, where `vec!` would abort the
/// process.
pub(crate) fn zeroed_vec<T: bytemuck::Zeroable>(len: u64) -> Result<Vec<T>> {
    let vector = usize::try_from(len).ok().and_then(|len| bytemuck::try_zeroed_vec(len).ok());
    vector.ok_or(Error::OutOfMemory { byte_len: len.saturating_mul(size_of::<T>() as u64) })
}
