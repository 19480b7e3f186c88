//! Benchmarks fields of one fixed width against the `bitpacking` crate.

use bitpacking::{BitPacker, BitPacker1x, BitPacker8x};
use warpbits::{Layout, Order};

use crate::bench::{Bench, LARGE, Result, SMALL, Seconds, geometric_means, rate};

/// Beside `BitPacker1x`, which writes the same stream.
pub fn in_cache(bench: &mut Bench) -> Result<()> {
    compare::<BitPacker1x>(bench, "BitPacker1x", SMALL, &Vec::from_iter(1..=32))
}

/// Beside `BitPacker8x`, which interleaves.
pub fn in_memory(bench: &mut Bench) -> Result<()> {
    compare::<BitPacker8x>(bench, "BitPacker8x", LARGE, &[1, 5, 9, 13, 17, 21, 25, 31])
}

fn compare<Peer: BitPacker + Sync>(
    bench: &mut Bench,
    peer_name: &str,
    count: usize,
    widths: &[u32],
) -> Result<()> {
    let title = format!("{} Ki values of u32, in G values/s", count >> 10);
    let columns =
        ["width", "pack lsb", "pack msb", peer_name, "unpack lsb", "unpack msb", peer_name];
    bench.table(&title, &columns);
    let (mut rng, mut rows) = (fastrand::Rng::with_seed(1), Vec::new());
    for &width in widths {
        let values: Vec<u32> = (0..count).map(|_| rng.u32(..) >> (32 - width)).collect();
        let name = |who: &dyn std::fmt::Display| format!("fixed/{count}/u{width}/{who}");
        let [lsb, msb] = [Order::Lsb, Order::Msb].map(|order| {
            let layout = Layout::unsigned(width)?.with_order(order);
            bench.both_ways(&name(&order), &values, (&layout).into())
        });
        let (lsb, msb) = (lsb?, msb?);
        let peer = time_peer::<Peer>(bench, &name(&peer_name), &values, width as u8);
        let row = [lsb[0], msb[0], peer[0], lsb[1], msb[1], peer[1]].map(|time| rate(count, time));
        bench.row(&width.to_string(), &row);
        rows.push(row);
    }
    let means = geometric_means(&rows);
    bench.row("geometric mean", &means);
    bench.row("over the peer's", &[0, 1, 2, 3, 4, 5].map(|at| means[at] / means[at / 3 * 3 + 2]));
    Ok(())
}

fn time_peer<Peer: BitPacker + Sync>(
    bench: &mut Bench,
    name: &str,
    values: &[u32],
    width: u8,
) -> [Seconds; 2] {
    let (peer, block_bytes) = (Peer::new(), Peer::compressed_block_size(width));
    let (mut bytes, mut back) = (vec![1; values.len() / 8 * usize::from(width)], values.to_vec());
    let pack = bench.time(&format!("{name}/pack"), || {
        let blocks = values.chunks_exact(Peer::BLOCK_LEN).zip(bytes.chunks_exact_mut(block_bytes));
        blocks.map(|(values, bytes)| peer.compress(values, bytes, width)).sum::<usize>()
    });
    let unpack = bench.time(&format!("{name}/unpack"), || {
        let blocks = back.chunks_exact_mut(Peer::BLOCK_LEN).zip(bytes.chunks_exact(block_bytes));
        blocks.map(|(values, bytes)| peer.decompress(bytes, values, width)).sum::<usize>()
    });
    [pack, unpack]
}
