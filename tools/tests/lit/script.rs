//! Reads the `RUN:` lines of a file.

use std::path::Path;

use crate::command::{Command, Result};

/// One `RUN:` line: commands that each read the output of the previous one.
pub struct Pipeline {
    pub line: String,
    pub commands: Vec<Command>,
}

/// Reads the pipelines of the file at `path`, and substitutes `temporary_path` for `%t`.
pub fn read_pipelines(path: &Path, temporary_path: &Path) -> Result<Vec<Pipeline>> {
    let directory = path.parent().unwrap_or(path);
    let substitute = |word: &String| {
        let pieces = word.split("%%").map(|piece| {
            [("%s", path), ("%S", directory), ("%t", temporary_path)]
                .iter()
                .fold(piece.to_owned(), |piece, (name, path)| {
                    piece.replace(name, &path.to_string_lossy())
                })
        });
        pieces.collect::<Vec<_>>().join("%")
    };
    let text = std::fs::read_to_string(path)?;
    let script: Vec<_> =
        text.lines().filter_map(|line| Some(line.split_once("// RUN:")?.1.trim())).collect();
    script
        .join("\n")
        .replace("\\\n", " ")
        .lines()
        .map(|line| {
            let words = shlex::split(line).ok_or_else(|| format!("unclosed quote in: {line}"))?;
            let commands = words
                .split(|word| word == "|")
                .map(|words| parse_command(words.iter().map(substitute)))
                .collect::<Result<_>>()?;
            Ok(Pipeline { line: line.to_owned(), commands })
        })
        .collect()
}

fn parse_command(mut words: impl Iterator<Item = String>) -> Result<Command> {
    let mut command = Command::default();
    while let Some(word) = words.next() {
        match word.as_str() {
            "not" if command.words.is_empty() => command.must_fail = true,
            "2>&1" => command.merges_stderr = true,
            "<" => command.input_file = Some(words.next().ok_or("no file after <")?),
            ">" => command.output_file = Some(words.next().ok_or("no file after >")?),
            _ => command.words.push(word),
        }
    }
    Ok(command)
}
