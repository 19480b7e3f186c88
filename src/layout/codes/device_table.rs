//! The lookup entries with which a kernel decodes a prefix code, in
//! `kernels/warpbits/prefix_table.cuh`.
//!
//! All the lanes of a warp wait while one of them searches, so a GPU needs searches to be rarer than
//! a CPU does. Its quick table is therefore followed by a few small *nested* tables. Each serves the
//! long codewords that share their first [`QUICK_BITS`] bits, and is indexed by the next
//! [`NESTED_BITS`]. An entry has one of three forms.
//!
//! | the entry gives | bits 16 to 31 | bits 8 to 15 | bits 0 to 7 |
//! | --- | --- | --- | --- |
//! | a codeword | its symbol | 0 | its length |
//! | a nested table | its offset in bytes | 0 | [`NESTED`] |
//! | a search of the list | where it starts | its steps | [`SEARCH`] |

use super::lookup::{Lookup, QUICK_BITS};
use crate::Order;

const NESTED_BITS: u32 = 5;
/// With this many, two blocks of the library's decoder still fit in a T4's shared memory.
const NESTED_TABLES: usize = 24;
const NESTED: u32 = 0x80;
const SEARCH: u32 = 0x40;

const QUICK_LEN: usize = 1 << QUICK_BITS;
const LEN: usize = QUICK_LEN + (NESTED_TABLES << NESTED_BITS);

/// Returns the entries for `lsb` order, followed by those for `msb`.
pub(super) fn entries(lookup: &Lookup) -> Vec<u32> {
    let msb = msb_entries(lookup);
    let mirrored = |place: usize| {
        let bits = if place < QUICK_LEN { QUICK_BITS } else { NESTED_BITS };
        msb[place >> bits << bits | place.reverse_bits() >> (usize::BITS - bits)]
    };
    (0..LEN).map(mirrored).chain(msb.iter().copied()).collect()
}

fn msb_entries(lookup: &Lookup) -> Vec<u32> {
    const ALL_BITS: u32 = QUICK_BITS + NESTED_BITS;
    let marked = |&entry: &u32| if entry & 0xff == 0 { entry | SEARCH } else { entry };
    let mut entries: Vec<u32> = lookup.quick(Order::Msb).iter().map(marked).collect();
    let long = lookup.list.iter().filter(|listed| listed.length() > QUICK_BITS);
    let mut prefixes: Vec<u32> = long.map(|listed| listed.at_top >> (32 - QUICK_BITS)).collect();
    prefixes.dedup();
    for prefix in prefixes.into_iter().take(NESTED_TABLES) {
        let link = (4 * entries.len() as u32) << 16 | NESTED;
        let search = std::mem::replace(&mut entries[prefix as usize], link);
        entries.extend((0..1 << NESTED_BITS).map(|rest: u32| {
            match lookup.find((prefix << NESTED_BITS | rest) << (32 - ALL_BITS)) {
                Some((symbol, length)) if length <= ALL_BITS => symbol << 16 | length,
                _ => search,
            }
        }));
    }
    entries.resize(LEN, SEARCH);
    entries
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::PrefixCode;

    /// Follows the entries for a 16-bit window whose first bit is highest.
    fn look_up(code: &PrefixCode, window: u32) -> u32 {
        let entries = msb_entries(code.lookup());
        match entries[(window >> NESTED_BITS) as usize] {
            link if link & 0xff == NESTED => entries[((link >> 18) + window % 32) as usize],
            entry => entry,
        }
    }

    #[test]
    fn a_codeword_of_up_to_16_bits_needs_no_search() {
        // The codewords are 0, then 1000 0000 0000, and then 1000 0000 0001 0000 and one more bit.
        let code = PrefixCode::from_lengths(&[1, 12, 17]).unwrap();
        assert_eq!(look_up(&code, 0x7fff), 1);
        assert_eq!([0x8000, 0x800f].map(|window| look_up(&code, window)), [1 << 16 | 12; 2]);
        assert_eq!(look_up(&code, 0x8010), 1 << 16 | 1 << 8 | SEARCH);
        assert_eq!(look_up(&code, 0xffff), SEARCH);
    }

    #[test]
    fn codewords_beyond_the_nested_tables_are_searched_for() {
        let code = PrefixCode::from_lengths(&[12; 4096]).unwrap();
        let first_unserved = 2 * NESTED_TABLES as u32;
        assert_eq!(look_up(&code, (first_unserved - 1) << 4), (first_unserved - 1) << 16 | 12);
        assert_eq!(look_up(&code, first_unserved << 4), first_unserved << 16 | 1 << 8 | SEARCH);
    }
}
