//! Choosing the kernels for the codes format.

mod histogram;
mod table;

use super::catalog::codes::{self, Scheme};
use super::catalog::{Direction, Family};
use super::choice::Choice;
use super::fields;
use crate::Order;
use crate::layout::codes::fold::Fold;
use crate::layout::codes::{Coded, Symbols};
use table::Table;

/// Chooses the kernel for a field in a variable-length code, and builds any table that it needs.
pub(super) fn choose(direction: Direction, coded: Coded<'_>, segmented: bool) -> Choice {
    let Table { scheme, words, parameter } = table::choose(direction, coded, segmented);
    let choice = with_scheme(direction, coded.symbols, scheme, coded.order());
    Choice { table: words, code_parameter: parameter, ..choice }
}

/// Chooses the kernel that counts symbols. Its output is a 64-bit count for each symbol.
pub(super) fn choose_histogram(symbols: Symbols) -> Choice {
    with_scheme(Direction::Pack, symbols, Scheme::Histogram, Order::Lsb)
}

fn with_scheme(direction: Direction, symbols: Symbols, scheme: Scheme, order: Order) -> Choice {
    let (field, parameters) = fields::choose(direction, symbols.element, symbols.conversion());
    let fold = match symbols.fold {
        // The table for bytes is indexed by the element itself, so it includes the fold.
        _ if scheme == Scheme::Bytes => codes::Fold::None,
        Fold::None => codes::Fold::None,
        Fold::Zigzag => codes::Fold::Zigzag,
        Fold::H264 => codes::Fold::Signed,
    };
    let family = Family::Codes(codes::Coded { field, fold, scheme });
    Choice {
        parameters: vec![parameters],
        ..Choice::new(direction, family, symbols.element, order)
    }
}
