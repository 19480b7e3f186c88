//! Checks on the source text: that the manual's snippets match the examples that they come from,
//! that only the intrinsics' headers depend on the compiler's target, and that faults have names.

use std::fs;
use std::path::Path;

/// A snippet follows a comment such as `<!-- examples/oran/kernel.cu -->`.
#[test]
fn snippets_come_from_the_examples() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let read = |path: &str| fs::read_to_string(root.join(path)).unwrap();
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    for page in
        ["README.md", "docs/c.md", "docs/device-api.md", "docs/guide.md", "docs/real-formats.md"]
    {
        let text = read(page);
        let snippets: Vec<_> = text.split("<!-- ").skip(1).collect();
        assert!(!snippets.is_empty());
        for snippet in snippets {
            let (source, rest) = snippet.split_once(" -->\n```").unwrap();
            let code = rest.split_once('\n').unwrap().1.split_once("```").unwrap().0;
            assert!(
                words(&read(source)).contains(&words(code)),
                "{page} strays from {source}:\n{code}"
            );
        }
    }
}

/// The harness runs no code that only a GPU's compiler sees, so all of that is single instructions.
#[test]
fn only_the_intrinsics_depend_on_the_target() {
    let mut paths = vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("kernels")];
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if !path.to_string_lossy().ends_with("intrinsics.cuh") {
            let text = fs::read_to_string(&path).unwrap();
            let marks = ["__CUDA_ARCH__", "asm(", "asm volatile"];
            assert!(!marks.iter().any(|mark| text.contains(mark)), "{}", path.display());
        }
    }
}

/// A fault that is added to the enum needs a name and a remedy too.
#[test]
fn every_fault_has_its_text() {
    let texts = include_str!("../kernels/warpbits/fault_text.cuh");
    let lines = include_str!("../kernels/warpbits/fault.cuh").lines();
    let names: Vec<_> = lines.filter_map(|line| Some(line.trim().split_once(" = 0x")?.0)).collect();
    assert_eq!(names.len(), texts.matches("case Fault::").count());
    for name in names {
        let case = texts.split_once(&format!("case Fault::{name}:")).unwrap().1;
        assert_eq!(case.split('"').nth(1), Some(name));
    }
}
