//! The scheme that a kernel uses for a code, and the table that it takes. `kernels/library/codes/`
//! reads these.

use super::catalog::Direction;
use super::catalog::codes::Scheme;
use crate::layout::code::fold::Folder;
use crate::layout::code::{self, Coded, Fold};
use crate::layout::conversion::Conversion;
use crate::{Codeword, ElementType, Layout, Order};

/// `Fault` in `kernels/warpbits/fault.cuh`.
const VALUE_DOES_NOT_FIT: u32 = 0x50;
const NO_CODEWORD: u32 = 0x53;

pub(super) struct Choice {
    pub scheme: Scheme,
    pub table: Vec<u32>,
    /// `Job::code`.
    pub parameter: u32,
}

/// With segments a writer cannot join two items in one field.
pub(super) fn choose(
    direction: Direction,
    element: ElementType,
    layout: &Layout,
    coded: Coded<'_>,
    segmented: bool,
) -> Choice {
    let golomb = |scheme, parameter| Choice { scheme, table: Vec::new(), parameter };
    let code = match coded.scheme {
        code::Scheme::Rice(order) => return golomb(Scheme::Rice, order),
        code::Scheme::ExpGolomb(order) if coded.fold == Fold::H264 => {
            return golomb(Scheme::SignedExpGolomb, order);
        }
        code::Scheme::ExpGolomb(order) => return golomb(Scheme::ExpGolomb, order),
        code::Scheme::Prefix(code) => code,
    };
    if direction == Direction::Unpack {
        let lookup = code.lookup();
        let table = [lookup.quick(layout.order()), bytemuck::cast_slice(&lookup.list)].concat();
        return Choice { scheme: Scheme::Lookup, table, parameter: lookup.list.len() as u32 - 1 };
    }
    // Tables are copied four words at a time.
    let codewords = (0..1 << coded.field.width().max(2)).map(|symbol| code.codeword(symbol));
    let msb = layout.order() == Order::Msb;
    let (scheme, table): (_, Vec<u32>) = if element.bits() == 8
        && code.max_length() <= 16
        && !segmented
        && let Conversion::Integer(masks) = layout.conversion(coded.field, element)
    {
        let folder = Folder::new(coded.fold, coded.field.width());
        let codeword = |pattern| Some(code.codeword(folder.fold(masks.encode(pattern)?) as usize));
        (Scheme::Bytes, (0..256).map(|pattern| byte_entry(codeword(pattern), msb)).collect())
    } else if coded.field.width() <= 10 && code.max_length() <= 26 {
        let entry = |codeword: Codeword| codeword.to_field(msb) << 6 | codeword.length;
        (Scheme::ShortCodewords, codewords.map(entry).collect())
    } else {
        (
            Scheme::Codewords,
            codewords.flat_map(|codeword| [codeword.bits, codeword.length]).collect(),
        )
    };
    Choice { scheme, parameter: table.len() as u32, table }
}

fn byte_entry(codeword: Option<Codeword>, msb: bool) -> u32 {
    match codeword {
        None => VALUE_DOES_NOT_FIT << 8,
        Some(Codeword { length: 0, .. }) => NO_CODEWORD << 8,
        Some(codeword) => codeword.to_field(msb) << 16 | codeword.length,
    }
}
