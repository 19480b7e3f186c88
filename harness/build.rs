//! Compiles the unchanged files in `kernels/` with the host's C++ compiler.

#[allow(dead_code, unused_imports)]
#[path = "../src/gpu/catalog/mod.rs"]
mod catalog;
#[path = "src/shapes.rs"]
mod shapes;

use std::fmt::Write as _;
use std::path::PathBuf;
use std::{env, fs, io};

use catalog::Shapes::Reduced;

/// The kernels are divided among this many source files, which compile in parallel.
const UNITS: usize = 4;

fn main() -> io::Result<()> {
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?);
    for watched in ["cpp", "../kernels", "../tests/kernels"] {
        println!("cargo::rerun-if-changed={watched}");
    }

    let headers = env::var("DEP_WARPBITS_INCLUDE").map_err(io::Error::other)?;
    println!("cargo::rustc-env=WARPBITS_INCLUDE={headers}");

    // Clippy links nothing, so skip the kernels. It would compile them again in its own folder.
    println!("cargo::rerun-if-env-changed=CLIPPY_ARGS");
    if env::var_os("CLIPPY_ARGS").is_some() {
        return Ok(());
    }

    let mut classes = vec![catalog::BEGIN.class.to_owned()];
    classes.extend([16, 32, 64].map(|bits| catalog::find_range(bits).class));
    classes.extend(
        [shapes::TINY_STUFF, catalog::stuffing::SHAPE, catalog::stuffing::shape_in(Reduced)]
            .map(|shape| catalog::stuffing::entry(shape).class),
    );
    for kernel in catalog::Kernel::all()
        .into_iter()
        .chain(catalog::Kernel::sample_records())
        .chain(catalog::Kernel::sample_codes())
        .chain(catalog::Kernel::sample_groups())
    {
        classes.push(kernel.entry(shapes::tiny(&kernel)).class);
        if shapes::has_tuned(&kernel) {
            classes.push(kernel.entry(kernel.shape()).class);
        }
        classes.extend(shapes::reduced(&kernel).map(|shape| kernel.entry(shape).class));
    }

    classes.extend(catalog::batch::HELPERS.map(|helper| helper.class.to_owned()));
    let batches = catalog::Kernel::sample_batches().into_iter();
    classes.extend(batches.map(|kernel| kernel.batch_entry(shapes::tiny(&kernel)).class));

    let mut build = cc::Build::new();
    for unit in 0..UNITS {
        let mut source = String::from("#include \"register.h\"\nvoid register_unit_");
        let _ = writeln!(source, "{unit}(Table& table) {{");
        for class in classes.iter().skip(unit).step_by(UNITS) {
            let _ = writeln!(source, "  add<{class}>(table, {class:?});");
        }
        let path = out_dir.join(format!("unit_{unit}.cpp"));
        fs::write(&path, source + "}\n")?;
        build.file(path);
    }
    build.files(["cpp/table.cpp", "cpp/conversions.cpp"]).includes([
        "cpp",
        "../kernels",
        "../tests/kernels",
    ]);
    // `-Og` compiles in half the time of `-O1`, which saves more time than the slower tests cost.
    build.cpp(true).std("c++17").opt_level_str("g").debug(false);
    build.flags(["-fno-strict-aliasing", "-fno-exceptions", "-Wno-unknown-pragmas"]);
    // Trap on oversized shifts and misaligned accesses, which the host tolerates and a GPU does
    // not.
    build.flags(["-fsanitize=shift-exponent,alignment", "-fsanitize-undefined-trap-on-error"]);
    // A fuzzing build sets `CARGO_CFG_FUZZING` and `CARGO_CFG_SANITIZE`. Only clang emits the
    // coverage data that libFuzzer reads.
    if env::var_os("CARGO_CFG_FUZZING").is_some() {
        if env::var_os("CXX").is_none() {
            build.compiler("clang++");
        }
        build.flags(["-fsanitize-coverage=inline-8bit-counters,pc-table", "-gline-tables-only"]);
        // The kernels join conditions with `&` and `|` on purpose, to avoid branches.
        build.flag("-Wno-bitwise-instead-of-logical");
        // Turn off unrolling, or each copy of a loop's body would get its own counters and checks.
        build.flags(["-mllvm", "-pragma-unroll-threshold=0", "-Wno-pass-failed"]);
        // With all these checks, optimising makes the build five times as long, which a short spell
        // of fuzzing never repays. So it is done only when the Rust is fully optimised.
        build.opt_level(env::var("OPT_LEVEL").is_ok_and(|level| level == "3").into());
    }
    if env::var("CARGO_CFG_SANITIZE").is_ok_and(|tools| tools.contains("address")) {
        build.flag("-fsanitize=address");
    }
    build.compile("kernels");
    Ok(())
}
