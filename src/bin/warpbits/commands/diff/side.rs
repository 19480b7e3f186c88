//! One side of a comparison: a stream that is read field by field.

use crate::coding::Coding;
use crate::failure::Result;
use crate::listing::{Field, Fields};
use crate::stream::{PackedPiece, StreamInput};
use crate::worker::Worker;
use warpbits::array::Device;

pub struct Side<'a> {
    pub stream: StreamInput,
    worker: Worker<'a>,
    /// The fields of the current piece. `position` counts those that have been returned.
    fields: Fields,
    position: usize,
}

impl<'a> Side<'a> {
    pub fn new(stream: StreamInput, coding: &'a Coding, device: Device) -> Result<Self> {
        Ok(Self {
            stream,
            worker: Worker::new(device, coding)?,
            fields: Fields::new(coding),
            position: 0,
        })
    }

    pub fn is_between_pieces(&self) -> bool {
        self.position == self.fields.len()
    }

    pub fn load(&mut self, packed: &PackedPiece) -> Result<()> {
        self.position = 0;
        let loaded = self.fields.load(packed, &self.stream.coding, &mut self.worker);
        loaded.map_err(|failure| failure.within(&self.stream.name))
    }

    pub fn next(&mut self) -> Result<Option<Field>> {
        while self.is_between_pieces() {
            let Some(packed) = self.stream.next_packed()? else { return Ok(None) };
            self.load(&packed)?;
        }
        self.position += 1;
        Ok(Some(self.fields.get(self.position - 1)))
    }
}
