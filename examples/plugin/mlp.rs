//! A plug-in with one kernel: a matrix product and a ReLU. The types are those of
//! `emit/include/tosa_plugin.h`.
//!
//! Build it with `rustc -O --edition=2024 --crate-type=cdylib mlp.rs`.

use std::ffi::{CStr, c_char, c_void};
use std::{ptr, slice};

#[repr(C)]
struct Tensor {
    element: *const c_char,
    rank: usize,
    shape: *const usize,
    data: *mut c_void,
}

#[repr(C)]
struct Call {
    operands: *const Tensor,
    operand_count: usize,
    results: *const Tensor,
    result_count: usize,
    domain: *const c_char,
    attributes: *const u8,
    attribute_bytes: usize,
}

#[repr(C)]
struct Kernel {
    name: *const c_char,
    run: Option<unsafe extern "C" fn(&Call) -> *const c_char>,
}

#[unsafe(no_mangle)]
extern "C" fn tosa_kernels_v1() -> *const Kernel {
    const KERNELS: &[Kernel] = &[
        Kernel { name: c"mlp_external".as_ptr(), run: Some(mlp_external) },
        Kernel { name: ptr::null(), run: None },
    ];
    KERNELS.as_ptr()
}

unsafe extern "C" fn mlp_external(call: &Call) -> *const c_char {
    const TYPE_ERROR: &CStr = c"expected 1xMxKxf32 and 1xKxNxf32, giving 1xMxNxf32";
    // SAFETY: `tosa_plugin.h` guarantees that the pointers in `call` are valid for their counts and
    // shapes, and each tensor's type and shape are checked before its data is used.
    unsafe {
        let operands = slice::from_raw_parts(call.operands, call.operand_count);
        let results = slice::from_raw_parts(call.results, call.result_count);
        let ([left, right], [result]) = (operands, results) else { return TYPE_ERROR.as_ptr() };
        let shapes = [left, right, result].map(|tensor| {
            let is_f32 = CStr::from_ptr(tensor.element) == c"f32";
            if is_f32 { slice::from_raw_parts(tensor.shape, tensor.rank) } else { &[] }
        });
        let [&[1, m, k], &[1, depth, n], &[1, rows, columns]] = shapes else {
            return TYPE_ERROR.as_ptr();
        };
        if (depth, rows, columns) != (k, m, n) {
            return TYPE_ERROR.as_ptr();
        }
        println!("[Plugin]: M = {m}, N = {n}, K = {k}, doRelu = 1");
        let left = slice::from_raw_parts(left.data.cast(), m * k);
        let right = slice::from_raw_parts(right.data.cast(), k * n);
        multiply_and_clamp(left, right, slice::from_raw_parts_mut(result.data.cast(), m * n), k, n);
    }
    ptr::null()
}

fn multiply_and_clamp(left: &[f32], right: &[f32], result: &mut [f32], k: usize, n: usize) {
    for (row, outputs) in left.chunks(k).zip(result.chunks_mut(n)) {
        for (column, output) in outputs.iter_mut().enumerate() {
            let sum: f32 =
                row.iter().zip(right[column..].iter().step_by(n)).map(|(a, b)| a * b).sum();
            *output = sum.clamp(0.0, f32::MAX);
        }
    }
}
