//! Runs the manual's examples of the command line in a shell, on files with the names that they use.

use std::process::Command;

use crate::archives::safetensors;
use crate::sandbox::{Sandbox, bytes_of, npy, wave};

const PAGES: [&str; 6] = [
    include_str!("../../README.md"),
    include_str!("../../docs/start.md"),
    include_str!("../../docs/compact.md"),
    include_str!("../../docs/weights.md"),
    include_str!("../../docs/real-formats.md"),
    include_str!("../../docs/command-line.md"),
];

fn inputs() -> Sandbox {
    let mut field = wave(200 * 300);
    field[..100].fill(-999.0);
    let tensor = r#"{"lm_head.weight": {"dtype": "F32", "shape": [8], "data_offsets": [0, 32]}}"#;
    Sandbox::with(&[
        ("field.npy", &npy("<f4", "(200, 300)", bytes_of(&field))),
        ("model.safetensors", &safetensors(tensor, bytes_of(&wave(8)))),
        ("packet.bin", &[0x5a; 28]),
        ("pixels.bin", &[5; 300]),
    ])
}

/// Runs `script` in a new folder, checks that every command succeeds, and returns standard output.
fn run(script: &str) -> String {
    let sandbox = inputs();
    let output = Command::new("sh")
        .args(["-ec", &format!("warpbits() {{ \"$0\" \"$@\"; }}\n{script}")])
        .arg(sandbox.command("").get_program())
        .current_dir(sandbox.path(""))
        .output()
        .unwrap();
    assert!(output.status.success(), "{script}{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The blocks in `language` that run the utility.
fn examples(language: &str) -> Vec<&'static str> {
    let blocks = PAGES.iter().flat_map(|page| page.split("```").skip(1).step_by(2));
    let runs_utility = |line: &str| line.trim_start_matches("$ ").starts_with("warpbits ");
    let examples = blocks.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'));
    let examples = Vec::from_iter(examples.filter(|code| code.lines().any(runs_utility)));
    assert!(!examples.is_empty());
    examples
}

#[test]
fn scripts_succeed() {
    for script in examples("sh") {
        run(script);
    }
}

#[test]
fn transcripts_show_the_real_output() {
    for transcript in examples("console") {
        let (commands, shown): (Vec<_>, Vec<_>) =
            transcript.split_inclusive('\n').partition(|line| line.starts_with("$ "));
        let script = String::from_iter(commands.iter().map(|line| &line[2..]));
        assert_eq!(run(&script), shown.concat());
    }
}
