//! Lowers a whole function, with its variables, inputs and outputs.

use super::block::lower_block;
use super::context::Context;
use super::control::declare_variables;
use super::feedback::{read_slots, write_slots};
use super::reference::emit_bool_normalization;
use super::scalar::pipeline::fuse_pipelines;
use crate::analysis::ops::get_spec;
use crate::checks::Checks;
use crate::collect::CollectVec;
use crate::error::Error;
use crate::lir::builder::Builder;
use crate::lir::function::{BoundaryTensor, Function};
use crate::lir::metadata::StepMetadata;
use crate::lir::view::View;
use crate::options::Options;
use crate::signature::Signature;
use crate::spec::TensorInfo;
use foldhash::HashSet;
use tosa_dialect::{Op, Value};
use tosa_runtime::types::ElementType;

/// Lowers `function`, which has no calls and only static shapes.
pub(crate) fn lower_function<'m>(
    function: Op<'m>,
    checks: &'m Checks,
    signature: &Signature,
    builder: Builder<'m>,
    options: &Options,
) -> Result<Function, Error> {
    let (block, optimizes) = (function.body(0), options.backend.uses_optimized_kernels());
    let cx = &mut Context::new(builder, function, optimizes, checks);
    declare_variables(cx, function.module());
    let reset = cx.builder.replace_ops(Vec::new());

    let mut inputs = block.arguments().map(|value| cx.allocate_value(value)).collect_vec();
    let slots = read_slots(cx, signature, block, &inputs)?;
    let read_input = |(value, input): (Value<'m>, &View)| {
        if get_spec(value).element != ElementType::Bool || value.use_count() == 0 {
            return input.clone();
        }
        // A run must not change its inputs.
        let copy = cx.allocate_value(value);
        emit_bool_normalization(cx, value, input.clone(), copy.clone());
        copy
    };
    let arguments = block.arguments().zip(&inputs).map(read_input).collect_vec();
    let results = lower_block(cx, block, &arguments)?;
    write_slots(cx, &slots, &results);

    // Each output lies in the arena, where writing an input or a variable does not change it. Its own copy
    // leaves the value free to share the memory of a variable.
    let has_state = !(cx.variables.is_empty() && slots.is_empty());
    let input_buffers: HashSet<_> = inputs.iter().map(|input| input.buffer).collect();
    let mut output_slots = vec![None; results.len()];
    for slot in &slots {
        (inputs[slot.input].buffer, output_slots[slot.output]) = (slot.buffer, Some(slot.buffer));
    }
    let write_output = |(&value, slot): (&Value<'m>, Option<_>)| {
        let view = cx.materialize_dense(value);
        if let Some(buffer) = slot {
            return View { buffer, ..view };
        }
        if !has_state
            && cx.builder.buffer(view.buffer).is_in_arena()
            && !input_buffers.contains(&view.buffer)
        {
            return view;
        }
        let copy = cx.builder.allocate(view.layout.clone(), view.encoding);
        cx.builder.push_contiguous_copy(
            view,
            copy.clone(),
            StepMetadata::of_transfer("copy", value),
        );
        copy
    };
    let outputs = results.iter().zip(output_slots).map(write_output).collect_vec();
    let mut body = cx.builder.replace_ops(Vec::new());
    if cx.builder.target.is_scalar {
        body = fuse_pipelines(&mut cx.builder, body, &inputs, &outputs);
    }
    Ok(Function {
        name: signature.function.clone(),
        inputs: list_boundary_tensors(&signature.inputs, block.arguments(), &inputs),
        outputs: list_boundary_tensors(&signature.outputs, results.into_iter(), &outputs),
        reset,
        body,
        buffers: cx.builder.take_buffers()?,
        user_kernels: cx.user_kernels.drain(..).collect_vec(),
        value_views: std::mem::take(&mut cx.first_views),
        coalesced: Default::default(),
    })
}

fn list_boundary_tensors<'m>(
    infos: &[TensorInfo],
    values: impl Iterator<Item = Value<'m>>,
    views: &[View],
) -> Vec<BoundaryTensor> {
    let make_tensor = |((info, value), view): ((&TensorInfo, _), &View)| BoundaryTensor {
        name: info.name.clone(),
        spec: get_spec(value),
        quantization: info.quantization,
        buffer: view.buffer,
    };
    infos.iter().zip(values).zip(views).map(make_tensor).collect_vec()
}
