//! Operators that change the element type.

use super::prelude::*;
use super::quantization::quantize;

pub fn lower_dequantize(op: &Operator<'_>) -> Result {
    op.bind(op.get_input(0)?.dequantize(op, op.get_output_element()?)?)
}

pub fn lower_quantize(op: &Operator<'_>) -> Result {
    let (input, output) = (op.get_input(0)?, op.get_output()?);
    ensure!(op.graph, output.scales.len() == 1, "the output must be quantized per tensor");
    op.bind(match input.node.element().is_float() {
        true => quantize(input.node, output),
        false => input.requantize(output),
    })
}

/// Converts as C does, without regard to scales.
pub fn lower_cast(op: &Operator<'_>) -> Result {
    let (Input { node: mut x, tensor }, element) = (op.get_input(0)?, op.get_output_element()?);
    if tensor.get_offset() != 0 {
        x = x.center(-tensor.get_offset());
    }
    if x.element().is_float() && element == Type::I1 {
        x = x.equal(0).map(OpKind::LogicalNot);
    } else if x.element().is_float() && element.is_int() {
        x = x.less(0).select(x.map(OpKind::Ceil), x.map(OpKind::Floor));
    } else if x.element() == Type::I1 && element.is_float() {
        x = x.widen();
    }
    op.bind(match op.get_output()?.get_offset() {
        0 => x.cast(element),
        offset => (x.cast(Type::I32) - offset as f64).cast(element),
    })
}
