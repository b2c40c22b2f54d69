//! Conversions between real values and quantized integers, and fused activations.

use tosa_flatbuffer::Field;

use super::prelude::*;

impl<'g> Input<'g> {
    /// Subtracts the zero point, and converts to `i32`.
    pub fn center(self) -> Node<'g> {
        self.node.center(self.tensor.get_zero_point())
    }

    /// Converts to the scale, the zero point and the type of `output`.
    pub fn requantize(self, output: &Tensor<'_>) -> Node<'g> {
        let multipliers = [Multiplier::new(self.tensor.get_scale() / output.get_scale())];
        let element = output.element.unwrap_or(Type::I8);
        self.node.rescale(
            self.tensor.get_zero_point(),
            &multipliers,
            element,
            output.get_zero_point(),
        )
    }

    /// Returns the real values as floats of the type `element`.
    pub fn dequantize(self, op: &Operator<'g>, element: Type) -> Result<Node<'g>> {
        let (graph, tensor, values) = (op.graph, self.tensor, self.node.cast(element));
        if tensor.details.is_some() {
            return dequantize_blocks(op, values, tensor);
        } else if tensor.scales.is_empty() {
            return Ok(if tensor.get_offset() == 0 {
                values
            } else {
                values + tensor.get_offset() as f64
            });
        }
        let mut shape = vec![1; values.rank()];
        if tensor.scales.len() > 1 {
            shape[values.resolve_axis(tensor.channel_axis as i64)?] = tensor.scales.len() as i64;
        }
        let scales = Vec::from_iter(tensor.scales.iter().map(|&scale| f64::from(scale)));
        let zero_points = Vec::from_iter(tensor.zero_points.iter().map(|&zero| zero as f64));
        let centered = match tensor.zero_points.iter().all(|&zero_point| zero_point == 0) {
            true => values,
            false => values - graph.create_floats(element, &zero_points).reshape_static(&shape),
        };
        Ok(centered * graph.create_floats(element, &scales).reshape_static(&shape))
    }

    /// Returns weights as an operand for `input`: dequantized if that is a float.
    pub fn to_weights(self, op: &Operator<'g>, input: Node<'g>) -> Result<Node<'g>> {
        if input.element().is_float() {
            self.dequantize(op, input.element())
        } else {
            Ok(self.node)
        }
    }
}

/// Scales each block of consecutive elements along the last axis by an element of another tensor.
fn dequantize_blocks<'g>(
    op: &Operator<'g>,
    values: Node<'g>,
    tensor: &Tensor<'_>,
) -> Result<Node<'g>> {
    use schema::blockwise::{BLOCK_SIZE, SCALES, ZERO_POINTS};
    let Some((schema::BLOCKWISE_TAG, table)) = tensor.details else {
        return Err(op
            .graph
            .fail(format_args!("'{}' has an unsupported quantization", tensor.name)));
    };
    let read_column = |index: u32| {
        let declared =
            op.scope.subgraph.tensors.get(index as usize).and_then(|tensor| tensor.element);
        ensure!(op.graph, declared.is_some(), "'{}' has no valid tensor {index}", tensor.name);
        let column = op.scope.importer.get_value(op.scope.get_binding(index as usize)?)?;
        Ok(column.cast(values.element()).reshape(&[multiply_sizes(&column.get_sizes()), 1.into()]))
    };
    let (sizes, block_size) = (values.get_sizes(), op.graph.check(table.read_u32(BLOCK_SIZE))?);
    let block_size = Size::Static(block_size.into());
    let mut blocks = values.reshape(&[multiply_sizes(&sizes) / block_size, block_size]);
    // An index of -1 means that there is no such tensor, and so does the default.
    if let index @ 1.. = op.graph.check(table.read_u32(ZERO_POINTS))? as i32 {
        blocks = blocks - read_column(index as u32)?;
    }
    Ok((blocks * read_column(op.graph.check(table.read_u32(SCALES))?)?).reshape(&sizes))
}

/// Converts real `values` to the type of `output`, which need not be quantized.
pub fn quantize<'g>(values: Node<'g>, output: &Tensor<'_>) -> Node<'g> {
    let element = output.element.unwrap_or(Type::F32);
    if element.is_float() {
        return values.cast(element);
    }
    // TOSA has no division, and rounds a tie to even. A reciprocal that errs upward makes the ties
    // of the quotient round away from zero, as in TFLite.
    let scale = output.get_scale();
    let reciprocal = (1.0 / scale) as f32;
    let reciprocal =
        if f64::from(reciprocal) * scale > 1.0 { reciprocal } else { reciprocal.next_up() };
    let scaled = values.cast(Type::F32) * f64::from(reciprocal);
    match (output.get_zero_point(), element) {
        (0, _) => scaled.cast(element),
        (zero_point, Type::I8) => scaled.cast(Type::I16).saturate(element, zero_point),
        (zero_point, _) => scaled.clamp(-1e8, 1e8).cast(Type::I32).saturate(element, zero_point),
    }
}

/// Scales `accumulators` by `scale / output.scale`, to the integers of `output`.
pub fn scale_to_output<'g>(accumulators: Node<'g>, scale: f64, output: &Tensor<'_>) -> Node<'g> {
    let (multiplier, element) = (Multiplier::new(scale / output.get_scale()), output.element);
    accumulators.rescale(0, &[multiplier], element.unwrap_or(Type::I8), output.get_zero_point())
}

/// Clamps the values of `output` to the real numbers from `min` to `max`.
pub fn clamp_real<'g>(values: Node<'g>, min: f64, max: f64, output: &Tensor<'_>) -> Node<'g> {
    let convert = |bound: f64| match output.is_quantized() {
        true => {
            f64::from((bound as f32 / output.get_scale() as f32).round())
                + output.get_zero_point() as f64
        }
        false => bound,
    };
    values.clamp(convert(min), convert(max))
}

/// Applies the activation that the option `field` names to the values of `output`.
pub fn activate<'g>(
    op: &Operator<'g>,
    field: Field,
    values: Node<'g>,
    output: &Tensor<'_>,
) -> Node<'g> {
    match op.read_enum(field) {
        0 => values,
        1 => clamp_real(values, 0.0, f64::INFINITY, output),
        2 => clamp_real(values, -1.0, 1.0, output),
        3 => clamp_real(values, 0.0, 6.0, output),
        4 if values.element().is_float() => values.map(OpKind::Tanh),
        number => {
            op.graph.fail(format_args!("the fused activation {number} is not supported here"));
            values
        }
    }
}

/// Binds the output to `values`, after the activation that the option `field` names.
pub fn bind_activated<'g>(op: &Operator<'g>, field: Field, values: Node<'g>) -> Result {
    op.bind(activate(op, field, values, op.get_output()?))
}

/// Converts a bias to the type of the accumulators. TOSA has no cast to `i48`, so a constant of any
/// size is converted here.
pub fn convert_bias(bias: Node<'_>, element: Type) -> Node<'_> {
    let constant =
        bias.get_constant().filter(|values| element == Type::I48 && values.splat_bits().is_none());
    match constant.and_then(|values| values.to_ints()) {
        Some(ints) if bias.graph.charge(ints.len(), size_of::<i64>()).is_ok() => {
            bias.graph.create_ints(element, &ints)
        }
        _ => bias.cast(element),
    }
}
