//! `--tosa-serialize` and `--tosa-deserialize`, with the options that Arm's `tosa-opt` has.

use std::path::Path;

use tosa_dialect::{Attr, Attrs, Diagnostic, Module, Name, OpId};
use tosa_parser::Source;
use tosa_passes::{Anchor, OptionDef, OptionKind, PassDef, PassOptions, PassResult, Pipeline};

use super::arguments::Passes;
use crate::cli::{CliError, Output, serialize_function};

pub static FLATBUFFER_PASSES: [&PassDef; 2] = [&SERIALIZE, &DESERIALIZE];

const FILENAME: OptionDef =
    OptionDef::new("tosa-flatbuffer-filename", OptionKind::Text, "The .tosa file");
const RETAIN_NAMES: OptionDef = OptionDef::new(
    "retain-graph-input-output-names",
    OptionKind::Flag,
    "Keep the model's names, instead of TosaInput_0, TosaOutput_0 and so on",
);

static SERIALIZE: PassDef = PassDef {
    flag: "tosa-serialize",
    display_name: "TosaSerialize",
    summary: "Write the main function to a .tosa file, and leave the program unchanged",
    anchor: Anchor::Any,
    options: &[FILENAME, RETAIN_NAMES],
    run: serialize,
};

static DESERIALIZE: PassDef = PassDef {
    flag: "tosa-deserialize",
    display_name: "TosaDeserialize",
    summary: "Replace the program by that of a .tosa file",
    anchor: Anchor::Module,
    options: &[FILENAME],
    run: deserialize,
};

/// Passes the file names in `flags` to the passes of `pipeline` that have none.
pub fn set_default_filenames(pipeline: &mut Pipeline, flags: &Passes) {
    let filenames = [&flags.tosa_flatbuffer_filename, &flags.tosa_deserialize_filename];
    for (pass, filename) in FLATBUFFER_PASSES.iter().zip(filenames) {
        if let Some(filename) = filename {
            pipeline.set_default_option(pass.flag, FILENAME.name, filename);
        }
    }
}

fn get_filename<'o>(options: &'o PassOptions, pass: &PassDef) -> Result<&'o str, Diagnostic> {
    options.text(FILENAME.name).filter(|filename| !filename.is_empty()).ok_or_else(|| {
        Diagnostic::new(format!("'{0}' needs a file: --{0}={1}=FILE", pass.flag, FILENAME.name))
    })
}

fn serialize(module: &mut Module, root: OpId, options: &PassOptions) -> PassResult {
    let filename = get_filename(options, &SERIALIZE)?;
    let function = tosa_exec::find_entry_function(module, None);
    let function = function.map_err(|error| error.diagnostics())?;
    if function.id() != root && function.ancestors().all(|op| op.id() != root) {
        return Ok(());
    }
    let (function, mut copy) = (function.id(), module.clone());
    if !options.flag(RETAIN_NAMES.name) {
        set_default_names(&mut copy, function);
    }
    let bytes = serialize_function(filename, copy, function, options.is_strict())?;
    match Output::write_and_commit(Path::new(filename), |out| out.write_all(&bytes)) {
        Err(CliError::Message(message)) => Err(Diagnostic::new(message).into()),
        _ => Ok(()),
    }
}

fn set_default_names(module: &mut Module, function: OpId) {
    let ty = module.op(function).function_type();
    for (list, prefix, count) in [
        (Name::ArgAttrs, "TosaInput", ty.inputs.len()),
        (Name::ResAttrs, "TosaOutput", ty.results.len()),
    ] {
        let name = |index| (Name::TensorName, Attr::string(&format!("{prefix}_{index}")));
        let names = (0..count).map(|index| Attrs::new([name(index)]).into());
        module.set_attr(function, list, Attr::Array(names.collect()));
    }
}

fn deserialize(module: &mut Module, root: OpId, options: &PassOptions) -> PassResult {
    let filename = get_filename(options, &DESERIALIZE)?;
    if root != module.root().id() {
        return Err(module.op(root).error("is nested, and so cannot be replaced by a file").into());
    }
    let source = Source::open(filename)
        .map_err(|error| Diagnostic::new(format!("cannot read '{filename}': {error}")))?;
    // The offsets of these errors do not refer to the input of the program.
    *module = crate::parse(&source).map_err(|error| {
        let messages = error.diagnostics().into_iter().map(|error| format!("{filename}: {error}"));
        messages.map(Diagnostic::new).collect::<Vec<_>>()
    })?;
    Ok(())
}
