//! Runs the `RUN:` lines of each `.mlir` file under `tests/lit`, as LLVM's lit does, with no shell.
//!
//! A line is a pipeline of `tosa-opt`, `tosa-run`, `FileCheck`, `cat FILE...` and `diff FILE FILE`
//! (`-` is the input). A command may have `not` before it, which expects status 1 or 2, and
//! `< FILE`, `> FILE` or `2>&1` after it. A line that ends in `\` continues in the next `RUN:`.
//! `%s` is the file, `%S` its directory, `%t` a private temporary path, and `%%` a percent sign.

mod command;
mod script;

use std::path::Path;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Failed, Trial};
use walkdir::WalkDir;

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("tests").join("lit");
    let trials = WalkDir::new(&root)
        .sort_by_file_name()
        .into_iter()
        // Files in a directory named `Inputs` are read by other tests.
        .filter_entry(|entry| entry.file_name() != "Inputs")
        .map(|entry| entry.expect("tests/lit is readable").into_path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "mlir"))
        .map(|path| {
            let name = path.strip_prefix(&root).unwrap_or(&path).display().to_string();
            Trial::test(name, move || run_file(&path))
        })
        .collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn run_file(path: &Path) -> Result<(), Failed> {
    let temporary_directory = tempfile::tempdir()?;
    let pipelines = script::read_pipelines(path, &temporary_directory.path().join("t"))?;
    if pipelines.is_empty() {
        return Err("the file has no RUN line".into());
    }
    for pipeline in pipelines {
        pipeline
            .commands
            .iter()
            .try_fold(Vec::new(), |input, command| command.run(input))
            .map_err(|error| format!("RUN: {}\n{error}", pipeline.line))?;
    }
    Ok(())
}
