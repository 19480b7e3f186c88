//! The result of choosing a kernel for a layout. Each format has a `choose` function that returns
//! one, and a `Plan` is built around it.

use super::abi;
use super::catalog::{Direction, Family, Kernel, Segments};
use crate::layout::compact::tiling::Tiling;
use crate::{ElementType, Order};

/// A kernel, and those of its arguments that depend only on the layout and not on the call.
#[derive(Clone, Debug)]
pub(super) struct Choice {
    pub kernel: Kernel,
    /// The stream's bit order. It can differ from the kernel's, because a kernel that writes whole
    /// bytes serves both orders.
    pub order: Order,
    /// The parameters of each field. There is always at least one entry.
    pub parameters: Vec<abi::Parameters>,
    /// For a record, the bits of one item.
    pub item_bits: u64,
    /// For a prefix code, the table that the kernel reads.
    pub table: Vec<u32>,
    /// For a variable-length code, the value of `Job::code`: the order of a Golomb code, or the
    /// size of a table that is copied to shared memory.
    pub code_parameter: u32,
    /// For a compact layout, how an array is divided into tiles.
    pub tiling: Option<Tiling>,
}

impl Choice {
    /// Chooses the kernel of `family` for calls without segments, and sets every argument to zero.
    pub(super) fn new(
        direction: Direction,
        family: Family,
        element: ElementType,
        order: Order,
    ) -> Self {
        let (msb, element_bytes) = (order == Order::Msb, element.bits() / 8);
        Self {
            kernel: Kernel { direction, msb, family, element_bytes, segments: Segments::None },
            order,
            parameters: vec![abi::Parameters::default()],
            item_bits: 0,
            table: Vec::new(),
            code_parameter: 0,
            tiling: None,
        }
    }
}
