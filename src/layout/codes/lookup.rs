//! The tables that decode a prefix code. `device_table.rs` extends them for a GPU.
//!
//! The stream's next few bits index the *quick table*, which decodes any short codeword in one
//! lookup. For a longer codeword, the entry says where to start a binary search in a sorted list of
//! all the codewords. This keeps the tables small for every code, whereas nested tables can take
//! megabytes for some.

use bytemuck::{Pod, Zeroable};

use super::codeword::Codeword;
use crate::Order;

/// The number of bits that index the quick table. A codeword of up to this length is *short*.
pub(crate) const QUICK_BITS: u32 = 11;

/// The most bits that index the CPU's wide table. At this size the table takes 1 MiB.
pub(crate) const MAX_WIDE_BITS: u32 = 18;

/// The quick table. Each entry has one of two forms.
///
/// | the index starts | bits 16 to 31 | bits 8 to 15 | bits 0 to 7 |
/// | --- | --- | --- | --- |
/// | with a short codeword | its symbol | 0 | its length |
/// | with anything else | where the search starts | the steps of the search | 0 |
pub(crate) type QuickTable = [u32; 1 << QUICK_BITS];

/// One codeword in the sorted list.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Listed {
    /// The codeword, left-aligned in the word.
    pub at_top: u32,
    /// Its symbol and its length, laid out as for a short codeword in the quick table.
    pub entry: u32,
}

/// All the decoding tables of one prefix code.
pub(crate) struct Lookup {
    /// The quick table for `lsb` order, and the one for `msb`.
    quick: [Box<QuickTable>; 2],
    /// Every codeword, sorted by `at_top`, and then a sentinel that matches nothing.
    pub list: Vec<Listed>,
    /// The wide table for each order, if the code needs one.
    wide: [Option<Vec<u32>>; 2],
}

impl Listed {
    pub(super) fn length(self) -> u32 {
        self.entry & 0xff
    }

    /// Whether `window`, whose first bit is highest, begins with this codeword.
    fn starts(self, window: u32) -> bool {
        self.length() != 0 && (self.at_top ^ window) >> (32 - self.length()) == 0
    }
}

impl Lookup {
    /// Builds the tables. If one codeword is a prefix of another, it fails with those two symbols,
    /// in that order.
    pub(super) fn new(codewords: &[Codeword]) -> Result<Self, [u32; 2]> {
        let used = (0..).zip(codewords).filter(|(_, codeword)| codeword.length != 0);
        let listed = |(symbol, codeword): (u32, &Codeword)| Listed {
            at_top: codeword.at_top(),
            entry: symbol << 16 | codeword.length,
        };
        let mut list: Vec<Listed> = used.map(listed).collect();
        list.sort_by_key(|listed| (listed.at_top, listed.length()));
        if let Some(pair) = list.windows(2).find(|pair| pair[0].starts(pair[1].at_top)) {
            return Err([pair[0].entry >> 16, pair[1].entry >> 16]);
        }

        let first_bits = |listed: &Listed| (listed.at_top >> (32 - QUICK_BITS)) as usize;
        let (mut msb, mut start) = (Box::new([0; 1 << QUICK_BITS]), 0);
        for alike in list.chunk_by(|left, right| first_bits(left) == first_bits(right)) {
            let place = &mut msb[first_bits(&alike[0])..];
            match QUICK_BITS.checked_sub(alike[0].length()) {
                Some(spare_bits) => place[..1 << spare_bits].fill(alike[0].entry),
                None => place[0] = start << 16 | alike.len().next_power_of_two().ilog2() << 8,
            }
            start += alike.len() as u32;
        }
        let reversed = |bits: usize| msb[bits.reverse_bits() >> (usize::BITS - QUICK_BITS)];
        let wide = [Order::Lsb, Order::Msb].map(|order| wide_table(&list, order));
        list.push(Listed::zeroed());
        Ok(Self { quick: [Box::new(std::array::from_fn(reversed)), msb], list, wide })
    }

