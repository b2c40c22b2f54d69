//! Parses and verifies a file, and creates a model from it.

use std::io;
use std::path::Path;
use tosa_dialect::{InternArena, Module};
use tosa_exec::{Error, ErrorKind, Model, Options};
use tosa_parser::Source;

/// Reads a `.mlir`, `.tosa` or `.tflite` file, and prepares its main function to run.
///
/// Once this returns, the model no longer depends on the file.
pub fn load(path: impl AsRef<Path>) -> Result<Model, Error> {
    load_with(path, Options::default())
}

/// Like [`load`], with [`Options`] for the function, threads, limits and user kernels.
pub fn load_with(path: impl AsRef<Path>, options: Options) -> Result<Model, Error> {
    load_detached(&mut open_source(path.as_ref())?, options)
}

/// Like [`load_source`], but the model does not depend on the file. If its shapes are dynamic, `source` is
/// replaced by the copy in memory that the model reads.
pub fn load_detached(source: &mut Source, options: Options) -> Result<Model, Error> {
    let model = load_source(source, options.clone())?;
    if source.is_in_memory() || model.inputs().iter().all(|input| input.fixed_shape().is_some()) {
        return Ok(model);
    }
    // Each new shape reads the weights again, and the file may have changed by then.
    let copy = source.copy_to_memory();
    *source = copy.map_err(|error| create_file_error("read", source.name().as_ref(), error))?;
    load_source(source, options)
}

/// Like [`load_with`], for a program that is already open or in memory.
///
/// A model with dynamic shapes reads its weights from `source` for each new shape. If that is an open
/// file, it may be replaced or deleted; if it is rewritten in place, a new shape is an error.
pub fn load_source(source: &Source, options: Options) -> Result<Model, Error> {
    // `options` is cloned so that no destructor of a user kernel runs inside the arena.
    let build_model = || Model::new(parse_and_verify(source, options.strict)?, options.clone());
    // SAFETY: the parser runs on this thread, so the new types and names are only in the module.
    // `Model::new` drops the module or keeps it with the current arena, and exposes no part of it.
    // An `Error` holds no IR.
    let model = unsafe { InternArena::new(None).enter(build_model) };
    model.map_err(|error| locate_error(source, error))
}

/// Parses and verifies a program, to inspect or transform it before [`Model::new`].
pub fn parse(source: &Source) -> Result<Module, Error> {
    parse_and_verify(source, false).map_err(|error| locate_error(source, error))
}

/// Adds the file name, line, column and source line to the message of an error about `source`.
///
/// [`load`] and [`parse`] do this themselves. A module and a model keep only byte offsets, so the
/// errors of `verify`, `Pipeline::run` and a session show a location only after this call.
pub fn locate_error(source: &Source, error: impl Into<Error>) -> Error {
    error.into().with_report(|diagnostic| source.render(diagnostic).to_string())
}

pub(crate) fn parse_and_verify(source: &Source, strict: bool) -> Result<Module, Error> {
    let module =
        tosa_parser::parse(source, &tosa_parser::Options { strict, ..Default::default() })?;
    tosa_dialect::verify(&module)?;
    Ok(module)
}

/// Opens the file at `path`. An error names it.
pub fn open_source(path: &Path) -> Result<Source, Error> {
    Source::open(path).map_err(|error| create_file_error("read", path, error))
}

pub(crate) fn create_file_error(operation: &'static str, path: &Path, source: io::Error) -> Error {
    ErrorKind::File { operation, path: path.to_owned(), source }.into()
}
