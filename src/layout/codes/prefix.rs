//! Building a prefix code from codewords, from code lengths or from the counts of symbols.

use std::fmt;
use std::sync::Arc;

use bytemuck::cast_slice;

use super::codeword::{Codeword, MAX_LENGTH};
use super::device_table;
use super::lengths::limited_lengths;
use super::lookup::Lookup;
use crate::{Error, Result};

/// The most bits in a symbol.
pub(crate) const SYMBOL_BITS: u32 = 16;

/// A code for up to 65,536 symbols, in which no codeword is a prefix of another. It need not be
/// complete: some sequences of bits may stand for no symbol. Clones share their tables.
///
/// ```
/// use warpbits::{Layout, PrefixCode};
///
/// let (text, bytes) = (b"abracadabra", Layout::unsigned(8)?);
/// let code = PrefixCode::from_counts(&warpbits::histogram(text, &bytes)?, 15)?;
/// let layout = bytes.with_prefix_code(code)?;
/// let stream = warpbits::pack(text, &layout)?;
/// assert_eq!(stream.bit_len(), 23);
/// assert_eq!(warpbits::unpack::<u8>(&stream, &layout, text.len())?, text);
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Clone)]
pub struct PrefixCode(Arc<Tables>);

struct Tables {
    codewords: Vec<Codeword>,
    max_length: u32,
    lookup: Lookup,
}

fn invalid<T>(reason: String) -> Result<T> {
    Err(Error::InvalidPrefixCode { reason })
}

fn check_alphabet(len: usize) -> Result<()> {
    if len > 1 << SYMBOL_BITS {
        return invalid(format!("it has {len} symbols, and the limit is 65,536"));
    }
    Ok(())
}

/// Checks `max_length`, and returns the optimal code lengths within it.
///
/// A canonical code has a codeword of all ones only if it is complete. So `avoids_all_ones` keeps
/// the code incomplete, by reserving a codeword for a symbol that never occurs.
fn best_lengths(counts: &[u64], max_length: u32, avoids_all_ones: bool) -> Result<Vec<u8>> {
    let used = counts.iter().filter(|&&count| count != 0).count();
    let needed = used + usize::from(avoids_all_ones);
    if !(1..=MAX_LENGTH).contains(&max_length) || needed as u64 > 1 << max_length {
        let least = needed.next_power_of_two().ilog2().max(1);
        return invalid(format!(
            "{used} symbols need a limit from {least} to 32 bits, not {max_length}"
        ));
    }
    Ok(limited_lengths(counts, max_length, avoids_all_ones))
}

impl PrefixCode {
    /// Builds a code from the codeword of each symbol, starting at symbol 0. Any prefix code is
    /// accepted, canonical or not.
    pub fn from_codewords(codewords: &[Codeword]) -> Result<Self> {
        check_alphabet(codewords.len())?;
        if let Some(symbol) = codewords.iter().position(|codeword| !codeword.is_valid()) {
            return invalid(format!(
                "symbol {symbol}'s code is longer than 32 bits, or than its length"
            ));
        }
        let lookup = Lookup::new(codewords).or_else(|[first, second]| {
            invalid(format!("symbol {first}'s code is the start of symbol {second}'s"))
        })?;
        let max_length = codewords.iter().map(|codeword| codeword.length).max().unwrap_or(0);
        Ok(Self(Arc::new(Tables { codewords: codewords.to_vec(), max_length, lookup })))
    }

    /// The canonical code with these lengths, as in DEFLATE: shorter codewords come first, and
    /// those of one length follow the order of their symbols.
    pub fn from_lengths(lengths: &[u8]) -> Result<Self> {
        check_alphabet(lengths.len())?;
        let mut symbols: Vec<usize> =
            (0..lengths.len()).filter(|&symbol| lengths[symbol] != 0).collect();
        symbols.sort_by_key(|&symbol| lengths[symbol]);
        let (mut codewords, mut next_at_top) = (vec![Codeword::default(); lengths.len()], 0u64);
        for symbol in symbols {
            let length = u32::from(lengths[symbol]);
            let Some(spare_bits) = MAX_LENGTH.checked_sub(length) else {
                return invalid(format!("symbol {symbol}'s code is longer than 32 bits"));
            };
            let Ok(at_top) = u32::try_from(next_at_top) else {
                return invalid(format!(
                    "shorter codes leave none of {length} bits for symbol {symbol}"
                ));
            };
            codewords[symbol] = Codeword { bits: at_top >> spare_bits, length };
            next_at_top += 1 << spare_bits;
        }
        Self::from_codewords(&codewords)
    }

