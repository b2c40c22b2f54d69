//! User kernels with the C ABI. The types mirror those of `tosa_plugin.h`.

use crate::step::invariant::fail_invariant;
use crate::types::{Call, ElementType};
use core::ffi::{CStr, c_char};
use core::mem::MaybeUninit;

/// `tosa_tensor`.
#[repr(C)]
pub struct CTensor {
    element: *const c_char,
    rank: usize,
    shape: *const usize,
    data: *mut u8,
}

/// `tosa_call`.
#[repr(C)]
pub struct CCall {
    operands: *const CTensor,
    operand_count: usize,
    results: *const CTensor,
    result_count: usize,
    domain: *const c_char,
    attributes: *const u8,
    attribute_bytes: usize,
}

/// Computes a call's results. Returns null on success, and otherwise an error message.
pub type CFunction = unsafe extern "C" fn(*const CCall) -> *const c_char;

/// `tosa_kernel`.
#[repr(C)]
pub struct CKernel {
    name: *const c_char,
    run: Option<CFunction>,
}

/// The name and the function of each kernel in a table.
///
/// # Safety
///
/// `table` must be null, or an array that ends with a null name. It and its names must be valid for
/// `'a`.
pub unsafe fn list_c_kernels<'a>(
    mut table: *const CKernel,
) -> impl Iterator<Item = (&'a CStr, Option<CFunction>)> {
    // SAFETY: `table` is null or points to an entry, since it never advances past the terminator,
    // and a name that is not null is a C string.
    core::iter::from_fn(move || unsafe {
        let kernel = table.as_ref().filter(|kernel| !kernel.name.is_null())?;
        table = table.add(1);
        Some((CStr::from_ptr(kernel.name), kernel.run))
    })
}

/// Runs `kernel`. `domain` is `call.domain` as a C string, and `descriptors` has an entry for each
/// operand and result.
///
/// # Safety
///
/// `kernel` must write only the results, and return null or a C string that is valid for `'a`.
pub unsafe fn call_c_kernel<'a>(
    kernel: CFunction,
    call: Call<'_, '_>,
    domain: &CStr,
    descriptors: &mut [MaybeUninit<CTensor>],
) -> Result<(), &'a CStr> {
    let describe_tensor = |element, shape: &[usize], data| CTensor {
        element: get_c_type_name(element).as_ptr(),
        rank: shape.len(),
        shape: shape.as_ptr(),
        data,
    };
    let (operands, results) = descriptors
        .get_mut(..call.operands.len() + call.results.len())
        .and_then(|used| used.split_at_mut_checked(call.operands.len()))
        .unwrap_or_else(|| fail_invariant("a call has more tensors than descriptors"));
    for (descriptor, view) in operands.iter_mut().zip(call.operands) {
        descriptor.write(describe_tensor(view.element, view.shape, view.bytes.as_ptr().cast_mut()));
    }
    for (descriptor, view) in results.iter_mut().zip(call.results) {
        descriptor.write(describe_tensor(view.element, view.shape, view.bytes.as_mut_ptr()));
    }
    let call = CCall {
        operands: operands.as_ptr().cast(),
        operand_count: operands.len(),
        results: results.as_ptr().cast(),
        result_count: results.len(),
        domain: domain.as_ptr(),
        attributes: call.attributes.as_ptr(),
        attribute_bytes: call.attributes.len(),
    };
    // SAFETY: everything that `call` points to outlives it, and `message` is null or a C string by
    // the contract.
    unsafe {
        let message = kernel(&call);
        if message.is_null() { Ok(()) } else { Err(CStr::from_ptr(message)) }
    }
}

/// The type's name in MLIR.
pub fn get_c_type_name(element: ElementType) -> &'static CStr {
    let name = match element {
        ElementType::Bool => "i1\0",
        ElementType::I4 => "i4\0",
        ElementType::I8 => "i8\0",
        ElementType::I16 => "i16\0",
        ElementType::I32 => "i32\0",
        ElementType::I48 => "i48\0",
        ElementType::I64 => "i64\0",
        ElementType::U4 => "ui4\0",
        ElementType::U8 => "ui8\0",
        ElementType::U16 => "ui16\0",
        ElementType::U32 => "ui32\0",
        ElementType::U64 => "ui64\0",
        ElementType::F8E4M3 => "f8E4M3FN\0",
        ElementType::F8E5M2 => "f8E5M2\0",
        ElementType::F16 => "f16\0",
        ElementType::Bf16 => "bf16\0",
        ElementType::F32 => "f32\0",
        ElementType::F64 => "f64\0",
        ElementType::F4E2M1 => "f4E2M1FN\0",
        ElementType::F6E2M3 => "f6E2M3FN\0",
        ElementType::F6E3M2 => "f6E3M2FN\0",
        ElementType::F8E8M0 => "f8E8M0FNU\0",
        ElementType::MxInt8 => "!tosa.mxint8\0",
    };
    CStr::from_bytes_with_nul(name.as_bytes()).unwrap_or_default()
}
