//! [`Trial`], the size, the errors and the speed of one layout on a sample.

use std::io::Cursor;
use std::time::{Duration, Instant};

use warpbits::array::{self, Options, ViewMut};
use warpbits::file::Reader;
use warpbits::{Layout, Result};

use super::sample::Sample;
use crate::array::Meaning;
use crate::error_stats::{ErrorStats, Pair};
use crate::report::bits_per_value;
use crate::terminal::note;

pub struct Trial {
    /// The size of the whole `.wb` file, for each value.
    pub bits_per_value: f64,
    /// The size of the values, over that of the file.
    pub ratio: f64,
    pub errors: ErrorStats,
    /// Unpacked bytes a second, on the CPU, from memory to memory.
    pub encode_speed: f64,
    pub decode_speed: f64,
}

impl Trial {
    /// Writes the sample as a `.wb` file in memory, and reads it back.
    pub fn run(sample: &Sample, layout: &Layout, fill: Option<f64>) -> Result<Self> {
        if layout.needs_shape() && !sample.is_whole() {
            note(format_args!(
                "warning: a sample has lost the array's shape, so `{layout}` may be far smaller than is shown"
            ));
        }
        let options = fill.into_iter().fold(Options::new(layout.clone()), Options::with_fill);
        let options = match sample.meaning {
            Meaning::Booleans => options.with_booleans(),
            Meaning::Complex if sample.is_whole() => options.with_complex(),
            _ => options,
        };
        let (row, mut file, mut decoded) = (&sample.row, Vec::new(), sample.rows.clone());
        let encode_time = least_time(|| {
            file.clear();
            array::write(&mut file, sample.view()?, options.clone()).map(drop)
        })?;
        let decode_time = least_time(|| {
            let values = ViewMut::from_bytes(&mut decoded, row.elements())?;
            array::read_range_into(&mut Reader::new(Cursor::new(&file))?, 0, values)
        })?;

        let mut errors = ErrorStats::default();
        for ((position, original), decoded) in
            (0..).zip(row.values(&sample.rows)).zip(row.values(&decoded))
        {
            errors.add(Pair { position, original, decoded });
        }
        let byte_len = sample.rows.len() as f64;
        Ok(Self {
            bits_per_value: bits_per_value(8 * file.len() as u64, row, sample.item_count),
            ratio: byte_len / file.len() as f64,
            errors,
            encode_speed: byte_len / encode_time.as_secs_f64(),
            decode_speed: byte_len / decode_time.as_secs_f64(),
        })
    }
}

/// Returns the least time of three runs. The first also pays for starting threads and for mapping
/// memory.
fn least_time(mut run: impl FnMut() -> Result<()>) -> Result<Duration> {
    (0..3).try_fold(Duration::MAX, |least, _| {
        let start = Instant::now();
        run().map(|()| least.min(start.elapsed()))
    })
}
