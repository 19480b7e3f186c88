//! Opening and reading the arrays that the command line names: the values, and any widths or
//! segment lengths.

use warpbits::ElementType;

use crate::array::{ArrayReader, Buffer, Description, FileFormat, Request, Row};
use crate::failure::{Failure, Result};
use crate::ineffective_options;
use crate::input::{Input, Source};
use crate::options::ArrayOptions;
use crate::terminal;

/// How many bytes are looked at to recognise a format. It is enough to get past a text file's
/// header to a line of numbers.
const PEEK_BYTES: usize = 4096;

/// An open array. It adds the file's name to every failure.
pub struct ArrayInput {
    pub name: String,
    pub is_text: bool,
    byte_len: Option<u64>,
    reader: ArrayReader<Input>,
}

#[derive(Clone, Copy)]
pub struct OpenOptions<'a> {
    pub array: &'a ArrayOptions,
    pub dtype: Option<&'a Row>,
    pub field_count: usize,
    /// Whether the array must be able to rewind and know its count. A pipe is then copied to a
    /// temporary file.
    pub is_read_twice: bool,
    /// Whether it is the command's main input, which the progress bar follows.
    pub is_main: bool,
}

impl ArrayInput {
    pub fn open(source: &Source, options: OpenOptions<'_>) -> Result<Self> {
        let mut input = source.open()?;
        let within = |failure: Failure| failure.within(source);
        let implied = options.array.text_flags().first().map(|_| FileFormat::Txt);
        let named = source.path().and_then(FileFormat::of).or(implied);
        let format = match options.array.format.format {
            Some(format) => format,
            None => FileFormat::recognise(&input.peek(PEEK_BYTES)?, named, options.dtype.is_some())
                .map_err(within)?,
        };
        ineffective_options::check_array(options.array, format).map_err(within)?;
        Self::of_format(input, format, options)
    }

    /// Opens an array that goes with a bare stream. Raw binary is read as `element`. If `is_typed`,
    /// so is any other file that does not name a type of its own.
    pub fn open_beside(source: &Source, element: ElementType, is_typed: bool) -> Result<Self> {
        let mut input = source.open()?;
        let is_npy = input.peek(PEEK_BYTES)?.starts_with(crate::array::npy_header::MAGIC);
        let unnamed = if is_npy { FileFormat::Npy } else { FileFormat::Raw };
        let format = source.path().and_then(FileFormat::of).unwrap_or(unnamed);
        let row = Row::of(&[element]);
        let options = OpenOptions {
            array: &ArrayOptions::default(),
            dtype: Some(&row).filter(|_| format == FileFormat::Raw || is_typed),
            field_count: 1,
            is_read_twice: true,
            is_main: false,
        };
        Self::of_format(input, format, options)
    }

    fn of_format(mut input: Input, format: FileFormat, options: OpenOptions<'_>) -> Result<Self> {
        let OpenOptions { array, dtype, field_count, .. } = options;
        if format.needs_seeking() || options.is_read_twice {
            input.spool()?;
        }
        if options.is_main {
            input.show_progress("reading");
        }
        let (name, byte_len) = (input.name.clone(), input.byte_len());
        let (is_format_given, key) = (array.format.format.is_some(), array.key.as_deref());
        let request =
            Request { format, is_format_given, dtype, field_count, key, text: &array.text() };
        let reader =
            ArrayReader::open(input, byte_len, request).map_err(|fault| fault.within(&name))?;
        for remark in &reader.description.remarks {
            terminal::note(format_args!("{name}: {remark}"));
        }
        Ok(Self { name, is_text: format.is_text(), byte_len, reader })
    }

    pub fn description(&self) -> &Description {
        &self.reader.description
    }

    /// Checks that the array has the element types in `dtype`, if any are given. A `.npy` file
    /// names its own, so they can differ.
    pub fn check_dtype(&self, dtype: Option<&Row>) -> Result<(), String> {
        let row = &self.description().row;
        match dtype.filter(|dtype| dtype.to_string() != row.to_string()) {
            None => Ok(()),
            Some(dtype) => Err(format!("{} holds {row} elements, not {dtype}", self.name)),
        }
    }

    /// Starts the progress bar for a pass over the array, labelled with `activity`.
    pub fn start_progress(&self, activity: &'static str) {
        terminal::start_progress(activity, self.byte_len);
    }

    /// Replaces `rows` with up to `max_count` of the next items, and returns how many it read.
    pub fn read(&mut self, rows: &mut Buffer, max_count: usize) -> Result<usize> {
        self.reader.read(rows, max_count).map_err(|failure| failure.within(&self.name))
    }

    pub fn rewind(&mut self) -> Result<()> {
        self.reader.rewind().map_err(|failure| failure.within(&self.name))
    }

    /// Passes over `count` items, which the array must have. It must be able to rewind.
    pub fn skip(&mut self, count: u64) -> Result<()> {
        self.reader.skip(count).map_err(|failure| failure.within(&self.name))
    }
}

/// An array of widths or lengths, in whichever integer type it was saved.
pub struct Integers {
    pub array: ArrayInput,
    /// What messages call one of the numbers: "width" or "length".
    what: &'static str,
    rows: Buffer,
    read_count: u64,
}

impl Integers {
    /// Opens an array of integers. If it is raw binary, its type is taken to be `raw_element`.
    pub fn open(source: &Source, raw_element: ElementType, what: &'static str) -> Result<Self> {
        let array = ArrayInput::open_beside(source, raw_element, false)?;
        let row = &array.description().row;
        if row.elements().iter().copied().any(ElementType::is_float) {
            return Err(Failure::data(format!("{source}: {what}s are integers, not {row}")));
        }
        Ok(Self { array, what, rows: Buffer::default(), read_count: 0 })
    }

    pub fn count(&self) -> u64 {
        self.array.description().item_count().unwrap_or_default()
    }

    /// Reads the next `max_count` numbers, or all that are left. Each must be from 0 to `limit`.
    pub fn read<N: TryFrom<i128>>(&mut self, max_count: usize, limit: u64) -> Result<Vec<N>> {
        let first = self.read_count;
        self.read_count += self.array.read(&mut self.rows, max_count)? as u64;
        let narrow = |(index, number): (u64, i128)| {
            N::try_from(number).ok().filter(|_| number <= limit.into()).ok_or_else(|| {
                let (name, what) = (&self.array.name, self.what);
                Failure::data(format!(
                    "{name}: the {what} at index {index} is {number}, but must be from 0 to {limit}"
                ))
            })
        };
        let numbers = self.array.description().row.values(&self.rows);
        (first..).zip(numbers.filter_map(|value| value.integer())).map(narrow).collect()
    }

    pub fn rewind(&mut self) -> Result<()> {
        self.read_count = 0;
        self.array.rewind()
    }
}
