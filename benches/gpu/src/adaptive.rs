//! Benchmarks the adaptive layouts against nvCOMP's Bitcomp, on each data file repeated to 1 GiB.

use std::path::{Path, PathBuf};

use warpbits::array::index_len;
use warpbits::gpu::cudarc::driver::{CudaSlice, DevicePtr, PushKernelArg};
use warpbits::{Layout, Result};

use crate::bench::{Bench, Seconds, Word, billions, shape};
use crate::files;
use crate::nvcomp::Nvcomp;

pub const BYTES: usize = 1 << 30;
/// The fill value of CF model output, which is left out of the range.
pub const FILL: f64 = 1e20;

pub fn run(bench: &mut Bench, paths: &[PathBuf], nvcomp: Option<&Nvcomp>) -> Result<()> {
    start_table(bench);
    for path in paths {
        if !file(bench, path, FILL as f32, nvcomp)? {
            file(bench, path, FILL, nvcomp)?;
        }
    }
    Ok(())
}

pub fn start_table(bench: &mut Bench) {
    let speeds = ["encode GB/s", "decode GB/s", "encode, of copy", "decode, of copy"];
    bench.table(&[&["data", "bound", "codec", "ratio"][..], &speeds].concat());
}

/// Returns whether the file holds `T`.
fn file<T: Word + npyz::Deserialize>(
    bench: &mut Bench,
    path: &Path,
    fill: T,
    nvcomp: Option<&Nvcomp>,
) -> Result<bool> {
    let Some(period) = files::read::<T>(path)? else { return Ok(false) };
    let mut array = Array::new(bench, "adaptive", path, &period, BYTES / size_of::<T>())?;
    let relative =
        Layout::relative_error(1e-3)?.with_range(warpbits::data_range(&period, Some(fill))?)?;
    // Bitcomp rounds a bound down to a power of two, so the two meet at one.
    let exponent = relative.max_error(T::TYPE).unwrap_or(1.0).log2().floor();
    for (label, bound) in
        [(format!("2^{exponent}"), Some(exponent.exp2())), ("lossless".into(), None)]
    {
        let layout = bound.map_or(Ok(Layout::lossless()), Layout::absolute_error)?;
        array.ours(bench, &label, &layout, Variant::Indexed)?;
        if let Some(nvcomp) = nvcomp {
            array.peer(bench, &label, nvcomp, bound)?;
        }
        if bound.is_some() {
            array.ours(bench, &label, &layout.clone().with_fill(FILL)?, Variant::Indexed)?;
            array.ours(bench, &label, &layout, Variant::NoIndex)?;
            array.ours(bench, "rel:1e-3", &relative, Variant::FindsRange(fill))?;
        }
    }
    Ok(true)
}

/// Returns the power of two just under `share` of the range of `values`. Bitcomp rounds a bound down
/// to a power of two, so the codecs meet at one.
pub fn power_of_two_bound(values: &[f32], share: f64) -> Result<f64> {
    let range = warpbits::data_range(values, Some(FILL as f32))?.unwrap_or(0.0..=1.0);
    Ok((share * (range.end() - range.start())).log2().floor().exp2())
}

/// What one codec made of an array.
pub struct Measurement {
    codec: String,
    packed_bytes: u64,
    /// Those of encoding and of decoding.
    pub times: [Seconds; 2],
}

#[derive(Clone, Copy)]
pub enum Variant<T> {
    Indexed,
    NoIndex,
    /// Each encoding first finds the range, with this fill value.
    FindsRange(T),
}

pub struct Array<T> {
    /// The first part of each benchmark's name.
    group: &'static str,
    name: String,
    values: CudaSlice<T>,
    packed: CudaSlice<u32>,
    decoded: CudaSlice<T>,
}

impl<T: Word> Array<T> {
    /// Repeats `period`, the values of the file at `path`, to `len` values.
    pub fn new(
        bench: &Bench,
        group: &'static str,
        path: &Path,
        period: &[T],
        len: usize,
    ) -> Result<Self> {
        let (cuda, name) =
            (bench.gpu.cuda_stream(), path.file_stem().unwrap_or_default().display().to_string());
        let (values, packed) =
            (bench.repeated(period, len)?, cuda.alloc_zeros((BYTES + BYTES / 10) / 4)?);
        Ok(Self { group, name, values, packed, decoded: cuda.alloc_zeros(len)? })
    }

    /// Adds a row for one of our layouts.
    pub fn ours(
        &mut self,
        bench: &mut Bench,
        label: &str,
        layout: &Layout,
        variant: Variant<T>,
    ) -> Result<()> {
        self.time_ours(bench, label, layout, variant)
            .map(|measured| self.row(bench, label, &measured))
    }

    /// Adds a row for Bitcomp.
    pub fn peer(
        &mut self,
        bench: &mut Bench,
        label: &str,
        nvcomp: &Nvcomp,
        bound: Option<f64>,
    ) -> Result<()> {
        self.time_peer(bench, label, nvcomp, bound)
            .map(|measured| self.row(bench, label, &measured))
    }

