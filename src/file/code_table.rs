//! A canonical prefix code as it is stored: its lengths, themselves in a prefix code.
//!
//! With 65,536 symbols in use the table is a real share of a small file, so it is coded to within
//! a few hundredths of a bit of its lengths' entropy.

use crate::{BitReader, BitWriter, Error, Order, PrefixCode, Result};

const MAX_SYMBOLS: usize = 1 << 16;
const COUNT_BITS: u32 = 17;
/// Token `t` below this is a symbol whose codeword has `t + 1` bits. Token `LENGTH_TOKENS + k` is
/// `2^k` symbols with none, plus as many as the next `k` bits say.
const LENGTH_TOKENS: usize = 32;
const TOKENS: usize = LENGTH_TOKENS + 16;
const TOKEN_LENGTH_BITS: u32 = 4;

/// The prefix code that makes the smallest file of symbols with these
/// [counts](crate::histogram), its own table included.
///
/// A lower limit on the length costs the rarest symbols little, and gives them fewer lengths to
/// tell apart in the table. So the limit falls from 24 bits for as long as that pays.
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

/// Only lengths are stored, so any other code is refused.
pub(super) fn check(code: &PrefixCode) -> Result<()> {
    if PrefixCode::from_lengths(&lengths(code))? == *code {
        return Ok(());
    }
    Err(Error::misuse(
        "a file keeps only a canonical prefix code: make one of the same lengths with \
         `PrefixCode::from_lengths`",
    ))
}

pub(super) fn to_bytes(code: &PrefixCode) -> Result<Vec<u8>> {
    let lengths = lengths(code);
    // Where gaps are frequent and short, they are cheaper one symbol at a time.
    let (runs, singly) = (encode(&lengths, 1)?, encode(&lengths, 16)?);
    Ok(if singly.len() < runs.len() { singly } else { runs })
}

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

/// Up to the last symbol that has a codeword.
fn lengths(code: &PrefixCode) -> Vec<u8> {
    let count = code.symbols().last().map_or(0, |last| last + 1);
    code.codewords()[..count].iter().map(|codeword| codeword.length as u8).collect()
}

/// A gap of fewer than `min_run` symbols takes a token for each.
fn encode(lengths: &[u8], min_run: usize) -> Result<Vec<u8>> {
    // Each token, with the number that follows it.
    let mut tokens = Vec::new();
    for run in lengths.chunk_by(|&a, &b| a == 0 && b == 0) {
        match (run[0], run.len().ilog2() as usize) {
            (0, _) if run.len() < min_run => tokens.extend(run.iter().map(|_| (LENGTH_TOKENS, 0))),
            (0, class) => tokens.push((LENGTH_TOKENS + class, run.len() - (1 << class))),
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
