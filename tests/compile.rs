//! Tests that every kernel compiles with NVIDIA's own compilers. They need no GPU, but show as
//! ignored unless `CUDA_HOME` names a toolkit of CUDA 13.

#[path = "compile/f64_count.rs"]
mod f64_count;
#[path = "compile/occupancy.rs"]
mod occupancy;

use std::collections::BTreeMap;
use std::iter::repeat;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use libtest_mimic::{Arguments, Failed, Trial};
use warpbits::Error;
use warpbits::gpu::Source;
use warpbits::gpu::internals::stuffing;
use warpbits::gpu::internals::{
    BEGIN, Family, Kernel, Segments, Shapes, Target, batch, compile, find_range, library_source,
};

#[derive(Clone, Copy, PartialEq)]
enum Compiler {
    Nvrtc,
    Nvcc,
}

/// A tuned unit is optimised, and may spill two registers at most. The others are compiled seven times as fast.
struct Unit {
    name: String,
    text: String,
    tuned: bool,
}

const UNOPTIMISED: &str = "--Ofast-compile=max";

/// Whether this is how a kernel with a tuned shape reaches a GPU. A build precompiles the everyday
/// ones with nvcc, and NVRTC compiles the rest. Shapes are tuned on sm_90, and with segments only
/// for fixed widths of 32-bit elements.
fn is_tuned(kernel: &Kernel, compiler: Compiler, sm: i32) -> bool {
    let plain = Kernel { segments: Segments::None, ..kernel.clone() };
    let measured = !kernel.is_segmented()
        || (kernel.segments == Segments::Narrow
            && plain.is_everyday()
            && plain.element_bytes == 4
            && !plain.is_chained());
    match compiler {
        // On sm_75, two of the 16-bit kernels spill a few registers.
        Compiler::Nvcc => kernel.is_everyday() && (sm == 90 || kernel.element_bytes != 2),
        // The compact kernels are held to the registers that let the most blocks run, and some spill a
        // few words for it.
        Compiler::Nvrtc => sm == 90 && measured && !matches!(kernel.family, Family::Compact { .. }),
    }
}

fn units(compiler: Compiler, sm: i32) -> Vec<Unit> {
    let (mut units, shapes) = (Vec::new(), Shapes::of(sm));
    // What shares a source changes what is inlined, so tuned kernels are grouped as they are in
    // use: all in one for nvcc, and each alone for NVRTC.
    let mut groups = BTreeMap::<_, String>::new();
    for kernel in Kernel::all() {
        let (entry, tuned) =
            (kernel.entry(kernel.shape_in(shapes)), is_tuned(&kernel, compiler, sm));
        let name = match compiler {
            _ if !tuned => format!("{}_bit", 8 * kernel.element_bytes),
            Compiler::Nvcc => "everyday".into(),
            Compiler::Nvrtc => entry.name.clone(),
        };
        *groups.entry((name, tuned)).or_insert_with(|| BEGIN.source()) += &entry.source();
    }
    units.extend(groups.into_iter().map(|((name, tuned), text)| Unit { name, text, tuned }));
    let text = [16, 32, 64].map(|bits| find_range(bits).source()).concat();
    units.push(Unit { name: "find_range".into(), text, tuned: sm == 90 });
    let (text, tuned) = (
        stuffing::entry(stuffing::shape_in(shapes)).source(),
        sm == 90 && compiler == Compiler::Nvrtc,
    );
    units.push(Unit { name: "stuff".into(), text, tuned });
    for (number, kernel) in Kernel::sample_records().into_iter().enumerate() {
        // No shape keeps the widest rows in registers.
        let (text, tuned) = (
            kernel.entry(kernel.shape_in(shapes)).source(),
            kernel.element_bytes <= 128 && is_tuned(&kernel, compiler, sm),
        );
        units.push(Unit { name: format!("records_{number}"), text, tuned });
    }
    // Each compiler takes every other one for each architecture, as they are slow to compile.
    let turn = usize::from((compiler == Compiler::Nvrtc) == (sm == 90));
    for (number, kernel) in Kernel::sample_codes().into_iter().enumerate().skip(turn).step_by(2) {
        let text = kernel.entry(kernel.shape_in(shapes)).source();
        units.push(Unit { name: format!("codes_{number}"), text, tuned: false });
    }
    for (number, kernel) in Kernel::sample_groups().into_iter().enumerate() {
        let (text, tuned) =
            (kernel.entry(kernel.shape_in(shapes)).source(), is_tuned(&kernel, compiler, sm));
        units.push(Unit { name: format!("groups_{number}"), text, tuned });
    }
    // Batches are shared out as codes are.
    let text = batch::HELPERS.map(|helper| helper.source()).concat();
    units.push(Unit { name: "batch_helpers".into(), text, tuned: sm == 90 });
    if sm == 90 && compiler == Compiler::Nvrtc {
        // The adaptive encoder is left out, since in a batch it spills two registers.
        let is_tuned = |kernel: &&Kernel| kernel.has_everyday_batch() && !kernel.is_chained();
        for kernel in Kernel::all().iter().filter(is_tuned) {
            let entry = kernel.batch_entry(kernel.shape_in(shapes));
            units.push(Unit { text: entry.source(), name: entry.name, tuned: true });
        }
    }
    for (number, kernel) in Kernel::sample_batches().into_iter().enumerate().skip(turn).step_by(2) {
        let text = kernel.batch_entry(kernel.shape_in(shapes)).source();
        units.push(Unit { name: format!("batch_{number}"), text, tuned: false });
    }
    let probes = concat!(
        include_str!("kernels/probes.cuh"),
        include_str!("kernels/strip_probes.cuh"),
        include_str!("kernels/run_probes.cuh"),
        include_str!("kernels/scale_probes.cuh"),
        include_str!("kernels/index_probes.cuh"),
        include_str!("kernels/batch_probes.cuh"),
        include_str!("kernels/probe_entries.cu")
    );
    let others = [
        ("nine_bit", include_str!("../examples/nine_bit/kernel.cu"), true),
        ("recipes", include_str!("../examples/recipes/kernels.cu"), true),
        ("delta", include_str!("../examples/delta/kernel.cu"), true),
        ("oran", include_str!("../examples/oran/kernel.cu"), true),
        ("flac", include_str!("../examples/flac/kernel.cu"), true),
        ("jpeg", include_str!("../examples/jpeg/kernel.cu"), true),
        ("patches", include_str!("../examples/patches/kernel.cu"), true),
        ("raw10", include_str!("../examples/raw10/kernel.cu"), true),
        ("benchmarks", include_str!("../benches/gpu/src/own_kernels.cu"), true),
        (
            "probes",
            probes.trim_start_matches(|c| c != '#').trim_start_matches("#pragma once"),
            false,
        ),
    ];
    units.extend(others.map(|(name, text, tuned)| Unit {
        name: name.into(),
        text: text.into(),
        tuned: tuned && sm == 90,
    }));
    if compiler == Compiler::Nvcc {
        let text = include_str!("kernels/host_api.cu").into();
        units.push(Unit { name: "host_api".into(), text, tuned: false });
        let weights = include_str!("../examples/cpp/weights.cuh");
        let text = [weights, include_str!("../benches/gpu/src/by_hand.cu")].concat();
        units.push(Unit { name: "weights".into(), text, tuned: sm == 90 });
    }
    units
}

