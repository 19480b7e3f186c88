//! Tests the CPU path under conditions that a host program can impose: after `fork`, and on a
//! thread in another float mode.
//!
//! These tests have a process to themselves, so that they are the first to start the thread pool.
#![cfg(all(unix, target_arch = "x86_64"))]

use std::arch::asm;

use warpbits::file::{Header, Reader, Writer};
use warpbits::{Element, ElementType, Layout, Quantizer, Rows, reference};

/// Enough to be shared among threads.
const LARGE: usize = 1_400_003;
const DEFAULT_MODE: u32 = 0x1f80;
/// Flush to zero with denormals as zero, rounding down, and rounding up.
const OTHER_MODES: [u32; 3] = [DEFAULT_MODE | 0x8040, DEFAULT_MODE | 0x2000, DEFAULT_MODE | 0x4000];

/// Sets MXCSR, and returns the mode that it had.
fn swap_mode(mode: u32) -> u32 {
    let mut old = 0u32;
    // SAFETY: both pointers are to live words. The tests do no arithmetic of their own meanwhile.
    unsafe { asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &raw mut old, in(reg) &raw const mode) };
    old & !0x3f
}

/// The bytes of everything that the library makes of `values` in one layout.
fn results<T: Element + Into<f64>>(values: &[T], text: &str) -> Vec<Vec<u8>> {
    let range = warpbits::data_range(values, None).unwrap();
    let layout = text.parse::<Layout>().unwrap().with_range(range).unwrap();
    let stream = warpbits::pack(values, &layout).unwrap();
    let few = &values[..3000];
    let header = Header::new(layout.clone(), &[T::TYPE]).unwrap();
    let mut writer =
        Writer::new(Vec::new(), header.clone().with_fill(1e-40).unwrap_or(header)).unwrap();
    writer.write(few).unwrap();
    let file = writer.finish().unwrap();
    let bytes = |values: Vec<T>| bytemuck::cast_slice(&values).to_vec();
    let quantized = |field: Quantizer| {
        few.iter().flat_map(|&x| field.decode(field.encode(x).unwrap()).to_le_bytes()).collect()
    };
    vec![
        layout.to_string().into_bytes(),
        layout.max_error(T::TYPE).unwrap_or(0.0).to_le_bytes().to_vec(),
        bytes(warpbits::unpack(&stream, &layout, values.len()).unwrap()),
        bytes(reference::unpack(&stream, &layout, few.len()).unwrap()),
        bytes(Reader::new(&file[..]).unwrap().read_to_end().unwrap()),
        reference::pack(few, &layout).unwrap().into_bytes(),
        warpbits::pack_records(&[Rows::from(few)], &layout).unwrap_or_default().into_bytes(),
        bytemuck::cast_slice(&warpbits::histogram(few, &layout).unwrap_or_default()).to_vec(),
        Quantizer::new(&layout).map_or(Vec::new(), quantized),
        stream.into_bytes(),
        file,
    ]
}

fn the_float_mode_changes_nothing() {
    let subnormals: Vec<f32> = (0..LARGE).map(|at| (at as f32 / 50.0).sin() * 1e-39).collect();
    let ordinary: Vec<f64> = (0..LARGE).map(|at| (at as f64 / 50.0).sin() * 300.0).collect();
    let all = || {
        let tiny = ["q12:-1e-39..1e-39", "q9+nan", "e8m3", "abs:1.5e-38"]
            .map(|text| results(&subnormals, text));
        (tiny, ["rel:1e-4", "fix16:0.01", "q9/eg2"].map(|text| results(&ordinary, text)))
    };
    // The pool's threads start in the first of these modes, and stay in it.
    let found = OTHER_MODES.map(|mode| {
        swap_mode(mode);
        let found = all();
        assert_eq!(swap_mode(DEFAULT_MODE), mode, "the thread's own mode was not put back");
        found
    });
    let wanted = all();
    assert!(found.iter().all(|found| *found == wanted));

    let layout: Layout = "q12:-1e-39..1e-39".parse().unwrap();
    let stream = warpbits::pack(&subnormals, &layout).unwrap();
    assert!(stream == reference::pack(&subnormals, &layout).unwrap());
    assert!(layout.max_error(ElementType::F32).unwrap() < 1e-42);
}

fn a_forked_child_packs_the_same_bytes() {
    let values: Vec<u32> = (0..LARGE as u32).collect();
    let pack = || ["u21", "lossless"].map(|text| warpbits::pack(&values, &text.parse().unwrap()));
    let wanted = pack();
    // SAFETY: no other thread is at work, and the child leaves without unwinding. The alarm ends a
    // child that hangs.
    let status = unsafe {
        let (child, mut status) = (libc::fork(), -1);
        if child == 0 {
            libc::alarm(60);
            libc::_exit(i32::from(pack() != wanted));
        }
        libc::waitpid(child, &raw mut status, 0);
        status
    };
    assert_eq!(status, 0);
}

#[test]
fn other_float_modes_and_forking_change_no_bytes() {
    the_float_mode_changes_nothing();
    a_forked_child_packs_the_same_bytes();
}
