//! A model's variables and fed-back inputs, which persist between runs.

use crate::arguments::Callee;
use crate::array::create_array;
use crate::error::{convert_error, convert_run_error};
use crate::options::Key;
use crate::outputs::{OutputSelection, Outputs};
use numpy::PyUntypedArray;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use pyo3::{PyTraverseError, PyVisit};
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};

/// Runs a model, and keeps its variables and fed-back inputs between runs. One thread may use it at a time.
#[pyclass(module = "tosa_opt", frozen)]
pub struct Session {
    /// The model that this session runs.
    #[pyo3(get)]
    model: Py<PyAny>,
    callee: Arc<Callee>,
    selection: OutputSelection,
    session: Mutex<tosa_opt::Session>,
}

impl Session {
    pub fn new(model: Bound<'_, PyAny>, callee: Arc<Callee>) -> PyResult<Self> {
        let mut is_returned = vec![true; callee.model.outputs().len()];
        callee
            .model
            .feedback_sources()
            .iter()
            .flatten()
            .for_each(|&output| is_returned[output] = false);
        let indices = (0..is_returned.len()).filter(|&index| is_returned[index]).collect();
        let selection = OutputSelection::new(model.py(), &callee.model, indices)?;
        let session = Mutex::new(callee.create_session(model.py())?);
        Ok(Self { model: model.unbind(), callee, selection, session })
    }

    /// Never blocks: the holder may be this thread, inside a kernel, or a thread that a `fork` did not copy.
    fn lock(&self) -> PyResult<MutexGuard<'_, tosa_opt::Session>> {
        match self.session.try_lock() {
            Ok(session) => Ok(session),
            Err(TryLockError::Poisoned(error)) => Ok(error.into_inner()),
            Err(TryLockError::WouldBlock) => Err(PyRuntimeError::new_err(
                "the session is already running; give each thread its own, or use Model.run",
            )),
        }
    }
}

#[pymethods]
impl Session {
    /// Run one inference on inputs by position or name, and return the outputs that are not fed back.
    ///
    /// A fed-back input may be omitted, and then keeps its value.
    #[pyo3(signature = (*inputs, **named_inputs))]
    fn run(
        &self,
        inputs: &Bound<'_, PyTuple>,
        named_inputs: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Outputs> {
        let mut session = self.lock()?;
        self.callee.call(&mut session, (inputs, named_inputs), tosa_opt::Session::infer)?;
        self.selection.copy_outputs(inputs.py(), &session)
    }

    /// Return a copy of the last run's output with the name or index `key`, also of one that is fed back.
    fn get_output<'py>(&self, py: Python<'py>, key: Key) -> PyResult<Bound<'py, PyUntypedArray>> {
        let session = self.lock()?;
        let view = session.outputs().and_then(|outputs| outputs.view(&key));
        create_array(py, view.map_err(|error| convert_error(py, error))?)
    }

    /// Reset the variables to their initial values, and the fed-back inputs to zeros. One that grows becomes empty.
    fn reset(&self, py: Python<'_>) -> PyResult<()> {
        let session = &mut *self.lock()?;
        py.detach(|| session.reset())
            .map_err(|error| convert_run_error(py, &self.callee.source, error))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.model)
    }
}
