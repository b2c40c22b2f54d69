//! Lowers a fed-back input as a variable, which the function reads at its start and writes at its end.

use super::context::Context;
use crate::analysis::layout::Layout;
use crate::analysis::ops::get_spec;
use crate::error::Error;
use crate::feedback::{create_feedback_error, describe_type_mismatch};
use crate::lir::function::Storage;
use crate::lir::metadata::StepMetadata;
use crate::lir::view::{BufferId, View};
use crate::signature::Signature;
use tosa_dialect::{Block, Value};

/// The buffer that is both the input and the output with these indices.
pub(super) struct FeedbackSlot {
    pub input: usize,
    pub output: usize,
    pub buffer: BufferId,
}

/// Creates the slots of the function's `block`, and copies each to its view in `inputs`.
pub(super) fn read_slots<'m>(
    cx: &mut Context<'m>,
    signature: &Signature,
    block: Block<'m>,
    inputs: &[View],
) -> Result<Vec<FeedbackSlot>, Error> {
    let terminator = block.terminator().expect("a function ends in a return");
    let mut slots = Vec::new();
    for (input, output) in signature.list_feedback() {
        let (argument, info) = (block.argument(input), &signature.inputs[input]);
        let (old, new) = (get_spec(argument), get_spec(terminator.operand(output)));
        if !info.accepts(&new) {
            let reason = describe_type_mismatch(&new, info);
            return Err(create_feedback_error(&signature.outputs[output], info, reason));
        }
        // The slots of a growing cache then keep their offsets in the plans of most lengths.
        let byte_count =
            if old == new { old.bytes() } else { old.bytes().max(new.bytes()).next_power_of_two() };
        let buffer = cx.builder.add_buffer(Storage::Variable, byte_count);
        emit_slot_copy(cx, argument, [buffer, inputs[input].buffer]);
        cx.states.insert(argument.id());
        slots.push(FeedbackSlot { input, output, buffer });
    }
    Ok(slots)
}

/// Copies the function's `results` that are fed back to their slots.
pub(super) fn write_slots<'m>(cx: &mut Context<'m>, slots: &[FeedbackSlot], results: &[Value<'m>]) {
    for slot in slots {
        let source = cx.materialize_dense(results[slot.output]).buffer;
        emit_slot_copy(cx, results[slot.output], [source, slot.buffer]);
    }
}

fn emit_slot_copy(cx: &mut Context<'_>, value: Value<'_>, buffers: [BufferId; 2]) {
    let [input, output] = buffers.map(|buffer| View::new(buffer, Layout::of_value(value)));
    cx.builder.push_contiguous_copy(input, output, StepMetadata::of_transfer("feedback", value));
}
