//! Imports a `.tflite` file, with one function for each signature.
//!
//! | Module | Job |
//! | --- | --- |
//! | `file` | reads and checks the tables |
//! | `graph` | builds TOSA ops as expressions |
//! | `scope`, `operator` | walk a subgraph, and give a lowering its operator |
//! | `lower` | the table of operators, and their lowerings |
//! | `function` | converts a signature |

#![forbid(unsafe_code)]

mod file;
mod function;
mod graph;
mod lower;
mod operator;
mod scope;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use tosa_dialect::{DYNAMIC, Diagnostic, Module, Op};
use tosa_flatbuffer::{Content, File, Result};

use file::Model;
use scope::{Importer, Lowering};

/// Converts the `.tflite` file `source` to a module.
pub fn import_model(source: &dyn Content) -> Result<Module> {
    let file = File::new(source, ".tflite");
    let model = Model::read(&file)?;
    let lowerings = find_lowerings(&model)?;
    let import = |dynamic_axis_count| {
        let importer = Importer::new(&model, &lowerings, source.byte_count());
        import_functions(importer, dynamic_axis_count)
    };
    // Some lowerings need static sizes. If they fail, only the batch size stays dynamic, and then
    // no size does.
    let dynamic_axis_count = count_dynamic_axes(&model);
    let mut result = import(dynamic_axis_count);
    for fewer in (0..dynamic_axis_count.min(2)).rev() {
        result = result.or_else(|_| import(fewer));
    }
    result
}

/// Returns the number of leading axes that contain all dynamic sizes of the inputs.
fn count_dynamic_axes(model: &Model<'_>) -> usize {
    let mut count = 0;
    for signature in &model.signatures {
        let subgraph = &model.subgraphs[signature.subgraph_index];
        for &index in &subgraph.inputs {
            let last = subgraph.tensors[index].signature.iter().rposition(|&size| size == DYNAMIC);
            count = count.max(last.map_or(0, |axis| axis + 1));
        }
    }
    count
}

/// Returns the lowering of each operator code, or one error that lists all that are used and have
/// none.
fn find_lowerings(model: &Model<'_>) -> Result<Vec<Lowering>> {
    let mut is_used = vec![false; model.codes.len()];
    for record in model.subgraphs.iter().flat_map(|subgraph| &subgraph.operators) {
        is_used[record.code_index] = true;
    }
    // A file has one code for each version of an operator, so a name may repeat.
    let (mut lowerings, mut missing) = (Vec::new(), IndexSet::<&str, RandomState>::default());
    for (code, is_used) in model.codes.iter().zip(is_used) {
        let lowering = lower::find_lowering(&code.name);
        if is_used && lowering.is_none() {
            missing.insert(&code.name);
        }
        lowerings.push(lowering.unwrap_or(|_| Ok(())));
    }
    if missing.is_empty() {
        return Ok(lowerings);
    }
    let names = Vec::from_iter(missing).join(", ");
    Err(Diagnostic::new(format!("the model uses unsupported TFLite operators: {names}")))
}

fn import_functions(importer: Importer<'_>, dynamic_axis_count: usize) -> Result<Module> {
    for signature in &importer.model.signatures {
        if function::import_function(&importer, signature, dynamic_axis_count).is_err() {
            let message = importer.graph.error.take().unwrap_or_default();
            return Err(Diagnostic::new(match importer.error_context.take() {
                context if context.is_empty() => {
                    format!("cannot import '{}': {message}", signature.name)
                }
                context => format!("cannot import {context}: {message}"),
            }));
        }
    }
    let mut module = importer.graph.module.into_inner();
    let mut names = IndexSet::<&str, RandomState>::default();
    if let Some(name) =
        module.body().ops().filter_map(Op::symbol_name).find(|name| !names.insert(name))
    {
        return Err(Diagnostic::new(format!("two signatures or variables have the name '{name}'")));
    }
    module.collect_garbage();
    Ok(module)
}
