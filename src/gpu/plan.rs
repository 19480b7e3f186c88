//! From a layout to a kernel and its arguments. Nothing here touches CUDA.

use super::abi;
use super::call::{Array, Call};
use super::catalog::{Direction, FieldClass, Kernel, Shape};
use crate::error::expect_len;
use crate::layout::element::Class;
use crate::layout::masks::Masks;
use crate::{ElementType, Error, Layout, Order, Result};

/// The choice of one of the library's kernels.
#[derive(Clone, Debug)]
pub struct Plan {
    pub(crate) kernel: Kernel,
    pub(crate) shape: Shape,
    parameters: [u64; 5],
}

/// The two launches of one call.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "only `internals` shows it")]
pub struct Launches {
    pub beginning: abi::Beginning,
    pub job: abi::Job,
    pub tile_count: u32,
}

impl Plan {
    /// For elements of type `element` in `layout`.
    pub fn for_layout(direction: Direction, element: ElementType, layout: &Layout) -> Result<Self> {
        layout.field().check_element(element)?;
        let parameters = bytemuck::cast(Masks::new(layout.field(), element));
        Ok(Self {
            parameters,
            ..Self::new(direction, element, layout.order(), FieldClass::Integer)
        })
    }

    /// For widths given value by value.
    pub fn for_widths(direction: Direction, element: ElementType, order: Order) -> Self {
        let fields = match element.class() {
            Class::Unsigned => FieldClass::UnsignedWidths,
            Class::Signed => FieldClass::SignedWidths,
            Class::Float => FieldClass::FloatWidths,
        };
        Self::new(direction, element, order, fields)
    }

    fn new(direction: Direction, element: ElementType, order: Order, fields: FieldClass) -> Self {
        let (msb, element_bytes) = (order == Order::Msb, element.bits() / 8);
        let kernel = Kernel { direction, msb, fields, element_bytes, segmented: false };
        Self { shape: kernel.shape(), kernel, parameters: [0; 5] }
    }

    /// The same, for calls that may have segments.
    #[must_use]
    pub fn with_segments(self) -> Self {
        let kernel = Kernel { segmented: true, ..self.kernel };
        Self { shape: kernel.shape(), kernel, ..self }
    }

    /// The 64-bit cells of scratch that a call of up to `item_count` items needs.
    pub fn scratch_len(&self, item_count: usize) -> usize {
        let Shape { threads, thread_items, .. } = self.shape;
        let tile_bytes = (threads * thread_items * self.kernel.element_bytes) as usize;
        let cells = if !self.kernel.is_chained() {
            abi::FIXED_TILE_CELLS
        } else if abi::ROOMY_TILE_CELLS * 8 * 1000 <= tile_bytes {
            abi::ROOMY_TILE_CELLS
        } else {
            abi::DENSE_TILE_CELLS
        };
        abi::TICKET_CELLS + cells * self.shape.tile_count(item_count)
    }

    pub(crate) fn launches(&self, values: Array, widths: Array, call: &Call) -> Result<Launches> {
        if self.kernel.fields != FieldClass::Integer {
            expect_len("widths", values.len, widths.len)?;
        }
        let misuse = |reason: &str| Err(Error::misuse(reason));
        if call.padding.is_some() && !self.kernel.segmented {
            return misuse("segments need their own kernel: call `with_segments` at set-up");
        }
        let len = self.scratch_len(values.len);
        if call.scratch.len < len {
            return misuse("the scratch is shorter than `scratch_len`");
        }
        let Ok(tile_count) = i32::try_from(self.shape.tile_count(values.len)) else {
            return misuse("one call takes fewer than 2^31 tiles");
        };
        // Only the scratch in use is cleared.
        let (beginning, stream) =
            Call { scratch: Array { len, ..call.scratch }, ..*call }.arguments();
        let job = abi::Job {
            stream,
            item_count: values.len as u64,
            values: values.address,
            widths: widths.address,
            parameters: self.parameters,
        };
        Ok(Launches { beginning, job, tile_count: tile_count.cast_unsigned() })
    }
}
