//! The codes and the scales of a [`Packed`] array in a group layout, as two plain arrays.

use std::ops::Range;

use super::Device;
use super::bytes::{Bytes, Memory};
use super::packed::Packed;
use super::storage::Storage;
use super::view::{Form, View};
use crate::file::Header;
use crate::{ElementType, Error, Grouping, Result};

impl Packed {
    /// Makes an array in a [group layout](crate::Layout::groups) from codes and scales that were made
    /// elsewhere, and copies them to the device that holds the codes.
    ///
    /// `header` gives the layout, the shape and the type to unpack to. The codes are bytes. The
    /// scales are bytes too, or of their [own type](Grouping::scale_element).
    ///
    /// ```
    /// use warpbits::array::Packed;
    /// use warpbits::{ElementType, file::Header};
    ///
    /// let header = Header::new("mxfp4".parse()?, &[ElementType::F32])?.with_shape(&[2])?;
    /// let packed = Packed::from_groups(header, &vec![0xa7u8], &vec![128u8])?;
    /// assert_eq!(packed.unpack()?.values::<f32>()?, [12.0, -2.0]);
    /// assert_eq!(packed.groups()?.1.shape(), [1]);
    /// # Ok::<(), warpbits::Error>(())
    /// ```
    pub fn from_groups<'a>(
        header: Header,
        codes: impl Into<View<'a>>,
        scales: impl Into<View<'a>>,
    ) -> Result<Self> {
        let (grouping, codes, scales) = (grouping_of(&header)?, codes.into(), scales.into());
        let count = header.item_count().ok_or_else(|| Error::misuse("the header needs a shape"))?;
        let scale_element = grouping.scale_element();
        if codes.elements() != [ElementType::U8] {
            return Err(Error::misuse("the codes must be an array of u8"));
        } else if scales.elements() != [scale_element] && scales.elements() != [ElementType::U8] {
            let (layout, found) = (header.layout(), scales.elements()[0]);
            let reason = format!("the scales of `{layout}` are {scale_element}, not {found}");
            return Err(Error::misuse(reason));
        }
        Ok(Self { storage: join(grouping, [codes.bytes, scales.bytes], count)?, header })
    }

    /// Returns the codes and the scales of a group layout where they lie. The codes are a flat array
    /// of bytes. The scales have an entry for each group, which is a pair if there is a minimum.
    pub fn groups(&self) -> Result<(View<'_>, View<'_>)> {
        let (grouping, count) = (grouping_of(&self.header)?, self.item_count());
        let [codes, scales] = self.parts(grouping, 0..count);
        let mut shape = vec![count.div_ceil(grouping.group_len()) as u64];
        shape.extend(grouping.has_minimum().then_some(2));
        let view =
            |bytes, element, shape| View { bytes, form: Form { elements: vec![element], shape } };
        Ok((
            view(codes, ElementType::U8, vec![codes.len() as u64]),
            view(scales, grouping.scale_element(), shape),
        ))
    }

    /// In a group layout, makes a stream of only `items`, which must be whole groups.
    pub(super) fn groups_of(&self, items: &Range<usize>) -> Result<Option<Storage>> {
        let grouping = self.header.layout().grouping();
        let own =
            |grouping| join(grouping, self.parts(grouping, items.clone()), items.len() as u64);
        grouping.map(own).transpose()
    }

    fn parts(&self, grouping: Grouping, items: Range<usize>) -> [Bytes<'_>; 2] {
        grouping.ranges_of(self.item_count(), items).map(|at| self.storage.bytes().bytes.slice(at))
    }
}

fn grouping_of(header: &Header) -> Result<Grouping> {
    let layout = header.layout();
    layout.grouping().ok_or_else(|| Error::misuse(format!("`{layout}` is not a group layout")))
}

/// Makes the stream of `count` values on the device that holds their codes.
fn join(grouping: Grouping, [codes, scales]: [Bytes<'_>; 2], count: u64) -> Result<Storage> {
    grouping.check_lens(codes.len(), scales.len(), count)?;
    let (device, place) = (codes.device(), grouping.scales(count));
    if let (Device::Cpu, Some(codes)) = (device, codes.on_host(1)) {
        let mut buffer = Default::default();
        let stream = grouping.join(codes, scales.to_host(1, &mut buffer)?, count as usize)?;
        return Ok(Storage::Host(stream));
    }
    let mut words = Memory::zeros(device, place.end.next_multiple_of(4))?;
    let mut rest = words.bytes_mut();
    codes.copy_to(rest.take_front(place.start as usize).take_front(codes.len()))?;
    scales.copy_to(rest.take_front(scales.len()))?;
    Ok(Storage::Gpu { words, bit_len: 8 * place.end, index: Memory::to_fill(device, 0)? })
}
