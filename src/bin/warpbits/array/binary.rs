//! Reading arrays whose elements are stored as binary, with or without a header.

use std::io::{self, Read, Seek, SeekFrom};

use super::fortran::Fortran;
use super::stored::{Meaning, Stored};
use super::{Description, Failure, Request, Result, Row, product, shape_text};

pub struct Binary<R> {
    input: R,
    /// An array in Fortran order is loaded whole, and then read from here and not from the input.
    held: Option<Fortran>,
    data_start: u64,
    data_len: Option<u64>,
    read_len: u64,
    is_big_endian: bool,
    is_boolean: bool,
}

impl<R: Read + Seek> Binary<R> {
    pub fn raw(
        input: R,
        file_len: Option<u64>,
        request: Request<'_>,
    ) -> Result<(Self, Description)> {
        let row = request.dtype.cloned().ok_or_else(|| {
            Failure::usage("raw binary needs --dtype, as in --dtype f32; text needs --format csv")
        })?;
        let count = file_len.map(|len| whole_rows(len, &row)).transpose()?;
        let shape = count.map(|count| vec![count]);
        Ok((Self::new(input, file_len), Description::new(row, shape)))
    }

    /// Opens an array that a header has described. `input` must be at the array's first byte, and
    /// `file_len` is where the array should end, if that is known.
    pub fn stored(
        mut input: R,
        file_len: Option<u64>,
        array: Stored,
        request: Request<'_>,
    ) -> Result<(Self, Description)> {
        let stored = array.row(request.dtype)?;
        let Stored {
            is_structured, is_big_endian, meaning, is_fortran, mut shape, data_start, ..
        } = array;
        // A complex number moves as one in Fortran order, and is then read as its two parts.
        let part_count = 1 + usize::from(meaning == Meaning::Complex);
        let entry_bytes = stored.byte_len() * part_count;
        let data_len = product(&shape).saturating_mul(entry_bytes as u64);
        let present = file_len.map(|len| len.saturating_sub(data_start));
        if present.is_some_and(|present| present < data_len) {
            return Err(Failure::data(format!(
                "the header gives {stored} elements in the shape {}, but only {} bytes follow",
                shape_text(&shape),
                present.unwrap_or_default(),
            )));
        }
        if is_structured && stored.elements().len() != request.field_count {
            return Err(Failure::data(format!(
                "the structured array has {} fields, and the layout {}",
                stored.elements().len(),
                request.field_count
            )));
        }
        let row = stored.for_fields(request.field_count)?;
        let entry_shape = shape.clone();
        shape.extend((part_count == 2).then_some(2));
        let has_field_axis = request.field_count > 1 && !is_structured;
        if has_field_axis && shape.last() != Some(&(request.field_count as u64)) {
            return Err(Failure::data(format!(
                "the last axis of {} must hold the layout's {} fields",
                shape_text(&shape),
                request.field_count
            )));
        }

        let mut held = None;
        if is_fortran
            && data_len > 0
            && entry_shape.iter().filter(|&&extent| extent > 1).count() > 1
        {
            let mut bytes = Vec::new();
            input.by_ref().take(data_len).read_to_end(&mut bytes)?;
            check_len(data_len, bytes.len() as u64)?;
            held = Some(Fortran::new(bytes, &entry_shape, entry_bytes));
        }
        shape.truncate(shape.len() - usize::from(has_field_axis));
        let extra = present.map(|present| present - data_len).filter(|&extra| extra > 0);
        let remarks = Vec::from_iter(
            extra.map(|extra| format!("left out {extra} bytes that follow the array")),
        );
        let binary = Self {
            held,
            data_start,
            is_big_endian,
            is_boolean: meaning == Meaning::Booleans,
            ..Self::new(input, Some(data_len))
        };
        Ok((binary, Description { row, shape: Some(shape), meaning, remarks }))
    }

    fn new(input: R, data_len: Option<u64>) -> Self {
        let (is_big_endian, is_boolean) = (false, false);
        Self { input, held: None, data_start: 0, data_len, read_len: 0, is_big_endian, is_boolean }
    }

    /// Reads items until `rows` is full or the array ends, and returns the number of bytes filled.
    pub fn read(&mut self, row: &Row, rows: &mut [u8]) -> Result<usize> {
        let left = self.data_len.map_or(u64::MAX, |len| len - self.read_len);
        let wanted = left.min(rows.len() as u64) as usize;
        let len = match &self.held {
            Some(held) => held.read(self.read_len, &mut rows[..wanted]),
            None => read_fully(&mut self.input, &mut rows[..wanted])?,
        };
        self.read_len += len as u64;
        if len < wanted {
            check_len(self.data_len.unwrap_or(0), self.read_len)?;
            whole_rows(self.read_len, row)?;
        }
        row.convert_byte_order(&mut rows[..len], self.is_big_endian);
        if self.is_boolean {
            rows[..len].iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
        }
        Ok(len)
    }

    pub fn rewind(&mut self) -> Result<()> {
        self.read_len = 0;
        self.skip(0)
    }

    pub fn skip(&mut self, byte_len: u64) -> Result<()> {
        self.read_len += byte_len;
        if self.held.is_none() {
            self.input.seek(SeekFrom::Start(self.data_start + self.read_len))?;
        }
        Ok(())
    }
}

/// Returns the number of rows in `byte_len` bytes, which must hold a whole number of them.
fn whole_rows(byte_len: u64, row: &Row) -> Result<u64> {
    if byte_len.is_multiple_of(row.byte_len() as u64) {
        return Ok(byte_len / row.byte_len() as u64);
    }
    Err(Failure::data(match row.elements() {
        [element] => format!("{byte_len} bytes are not a whole number of {element} elements"),
        fields => {
            format!("{byte_len} bytes are not whole rows of {} fields of {row}", fields.len())
        }
    }))
}

fn check_len(needed: u64, present: u64) -> Result<()> {
    if present >= needed {
        return Ok(());
    }
    Err(Failure::data(format!("the array is cut short: it has {present} of its {needed} bytes")))
}

/// Reads until `bytes` is full or the input ends, and returns the number of bytes read.
fn read_fully(input: &mut impl Read, bytes: &mut [u8]) -> io::Result<usize> {
    let mut len = 0;
    while len < bytes.len() {
        match input.read(&mut bytes[len..]) {
            Ok(0) => break,
            Ok(more) => len += more,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(len)
}
