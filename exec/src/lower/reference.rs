//! Lowers one op to its reference kernel, or to a kernel of the user.

use super::context::Context;
use crate::analysis::ops::get_spec;
use crate::checks::Check;
use crate::collect::CollectVec;
use crate::error::Error;
use crate::lir::metadata::StepMetadata;
use crate::lir::op::{Arguments, CopyKernel, LirKind, TypedView};
use crate::lir::view::View;
use std::sync::Arc;
use tosa_dialect::{Attr, Name, Op, OpKind, Value};
use tosa_runtime::types::ElementType;

/// Lowers an op that has no regions and accesses no variable.
pub(super) fn lower_to_reference<'m>(cx: &mut Context<'m>, op: Op<'m>) -> Result<(), Error> {
    if let Some(check) = cx.checks.get(op) {
        lower_check(cx, op, check);
        return Ok(());
    }
    match op.kind() {
        OpKind::Reshape | OpKind::Identity | OpKind::TensorCast => return lower_alias(cx, op),
        OpKind::Custom | OpKind::Call => lower_user_call(cx, op),
        _ => {
            let (kernel, is_lenient) = (op.kernel()?.into(), is_lenient(op));
            let arguments = bind_arguments(cx, op);
            cx.builder.push(
                LirKind::Reference { kernel, is_lenient, arguments },
                StepMetadata::of_op(op).with_checked_ops([op]),
            );
        }
    }
    Ok(())
}

fn lower_check<'m>(cx: &mut Context<'m>, op: Op<'m>, check: &Check) {
    let metadata = StepMetadata::of_op(op).with_prefix("check").into_partial();
    let mut metadata = metadata.with_checked_ops([op]);
    metadata.checked_ops[0].checked_shape.clone_from(&check.shape);
    let (kernel, arguments) = (Arc::new(check.requirement), bind_arguments(cx, op));
    cx.builder.push(LirKind::Reference { kernel, is_lenient: false, arguments }, metadata);
}

/// Returns true if `op` gives the mathematical result for a shift beyond the specification's range.
fn is_lenient(op: Op<'_>) -> bool {
    use OpKind::*;
    matches!(
        op.kind(),
        LogicalLeftShift | LogicalRightShift | ArithmeticRightShift | Rescale | ApplyScale
    )
}

/// Adds a step that writes 1 to `output` for each nonzero byte of `input`. Kernels rely on an `i1` being 0
/// or 1, which users need not respect.
pub(super) fn emit_bool_normalization<'m>(
    cx: &mut Context<'m>,
    value: Value<'m>,
    input: View,
    output: View,
) {
    let kind = LirKind::Copy { kernel: CopyKernel::NormalizeBools, input, output };
    cx.builder.push(kind, StepMetadata::of_transfer("normalize", value));
}

fn lower_alias<'m>(cx: &mut Context<'m>, op: Op<'m>) -> Result<(), Error> {
    let (input, result) = (get_spec(op.operand(0)), get_spec(op.result(0)));
    if input.bytes() != result.bytes() || (op.kind() != OpKind::Reshape && input != result) {
        return Err(op.operand_error(0, format_args!("cannot convert {input} to {result}")).into());
    }
    let buffer = cx.materialize_dense(op.operand(0)).buffer;
    cx.bind_buffer(op.result(0), buffer);
    Ok(())
}

fn lower_user_call<'m>(cx: &mut Context<'m>, op: Op<'m>) {
    let get_text = |name| op.str_attr(name).unwrap_or_default().to_owned();
    let name = get_text(if op.kind() == OpKind::Call { Name::Callee } else { Name::OperatorName });
    let metadata =
        StepMetadata { label: name.escape_debug().to_string(), ..StepMetadata::of_op(op) };
    let attributes = match op.attr(Name::ImplementationAttrs) {
        Some(Attr::String(bytes)) => bytes.to_vec(),
        _ => Vec::new(),
    };
    let (kernel, arguments) = (cx.user_kernels.insert_full(name).0, bind_arguments(cx, op));
    cx.builder.push(
        LirKind::UserCall { kernel, domain: get_text(Name::DomainName), attributes, arguments },
        metadata,
    );
    for result in op.results().filter(|&result| get_spec(result).element == ElementType::Bool) {
        let view = cx.materialize_dense(result);
        emit_bool_normalization(cx, result, view.clone(), view);
    }
}

fn bind_arguments<'m>(cx: &mut Context<'m>, op: Op<'m>) -> Arguments {
    let add_type = |view, value| TypedView { view, element: get_spec(value).element };
    Arguments {
        operands: op
            .operands()
            .map(|value| add_type(cx.materialize_dense(value), value))
            .collect_vec(),
        results: op.results().map(|value| add_type(cx.allocate_value(value), value)).collect_vec(),
    }
}
