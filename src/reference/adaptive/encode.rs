//! Encoding one adaptive frame.

use bitvec::prelude::*;

use super::codes::CodeMap;
use super::exact::{choose_fills, keep_declared_fill, keep_outliers};
use super::{Bits, bit_length, wrap};
use crate::layout::adaptive::Codec;
use crate::layout::adaptive::frame::{
    BLOCK_VALUES, BlockClass, FRAME_VALUES, GROUP_BLOCKS, GROUP_VALUES, GROUPS, Map, Predictor,
};
use crate::layout::adaptive::plan::Plan;

/// Encodes 1 to 1,024 values, given as bit patterns.
pub(super) fn frame(codec: Codec, patterns: &[u64]) -> Bits {
    let (coded, body) = body(codec, patterns);
    let short = patterns.len() < FRAME_VALUES;
    let mut frame = Bits::new();
    put(&mut frame, body.len() as u64 / 8 + if short { 2 } else { 0 }, 14);
    frame.extend([short, coded]);
    if short {
        put(&mut frame, patterns.len() as u64, 16);
    }
    frame.extend(body);
    frame
}

/// Returns whether the body is coded, and the body's bits without a short frame's count.
fn body(codec: Codec, patterns: &[u64]) -> (bool, Bits) {
    let plain = |patterns: &[u64]| {
        let mut bits = Bits::new();
        patterns.iter().for_each(|&pattern| put(&mut bits, pattern, codec.element.bits()));
        (false, bits)
    };
    let constant = |pattern: u64| plain(&[pattern][..usize::from(pattern != 0)]);

    let plan = Plan::new(codec, |index| patterns.get(index).copied().unwrap_or(0));
    let mut code_map = CodeMap { codec, map: plan.map, scale: plan.scale };
    let code = |&pattern: &u64| code_map.code(pattern).filter(|_| plan.fill != Some(pattern));
    let mut codes: Vec<Option<i128>> = patterns.iter().map(code).collect();
    code_map.drop_zero_bits(&mut codes);
    if plan.map == Map::Steps {
        keep_declared_fill(code_map, &mut codes);
        code_map.drop_zero_bits(&mut codes);
        keep_outliers(code_map, patterns, &mut codes);
        code_map.drop_zero_bits(&mut codes);
    }

    // A value with no code is kept exactly: as one of the fills, or else as a literal.
    let exact_at = |index: usize| codes.get(index)?.is_none().then(|| patterns[index]);
    let exact: Vec<u64> = (0..FRAME_VALUES).filter_map(exact_at).collect();
    let fills = choose_fills(plan.fill, &exact);
    let literals: Vec<u64> = exact.iter().copied().filter(|p| !fills.contains(p)).collect();
    if exact.len() == patterns.len() && exact.iter().all(|&pattern| pattern == exact[0]) {
        return constant(exact[0]);
    }
    if let Some(first) = codes[0].filter(|_| codes.iter().all(|&code| code == codes[0])) {
        return constant(code_map.pattern(first));
    }

    let mut bits = predicted(code_map, &bridge_holes(&codes), fills.len(), !literals.is_empty());
    let mut put_values = |is_marked: &dyn Fn(u64) -> bool, stored: &[u64]| {
        let marks = (0..FRAME_VALUES).map(|index| exact_at(index).is_some_and(is_marked));
        put_mask(&mut bits, &marks.collect());
        stored.iter().for_each(|&pattern| put(&mut bits, pattern, codec.element.bits()));
    };
    for &fill in &fills {
        put_values(&|pattern| pattern == fill, &[fill]);
    }
    if !literals.is_empty() {
        put_values(&|pattern| !fills.contains(&pattern), &literals);
    }
    if bits.len() < patterns.len() * codec.element.bits() as usize {
        (true, bits)
    } else {
        plain(patterns)
    }
}

/// Returns a code for each of the frame's 1,024 places. A *hole*, which is a place with no code,
/// repeats the code before it. Holes at the start take the last code of the first group that has
/// one.
fn bridge_holes(codes: &[Option<i128>]) -> Vec<i128> {
    let mut groups = codes.chunks(GROUP_VALUES);
    let mut last = groups.find_map(|group| group.iter().rev().find_map(|&code| code)).unwrap_or(0);
    let bridged = (0..FRAME_VALUES).map(|index| {
        last = codes.get(index).copied().flatten().unwrap_or(last);
        last
    });
    bridged.collect()
}

/// Chooses a predictor, and returns the start of a coded body: the header, the seeds, the classes
/// and the blocks.
fn predicted(code_map: CodeMap, codes: &[i128], fill_count: usize, has_literals: bool) -> Bits {
    let predictions = Predictor::PREFERRED.map(|kind| Prediction::new(kind, codes, code_map.codec));
    let best = predictions.iter().min_by_key(|prediction| prediction.sampled_cost);
    let Prediction { predictor, seeds, residuals, .. } = best.unwrap_or(&predictions[0]);
    let classes: Vec<BlockClass> = residuals.chunks(BLOCK_VALUES).map(class_of).collect();
    let [dense, sparse] = [false, true].map(|sparse| ClassTable::new(&classes, sparse));
    let table = if sparse.bits.len() < dense.bits.len() { sparse } else { dense };
    let holds_seeds = |&bytes: &u32| seeds.iter().all(|&seed| wrap(seed, 8 * bytes) == seed);
    let seed_bytes = (0..8).find(holds_seeds).unwrap_or(8);

    let mut bits = Bits::new();
    put(&mut bits, code_map.map as u64, 2);
    put(&mut bits, *predictor as u64, 2);
    bits.extend([fill_count != 0, has_literals, table.sparse]);
    put(&mut bits, table.class_bits.into(), 3);
    put(&mut bits, table.base.into(), 7);
    put(&mut bits, seed_bytes.into(), 4);
    put(&mut bits, fill_count.saturating_sub(1) as u64, 3);
    put(&mut bits, code_map.scale.into(), 16);
    seeds.iter().for_each(|&seed| put(&mut bits, seed as u64, 8 * seed_bytes));
    bits.extend(table.bits);
    bits.resize(bits.len().next_multiple_of(8), false);
    for (index, residual) in residuals.iter().enumerate() {
        let class = classes[index / BLOCK_VALUES];
        put(&mut bits, (residual + i128::from(class.bias())) as u64, class.width());
    }
    bits
}

