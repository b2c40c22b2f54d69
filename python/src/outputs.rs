//! The results of a run.

use crate::array::create_array;
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyIterator, PyString, PyTuple, PyType};
use pyo3::{PyTraverseError, PyVisit};
use smallvec::SmallVec;

/// A list of tensor names, which may repeat.
pub struct Names {
    list: Py<PyTuple>,
    /// The first index of each name.
    indices: Py<PyDict>,
}

impl Names {
    pub fn new(py: Python<'_>, names: &[&str]) -> PyResult<Self> {
        // Keywords are interned, so this makes their lookup a comparison of pointers.
        let list = PyTuple::new(py, names.iter().map(|name| PyString::intern(py, name)))?;
        let indices = PyDict::new(py);
        for (index, name) in list.iter().enumerate().rev() {
            indices.set_item(name, index)?;
        }
        Ok(Self { list: list.unbind(), indices: indices.unbind() })
    }

    pub fn find(&self, name: &Bound<'_, PyAny>) -> PyResult<Option<usize>> {
        self.indices.bind(name.py()).get_item(name)?.map(|index| index.extract()).transpose()
    }

    fn clone_ref(&self, py: Python<'_>) -> Self {
        Self { list: self.list.clone_ref(py), indices: self.indices.clone_ref(py) }
    }
}

/// The outputs of a model that a run returns.
pub struct OutputSelection {
    indices: Vec<usize>,
    names: Names,
}

impl OutputSelection {
    pub fn new(py: Python<'_>, model: &tosa_opt::Model, indices: Vec<usize>) -> PyResult<Self> {
        let names = Vec::from_iter(indices.iter().map(|&index| &*model.outputs()[index].name));
        Ok(Self { names: Names::new(py, &names)?, indices })
    }

    /// Copies the selected outputs of `session`, which has just run.
    pub fn copy_outputs(&self, py: Python<'_>, session: &tosa_opt::Session) -> PyResult<Outputs> {
        let mut arrays = SmallVec::<[_; 4]>::new();
        for &index in &self.indices {
            arrays.push(create_array(py, session.output(index))?);
        }
        Ok(Outputs { arrays: PyTuple::new(py, arrays)?.unbind(), names: self.names.clone_ref(py) })
    }
}

/// A sequence of arrays that also indexes by name. `dict(outputs)` converts it to a dictionary.
#[pyclass(module = "tosa_opt", frozen, sequence)]
pub struct Outputs {
    arrays: Py<PyTuple>,
    names: Names,
}

#[pymethods]
impl Outputs {
    #[new]
    fn new(py: Python<'_>, items: Vec<(String, Bound<'_, PyAny>)>) -> PyResult<Self> {
        let names = Names::new(py, &Vec::from_iter(items.iter().map(|(name, _)| name.as_str())))?;
        Ok(Self { arrays: PyTuple::new(py, items.iter().map(|(_, array)| array))?.unbind(), names })
    }

    /// Return the names, in order.
    fn keys(&self, py: Python<'_>) -> Py<PyTuple> {
        self.names.list.clone_ref(py)
    }

    /// Return the pairs of name and array, in order.
    fn items<'py>(&self, py: Python<'py>) -> Vec<(Bound<'py, PyAny>, Bound<'py, PyAny>)> {
        self.names.list.bind(py).iter().zip(self.arrays.bind(py)).collect()
    }

    fn __len__(&self, py: Python<'_>) -> usize {
        self.arrays.bind(py).len()
    }

    fn __getitem__<'py>(&self, key: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let arrays = self.arrays.bind(key.py());
        if !key.is_instance_of::<PyString>() {
            return arrays.as_any().get_item(key);
        }
        match self.names.find(key)? {
            Some(index) => arrays.get_item(index),
            None => {
                let names = self.names.list.bind(key.py());
                Err(PyKeyError::new_err(format!(
                    "no output is named {key:?}; the names are {names}"
                )))
            }
        }
    }

    fn __contains__(&self, name: &Bound<'_, PyString>) -> PyResult<bool> {
        Ok(self.names.find(name)?.is_some())
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        self.arrays.bind(py).try_iter()
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        Ok(format!("Outputs({})", self.items(py).into_pyobject(py)?.repr()?))
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyType>, Bound<'py, PyTuple>)> {
        Ok((py.get_type::<Self>(), PyTuple::new(py, [self.items(py)])?))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.arrays)
    }
}
