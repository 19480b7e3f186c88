//! Packing an array, given as bytes, into a sequence of adaptive frames.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;

use super::code::Code;
use super::encode::Encoder;
use crate::cpu::shared::simd::isa::Isa;
use crate::cpu::shared::tasks::threads::{self, Tasks, lock};
use crate::cpu::shared::tasks::writer::Seam;
use crate::layout::adaptive::frame::FRAME_VALUES;
use crate::layout::adaptive::{Codec, max_bits, refuse_segments};
use crate::stream::NewStream;
use crate::{Order, Output, Result, Stream};

/// Packs into a new stream, which is allocated for the worst case.
pub(crate) fn pack(
    codec: Codec,
    order: Order,
    array: &[u8],
    target: NewStream<'_>,
) -> Result<(Stream, Vec<u64>)> {
    refuse_segments(target.segments.is_some())?;
    let count = array.len() / codec.element_bytes();
    let room_bits = target.before.bit_len().saturating_add(max_bits(codec.element, count));
    target.write(count, room_bits, &|output| pack_into(codec, order, array, output))
}

/// Packs into the caller's bytes, and returns the bit at which the frames end.
pub(crate) fn pack_into(
    codec: Codec,
    order: Order,
    array: &[u8],
    output: Output<'_>,
) -> Result<u64> {
    let count = array.len() / codec.element_bytes();
    refuse_segments(output.segments.is_some())?;
    output.check_segments(count)?;
    let first_byte = output.bit_offset.div_ceil(8);
    let rest = usize::try_from(first_byte).ok().and_then(|first| output.bytes.get_mut(first..));
    let mut cursor = OutputCursor { rest: rest.unwrap_or_default(), byte_len: 0 };

    let (isa, tasks) = (Isa::detect(), Tasks::of_frames(count));
    let encode = |items: Range<usize>, keep: &mut dyn FnMut(&[u8])| {
        let rows = &array[items.start * codec.element_bytes()..items.end * codec.element_bytes()];
        match codec.element_bytes() {
            8 => encode::<i64>(isa, codec, rows, keep),
            _ => encode::<i32>(isa, codec, rows, keep),
        }
    };
    if tasks.ranges().len() == 1 {
        encode(0..count, &mut |frame| copy(frame, cursor.take(frame.len())));
    } else {
        let queue = Mutex::new(ReorderQueue {
            cursor,
            next_task: 0,
            waiting: BTreeMap::new(),
            free_buffers: Vec::new(),
        });
        let work = |(task, items)| {
            let mut frames = lock(&queue).free_buffers.pop().unwrap_or_default();
            frames.clear();
            encode(items, &mut |frame| frames.extend_from_slice(frame));
            ReorderQueue::deliver(&queue, task, frames);
        };
        threads::map(tasks.ranges().enumerate(), work, drop);
        cursor = std::mem::take(&mut lock(&queue).cursor);
    }

    let end_bit = (first_byte + cursor.byte_len).saturating_mul(8);
    output.check_end(end_bit)?;
    if !output.bit_offset.is_multiple_of(8) {
        let kept = Seam::after(output.bytes, output.bit_offset, order);
        output.bytes[first_byte as usize - 1] = kept.unfinished_byte;
    }
    Ok(end_bit)
}

fn encode<C: Code>(isa: Isa, codec: Codec, rows: &[u8], keep: &mut dyn FnMut(&[u8])) {
    let mut encoder = Encoder::<C>::new(isa, codec);
    rows.chunks(FRAME_VALUES * codec.element_bytes()).for_each(|rows| keep(encoder.frame(rows)));
}

/// Hands out consecutive parts of the output. It goes on counting once the output is full, so that
/// the error can give the size that is needed.
#[derive(Default)]
struct OutputCursor<'a> {
    rest: &'a mut [u8],
    byte_len: u64,
}

impl<'a> OutputCursor<'a> {
    /// The next `byte_len` bytes of the output, or `None` if they do not fit.
    fn take(&mut self, byte_len: usize) -> Option<&'a mut [u8]> {
        self.byte_len += byte_len as u64;
        self.rest.split_off_mut(..byte_len)
    }
}

fn copy(frames: &[u8], place: Option<&mut [u8]>) {
    place.into_iter().for_each(|place| place.copy_from_slice(frames));
}

/// Copies the tasks' frames to the output in order, although the tasks may finish in any order.
///
/// A task's place in the output is known only when all earlier tasks are done. Until then its
/// frames wait here, and its thread takes another task. So no thread waits for another, and buffers
/// are reused, so few are needed.
struct ReorderQueue<'a> {
    cursor: OutputCursor<'a>,
    next_task: usize,
    waiting: BTreeMap<usize, Vec<u8>>,
    free_buffers: Vec<Vec<u8>>,
}

impl<'a> ReorderQueue<'a> {
    /// Hands in a task's frames, and copies out those of every task whose turn has come. The lock
    /// is not held during the copies.
    fn deliver(queue: &Mutex<Self>, task: usize, frames: Vec<u8>) {
        lock(queue).waiting.insert(task, frames);
        for (frames, place) in std::iter::from_fn(|| lock(queue).next()) {
            copy(&frames, place);
            lock(queue).free_buffers.push(frames);
        }
    }

    /// If the next task in order has finished, returns its frames and their place in the output.
    fn next(&mut self) -> Option<(Vec<u8>, Option<&'a mut [u8]>)> {
        let frames = self.waiting.remove(&self.next_task)?;
        let place = self.cursor.take(frames.len());
        self.next_task += 1;
        Some((frames, place))
    }
}
