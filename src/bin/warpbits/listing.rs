//! Listing a stream field by field, so that `dump` can show it and `diff` can compare it.

use std::mem;
use std::ops::Range;

use warpbits::reference::FieldBits;
use warpbits::{BitReader, ElementType, Input, Order, Stream};

use crate::array::Buffer;
use crate::array::value::{Kind, Value, kind};
use crate::coding::Coding;
use crate::failure::Result;
use crate::stream::PackedPiece;
use crate::worker::Worker;

/// One field of a stream: where it lies, its bits, and the value that it unpacks to.
#[derive(Clone, Copy)]
pub struct Field {
    item: u64,
    /// Its position in its record, if the items are records.
    column: Option<usize>,
    pub bits: FieldBits,
    /// The bits as they are in the stream. They are `bits.code` or, for a variable-length code, the
    /// bits of the code itself, of which only the last 64 are kept.
    written: u64,
    /// The width of the field, if it is in two's complement.
    signed_width: Option<u32>,
    pub value: Value,
}

impl Field {
    /// Returns the index of its item and, in a record, its position there, as in `12.1`.
    pub fn index(&self) -> String {
        self.column.map_or(self.item.to_string(), |column| format!("{}.{column}", self.item))
    }

    /// Returns its bits as text. A field's high bit comes first, and so does a code's first bit.
    pub fn binary(&self) -> String {
        match self.bits.width {
            0 => "-".into(),
            width @ ..=64 => format!("{:01$b}", self.written, width as usize),
            _ => format!("...{:064b}", self.written),
        }
    }

    /// Returns the field as an integer, with its sign if it is in two's complement.
    pub fn code(&self) -> i128 {
        let code = i128::from(self.bits.code);
        match self.signed_width {
            Some(width @ 1..) if code >> (width - 1) == 1 => code - (1 << width),
            _ => code,
        }
    }
}

/// The fields of one piece of a stream. It is loaded again for each piece.
pub struct Fields {
    columns: Vec<Column>,
    first_item: u64,
    bits: Vec<FieldBits>,
    rows: Buffer,
    coded: Option<Coded>,
}

/// A piece in a variable-length code, kept so that the bits of each code can be read from it.
struct Coded {
    field_width: Option<u32>,
    order: Order,
    stream: Stream,
    origin_bit: u64,
}

impl Coded {
    /// Reads up to the last 64 bits of the code at `bits`, with the first of them highest.
    fn written(&self, bits: FieldBits) -> u64 {
        let width = bits.width.min(64);
        let start = bits.bit_offset - self.origin_bit + u64::from(bits.width - width);
        let read = BitReader::new(Input::from(&self.stream).at(start), self.order)
            .get(width)
            .unwrap_or_default();
        if self.order == Order::Msb { read } else { read.reverse_bits().unbounded_shr(64 - width) }
    }
}

struct Column {
    element: ElementType,
    cell: Range<usize>,
    is_signed: bool,
}

impl Fields {
    pub fn new(coding: &Coding) -> Self {
        let cells = coding.row.cells(coding.row.byte_len()).zip(signs(coding));
        let columns = cells.map(|((element, cell), is_signed)| Column { element, cell, is_signed });
        Self {
            columns: columns.collect(),
            first_item: 0,
            bits: Vec::new(),
            rows: Buffer::default(),
            coded: None,
        }
    }

    /// Replaces the fields with those of `packed`. `worker` unpacks their values.
    pub fn load(
        &mut self,
        packed: &PackedPiece,
        coding: &Coding,
        worker: &mut Worker<'_>,
    ) -> Result<()> {
        self.bits.clear();
        worker.unpack(packed)?;
        mem::swap(&mut self.rows, &mut worker.rows);
        self.first_item = packed.piece.items.start;
        self.coded = coding.coded().map(|layout| Coded {
            field_width: layout.clone().without_code().bits_per_item(),
            order: coding.order,
            stream: packed.stream.clone(),
            origin_bit: packed.origin_bit,
        });
        self.bits.reserve_exact(packed.piece.len() * self.columns.len());
        packed.for_each_field(coding, |bits| self.bits.push(bits))
    }

    pub fn len(&self) -> usize {
        self.bits.len()
    }

    /// Returns the field at `position`, which counts every field of every item in the piece.
    pub fn get(&self, position: usize) -> Field {
        let (item, column) = (position / self.columns.len(), position % self.columns.len());
        let Column { element, ref cell, is_signed } = self.columns[column];
        let row_bytes = self.columns.last().map_or(0, |last| last.cell.end);
        let value = Value::read(element, &self.rows[item * row_bytes..][cell.clone()]);
        let column = (self.columns.len() > 1).then_some(column);
        let (bits, coded) = (self.bits[position], self.coded.as_ref());
        let written = coded.map_or(bits.code, |coded| coded.written(bits));
        let signed_width =
            coded.map_or(Some(bits.width), |coded| coded.field_width).filter(|_| is_signed);
        Field { item: self.first_item + item as u64, column, bits, written, signed_width, value }
    }
}

/// Whether each field is in two's complement, as `iN` and `fixN` are.
fn signs(coding: &Coding) -> Vec<bool> {
    match coding.layout() {
        Some(layout) => layout.fields().map(|field| field.is_signed()).collect(),
        None => vec![kind(coding.element()) == Kind::Signed],
    }
}
