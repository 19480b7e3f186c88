//! Wraps the reference and the CPU path as back ends for the suite.

use warpbits::cpu_internals::Overrides;
use warpbits::{Element, Input, Output, Result, reference};

use crate::case::{Backend, Case, Guarded, Packed};
use crate::fixed::records::{RecordBackend, RecordCase};
use crate::ranges::{Finder, Range};
use crate::with_element;

#[derive(Clone, Copy, PartialEq)]
pub enum Host {
    Reference,
    Cpu,
}

impl Backend for Host {
    fn pack(&self, case: &Case, words: &mut [u32], word_len: usize) -> Result<Packed> {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut words[case.skew..][..word_len]);
        let mut packed = Packed { end_bit: case.start_bit, ..Packed::default() };
        for part in &case.parts {
            let mut offsets = vec![u64::MAX; part.offset_count()];
            let mut output = Output::new(bytes).at(packed.end_bit);
            if let Some(segments) = &part.segments {
                output = output.segments(segments).segment_offsets(&mut offsets);
            }
            packed.end_bit = with_element!(part.element, T => match self {
                Self::Reference => reference::pack_into(&part.values::<T>(), part.format(), output),
                Self::Cpu => warpbits::pack_into(&part.values::<T>(), part.format(), output),
            })?;
            packed.segment_offsets.push(offsets);
        }
        Ok(packed)
    }

    fn unpack(
        &self,
        case: &Case,
        words: &[u32],
        bit_len: u64,
        _: &[Vec<u64>],
    ) -> Result<(u64, Vec<Vec<u64>>)> {
        let bytes = &bytemuck::cast_slice(&words[case.skew..])[..bit_len.div_ceil(8) as usize];
        let (mut end_bit, mut parts) = (case.start_bit, Vec::new());
        for part in &case.parts {
            let input = Input::new(bytes).truncated(bit_len).at(end_bit);
            let input = part.segments.as_ref().map_or(input, |segments| input.segments(segments));
            with_element!(part.element, T => {
                let mut values = Guarded::<T>::dirty(part.len(), case.skew);
                end_bit = match self {
                    Self::Reference => reference::unpack_into(input, part.format(), values.inner()),
                    Self::Cpu => warpbits::unpack_into(input, part.format(), values.inner()),
                }?;
                parts.push(values.into_patterns());
            });
        }
        Ok((end_bit, parts))
    }

    fn unit_bits(&self) -> u64 {
        8
    }
}

/// The CPU path as it runs on other processors, or on large inputs.
#[derive(Clone, Copy, Debug)]
pub struct Overridden(pub Overrides);

impl Backend for Overridden {
    fn pack(&self, case: &Case, words: &mut [u32], word_len: usize) -> Result<Packed> {
        self.0.apply(|| Host::Cpu.pack(case, words, word_len))
    }

    fn unpack(
        &self,
        case: &Case,
        words: &[u32],
        bit_len: u64,
        indexes: &[Vec<u64>],
    ) -> Result<(u64, Vec<Vec<u64>>)> {
        self.0.apply(|| Host::Cpu.unpack(case, words, bit_len, indexes))
    }

    fn unit_bits(&self) -> u64 {
        Host::Cpu.unit_bits()
    }
}

impl RecordBackend for Overridden {
    fn pack_records(&self, case: &RecordCase, words: &mut [u32]) -> Result<u64> {
        self.0.apply(|| Host::Cpu.pack_records(case, words))
    }

    fn unpack_records(&self, case: &mut RecordCase, words: &[u32]) -> Result<u64> {
        self.0.apply(|| Host::Cpu.unpack_records(case, words))
    }
}

impl<T: Element> Finder<T> for Overridden {
    fn find(&self, values: &[T], skew: usize, fill: Option<T>) -> Range {
        self.0.apply(|| warpbits::data_range(&values[skew..], fill))
    }
}
