//! The handle of a layout, together with the element types that it is used with.

use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;

use warpbits::array::streaming::Fit;
use warpbits::array::{self, Options};
use warpbits::batch::Batch;
use warpbits::file::Header;
use warpbits::{ElementType, Layout, PrefixCode};

use crate::arguments::{
    choose, read_struct, required, slice, store, store_handle, string, write_struct,
};
use crate::options::{ORDERS, OVERFLOWS, ROUNDINGS, TYPES, warpbits_options, warpbits_type};
use crate::status::{Failure, Result, guard, warpbits_status};

/// A layout, with its options and the element type that it packs. It never changes, so threads may
/// share one.
#[derive(Clone)]
pub struct warpbits_layout {
    layout: Layout,
    /// The element type of each field.
    pub(crate) elements: Vec<ElementType>,
    fill: Option<f64>,
    // The rest is the same in the forms that are lent to C.
    text: CString,
    field_types: Vec<warpbits_type>,
    code_lengths: Vec<u8>,
    /// This is empty unless the layout is compact and has a shape.
    shape: Vec<u64>,
}

/// Returns the number that stands for `value` in C.
fn number_of<T: PartialEq>(choices: &[(u32, T)], value: T) -> Result<u32> {
    let number = choices.iter().find(|choice| choice.1 == value).map(|choice| choice.0);
    number.ok_or_else(|| Failure::invalid("the layout has a choice that C has no name for"))
}

impl warpbits_layout {
    fn new(
        layout: Layout,
        elements: &[ElementType],
        fill: Option<f64>,
        shape: &[u64],
    ) -> Result<Self> {
        let layout = if shape.is_empty() { layout } else { layout.with_shape(shape)? };
        // This checks the layout, the types and the fill, even if the layout has yet to be fitted.
        let header = Fit::new(layout.clone(), elements, fill)?.header().clone();
        let layout = header.layout().fill().into_iter().try_fold(layout, Layout::with_fill)?;
        let elements = header.elements().to_vec();
        Ok(Self {
            text: CString::new(layout.to_string()).unwrap_or_default(),
            field_types: elements
                .iter()
                .map(|&type_| number_of(TYPES, type_))
                .collect::<Result<_>>()?,
            code_lengths: layout.prefix_code().map(PrefixCode::lengths).unwrap_or_default(),
            // An array with no axes has the tiles of one with a single item.
            shape: layout
                .band_len()
                .map_or(&[][..], |_| if shape.is_empty() { &[1] } else { shape })
                .to_vec(),
            layout,
            elements,
            fill,
        })
    }

    pub(crate) fn of_header(header: &Header) -> Result<Self> {
        Self::new(
            header.layout().clone(),
            header.elements(),
            header.fill(),
            header.shape().unwrap_or_default(),
        )
    }

    /// Returns the layout of `header`, but with any shape that this one was given.
    pub(crate) fn fitted_as(&self, header: &Header) -> Result<Self> {
        if self.shape.is_empty() {
            return Self::of_header(header);
        }
        Self::new(header.layout().clone(), header.elements(), header.fill(), &self.shape)
    }

    /// Returns the layout as the array layer takes it, for fitting and for files.
    pub(crate) fn for_arrays(&self) -> Options {
        self.fill.into_iter().fold((&self.layout).into(), Options::with_fill)
    }

    /// Returns the layout for bare streams. Those have nowhere to record that NaN stands for a fill.
    pub(crate) fn for_streams(&self) -> Result<&Layout> {
        if self.layout.has_nan() && self.fill.is_some_and(|fill| !fill.is_nan()) {
            return Err(Failure::invalid(
                "a field with `+nan` keeps a fill value only in a `.wb` file: for a bare stream, \
                 use NaN itself or an adaptive layout",
            ));
        }
        if self.layout.needs_shape() {
            return Err(Failure::invalid(
                "a bare stream in a compact layout needs a shape: give `shape` in the options, or call `warpbits_layout_fit`",
            ));
        }
        Ok(&self.layout)
    }

    pub(crate) fn batch(&self) -> Result<Batch<'_>> {
        Ok(Batch::new(self.for_streams()?, &self.elements)?)
    }

    pub(crate) fn item_bytes(&self) -> usize {
        self.elements.iter().map(|element| element.byte_len()).sum()
    }

    pub(crate) fn item_count(&self, value_bytes: usize) -> Result<usize> {
        match self.item_bytes() {
            item_bytes if value_bytes.is_multiple_of(item_bytes) => Ok(value_bytes / item_bytes),
            item_bytes => Err(Failure::invalid(format!(
                "{value_bytes} bytes of values are not a whole number of {item_bytes}-byte items"
            ))),
        }
    }
}

/// Converts a size in bytes, which fails only if no such memory could exist.
pub(crate) fn to_size(byte_len: Option<u64>) -> Result<usize> {
    let size = byte_len.and_then(|len| isize::try_from(len).ok());
    size.map(isize::cast_unsigned)
        .ok_or_else(|| Failure::invalid("the size is too large for any memory"))
}

/// Converts a number of 64-bit cells to a size in bytes.
pub(crate) fn bytes_of_cells(len: usize) -> Result<usize> {
    to_size((len as u64).checked_mul(size_of::<u64>() as u64))
}

