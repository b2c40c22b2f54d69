//! The inputs of the emitter.

use std::sync::Arc;
use tosa_exec::plan::Plan;
use tosa_exec::{Error, Model, Options, Target, TensorInfo};

/// The options that apply to all models of a generated file.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The command that regenerates the file, which the header comment quotes.
    pub command: String,
    /// Whether to embed the thread pool, which needs `std`.
    pub threads: bool,
    /// The file name prefix of external weights files. With `None`, all weights are inline.
    pub external_data_prefix: Option<String>,
    /// The default limit on the total number of loop iterations in one inference.
    pub loop_limit: u64,
    /// The target whose instruction sets the file has kernels for.
    pub target: Target,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            command: String::new(),
            threads: false,
            external_data_prefix: None,
            loop_limit: Options::LOOP_LIMIT,
            target: Target::GENERIC,
        }
    }
}

/// A plan, with the model name and source path that generated code reports.
#[derive(Clone, Debug)]
pub struct NamedPlan {
    pub(crate) name: String,
    pub(crate) source: String,
    pub(crate) plan: Arc<Plan>,
    /// The names of the inputs whose dynamic batch size defaulted to 1.
    pub(crate) assumed_batches: Vec<String>,
}

impl NamedPlan {
    /// Plans a model that was read from `source`. A dynamic size in dimension 0 of an input, the
    /// batch size, defaults to 1. Any other dynamic size is an error.
    pub fn new(name: &str, source: &str, model: &Model) -> Result<Self, Error> {
        let shapes: Vec<_> = model
            .inputs()
            .iter()
            .map(TensorInfo::get_unit_batch_shape)
            .collect::<Result<_, _>>()?;
        let dynamic_inputs = model.inputs().iter().filter(|input| input.fixed_shape().is_none());
        Ok(Self {
            source: source.to_owned(),
            assumed_batches: dynamic_inputs.map(|input| input.name.clone()).collect(),
            ..Self::from_plan(name, model.plan(&shapes)?)
        })
    }

    /// Wraps a `plan` that the caller has built for specific input shapes.
    pub fn from_plan(name: &str, plan: Arc<Plan>) -> Self {
        Self { name: name.to_owned(), source: name.to_owned(), plan, assumed_batches: Vec::new() }
    }
}
