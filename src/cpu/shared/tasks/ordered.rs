//! Joining the output of tasks whose sizes are known only once they are done.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;

use super::threads::{self, Tasks, lock};

/// Does one task's work, and passes the bytes that it makes to the function, in order.
pub(crate) type Encode<'a> = dyn Fn(Range<usize>, &mut dyn FnMut(&[u8])) + Sync + 'a;

/// Runs the tasks, and writes their bytes one after another from `first_byte` of `output` on. Returns the bit
/// at which they end, which is past the output if they do not fit.
pub(crate) fn write_in_order(
    tasks: Tasks,
    output: &mut [u8],
    first_byte: u64,
    encode: &Encode<'_>,
) -> u64 {
    let rest = usize::try_from(first_byte).ok().and_then(|first| output.get_mut(first..));
    let mut cursor = OutputCursor { rest: rest.unwrap_or_default(), byte_len: 0 };
    if tasks.ranges().len() == 1 {
        tasks
            .ranges()
            .for_each(|items| encode(items, &mut |bytes| copy(bytes, cursor.take(bytes.len()))));
    } else {
        let queue = Mutex::new(ReorderQueue {
            cursor,
            next_task: 0,
            waiting: BTreeMap::new(),
            free_buffers: Vec::new(),
        });
        let work = |(task, items)| {
            let mut buffer = lock(&queue).free_buffers.pop().unwrap_or_default();
            buffer.clear();
            encode(items, &mut |bytes| buffer.extend_from_slice(bytes));
            ReorderQueue::deliver(&queue, task, buffer);
        };
        threads::map(tasks.ranges().enumerate(), work, drop);
        cursor = std::mem::take(&mut lock(&queue).cursor);
    }
    (first_byte + cursor.byte_len).saturating_mul(8)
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

fn copy(bytes: &[u8], place: Option<&mut [u8]>) {
    place.into_iter().for_each(|place| place.copy_from_slice(bytes));
}

/// Copies the tasks' bytes to the output in order, although the tasks may finish in any order.
///
/// A task's place in the output is known only when all earlier tasks are done. Until then its
/// bytes wait here, and its thread takes another task. So no thread waits for another, and buffers
/// are reused, so few are needed.
struct ReorderQueue<'a> {
    cursor: OutputCursor<'a>,
    next_task: usize,
    waiting: BTreeMap<usize, Vec<u8>>,
    free_buffers: Vec<Vec<u8>>,
}

impl<'a> ReorderQueue<'a> {
    /// Hands in a task's bytes, and copies out those of every task whose turn has come. The lock
    /// is not held during the copies.
    fn deliver(queue: &Mutex<Self>, task: usize, bytes: Vec<u8>) {
        lock(queue).waiting.insert(task, bytes);
        for (bytes, place) in std::iter::from_fn(|| lock(queue).next()) {
            copy(&bytes, place);
            lock(queue).free_buffers.push(bytes);
        }
    }

    /// If the next task in order has finished, returns its bytes and their place in the output.
    fn next(&mut self) -> Option<(Vec<u8>, Option<&'a mut [u8]>)> {
        let bytes = self.waiting.remove(&self.next_task)?;
        let place = self.cursor.take(bytes.len());
        self.next_task += 1;
        Some((bytes, place))
    }
}