    /// The quick table for `order`. Its index is the next [`QUICK_BITS`] bits, read as one field.
    pub(crate) fn quick(&self, order: Order) -> &QuickTable {
        &self.quick[usize::from(order == Order::Msb)]
    }

    /// A larger table for the CPU, which exists only if codewords longer than [`QUICK_BITS`] are
    /// common. Its length is a power of two. The entry is zero for a codeword that is too long even
    /// for this table.
    pub(crate) fn wide(&self, order: Order) -> Option<&[u32]> {
        self.wide[usize::from(order == Order::Msb)].as_deref()
    }

    /// Decodes the codeword at the start of `window`, whose first bit is highest. Returns its
    /// symbol and its length, or `None` if no codeword matches.
    pub(crate) fn find(&self, window: u32) -> Option<(u32, u32)> {
        let mut entry = self.quick(Order::Msb)[(window >> (32 - QUICK_BITS)) as usize];
        if entry & 0xff == 0 {
            let (mut place, last) = ((entry >> 16) as usize, self.list.len() - 1);
            for step in (0..entry >> 8 & 0xff).rev() {
                let further = place + (1 << step);
                if further < last && self.list[further].at_top <= window {
                    place = further;
                }
            }
            entry = self.list[place].starts(window).then_some(self.list[place].entry)?;
        }
        Some((entry >> 16, entry & 0xff))
    }
}

/// Builds the smallest table that at most one lookup in 32 misses, within [`MAX_WIDE_BITS`].
/// Returns `None` if the quick table is already that good.
fn wide_table(list: &[Listed], order: Order) -> Option<Vec<u32>> {
    // In a well-fitted code, a codeword of `n` bits occurs once in `2^n` symbols. A miss takes as
    // long as ten hits.
    let misses = |bits: u32| -> u64 {
        let longer = list.iter().filter(|listed| listed.length() > bits);
        longer.map(|listed| 1 << (32 - listed.length())).sum()
    };
    let enough = (QUICK_BITS..MAX_WIDE_BITS).find(|&bits| misses(bits) <= (1 << 32) / 32);
    let bits = Some(enough.unwrap_or(MAX_WIDE_BITS)).filter(|&bits| bits > QUICK_BITS)?;
    let mut table = vec![0; 1 << bits];
    for listed in list.iter().filter(|listed| (1..=bits).contains(&listed.length())) {
        let (first, step) = match order {
            Order::Msb => (listed.at_top >> (32 - bits), 1),
            Order::Lsb => (listed.at_top.reverse_bits(), 1 << listed.length()),
        };
        let places = table[first as usize..].iter_mut().step_by(step);
        places.take(1 << (bits - listed.length())).for_each(|place| *place = listed.entry);
    }
    Some(table)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An incomplete code, with two short codewords and two that share their first 11 bits.
    fn lookup() -> Lookup {
        let codewords = [(0b0, 1), (0b10, 2), (0b1100_0000_0000, 12), (0b1100_0000_0001, 12)];
        Lookup::new(&codewords.map(|(bits, length)| Codeword { bits, length })).unwrap()
    }

    #[test]
    fn a_short_codeword_fills_every_entry_whose_index_starts_with_it() {
        let (lookup, entry) = (lookup(), 1 << 16 | 2);
        let (msb, lsb) = (lookup.quick(Order::Msb), lookup.quick(Order::Lsb));
        assert_eq!([msb[0b100_0000_0000], msb[0b101_1111_1111]], [entry; 2]);
        assert_eq!([lsb[0b000_0000_0001], lsb[0b111_1111_1101]], [entry; 2]);
    }

    #[test]
    fn a_long_codeword_is_found_by_searching_the_list() {
        let lookup = lookup();
        // The search starts at place 2 of the list, and takes one step.
        assert_eq!(lookup.quick(Order::Msb)[0b110_0000_0000], 2 << 16 | 1 << 8);
        assert_eq!(lookup.find(0xc00f_ffff), Some((2, 12)));
        assert_eq!(lookup.find(0xc010_0000), Some((3, 12)));
    }

    #[test]
    fn bits_that_start_with_no_codeword_find_nothing() {
        assert_eq!(lookup().find(0xc020_0000), None);
    }
}
