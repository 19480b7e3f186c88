//! Lets the common test suite use the kernels in the harness as one of its back ends.

use std::cell::RefCell;

use warpbits::gpu::internals;
use warpbits::gpu::raw::{Array, Call, Direction, Plan, Status};
use warpbits::{Element, Layout, Result, Segments};
use warpbits_harness::{Harness, Shapes};

use warpbits_suite::case::{Backend, Case, Fields, Guarded, Packed, Part};
use warpbits_suite::with_element;

pub struct Emulated(pub RefCell<Harness>);

/// Describes a host slice as if it were a device array.
pub fn array<T>(slice: &mut [T]) -> Array {
    Array { address: slice.as_mut_ptr() as u64, len: slice.len() }
}

pub fn address_of(status: &mut Status) -> u64 {
    std::ptr::from_mut(status) as u64
}

/// Describes `segments` in `call`. Returns the array of their ends, which `call` may point to, so
/// the caller must keep it until the call has run.
pub fn describe_segments(segments: &Segments, item_count: usize, call: &mut Call) -> Vec<u64> {
    let mut ends: Vec<_> = segments.ranges(item_count).map(|range| range.end as u64).collect();
    call.padding = Some(segments.padding());
    let first_len = ends.first().map_or(0, |&end| end as usize);
    if Segments::equal(first_len, segments.padding()).as_ref() == Ok(segments) {
        call.segment_len = first_len;
    } else {
        call.segment_ends = array(&mut ends);
    }
    ends
}

impl Emulated {
    pub fn new(seed: u64, shapes: Shapes) -> Self {
        Self(RefCell::new(Harness::new(seed, shapes)))
    }

    #[allow(dead_code, reason = "the fuzz targets include this file too")]
    pub fn histogram<T: Element>(&self, values: &[T], layout: &Layout) -> Result<Vec<u64>> {
        let (plan, symbol_count) = internals::histogram_plan(T::TYPE, layout)?;
        let (mut counts, mut status) = (vec![0; symbol_count], Status::ended_at(0));
        let (mut scratch, mut call) = (vec![0u64; plan.scratch_len(values.len())], Call::default());
        (call.words, call.capacity_bits) = (array(&mut counts).address, 64 * symbol_count as u64);
        (call.status, call.scratch) = (address_of(&mut status), array(&mut scratch));
        // SAFETY: the arrays outlive the call, which runs at once.
        unsafe {
            self.0.borrow_mut().call(&plan, array(&mut values.to_vec()), Array::default(), &call)
        }?;
        status.end_bit(0).map(|_| counts)
    }

    fn call(
        &self,
        direction: Direction,
        part: &Part,
        skew: usize,
        values: Array,
        mut call: Call,
    ) -> Result<()> {
        let mut plan = match &part.fields {
            Fields::Layout(layout) => Plan::for_layout(direction, part.element, layout)?,
            Fields::Widths(_, order) => Plan::for_widths(direction, part.element, *order),
        };
        let _ends = part.segments.as_ref().map(|segments| {
            plan = plan.clone().with_padding(segments.padding());
            describe_segments(segments, part.len(), &mut call)
        });
        let mut harness = self.0.borrow_mut();
        let plan = harness.adapt(plan);
        let mut scratch = vec![u64::MAX; plan.scratch_len(part.len())];
        call.scratch = array(&mut scratch);
        let mut widths = Guarded::holding(part.widths(), skew);
        // SAFETY: every array here and in the callers outlives the call, which runs at once.
        unsafe { harness.call(&plan, values, array(widths.inner()), &call) }
    }
}

impl Backend for Emulated {
    fn pack(&self, case: &Case, words: &mut [u32], word_len: usize) -> Result<Packed> {
        let (mut status, mut packed) = (Status::ended_at(77), Packed::default());
        let mut call = Call::default();
        call.words = array(&mut words[case.skew..]).address;
        call.capacity_bits = word_len as u64 * 32;
        call.status = address_of(&mut status);
        call.start_bit = Some(case.start_bit);
        for part in &case.parts {
            let index_len = part.index_len(self.index_stride().unwrap());
            let mut index = Guarded::<u64>::dirty(index_len, 1);
            let mut offsets = Guarded::<u64>::dirty(part.offset_count(), 1);
            call.index = if case.indexed { array(index.inner()) } else { Array::default() };
            call.segment_offsets =
                part.segments.as_ref().map_or(Array::default(), |_| array(offsets.inner()));
            with_element!(part.element, T => {
                let mut values = Guarded::holding(&part.values::<T>(), case.skew);
                self.call(Direction::Pack, part, case.skew, array(values.inner()), call)?;
            });
            packed.segment_offsets.push(offsets.into_patterns());
            packed.indexes.extend(case.indexed.then(|| index.into_patterns()));
            call.start_bit = None;
        }
        Ok(Packed { end_bit: status.end_bit(call.capacity_bits)?, ..packed })
    }

    fn unpack(
        &self,
        case: &Case,
        words: &[u32],
        bit_len: u64,
        indexes: &[Vec<u64>],
    ) -> Result<(u64, Vec<Vec<u64>>)> {
        let (mut written, mut status) = (Status::ended_at(bit_len), Status::ended_at(77));
        let (mut words, mut indexes, mut parts) = (words.to_vec(), indexes.to_vec(), Vec::new());
        let mut call = Call::default();
        call.words = array(&mut words[case.skew..]).address;
        // The length comes from the writer's status, as it does on a GPU.
        call.capacity_bits = bit_len + 1000;
        call.writer_status = address_of(&mut written);
        call.status = address_of(&mut status);
        call.start_bit = Some(case.start_bit);
        for (number, part) in case.parts.iter().enumerate() {
            call.index = indexes.get_mut(number).map_or(Array::default(), |index| array(index));
            with_element!(part.element, T => {
                let mut values = Guarded::<T>::dirty(part.len(), case.skew);
                self.call(Direction::Unpack, part, case.skew, array(values.inner()), call)?;
                parts.push(values.into_patterns());
            });
            call.start_bit = None;
        }
        Ok((status.end_bit(call.capacity_bits)?, parts))
    }

    fn unit_bits(&self) -> u64 {
        32
    }

    fn index_stride(&self) -> Option<usize> {
        Some(1 << self.0.borrow().index_shift())
    }
}
