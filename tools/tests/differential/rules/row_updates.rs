//! Adds updates of some rows of a tensor, in each form that exporters use, and reads of rows.

use super::operands::select_operand;
use crate::graph::{Data, Graph, Value, get_default_data};
use tosa_opt::ElementType::{Bool, I32, I64};

fn select_rows(graph: &mut Graph, x: &Value, shape: &[usize]) -> Value {
    select_operand(graph, x.element, shape, get_default_data(x.element))
}

/// Reshapes `x` to rank 3 around a random axis. Returns it with indices of its rows, which may repeat.
fn sample_indices(graph: &mut Graph, x: &Value) -> (Value, Value) {
    let axis = graph.random.usize(..x.shape.len());
    let [outer, inner] =
        [&x.shape[..axis], &x.shape[axis + 1..]].map(|sizes| sizes.iter().product());
    let (row_count, element) = (x.shape[axis], graph.choose(&[I32, I64]));
    let count = graph.choose(&[1, 1, row_count.div_ceil(2), row_count]);
    let indices =
        graph.add_input(element, &[outer, count], Data::Multiples(0, row_count as i64 - 1, 1.0));
    (graph.reshape(x, &[outer, row_count, inner]), indices)
}

fn scatter_rows(graph: &mut Graph, x: &Value) -> Value {
    let (values, indices) = sample_indices(graph, x);
    let rows = select_rows(graph, x, &[&indices.shape[..], &values.shape[2..]].concat());
    let result = graph.add_op("scatter", &[&values, &indices, &rows], "", x.element, &values.shape);
    graph.reshape(&result, &x.shape)
}

fn mask_rows(graph: &mut Graph, x: &Value) -> Value {
    let axis = graph.random.usize(..x.shape.len());
    let [mut mask_shape, mut shape] = [0.2, 0.9].map(|probability| {
        Vec::from_iter(
            x.shape.iter().map(|&size| if graph.sample_bool(probability) { size } else { 1 }),
        )
    });
    (mask_shape[axis], shape[axis]) = (x.shape[axis], 1);
    let (mask, rows) =
        (graph.add_input(Bool, &mask_shape, Data::SpecialValues), select_rows(graph, x, &shape));
    let operands = graph.choose(&[[&mask, &rows, x], [&mask, x, &rows]]);
    graph.add_elementwise("select", &operands, "")
}

/// Concatenates slices of `x` around a new row. Some of the slices are not at their own position.
fn concat_around_row(graph: &mut Graph, x: &Value) -> Value {
    let axis = graph.random.usize(..x.shape.len());
    let (position, mut parts) = (graph.random.usize(..x.shape[axis]), Vec::new());
    for (start, end) in [(0, position), (position, position + 1), (position + 1, x.shape[axis])] {
        let (mut starts, mut shape) = (vec![0; x.shape.len()], x.shape.clone());
        (starts[axis], shape[axis]) = (if graph.sample_bool(0.9) { start } else { 0 }, end - start);
        if (start, end) == (position, position + 1) {
            parts.push(select_rows(graph, x, &shape));
        } else if start < end {
            let (starts, sizes) = (graph.add_shape(&starts), graph.add_shape(&shape));
            parts.push(graph.add_op("slice", &[x, &starts, &sizes], "", x.element, &shape));
        }
    }
    graph.concat(&Vec::from_iter(&parts), axis)
}

pub fn update_rows(graph: &mut Graph, x: &Value) -> Value {
    graph.choose(&[scatter_rows, mask_rows, concat_around_row])(graph, x)
}

/// Reads, updates and writes a variable, and returns its old or its new value.
pub fn update_variable(graph: &mut Graph, x: &Value) -> Option<Value> {
    if graph.variables.is_empty() || graph.sample_bool(0.2) {
        graph.add_variable(x);
    }
    let variable = graph.choose(&graph.variables.clone());
    let old = graph.read_variable(&variable);
    let new = update_rows(graph, &old);
    graph.write_variable(&variable, &new);
    Some(if graph.sample_bool(0.8) { new } else { old })
}

/// Scatters gathered rows of `x`, or of a transpose of it, into `x`.
pub fn move_rows(graph: &mut Graph, x: &Value) -> Option<Value> {
    let (values, targets) = sample_indices(graph, x);
    let source = select_rows(graph, x, &values.shape);
    let sources =
        graph.add_input(I32, &targets.shape, Data::Multiples(0, values.shape[1] as i64 - 1, 1.0));
    let shape = [&targets.shape[..], &values.shape[2..]].concat();
    let rows = graph.add_op("gather", &[&source, &sources], "", x.element, &shape);
    let result = graph.add_op("scatter", &[&values, &targets, &rows], "", x.element, &values.shape);
    Some(graph.reshape(&result, &x.shape))
}