    /// The canonical code that writes symbols with these counts in the fewest bits, with no
    /// codeword longer than `max_length`.
    ///
    /// A symbol whose count is 0 gets no codeword. If only one symbol occurs, it gets a codeword of
    /// one bit. One codeword may be all ones, which [JPEG
    /// forbids](Self::from_counts_without_all_ones).
    pub fn from_counts(counts: &[u64], max_length: u32) -> Result<Self> {
        check_alphabet(counts.len())?;
        Self::from_lengths(&best_lengths(counts, max_length, false)?)
    }

    /// Like [`from_counts`](Self::from_counts), but no codeword is all ones. JPEG requires that of
    /// its Huffman tables (ITU-T T.81, annex C), with a `max_length` of 16.
    ///
    /// ```
    /// use warpbits::PrefixCode;
    ///
    /// let code = PrefixCode::from_counts_without_all_ones(&[9, 1], 16)?;
    /// let [first, second] = code.codewords() else { unreachable!() };
    /// assert_eq!([(first.bits, first.length), (second.bits, second.length)], [(0, 1), (0b10, 2)]);
    /// # Ok::<(), warpbits::Error>(())
    /// ```
    pub fn from_counts_without_all_ones(counts: &[u64], max_length: u32) -> Result<Self> {
        check_alphabet(counts.len())?;
        Self::from_lengths(&best_lengths(counts, max_length, true)?)
    }

    /// The codeword of each symbol.
    pub fn codewords(&self) -> &[Codeword] {
        &self.0.codewords
    }

    /// The length in bits of each symbol's codeword, which is zero if it has none. From these,
    /// [`from_lengths`](Self::from_lengths) makes a canonical code again.
    ///
    /// ```
    /// assert_eq!(warpbits::PrefixCode::from_counts(&[9, 0, 1, 2], 15)?.lengths(), [1, 0, 2, 2]);
    /// # Ok::<(), warpbits::Error>(())
    /// ```
    pub fn lengths(&self) -> Vec<u8> {
        self.codewords().iter().map(|codeword| codeword.length as u8).collect()
    }

    /// Returns the words to copy to a GPU, where a kernel of your own takes their address as a
    /// `warpbits::PrefixTable`. They serve to write and to read, in either bit order.
    pub fn table(&self) -> Vec<u32> {
        // `kernels/warpbits/detail/prefix_table_head.cuh` describes this.
        let (lookup, codewords) = (self.lookup(), self.codewords());
        let counts = [codewords.len() as u32, lookup.list.len() as u32 - 1, self.max_length(), 0];
        let entries = device_table::entries(lookup);
        [&counts[..], &entries, cast_slice(&lookup.list), cast_slice(codewords)].concat()
    }

    /// The codeword of `symbol`. Past the end of the table, it is one of length 0.
    #[inline]
    pub(crate) fn codeword(&self, symbol: usize) -> Codeword {
        self.codewords().get(symbol).copied().unwrap_or_default()
    }

    /// The symbols that have a codeword.
    pub(crate) fn symbols(&self) -> impl Iterator<Item = usize> {
        (0..self.codewords().len()).filter(|&symbol| self.codewords()[symbol].length != 0)
    }

    pub(crate) fn max_length(&self) -> u32 {
        self.0.max_length
    }

    pub(crate) fn lookup(&self) -> &Lookup {
        &self.0.lookup
    }
}

/// Two codes are equal even if one table ends with extra symbols that have no codeword.
impl PartialEq for PrefixCode {
    fn eq(&self, other: &Self) -> bool {
        let is_same = |symbol| self.codewords()[symbol] == other.codewords()[symbol];
        Arc::ptr_eq(&self.0, &other.0)
            || self.symbols().eq(other.symbols()) && self.symbols().all(is_same)
    }
}

impl fmt::Debug for PrefixCode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "PrefixCode({} symbols, up to {} bits)",
            self.symbols().count(),
            self.max_length()
        )
    }
}
