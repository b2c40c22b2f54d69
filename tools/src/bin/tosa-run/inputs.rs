//! Creates the input tensors from `--input` and `--random-inputs`.

use fastrand::Rng;
use tosa_dialect::{Diagnostic, Note};
use tosa_exec::{Error, ErrorKind, Model, Tensor, TensorInfo, TensorSpec};

use crate::args::TensorArgs;
use crate::error::{RunError, ValueError};
use crate::values::argument::{ArgumentReader, TensorArgument};

/// Returns one tensor for each input of `model`.
pub fn read_inputs(args: &TensorArgs, model: &Model) -> Result<Vec<Tensor>, RunError> {
    let (infos, memory_limit) = (model.inputs(), model.options().memory_limit);
    let arguments =
        ArgumentReader { flag: "--input", flag_values: &args.input, infos, memory_limit }
            .read_all()?;
    if arguments.len() > infos.len() || args.random_inputs.is_none() {
        check_input_count(&arguments, model)?;
    }
    let get_spec = |(argument, info): (&Option<TensorArgument>, &TensorInfo)| match argument {
        Some(TensorArgument::Tensor(tensor)) => Ok(tensor.spec().clone()),
        Some(TensorArgument::Spec(spec)) => Ok(spec.clone()),
        Some(TensorArgument::Ignored) => Err("an input cannot be ignored".into()),
        None => get_smallest_spec(info),
    };
    let specs: Vec<TensorSpec> =
        arguments.iter().zip(infos).map(get_spec).collect::<Result<_, _>>()?;
    model.check_inputs(specs.iter())?;
    let needed = specs.iter().map(TensorSpec::bytes).fold(0, usize::saturating_add);
    if needed > memory_limit {
        return Err(Error::from(ErrorKind::MemoryLimit { needed, limit: memory_limit }).into());
    }

    let mut root_rng = args.random_inputs.map(Rng::with_seed);
    let create_tensor = |(argument, spec)| {
        // One generator per input, so that its values do not depend on which other inputs are set.
        let rng = root_rng.as_mut().map(Rng::fork);
        if let Some(TensorArgument::Tensor(tensor)) = argument {
            return Ok(tensor);
        }
        let mut tensor = Tensor::zeroed(spec)?;
        if let Some(rng) = rng {
            fill_random(&mut tensor, rng);
        }
        Ok(tensor)
    };
    arguments.into_iter().zip(specs).map(create_tensor).collect()
}

fn check_input_count(
    arguments: &[Option<TensorArgument>],
    model: &Model,
) -> Result<(), Vec<Diagnostic>> {
    model.check_input_count(arguments.iter().flatten().count()).map_err(|error| {
        let missing =
            arguments.iter().position(Option::is_none).map(|index| &model.inputs()[index]);
        let hint = missing.map(|info| Note {
            message: format!(
                "set {:?} with --input={info}=..., or pass --random-inputs",
                info.name
            ),
            offset: None,
        });
        let mut diagnostics = error.diagnostics();
        diagnostics[0].notes.extend(hint);
        diagnostics
    })
}

/// Returns the type of `info`, with 1 for each dynamic size.
fn get_smallest_spec(info: &TensorInfo) -> Result<TensorSpec, ValueError> {
    let create_error =
        || format!("the input {:?} is unranked: specify its type with --input", info.name);
    let sizes = info.shape.as_ref().ok_or_else(create_error)?.iter();
    Ok(TensorSpec { element: info.element, shape: sizes.map(|size| size.unwrap_or(1)).collect() })
}

/// Floats are uniform in -1..1, and narrow integers in their whole range. Integers of 32 bits or
/// more are often indices or masks, so they are 0 or 1.
fn fill_random(tensor: &mut Tensor, mut rng: Rng) {
    let (element, count) = (tensor.element(), tensor.spec().count());
    let mut view = tensor.view_mut();
    for index in 0..count {
        if element.is_float() {
            view.set(index, 2.0 * rng.f64() - 1.0);
        } else {
            view.set(index, if element.bits() < 32 { rng.i64(..) } else { rng.i64(0..2) });
        }
    }
}
