//! Describes the memory of a batch in terms of cudarc's slices.
//!
//! A region is the memory that holds one array's values, stream or index. The regions of a batch
//! are either ranges of one buffer or separate slices.

use cudarc::driver::{CudaSlice, DevicePtr, DevicePtrMut};

use crate::gpu::call::{self, Array};
use crate::gpu::cuda::borrow::Borrows;
use crate::gpu::cuda::owned::Owned;
use crate::gpu::handle::Gpu;
use crate::{Error, Result};

/// The addresses and lengths of a list of slices, stored in device memory where kernels can read
/// them. A batch call needs one table for each list of separate slices that it is given.
#[derive(Debug)]
pub struct AddressTable {
    /// A host copy of each slice's address and byte length, to check the slices that a call is
    /// given.
    slices: Vec<(u64, u64)>,
    /// All the addresses, and then all the lengths.
    on_device: Owned<CudaSlice<u64>>,
}

impl Gpu {
    /// Makes the table for `slices`. This allocates and synchronises, so call it once, during
    /// set-up.
    pub fn address_table<T>(&self, slices: &[impl DevicePtr<T>]) -> Result<AddressTable> {
        let mut borrows = self.streams.borrow()?;
        let slices: Vec<_> = slices
            .iter()
            .map(|slice| borrows.read(slice).map(in_bytes::<T>))
            .collect::<Result<_>>()?;
        let (addresses, byte_lens): (Vec<u64>, Vec<u64>) = slices.iter().copied().unzip();
        Ok(AddressTable { on_device: self.copy_of(&[addresses, byte_lens].concat())?, slices })
    }
}

/// Returns the address and the length in bytes of an array of `T`.
fn in_bytes<T>(array: Array) -> (u64, u64) {
    (array.address, (array.len * size_of::<T>()) as u64)
}

impl AddressTable {
    /// Borrows the table and its slices for one call. `borrow_next` must borrow the next slice each
    /// time it is called, and return `None` after the last. This fails if those are not the slices
    /// that the table was made for.
    fn lend<'a, T>(
        &'a self,
        borrows: &mut Borrows<'a>,
        mut borrow_next: impl FnMut(&mut Borrows<'a>) -> Option<Result<Array>>,
    ) -> Result<Lent> {
        let mut expected = self.slices.iter().copied();
        loop {
            match (borrow_next(borrows).transpose()?.map(in_bytes::<T>), expected.next()) {
                (None, None) => break,
                (found, expected) if found == expected => {}
                _ => return Err(Error::misuse("the address table was made for other slices")),
            }
        }
        let (addresses, count) = (borrows.read(&*self.on_device)?.address, self.slices.len());
        Ok(Lent {
            regions: call::Regions::at_addresses(addresses, addresses + 8 * count as u64),
            count,
            stream_offsets: 0,
        })
    }
}

/// The raw description of regions that have been borrowed for one call.
pub(super) struct Lent {
    pub regions: call::Regions,
    /// The number of arrays that it describes.
    pub count: usize,
    /// The address that receives the streams' offsets if they are written end to end, and otherwise
    /// zero.
    pub stream_offsets: u64,
}

impl Lent {
    fn within<T>(buffer: Array, byte_offsets: Array, byte_lens: Array) -> Result<Self> {
        if byte_offsets.len < byte_lens.len {
            return Err(Error::misuse("a batch has fewer offsets than lengths"));
        }
        let (base, byte_len) = in_bytes::<T>(buffer);
        let regions = call::Regions {
            base,
            byte_len,
            byte_offsets: byte_offsets.address,
            byte_lens: byte_lens.address,
        };
        Ok(Self { regions, count: byte_lens.len, stream_offsets: 0 })
    }
}

/// The regions of memory that a batch call reads, one for each array. They hold the arrays' values,
/// their streams or their indexes.
///
/// Offsets and lengths count bytes, and are in device memory, so an earlier kernel can compute
/// them. The GPU checks them: if a region is misaligned or lies outside its buffer, only that array
/// fails.
pub struct Regions<'a, T>(Kind<'a, &'a dyn DevicePtr<T>, &'a [CudaSlice<T>]>);

/// The regions of memory that a batch call writes: the mutable form of [`Regions`]. If two regions
/// overlap, what they hold afterwards is unspecified.
pub struct RegionsMut<'a, T>(Kind<'a, &'a mut dyn DevicePtrMut<T>, &'a mut [CudaSlice<T>]>);

