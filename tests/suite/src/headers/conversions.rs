//! Tests the headers' `Quantizer` and `SmallFloat`, and the crate's `Quantizer`, against the
//! reference.

use warpbits::{ElementType, Layout, Overflow, Quantizer, Rounding, reference};

use crate::fixed::generate_floats::edgy_pattern;

/// `Conversion` in `tests/kernels/conversions.cuh`.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Conversion {
    code: u64,
    /// Zero for a small float.
    level: i64,
    decoded: u32,
    fits: u32,
}

const LAYOUTS: [(&str, Rounding, Overflow); 7] = [
    ("q9:-1..3+nan", Rounding::Even, Overflow::Saturate),
    ("fix16:0.0001", Rounding::HalfUp, Overflow::Error),
    ("fix32:1e-45@1e-40+nan", Rounding::Floor, Overflow::Error),
    ("u14", Rounding::Even, Overflow::Wrap),
    ("e8m7", Rounding::Even, Overflow::Error),
    ("e4m3fn", Rounding::Even, Overflow::Saturate),
    ("e2m1fn", Rounding::Even, Overflow::Error),
];

/// `convert` gives the outcome for each f32 pattern in the layout of that number.
pub fn check(convert: impl Fn(u32, &[u32]) -> Vec<Conversion>) {
    let mut rng = fastrand::Rng::with_seed(3);
    for (number, (text, rounding, overflow)) in (0..).zip(LAYOUTS) {
        let layout =
            text.parse::<Layout>().unwrap().with_rounding(rounding).with_overflow(overflow);
        let edgy = (0..1 << 16).map(|_| edgy_pattern(ElementType::F32, &layout, &mut rng) as u32);
        let patterns: Vec<_> = edgy.chain((0..1 << 16).map(|top| top << 16)).collect();
        let quantizer = Quantizer::new(&layout);
        assert_eq!(quantizer.is_ok(), !text.starts_with('e'));
        let converted = convert(number, &patterns);
        assert_eq!(converted.len(), patterns.len());
        for (pattern, found) in patterns.into_iter().zip(converted) {
            let found = (found.fits != 0).then_some(found);
            assert_eq!(found, wanted(&layout, pattern), "{pattern:08x} as {layout}");
            if let Ok(field) = quantizer {
                assert_eq!(found, by_rust(field, f32::from_bits(pattern)), "{pattern:08x}");
            }
        }
    }
}

fn wanted(layout: &Layout, pattern: u32) -> Option<Conversion> {
    let stream = reference::pack(&[f32::from_bits(pattern)], layout).ok()?;
    let plain = Layout::unsigned(stream.bit_len() as u32).unwrap();
    let code = reference::unpack(&stream, &plain, 1).unwrap()[0];
    let decoded = reference::unpack::<f32>(&stream, layout, 1).unwrap()[0].to_bits();
    let is_signed = layout.to_string().starts_with("fix");
    let plain = if is_signed { Layout::signed(stream.bit_len() as u32).unwrap() } else { plain };
    let level = reference::unpack(&stream, &plain, 1).unwrap()[0];
    let level = if layout.max_relative_error().is_some() { 0 } else { level };
    Some(Conversion { code, level, decoded, fits: 1 })
}

fn by_rust(field: Quantizer, value: f32) -> Option<Conversion> {
    let (code, level) = (field.encode(value)?, field.level(value)?);
    let decoded = (field.decode(level as u64) as f32).to_bits();
    Some(Conversion { code, level, decoded, fits: 1 })
}
