//! Reading an array in C order when it is stored in Fortran order, with its first axis varying
//! fastest.

pub struct Fortran {
    bytes: Vec<u8>,
    element_bytes: usize,
    axes: Vec<Axis>,
    byte_offset: usize,
}

struct Axis {
    extent: usize,
    byte_stride: usize,
    index: usize,
}

impl Fortran {
    /// Starts at the first element. `bytes` must be the whole array, which must not be empty.
    pub fn new(bytes: Vec<u8>, shape: &[u64], element_bytes: usize) -> Self {
        let mut axes = Vec::new();
        let mut byte_stride = element_bytes;
        for extent in shape.iter().map(|&extent| extent as usize).filter(|&extent| extent > 1) {
            axes.push(Axis { extent, byte_stride, index: 0 });
            byte_stride *= extent;
        }
        Self { bytes, element_bytes, axes, byte_offset: 0 }
    }

    /// Fills `rows` with the next elements, and returns its length. Enough elements must be left.
    pub fn read(&mut self, rows: &mut [u8]) -> usize {
        for cell in rows.chunks_exact_mut(self.element_bytes) {
            cell.copy_from_slice(&self.bytes[self.byte_offset..][..self.element_bytes]);
            for axis in self.axes.iter_mut().rev() {
                axis.index += 1;
                self.byte_offset += axis.byte_stride;
                if axis.index < axis.extent {
                    break;
                }
                axis.index = 0;
                self.byte_offset -= axis.extent * axis.byte_stride;
            }
        }
        rows.len()
    }

    pub fn rewind(&mut self) {
        self.axes.iter_mut().for_each(|axis| axis.index = 0);
        self.byte_offset = 0;
    }
}
