//! Choosing the scheme with which a kernel writes or reads a code, and building the scheme's table.
//! The classes in `kernels/library/codes/` read these tables, and describe their entries.

use crate::gpu::catalog::Direction;
use crate::gpu::catalog::codes::Scheme;
use crate::layout::codes::Symbols;
use crate::layout::codes::fold::Fold;
use crate::layout::codes::{self, Coded};
use crate::layout::fields::conversion::Conversion;
use crate::{Codeword, Order};

/// Two of the numbers of `Fault` in `kernels/warpbits/fault.cuh`.
const VALUE_DOES_NOT_FIT: u32 = 0x50;
const NO_CODEWORD: u32 = 0x53;

/// A scheme and its table. The table of a Golomb code is empty.
pub(super) struct Table {
    pub scheme: Scheme,
    pub words: Vec<u32>,
    /// The value of `Job::code`: the order of a Golomb code, or the size of a prefix code's table.
    pub parameter: u32,
}

/// Chooses the fastest scheme that can handle `coded`, and builds its table. `Scheme::Bytes` joins
/// two items in one field, so it cannot be used with segments, which may end between the two.
pub(super) fn choose(direction: Direction, coded: Coded<'_>, segmented: bool) -> Table {
    let symbols @ Symbols { element, field, fold, .. } = coded.symbols;
    let golomb = |scheme, parameter| Table { scheme, words: Vec::new(), parameter };
    let code = match coded.scheme {
        codes::Scheme::Rice(order) => return golomb(Scheme::Rice, order),
        codes::Scheme::ExpGolomb(order) if fold == Fold::H264 => {
            return golomb(Scheme::SignedExpGolomb, order);
        }
        codes::Scheme::ExpGolomb(order) => return golomb(Scheme::ExpGolomb, order),
        codes::Scheme::Prefix(code) => code,
    };
    if direction == Direction::Unpack {
        return Table { scheme: Scheme::Lookup, words: code.table(), parameter: 0 };
    }
    // The kernel copies a table four words at a time, so it must have at least four entries.
    let codewords = (0..1 << field.width().max(2)).map(|symbol| code.codeword(symbol));
    let msb = coded.order() == Order::Msb;
    let (scheme, words): (_, Vec<u32>) = if element.bits() == 8
        && code.max_length() <= 16
        && !segmented
        && let Conversion::Integer(masks) = symbols.conversion()
    {
        let folder = symbols.folder();
        let codeword = |pattern| Some(code.codeword(folder.fold(masks.encode(pattern)?) as usize));
        (Scheme::Bytes, (0..256).map(|pattern| byte_entry(codeword(pattern), msb)).collect())
    } else if field.width() <= 10 && code.max_length() <= 26 {
        let entry = |codeword: Codeword| codeword.to_field(msb) << 6 | codeword.length;
        (Scheme::ShortCodewords, codewords.map(entry).collect())
    } else {
        (Scheme::Codewords, code.table())
    };
    Table { scheme, parameter: words.len() as u32, words }
}

/// Returns the entry of a `Scheme::Bytes` table for one element: its codeword and length, or the
/// fault to report. `codeword` is `None` if the element does not fit its field.
fn byte_entry(codeword: Option<Codeword>, msb: bool) -> u32 {
    match codeword {
        None => VALUE_DOES_NOT_FIT << 8,
        Some(Codeword { length: 0, .. }) => NO_CODEWORD << 8,
        Some(codeword) => codeword.to_field(msb) << 16 | codeword.length,
    }
}
