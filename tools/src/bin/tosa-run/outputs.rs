//! Prints the results of a run, and writes them to files.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tosa_exec::{Tensor, TensorInfo};
use tosa_opt::cli::{CliError, Output};

use crate::error::ValueError;
use crate::values::assign::{assign_values, create_unknown_name_error, split_name};
use crate::values::literal::Literal;
use crate::values::{has_extension, npy, npz};

/// The destination of one result.
#[derive(Clone, Copy)]
enum Destination<'a> {
    Discard,
    Stdout,
    File(&'a str),
}

/// The destination of each result, from `--output`.
pub struct Destinations<'a> {
    infos: &'a [TensorInfo],
    by_result: Vec<Destination<'a>>,
}

impl<'a> Destinations<'a> {
    /// If `flag_values` is empty, prints all results if `prints_by_default` is set, and else discards them.
    pub fn parse(
        flag_values: &'a [String],
        infos: &'a [TensorInfo],
        prints_by_default: bool,
    ) -> Result<Self, ValueError> {
        let mut items = Vec::new();
        for text in flag_values {
            let (index, rest) = split_name(text, infos);
            let destination = match (rest, rest.strip_prefix('@'), rest.split_once('=')) {
                ("", ..) => Destination::Discard,
                ("-", ..) => Destination::Stdout,
                (_, Some(path), _) => Destination::File(path),
                (.., Some((name, _))) => return Err(create_unknown_name_error(name, infos)),
                _ => Err(format!(
                    "--output={text} is not @FILE, - or empty; a file name needs the prefix @"
                ))?,
            };
            let stores_all_results =
                index.is_none() && flag_values.len() == 1 && has_extension(rest, "npz");
            items.extend(vec![
                (index, destination);
                if stores_all_results { infos.len() } else { 1 }
            ]);
        }
        let (expected, actual) = (infos.len(), items.len());
        let all_named = items.iter().all(|(index, _)| index.is_some());
        if actual != expected && !all_named {
            Err(format!("expected {expected} values of --output, but got {actual}"))?;
        }
        let default = if prints_by_default && flag_values.is_empty() {
            Destination::Stdout
        } else {
            Destination::Discard
        };
        let by_result = assign_values(items, infos)?
            .into_iter()
            .map(|destination| destination.unwrap_or(default));
        let parsed = Self { infos, by_result: by_result.collect() };
        let files = parsed.group_by_file();
        match files.iter().find(|(path, results)| results.len() > 1 && !has_extension(path, "npz"))
        {
            Some((path, _)) => {
                Err(format!("'{path}' cannot hold several results; an .npz file can"))?
            }
            None => Ok(parsed),
        }
    }

    /// Returns each output path with the indices of its results.
    fn group_by_file(&self) -> Vec<(&'a str, Vec<usize>)> {
        let mut files = BTreeMap::new();
        for (index, destination) in self.by_result.iter().enumerate() {
            if let Destination::File(path) = *destination {
                files.entry(normalize_path(path)).or_insert((path, Vec::new())).1.push(index);
            }
        }
        files.into_values().collect()
    }

    /// Writes each output file to a temporary file, which the caller commits.
    pub fn write_files(&self, results: &[Tensor]) -> Result<Vec<Output>, CliError> {
        let write_file = |(path, indices): (&str, Vec<usize>)| {
            let get_member =
                |&index: &usize| (self.infos[index].name.as_str(), results[index].view());
            let (mut output, first) = (Output::create(Path::new(path))?, &results[indices[0]]);
            output.append(|out| match path {
                _ if has_extension(path, "npz") => npz::write(out, indices.iter().map(get_member)),
                _ if has_extension(path, "bin") => out.write_all(first.bytes()),
                _ => npy::write(out, first.view()),
            })?;
            Ok(output)
        };
        self.group_by_file().into_iter().map(write_file).collect()
    }

    /// Prints as `iree-run-module` does, with at most `limit` elements of each result.
    pub fn print_results(
        &self,
        results: &[Tensor],
        limit: usize,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        for (index, (destination, result)) in self.by_result.iter().zip(results).enumerate() {
            if matches!(destination, Destination::Stdout) {
                let literal = Literal { tensor: result.view(), limit };
                writeln!(out, "result[{index}]: hal.buffer_view\n{literal}")?;
            }
        }
        Ok(())
    }
}

/// Returns a key that is equal for all paths of one file.
fn normalize_path(path: &str) -> Option<PathBuf> {
    Path::new(path).canonicalize().or_else(|_| std::path::absolute(path)).ok()
}
