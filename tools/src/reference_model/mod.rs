//! Validates a graph and runs it once, with the statuses of Arm's TOSA reference model.

mod validation;

use crate::load::{load_source, locate_error};
use crate::{
    Error, ErrorKind, Fault, Input, Model, Options, Source, Tensor, TensorInfo, TensorSpec, View,
};
use tosa_dialect::validate::{Checks, validate};
use tosa_dialect::{Diagnostic, InternArena, Level, TargetEnv};
use tosa_exec::find_entry_function;
use validation::{find_conforming_target, has_only_invalid_values};

/// An input whose element type is ignored. It needs only the byte size of the graph's input.
#[derive(Clone, Copy, Debug)]
pub struct RawInput<'a> {
    /// Ignored, unless the graph's input has a dynamic shape.
    pub shape: &'a [usize],
    /// The elements in row-major order.
    pub bytes: &'a [u8],
}

/// Whether the specification defines the outputs of a run.
#[derive(Debug)]
pub enum Status {
    /// It does.
    Valid,
    /// A `REQUIRE` or a `LEVEL_CHECK` failed. The outputs are those of a run without checks, in which integers wrap
    /// around. If that fails too, as a division by zero does, they are zeros.
    Unpredictable(Error),
    /// An `ERROR_IF` holds for the value of an operand, such as a zero point. The outputs are zeros.
    Error(Error),
}

enum Graph {
    Valid { model: Model, level_violations: Option<Vec<Diagnostic>> },
    InvalidValues { outputs: Vec<TensorSpec>, violations: Vec<Diagnostic> },
}

/// Validates `source` for both profiles and all extensions, and runs it once with [`Options::strict`].
///
/// Fails if the types, shapes or attributes of the graph are invalid, or if `inputs` do not fit it.
pub fn run(
    source: &Source,
    inputs: &[RawInput<'_>],
    level: Level,
    options: Options,
) -> Result<(Vec<Tensor>, Status), Error> {
    let options = Options { strict: true, ..options };
    // SAFETY: the parser runs on this thread, and `Model::new` drops the module or keeps it with the
    // current arena. The rest of a `Graph` and an `Error` hold no IR.
    let graph = unsafe { InternArena::new(None).enter(|| load_graph(source, level, &options)) };
    let (model, level_violations) = match graph.map_err(|error| locate_error(source, error))? {
        Graph::Valid { model, level_violations } => (model, level_violations),
        Graph::InvalidValues { outputs, violations } => {
            return Ok((create_zeros(outputs)?, Status::Error(locate_error(source, violations))));
        }
    };

    model.check_input_count(inputs.len())?;
    let pairs = model.inputs().iter().zip(inputs);
    let get_shape = |(info, input): (&TensorInfo, &RawInput<'_>)| {
        info.fixed_shape().unwrap_or_else(|| input.shape.to_vec())
    };
    let shapes = Vec::from_iter(pairs.clone().map(get_shape));
    let inputs = Vec::from_iter(pairs.enumerate().map(|(index, (info, input))| {
        Input::from_view(
            index,
            View { element: info.element, shape: &shapes[index], bytes: input.bytes },
        )
    }));
    let error = match (run_once(&model, &inputs), level_violations) {
        (Ok(outputs), None) => return Ok((outputs, Status::Valid)),
        (Ok(outputs), Some(violations)) => {
            return Ok((outputs, Status::Unpredictable(locate_error(source, violations))));
        }
        (Err(error), _) if is_caused_by_data(&error) => locate_error(source, error),
        (Err(error), _) => return Err(error),
    };
    let specs = model.plan(&shapes)?.outputs.iter().map(|output| output.spec.clone()).collect();
    if !error.is_unpredictable() {
        return Ok((create_zeros(specs)?, Status::Error(error)));
    }
    let unchecked_model = load_source(source, Options { strict: false, ..options });
    let outputs = match unchecked_model.and_then(|model| run_once(&model, &inputs)) {
        Err(error) if is_caused_by_data(&error) => create_zeros(specs),
        outputs => outputs,
    };
    Ok((outputs?, Status::Unpredictable(error)))
}

fn load_graph(source: &Source, level: Level, options: &Options) -> Result<Graph, Error> {
    let module =
        tosa_parser::parse(source, &tosa_parser::Options { strict: true, ..Default::default() })?;
    match find_conforming_target(&module) {
        Ok(target) => {
            let check_level =
                || validate(module.root(), &TargetEnv { level, ..target }, Checks::STRICT).err();
            let level_violations = (level != Level::None).then(check_level).flatten();
            Ok(Graph::Valid { model: Model::new(module, options.clone())?, level_violations })
        }
        Err(violations) if has_only_invalid_values(&module) => {
            let types =
                &find_entry_function(&module, options.function.as_deref())?.function_type().results;
            match types.iter().map(|&ty| TensorSpec::of(ty)).collect() {
                Some(outputs) => Ok(Graph::InvalidValues { outputs, violations }),
                None => Err(violations.into()),
            }
        }
        Err(violations) => Err(violations.into()),
    }
}

fn run_once(model: &Model, inputs: &[Input<'_>]) -> Result<Vec<Tensor>, Error> {
    let mut session = model.session()?;
    session.run_borrowed(inputs)?.iter().map(|(_, view)| Tensor::from_view(view)).collect()
}

fn is_caused_by_data(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Fault { fault, .. } if *fault != Fault::LoopLimit)
}

fn create_zeros(specs: Vec<TensorSpec>) -> Result<Vec<Tensor>, Error> {
    specs.into_iter().map(Tensor::zeroed).collect()
}
