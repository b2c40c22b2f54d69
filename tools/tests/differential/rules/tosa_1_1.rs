//! The ops of TOSA 1.1, which the planner rewrites as those of 1.0.

use crate::graph::{Data, Graph, Value};
use tosa_opt::ElementType::{
    self, Bool, F4E2M1, F6E2M3, F6E3M2, F8E4M3, F8E5M2, F8E8M0, F32, I32, I64, MxInt8,
};

pub const BLOCK_VALUE_TYPES: [ElementType; 6] = [F4E2M1, F6E2M3, F6E3M2, F8E4M3, F8E5M2, MxInt8];
pub const BLOCK_SIZE: &str = "block_size = BLOCK_SIZE_32";

pub fn add_argmin(graph: &mut Graph, x: &Value) -> Option<Value> {
    let rank = Some(x.shape.len()).filter(|&rank| rank > 0 && x.element != Bool)?;
    let (mut shape, axis) = (x.shape.clone(), graph.random.usize(..rank));
    shape.remove(axis);
    let attributes = format!("{}axis = {axis} : i32", graph.sample_nan_mode(x.element));
    let index_type = graph.choose(&[I32, I64]);
    Some(graph.add_op("argmin", &[x], &attributes, index_type, &shape))
}

/// Gathers at most as many rows as the last but one axis of `x` has.
pub fn add_row_gather(graph: &mut Graph, x: &Value) -> Option<Value> {
    let (batch, &[size, row_length]) = x.shape.split_last_chunk()?;
    let (batch_size, row_count) = (batch.iter().product(), graph.random.usize(1..=size));
    let (index_count, index_type) =
        (graph.random.usize(1..=size / row_count), graph.choose(&[I32, I64]));
    let data = Data::Multiples(0, (size - row_count) as i64, 1.0);
    let indices = match graph.sample_bool(0.5) {
        true => graph.add_input(index_type, &[batch_size, index_count], data),
        false => graph.add_constant(index_type, &[batch_size, index_count], data),
    };
    let values = graph.reshape(x, &[batch_size, size, row_length]);
    let operands = [&values, &indices, &graph.add_scalar(I32, row_count as i64)];
    let shape = [batch_size, index_count * row_count, row_length];
    Some(graph.add_op("row_gather", &operands, "", x.element, &shape))
}

/// Returns the values and the scales of `x`, whose last axis is a multiple of 32.
pub fn cast_to_block_scaled(graph: &mut Graph, x: &Value, element: ElementType) -> [Value; 2] {
    let mut scale_shape = x.shape.clone();
    *scale_shape.last_mut().unwrap() /= 32;
    let results = [(element, &x.shape[..]), (F8E8M0, &scale_shape[..])];
    graph.add_op_with_types("cast_to_block_scaled", &[x], BLOCK_SIZE, results)
}

/// Rounds the floats `x` to a block-scaled type.
pub fn add_block_rounding(graph: &mut Graph, x: &Value) -> Option<Value> {
    (x.element == F32 && x.count_elements().is_multiple_of(32)).then_some(())?;
    let blocks = graph.reshape(x, &[x.count_elements() / 32, 32]);
    let element = graph.choose(&BLOCK_VALUE_TYPES);
    let [values, scales] = cast_to_block_scaled(graph, &blocks, element);
    let rounded =
        graph.add_op("cast_from_block_scaled", &[&values, &scales], BLOCK_SIZE, F32, &blocks.shape);
    Some(graph.reshape(&rounded, &x.shape))
}
