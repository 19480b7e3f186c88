//! The catalogue of the library's own kernels. It says which kernels exist, and gives each one's
//! tuned shape, its name, and the source text that instantiates it.
//!
//! The build scripts include this module, so it uses nothing else from the crate.

mod adaptive;
mod architecture;
pub mod batch;
pub mod codes;
mod compact;
mod fields;
mod fixed;
pub mod groups;
mod headers;
mod shape;
pub mod stuffing;

pub use architecture::{ARCHITECTURES, Shapes};
pub use fields::FieldClass;
pub use shape::Shape;

/// The kernel that sets the start bit and clears the scratch before each launch.
pub const BEGIN: Entry<&str> = Entry { name: "begin", class: "detail::Begin" };

/// The threads in a block of a [`find_range`] kernel.
pub const RANGE_THREADS: u32 = 256;
/// The bytes that each of those threads loads from a tile.
pub const RANGE_THREAD_BYTES: u32 = 32;

/// Returns the kernel that finds the range of an array of floats with 16, 32 or 64 bits.
pub fn find_range(bits: u32) -> Entry {
    let items = RANGE_THREAD_BYTES * 8 / bits;
    Entry {
        name: format!("find_range{bits}"),
        class: format!("FindRange<u{bits}, {RANGE_THREADS}, {items}>"),
    }
}

/// A kernel's entry point: the name of a `__global__` function, and the C++ class that it runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry<S = String> {
    pub name: S,
    pub class: S,
}

impl<S: std::fmt::Display> Entry<S> {
    /// Returns the CUDA source that defines the function.
    pub fn source(&self) -> String {
        let (name, class) = (&self.name, self.class.to_string());
        let includes = headers::includes(&class);
        match dynamic_shared_bytes(&name.to_string()) {
            0 => format!("{includes}WARPBITS_ENTRY({name}, {class})\n"),
            bytes => format!("{includes}WARPBITS_LARGE_ENTRY({name}, {bytes}, {class})\n"),
        }
    }
}

/// The shared memory that a launch of the kernel with this name must ask for. Most kernels declare
/// their own, and need none.
pub fn dynamic_shared_bytes(name: &str) -> u32 {
    if name.contains(compact::LARGE) { compact::LARGE_SHARED_BYTES } else { 0 }
}

/// Whether a kernel packs or unpacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Direction {
    /// Values to bits.
    Pack,
    /// Bits to values.
    Unpack,
}

/// Identifies one of the kernels that pack or unpack.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    pub direction: Direction,
    pub msb: bool,
    pub family: Family,
    /// The size of an element or, for a record, the total size of its elements.
    pub element_bytes: u32,
    pub segments: Segments,
}

/// Whether a kernel handles segments, and how far it can pad them: `Segments` in
/// `kernels/library/job.cuh`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Segments {
    None,
    /// To a unit of up to 32 bits.
    Narrow,
    /// To any unit.
    Wide,
}

/// Prints it as a C++ template argument.
impl std::fmt::Display for Segments {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Segments::k{self:?}")
    }
}

/// The C++ template that a kernel is made from. Each format has one or two.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Family {
    /// The fixed format, with one field in each item.
    Fixed(FieldClass),
    /// The fixed format, with several fields in each item. There is a list for each array, with the
    /// class and the element's size in bytes of each field in its rows.
    Records(Vec<Vec<(FieldClass, u32)>>),
    Codes(codes::Coded),
    /// `is_bounded` picks the writer for an error bound. One reader serves every stream.
    Adaptive {
        is_bounded: bool,
    },
    Groups(groups::Grouped),
    /// Bounded layouts have kernels apart from those of `lossless/compact`.
    Compact {
        is_lossless: bool,
    },
    /// Finds the tiles of a compact stream that has no index.
    TileFinder,
    /// Finds the frames of an adaptive stream that has no index.
    FrameFinder,
    /// Builds the index of a variable-length code. `element_bytes` is the size of its numbers.
    CodeFinder(codes::Scheme),
}

impl Kernel {
    /// Lists every kernel except those for records, codes and groups, which are generated for each layout.
    /// Of those for wide padding it lists a sample.
    pub fn all() -> Vec<Self> {
        [fixed::all(), adaptive::all(), compact::all()].concat()
    }

    pub fn is_segmented(&self) -> bool {
        self.segments != Segments::None
    }

    /// Returns the kernel that must build an index before this one can read a stream that has none.
    pub fn finder(&self) -> Option<Self> {
        let (family, element_bytes) = match &self.family {
            _ if self.direction == Direction::Pack || self.is_segmented() => return None,
            Family::Adaptive { .. } => (Family::FrameFinder, self.element_bytes),
            Family::Compact { .. } => (Family::TileFinder, self.element_bytes),
            Family::Codes(coded) => (Family::CodeFinder(coded.scheme), self.element_bytes.max(4)),
            Family::Fixed(_)
            | Family::Records(_)
            | Family::Groups(_)
            | Family::FrameFinder
            | Family::TileFinder
            | Family::CodeFinder(_) => {
                return None;
            }
        };
        Some(Self { family, element_bytes, ..*self })
    }

