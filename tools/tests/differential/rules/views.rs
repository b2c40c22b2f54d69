//! Adds values that the planner represents as views with zero, overlapping or widened strides.

use super::movement::{ResizeAxis, resize};
use super::selection::apply_random_rule;
use crate::graph::{Data, Graph, Value};

/// Returns each sum of one offset from each list, in row-major order.
fn sum_offsets(offsets: impl IntoIterator<Item = Vec<usize>>) -> Vec<u64> {
    offsets.into_iter().fold(vec![0], |starts, offsets| {
        starts
            .iter()
            .flat_map(|start| offsets.iter().map(move |&offset| start + offset as u64))
            .collect()
    })
}

/// The row-major indices into `shape` that select `positions[axis]` along each axis.
pub fn compute_separable_indices(shape: &[usize], positions: &[Vec<usize>]) -> Vec<u64> {
    sum_offsets(positions.iter().enumerate().map(|(axis, positions)| {
        let stride: usize = shape[axis + 1..].iter().product();
        positions.iter().map(|position| position * stride).collect()
    }))
}

fn gather_separably(graph: &mut Graph, x: &Value, positions: &[Vec<usize>]) -> Value {
    let shape = Vec::from_iter(positions.iter().map(Vec::len));
    graph.gather_elements(x, &compute_separable_indices(&x.shape, positions), &shape)
}

fn add_broadcast_tile(graph: &mut Graph, x: &Value) -> Value {
    let mut shape = Vec::from_iter(x.shape.iter().map(|&size| graph.choose(&[1, size])));
    shape[3] = x.shape[3];
    let source = graph.slice(x, &shape);
    let multiples = [0, 1, 2, 3].map(|axis| match axis {
        0 if shape[axis] == 1 => graph.choose(&[1, 2, 3]),
        1 | 2 if shape[axis] == 1 => graph.choose(&[2, 3, 8, 14]),
        _ => 1,
    });
    graph.tile(&source, &multiples)
}

fn add_broadcast_resize(graph: &mut Graph, x: &Value) -> Value {
    let (pixel, factor) =
        (graph.slice(x, &[x.shape[0], 1, 1, x.shape[3]]), graph.choose(&[2, 4, 7]));
    let axis = ResizeAxis {
        numerator: 2 * factor,
        denominator: 2,
        offset: 1 - factor,
        border: factor - 1,
    };
    resize(graph, &pixel, [axis; 2], false)
}

fn add_separable_gather(graph: &mut Graph, x: &Value) -> Value {
    let positions = Vec::from_iter(x.shape.iter().map(|&size| match graph.random.u8(..15) {
        0 => vec![0; size + 1],
        1 => (0..size).rev().collect(),
        2 => (0..2 * size).map(|index| index / 2).collect(),
        3..7 => (graph.random.usize(..size)..size).step_by(graph.random.usize(1..4)).collect(),
        _ => (0..size).collect(),
    }));
    gather_separably(graph, x, &positions)
}

fn add_overlapping_gather(graph: &mut Graph, x: &Value) -> Option<Value> {
    let channels = graph.choose(&[1, 1, 2, 3, 4, 5, 8, 16, 17, 32]);
    let [batch, height, width] = [2, 12, 12].map(|max| graph.random.usize(1..=max));
    let shape = [batch, height, width, channels];
    let indices = sum_offsets([0, 1, 2, 3].map(|axis| {
        let stride = match axis {
            3 => graph.choose(&[1, 1, 1, 0, 2]),
            _ => graph.choose(&[0, 1, 2, channels, channels, 2 * channels, width * channels]),
        };
        (0..shape[axis]).map(|index| index * stride).collect()
    }));
    let max_start = (x.count_elements() as u64 - 1).checked_sub(indices[indices.len() - 1])?;
    let start = graph.random.u64(..=max_start);
    Some(graph.gather_elements(
        x,
        &Vec::from_iter(indices.iter().map(|index| start + index)),
        &shape,
    ))
}

/// Adds a view of the image `x` whose elements may overlap, and a random user of it.
pub fn add_aliased_view(graph: &mut Graph, x: &Value) -> Option<Value> {
    (x.count_elements() <= 20_000).then_some(())?;
    let view = match graph.random.u8(..4) {
        0 => add_broadcast_tile(graph, x),
        1 => add_broadcast_resize(graph, x),
        2 => add_separable_gather(graph, x),
        _ => add_overlapping_gather(graph, x)?,
    };
    (view.count_elements() <= 2 * graph.config.max_elements).then_some(())?;
    if graph.sample_bool(0.3) {
        graph.scope.values.push(view.clone());
    }
    graph.config.avoids_padding = graph.sample_bool(0.7);
    let result = apply_random_rule(graph, &view);
    graph.config.avoids_padding = false;
    result.or(Some(view))
}

/// Bilinear interpolation as PyTorch exports it: four gathers and three linear interpolations.
/// `positions[row][column]` holds the positions of one corner along the two `axes`.
pub fn interpolate(
    graph: &mut Graph,
    x: &Value,
    axes: [usize; 2],
    positions: [[[&[usize]; 2]; 2]; 2],
) -> Value {
    let [vertical_weights, horizontal_weights] = [0, 1].map(|index| {
        let mut shape = vec![1; x.shape.len()];
        shape[axes[index]] = positions[0][0][index].len();
        graph.add_constant(x.element, &shape, Data::Multiples(0, 99, 0.01))
    });
    let interpolate_linearly = |graph: &mut Graph, [start, end]: [Value; 2], weights: &Value| {
        let difference = graph.add_elementwise("sub", &[&end, &start], "");
        let offset = graph.add_elementwise("mul", &[&difference, weights], "");
        graph.add_elementwise("add", &[&start, &offset], "")
    };
    let rows = positions.map(|row| {
        let corners = row.map(|corner| {
            let mut positions = Vec::from_iter(x.shape.iter().map(|&size| Vec::from_iter(0..size)));
            [positions[axes[0]], positions[axes[1]]] = corner.map(<[usize]>::to_vec);
            gather_separably(graph, x, &positions)
        });
        interpolate_linearly(graph, corners, &horizontal_weights)
    });
    interpolate_linearly(graph, rows, &vertical_weights)
}

pub fn add_interpolation(graph: &mut Graph, x: &Value) -> Option<Value> {
    (x.element.is_float() && x.count_elements() <= 4000).then_some(())?;
    let permutation = graph.sample_permutation(4);
    let axes = graph.choose(&[[1, 2], [2, 3], [permutation[0], permutation[1]]]);
    let [rows, columns] = axes.map(|axis| {
        let (size, count) = (x.shape[axis], graph.random.usize(2..=2 * x.shape[axis] + 1));
        [0, 1].map(|offset| {
            Vec::from_iter((0..count).map(|index| (index * size / count + offset).min(size - 1)))
        })
    });
    let positions = rows.each_ref().map(|row| columns.each_ref().map(|column| [&row[..], column]));
    Some(interpolate(graph, x, axes, positions))
}
