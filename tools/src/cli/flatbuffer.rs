//! `--emit-tosa`: legalizes a function for the `.tosa` format, and serializes it.

use std::fmt::Display;
use std::path::Path;

use tosa_dialect::{DYNAMIC, Diagnostic, Dims, Module, Op, OpId, Value, verify};
use tosa_parser::Source;
use tosa_passes::InferShapesOptions;

use super::error::{CliError, report_diagnostics, write_stderr};
use super::input::open_source;
use super::output::Output;

/// Writes `function` of the model at `input` to `output`. `read` parses the model.
pub(super) fn write_flatbuffer(
    input: &Path,
    output: &Path,
    function: Option<&str>,
    strict: bool,
    read: impl FnOnce(&Source) -> Result<Module, Vec<Diagnostic>>,
) -> Result<(), CliError> {
    let source = open_source(input)?;
    let serialize = |mut module: Module| {
        let function = tosa_exec::find_entry_function(&module, function);
        let function = function.map_err(|error| error.diagnostics())?.id();
        let shapes = get_unit_batch_shapes(module.op(function));
        if !shapes.is_empty() {
            print_note(source.name(), "the batch is set to 1; --tosa-input-shape sets another");
            tosa_passes::set_input_shapes(&mut module, function, &shapes)?;
        }
        serialize_function(source.name(), module, function, strict)
    };
    let bytes = read(&source).and_then(serialize);
    let bytes = bytes.map_err(|diagnostics| report_diagnostics(&source, &diagnostics))?;
    Output::write_and_commit(output, |out| out.write_all(&bytes))
}

/// Returns the `.tosa` file for `function`. Notes on standard error begin with `file_name`.
pub(crate) fn serialize_function(
    file_name: &str,
    mut module: Module,
    function: OpId,
    strict: bool,
) -> Result<Vec<u8>, Vec<Diagnostic>> {
    tosa_passes::inline_all(&mut module, function)?;
    tosa_passes::convert_neighbors(&mut module);
    tosa_passes::infer_shapes(&mut module, function, InferShapesOptions::ALL);
    if !strict {
        tosa_passes::fit_windows(&mut module, function);
    }
    verify(&module)?;
    tosa_passes::decompose_matmuls(&mut module, function);
    tosa_passes::make_broadcastable(&mut module, function);
    drop_quantization(&mut module, function);
    tosa_passes::convert_to_signless(&mut module, function)?;
    let bytes = tosa_parser::to_flatbuffer(module.op(function))?;
    let is_illegal = |op: &Op<'_>| !op.def().types.allows(*op);
    if let Some(op) = module.op(function).walk().find(is_illegal) {
        let (name, types) = (op.name(), op.def().types.describe(op));
        print_note(
            file_name,
            format_args!("TOSA has no '{name}' of ({types}), so other tools may reject the file"),
        );
    }
    Ok(bytes)
}

fn print_note(file_name: &str, message: impl Display) {
    write_stderr(format_args!("{file_name}: note: {message}\n"));
}

/// Returns a shape with a batch size of 1 for each dynamically shaped argument. The result is empty
/// if any other size is dynamic.
fn get_unit_batch_shapes(function: Op<'_>) -> Vec<(usize, Dims)> {
    let dynamic_arguments =
        function.body(0).arguments().filter(|argument| !argument.ty().is_static());
    let get_shape = |argument: Value<'_>| {
        let mut shape = Dims::from_slice(argument.shape()?);
        shape[0] = shape[0].max(1);
        (!shape.contains(&DYNAMIC)).then(|| (argument.position(), shape))
    };
    dynamic_arguments.map(get_shape).collect::<Option<_>>().unwrap_or_default()
}

/// Replaces quantized types by their storage types, so that `convert_to_signless` sees the unsigned ones.
fn drop_quantization(module: &mut Module, function: OpId) {
    let values = module
        .op(function)
        .walk()
        .flat_map(|op| op.results().chain(op.blocks().flat_map(|block| block.arguments())));
    let quantized = values.filter(|value| value.ty().is_quantized());
    let storage_types: Vec<_> =
        quantized.map(|value| (value.id(), value.ty().constant_type())).collect();
    storage_types.into_iter().for_each(|(value, ty)| module.set_type(value, ty));
}
