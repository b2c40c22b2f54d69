//! Views a DLPack tensor as a NumPy array. `numpy.from_dlpack` would reject `bf16` and fp8.

use crate::dtype::create_void_dtype;
use numpy::npyffi::{self, NpyTypes, PY_ARRAY_API, npy_intp};
use numpy::{PyArrayDescrMethods, PyUntypedArray};
use pyo3::exceptions::{PyBufferError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyCapsule};
use std::ffi::c_void;
use std::ptr::null_mut;

const MAJOR_VERSION: u32 = 1;
/// `kDLCPU`, and the pinned host memory of CUDA and ROCm.
const HOST_DEVICE_TYPES: [i32; 3] = [1, 3, 11];

/// `DLTensor`, which is also the start of a `DLManagedTensor`.
#[repr(C)]
struct Tensor {
    data: *mut u8,
    device_type: i32,
    device_id: i32,
    rank: i32,
    type_code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    /// In elements. Null for row-major order.
    strides: *const i64,
    byte_offset: u64,
}

/// `DLManagedTensorVersioned`.
#[repr(C)]
struct VersionedTensor {
    major_version: u32,
    minor_version: u32,
    context: *mut c_void,
    deleter: *mut c_void,
    flags: u64,
    tensor: Tensor,
}

impl Tensor {
    /// Returns the name that NumPy or `ml_dtypes` has for the element type.
    fn get_dtype_name(&self) -> String {
        let Self { type_code, bits, lanes, .. } = self;
        match (type_code, bits, lanes) {
            (0, _, 1) => format!("int{bits}"),
            (1, _, 1) => format!("uint{bits}"),
            (2, _, 1) => format!("float{bits}"),
            (4, _, 1) => format!("bfloat{bits}"),
            (5, _, 1) => format!("complex{bits}"),
            (6, 8, 1) => "bool".to_owned(),
            (10, 8, 1) => "float8_e4m3fn".to_owned(),
            (12, 8, 1) => "float8_e5m2".to_owned(),
            (14, 8, 1) => "float8_e8m0fnu".to_owned(),
            _ => format!("DLPack type code {type_code} with {bits} bits and {lanes} lanes"),
        }
    }
}

/// Returns a read-only array of opaque elements that shares the memory of `object`, and the name of their dtype.
pub fn import_tensor<'py>(
    object: &Bound<'py, PyAny>,
) -> PyResult<(Bound<'py, PyUntypedArray>, String)> {
    let py = object.py();
    let capsule = export_capsule(object)?;
    let tensor = get_tensor(&capsule)?;
    if !HOST_DEVICE_TYPES.contains(&tensor.device_type) {
        let device_type = tensor.device_type;
        let message =
            format!("the tensor is not in CPU memory: its DLPack device type is {device_type}");
        return Err(PyBufferError::new_err(message));
    }
    let element_size = (usize::from(tensor.bits) * usize::from(tensor.lanes) / 8).max(1);
    let rank = usize::try_from(tensor.rank)?;
    let read_sizes = |sizes: *const i64, scale: usize| -> Vec<npy_intp> {
        // SAFETY: DLPack requires `rank` elements in `shape`, and in `strides` unless that is null.
        (0..rank)
            .map(|axis| (unsafe { sizes.add(axis).read() } as isize).wrapping_mul(scale as isize))
            .collect()
    };
    let mut shape = read_sizes(tensor.shape, 1);
    let mut strides = (!tensor.strides.is_null()).then(|| read_sizes(tensor.strides, element_size));
    if tensor.data.is_null() && !shape.contains(&0) {
        return Err(PyBufferError::new_err("the tensor has no data"));
    }
    let dtype_name = tensor.get_dtype_name();
    // SAFETY: by DLPack's contract, the shape and the strides address valid memory until the deleter runs. The
    // capsule keeps its name, so its destructor runs the deleter, and the array owns the capsule. Both NumPy
    // functions take over the references that they are given.
    unsafe {
        let array = PY_ARRAY_API.PyArray_NewFromDescr(
            py,
            npyffi::get_type_object(py, NpyTypes::PyArray_Type),
            create_void_dtype(py, element_size)?.into_dtype_ptr(),
            tensor.rank,
            shape.as_mut_ptr(),
            strides.as_mut().map_or(null_mut(), |strides| strides.as_mut_ptr()),
            tensor.data.wrapping_add(tensor.byte_offset as usize).cast(),
            0,
            null_mut(),
        );
        let array = Bound::from_owned_ptr_or_err(py, array)?;
        if PY_ARRAY_API.PyArray_SetBaseObject(py, array.as_ptr().cast(), capsule.into_ptr()) != 0 {
            return Err(PyErr::fetch(py));
        }
        Ok((array.cast_into_unchecked(), dtype_name))
    }
}

fn export_capsule<'py>(object: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyCapsule>> {
    let (py, export) = (object.py(), object.getattr("__dlpack__")?);
    let keywords = [("max_version", (MAJOR_VERSION, 1))].into_py_dict(py)?;
    let capsule = match export.call((), Some(&keywords)) {
        // A producer from before DLPack 1.0 has no `max_version`.
        Err(error) if error.is_instance_of::<PyTypeError>(py) => export.call0(),
        result => result,
    };
    Ok(capsule?.cast_into()?)
}

fn get_tensor<'a>(capsule: &'a Bound<'_, PyCapsule>) -> PyResult<&'a Tensor> {
    if let Ok(pointer) = capsule.pointer_checked(Some(c"dltensor")) {
        // SAFETY: a capsule with this name owns a `DLManagedTensor`.
        return Ok(unsafe { pointer.cast().as_ref() });
    }
    let pointer = capsule.pointer_checked(Some(c"dltensor_versioned"))?;
    // SAFETY: a capsule with this name owns a struct that starts with its major version, which determines its layout.
    unsafe {
        match pointer.cast::<u32>().read() {
            MAJOR_VERSION => Ok(&pointer.cast::<VersionedTensor>().as_ref().tensor),
            version => {
                Err(PyBufferError::new_err(format!("DLPack version {version} is not supported")))
            }
        }
    }
}
