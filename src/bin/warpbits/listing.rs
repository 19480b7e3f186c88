//! A stream field by field, for showing and comparing.

use std::mem;
use std::ops::Range;

use warpbits::reference::FieldBits;
use warpbits::{BitReader, ElementType, Input, Order, Stream};

use crate::array::Buffer;
use crate::array::value::{Kind, Value, kind};
use crate::coding::Coding;
use crate::failure::Result;
use crate::stream::Block;
use crate::worker::Worker;

#[derive(Clone, Copy)]
pub struct Field {
    item: u64,
    /// Its place in a record.
    column: Option<usize>,
    pub bits: FieldBits,
    /// What the stream has: `bits.code` or, of a variable-length code, up to its last 64 bits.
    written: u64,
    /// The width of the field, if it is in two's complement.
    signed_width: Option<u32>,
    pub value: Value,
}

impl Field {
    /// The index of its item and, in a record, its place there, as in `12.1`.
    pub fn index(&self) -> String {
        self.column.map_or(self.item.to_string(), |column| format!("{}.{column}", self.item))
    }

    /// A field's high bit, or a code's first bit, comes first.
    pub fn binary(&self) -> String {
        match self.bits.width {
            0 => "-".into(),
            width @ ..=64 => format!("{:01$b}", self.written, width as usize),
            _ => format!("...{:064b}", self.written),
        }
    }

    /// The field as a number.
    pub fn code(&self) -> i128 {
        let code = i128::from(self.bits.code);
        match self.signed_width {
            Some(width @ 1..) if code >> (width - 1) == 1 => code - (1 << width),
            _ => code,
        }
    }
}

/// The fields of one block at a time.
pub struct Fields {
    columns: Vec<Column>,
    first_item: u64,
    bits: Vec<FieldBits>,
    rows: Buffer,
    coded: Option<Coded>,
}

/// What a variable-length code's own bits are read from.
struct Coded {
    field_width: Option<u32>,
    order: Order,
    stream: Stream,
    origin_bit: u64,
}

impl Coded {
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

    /// The values are those that `worker` unpacks.
    pub fn load(&mut self, block: &Block, coding: &Coding, worker: &mut Worker<'_>) -> Result<()> {
        self.bits.clear();
        worker.unpack(block)?;
        mem::swap(&mut self.rows, &mut worker.rows);
        self.first_item = block.batch.items.start;
        self.coded = coding.coded().map(|layout| Coded {
            field_width: layout.clone().without_code().bits_per_item(),
            order: coding.order,
            stream: block.stream.clone(),
            origin_bit: block.origin_bit,
        });
        self.bits.reserve_exact(block.batch.len() * self.columns.len());
        block.for_each_field(coding, |bits| self.bits.push(bits))
    }

    pub fn len(&self) -> usize {
        self.bits.len()
    }

    /// `position` counts each field of each item.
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
