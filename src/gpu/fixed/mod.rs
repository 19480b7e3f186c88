//! Choosing the kernels for the fixed format: single fields, records and given widths.

pub(super) mod records;

use super::catalog::{Direction, Family, FieldClass};
use super::choice::Choice;
use super::fields;
use crate::layout::element::Class;
use crate::layout::fields::conversion::Conversion;
use crate::layout::fields::field::Field;
use crate::layout::fixed::item_bits;
use crate::layout::fixed::record::{Place, row_bytes};
use crate::layout::options::Options;
use crate::{ElementType, Layout, Order, Result};

/// Chooses the kernel for items that have a single field.
pub(super) fn choose(
    direction: Direction,
    element: ElementType,
    field: Field,
    options: Options,
) -> Result<Choice> {
    field.check_element(element)?;
    let (class, parameters) =
        fields::choose(direction, element, Conversion::new(field, element, options));
    let choice = Choice::new(direction, Family::Fixed(class), element, options.order);
    Ok(Choice { parameters: vec![parameters], ..choice })
}

/// Chooses the kernel for records. `rows` has the element types in a row of each array.
pub(super) fn choose_for_records(
    direction: Direction,
    rows: &[&[ElementType]],
    layout: &Layout,
) -> Result<Choice> {
    let (mut arrays, mut parameters) = (vec![Vec::new(); rows.len()], Vec::new());
    for Place { field, element, array, .. } in layout.places(rows.iter().copied())? {
        let (class, own) =
            fields::choose(direction, element, Conversion::new(field, element, layout.options()));
        arrays[array].push((class, element.bits() / 8));
        parameters.push(own);
    }
    let mut choice = Choice::new(direction, Family::Records(arrays), rows[0][0], layout.order());
    choice.kernel.element_bytes = row_bytes(&rows.concat()) as u32;
    Ok(Choice { parameters, item_bits: item_bits(layout.field_list()).into(), ..choice })
}

/// Chooses the kernel for widths that are given value by value.
pub(super) fn choose_for_widths(
    direction: Direction,
    element: ElementType,
    order: Order,
) -> Choice {
    let class = match element.class() {
        Class::Unsigned => FieldClass::UnsignedWidths,
        Class::Signed => FieldClass::SignedWidths,
        Class::Float => FieldClass::FloatWidths,
    };
    Choice::new(direction, Family::Fixed(class), element, order)
}