/// The result of applying one predictor to a frame's codes.
struct Prediction {
    predictor: Predictor,
    seeds: Vec<i128>,
    residuals: Vec<i128>,
    sampled_cost: u32,
}

impl Prediction {
    fn new(predictor: Predictor, codes: &[i128], codec: Codec) -> Self {
        let wrapped = |number| wrap(number, codec.code_bits());
        let differences = |before: i128, codes: &[i128]| -> Vec<i128> {
            let earlier = std::iter::once(&before).chain(codes);
            codes.iter().zip(earlier).map(|(code, earlier)| wrapped(code - earlier)).collect()
        };
        let cost =
            |residuals: &[i128]| sampled(residuals).map(|block| class_of(block).width()).sum();
        let (seeds, residuals) = match predictor {
            Predictor::Constant => return Self::constant(codes, codec),
            Predictor::Delta => (vec![codes[0]], differences(codes[0], codes)),
            Predictor::SecondDelta => {
                let slope = wrapped(codes[1] - codes[0]);
                let seed = wrapped(codes[0] - slope);
                (vec![seed, slope], differences(slope, &differences(seed, codes)))
            }
        };
        Self { predictor, seeds, sampled_cost: cost(&residuals), residuals }
    }

    /// Applies the constant predictor. Its seed is the mean of the sampled blocks' midpoints, and
    /// its cost is estimated from each sampled block's lowest and highest code.
    fn constant(codes: &[i128], codec: Codec) -> Self {
        let wrapped = |number| wrap(number, codec.code_bits());
        let offsets: Vec<i128> = codes.iter().map(|code| wrapped(code - codes[0])).collect();
        let extremes = |block: &[i128]| {
            block.iter().fold([block[0]; 2], |[low, high], &code| [low.min(code), high.max(code)])
        };
        let extremes: Vec<[i128; 2]> = sampled(&offsets).map(extremes).collect();
        let midpoints: i128 =
            extremes.iter().map(|[low, high]| (low + high + 1).div_euclid(2)).sum();
        let centre = (midpoints + GROUPS as i128 / 2).div_euclid(GROUPS as i128);
        let width = |ends: &[i128; 2]| class_of(&ends.map(|end| wrapped(end - centre))).width();
        Self {
            predictor: Predictor::Constant,
            seeds: vec![wrapped(codes[0] + centre)],
            residuals: offsets.iter().map(|offset| wrapped(offset - centre)).collect(),
            sampled_cost: extremes.iter().map(width).sum(),
        }
    }
}

/// The blocks from which a predictor's cost is estimated, one from each group.
fn sampled(numbers: &[i128]) -> impl Iterator<Item = &[i128]> {
    numbers.chunks(BLOCK_VALUES).skip(Predictor::SAMPLED_BLOCK).step_by(GROUP_BLOCKS)
}

/// The lowest class that holds all the residuals.
fn class_of(residuals: &[i128]) -> BlockClass {
    let mut class = BlockClass(0);
    let fits = |class: BlockClass, residual: &i128| {
        (0..1 << class.width()).contains(&(residual + i128::from(class.bias())))
    };
    while !residuals.iter().all(|residual| fits(class, residual)) {
        class.0 += 1;
    }
    class
}

/// The blocks' classes, as a frame stores them.
struct ClassTable {
    sparse: bool,
    base: u8,
    class_bits: u32,
    bits: Bits,
}

impl ClassTable {
    /// Encodes the classes. A `sparse` table leaves out the groups whose classes are all zero.
    fn new(classes: &[BlockClass], sparse: bool) -> Self {
        let is_listed = |group: &&[BlockClass]| !sparse || group.iter().any(|class| class.0 != 0);
        let groups = classes.chunks(GROUP_BLOCKS);
        let listed = groups.clone().filter(is_listed).flatten().map(|class| class.0);
        let base = listed.clone().min().unwrap_or(0);
        let class_bits = bit_length(listed.clone().max().unwrap_or(0) - base);
        let mut bits: Bits = groups.filter(|_| sparse).map(|group| is_listed(&group)).collect();
        listed.for_each(|class| put(&mut bits, (class - base).into(), class_bits));
        Self { sparse, base, class_bits, bits }
    }
}

fn put_mask(bits: &mut Bits, marks: &Bits) {
    let is_mixed = |group: &&BitSlice<u8>| group.any() && !group.all();
    let groups = || marks.chunks(GROUP_VALUES);
    bits.extend(groups().map(BitSlice::all));
    bits.extend(groups().map(|group| is_mixed(&group)));
    groups().filter(is_mixed).for_each(|group| bits.extend_from_bitslice(group));
}

fn put(bits: &mut Bits, number: u64, width: u32) {
    bits.extend((0..width).map(|bit| number >> bit & 1 == 1));
}
