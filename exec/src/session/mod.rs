//! The execution state of a model: an arena with the tensors and variables, and a thread pool.

mod inputs;

use crate::backend::ExecutionContext;
use crate::binding::{Input, Outputs, TensorKey, create_element_type_error};
use crate::element::{TensorElement, is_accessible_as};
use crate::error::{Error, ErrorKind};
use crate::interpreter::{Executable, Observer};
use crate::model::Model;
use crate::plan::{Plan, StepInfo, StepOutput};
use crate::spec::TensorSpec;
use crate::storage::mmap::MappedBuffer;
use crate::tensor::{Tensor, check_length};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;
use tosa_runtime::threads::Workers;
use tosa_runtime::threads::pool::Pool;
use tosa_runtime::types::{View, ViewMut};

/// Runs a [`Model`], and keeps its variables and fed-back inputs between inferences.
///
/// While the input shapes stay the same, setting inputs, inferring and reading outputs do not
/// allocate. [`Session::run`] allocates its results.
pub struct Session {
    model: Model,
    /// The executable for the current input shapes.
    executable: Option<Arc<Executable>>,
    /// The type of each input. A fed-back one can differ from the plan's until the next inference.
    input_specs: Vec<TensorSpec>,
    arena: MappedBuffer,
    scratch: MappedBuffer,
    pool: Pool,
    /// Scratch for `write_inputs`, which finds duplicate keys without allocating.
    is_input_set: Vec<bool>,
}

/// A step that has just run.
pub struct StepReport<'a> {
    /// The step's index, label and kernel.
    pub info: &'a StepInfo,
    /// The step's wall-clock time.
    pub elapsed: Duration,
    arena: &'a [u8],
}

impl<'a> StepReport<'a> {
    /// Dense copies of the program's values that the step has completed.
    pub fn values(
        &self,
    ) -> impl Iterator<Item = (&'a StepOutput, Result<Tensor, Error>)> + use<'a> {
        let arena = self.arena;
        self.info.outputs.iter().map(move |value| (value, value.read(arena)))
    }
}

impl Model {
    /// Starts a session, with its own arena, variables and threads.
    pub fn session(&self) -> Result<Session, Error> {
        Session::new(self.clone())
    }
}

impl Session {
    fn new(model: Model) -> Result<Self, Error> {
        let pool = Pool::new(model.options().get_thread_count());
        let shapes = model.fixed_shapes();
        let (arena, scratch) = (MappedBuffer::zeroed(0)?, MappedBuffer::zeroed(0)?);
        let is_input_set = vec![false; model.inputs().len()];
        let mut session = Self {
            model,
            executable: None,
            input_specs: Vec::new(),
            arena,
            scratch,
            pool,
            is_input_set,
        };
        if let Some(shapes) = shapes {
            session.set_shapes(&shapes)?;
        }
        Ok(session)
    }

    /// The model that this session runs.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The plan for the current input shapes, once they are known.
    pub fn plan(&self) -> Option<&Arc<Plan>> {
        self.executable.as_ref().map(|executable| &executable.plan)
    }

    /// Runs one inference on `inputs`, in argument order, and returns copies of the outputs.
    pub fn run(&mut self, inputs: &[Tensor]) -> Result<Vec<Tensor>, Error> {
        self.set_inputs(inputs)?;
        self.infer()?;
        self.outputs()?.iter().map(|(_, view)| Tensor::from_view(view)).collect()
    }