enum Kind<'a, Buffer, Slices> {
    Within(Buffer, [&'a dyn DevicePtr<u64>; 2]),
    Separate(Slices, &'a AddressTable),
}

impl<'a, T> Regions<'a, T> {
    /// Describes ranges of one buffer, one for each entry of `byte_lens`. `byte_offsets` must have
    /// at least as many entries.
    pub fn within(
        buffer: &'a impl DevicePtr<T>,
        byte_offsets: &'a impl DevicePtr<u64>,
        byte_lens: &'a impl DevicePtr<u64>,
    ) -> Self {
        Self(Kind::Within(buffer, [byte_offsets, byte_lens]))
    }

    /// Describes separate slices. `table` must have been [made](Gpu::address_table) for these
    /// slices.
    pub fn separate(slices: &'a [CudaSlice<T>], table: &'a AddressTable) -> Self {
        Self(Kind::Separate(slices, table))
    }

    pub(super) fn lend(self, borrows: &mut Borrows<'a>) -> Result<Lent> {
        match self.0 {
            Kind::Within(buffer, [offsets, lens]) => Lent::within::<T>(
                borrows.read(buffer)?,
                borrows.read(offsets)?,
                borrows.read(lens)?,
            ),
            Kind::Separate(slices, table) => {
                let mut slices = slices.iter();
                table.lend::<T>(borrows, |borrows| slices.next().map(|slice| borrows.read(slice)))
            }
        }
    }
}

impl<'a, T> RegionsMut<'a, T> {
    /// Describes ranges of one buffer, one for each entry of `byte_lens`. `byte_offsets` must have
    /// at least as many entries.
    pub fn within(
        buffer: &'a mut impl DevicePtrMut<T>,
        byte_offsets: &'a impl DevicePtr<u64>,
        byte_lens: &'a impl DevicePtr<u64>,
    ) -> Self {
        Self(Kind::Within(buffer, [byte_offsets, byte_lens]))
    }

    /// Describes separate slices. `table` must have been [made](Gpu::address_table) for these
    /// slices.
    pub fn separate(slices: &'a mut [CudaSlice<T>], table: &'a AddressTable) -> Self {
        Self(Kind::Separate(slices, table))
    }

    pub(super) fn lend(self, borrows: &mut Borrows<'a>) -> Result<Lent> {
        match self.0 {
            Kind::Within(buffer, [offsets, lens]) => Lent::within::<T>(
                borrows.write(buffer)?,
                borrows.read(offsets)?,
                borrows.read(lens)?,
            ),
            Kind::Separate(slices, table) => {
                let mut slices = slices.iter_mut();
                table.lend::<T>(borrows, |borrows| slices.next().map(|slice| borrows.write(slice)))
            }
        }
    }
}

/// Where a batch's streams are written. [`RegionsMut`] converts to it.
pub struct Outputs<'a>(Placement<'a>);

enum Placement<'a> {
    Given(RegionsMut<'a, u32>),
    EndToEnd(&'a mut dyn DevicePtrMut<u32>, &'a mut dyn DevicePtrMut<u64>),
}

impl<'a> Outputs<'a> {
    /// Places the streams one after another in `words`, each starting on a 32-bit word.
    /// `byte_offsets` must have one more entry than there are arrays. It receives the offset of
    /// each stream, followed by the end of the last.
    ///
    /// That last entry is the size that the buffer needs, even if `words` was too small. An array
    /// that fails for another reason may still take up room.
    pub fn end_to_end(
        words: &'a mut impl DevicePtrMut<u32>,
        byte_offsets: &'a mut impl DevicePtrMut<u64>,
    ) -> Self {
        Self(Placement::EndToEnd(words, byte_offsets))
    }

    pub(super) fn lend(self, borrows: &mut Borrows<'a>) -> Result<Lent> {
        let (words, offsets) = match self.0 {
            Placement::Given(regions) => return regions.lend(borrows),
            Placement::EndToEnd(words, offsets) => (borrows.write(words)?, borrows.write(offsets)?),
        };
        let count = offsets
            .len
            .checked_sub(1)
            .ok_or_else(|| Error::misuse("the offsets of streams need an entry for the end"))?;
        let (base, byte_len) = in_bytes::<u32>(words);
        Ok(Lent {
            regions: call::Regions { base, byte_len, ..Default::default() },
            count,
            stream_offsets: offsets.address,
        })
    }
}

impl<'a> From<RegionsMut<'a, u32>> for Outputs<'a> {
    fn from(regions: RegionsMut<'a, u32>) -> Self {
        Self(Placement::Given(regions))
    }
}
