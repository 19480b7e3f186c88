//! The stored form of a canonical prefix code, which is the body of a file's `CODE` section. It
//! lists the length of each symbol's codeword, and those lengths are themselves in a prefix code.
//!
//! With 65,536 symbols in use, the table is a noticeable share of a small file. So the lengths are
//! coded to within a few hundredths of a bit of their entropy.

use crate::{BitReader, BitWriter, Error, Order, PrefixCode, Result};

const MAX_SYMBOLS: usize = 1 << 16;
const COUNT_BITS: u32 = 17;
/// The lengths are stored as tokens. A token `t` below this constant stands for one symbol whose
/// codeword has `t + 1` bits. Token `LENGTH_TOKENS + k` is followed by a number `n` of `k` bits,
/// and stands for a gap of `2^k + n` symbols that have no codeword.
const LENGTH_TOKENS: usize = 32;
const TOKENS: usize = LENGTH_TOKENS + 16;
const TOKEN_LENGTH_BITS: u32 = 4;

/// Builds the prefix code that makes the smallest file for symbols with these
/// [counts](crate::histogram). The size of the code's own table is taken into account.
///
/// Limiting the length of the codewords costs a few bits on the rarest symbols, but shrinks the
/// table, which has fewer different lengths to tell apart. So the limit starts at 24 bits, and is
/// lowered for as long as the file gets smaller.
///
/// ```
/// use warpbits::file::{Header, Reader, Writer, smallest_code};
/// use warpbits::{ElementType, Layout};
///
/// let (values, field) = ([7u8, 7, 7, 200, 7, 31], Layout::unsigned(8)?);
/// let code = smallest_code(&warpbits::histogram(&values, &field)?)?;
/// let header = Header::new(field.with_prefix_code(code)?, &[ElementType::U8])?;
/// let mut writer = Writer::new(Vec::new(), header)?;
/// writer.write(&values)?;
/// assert_eq!(Reader::new(&writer.finish()?[..])?.read_to_end::<u8>()?, values);
/// # Ok::<(), warpbits::Error>(())
/// ```
pub fn smallest_code(counts: &[u64]) -> Result<PrefixCode> {
    let file_bits = |code: &PrefixCode| -> Result<u128> {
        let bits = counts
            .iter()
            .zip(code.codewords())
            .map(|(&count, codeword)| u128::from(count) * u128::from(codeword.length));
        Ok(bits.sum::<u128>() + 8 * to_bytes(code)?.len() as u128)
    };
    let mut best = PrefixCode::from_counts(counts, 24)?;
    let mut least_bits = file_bits(&best)?;
    while let Ok(code) = PrefixCode::from_counts(counts, best.max_length().saturating_sub(1)) {
        let bits = file_bits(&code)?;
        if bits >= least_bits {
            break;
        }
        (best, least_bits) = (code, bits);
    }
    Ok(best)
}

/// Checks that `code` is canonical. A file stores only the lengths, so it can keep no other code.
pub(super) fn check(code: &PrefixCode) -> Result<()> {
    if PrefixCode::from_lengths(&lengths(code))? == *code {
        return Ok(());
    }
    Err(Error::misuse(
        "a file keeps only a canonical prefix code: make one of the same lengths with \
         `PrefixCode::from_lengths`",
    ))
}

/// Returns the stored form of `code`.
pub(super) fn to_bytes(code: &PrefixCode) -> Result<Vec<u8>> {
    let lengths = lengths(code);
    // If gaps are frequent and short, it is cheaper to store them one symbol at a time. Try both.
    let (by_gap, by_symbol) = (encode(&lengths, 1)?, encode(&lengths, 16)?);
    Ok(if by_symbol.len() < by_gap.len() { by_symbol } else { by_gap })
}

