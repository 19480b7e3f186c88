//! Packing and unpacking many arrays in one call.

use std::collections::BTreeMap;

use super::Device;
use super::buffer::Buffer;
use super::bytes::{Bytes, BytesMut, Memory};
use super::cuda::batch as gpu;
use super::fitting::{Fit, describe};
use super::options::Options;
use super::owned::Array;
use super::packed::{Packed, fill_to_nan, nan_to_fill};
use super::storage::Storage;
use super::view::{Form, View, ViewMut};
use crate::batch::Batch;
use crate::error::expect_len;
use crate::file::Header;
use crate::layout::fixed::record::row_alignment;
use crate::{Error, ErrorKind, Layout, Result};

/// Packs arrays of one element type, each into a stream of its own. One layout is
/// [fitted](super::fit) to all of them together.
///
/// The work is done on the first array's device, unless the options name another. On the CPU the
/// arrays are shared among the cores. On a GPU the packing takes a few launches however many arrays
/// there are, and the streams share one allocation, which is freed when the last of them is
/// dropped. A compact layout does that for each shape.
///
/// The outer error concerns the whole call. An array that holds a bad value gets an error of its
/// own, and the others are still packed.
///
/// ```
/// use warpbits::array::{self, View};
///
/// let pages = [vec![1u8, 2, 3], vec![16], vec![4]];
/// let views: Vec<View> = pages.iter().map(View::from).collect();
/// let packed = array::pack_batch(&views, &"u4".parse()?)?;
/// assert_eq!(packed[1].as_ref().unwrap_err().index(), Some(0));
///
/// let mut arrays = array::unpack_batch(packed.iter().flatten())?;
/// assert_eq!(arrays.remove(1)?.values::<u8>()?, [4]);
/// # Ok::<(), warpbits::Error>(())
/// ```
pub fn pack_batch(arrays: &[View<'_>], options: impl Into<Options>) -> Result<Vec<Result<Packed>>> {
    pack_views(arrays, &options.into())
}

fn pack_views(arrays: &[View<'_>], options: &Options) -> Result<Vec<Result<Packed>>> {
    let Some(first) = arrays.first() else { return Ok(Vec::new()) };
    let (fit, device) = (fit_all(arrays, options)?, options.device.unwrap_or(first.device()));
    let described =
        arrays.iter().map(|array| Ok((describe(fit.header(), array, options)?, array.bytes)));
    by_tiling(
        described.collect::<Result<_>>()?,
        |(header, _)| header,
        |arrays| pack_alike(device, arrays),
    )
}

/// Calls `run` on each set of `arrays` that share a tiling, and returns the results in the arrays' order.
/// Only a compact layout can have more than one set.
fn by_tiling<A, R>(
    arrays: Vec<A>,
    header: impl Fn(&A) -> &Header,
    mut run: impl FnMut(Vec<A>) -> Result<Vec<R>>,
) -> Result<Vec<R>> {
    let (mut sets, mut results) = (BTreeMap::<_, (Vec<usize>, Vec<A>)>::new(), Vec::new());
    for (position, array) in arrays.into_iter().enumerate() {
        sets.entry(header(&array).layout().tiling()).or_default().extend([(position, array)]);
    }
    for (positions, arrays) in sets.into_values() {
        results.extend(positions.into_iter().zip(run(arrays)?));
    }
    results.sort_by_key(|&(position, _)| position);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

/// Packs one or more arrays whose headers have the same layout.
fn pack_alike(device: Device, arrays: Vec<(Header, Bytes<'_>)>) -> Result<Vec<Result<Packed>>> {
    let (header, mut with_nans) = (&arrays[0].0, vec![Buffer::default(); arrays.len()]);
    let values = arrays
        .iter()
        .zip(&mut with_nans)
        .map(|((_, bytes), buffer)| fill_to_nan(header, *bytes, buffer));
    let values: Vec<Bytes<'_>> = values.collect::<Result<_>>()?;
    let stored: Vec<Result<Storage>> = match device {
        Device::Cpu => pack_on_host(header, &values)?,
        Device::Cuda(ordinal) => {
            let stored = |(words, bit_len, index)| Storage::Gpu {
                words: Memory::Gpu(words),
                bit_len,
                index: Memory::Gpu(index),
            };
            gpu::pack(ordinal, header, &values)?
                .into_iter()
                .map(|packed| packed.map(stored))
                .collect()
        }
    };
    let packed =
        |((header, _), storage): (_, Result<Storage>)| Ok(Packed { header, storage: storage? });
    Ok(arrays.into_iter().zip(stored).map(packed).collect())
}

/// Checks each array against the options, and fits one layout to all of them. `arrays` must not be
/// empty.
fn fit_all(arrays: &[View<'_>], options: &Options) -> Result<Fit> {
    let mut fit = Fit::new(options.layout.clone(), arrays[0].elements(), options.fill)?;
    for array in arrays {
        fit.header().count_items(array.elements(), array.bytes.len())?;
        describe(fit.header(), array, options)?;
    }
    while fit.pass().is_some() {
        // A bad value must fail only its own array, so that error is ignored here. Packing that
        // array reports it.
        let mut errors = arrays.iter().filter_map(|array| fit.add(array.clone()).err());
        errors.find(|error| error.kind() != ErrorKind::InvalidValue).map_or(Ok(()), Err)?;
        fit.end_pass()?;
    }
    Ok(fit)
}

fn pack_on_host(header: &Header, values: &[Bytes<'_>]) -> Result<Vec<Result<Storage>>> {
    let (row, mut copies) = (header.elements(), vec![Buffer::default(); values.len()]);
    let values = values
        .iter()
        .zip(&mut copies)
        .map(|(values, copy)| values.to_host(row_alignment(row), copy));
    let streams = Batch::new(header.layout(), row)?.pack(&values.collect::<Result<Vec<_>>>()?);
    Ok(streams.into_iter().map(|stream| stream.map(Storage::Host)).collect())
}

/// Unpacks many arrays in one call, and returns a result for each.
///
/// They must have the same layout, element types and device, as any subset of the results of one
/// [`pack_batch`] does. The unpacked arrays are on that device. On a GPU they share one allocation.
pub fn unpack_batch<'a>(
    packed: impl IntoIterator<Item = &'a Packed>,
) -> Result<Vec<Result<Array>>> {
    unpack_all(&Vec::from_iter(packed))
}

/// Like [`unpack_batch`], but fills `arrays`, which must be on the device of the streams. Each must
/// suit its stream as in [`Packed::unpack_into`], and one that is not aligned for its elements fails.
pub fn unpack_batch_into<'a>(
    packed: impl IntoIterator<Item = &'a Packed>,
    arrays: Vec<ViewMut<'_>>,
) -> Result<Vec<Result<()>>> {
    unpack_all_into(&Vec::from_iter(packed), arrays)
}

fn unpack_all(packed: &[&Packed]) -> Result<Vec<Result<Array>>> {
    let forms: Vec<Form> = packed.iter().map(|packed| packed.form()).collect();
    let byte_lens: Vec<u64> = forms.iter().map(Form::byte_len).collect();
    let memories: Vec<Memory> = match packed.first().map(|first| first.device()).unwrap_or_default()
    {
        Device::Cpu => {
            byte_lens.iter().map(|&len| Memory::zeros(Device::Cpu, len)).collect::<Result<_>>()?
        }
        Device::Cuda(ordinal) => {
            gpu::allocate(ordinal, &byte_lens)?.into_iter().map(Memory::Gpu).collect()
        }
    };
    let mut arrays = Vec::from_iter(
        memories.into_iter().zip(forms).map(|(memory, form)| Array { memory, form }),
    );
    let results = unpack_all_into(packed, arrays.iter_mut().map(ViewMut::from).collect())?;
    Ok(results.into_iter().zip(arrays).map(|(result, array)| result.map(|()| array)).collect())
}

fn unpack_all_into(packed: &[&Packed], arrays: Vec<ViewMut<'_>>) -> Result<Vec<Result<()>>> {
    expect_len("arrays", packed.len(), arrays.len())?;
    let Some(&first @ Packed { header, .. }) = packed.first() else { return Ok(Vec::new()) };
    let device = first.device();
    // Compact layouts may differ in their shapes.
    let is_alike = |other: &Layout| {
        let flat = |layout: &Layout| layout.clone().with_shape(&[]);
        other == header.layout() || flat(other) == flat(header.layout())
    };
    for (position, (other, array)) in packed.iter().zip(&arrays).enumerate() {
        if !is_alike(other.header.layout())
            || other.header.elements() != header.elements()
            || [other.device(), array.device()] != [device; 2]
        {
            return Err(Error::misuse(format!(
                "array {position} of the batch has another layout, element type or device than the first"
            )));
        }
        expect_len("items", other.item_count(), array.count_items(header)?)?;
    }
    by_tiling(
        packed.iter().copied().zip(arrays).collect(),
        |(packed, _)| &packed.header,
        |pairs| {
            let (packed, arrays): (Vec<_>, _) = pairs.into_iter().unzip();
            unpack_alike(&packed, arrays)
        },
    )
}

/// Unpacks one or more arrays that have the same layout and device.
fn unpack_alike(packed: &[&Packed], arrays: Vec<ViewMut<'_>>) -> Result<Vec<Result<()>>> {
    let (header, device) = (&packed[0].header, packed[0].device());
    let streams: Vec<_> = packed.iter().map(|packed| packed.storage.bytes()).collect();
    let mut arrays: Vec<_> = arrays.into_iter().map(|array| array.bytes).collect();
    let (mut on_host, mut on_gpu) = (Vec::new(), Vec::new());
    for array in &mut arrays {
        match array.reborrow() {
            BytesMut::Host(bytes) => on_host.push(bytes),
            BytesMut::Gpu(span) => on_gpu.push(span),
        }
    }
    let results = match device {
        Device::Cpu => {
            let streams: Vec<_> =
                streams.iter().filter_map(|stream| stream.bytes.on_host(1)).collect();
            Batch::new(header.layout(), header.elements())?.unpack_into(&streams, on_host)
        }
        Device::Cuda(ordinal) => gpu::unpack(ordinal, header, &streams, &on_gpu),
    }?;
    let finish = |((packed, array), result): ((&&Packed, _), Result<u64>)| {
        result.and_then(|_| restore_fill(&packed.header, array))
    };
    Ok(packed.iter().zip(arrays).zip(results).map(finish).collect())
}

/// Turns NaNs back into the fill value, if the header stores its fill as NaN.
fn restore_fill(header: &Header, values: BytesMut<'_>) -> Result<()> {
    if header.fill_as_nan().is_none() {
        return Ok(());
    }
    let unpacked = Memory::copy_of(values.as_bytes(), Device::Cpu)?;
    nan_to_fill(header, values, &mut Buffer::default(), |to| unpacked.bytes().copy_to(to))
}
