//! Bare streams, which may have segments or a width for each value.

use pyo3::prelude::*;
use warpbits::{Order, Segments, array};

use crate::errors::{Failure, Result};
use crate::lender::{Lender, run};
use crate::memory::Memory;
use crate::options::Options;

#[derive(FromPyObject)]
enum Fields {
    Layout(Py<Options>),
    Widths(Py<Memory>),
}

#[derive(FromPyObject)]
enum SegmentLens {
    Equal(usize),
    Ragged(Vec<usize>),
}

/// All that must be known about a bare stream, apart from its items' type and number.
#[pyclass(frozen)]
pub struct Bare {
    fields: Fields,
    order: Order,
    segments: Option<Segments>,
}

#[pyclass(frozen)]
pub struct BareStream(array::BareStream);

impl Bare {
    fn borrowed(&self) -> Result<array::Bare<'_>> {
        let bare = match &self.fields {
            Fields::Layout(options) => array::Bare::new(&options.get().layout),
            Fields::Widths(widths) => array::Bare::widths(widths.get().view()?, self.order)?,
        };
        Ok(self.segments.iter().fold(bare, array::Bare::segments))
    }
}

#[pymethods]
impl Bare {
    #[new]
    fn new(
        fields: Fields,
        order: &str,
        segments: Option<SegmentLens>,
        padding: &str,
    ) -> Result<Self> {
        let padding = padding.parse()?;
        let segments = segments.map(|lens| match lens {
            SegmentLens::Equal(len) => Segments::equal(len, padding),
            SegmentLens::Ragged(lens) => Segments::ragged(lens, padding),
        });
        Ok(Self { fields, order: order.parse()?, segments: segments.transpose()? })
    }

    fn pack(&self, py: Python<'_>, array: &Memory, lender: Option<Lender>) -> Result<BareStream> {
        run(py, lender, || Ok(BareStream(self.borrowed()?.pack(array.view()?)?)))
    }

    fn unpack(
        &self,
        py: Python<'_>,
        stream: &Memory,
        bit_offset: u64,
        out: &Memory,
        lender: Option<Lender>,
    ) -> Result {
        let overlaps_widths =
            matches!(&self.fields, Fields::Widths(widths) if out.overlaps(widths.get()));
        if out.overlaps(stream) || overlaps_widths {
            return Err(Failure::invalid("the output overlaps the stream or the widths"));
        }
        run(py, lender, || {
            // SAFETY: the output overlaps none of the call's other memory.
            self.borrowed()?.unpack_into(stream.view()?, bit_offset, unsafe { out.view_mut() }?)?;
            Ok(())
        })
    }
}

#[pymethods]
impl BareStream {
    #[getter]
    fn bit_len(&self) -> u64 {
        self.0.bit_len()
    }

    #[getter]
    fn offsets<'py>(&self, py: Python<'py>) -> Bound<'py, numpy::PyArray1<u64>> {
        numpy::PyArray1::from_slice(py, self.0.offsets())
    }

    fn copy_stream(&self, py: Python<'_>, out: &Memory, lender: Option<Lender>) -> Result {
        // SAFETY: the stream is private, so the output is the only Python memory in the call.
        run(py, lender, || Ok(unsafe { out.view_mut() }?.copy_from(self.0.view())?))
    }
}
