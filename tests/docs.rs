//! Checks on the source text: that the manual's examples are tested and its links resolve, that
//! only the intrinsics' headers depend on the compiler's target, and that faults have names.

use std::fs;
use std::path::{Path, PathBuf};

fn in_repository(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(in_repository(path)).unwrap()
}

/// The README and every page of the manual, as paths from the repository's root.
fn pages() -> impl Iterator<Item = String> {
    let entries = fs::read_dir(in_repository("docs")).unwrap();
    let paths = entries.map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    paths.filter(|path| path.ends_with(".md")).chain(["README.md".to_owned()])
}

/// A fenced block of code.
struct Block<'a> {
    /// The file that it quotes, which a comment such as `<!-- examples/c/field.c -->` names.
    source: Option<&'a str>,
    language: &'a str,
    code: &'a str,
}

fn blocks(page: &str) -> Vec<Block<'_>> {
    let parts = Vec::from_iter(page.split("```"));
    let blocks = parts.chunks_exact(2).map(|pair| {
        let comment = pair[0].strip_suffix(" -->\n").and_then(|text| text.rsplit_once("<!-- "));
        let (label, code) = pair[1].split_once('\n').unwrap();
        let language = label.split(',').next().unwrap();
        Block { source: comment.map(|(_, path)| path), language, code }
    });
    blocks.collect()
}

/// The lines of a page that are outside its blocks of code.
fn prose(page: &str) -> impl Iterator<Item = &str> {
    page.split("```").step_by(2).flat_map(str::lines)
}

#[test]
fn snippets_come_from_the_examples() {
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut snippet_count = 0;
    for page in pages() {
        for Block { source, code, .. } in blocks(&read(&page)) {
            let Some(source) = source else { continue };
            let is_quoted = words(&read(source)).contains(&words(code));
            assert!(is_quoted, "{page} strays from {source}:\n{code}");
            snippet_count += 1;
        }
    }
    assert!(snippet_count > 0);
}

/// A block that quotes no example must be on a page that its language's test reads. The Python
/// tests read every page.
#[test]
fn every_other_example_has_a_test() {
    for page in pages() {
        for Block { source, language, code } in blocks(&read(&page)) {
            let test = match language {
                _ if source.is_some() => continue,
                "c" | "cpp" | "cuda" => panic!("{page} must name the file that has:\n{code}"),
                "rust" => "src/lib.rs",
                "console" => "tests/cli/manual.rs",
                "sh" if code.lines().any(|line| line.starts_with("warpbits ")) => {
                    "tests/cli/manual.rs"
                }
                _ => continue,
            };
            assert!(read(test).contains(&format!("../{page}\")")), "{test} must include {page}");
        }
    }
}

/// The anchors that GitHub gives to a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let is_kept = |letter: &char| letter.is_alphanumeric() || "-_".contains(*letter);
    let headings = prose(page).filter(|line| line.starts_with('#'));
    let titles = headings.map(|line| line.trim_start_matches('#').trim().to_lowercase());
    titles.map(|title| title.replace(' ', "-").chars().filter(is_kept).collect()).collect()
}

#[test]
fn links_resolve() {
    let mut link_count = 0;
    for page in pages() {
        let text = read(&page);
        let starts = prose(&text).flat_map(|line| line.split("](").skip(1));
        let links = starts.map(|rest| rest.split_once(')').unwrap().0);
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let mut path = in_repository(&page);
            if !file.is_empty() {
                path.set_file_name(file);
            }
            assert!(path.exists(), "{page} links to {link}, which does not exist");
            let has_anchor = anchor.is_empty() || anchors(&read(path)).iter().any(|a| a == anchor);
            assert!(has_anchor, "{page} links to {link}, which has no such heading");
            link_count += 1;
        }
    }
    assert!(link_count > 0);
}

#[test]
fn the_readme_lists_every_page() {
    let readme = read("README.md");
    for page in pages().filter(|page| page != "README.md") {
        assert!(readme.contains(&format!("]({page})")), "the README must link to {page}");
    }
}

/// The harness runs no code that only a GPU's compiler sees, so all of that is single instructions.
#[test]
fn only_the_intrinsics_depend_on_the_target() {
    let mut paths = vec![in_repository("kernels")];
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
