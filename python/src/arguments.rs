//! Binds the arguments of a call to a session's inputs.

use crate::array::{DenseArray, Expected};
use crate::error::{InputError, convert_error, convert_run_error};
use crate::fork::{ForkGuard, detach_guarded};
use crate::outputs::Names;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use smallvec::SmallVec;
use tosa_opt::{ErrorKind, Input, Model, Session, Source};

/// A model, with what a call needs besides a session.
pub struct Callee {
    pub model: Model,
    pub source: Source,
    pub input_names: Names,
}

/// The positional and the keyword arguments of a call.
pub type Arguments<'a, 'py> = (&'a Bound<'py, PyTuple>, Option<&'a Bound<'py, PyDict>>);

impl Callee {
    pub fn create_session(&self, py: Python<'_>) -> PyResult<Session> {
        detach_guarded(py, || self.model.session())
            .map_err(|error| convert_run_error(py, &self.source, error))
    }

    /// Sets the inputs of `session` to `arguments`, and passes it to `action`. Both run without the GIL.
    pub fn call<T: Send>(
        &self,
        session: &mut Session,
        (positional, named): Arguments<'_, '_>,
        action: impl FnOnce(&mut Session) -> Result<T, tosa_opt::Error> + Send,
    ) -> PyResult<T> {
        let (py, infos) = (positional.py(), self.model.inputs());
        if positional.len() > infos.len() {
            self.model
                .check_input_count(positional.len())
                .map_err(|error| convert_error(py, error))?;
        }
        let mut arrays = SmallVec::<[_; 4]>::with_capacity(infos.len());
        for (index, object) in positional.iter_borrowed().enumerate() {
            arrays.push((index, self.extract_input(index, &object)?));
        }
        for (name, object) in named.into_iter().flatten() {
            let index = match self.input_names.find(&name)? {
                Some(index) => index,
                None => self
                    .model
                    .find_input(&name.to_string())
                    .map_err(|error| convert_error(py, error))?,
            };
            arrays.push((index, self.extract_input(index, &object)?));
        }
        let inputs: SmallVec<[_; 4]> = arrays
            .iter()
            .map(|(index, array)| Input::from_view(*index, array.view(infos[*index].element)))
            .collect();

        let guard = ForkGuard::new(py);
        let result = py.detach(|| {
            let result = session.set_borrowed_inputs(&inputs);
            drop(guard);
            result.and_then(|()| action(session))
        });
        result.map_err(|error| match error.kind() {
            ErrorKind::InputCount { .. } => {
                self.create_missing_input_error(&mut arrays.iter().map(|pair| pair.0), error)
            }
            _ => convert_run_error(py, &self.source, error),
        })
    }

    fn extract_input<'py>(
        &self,
        index: usize,
        object: &Bound<'py, PyAny>,
    ) -> PyResult<DenseArray<'py>> {
        let info = &self.model.inputs()[index];
        let expected = Expected {
            element: info.element,
            max_bytes: self.model.options().memory_limit,
            accepts_shape: &|shape| info.accepts_shape(shape),
            describe: &|| (format!("input {index} ({:?})", info.name), info.to_string()),
        };
        DenseArray::extract(object, &expected)
    }

    fn create_missing_input_error(
        &self,
        indices: &mut dyn Iterator<Item = usize>,
        error: tosa_opt::Error,
    ) -> PyErr {
        let mut is_missing =
            Vec::from_iter(self.model.feedback_sources().iter().map(Option::is_none));
        indices.for_each(|index| is_missing[index] = false);
        let inputs = self.model.inputs().iter().zip(is_missing);
        let names = Vec::from_iter(
            inputs.filter_map(|(info, is_missing)| is_missing.then_some(&info.name)),
        );
        InputError::new_err(match names[..] {
            [] => error.to_string(),
            _ => format!("{error}; missing: {names:?}"),
        })
    }
}
