//! Building Huffman codes, for layouts and for the caller's own kernels.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use warpbits::PrefixCode;

use crate::arguments::{slice, slice_mut, store};
use crate::status::{Failure, guard, warpbits_status};

/// Finds the Huffman code that writes symbols with these counts in the fewest bits, with no codeword
/// longer than `max_length`, which is at most 32. There may be up to 65,536 symbols. `code_lengths`
/// receives the length of each symbol's codeword, which is zero where its count is. The lengths
/// define a canonical code, as in DEFLATE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpbits_code_lengths(
    counts: *const u64,
    symbol_count: usize,
    max_length: u32,
    code_lengths: *mut u8,
) -> warpbits_status {
    guard(|| {
        // SAFETY: the caller vouches for the memory.
        let (counts, lengths) = unsafe {
            (
                slice(counts, symbol_count, "counts")?,
                slice_mut(code_lengths, symbol_count, "code_lengths")?,
            )
        };
        lengths.copy_from_slice(&PrefixCode::from_counts(counts, max_length)?.lengths());
        Ok(())
    })
}

/// Makes the table of the canonical code with these lengths, and gives its size in `used_bytes`. Copy
/// it to a GPU, where a kernel of your own takes its address as a `warpbits::PrefixTable`. To learn
/// only the size, pass a null `table` and zero for `table_bytes`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpbits_prefix_table(
    code_lengths: *const u8,
    symbol_count: usize,
    table: *mut c_void,
    table_bytes: usize,
    used_bytes: Option<&mut MaybeUninit<usize>>,
) -> warpbits_status {
    let make = || {
        // SAFETY: the caller vouches for the memory.
        let (lengths, room) = unsafe {
            (
                slice(code_lengths, symbol_count, "code_lengths")?,
                slice_mut(table.cast::<u8>(), table_bytes, "table")?,
            )
        };
        let words = PrefixCode::from_lengths(lengths)?.table();
        let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
        if !table.is_null() {
            let too_small = || Failure::too_small(format!("the table needs {} bytes", bytes.len()));
            room.get_mut(..bytes.len()).ok_or_else(too_small)?.copy_from_slice(&bytes);
        }
        Ok(bytes.len())
    };
    guard(|| store(used_bytes, "used_bytes", make))
}
