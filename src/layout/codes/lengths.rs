//! Optimal code lengths under a length limit, by package-merge (Larmore and Hirschberg, 1990).
//!
//! The algorithm treats this as a problem of coins. Each symbol has one coin of every denomination
//! from 1/2 down to `2^-limit`, and each of its coins costs the symbol's count. It finds the
//! cheapest set of coins whose denominations add up to the number of symbols minus one. A symbol's
//! code length is then the number of its coins in that set.

/// Returns the code length of each symbol, which is 0 where its count is 0.
///
/// `has_dummy` reserves a codeword for one extra symbol that never occurs, and whose length is not
/// returned. At most `2^limit` symbols may need a codeword, the dummy included.
pub(super) fn limited_lengths(counts: &[u64], limit: u32, has_dummy: bool) -> Vec<u8> {
    let dummy = counts.len();
    let counts = [counts, &[0]].concat();
    let is_used = |&symbol: &usize| counts[symbol] != 0 || (has_dummy && symbol == dummy);
    let mut symbols: Vec<usize> = (0..counts.len()).filter(is_used).collect();
    symbols.sort_by_key(|&symbol| counts[symbol]);
    let coins: Vec<u128> = symbols.iter().map(|&symbol| counts[symbol].into()).collect();

    // Work up from the smallest denomination. Each level merges its coins with *packages*, which
    // are pairs of entries from the level below, and sorts them by cost. `levels` records which
    // entries are coins.
    let (mut levels, mut costs) = (Vec::new(), Vec::new());
    for _ in 0..limit {
        let packages = costs.chunks_exact(2).map(|pair| (pair.iter().sum(), false));
        let mut items: Vec<(u128, bool)> =
            coins.iter().map(|&cost| (cost, true)).chain(packages).collect();
        items.sort_by_key(|&(cost, _)| cost);
        let are_coins: Vec<bool>;
        (costs, are_coins) = items.into_iter().unzip();
        levels.push(are_coins);
    }

    // Work back down, taking the cheapest entries of each level. A package that is taken stands for
    // two entries of the next. A lone symbol still gets one bit, so that a stream's length limits
    // the number of values in it.
    let (mut lengths, mut taken) =
        (vec![0; counts.len()], (2 * symbols.len()).saturating_sub(2).max(1));
    for are_coins in levels.iter().rev() {
        let coin_count = are_coins.iter().take(taken).filter(|&&is_coin| is_coin).count();
        symbols[..coin_count].iter().for_each(|&symbol| lengths[symbol] += 1);
        taken = 2 * (taken.min(are_coins.len()) - coin_count);
    }
    lengths.truncate(dummy);
    lengths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_generous_limit_gives_the_huffman_lengths() {
        assert_eq!(limited_lengths(&[1, 1, 2, 4, 8], 15, false), [4, 4, 3, 2, 1]);
    }

    #[test]
    fn a_tight_limit_gives_the_cheapest_lengths_within_it() {
        // These cost 32 bits. The next best lengths, 3, 3, 2, 2 and 2, cost 34.
        assert_eq!(limited_lengths(&[1, 1, 2, 4, 8], 3, false), [3, 3, 3, 3, 1]);
    }

    #[test]
    fn a_lone_symbol_gets_one_bit_and_an_absent_one_gets_none() {
        assert_eq!(limited_lengths(&[0, 5, 0], 15, false), [0, 1, 0]);
    }

    #[test]
    fn the_dummy_takes_its_room_from_the_rarest_symbol() {
        assert_eq!(limited_lengths(&[9, 1], 15, false), [1, 1]);
        assert_eq!(limited_lengths(&[9, 1], 15, true), [1, 2]);
    }
}
