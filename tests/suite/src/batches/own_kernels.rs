//! Batches that are written and read by an author's kernels, those of
//! `tests/kernels/batch_probes.cuh`.

use fastrand::Rng;
use libtest_mimic::Trial;
use warpbits::ElementType::U32;
use warpbits::{ElementType, Error, Layout, Result};

use super::{Arena, Batcher, Case, Memory, check, generate};

/// A launch of a probe, whose blocks have 64 threads and whose items are `u32`.
pub struct Probe {
    pub name: String,
    pub thread_items: u32,
    pub item_bits: Option<u32>,
    pub is_read: bool,
    pub has_indexes: bool,
}

pub type Runner = fn(&Probe, &mut Memory) -> Result<Vec<Result<u64>>>;

struct OwnKernels(Runner);

fn probe(layout: &Layout, is_read: bool) -> Probe {
    let has_indexes = layout.has_code();
    let (verb, kind) =
        (if is_read { "read" } else { "write" }, if has_indexes { "rice" } else { "fixed" });
    let (name, thread_items) =
        (format!("{verb}_{kind}_batch"), if is_read && has_indexes { 64 } else { 4 });
    Probe { name, thread_items, item_bits: layout.bits_per_item(), is_read, has_indexes }
}

impl Batcher for OwnKernels {
    fn pack(
        &self,
        _: ElementType,
        layout: &Layout,
        memory: &mut Memory,
    ) -> Result<Vec<Result<u64>>> {
        self.0(&probe(layout, false), memory)
    }

    fn unpack(
        &self,
        _: ElementType,
        layout: &Layout,
        memory: &mut Memory,
    ) -> Result<Vec<Result<u64>>> {
        self.0(&probe(layout, true), memory)
    }

    fn builds_indexes(&self) -> bool {
        false
    }

    fn is_gpu(&self) -> bool {
        true
    }
}

/// Checks one random batch against the reference, and returns how many of its arrays failed.
pub fn check_random(run: Runner, rng: &mut Rng, max_len: usize) -> usize {
    let layout: Layout = ["u9", "u32/rice4"][rng.usize(..2)].parse().unwrap();
    let (is_end_to_end, count) = (rng.bool(), rng.usize(..12));
    let array = |_| {
        let mut array = generate::array(U32, &layout, rng.usize(..=max_len) >> rng.u32(..12), rng);
        array.missing_bytes = usize::from(!array.bytes.is_empty() && rng.u32(..8) == 0);
        array
    };
    let arrays = (0..count).map(array).collect();
    count - check(&OwnKernels(run), &Case { element: U32, layout, arrays, is_end_to_end, gap: 1 })
}

pub fn trial(run: Runner) -> Trial {
    Trial::test("batches::of_an_authors_kernels", move || {
        let rng = &mut Rng::with_seed(51);
        let failed: usize = (0..30).map(|_| check_random(run, rng, 12_000)).sum();
        assert!((1..40).contains(&failed), "{failed} arrays failed");

        let mut memory = Memory {
            values: Arena::holding(&[[0; 4000], [0; 4000]], 0, 4),
            streams: Arena::dirty([2000; 2].into_iter(), 0, 4),
            ..Memory::default()
        };
        let other_tiles = Probe { thread_items: 8, ..probe(&"u9".parse()?, false) };
        let results = run(&other_tiles, &mut memory)?;
        assert!(results.len() == 2 && results.iter().all(Result::is_err), "{results:?}");

        // The two mistakes that a kernel can make only when it writes end to end.
        memory.streams = Arena::dirty([8000].into_iter(), 0, 4);
        (memory.streams.byte_offsets, memory.streams.byte_lens) = (vec![0; 3], Vec::new());
        let too_narrow = Probe { item_bits: Some(8), ..probe(&"u9".parse()?, false) };
        let results = run(&too_narrow, &mut memory)?;
        let is_too_small = |result: &Result<u64>| {
            matches!(
                result,
                Err(Error::OutputTooSmall { needed_bits: 9000, capacity_bits: 8000, .. })
            )
        };
        assert!(results.len() == 2 && results.iter().all(is_too_small), "{results:?}");

        let name = "write_copied_batch".into();
        let copies = Probe { name, has_indexes: false, ..probe(&"u32/rice4".parse()?, false) };
        let results = run(&copies, &mut memory)?;
        let says_why = |result: &Result<u64>| {
            result.as_ref().is_err_and(|error| error.to_string().contains("by reference"))
        };
        assert!(results.len() == 2 && results.iter().all(says_why), "{results:?}");
        Ok(())
    })
}
