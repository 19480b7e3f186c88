//! A stream field by field, for showing and comparing.

use warpbits::reference::FieldBits;

use super::{Block, Coding};
use crate::array::value::{Kind, Value, kind};
use crate::device::Worker;
use crate::failure::Result;

#[derive(Clone, Copy)]
pub struct Field {
    pub item: u64,
    /// Its place in a record.
    pub column: usize,
    pub bits: FieldBits,
    is_signed: bool,
    pub value: Value,
}

impl Field {
    /// The index of its item and, in a record, its place there, as in `12.1`.
    pub fn index(&self, coding: &Coding) -> String {
        let Self { item, column, .. } = self;
        if coding.field_count() > 1 { format!("{item}.{column}") } else { item.to_string() }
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

impl Block {
    /// Every field, with the value that `worker` unpacks it to.
    pub fn fields(&self, coding: &Coding, worker: &mut Worker<'_>) -> Result<Vec<Field>> {
        worker.unpack(self)?;
        let signs = signs(coding);
        let places = self
            .batch
            .items
            .clone()
            .flat_map(|item| (0..signs.len()).map(move |column| (item, column)));
        let (mut values, mut fields) = (places.zip(coding.row.values(&worker.rows)), Vec::new());
        self.for_each_field(coding, |bits| {
            let field = |((item, column), value)| Field {
                item,
                column,
                bits,
                is_signed: signs[column],
                value,
            };
            fields.extend(values.next().map(field));
        })?;
        Ok(fields)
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
