//! Converts between NumPy arrays and the library's views.

use crate::dlpack::import_tensor;
use crate::dtype::{get_dtype, get_dtype_name};
use crate::error::InputError;
use numpy::npyffi::{self, NPY_ORDER, NpyTypes, PY_ARRAY_API};
use numpy::{PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyException, PyMemoryError};
use pyo3::prelude::*;
use smallvec::SmallVec;
use std::ptr::{NonNull, null_mut};
use tosa_opt::{ElementType, View};

/// The requirements on an array from Python.
pub struct Expected<'a> {
    pub element: ElementType,
    /// The maximum size of the copy that makes a strided array dense.
    pub max_bytes: usize,
    pub accepts_shape: &'a dyn Fn(&[usize]) -> bool,
    /// Returns the tensor's description and its type, such as `input 0 ("mask")` and `?x4xi1`.
    pub describe: &'a dyn Fn() -> (String, String),
}

/// An array in row-major order, whose elements stay valid without the GIL.
pub struct DenseArray<'py> {
    _owner: Bound<'py, PyUntypedArray>,
    /// A copy, because an assignment to `array.shape` frees NumPy's.
    shape: SmallVec<[usize; 6]>,
    bytes: NonNull<[u8]>,
}

impl<'py> DenseArray<'py> {
    /// Borrows `array`, or a copy of it if it has another layout.
    pub fn new(mut array: Bound<'py, PyUntypedArray>) -> PyResult<Self> {
        let py = array.py();
        if !array.is_c_contiguous() {
            // SAFETY: `array` is a NumPy array, and the result is a new reference to one, or null.
            array = unsafe {
                let copy =
                    PY_ARRAY_API.PyArray_NewCopy(py, array.as_array_ptr(), NPY_ORDER::NPY_CORDER);
                Bound::from_owned_ptr_or_err(py, copy)?.cast_into_unchecked()
            };
        }
        Ok(Self { shape: array.shape().into(), bytes: get_bytes(&array), _owner: array })
    }

    /// Borrows a NumPy array, a NumPy scalar or a DLPack tensor. Raises `InputError` unless it is as `expected`.
    pub fn extract(object: &Bound<'py, PyAny>, expected: &Expected<'_>) -> PyResult<Self> {
        let (py, element) = (object.py(), expected.element);
        let (array, wrong_dtype) = match object.cast::<PyUntypedArray>() {
            Ok(array) => {
                let dtype = array.dtype();
                let is_expected =
                    get_dtype(py, element).is_ok_and(|other| dtype.is_equiv_to(other));
                (array.clone(), (!is_expected).then(|| dtype.to_string()))
            }
            Err(_) if object.hasattr(pyo3::intern!(py, "__dlpack__"))? => {
                let (array, dtype_name) = import_tensor(object)
                    .map_err(|cause| expected.explain_dlpack_error(py, cause))?;
                (array, (dtype_name != get_dtype_name(element)).then_some(dtype_name))
            }
            Err(_) => return Self::extract(&convert_scalar(object, expected)?, expected),
        };
        if wrong_dtype.is_some() || !(expected.accepts_shape)(array.shape()) {
            let dtype = wrong_dtype.unwrap_or_else(|| get_dtype_name(element));
            let shape = array.getattr("shape")?;
            return Err(expected.create_error(&format!("{dtype} with shape {shape}")));
        }
        // A broadcast view can be far larger than its memory.
        if !array.is_c_contiguous() && get_bytes(&array).len() > expected.max_bytes {
            let ((name, _), limit) = ((expected.describe)(), expected.max_bytes);
            return Err(PyMemoryError::new_err(format!(
                "{name} exceeds the memory limit of {limit} bytes"
            )));
        }
        let array = Self::new(array)?;
        tosa_opt::check_value_range(array.view(element)).map_err(|message| {
            InputError::new_err(format!("{}: {message}", (expected.describe)().0))
        })?;
        Ok(array)
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the array is dense, and `_owner` keeps its memory alive. As with NumPy's own functions that
        // release the GIL, the caller must not write to it meanwhile.
        unsafe { self.bytes.as_ref() }
    }

    pub fn view(&self, element: ElementType) -> View<'_> {
        View { element, shape: self.shape(), bytes: self.bytes() }
    }
}

impl Expected<'_> {
    fn create_error(&self, actual: &str) -> PyErr {
        let ((name, ty), dtype) = ((self.describe)(), get_dtype_name(self.element));
        InputError::new_err(format!("{name} must be {ty} ({dtype}), but is {actual}"))
    }

    fn explain_dlpack_error(&self, py: Python<'_>, cause: PyErr) -> PyErr {
        if !cause.is_instance_of::<PyException>(py) {
            return cause;
        }
        let (name, _) = (self.describe)();
        let error =
            InputError::new_err(format!("cannot read {name} through DLPack: {}", cause.value(py)));
        error.set_cause(py, Some(cause));
        error
    }
}

/// Converts a NumPy scalar to an array of rank 0.
fn convert_scalar<'py>(
    object: &Bound<'py, PyAny>,
    expected: &Expected<'_>,
) -> PyResult<Bound<'py, PyAny>> {
    let numpy = object.py().import("numpy")?;
    if !object.is_instance(&numpy.getattr("generic")?)? {
        let actual = format!("of type {}, which is not an array", object.get_type().name()?);
        return Err(expected.create_error(&actual));
    }
    numpy.call_method1("asarray", (object,))
}

/// Returns the address and the size of the elements of `array`. The range is valid only if `array` is dense.
fn get_bytes(array: &Bound<'_, PyUntypedArray>) -> NonNull<[u8]> {
    // SAFETY: `array` is a NumPy array, and the GIL is held.
    let data = unsafe { (*npyffi::_PyArray_GET_ITEM_DATA(array.as_array_ptr())).data };
    let start = NonNull::new(data.cast()).unwrap_or(NonNull::dangling());
    NonNull::slice_from_raw_parts(start, array.len() * array.dtype().itemsize())
}

/// Copies `view` into a new array.
pub fn create_array<'py>(py: Python<'py>, view: View<'_>) -> PyResult<Bound<'py, PyUntypedArray>> {
    create_array_as(get_dtype(py, view.element)?.clone(), view)
}

/// Copies `view` into a new array of `dtype`, which must have the size of its elements.
pub fn create_array_as<'py>(
    dtype: Bound<'py, PyArrayDescr>,
    view: View<'_>,
) -> PyResult<Bound<'py, PyUntypedArray>> {
    let py = dtype.py();
    // SAFETY: NumPy only reads the shape, whose `usize` has the layout of `npy_intp`, and takes over the reference
    // to `dtype`. The result is null or a new dense array, to which nothing else refers.
    unsafe {
        let array = PY_ARRAY_API.PyArray_NewFromDescr(
            py,
            npyffi::get_type_object(py, NpyTypes::PyArray_Type),
            dtype.into_dtype_ptr(),
            view.shape.len() as _,
            view.shape.as_ptr().cast_mut().cast(),
            null_mut(),
            null_mut(),
            0,
            null_mut(),
        );
        let array = Bound::from_owned_ptr_or_err(py, array)?.cast_into_unchecked();
        let bytes = get_bytes(&array);
        assert_eq!(bytes.len(), view.bytes.len());
        bytes.cast::<u8>().copy_from_nonoverlapping(NonNull::from(view.bytes).cast(), bytes.len());
        Ok(array)
    }
}
