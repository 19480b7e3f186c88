//! What each format gives a plan: the kernel that serves a layout, and the arguments that depend on
//! the layout alone.

use super::abi;
use super::catalog::{Direction, Family, Kernel};
use crate::{ElementType, Order};

#[derive(Clone, Debug)]
pub(super) struct Choice {
    pub kernel: Kernel,
    /// The stream's bit order. A kernel that writes whole bytes is the same for both.
    pub order: Order,
    /// The parameters of each field. There is always at least one entry.
    pub parameters: Vec<abi::Parameters>,
    /// For a record, the bits of one item.
    pub item_bits: u64,
    /// For a prefix code, the table that the kernel reads.
    pub table: Vec<u32>,
    /// For a variable-length code, `Job::code`.
    pub code_parameter: u32,
}

impl Choice {
    /// A kernel for calls with no segments, with every argument zero.
    pub(super) fn new(
        direction: Direction,
        family: Family,
        element: ElementType,
        order: Order,
    ) -> Self {
        let (msb, element_bytes) = (order == Order::Msb, element.bits() / 8);
        Self {
            kernel: Kernel { direction, msb, family, element_bytes, segmented: false },
            order,
            parameters: vec![abi::Parameters::default()],
            item_bits: 0,
            table: Vec::new(),
            code_parameter: 0,
        }
    }
}
