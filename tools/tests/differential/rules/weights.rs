//! Adds the weights of convolutions and matrix products.

use super::operands::{add_transposed, convert_shape};
use crate::graph::{Data, Graph, Value, get_default_data};
use tosa_opt::ElementType;

/// The type and the role of a weight tensor.
pub struct WeightSpec<'a> {
    pub element: ElementType,
    pub shape: &'a [usize],
    /// The axis of the input channels.
    pub input_axis: usize,
    /// The number of products in each accumulator.
    pub term_count: usize,
    pub zero_point: i64,
}

impl WeightSpec<'_> {
    /// Floats are scaled by a power of two, so that activations keep their magnitude across layers.
    pub fn get_data(&self) -> Data {
        match get_default_data(self.element) {
            Data::Multiples(min, max, step) => {
                Data::Multiples(min, max, step / f64::from(1 << (self.term_count.ilog2() / 2)))
            }
            data => data,
        }
    }
}

/// Returns shared, constant, splat, pruned, dequantized or dynamic weights, sometimes through a view.
pub fn add_weights(graph: &mut Graph, spec: &WeightSpec<'_>) -> Value {
    let WeightSpec { element, shape, input_axis, .. } = *spec;
    let is_same_type = |value: &&Value| value.element == element && value.shape == shape;
    if let Some(shared) = graph.scope.weights.iter().find(is_same_type).cloned()
        && graph.random.bool()
    {
        return shared;
    }
    let (data, may_be_dynamic) = (spec.get_data(), element != ElementType::I4);
    let weights = match graph.random.u8(..24) {
        0 | 1 if may_be_dynamic => graph.add_input(element, shape, data),
        2 | 3 if may_be_dynamic => {
            // A strided or broadcast view of an input.
            let mut source_shape =
                Vec::from_iter(shape.iter().map(|&size| graph.choose(&[size, size, size + 2, 1])));
            source_shape[input_axis] = source_shape[input_axis].max(shape[input_axis]);
            let source = add_transposed(graph, &source_shape, |graph, shape| {
                graph.add_input(element, shape, data)
            });
            let sizes = shape.iter().zip(&source_shape);
            let multiples = Vec::from_iter(sizes.map(|(size, source)| size.div_ceil(*source)));
            let tiled = graph.tile(&source, &multiples);
            convert_shape(graph, &tiled, shape)
        }
        4..7 => {
            add_transposed(graph, shape, |graph, shape| graph.add_constant(element, shape, data))
        }
        7 => {
            let flattened = graph.add_constant(element, &[shape.iter().product()], data);
            graph.reshape(&flattened, shape)
        }
        8 if !element.is_float() || spec.term_count < 10 => {
            let bits = graph.sample_bits(element, 1, data);
            graph.add_constant_bits(element, shape, &bits)
        }
        9..15 => add_pruned_weights(graph, spec),
        15..18 if element == ElementType::F32 => add_dequantized_weights(graph, spec),
        _ => graph.add_constant(element, shape, data),
    };
    graph.scope.weights.push(weights.clone());
    weights
}

/// Small integers times a scale, which give the values of the other float weights.
fn add_dequantized_weights(graph: &mut Graph, spec: &WeightSpec<'_>) -> Value {
    let Data::Multiples(min, max, step) = spec.get_data() else {
        unreachable!("the weights are floats")
    };
    let stored_element = graph.choose(&[ElementType::I8, ElementType::Bf16, ElementType::F16]);
    let stored = graph.add_constant(stored_element, spec.shape, Data::Multiples(min, max, 1.0));
    let weights = graph.cast(&stored, spec.element);
    let scale = graph.add_scalar_like(&weights, step);
    graph.add_binary("mul", &weights, &scale)
}

/// Constant weights that equal the zero point for some of the input channels.
fn add_pruned_weights(graph: &mut Graph, spec: &WeightSpec<'_>) -> Value {
    let WeightSpec { element, shape, input_axis, zero_point, .. } = *spec;
    let mut bits = graph.sample_bits(element, shape.iter().product(), spec.get_data());
    let probability = graph.choose(&[0.3, 0.6, 0.9]);
    let is_pruned = Vec::from_iter((0..shape[input_axis]).map(|_| graph.sample_bool(probability)));
    let channels = bits.chunks_mut(shape[input_axis + 1..].iter().product());
    for (channel, _) in channels.zip(is_pruned.iter().cycle()).filter(|(_, is_pruned)| **is_pruned)
    {
        channel.fill(zero_point as u64);
    }
    graph.add_constant_bits(element, shape, &bits)
}
