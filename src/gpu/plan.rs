//! From a layout to a kernel and its arguments. Nothing here touches CUDA.

use bytemuck::{Zeroable, bytes_of};

use super::abi;
use super::call::{Array, Call};
use super::catalog::codes::{self, Scheme};
use super::catalog::{Direction, FieldClass, Kernel, Shape};
use super::code_table::{self, Choice};
use super::float_parameters::{for_grid, for_small_float};
use crate::error::expect_len;
use crate::float_mode::in_default_mode;
use crate::layout::adaptive::{Codec, refuse_segments};
use crate::layout::code::{Coded, Fold};
use crate::layout::conversion::Conversion;
use crate::layout::element::Class;
use crate::layout::field::Field;
use crate::layout::record::{MAX_FIELDS, Place, count_rows};
use crate::{ElementType, Error, Layout, Order, Result};

/// The choice of one of the library's kernels.
#[derive(Clone, Debug)]
pub struct Plan {
    pub(crate) kernel: Kernel,
    pub(crate) shape: Shape,
    /// Those of each field.
    parameters: Vec<abi::Parameters>,
    item_bits: u64,
    order: Order,
    code: Option<Code>,
}

/// What a plan for a variable-length code has besides.
#[derive(Clone, Debug)]
struct Code {
    table: Vec<u32>,
    parameter: u32,
    /// With segments another kernel may take another table, which is made from these.
    layout: Layout,
    element: ElementType,
}

/// The launches of one call.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "only `internals` shows it")]
pub struct Launches<Job = abi::Job> {
    pub beginning: abi::Beginning,
    pub job: Job,
    pub tile_count: u32,
    /// Whether one block of the kernel's frame finder takes the job first.
    pub finds_frames: bool,
}

impl Plan {
    /// For elements of type `element` in `layout`. For a record of several fields this is a plan
    /// [for records](Self::for_records) in one array.
    pub fn for_layout(direction: Direction, element: ElementType, layout: &Layout) -> Result<Self> {
        in_default_mode(|| {
            let Some(field) = layout.only_field() else {
                return Self::for_records(
                    direction,
                    &[&vec![element; layout.fields().len()]],
                    layout,
                );
            };
            field.check_element(element)?;
            if let Some(coded) = layout.coded(element)? {
                return Ok(Self::for_code(direction, element, layout, coded, false));
            }
            if let Some(codec) = layout.codec(element)? {
                return Ok(Self::for_codec(direction, codec, layout.order()));
            }
            let (class, parameters) = choose(direction, element, layout.conversion(field, element));
            let plan = Self::new(direction, element.bits() / 8, layout.order(), class);
            Ok(Self { parameters: vec![parameters], ..plan })
        })
    }

    fn for_code(
        direction: Direction,
        element: ElementType,
        layout: &Layout,
        coded: Coded<'_>,
        segmented: bool,
    ) -> Self {
        in_default_mode(|| {
            let Choice { scheme, table, parameter } =
                code_table::choose(direction, element, layout, coded, segmented);
            let plan =
                Self::for_scheme(direction, element, layout, (coded.field, coded.fold), scheme);
            Self { code: Some(Code { table, parameter, layout: layout.clone(), element }), ..plan }
        })
    }

    /// Its output is a 64-bit count for each symbol. Also returns their number.
    pub(super) fn for_histogram(element: ElementType, layout: &Layout) -> Result<(Self, usize)> {
        in_default_mode(|| {
            let symbols @ (field, _) = layout.symbol_field(element)?;
            let layout = layout.clone().with_order(Order::Lsb);
            Ok((
                Self::for_scheme(Direction::Pack, element, &layout, symbols, Scheme::Histogram),
                1 << field.width(),
            ))
        })
    }

    fn for_scheme(
        direction: Direction,
        element: ElementType,
        layout: &Layout,
        (field, fold): (Field, Fold),
        scheme: Scheme,
    ) -> Self {
        let (field, parameters) = choose(direction, element, layout.conversion(field, element));
        let fold = match fold {
            // That table has folded already.
            _ if scheme == Scheme::Bytes => codes::Fold::None,
            Fold::None => codes::Fold::None,
            Fold::Zigzag => codes::Fold::Zigzag,
            Fold::H264 => codes::Fold::Signed,
        };
        let fields = FieldClass::Coded(Box::new(codes::Coded { field, fold, scheme }));
        Self {
            parameters: vec![parameters],
            ..Self::new(direction, element.bits() / 8, layout.order(), fields)
        }
    }

    fn for_codec(direction: Direction, codec: Codec, order: Order) -> Self {
        let narrow = codec.element == ElementType::F32;
        let limit =
            if narrow { (codec.limit as f32).to_bits().into() } else { codec.limit.to_bits() };
        let own = abi::AdaptiveParameters {
            limit,
            fill: codec.fill.unwrap_or(0),
            is_float: codec.is_float().into(),
            extends_sign: codec.extends_sign().into(),
            has_fill: codec.fill.is_some().into(),
            reserved: 0,
        };
        // Frames are the same in both orders.
        let plan = Self::new(direction, codec.element.bits() / 8, Order::Lsb, FieldClass::Adaptive);
        Self { parameters: vec![parameters(&[bytes_of(&own)])], order, ..plan }
    }