    /// Whether this is an "everyday" kernel: a commonly used one, which the build script
    /// precompiles if it finds nvcc. Those take 32-bit elements or, with the default options, bf16.
    pub fn is_everyday(&self) -> bool {
        use FieldClass::{Integer, Quantized, SmallFloat};
        let (is_common, takes_bf16) = match self.family {
            Family::Fixed(Integer) | Family::Adaptive { .. } | Family::FrameFinder => (true, true),
            Family::Fixed(Quantized { is_bf16 } | SmallFloat { is_bf16 }) => (true, is_bf16),
            Family::Fixed(_) => (true, false),
            Family::Records(_)
            | Family::Codes(_)
            | Family::Groups(_)
            | Family::Compact { .. }
            | Family::TileFinder
            | Family::CodeFinder(_) => (false, false),
        };
        let is_bf16 = takes_bf16 && self.element_bytes == 2 && !self.msb;
        is_common && (self.element_bytes == 4 || is_bf16) && !self.is_segmented()
    }

    /// Whether its tiles depend on earlier ones: they take tickets, and look back to find their
    /// offsets in the stream.
    pub fn is_chained(&self) -> bool {
        self.is_segmented()
            || match self.family {
                Family::Fixed(class) => class.takes_widths(),
                Family::Records(_)
                | Family::Groups(_)
                | Family::FrameFinder
                | Family::TileFinder
                | Family::CodeFinder(_) => false,
                Family::Codes(_) | Family::Adaptive { .. } | Family::Compact { .. } => {
                    self.direction == Direction::Pack
                }
            }
    }

    /// Whether the caller gives a width for each value.
    pub fn takes_widths(&self) -> bool {
        matches!(self.family, Family::Fixed(class) if class.takes_widths())
    }

    /// Whether a call moves on to the next whole byte before it starts.
    pub fn starts_on_byte(&self) -> bool {
        match self.family {
            Family::Fixed(_)
            | Family::Records(_)
            | Family::Codes(_)
            | Family::Groups(_)
            | Family::Compact { .. }
            | Family::TileFinder
            | Family::CodeFinder(_) => false,
            Family::Adaptive { .. } | Family::FrameFinder => true,
        }
    }

    /// Returns the shape in which the kernel runs fastest on an H100.
    pub fn shape(&self) -> Shape {
        match self.family {
            Family::Fixed(class) => fixed::shape(self, class),
            Family::Records(_) => fixed::record_shape(self),
            Family::Codes(ref coded) => coded.shape(self),
            Family::Adaptive { .. } => adaptive::shape(self),
            Family::Groups(_) => groups::shape(self),
            Family::Compact { is_lossless } => compact::shape(self, is_lossless),
            Family::TileFinder => compact::FINDER_SHAPE,
            Family::FrameFinder => adaptive::FINDER_SHAPE,
            Family::CodeFinder(_) => codes::FINDER_SHAPE,
        }
    }

    /// Returns the kernel's name and its C++ class for `shape`, which need not be the tuned one.
    pub fn entry(&self, shape: Shape) -> Entry {
        let (Self { direction, segments, .. }, bits) = (self, self.bits());
        let (kind, class) = match self.family {
            Family::Fixed(class) => (class.name(), fixed::class(self, class, shape)),
            Family::Records(ref arrays) => ("records", fixed::record_class(self, arrays, shape)),
            Family::Codes(ref coded) => ("codes", coded.class(self, shape)),
            Family::Adaptive { is_bounded } => (
                if is_bounded { "bounded" } else { "adaptive" },
                adaptive::class(self, is_bounded, shape),
            ),
            Family::Groups(ref grouped) => ("groups", grouped.class(self, shape)),
            Family::Compact { is_lossless } => {
                (compact::name(self, is_lossless), compact::class(self, is_lossless, shape))
            }
            Family::TileFinder => {
                ("tile_finder", format!("FindIndex<{}>", self.finder_arguments(shape)))
            }
            Family::FrameFinder | Family::CodeFinder(_) => {
                ("finder", format!("FindIndex<{}>", self.finder_arguments(shape)))
            }
        };
        let (order, suffix) = (self.order(), ["", "_segments", "_wide"][*segments as usize]);
        let size = match shape {
            _ if shape == self.shape() => "",
            _ if Some(shape) == self.crowded_shape() => "_crowded",
            _ => "_reduced",
        };
        let name = format!("{direction:?}_{order}_{kind}{bits}{suffix}{size}");
        Entry { name: name.to_lowercase(), class }
    }

    /// The template arguments of a kernel that builds indexes.
    fn finder_arguments(&self, shape: Shape) -> String {
        let finder = if let Family::CodeFinder(scheme) = self.family {
            format!("SchemeFinder<{}, {}>", self.order(), scheme.class(self, shape))
        } else if self.family == Family::TileFinder {
            format!("compact::Finder<u{}>", self.bits())
        } else {
            format!("adaptive::Finder<u{}>", self.bits())
        };
        format!("{finder}, {}, {}", shape.threads, shape.min_blocks)
    }

    fn bits(&self) -> u32 {
        self.element_bytes * 8
    }

    /// The C++ name of its bit order.
    fn order(&self) -> &'static str {
        if self.msb { "Msb" } else { "Lsb" }
    }

    /// Picks the first of two settings for a kernel that packs, and the second for one that
    /// unpacks.
    fn by_direction(&self, [pack, unpack]: [u32; 2]) -> u32 {
        if self.direction == Direction::Pack { pack } else { unpack }
    }
}
