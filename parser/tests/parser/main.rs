//! Tests of reading text and bytecode, and of printing what was read.

mod bytecode;
mod diagnostics;
mod files;
mod limits;
mod printing;
mod threads;

use tosa_dialect::Module;
use tosa_parser::{Options, Source};

/// The verified module in `source`, or its first error as a user sees it.
fn read(source: &Source) -> Result<Module, String> {
    let options = Options { allow_unregistered: true, keep_locations: true, ..Options::default() };
    let module = tosa_parser::parse(source, &options).map_err(|e| source.render(&e).to_string())?;
    tosa_dialect::verify(&module).map_err(|errors| source.render(&errors[0]).to_string())?;
    Ok(module)
}

fn reprint(bytes: impl Into<Vec<u8>>) -> Result<String, String> {
    read(&Source::new("in.mlir", bytes)).map(|module| module.to_string())
}