fn judge(log: &str, tuned: bool) -> Result<(), Failed> {
    if log.contains("warning") || !log.contains("spill stores") {
        return Err(log.into());
    }
    let lines: Vec<_> = log.lines().collect();
    // Which of the kernels at their limit spill a register or two changes with any edit.
    let is_slight = |line: &str| {
        [0, 4, 8].iter().any(|bytes| line.contains(&format!(" {bytes} bytes spill stores")))
    };
    let spills = |pair: &&[&str]| pair[1].contains("spill stores") && !is_slight(pair[1]);
    let spilling: Vec<_> = lines.windows(2).filter(spills).map(<[&str]>::concat).collect();
    if tuned && !spilling.is_empty() { Err(spilling.join("\n").into()) } else { Ok(()) }
}

fn target(sm: i32) -> Target {
    Target { sm, driver: (i32::MAX, 0) }
}

fn with_nvrtc(unit: &Unit, sm: i32) -> Result<(), Failed> {
    let source = library_source(&unit.text).option("--ptxas-options=-v");
    let source = if unit.tuned { source } else { source.option(UNOPTIMISED) };
    judge(&compile(&source, target(sm))?.log, unit.tuned)
}

fn with_nvcc(toolkit: &Path, unit: &Unit, sm: i32) -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("unit.cu"), &unit.text)?;
    // The host's compiler sees a template only if some host code uses it.
    let product = if unit.text.contains("int main()") { "--compile" } else { "--cubin" };
    let output = Command::new(toolkit.join("bin/nvcc"))
        .args([product, "--std=c++17", "-Xptxas=-v", &format!("-arch=sm_{sm}"), "unit.cu"])
        .args((!unit.tuned).then_some(UNOPTIMISED))
        .arg(concat!("-I", env!("CARGO_MANIFEST_DIR"), "/kernels"))
        .current_dir(&folder)
        .output()?;
    let log = String::from_utf8_lossy(&output.stderr);
    if output.status.success() { judge(&log, unit.tuned) } else { Err(log.into()) }
}

/// A compiler may drop a table's contents with no warning, which the harness would never show.
fn the_binomials_reach_the_device() -> Result<(), Failed> {
    let source =
        "#include <library/entry.cuh>\nWARPBITS_ENTRY(unpack, compact::Unpack<u32, false, 4>)\n";
    let (image, last_entries) =
        (compile(&library_source(source), target(90))?.image, [300_540_195u32, 601_080_390]);
    let wanted = last_entries.map(u32::to_le_bytes).concat();
    if image.windows(8).any(|bytes| bytes == wanted) {
        Ok(())
    } else {
        Err("the table is missing".into())
    }
}

