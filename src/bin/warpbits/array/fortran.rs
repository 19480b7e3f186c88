//! Reading an array in C order when it is stored in Fortran order, with its first axis varying
//! fastest.

pub struct Fortran {
    bytes: Vec<u8>,
    entry_bytes: usize,
    /// The extent and the stride in bytes of each axis that is longer than 1, from the last to the
    /// first.
    axes: Vec<(usize, usize)>,
}

impl Fortran {
    /// `bytes` must be the whole array, which must not be empty. Each of its entries takes
    /// `entry_bytes`.
    pub fn new(bytes: Vec<u8>, shape: &[u64], entry_bytes: usize) -> Self {
        let mut axes = Vec::new();
        let mut byte_stride = entry_bytes;
        for extent in shape.iter().map(|&extent| extent as usize).filter(|&extent| extent > 1) {
            axes.insert(0, (extent, byte_stride));
            byte_stride *= extent;
        }
        Self { bytes, entry_bytes, axes }
    }

    /// Fills `rows` with the bytes that would lie from `byte_offset` on in C order, and returns its
    /// length. The array must have that many.
    pub fn read(&self, byte_offset: u64, mut rows: &mut [u8]) -> usize {
        let (len, byte_offset) = (rows.len(), byte_offset as usize);
        // A read can start or end between the two parts of a complex number.
        let (mut entry, mut skipped) =
            (byte_offset / self.entry_bytes, byte_offset % self.entry_bytes);
        let (mut indices, mut source) = (Vec::new(), 0);
        for &(extent, byte_stride) in &self.axes {
            indices.push(entry % extent);
            source += entry % extent * byte_stride;
            entry /= extent;
        }
        while !rows.is_empty() {
            let cell;
            (cell, rows) = rows.split_at_mut(rows.len().min(self.entry_bytes - skipped));
            cell.copy_from_slice(&self.bytes[source + skipped..][..cell.len()]);
            skipped = 0;
            for (index, &(extent, byte_stride)) in indices.iter_mut().zip(&self.axes) {
                *index += 1;
                source += byte_stride;
                if *index < extent {
                    break;
                }
                *index = 0;
                source -= extent * byte_stride;
            }
        }
        len
    }
}
