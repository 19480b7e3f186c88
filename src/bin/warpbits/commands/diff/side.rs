//! One of the two streams, walked field by field.

use crate::coding::Coding;
use crate::failure::Result;
use crate::listing::{Field, Fields};
use crate::stream::{Block, StreamInput};
use crate::worker::Worker;
use warpbits::array::Device;

pub struct Side<'a> {
    pub stream: StreamInput,
    worker: Worker<'a>,
    /// Those of the current block, and how many of them have been given.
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

    pub fn is_between_blocks(&self) -> bool {
        self.position == self.fields.len()
    }

    pub fn load(&mut self, block: &Block) -> Result<()> {
        self.position = 0;
        let loaded = self.fields.load(block, &self.stream.coding, &mut self.worker);
        loaded.map_err(|failure| failure.within(&self.stream.name))
    }

    pub fn next(&mut self) -> Result<Option<Field>> {
        while self.is_between_blocks() {
            let Some(block) = self.stream.next_block()? else { return Ok(None) };
            self.load(&block)?;
        }
        self.position += 1;
        Ok(Some(self.fields.get(self.position - 1)))
    }
}