    /// Runs one inference on borrowed `inputs`, one for each input of the model in any order, and
    /// returns the outputs without copying them. A fed-back input may be omitted, and then keeps its value.
    pub fn run_borrowed(&mut self, inputs: &[Input<'_>]) -> Result<Outputs<'_>, Error> {
        self.set_borrowed_inputs(inputs)?;
        self.infer()?;
        self.outputs()
    }

    /// Copies the `inputs` of [`Session::run_borrowed`] into the arena, and plans the next inference if necessary.
    pub fn set_borrowed_inputs(&mut self, inputs: &[Input<'_>]) -> Result<(), Error> {
        self.write_inputs(inputs.iter().copied())?;
        self.follow_feedback()
    }

    /// Copies `inputs`, in argument order, into the arena. Inferences modify only the fed-back ones.
    pub fn set_inputs(&mut self, inputs: &[Tensor]) -> Result<(), Error> {
        let inputs = inputs.iter().enumerate();
        self.write_inputs(inputs.map(|(index, tensor)| Input::from_view(index, tensor.view())))
    }

    /// Copies `values` into the input with the name or index `key`, which keeps its current shape.
    /// The other inputs are unchanged.
    pub fn set_input<'k, T: TensorElement>(
        &mut self,
        key: impl Into<TensorKey<'k>>,
        values: &[T],
    ) -> Result<(), Error> {
        let index = self.model.find_input(key)?;
        let spec = self.input_specs.get(index).ok_or(ErrorKind::ShapesUnknown)?;
        if !is_accessible_as::<T>(spec.element) {
            return Err(create_element_type_error::<T>(&self.model.inputs()[index]));
        }
        let bytes = T::to_bytes(values);
        check_length(spec, bytes)?;
        self.input_mut(index).bytes.copy_from_slice(bytes);
        Ok(())
    }

    /// Switches to the plan for the input shapes `shapes`. Preserves the variables and zeroes the inputs.
    pub fn set_shapes(&mut self, shapes: &[impl AsRef<[usize]>]) -> Result<(), Error> {
        self.switch_plan(&Vec::from_iter(shapes.iter().map(AsRef::as_ref)), &|_| false)
    }

    /// The input with the name or index `key`, to be written in place.
    ///
    /// # Panics
    ///
    /// If there is no such input, or the input shapes are dynamic and not yet set.
    /// [`Session::set_input`] returns an error instead.
    #[track_caller]
    pub fn input_mut<'k>(&mut self, key: impl Into<TensorKey<'k>>) -> ViewMut<'_> {
        let index = self.model.find_input(key).expect("invalid input key");
        let executable = self.executable.as_ref().expect("the input shapes are not set");
        let (spec, offset) = (&self.input_specs[index], executable.plan.inputs[index].offset);
        let bytes = &mut self.arena[offset..][..spec.bytes()];
        ViewMut { element: spec.element, shape: &spec.shape, bytes }
    }

    /// The output of the last inference with the name or index `key`.
    ///
    /// # Panics
    ///
    /// If there is no such output, or the input shapes are dynamic and not yet set.
    /// [`Session::outputs`] returns an error instead.
    #[track_caller]
    pub fn output<'k>(&self, key: impl Into<TensorKey<'k>>) -> View<'_> {
        self.outputs().and_then(|outputs| outputs.view(key)).expect("cannot access the output")
    }

    /// The outputs of the last inference. Fails if the input shapes are dynamic and not yet set.
    pub fn outputs(&self) -> Result<Outputs<'_>, Error> {
        let plan = self.plan().ok_or(ErrorKind::ShapesUnknown)?;
        Ok(Outputs { infos: self.model.outputs(), plan, arena: &self.arena })
    }

    /// Computes the outputs from the inputs.
    pub fn infer(&mut self) -> Result<(), Error> {
        self.infer_with(None)
    }

    /// Computes the outputs, and calls `observe` after each step.
    pub fn infer_observed(&mut self, mut observe: impl FnMut(StepReport<'_>)) -> Result<(), Error> {
        self.infer_with(Some(&mut |info, elapsed, arena| {
            observe(StepReport { info, elapsed, arena })
        }))
    }

    /// Resets the variables to their initial values, and the fed-back inputs to zeros. A fed-back input that
    /// grows becomes empty.
    pub fn reset(&mut self) -> Result<(), Error> {
        self.reset_feedback();
        self.reset_variables()
    }

    fn reset_variables(&mut self) -> Result<(), Error> {
        self.with_context(Executable::reset).unwrap_or(Ok(()))
    }

    fn infer_with(&mut self, observer: Option<Observer<'_>>) -> Result<(), Error> {
        self.follow_feedback()?;
        self.with_context(|executable, context| executable.infer(context, observer))
            .ok_or(ErrorKind::ShapesUnknown)??;
        self.advance_feedback();
        Ok(())
    }

    /// Returns `None` until the input shapes are set.
    fn with_context<R>(
        &mut self,
        run: impl FnOnce(&Executable, ExecutionContext<'_>) -> R,
    ) -> Option<R> {
        let (executable, level) = (self.executable.as_deref()?, self.model.options().level);
        Some(self.pool.with_active_workers(|workers| {
            let scratch =
                &mut self.scratch[..executable.plan.scratch_bytes * (workers.count() - 1)];
            run(executable, ExecutionContext { arena: &mut self.arena, scratch, level, workers })
        }))
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Session").field("model", &self.model).finish_non_exhaustive()
    }
}

impl fmt::Debug for StepReport<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("StepReport");
        fields.field("info", self.info).field("elapsed", &self.elapsed).finish_non_exhaustive()
    }
}
