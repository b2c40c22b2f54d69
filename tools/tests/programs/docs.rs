//! The commands in the README and `docs/` run, and their links resolve.

use regex_lite::Regex;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn get_repository_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Returns the path and the text of the README and of each page in `docs/`.
fn read_pages() -> impl Iterator<Item = (PathBuf, String)> {
    let docs = fs::read_dir(get_repository_root().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let paths = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    paths
        .chain([get_repository_root().join("README.md")])
        .map(|path| (path.clone(), read_page(&path)))
}

fn read_page(page: &Path) -> String {
    fs::read_to_string(page).unwrap().replace("\r\n", "\n")
}

/// Returns the first capture group of each match of `pattern`.
fn find_captures<'t>(pattern: &str, text: &'t str) -> Vec<&'t str> {
    let pattern = Regex::new(pattern).unwrap();
    pattern.captures_iter(text).map(|groups| groups.get(1).unwrap().as_str()).collect()
}

/// Copies the examples into a temporary directory, at the same relative paths.
fn copy_examples() -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    for directory in ["examples/models", "examples/plugin"] {
        let copy = root.path().join(directory);
        fs::create_dir_all(&copy).unwrap();
        for entry in
            fs::read_dir(get_repository_root().join(directory)).unwrap().map(Result::unwrap)
        {
            fs::copy(entry.path(), copy.join(entry.file_name())).unwrap();
        }
    }
    root
}

/// Runs the command `line` in `root`, with this build's programs, and returns its standard output.
fn run_command(line: &str, root: &Path) -> String {
    let words = shlex::split(line).unwrap();
    let program = match words[0].as_str() {
        "tosa-opt" => env!("CARGO_BIN_EXE_tosa-opt"),
        "tosa-run" => env!("CARGO_BIN_EXE_tosa-run"),
        other => other,
    };
    let output = Command::new(program).current_dir(root).args(&words[1..]).output().unwrap();
    assert!(output.status.success(), "{line}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_first_command_prints_what_the_readme_says() {
    let readme = read_page(&get_repository_root().join("README.md"));
    let line = find_captures(r"(?m)^cargo run .*--bin (.*)$", &readme)[0].replacen(" -- ", " ", 1);
    let expected = find_captures(r"prints `([^`]+)`", &readme)[0];
    assert_eq!(run_command(&line, get_repository_root()).lines().last(), Some(expected));
}

/// Commands on files outside `examples/` need an exported model, and are skipped.
#[test]
fn the_commands_on_the_examples_succeed() {
    let (root, mut count) = (copy_examples(), 0);
    for (_, text) in read_pages() {
        for block in find_captures(r"(?s)```sh\n(.*?)```", &text.replace("\\\n", " ")) {
            for line in find_captures(r"(?m)^(tosa-(?:opt|run) .*examples/.*)$", block) {
                run_command(line, root.path());
                count += 1;
            }
        }
    }
    assert!(count > 0);
}

#[test]
fn transcripts_match_the_actual_output() {
    let (root, mut count) = (copy_examples(), 0);
    for (page, text) in read_pages() {
        for block in find_captures(r"(?s)```console(\n.*?)\n```", &text) {
            for transcript_entry in block.split("\n$ ").skip(1) {
                let (line, expected) =
                    transcript_entry.split_once('\n').unwrap_or((transcript_entry, ""));
                assert_eq!(run_command(line, root.path()).trim_end(), expected, "{page:?}: {line}");
                count += 1;
            }
        }
    }
    assert!(count > 0);
}

/// Returns the URL fragment that GitHub gives `heading`.
fn format_anchor(heading: &str) -> String {
    let is_kept = |character: &char| character.is_alphanumeric() || "-_".contains(*character);
    heading.to_lowercase().replace(' ', "-").chars().filter(is_kept).collect()
}

#[test]
fn every_relative_link_resolves() {
    let code = Regex::new(r"(?s)```.*?```|`[^`]*`").unwrap();
    for (page, text) in read_pages() {
        let prose = code.replace_all(&text, "");
        for link in find_captures(r"\]\(([^):]+)\)", &prose) {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{page:?} links to the missing {link}");
            if !section.is_empty() {
                let anchors = Vec::from_iter(
                    find_captures(r"(?m)^#+ (.*)$", &read_page(&target))
                        .into_iter()
                        .map(format_anchor),
                );
                assert!(anchors.contains(&section.into()), "{page:?}: no heading for {link}");
            }
        }
    }
}