    /// For records in arrays whose rows have these element types.
    pub fn for_records(
        direction: Direction,
        rows: &[&[ElementType]],
        layout: &Layout,
    ) -> Result<Self> {
        in_default_mode(|| {
            let places = layout.places(rows.iter().copied())?;
            let (mut arrays, mut parameters) = (vec![Vec::new(); rows.len()], Vec::new());
            for Place { field, element, array, .. } in places {
                let (class, own) = choose(direction, element, layout.conversion(field, element));
                arrays[array].push((class, element.bits() / 8));
                parameters.push(own);
            }
            let bytes = arrays.iter().flatten().map(|&(_, bytes)| bytes).sum();
            let plan = Self::new(direction, bytes, layout.order(), FieldClass::Record(arrays));
            Ok(Self { parameters, item_bits: layout.item_bits().into(), ..plan })
        })
    }

    /// For widths given value by value.
    pub fn for_widths(direction: Direction, element: ElementType, order: Order) -> Self {
        let fields = match element.class() {
            Class::Unsigned => FieldClass::UnsignedWidths,
            Class::Signed => FieldClass::SignedWidths,
            Class::Float => FieldClass::FloatWidths,
        };
        Self::new(direction, element.bits() / 8, order, fields)
    }

    fn new(direction: Direction, element_bytes: u32, order: Order, fields: FieldClass) -> Self {
        let msb = order == Order::Msb;
        let kernel = Kernel { direction, msb, fields, element_bytes, segmented: false };
        Self {
            shape: kernel.shape(),
            kernel,
            parameters: vec![parameters(&[])],
            item_bits: 0,
            order,
            code: None,
        }
    }

    /// The same, for calls that may have segments.
    #[must_use]
    pub fn with_segments(self) -> Self {
        if self.segment_refusal().is_some() {
            return self;
        }
        let plan = match &self.code {
            Some(Code { layout, element, .. }) => match layout.coded(*element) {
                Ok(Some(coded)) => Self::for_code(Direction::Pack, *element, layout, coded, true),
                _ => self,
            },
            None => self,
        };
        let kernel = Kernel { segmented: true, ..plan.kernel };
        Self { shape: kernel.shape(), kernel, ..plan }
    }

    /// Why no kernel can do this with segments.
    fn segment_refusal(&self) -> Option<Error> {
        if self.kernel.fields.is_coded() && self.kernel.direction == Direction::Unpack {
            return Some(Error::misuse("a GPU cannot read a code in segments: read it on the CPU"));
        }
        refuse_segments(self.kernel.fields.is_adaptive()).err()
    }

    /// For a prefix code, the bytes that each launch takes as its table. Otherwise there are none.
    pub fn table(&self) -> &[u8] {
        self.code.as_ref().map_or(&[], |code| bytemuck::cast_slice(&code.table))
    }

    /// The 64-bit cells of scratch that a call of up to `item_count` items needs.
    pub fn scratch_len(&self, item_count: usize) -> usize {
        let Shape { threads, thread_items, .. } = self.shape;
        let tile_bytes = (threads * thread_items * self.kernel.element_bytes) as usize;
        let cells = if !self.kernel.is_chained() {
            abi::FIXED_TILE_CELLS
        } else if abi::ROOMY_TILE_CELLS * 8 * 1000 <= tile_bytes {
            abi::ROOMY_TILE_CELLS
        } else {
            abi::DENSE_TILE_CELLS
        };
        // An index that is made in the scratch has one entry more than there are tiles.
        let end_entry = usize::from(self.kernel.frame_finder().is_some());
        abi::TICKET_CELLS + cells * self.shape.tile_count(item_count) + end_entry
    }

    /// The fields in each array's rows. Only a plan for records has any.
    pub(crate) fn arrays(&self) -> &[Vec<(FieldClass, u32)>] {
        if let FieldClass::Record(arrays) = &self.kernel.fields { arrays } else { &[] }
    }

    /// The records in arrays of these sizes.
    pub(crate) fn count_rows(
        &self,
        byte_lens: impl ExactSizeIterator<Item = usize>,
    ) -> Result<usize> {
        expect_len("arrays", self.arrays().len(), byte_lens.len())?;
        let row_bytes = |row: &Vec<(_, u32)>| row.iter().map(|&(_, bytes)| bytes as usize).sum();
        count_rows(self.arrays().iter().map(row_bytes).zip(byte_lens))
    }

    pub(crate) fn launches(&self, values: Array, table: Array, call: &Call) -> Result<Launches> {
        if !self.arrays().is_empty() {
            return Err(Error::misuse("a plan for records is run by `launch_records`"));
        }
        if self.kernel.fields.takes_widths() {
            expect_len("widths", values.len, table.len)?;
        }
        if self.code.is_some() {
            self.check_for_code(table, call)?;
        }
        self.launches_of(values.len, call, |stream| abi::Job {
            stream,
            item_count: values.len as u64,
            values: values.address,
            table: table.address,
            code: self.code.as_ref().map_or(0, |code| code.parameter),
            reserved: 0,
            parameters: self.parameters[0],
        })
    }

