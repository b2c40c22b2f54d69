//! Loads user kernels from a shared library. `emit/include/tosa_plugin.h` defines the ABI.

use std::error::Error;
use std::ffi::CString;
use std::path::Path;

use libloading::Library;
use tosa_exec::{KernelError, Options};
use tosa_runtime::plugin::{CFunction, CKernel, call_c_kernel, list_c_kernels};
use tosa_runtime::types::Call;

use crate::error::ValueError;

/// The version is part of the name, so a library for another ABI is never called.
const ENTRY_POINT: &str = "tosa_kernels_v1";

/// Adds the library's kernels to `options`. The library is never unloaded.
pub fn load_plugin(path: &Path, mut options: Options) -> Result<Options, ValueError> {
    // The dynamic loader would resolve a bare file name against the system's search path.
    let path = path.canonicalize()?;
    // SAFETY: `--plugin` requires a trusted library that implements `tosa_plugin.h`: its entry point
    // has this type, and returns a static table that ends with a null name.
    unsafe {
        let library =
            Library::new(path).map_err(|error| error.source().unwrap_or(&error).to_string())?;
        let library = Box::leak(Box::new(library));
        let entry_point = library.get::<unsafe extern "C" fn() -> *const CKernel>(ENTRY_POINT);
        let table = entry_point.map_err(|_| format!("the symbol '{ENTRY_POINT}' is missing"))?();
        for (name, kernel) in list_c_kernels(table) {
            let name = name.to_string_lossy();
            let kernel =
                kernel.ok_or_else(|| format!("the function of kernel '{name}' is null"))?;
            options = options.with_kernel(name, move |call| call_kernel(kernel, call));
        }
    }
    Ok(options)
}

fn call_kernel(kernel: CFunction, call: Call<'_, '_>) -> Result<(), KernelError> {
    let domain = CString::new(call.domain)?;
    let mut descriptors = Box::new_uninit_slice(call.operands.len() + call.results.len());
    // SAFETY: `kernel` is from a plug-in that implements `tosa_plugin.h` and is never unloaded, and
    // `descriptors` has one element for each operand and result.
    let result = unsafe { call_c_kernel(kernel, call, &domain, &mut descriptors) };
    result.map_err(|message| message.to_string_lossy().into())
}