/// Reads a code from its stored form, or returns `None` if `bytes` are not exactly one valid table.
pub(super) fn parse(bytes: &[u8]) -> Option<PrefixCode> {
    let mut bits = BitReader::new(bytes, Order::Lsb);
    let count = Some(bits.get(COUNT_BITS).ok()? as usize).filter(|&count| count <= MAX_SYMBOLS)?;
    let token_lengths = (0..TOKENS).map(|_| bits.get(TOKEN_LENGTH_BITS).map(|length| length as u8));
    let tokens = PrefixCode::from_lengths(&token_lengths.collect::<Result<Vec<_>>>().ok()?).ok()?;
    let mut lengths = Vec::new();
    while lengths.len() < count {
        let token = usize::from(bits.get_symbol(&tokens).ok()?);
        match token.checked_sub(LENGTH_TOKENS) {
            None => lengths.push(token as u8 + 1),
            Some(class) => {
                let gap = (1 << class) + bits.get(class as u32).ok()? as usize;
                lengths.resize(lengths.len() + gap, 0);
            }
        }
    }
    let is_exact = lengths.len() == count && bits.bit_offset().div_ceil(8) == bytes.len() as u64;
    PrefixCode::from_lengths(&lengths).ok().filter(|_| is_exact)
}

/// Returns the length of each symbol's codeword, up to the last symbol that has one.
fn lengths(code: &PrefixCode) -> Vec<u8> {
    let mut lengths = code.lengths();
    lengths.truncate(code.symbols().last().map_or(0, |last| last + 1));
    lengths
}

/// Writes a table of `lengths`. A gap of at least `min_gap` symbols is stored as one token, and a
/// shorter gap as a token for each symbol.
fn encode(lengths: &[u8], min_gap: usize) -> Result<Vec<u8>> {
    // Each token, with the number that follows it.
    let mut tokens = Vec::new();
    for stretch in lengths.chunk_by(|&a, &b| a == 0 && b == 0) {
        match (stretch[0], stretch.len().ilog2() as usize) {
            (0, _) if stretch.len() < min_gap => {
                tokens.extend(stretch.iter().map(|_| (LENGTH_TOKENS, 0)))
            }
            (0, class) => tokens.push((LENGTH_TOKENS + class, stretch.len() - (1 << class))),
            (length, _) => tokens.push((usize::from(length) - 1, 0)),
        }
    }
    let mut counts = [0; TOKENS];
    tokens.iter().for_each(|&(token, _)| counts[token] += 1);
    let code = PrefixCode::from_counts(&counts, (1 << TOKEN_LENGTH_BITS) - 1)?;

    let mut bits = BitWriter::new(Order::Lsb);
    bits.put(lengths.len() as u64, COUNT_BITS)?;
    for codeword in code.codewords() {
        bits.put(codeword.length.into(), TOKEN_LENGTH_BITS)?;
    }
    for (token, extra) in tokens {
        bits.put_codeword(code.codewords()[token])?;
        bits.put(extra as u64, token.saturating_sub(LENGTH_TOKENS) as u32)?;
    }
    Ok(bits.finish().into_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two symbols with codewords of one bit, and between them a gap of five.
    const LENGTHS: [u8; 7] = [1, 0, 0, 0, 0, 0, 1];

    /// Their table, which has the tokens 0, 34 and 0. Token 34 is a gap of `2^2 + n` symbols.
    fn table() -> [u8; 27] {
        let mut bytes = [0; 27];
        // Bits 0 to 16 count the symbols.
        bytes[0] = 7;
        // Token `t` has its length at bit `17 + 4 * t`. Tokens 0 and 34 each take one bit.
        (bytes[2], bytes[19]) = (0b10, 0b10);
        // From bit 209 on come token 0 as 0, token 34 as 1, `n` as 1 in two bits, and token 0.
        bytes[26] = 0b00_1100;
        bytes
    }

    #[test]
    fn a_gap_is_stored_as_one_token_and_a_number() {
        assert_eq!(encode(&LENGTHS, 1).unwrap(), table());
        assert_eq!(lengths(&parse(&table()).unwrap()), LENGTHS);
    }

    #[test]
    fn a_table_must_fill_its_bytes_exactly() {
        assert_eq!(parse(&table()[..26]), None);
        assert_eq!(parse(&[&table()[..], &[0]].concat()), None);
    }
}
