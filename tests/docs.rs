//! The manual's snippets are the examples' own lines.

use std::fs;
use std::path::Path;

/// A snippet follows a comment such as `<!-- examples/oran/kernel.cu -->`.
#[test]
fn snippets_come_from_the_examples() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let read = |path: &str| fs::read_to_string(root.join(path)).unwrap();
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    for page in ["README.md", "docs/device-api.md", "docs/real-formats.md"] {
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
