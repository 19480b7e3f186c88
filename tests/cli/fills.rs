//! Tests of `--fill` with the adaptive layouts, and of the warning for a fill that was mistyped.

use crate::sandbox::{Sandbox, bytes_of, wave};

fn floats(bytes: &[u8]) -> Vec<f32> {
    bytemuck::pod_collect_to_vec(bytes)
}

#[test]
fn a_declared_fill_comes_back_exactly() {
    let mut values: Vec<f32> = (0..64).map(|index| 20.0 + index as f32 / 10.0).collect();
    for fill in [-9999.0, 22.123] {
        [5, 13, 21, 40, 41].into_iter().for_each(|index| values[index] = fill);
        let sandbox = Sandbox::with(&[("a", bytes_of(&values))]);
        for layout in ["rel:1e-3", "abs:0.5", "lossless"] {
            sandbox
                .run(&format!("encode a -o s --force --dtype f32 --layout {layout} --fill={fill}"));
            let back = floats(&sandbox.run("decode s -o -"));
            assert!(values.iter().zip(back).all(|(&x, y)| (x == fill) == (y == fill)), "{layout}");
            assert!(sandbox.text("inspect s", 0).contains(&format!("fill {fill}\n")));
            sandbox.run("verify s --against a");
        }
        let options = format!("--raw --dtype f32 --layout abs:0.5 --fill={fill}");
        sandbox.run(&format!("encode a -o bare {options}"));
        assert_eq!(floats(&sandbox.run(&format!("decode bare -o - {options}")))[13], fill);
    }
}

#[test]
fn a_fill_that_only_nearly_matches_is_pointed_out() {
    let sandbox = Sandbox::with(&[("a", bytes_of(&[0.0, 3.5, 10.0, 9.969209968386869e36f64]))]);
    let warns = |options: &str| {
        let notes = sandbox.output(&format!("encode a -o s --force --dtype f64 {options}")).stderr;
        let warning = "no value equals the fill 9.96921e36, but 9.969209968386869e36 nearly does";
        let notes = String::from_utf8(notes).unwrap();
        assert_eq!(notes.contains("no value equals"), notes.contains(warning), "{notes}");
        notes.contains(warning)
    };
    for layout in ["rel:1e-3", "q12+nan"] {
        assert!(warns(&format!("--layout {layout} --fill 9.96921e36")));
        assert!(!warns(&format!("--layout {layout} --fill 9.969209968386869e36")));
        assert!(!warns(&format!("--layout {layout} --fill -999")));
    }
}

/// The first release reads one fill in a frame, and ignores header keys that start with a dot.
#[test]
fn a_file_announces_several_fills_only_if_it_has_them() {
    let has = |bytes: &[u8], part: &[u8]| bytes.windows(part.len()).any(|window| window == part);
    for second in [1e20, f32::NAN] {
        let mut values = wave(5000);
        values[100..200].fill(1e20);
        values[300..400].fill(second);
        let sandbox = Sandbox::with(&[("a", bytes_of(&values))]);
        sandbox.run("encode a -o s --dtype f32 --layout abs:0.01 --fill 1e20");
        assert_eq!(has(&sandbox.read("s"), b"FILS"), second.is_nan());
        assert!(has(&sandbox.read("s"), b"\n.fill=1e20\n"));
        sandbox.run("verify s --against a");
    }
}
