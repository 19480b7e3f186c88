//! Tests that the headers do not give wrong results silently when state is involved: a decoder that
//! keeps its own from item to item, or a launch whose state is reused.

use warpbits::{Layout, Order, build_index};

use super::{Launch, Runner};

/// Some runs are too long for the index, so the reader must decode them to learn their lengths.
pub fn a_decoder_runs_once_for_each_item(run: Runner<'_>) {
    let layout = "u32/rice2".parse::<Layout>().unwrap().with_order(Order::Msb);
    for (count, long_items) in [(8192, &[][..]), (8192, &[70]), (4200, &[0, 70, 71, 4095, 4199])] {
        let mut values = vec![1u32; count];
        long_items.iter().for_each(|&item| values[item] = 300_000);
        let input = warpbits::pack(&values, &layout).unwrap();
        let data = [vec![0; count], build_index::<u32>(&input, &layout, count).unwrap()].concat();
        let (name, end_bit) = ("running_sum".into(), input.bit_len());
        let shape = Launch { name, blocks: 2, threads: 64, ..Launch::default() };
        let outcome = run(&Launch { count: count as u64, data, input, ..shape });
        assert_eq!(outcome.read_end, Ok(end_bit));
        for (item, &sum) in outcome.data[..count].iter().enumerate() {
            let wanted: u32 = values[item / 64 * 64..=item].iter().sum();
            assert_eq!(sum, wanted.into(), "item {item}, with long codes at {long_items:?}");
        }
    }
}

/// `OwnState` in the probes.
const CELLS: usize = 64;
const FIXED: u64 = 0;
const TICKETED: u64 = 1;
const LOOPING: u64 = 2;
const TICKET_FROM_OTHER: u64 = 3;

/// `Fault` in the headers.
const STATE_REUSED: u8 = 0x0a;
const UNFINISHED: u8 = 0x32;

/// The memory that a host such as CuPy gives a kernel.
struct Memory<'a> {
    run: Runner<'a>,
    cells: Vec<u64>,
}

impl<'a> Memory<'a> {
    fn zeroed(run: Runner<'a>) -> Self {
        Self { run, cells: vec![0; 3 * CELLS] }
    }

    /// Judges the launch by its first two cells, as the manual says to. If that is a success, it
    /// requires the right stream.
    fn launch(&mut self, kind: u64, blocks: u32, count: u64, width: u32) -> Result<(), u8> {
        // The other stream, which only gives tickets, is always fresh.
        self.cells[CELLS..2 * CELLS].fill(0);
        let (name, option, data) = ("own_state".into(), kind << 8 | u64::from(width), &self.cells);
        let shape = Launch { name, blocks, threads: 32, ..Launch::default() };
        self.cells = (self.run)(&Launch { count, option, data: data.clone(), ..shape }).data;
        if self.cells[1] != 0 {
            return Err(!self.cells[1] as u8);
        }
        let values = vec![count as u32; count as usize];
        let wanted = warpbits::pack(&values, &Layout::bits_at(width, 0).unwrap()).unwrap();
        assert_eq!(self.cells[0], wanted.bit_len());
        assert!(bytemuck::cast_slice(&self.cells[2 * CELLS..]).starts_with(wanted.as_bytes()));
        Ok(())
    }
}

pub fn too_few_blocks_show_in_the_fault_cell(run: Runner<'_>) {
    for kind in [FIXED, TICKETED, TICKET_FROM_OTHER] {
        assert_eq!(Memory::zeroed(run).launch(kind, 4, 100, 9), Ok(()));
        let mut memory = Memory::zeroed(run);
        assert_eq!(memory.launch(kind, 3, 100, 9), Err(UNFINISHED));
        assert!(memory.launch(kind, 3, 100, 9).is_err(), "two mistakes do not cancel");
    }
    assert_eq!(Memory::zeroed(run).launch(LOOPING, 1, 100, 9), Ok(()));
}

pub fn used_state_gives_the_right_stream_or_a_fault(run: Runner<'_>) {
    let kinds = [FIXED, TICKETED, LOOPING, TICKET_FROM_OTHER];
    for (first, second) in kinds.into_iter().flat_map(|first| kinds.map(|second| (first, second))) {
        for (count, width) in [(100u64, 9), (41, 3), (250, 5), (0, 9)] {
            let mut memory = Memory::zeroed(run);
            assert_eq!(memory.launch(first, 4, 100, 9), Ok(()));
            let outcome = memory.launch(second, count.div_ceil(32).max(1) as u32, count, width);
            // These tiles share no words, so fixed widths need nothing from the state.
            let wanted = if second == FIXED { Ok(()) } else { Err(STATE_REUSED) };
            assert_eq!(outcome, wanted, "kind {second} after {first}, with {count} items");
        }
    }
    let mut memory = Memory::zeroed(run);
    assert_eq!(memory.launch(FIXED, 4, 100, 9), Ok(()));
    assert_eq!(memory.launch(FIXED, 3, 100, 9), Err(UNFINISHED));

    // Cell 2 is the start. From bit 5 on, each tile shares a word with the next.
    let mut memory = Memory::zeroed(run);
    memory.cells[2] = 5;
    let launch = |data, count| {
        let shape =
            Launch { name: "own_state".into(), blocks: 4, threads: 32, ..Launch::default() };
        run(&Launch { count, option: 9, data, ..shape }).data
    };
    let used = launch(memory.cells, 100);
    assert_eq!(used[..2], [905, 0]);
    assert_eq!(!launch(used, 101)[1] as u8, STATE_REUSED);
}
