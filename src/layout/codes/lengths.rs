//! The best code lengths under a limit, by package-merge (Larmore and Hirschberg, 1990).
//!
//! Each symbol has a coin of every denomination from 1/2 down to `2^-limit`, whose cost is its
//! count. The cheapest coins that add up to one less than the number of symbols give each symbol
//! as many as its code has bits.

/// The length for each count, or 0 where that is 0. At most `2^limit` may be used. With `has_spare`
/// that includes one more symbol, which costs nothing and whose length is left out.
pub(super) fn limited_lengths(counts: &[u64], limit: u32, has_dummy: bool) -> Vec<u8> {
    let dummy = counts.len();
    let counts = [counts, &[0]].concat();
    let is_used = |&symbol: &usize| counts[symbol] != 0 || (has_dummy && symbol == dummy);
    let mut symbols: Vec<usize> = (0..counts.len()).filter(is_used).collect();
    symbols.sort_by_key(|&symbol| counts[symbol]);
    let coins: Vec<u128> = symbols.iter().map(|&symbol| counts[symbol].into()).collect();

    // For each denomination from the smallest: whether each of its items, by cost, is a coin.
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

    // A lone symbol still takes a bit, so that a stream's length bounds its count.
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
