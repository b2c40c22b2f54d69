//! Checks what the rewrites and the lowering assume about a function.

use crate::error::{Error, ErrorKind};
use crate::spec::TensorSpec;
use tosa_dialect::{Diagnostic, Op, OpKind, Value};

/// Checks that every value has a [`TensorSpec`] of at most `limit` bytes, and that every op has the
/// shapes and types that its kernels require.
pub(super) fn check_executable(function: Op<'_>, limit: usize) -> Result<(), Error> {
    for op in function.walk() {
        op.check_spec()?;
        for value in op.results().chain(op.blocks().flat_map(|block| block.arguments())) {
            let needed = TensorSpec::of(value.ty())
                .ok_or_else(|| describe_unsupported_type(op, value))?
                .get_extent();
            if needed > limit.min(isize::MAX as usize / 2) {
                return Err(ErrorKind::MemoryLimit { needed, limit }.into());
            }
        }
        if op.def().has_kernel() {
            op.kernel()?;
        }
    }
    Ok(())
}

fn describe_unsupported_type(op: Op<'_>, value: Value<'_>) -> Diagnostic {
    let ty = value.ty();
    op.error(match op.kind() {
        _ if ty.runtime_element().is_none() => format!("cannot run with the type {ty}"),
        OpKind::WhileLoop => {
            format!("cannot run, because a value of type {ty} changes its shape in the loop")
        }
        OpKind::CondIf => {
            format!("cannot run, because its branches give a value of type {ty} different shapes")
        }
        _ => format!("cannot run, because the input shapes do not determine the shape of its {ty}"),
    })
}
