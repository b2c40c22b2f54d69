//! Converts the keyword arguments of `tosa_opt.load` to the library's options.

use crate::kernel::call_kernel;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::num::NonZeroUsize;
use std::sync::Arc;
use tosa_opt::{Backend, Level, Options, TensorKey};

/// The name or the index of a tensor.
#[derive(FromPyObject)]
pub enum Key {
    #[pyo3(annotation = "str")]
    Name(String),
    #[pyo3(annotation = "int")]
    Index(usize),
}

impl<'a> From<&'a Key> for TensorKey<'a> {
    fn from(key: &'a Key) -> Self {
        match key {
            Key::Name(name) => Self::Name(name),
            Key::Index(index) => Self::Index(*index),
        }
    }
}

/// Converts `keywords`, in which `None` selects a default. The kernels share the one reference to it, so that a
/// model can report all of its references to the garbage collector.
pub fn convert_options(py: Python<'_>, keywords: &Arc<Py<PyDict>>) -> PyResult<Options> {
    let dictionary = keywords.bind(py);
    let mut options = get_keyword::<NonZeroUsize>(dictionary, "threads")?
        .map_or_else(Options::default, |threads| Options::for_threads(threads.get()))
        .with_interrupt_check(|| Ok(Python::attach(|py| py.check_signals())?));
    options.function = get_keyword(dictionary, "function")?;
    options.strict = get_keyword(dictionary, "strict")?.unwrap_or(options.strict);
    options.memory_limit = get_keyword(dictionary, "memory_limit")?.unwrap_or(options.memory_limit);
    options.loop_limit = get_keyword(dictionary, "loop_limit")?.unwrap_or(options.loop_limit);
    options.plan_limit = get_keyword(dictionary, "plan_limit")?.unwrap_or(options.plan_limit);
    if let Some(name) = get_keyword::<String>(dictionary, "simd")? {
        let levels = Level::available().map(|level| (level.name(), level));
        options.level = find_choice("simd", &name, levels.collect())?;
    }
    if let Some(name) = get_keyword::<String>(dictionary, "backend")? {
        let backends = vec![("direct", Backend::Direct), ("reference", Backend::Reference)];
        options.backend = find_choice("backend", &name, backends)?;
    }
    for (output, input) in
        get_keyword::<Vec<(Key, Key)>>(dictionary, "feedback")?.unwrap_or_default()
    {
        options = options.with_feedback(&output, &input);
    }
    for name in get_keyword::<Py<PyDict>>(dictionary, "kernels")?
        .iter()
        .flat_map(|kernels| kernels.bind(py).keys())
    {
        let (name, keywords) = (name.extract::<String>()?, Arc::clone(keywords));
        options = options.with_kernel(name.clone(), move |call| {
            Ok(Python::attach(|py| {
                let kernel = keywords.bind(py).as_any().get_item("kernels")?.get_item(&name)?;
                call_kernel(&name, &kernel, call)
            })?)
        });
    }
    Ok(options)
}

fn get_keyword<'py, T: FromPyObjectOwned<'py>>(
    keywords: &Bound<'py, PyDict>,
    name: &str,
) -> PyResult<Option<T>> {
    let Some(value) = keywords.get_item(name)?.filter(|value| !value.is_none()) else {
        return Ok(None);
    };
    value.extract().map(Some).map_err(|cause: T::Error| {
        let cause: PyErr = cause.into();
        PyValueError::new_err(format!("invalid {name}={value:?}: {}", cause.value(value.py())))
    })
}

fn find_choice<T>(parameter: &str, name: &str, choices: Vec<(&str, T)>) -> PyResult<T> {
    let names = Vec::from_iter(choices.iter().map(|choice| choice.0));
    let choice = choices.into_iter().find(|choice| choice.0 == name).map(|choice| choice.1);
    choice.ok_or_else(|| {
        PyValueError::new_err(format!("{parameter} must be one of {names:?}, but is {name:?}"))
    })
}
