//! The tables that decode a prefix code, on the CPU and in `kernels/library/codes/prefix.cuh`.
//!
//! The next few bits index a table that gives any short codeword at once. For a longer one it
//! gives a place to search from, in a list of all the codewords. That keeps the tables small for
//! any code at all, where nested tables can be made to take megabytes.

use bytemuck::{Pod, Zeroable};

use super::codeword::Codeword;
use crate::Order;

/// The bits that index the table.
pub(crate) const QUICK_BITS: u32 = 11;

/// The most bits that index the CPU's wider table, which then takes 1 MiB.
pub(crate) const MAX_WIDE_BITS: u32 = 18;

/// For a short codeword, its symbol above bit 16 and its length in the low byte. Otherwise the low
/// byte is zero, the next has the steps of the search, and the top half is where it starts.
pub(crate) type QuickTable = [u32; 1 << QUICK_BITS];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Listed {
    pub at_top: u32,
    /// As in the table.
    pub entry: u32,
}

pub(crate) struct Lookup {
    /// For each order.
    quick: [Box<QuickTable>; 2],
    /// In rising order, and then one that matches nothing.
    pub list: Vec<Listed>,
    /// For each order.
    wide: [Option<Vec<u32>>; 2],
}

impl Listed {
    fn length(self) -> u32 {
        self.entry & 0xff
    }

    fn starts(self, window: u32) -> bool {
        self.length() != 0 && (self.at_top ^ window) >> (32 - self.length()) == 0
    }
}

impl Lookup {
    /// Fails with two symbols, of which the first's codeword starts the second's.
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

    /// The table that a field of [`QUICK_BITS`] in `order` indexes.
    pub(crate) fn quick(&self, order: Order) -> &QuickTable {
        &self.quick[usize::from(order == Order::Msb)]
    }

    /// A larger table for the CPU, if too many codewords are longer than [`QUICK_BITS`]. Its length
    /// is a power of two, and it has zeros for codewords that are longer still.
    pub(crate) fn wide(&self, order: Order) -> Option<&[u32]> {
        self.wide[usize::from(order == Order::Msb)].as_deref()
    }

    /// The symbol and the length of the codeword that starts `window`, whose first bit is highest.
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

fn wide_table(list: &[Listed], order: Order) -> Option<Vec<u32>> {
    // A good code's word of `n` bits comes up once in `2^n`, and a miss costs ten hits.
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
