//! Compares the results of a run with expected values, and with the reference back end.

use std::collections::{HashMap, VecDeque};

use tosa_dialect::{Diagnostic, Module};
use tosa_exec::{Backend, Error, Model, Options, Session, Tensor, TensorInfo};

use crate::compare::{RelativeTo, Tolerance};
use crate::error::{RunError, ValueError};
use crate::intermediates::infer_and_visit;
use crate::values::argument::{ArgumentReader, TensorArgument};
use crate::values::assign::split_name;

/// Returns the value of `--expected_output` for each result, or `None` if it is not checked.
pub fn read_expected_outputs(
    flag_values: &[String],
    model: &Model,
) -> Result<Vec<Option<Tensor>>, ValueError> {
    let (infos, memory_limit) = (model.outputs(), model.options().memory_limit);
    let arguments = ArgumentReader { flag: "--expected_output", flag_values, infos, memory_limit }
        .read_all()?;
    let (expected, actual) = (infos.len(), arguments.len());
    if actual > expected {
        Err(format!("expected {expected} values of --expected_output, but got {actual}"))?;
    }
    let are_all_named = flag_values.iter().all(|text| split_name(text, infos).0.is_some());
    let to_tensor = |(argument, info): (Option<TensorArgument>, &TensorInfo)| match argument {
        Some(TensorArgument::Tensor(tensor)) => Ok(Some(tensor)),
        Some(TensorArgument::Spec(spec)) if info.accepts(&spec) => Ok(Some(Tensor::zeroed(spec)?)),
        Some(TensorArgument::Spec(spec)) => {
            Err(format!("the result {:?} is {info}, but --expected_output is {spec}", info.name))?
        }
        Some(TensorArgument::Ignored) => Ok(None),
        None if are_all_named => Ok(None),
        None => Err(format!(
            "the result {:?} needs an --expected_output, which may be (ignored)",
            info.name
        ))?,
    };
    arguments.into_iter().zip(infos).map(to_tensor).collect()
}

/// Fails with one diagnostic for each tensor of `actual` that differs from that of `expected`.
pub fn check_results(
    infos: &[TensorInfo],
    actual: &[Tensor],
    expected: &[Option<Tensor>],
    tolerance: Tolerance,
    relative_to: RelativeTo,
) -> Result<(), Vec<Diagnostic>> {
    let check_result = |(index, info): (usize, &TensorInfo)| {
        let (actual, expected) = (actual[index].view(), expected[index].as_ref()?.view());
        let mismatch = tolerance.describe_mismatch(actual, expected, relative_to)?;
        let name = &info.name;
        Some(Diagnostic::new(format!("result {index} ({name:?}) is not as expected: {mismatch}")))
    };
    let diagnostics: Vec<_> = infos.iter().enumerate().filter_map(check_result).collect();
    if diagnostics.is_empty() { Ok(()) } else { Err(diagnostics) }
}

/// `--compare-with=reference`: compares a session with the reference kernels on the same inputs.
pub struct ReferenceCheck<'a> {
    /// The module before optimization.
    pub module: Module,
    pub inputs: &'a [Tensor],
    pub tolerance: Tolerance,
    /// The number of inferences that produced the results.
    pub inference_count: usize,
}

/// A value that a step of the session under test produced.
struct StepValue {
    /// The number of values that the inference produced before this one.
    sequence_number: usize,
    step_index: usize,
    tensor: Tensor,
}

impl ReferenceCheck<'_> {
    /// Checks each step against reference kernels on the optimized graph, which finds a kernel bug,
    /// and then `results` against the unoptimized graph, which finds a pass bug.
    pub fn check_session(&self, session: &mut Session, results: &[Tensor]) -> Result<(), RunError> {
        let model = session.model().clone();
        self.check_steps(session, &mut self.create_session(&model, Backend::ReferenceKernels)?)?;
        let mut reference = self.create_session(&model, Backend::Reference)?;
        (1..self.inference_count).try_for_each(|_| reference.infer())?;
        let expected: Vec<_> = reference.run(self.inputs)?.into_iter().map(Some).collect();
        let relative_to = RelativeTo::TensorMax;
        Ok(check_results(model.outputs(), results, &expected, self.tolerance, relative_to)?)
    }

    fn create_session(&self, model: &Model, backend: Backend) -> Result<Session, Error> {
        let options = Options { backend, ..model.options().clone() };
        let mut session = Model::new(self.module.clone(), options)?.session()?;
        session.set_inputs(self.inputs)?;
        Ok(session)
    }

    fn check_steps(&self, session: &mut Session, reference: &mut Session) -> Result<(), RunError> {
        // A value in a loop is produced once per iteration, in the same order in both sessions.
        let mut queues = HashMap::<_, VecDeque<_>>::new();
        let mut sequence_number = 0;
        session.reset()?;
        infer_and_visit(session, |step, output, tensor| {
            let value = StepValue { sequence_number, step_index: step.index, tensor };
            queues.entry(output.value).or_default().push_back(value);
            sequence_number += 1;
            Ok(())
        })?;
        let mut first_mismatch: Option<(StepValue, String)> = None;
        infer_and_visit(reference, |_, output, expected| {
            if let Some(actual) = queues.get_mut(&output.value).and_then(VecDeque::pop_front)
                && (first_mismatch.as_ref())
                    .is_none_or(|(first, _)| actual.sequence_number < first.sequence_number)
                && let Some(mismatch) = self.tolerance.describe_mismatch(
                    actual.tensor.view(),
                    expected.view(),
                    RelativeTo::TensorMax,
                )
            {
                first_mismatch = Some((actual, mismatch));
            }
            Ok(())
        })?;
        let Some((StepValue { step_index, .. }, mismatch)) = first_mismatch else { return Ok(()) };
        let step = session.plan().and_then(|plan| plan.all_steps().nth(step_index));
        let info = &step.expect("the step has run").info;
        let message =
            format!("step {step_index} ({}) differs from the reference: {mismatch}", info.label);
        Err(vec![Diagnostic { offset: info.location.offset, ..Diagnostic::new(message) }].into())
    }
}
