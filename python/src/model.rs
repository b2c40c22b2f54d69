//! A loaded model.

use crate::arguments::Callee;
use crate::error::convert_error;
use crate::fork::detach_guarded;
use crate::options::convert_options;
use crate::outputs::{Names, OutputSelection, Outputs};
use crate::profile::Profile;
use crate::session::Session;
use crate::source::SourceArgument;
use crate::tensor_info::TensorInfo;
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyTuple, PyType};
use pyo3::{PyTraverseError, PyVisit};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use tosa_opt::{Generator, Source};

/// A TOSA function that is ready to run. `tosa_opt.load` creates one.
///
/// Any number of threads may use one model. It can be pickled, and used in a forked process.
#[pyclass(module = "tosa_opt", frozen, weakref)]
pub struct Model {
    callee: Arc<Callee>,
    keywords: Arc<Py<PyDict>>,
    selection: OutputSelection,
    /// The sessions that `run` reuses. It is locked only with the GIL, and so never during a `fork`.
    #[allow(clippy::vec_box, reason = "a session is too large to move on each call")]
    idle_sessions: Mutex<Vec<Box<tosa_opt::Session>>>,
}

#[pymethods]
impl Model {
    #[new]
    fn new(py: Python<'_>, source: SourceArgument, keywords: Py<PyDict>) -> PyResult<Self> {
        let keywords = Arc::new(keywords);
        let options = convert_options(py, &keywords)?;
        let mut source = source.open(py)?;
        let model = detach_guarded(py, || tosa_opt::load_detached(&mut source, options))
            .map_err(|error| convert_error(py, error))?;
        let input_names =
            Names::new(py, &Vec::from_iter(model.inputs().iter().map(|input| &*input.name)))?;
        let selection = OutputSelection::new(py, &model, (0..model.outputs().len()).collect())?;
        let callee = Arc::new(Callee { model, source, input_names });
        Ok(Self { callee, keywords, selection, idle_sessions: Mutex::default() })
    }

    /// The name of the function that runs.
    #[getter]
    fn function(&self) -> &str {
        self.callee.model.function()
    }

    /// The function's arguments.
    #[getter]
    fn inputs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.callee.model.inputs().iter().cloned().map(TensorInfo))
    }

    /// The function's results.
    #[getter]
    fn outputs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.callee.model.outputs().iter().cloned().map(TensorInfo))
    }

    /// Run one inference on inputs by position or name, and return new arrays.
    ///
    /// An input is a NumPy array or scalar, or a CPU tensor that supports DLPack. Its type and shape must be the
    /// model's. Each call starts from the initial values of the variables, and releases the GIL.
    #[pyo3(signature = (*inputs, **named_inputs))]
    fn run(
        &self,
        inputs: &Bound<'_, PyTuple>,
        named_inputs: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Outputs> {
        let py = inputs.py();
        let idle_session = self.lock_idle_sessions().pop();
        let mut session = match idle_session {
            Some(session) => session,
            None => Box::new(self.callee.create_session(py)?),
        };
        let result =
            self.callee.call(&mut session, (inputs, named_inputs), tosa_opt::Session::infer);
        let outputs = result.and_then(|()| self.selection.copy_outputs(py, &session));
        // A reset would keep the dynamic sizes of a fed-back input.
        let has_feedback = self.callee.model.feedback_sources().iter().any(Option::is_some);
        let has_state = session.plan().is_some_and(|plan| plan.state_bytes > 0);
        if !has_feedback && (!has_state || py.detach(|| session.reset()).is_ok()) {
            self.lock_idle_sessions().push(session);
        }
        outputs
    }

    /// Start a session, which keeps variables and fed-back inputs between runs.
    fn session(this: &Bound<'_, Self>) -> PyResult<Session> {
        Session::new(this.clone().into_any(), Arc::clone(&this.get().callee))
    }

    /// Run inferences on the inputs of `run` for up to a second, and return the median time of each step.
    #[pyo3(signature = (*inputs, **named_inputs))]
    fn profile(
        &self,
        inputs: &Bound<'_, PyTuple>,
        named_inputs: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Profile> {
        let mut session = self.callee.create_session(inputs.py())?;
        self.callee
            .call(&mut session, (inputs, named_inputs), tosa_opt::Profile::measure)
            .map(Profile::from)
    }

    /// Return what `tosa-opt --summary` prints: the signature, parameters, MACs, memory and op counts.
    fn summary(&self, py: Python<'_>) -> PyResult<String> {
        self.format_source(py, &|source| tosa_opt::summarize(source, Some(self.function())))
    }

    /// Return a Rust module that runs the model and has no dependency, as `tosa-opt --emit-rust` does.
    ///
    /// `target` is a value of `--emit-target`, and `threads` embeds a thread pool. A dynamic batch size becomes 1.
    #[pyo3(signature = (*, name = "model", target = "generic", threads = false))]
    fn emit_rust(
        &self,
        py: Python<'_>,
        name: &str,
        target: &str,
        threads: bool,
    ) -> PyResult<String> {
        let target = target.parse().map_err(PyValueError::new_err)?;
        let generator = Generator { function: Some(self.function().to_owned()), threads, target };
        self.format_source(py, &|source| generator.emit_module(name, source))
    }

    /// Return an SVG image of the graph, as `tosa-opt --emit-svg` does.
    fn emit_svg(&self, py: Python<'_>) -> PyResult<String> {
        self.format_source(py, &tosa_opt::render_svg)
    }

    /// Return the image that a notebook shows.
    fn _repr_svg_(&self, py: Python<'_>) -> PyResult<String> {
        self.emit_svg(py)
    }

    fn __repr__(&self) -> String {
        let model = &self.callee.model;
        let [inputs, outputs] = [model.inputs(), model.outputs()].map(|infos| {
            Vec::from_iter(infos.iter().map(|info| format!("{}: {info}", info.name))).join(", ")
        });
        format!("<Model @{}({inputs}) -> ({outputs})>", model.function())
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyType>, Bound<'py, PyTuple>)> {
        let (source, name) = (&self.callee.source, self.callee.source.name());
        let copy = py.detach(|| source.copy_to_memory());
        let copy =
            copy.map_err(|error| PyOSError::new_err(format!("cannot read '{name}': {error}")))?;
        let arguments = ((name, PyBytes::new(py, copy.bytes())), self.keywords.bind(py).copy()?);
        Ok((py.get_type::<Self>(), arguments.into_pyobject(py)?))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&*self.keywords)
    }
}

impl Model {
    #[allow(clippy::vec_box, reason = "this is the type of the field")]
    fn lock_idle_sessions(&self) -> MutexGuard<'_, Vec<Box<tosa_opt::Session>>> {
        self.idle_sessions.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn format_source(
        &self,
        py: Python<'_>,
        format: &(dyn Fn(&Source) -> Result<String, tosa_opt::Error> + Sync),
    ) -> PyResult<String> {
        detach_guarded(py, || format(&self.callee.source)).map_err(|error| convert_error(py, error))
    }
}