    /// The index counts toward the size.
    pub fn time_ours(
        &mut self,
        bench: &mut Bench,
        label: &str,
        layout: &Layout,
        variant: Variant<T>,
    ) -> Result<Measurement> {
        let (gpu, count) = (bench.gpu.clone(), self.values.len());
        let (mut packer, mut unpacker) = (gpu.packer(layout, count)?, gpu.unpacker(layout, count)?);
        let mut stream = gpu.wrap(self.packed.as_view_mut(), 0)?;
        let mut index = gpu.cuda_stream().alloc_zeros::<u64>(index_len(layout, count))?;
        let indexed = !matches!(variant, Variant::NoIndex);
        let codec = match (indexed, layout.fill()) {
            (true, None) => "warpbits",
            (true, Some(_)) => "warpbits, fill declared",
            (false, _) => "warpbits, no index",
        };
        let codec = if layout.band_len().is_some() {
            codec.replace("warpbits", "compact")
        } else {
            codec.into()
        };
        let (group, id) = (self.group, format!("{}/{label}/{codec}", self.name));

        let mut pack = || {
            if let Variant::FindsRange(fill) = variant {
                gpu.data_range(&self.values, Some(fill))?;
            }
            packer.pack(&self.values, stream.at(0).index(&mut index))
        };
        pack()?;
        let encode = if indexed { bench.time(&format!("{group}/pack/{id}"), pack) } else { None };
        gpu.cuda_stream().memset_zeros(&mut self.decoded)?;
        let decode = bench.time(&format!("{group}/unpack/{id}"), || {
            let input = if indexed { stream.at(0).index(&mut index) } else { stream.at(0) };
            unpacker.unpack(input, &mut self.decoded)
        });
        stream.read_end()?;
        let packed_bytes =
            stream.bit_len()? / 8 + if indexed { index.num_bytes() as u64 } else { 0 };
        if decode.is_some() {
            self.assert_within(bench, layout.max_error(T::TYPE).unwrap_or(0.0))?;
        }
        Ok(Measurement { codec, packed_bytes, times: [encode, decode] })
    }

    pub fn time_peer(
        &mut self,
        bench: &mut Bench,
        label: &str,
        nvcomp: &Nvcomp,
        bound: Option<f64>,
    ) -> Result<Measurement> {
        let cuda = bench.gpu.cuda_stream().clone();
        let plan = nvcomp.bitcomp(&bench.gpu, self.values.num_bytes(), size_of::<T>(), bound);
        let [values, decoded] =
            [&self.values, &self.decoded].map(|array| array.device_ptr(&cuda).0);
        let packed = self.packed.device_ptr(&cuda).0;
        // SAFETY: the arrays have the sizes that the plan needs, and live until the last wait.
        let (times, packed_bytes) = unsafe {
            plan.compress(values, packed);
            let (group, id) = (self.group, format!("{}/{label}/Bitcomp", self.name));
            let encode = bench.time(&format!("{group}/pack/{id}"), || {
                plan.compress(values, packed);
                Ok(())
            });
            let decode = bench.time(&format!("{group}/unpack/{id}"), || {
                plan.uncompress(packed, decoded);
                Ok(())
            });
            cuda.synchronize()?;
            ([encode, decode], plan.packed_bytes(packed))
        };
        Ok(Measurement { codec: "Bitcomp".into(), packed_bytes, times })
    }

    fn assert_within(&self, bench: &Bench, bound: f64) -> Result<()> {
        if bound == 0.0 {
            return bench.assert_same(&self.values, &self.decoded);
        }
        let (cuda, kernel) =
            (bench.gpu.cuda_stream(), bench.data_kernel(&format!("compare_{}", T::TYPE))?);
        let mut misses = cuda.alloc_zeros::<u32>(1)?;
        let mut builder = cuda.launch_builder(&kernel);
        builder.arg(&self.values).arg(&self.decoded).arg(&bound).arg(&mut misses);
        // SAFETY: the arguments are the kernel's, and the arrays have an element for each thread.
        unsafe { builder.launch(shape(self.values.len() / 256, 256)) }?;
        assert_eq!(cuda.clone_dtoh(&misses)?, [0], "a value is outside the bound");
        Ok(())
    }

    fn row(&self, bench: &mut Bench, label: &str, measured: &Measurement) {
        let sizes = [self.values.num_bytes() as u64, measured.packed_bytes];
        self.row_of_size(bench, [label, &measured.codec], sizes, measured.times);
    }

    /// A row under this array's name, for a codec that was given `bytes` of the same data.
    pub fn row_of_size(
        &self,
        bench: &mut Bench,
        names: [&str; 2],
        [bytes, packed_bytes]: [u64; 2],
        times: [Seconds; 2],
    ) {
        if times == [None; 2] {
            return;
        }
        let speed = |seconds| billions(bytes as usize, seconds);
        let ratio = format!("{:.2}", bytes as f64 / packed_bytes as f64);
        let of_copy = times.map(|seconds| bench.of_copy(bytes + packed_bytes, seconds));
        bench.row(
            &self.name,
            &[&names.map(String::from)[..], &[ratio], &times.map(speed), &of_copy].concat(),
        );
    }
}
