//! A layout with its options, and the header that describes a packed array.

use pyo3::prelude::*;
use warpbits::{ElementType, Error, ErrorBound, Layout, PrefixCode, array, file};

use crate::errors::{Failure, Result};
use crate::memory::Memory;
use crate::types::Type;

#[pyclass(frozen)]
pub struct Options {
    pub layout: Layout,
    fill: Option<f64>,
}

#[pymethods]
impl Options {
    #[new]
    fn new(
        layout: &str,
        order: &str,
        rounding: &str,
        overflow: &str,
        fill: Option<f64>,
        code_lengths: Option<Vec<u8>>,
    ) -> Result<Self> {
        let mut layout = (layout.parse::<Layout>()?)
            .with_order(order.parse()?)
            .with_rounding(rounding.parse()?)
            .with_overflow(overflow.parse()?);
        if let Some(lengths) = code_lengths {
            layout = layout.with_prefix_code(PrefixCode::from_lengths(&lengths)?)?;
        }
        Ok(Self { layout, fill })
    }

    #[staticmethod]
    fn of_header(header: &Header) -> Self {
        Self { layout: header.0.layout().clone(), fill: header.0.fill() }
    }

    /// Moves the fill into the layout, which is all that a bare stream is packed with.
    fn for_streams(&self) -> Result<Self> {
        if self.fill.is_some() && !self.is_adaptive() {
            return Err(Failure::invalid(
                "a bare stream keeps a fill only in an adaptive layout: use `pack` or `save`",
            ));
        }
        let layout = self.fill.into_iter().try_fold(self.layout.clone(), Layout::with_fill)?;
        Ok(Self { layout, fill: None })
    }

    /// The length of the stream of `count` items, if their values make no difference to it.
    fn fixed_bit_len(&self, count: usize) -> Option<u64> {
        let is_fixed = !self.layout.has_code() && !self.layout.is_adaptive();
        is_fixed.then(|| self.layout.max_bits(ElementType::F32, count))
    }

    #[getter]
    fn field_count(&self) -> usize {
        self.layout.fields().len()
    }

    #[getter]
    fn is_adaptive(&self) -> bool {
        self.layout.is_adaptive()
    }

    #[getter]
    fn has_groups(&self) -> bool {
        self.layout.grouping().is_some()
    }

    #[getter]
    fn needs_range(&self) -> bool {
        self.layout.needs_range()
    }
}

impl Options {
    /// Adds the remedies to an error from packing, if a value did not fit its field.
    pub fn explain(&self, error: Error) -> Failure {
        let is_misfit = matches!(error, Error::ValueDoesNotFit { .. }) && !self.has_groups();
        let mut failure = Failure::from(error);
        if let (true, Failure::Named { message, .. }) = (is_misfit, &mut failure) {
            *message += ": widen the field or saturate, or add `+nan` if it is NaN or the fill";
        }
        failure
    }

    pub fn for_array(&self, array: &Memory) -> array::Options {
        let options = self.fill.into_iter().fold((&self.layout).into(), array::Options::with_fill);
        let options = if array.is_boolean() { options.with_booleans() } else { options };
        if array.is_complex() { options.with_complex() } else { options }
    }
}

#[pyclass(frozen)]
pub struct Header(pub file::Header);

#[pymethods]
impl Header {
    #[getter]
    fn layout(&self) -> String {
        self.0.layout().to_string()
    }

    #[getter]
    fn order(&self) -> String {
        self.0.layout().order().to_string()
    }

    /// The shape of the items.
    #[getter]
    fn shape(&self) -> &[u64] {
        self.0.shape().unwrap_or_default()
    }

    #[getter]
    fn is_complex(&self) -> bool {
        self.0.is_complex()
    }

    /// The type of each field. For complex numbers, it is the type of a whole number.
    #[getter]
    fn types(&self) -> Result<Vec<&'static str>> {
        let name = |&element| {
            let kind = (element, self.0.is_boolean(), self.0.is_complex());
            let is_it =
                |type_: &Type| (type_.element, type_.is_boolean(), type_.is_complex()) == kind;
            Ok(Type::find("the file's type", is_it)?.name)
        };
        self.0.elements().iter().map(name).collect()
    }

    #[getter]
    fn unpacked_nbytes(&self) -> u64 {
        let item_bytes: usize = self.0.elements().iter().map(|element| element.byte_len()).sum();
        self.0.item_count().unwrap_or_default() * item_bytes as u64
    }

    #[getter]
    fn fill(&self) -> Option<f64> {
        self.0.fill()
    }

    #[getter]
    fn code_lengths(&self) -> Option<Vec<u32>> {
        // A `Vec<u8>` would reach Python as bytes, and not as a list.
        Some(self.0.layout().prefix_code()?.lengths().into_iter().map(u32::from).collect())
    }

    /// The absolute and the relative error bound. A layout has at most one of them.
    #[getter]
    fn error_bounds(&self) -> (Option<f64>, Option<f64>) {
        match self.0.layout().error_bound(self.0.elements()[0]) {
            ErrorBound::Absolute(bound) => (Some(bound), None),
            ErrorBound::Relative(share) => (None, Some(share)),
            _ => (None, None),
        }
    }
}
