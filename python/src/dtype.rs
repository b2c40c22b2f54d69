//! The NumPy dtype of each element type.

use numpy::PyArrayDescr;
use pyo3::exceptions::PyImportError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use tosa_opt::ElementType;
use tosa_opt::exec::element_name;

/// The name of each type in MLIR and in `ml_dtypes`.
const ML_DTYPES: [(&str, &str); 7] = [
    ("bf16", "bfloat16"),
    ("f8E4M3FN", "float8_e4m3fn"),
    ("f8E5M2", "float8_e5m2"),
    ("f8E8M0FNU", "float8_e8m0fnu"),
    ("f6E2M3FN", "float6_e2m3fn"),
    ("f6E3M2FN", "float6_e3m2fn"),
    ("f4E2M1FN", "float4_e2m1fn"),
];

/// Returns the name of `element` in `ml_dtypes`, if NumPy itself lacks the type.
pub fn find_ml_dtype_name(element: ElementType) -> Option<&'static str> {
    let name = element_name(element);
    ML_DTYPES.iter().find_map(|&(mlir_name, dtype_name)| (mlir_name == name).then_some(dtype_name))
}

/// Returns the name of the dtype of `element`. `i4`, `i48` and `mxint8` have that of their storage.
pub fn get_dtype_name(element: ElementType) -> String {
    let kind = match (element, find_ml_dtype_name(element)) {
        (_, Some(name)) => return name.to_owned(),
        (ElementType::Bool, _) => return "bool".to_owned(),
        _ if element.is_float() && element.size() > 1 => "float",
        _ if element.is_unsigned() => "uint",
        _ => "int",
    };
    format!("{kind}{}", 8 * element.size())
}

/// Returns the dtype of `element`. Raises `ImportError` if that needs `ml_dtypes`, which is not installed.
pub fn get_dtype(py: Python<'_>, element: ElementType) -> PyResult<&Bound<'_, PyArrayDescr>> {
    static DTYPES: [PyOnceLock<Py<PyArrayDescr>>; 256] = [const { PyOnceLock::new() }; 256];
    let create_dtype = || match find_ml_dtype_name(element) {
        None => PyArrayDescr::new(py, get_dtype_name(element)),
        Some(name) => {
            let module = py.import("ml_dtypes").map_err(|cause| {
                let error =
                    PyImportError::new_err(format!("arrays of {name} need the package ml_dtypes"));
                error.set_cause(py, Some(cause));
                error
            })?;
            PyArrayDescr::new(py, module.getattr(name)?)
        }
    };
    let dtype =
        DTYPES[element as usize].get_or_try_init(py, || create_dtype().map(Bound::unbind))?;
    Ok(dtype.bind(py))
}

/// Returns the dtype for opaque elements of `byte_count` bytes.
pub fn create_void_dtype(py: Python<'_>, byte_count: usize) -> PyResult<Bound<'_, PyArrayDescr>> {
    PyArrayDescr::new(py, format!("V{byte_count}"))
}
