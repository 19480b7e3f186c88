//! A stream field by field, for showing and comparing.

use std::mem;
use std::ops::Range;

use warpbits::ElementType;
use warpbits::reference::FieldBits;

use super::{Block, Coding};
use crate::array::Buffer;
use crate::array::value::{Kind, Value, kind};
use crate::device::Worker;
use crate::failure::Result;

#[derive(Clone, Copy)]
pub struct Field {
    item: u64,
    /// Its place in a record.
    column: Option<usize>,
    pub bits: FieldBits,
    is_signed: bool,
    pub value: Value,
}

impl Field {
    /// The index of its item and, in a record, its place there, as in `12.1`.
    pub fn index(&self) -> String {
        self.column.map_or(self.item.to_string(), |column| format!("{}.{column}", self.item))
    }

    /// High bit first.
    pub fn binary(&self) -> String {
        let FieldBits { code, width, .. } = self.bits;
        if width == 0 { "-".into() } else { format!("{code:00$b}", width as usize) }
    }

    /// The bits as a number, in two's complement if the field is signed.
    pub fn code(&self) -> i128 {
        let FieldBits { code, width, .. } = self.bits;
        let is_negative = self.is_signed && width > 0 && code >> (width - 1) == 1;
        i128::from(code) - (i128::from(is_negative) << width)
    }
}

/// The fields of one block at a time.
pub struct Fields {
    columns: Vec<Column>,
    first_item: u64,
    bits: Vec<FieldBits>,
    rows: Buffer,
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
        }
    }

    /// The values are those that `worker` unpacks.
    pub fn load(&mut self, block: &Block, coding: &Coding, worker: &mut Worker<'_>) -> Result<()> {
        self.bits.clear();
        worker.unpack(block)?;
        mem::swap(&mut self.rows, &mut worker.rows);
        self.first_item = block.batch.items.start;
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
        Field {
            item: self.first_item + item as u64,
            column,
            bits: self.bits[position],
            is_signed,
            value,
        }
    }
}

/// Whether each field is in two's complement, as `iN` and `fixN` are.
fn signs(coding: &Coding) -> Vec<bool> {
    match coding.layout() {
        Some(layout) => {
            layout.fields().map(|field| field.to_string().starts_with(['i', 'f'])).collect()
        }
        None => vec![kind(coding.element()) == Kind::Signed],
    }
}
