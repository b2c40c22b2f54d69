//! Prints the IR between passes, to standard error or to a directory tree.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use tosa_dialect::{Op, OpId, print};
use tosa_passes::PassDef;

use super::arguments::Arguments;
use crate::cli::{self, CliError, Output};

/// The start of every dump.
const HEADER: &str = "// -----// IR Dump";
/// The maximum number of characters of a symbol in a directory name.
const MAX_SYMBOL_LENGTH: usize = 128;

pub struct IrDumper<'a> {
    arguments: &'a Arguments,
    /// The op of the running pass as it was before, under `--mlir-print-ir-after-change`.
    text_before: Option<String>,
    /// The number in the name of the last file of each op.
    file_numbers: HashMap<OpId, usize>,
    /// The first error from writing a file.
    error: Option<CliError>,
}

impl<'a> IrDumper<'a> {
    pub fn new(arguments: &'a Arguments) -> Self {
        Self { arguments, text_before: None, file_numbers: HashMap::new(), error: None }
    }

    pub fn finish(self) -> Result<(), CliError> {
        self.error.map_or(Ok(()), Err)
    }

    pub fn dump_before(&mut self, pass: &PassDef, op: Op<'_>) {
        let flags = &self.arguments.dumps;
        let detects_change = flags.mlir_print_ir_after_change && self.prints_after(pass);
        self.text_before = detects_change.then(|| print_completely(op));
        if flags.mlir_print_ir_before_all || is_listed(pass, &flags.mlir_print_ir_before) {
            self.dump(&format!("Before {}", pass.display_name), pass, op);
        }
    }

    pub fn dump_after(&mut self, pass: &PassDef, op: Op<'_>) {
        if self.prints_after(pass)
            && !self.arguments.dumps.mlir_print_ir_after_failure
            && self.text_before.take().is_none_or(|before| before != print_completely(op))
        {
            self.dump(&format!("After {}", pass.display_name), pass, op);
        }
    }

    pub fn dump_after_failure(&mut self, pass: &PassDef, op: Op<'_>) {
        if self.prints_after(pass) || self.arguments.dumps.mlir_print_ir_after_failure {
            self.dump(&format!("After {} Failed", pass.display_name), pass, op);
        }
    }

    fn prints_after(&self, pass: &PassDef) -> bool {
        let flags = &self.arguments.dumps;
        flags.mlir_print_ir_after_all || is_listed(pass, &flags.mlir_print_ir_after)
    }

    fn dump(&mut self, title: &str, pass: &PassDef, op: Op<'_>) {
        let flags = &self.arguments.dumps;
        let (mut printed, mut scope) = (op, String::new());
        if flags.mlir_print_ir_module_scope {
            let symbol = op.symbol_name().map(|name| format!(": @{}", name.escape_debug()));
            scope = format!(" ('{}' operation{})", op.name(), symbol.unwrap_or_default());
            printed = op.module().root();
        }
        let mut options = self.arguments.printing.to_options();
        options.local_scope |= printed.parent().is_some();
        let text = print::op_to_string(printed, &options);
        let trailer = if options.local_scope { "\n" } else { "\n\n" };
        let text = format!("{HEADER} {title} ({}){scope} //----- //\n{text}{trailer}", pass.flag);
        match &flags.mlir_print_ir_tree_dir {
            None => cli::write_stderr(text),
            Some(_) if self.error.is_some() => {}
            Some(root) => self.error = write_file(&self.take_path(root, pass, op), &text).err(),
        }
    }

    /// Returns the next file of `op` below `root`. As in `mlir-opt`, each enclosing op adds a
    /// directory, and its current number to the file name.
    fn take_path(&mut self, root: &Path, pass: &PassDef, op: Op<'_>) -> PathBuf {
        self.file_numbers.entry(op.id()).and_modify(|number| *number += 1).or_default();
        let (mut directory, mut prefix) = (root.to_owned(), String::new());
        let nesting: Vec<_> = std::iter::once(op).chain(op.ancestors()).collect();
        for op in nesting.into_iter().rev() {
            // A symbol is arbitrary text, and must not add path components.
            let symbol =
                op.symbol_name().unwrap_or("no-symbol-name").chars().take(MAX_SYMBOL_LENGTH);
            let is_kept = |c: char| c.is_ascii_alphanumeric() || "-.$".contains(c);
            let symbol: String = symbol.map(|c| if is_kept(c) { c } else { '_' }).collect();
            directory.push(format!("{}_{symbol}", op.name().replace('.', "_")));
            prefix += &format!("{}_", self.file_numbers.entry(op.id()).or_default());
        }
        directory.join(format!("{prefix}{}.mlir", pass.flag))
    }
}

fn is_listed(pass: &PassDef, flags: &[String]) -> bool {
    flags.iter().any(|flag| flag == pass.flag)
}

fn print_completely(op: Op<'_>) -> String {
    let options = print::Options { generic: true, debug_info: true, ..print::Options::default() };
    print::op_to_string(op, &options)
}

/// Writes `text` to `path`. An existing file is replaced only if it is a dump.
fn write_file(path: &Path, text: &str) -> Result<(), CliError> {
    let directory = path.parent().unwrap_or(path);
    fs::create_dir_all(directory).map_err(|error| CliError::from_path_write(directory, &error))?;
    let is_dump = || -> io::Result<bool> {
        let mut start = Vec::new();
        fs::File::open(path)?.take(HEADER.len() as u64).read_to_end(&mut start)?;
        Ok(start == HEADER.as_bytes())
    };
    let mut output = Output::create_derived(path, is_dump)?;
    output.append(|out| out.write_all(text.as_bytes()))?;
    output.commit()
}