/// A kernel's source includes only the headers that a table lists for it. This parses one kernel for
/// each choice of them.
fn each_kernel_has_its_headers() -> Result<(), Failed> {
    let singles =
        [Kernel::all(), Kernel::sample_records(), Kernel::sample_codes(), Kernel::sample_groups()];
    let singles = singles.iter().flatten().map(|kernel| kernel.entry(kernel.shape()));
    let batches = Kernel::sample_batches().into_iter().map(|own| own.batch_entry(own.shape()));
    let others = [find_range(32), stuffing::entry(stuffing::SHAPE)];
    let helpers = batch::HELPERS.into_iter().chain([BEGIN]).map(|entry| entry.source());
    let sources = singles.chain(batches).chain(others).map(|entry| entry.source()).chain(helpers);
    let by_headers: BTreeMap<_, _> =
        sources.map(|text| (text.split("WARPBITS_ENTRY").next().map(String::from), text)).collect();
    for text in by_headers.values() {
        match compile(&library_source(text).option("--fdevice-syntax-only"), target(90)) {
            Err(Error::Compile { log, .. }) if log.contains("leave no code") => {}
            outcome => drop(outcome.map_err(|error| format!("{text}{error}"))?),
        }
    }
    Ok(())
}

fn bad_template_arguments_say_what_to_change() -> Result<(), Failed> {
    let cases = [
        ("BlockWriter<Lsb, 100, 1024>", "<100, 1>", "put(1, 9)", "multiple of 32"),
        ("BlockWriter<Lsb, 64, 1000>", "<64, 1>", "put(1, 9)", "multiple of 128 bytes"),
        ("BlockWriter<Lsb, 64, 1024>", "<32, 1>", "put(1, 9)", "the same thread count"),
        ("BlockWriter<Lsb, 64, 1024>", "<64, 2000>", "put(1, 9)", "1 to 1024 items"),
        ("BlockWriter<int, 64, 1024>", "<64, 1>", "put(1, 9)", "warpbits::Lsb or warpbits::Msb"),
        ("BlockWriter<Lsb, 64, 1024>", "<64, 1>", "put(1.5f, 9)", "put_top"),
        ("SegmentWriter<Lsb, 64, 1024>", "<64, 33>", "put(1, 9)", "at most 32 items"),
    ];
    for (writer, tile, put, advice) in cases {
        let text = format!(
            "#include <warpbits/warpbits.cuh>\nusing namespace warpbits;\n\
             __global__ void codec(Output output) {{ __shared__ {writer}::Storage storage; \
             {writer}(storage, output).write(next_tile{tile}(output, 9), \
             [](auto& bits, int) {{ bits.{put}; }}); }}"
        );
        match Source::new(&text).name("codec.cu").check((9, 0)) {
            Err(Error::Compile { log, .. })
                if log.contains(advice) && log.contains("line 3 of codec.cu") => {}
            other => return Err(format!("no `{advice}` in {other:?}").into()),
        }
    }
    Ok(())
}

fn main() {
    // SAFETY: no other thread runs yet. A cached image has no log to judge.
    unsafe { env::set_var("WARPBITS_CACHE_DIR", "") };
    // SAFETY: as above. NVRTC has a cache of its own.
    unsafe { env::set_var("CUDA_CACHE_DISABLE", "1") };
    let toolkit = env::var_os("CUDA_HOME").map(PathBuf::from);
    // NVRTC keeps some of an unoptimised run's settings for the rest of the process, and they cause
    // spills. So every tuned unit finishes before any other starts.
    let nvcc_toolkit = toolkit.clone().unwrap_or_default();
    let mut tuned = vec![
        Trial::test("f64_count", move || f64_count::the_usual_path_has_no_slow_f64(&nvcc_toolkit)),
        Trial::test("occupancy", occupancy::every_architecture_holds_enough_blocks),
        Trial::test("static_asserts", bad_template_arguments_say_what_to_change),
        Trial::test("tables", the_binomials_reach_the_device),
    ];
    let mut others = vec![Trial::test("own_headers", each_kernel_has_its_headers)];
    for (compiler, label) in [(Compiler::Nvcc, "nvcc"), (Compiler::Nvrtc, "nvrtc")] {
        for (sm, unit) in [75, 90].into_iter().flat_map(|sm| repeat(sm).zip(units(compiler, sm))) {
            let trials = if unit.tuned { &mut tuned } else { &mut others };
            let toolkit = toolkit.clone().unwrap_or_default();
            trials.push(Trial::test(format!("{label}::sm_{sm}::{}", unit.name), move || {
                match compiler {
                    Compiler::Nvcc => with_nvcc(&toolkit, &unit, sm),
                    Compiler::Nvrtc => with_nvrtc(&unit, sm),
                }
            }));
        }
    }
    let conclusions = [tuned, others].map(|trials| {
        let trials = trials.into_iter().map(|trial| trial.with_ignored_flag(toolkit.is_none()));
        libtest_mimic::run(&Arguments::from_args(), trials.collect())
    });
    conclusions.iter().for_each(libtest_mimic::Conclusion::exit_if_failed);
}
