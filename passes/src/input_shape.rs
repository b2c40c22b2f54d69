//! `--tosa-input-shape`: sets the shapes of a function's arguments.

use tosa_dialect::{DYNAMIC, Diagnostic, Dims, Module, OpId};

use crate::fit_windows::fit_windows_before_inference;
use crate::infer_shapes::type_changes::TypeChanges;
use crate::manager::{Anchor, OptionDef, OptionKind, PassDef, PassOptions, PassResult};

pub(crate) static PASS: PassDef = PassDef {
    flag: "tosa-input-shape",
    display_name: "TosaInputShape",
    summary: "Set the shapes of a function's arguments",
    anchor: Anchor::Function,
    options: &[
        OptionDef::new("args", OptionKind::Text, "The shapes, as in arg0:1x224x224x3,arg2:8"),
        OptionDef::new("function", OptionKind::Text, "The function; by default, each public one"),
    ],
    run,
};

/// The name that `mlir-opt` has for this pass after LLVM 22.
pub(crate) static EXPERIMENTAL_PASS: PassDef = PassDef {
    flag: "tosa-experimental-input-shape",
    summary: "The same as --tosa-input-shape",
    ..PASS
};

fn run(module: &mut Module, id: OpId, options: &PassOptions) -> PassResult {
    let (function, name) = (module.op(id), options.text("function"));
    let shapes = options.list("args").map(|text| parse_shape(text).ok_or(text));
    let shapes: Result<Vec<_>, _> = shapes.collect();
    // The pass runs on each function, but an error in its options is reported once.
    if module.functions().next() == Some(function) {
        if let Err(text) = shapes {
            let message = format!("invalid argument shape '{text}': expected the form arg0:2x3");
            return Err(Diagnostic::new(message).into());
        } else if let Some(name) = name.filter(|name| module.function(name).is_none()) {
            return Err(Diagnostic::new(format!("there is no function '@{name}'")).into());
        }
    }
    let is_selected = match name {
        Some(_) => function.symbol_name() == name,
        None => function.is_public() || module.functions().nth(1).is_none(),
    };
    if let Some(shapes) = shapes.ok().filter(|_| is_selected) {
        set_input_shapes(module, id, &shapes)?;
        if !options.is_strict {
            fit_windows_before_inference(module, id);
        }
    }
    Ok(())
}

/// Parses `arg0:2x?x3`. For rank 0, nothing follows the colon.
fn parse_shape(text: &str) -> Option<(usize, Dims)> {
    let (index, sizes) = text.strip_prefix("arg")?.split_once(':')?;
    let size = |text: &str| match text {
        "?" => Some(DYNAMIC),
        _ => text.parse().ok().filter(|&size| size > 0),
    };
    let sizes =
        if sizes.is_empty() { Some(Dims::new()) } else { sizes.split('x').map(size).collect() };
    index.parse().ok().zip(sizes)
}

/// Refines the shapes of arguments of `function`, given by index, and updates the function type and
/// its calls. Fails if an index is out of range or a shape is incompatible with the argument type.
pub fn set_input_shapes(
    module: &mut Module,
    function: OpId,
    shapes: &[(usize, Dims)],
) -> Result<(), Diagnostic> {
    let mut changes = TypeChanges::default();
    for (index, shape) in shapes {
        let op = module.op(function);
        let Some(entry) = op.blocks().next() else { return Err(op.error("has no body")) };
        if *index >= entry.arguments().len() {
            let count = entry.arguments().len();
            return Err(op.error(format!("has {count} arguments, so arg{index} is out of range")));
        }
        let argument = entry.argument(*index);
        let old = argument.ty();
        let Some(new) = old.refine_shape(shape).filter(|_| old.is_tensor()) else {
            let requested = old.with_shape(shape);
            return Err(op.error(format!(
                "arg{index} has type {old}, which is incompatible with {requested}"
            )));
        };
        changes.set(module, argument.id(), new);
    }
    changes.commit(module, function, true);
    Ok(())
}