/// Makes a layout from its text, such as "u9", "q12:0..1" or "abs:0.01", for elements of `type`.
/// `options` may be null. If it lists `field_types`, `type` is not used.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpbits_layout_new(
    text: *const c_char,
    r#type: warpbits_type,
    options: *const warpbits_options,
    layout: Option<&mut MaybeUninit<*mut warpbits_layout>>,
) -> warpbits_status {
    let make = || {
        // SAFETY: the caller vouches for the pointers, and for those in the options.
        let (text, options, field_types, code_lengths, shape) = unsafe {
            let options = if options.is_null() {
                Default::default()
            } else {
                read_struct(options, "options")?
            };
            (
                string(text, "text")?,
                options,
                slice(options.field_types, options.field_count, "field_types")?,
                slice(options.code_lengths, options.symbol_count, "code_lengths")?,
                slice(options.shape, options.rank, "shape")?,
            )
        };
        if options.has_fill == 0 && options.fill != 0.0 {
            return Err(Failure::invalid("the options have a `fill`, but `has_fill` is zero"));
        }
        let mut layout = (text.to_string_lossy().parse::<Layout>()?)
            .with_order(choose(ORDERS, options.order, "order")?)
            .with_rounding(choose(ROUNDINGS, options.rounding, "rounding")?)
            .with_overflow(choose(OVERFLOWS, options.overflow, "overflow")?);
        if !code_lengths.is_empty() {
            layout = layout.with_prefix_code(PrefixCode::from_lengths(code_lengths)?)?;
        }
        let types = if field_types.is_empty() { &[r#type] } else { field_types };
        let elements: Result<Vec<_>> =
            types.iter().map(|&type_| choose(TYPES, type_, "type")).collect();
        warpbits_layout::new(
            layout,
            &elements?,
            (options.has_fill != 0).then_some(options.fill),
            shape,
        )
    };
    guard(|| store_handle(layout, "layout", make))
}

/// Frees a layout, which may be null. Whatever was made from it stays valid.
#[unsafe(no_mangle)]
pub extern "C" fn warpbits_layout_free(layout: Option<Box<warpbits_layout>>) {
    drop(layout);
}

/// Returns a layout's text, with any range that was fitted, or null if the layout is null. It is
/// valid for as long as the layout is.
#[unsafe(no_mangle)]
pub extern "C" fn warpbits_layout_text(layout: Option<&warpbits_layout>) -> *const c_char {
    layout.map_or(std::ptr::null(), |layout| layout.text.as_ptr())
}

/// Fills `options`, whose `struct_size` must be set. They always list the type of each field, and
/// their pointers are valid for as long as the layout is. The text and the options are all that
/// another process needs to make the same layout.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn warpbits_layout_options(
    layout: Option<&warpbits_layout>,
    options: *mut warpbits_options,
) -> warpbits_status {
    guard(|| {
        let warpbits_layout { layout, fill, field_types, code_lengths, shape, .. } =
            required(layout, "layout")?;
        let value = warpbits_options {
            struct_size: 0,
            order: number_of(ORDERS, layout.order())?,
            rounding: number_of(ROUNDINGS, layout.rounding())?,
            overflow: number_of(OVERFLOWS, layout.overflow())?,
            has_fill: fill.is_some().into(),
            fill: fill.unwrap_or_default(),
            field_types: field_types.as_ptr(),
            field_count: field_types.len(),
            code_lengths: if code_lengths.is_empty() {
                std::ptr::null()
            } else {
                code_lengths.as_ptr()
            },
            symbol_count: code_lengths.len(),
            shape: if shape.is_empty() { std::ptr::null() } else { shape.as_ptr() },
            rank: shape.len(),
        };
        // SAFETY: the caller vouches for the struct.
        unsafe { write_struct(options, "options", value) }
    })
}

/// Gives the most bytes that the stream of `value_bytes` of values can take, whatever they are. It
/// is a multiple of 4, so a buffer of this size serves a GPU too.
#[unsafe(no_mangle)]
pub extern "C" fn warpbits_max_stream_bytes(
    layout: Option<&warpbits_layout>,
    value_bytes: usize,
    stream_bytes: Option<&mut MaybeUninit<usize>>,
) -> warpbits_status {
    let size = || {
        let handle = required(layout, "layout")?;
        // A layout that has yet to be fitted has no largest size.
        handle.batch()?;
        let byte_len = array::max_stream_bytes(
            &handle.layout,
            handle.elements[0],
            handle.item_count(value_bytes)?,
        );
        // The count of bits saturates.
        to_size(Some(byte_len).filter(|&len| len < u64::MAX / 8))
    };
    guard(|| store(stream_bytes, "stream_bytes", size))
}

/// Gives the size of the index of a stream that holds `value_bytes` of values. A GPU reads a
/// variable-length code or an adaptive stream faster with one.
#[unsafe(no_mangle)]
pub extern "C" fn warpbits_index_bytes(
    layout: Option<&warpbits_layout>,
    value_bytes: usize,
    index_bytes: Option<&mut MaybeUninit<usize>>,
) -> warpbits_status {
    let size = || {
        let handle = required(layout, "layout")?;
        bytes_of_cells(array::index_len(handle.for_streams()?, handle.item_count(value_bytes)?))
    };
    guard(|| store(index_bytes, "index_bytes", size))
}