    fn check_for_code(&self, table: Array, call: &Call) -> Result<()> {
        expect_len("bytes of the table", self.table().len(), table.len)?;
        let reason = match (self.kernel.direction, call.index.address, call.padding) {
            _ if table.len != 0 && !table.address.is_multiple_of(16) => {
                "the table must be aligned to 16 bytes"
            }
            (Direction::Unpack, 0, None) => {
                "a GPU reads a code by its index: keep the one that the write filled, or make one with `build_index`"
            }
            (Direction::Pack, 1.., Some(_)) => {
                "a code in segments has no index: use the segments' offsets"
            }
            _ => return Ok(()),
        };
        Err(Error::misuse(reason))
    }

    /// The arrays' lengths are in bytes.
    pub(crate) fn record_launches(
        &self,
        arrays: &[Array],
        call: &Call,
    ) -> Result<Launches<abi::RecordJob>> {
        if self.arrays().is_empty() {
            return Err(Error::misuse("only a plan for records is run by `launch_records`"));
        }
        let count = self.count_rows(arrays.iter().map(|array| array.len))?;
        let mut slots = [abi::Slot::zeroed(); MAX_FIELDS];
        for (slot, &parameters) in slots.iter_mut().zip(&self.parameters) {
            slot.parameters = parameters;
        }
        let mut first = 0;
        for (array, row) in arrays.iter().zip(self.arrays()) {
            if row.iter().all(|&(_, bytes)| array.address % u64::from(bytes) != 0) {
                return Err(Error::misuse(
                    "an array must be aligned to its rows' smallest element",
                ));
            }
            slots[first].array = array.address;
            first += row.len();
        }
        let (item_count, item_bits) = (count as u64, self.item_bits);
        self.launches_of(count, call, |stream| abi::RecordJob {
            stream,
            item_count,
            item_bits,
            slots,
        })
    }

    fn launches_of<Job>(
        &self,
        item_count: usize,
        call: &Call,
        job: impl FnOnce(abi::Stream) -> Job,
    ) -> Result<Launches<Job>> {
        let misuse = |reason: &str| Err(Error::misuse(reason));
        call.padding.and_then(|_| self.segment_refusal()).map_or(Ok(()), Err)?;
        if call.padding.is_some() && !self.kernel.segmented {
            return misuse("segments need their own kernel: call `with_segments` at set-up");
        }
        let len = self.scratch_len(item_count);
        if call.scratch.len < len {
            return misuse("the scratch is shorter than `scratch_len`");
        }
        let Ok(tile_count) = i32::try_from(self.shape.tile_count(item_count)) else {
            return misuse("one call takes fewer than 2^31 tiles");
        };
        // Only the scratch in use is cleared.
        let (mut beginning, mut stream) =
            Call { scratch: Array { len, ..call.scratch }, ..*call }.arguments();
        if self.kernel.fields.is_adaptive() {
            (beginning.to_byte, beginning.msb) = (1, (self.order == Order::Msb).into());
            beginning.bytes = if self.kernel.direction == Direction::Pack { call.words } else { 0 };
        }
        let finds_frames = stream.index == 0 && self.kernel.frame_finder().is_some();
        if finds_frames {
            stream.index = stream.scratch + (abi::TICKET_CELLS * size_of::<u64>()) as u64;
            stream.index_len = stream.tile_cells;
        }
        Ok(Launches {
            beginning,
            job: job(stream),
            tile_count: tile_count.cast_unsigned(),
            finds_frames,
        })
    }
}

/// The class that makes a conversion, and its parameters.
fn choose(
    direction: Direction,
    element: ElementType,
    conversion: Conversion,
) -> (FieldClass, abi::Parameters) {
    let brain = element == ElementType::Bf16;
    match (conversion, direction) {
        (Conversion::SaturatingInteger(masks, clamp), Direction::Pack) => {
            (FieldClass::SaturatingInteger, parameters(&[bytes_of(&masks), bytes_of(&clamp)]))
        }
        (Conversion::Integer(masks) | Conversion::SaturatingInteger(masks, _), _) => {
            (FieldClass::Integer, parameters(&[bytes_of(&masks)]))
        }
        (Conversion::Grid(grid, format), _) => {
            (FieldClass::Quantized { brain }, parameters(&[&for_grid(&grid, format)]))
        }
        (Conversion::SmallFloat(narrowing), _) => (
            FieldClass::SmallFloat { brain },
            parameters(&[&for_small_float(&narrowing, direction)]),
        ),
    }
}

/// The members of a class's `Parameters`, one after another.
fn parameters(members: &[&[u8]]) -> abi::Parameters {
    let (mut parameters, bytes) = (abi::Parameters::default(), members.concat());
    bytemuck::bytes_of_mut(&mut parameters)[..bytes.len()].copy_from_slice(&bytes);
    parameters
}
