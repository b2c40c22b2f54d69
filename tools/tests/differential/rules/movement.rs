//! Adds ops that move or interpolate elements.

use super::activations::add_unary;
use super::operands::{add_pad_value, convert_shape, select_operand};
use crate::graph::{Data, Graph, Value, get_default_data};
use tosa_opt::ElementType::{I8, I16, I32, I48};

/// Distributes the prime factors of `element_count` randomly over `rank` dimensions.
pub fn factorize(graph: &mut Graph, mut element_count: usize, rank: usize) -> Vec<usize> {
    let (mut shape, mut factor) = (vec![1; rank], 2);
    while element_count > 1 {
        if element_count.is_multiple_of(factor) {
            shape[graph.random.usize(..rank)] *= factor;
            element_count /= factor;
        } else {
            factor += 1;
        }
    }
    shape
}

/// A reshape that may change the rank.
pub fn add_reshape(graph: &mut Graph, x: &Value) -> Value {
    let mut shape = x.shape.clone();
    let axis = graph.random.usize(..=shape.len());
    match graph.random.u8(..4) {
        0 | 1 if (1..shape.len()).contains(&axis) => shape[axis - 1] *= shape.remove(axis),
        2 if shape.len() < 6 => shape.insert(axis, 1),
        3 if x.count_elements() == 1 => shape.clear(),
        _ => {
            let rank = graph.choose(&[1, 2, 2, 3, 3, 4, 5, 6, 7]);
            shape = factorize(graph, x.count_elements(), rank);
        }
    }
    graph.reshape(x, &shape)
}

pub fn add_slice(graph: &mut Graph, x: &Value) -> Value {
    let shape = Vec::from_iter(x.shape.iter().map(|&size| {
        let [any, most] = [1, size.div_ceil(2)].map(|min| graph.random.usize(min..=size));
        graph.choose(&[size, size, most, any])
    }));
    graph.slice(x, &shape)
}

/// A transpose, slice, reversal, pad or tile, which preserves the rank.
pub fn add_movement(graph: &mut Graph, x: &Value) -> Option<Value> {
    let rank = Some(x.shape.len()).filter(|&rank| rank > 0)?;
    let max_elements = graph.config.max_elements;
    match graph.random.u8(..6) {
        0 | 1 => {
            let permutation = graph.sample_permutation(rank);
            Some(graph.transpose(x, &permutation))
        }
        2 => Some(add_slice(graph, x)),
        3 => {
            let axis = graph.random.usize(..rank);
            Some(graph.reverse(x, axis))
        }
        4 => {
            let mut amounts = Vec::from_iter((0..2 * rank).map(|_| graph.choose(&[0, 0, 1, 2])));
            if rank >= 4 && graph.sample_bool(0.7) {
                // Spatial padding alone, which a convolution can absorb.
                amounts[..2].fill(0);
                amounts[6..].fill(0);
            }
            let pad_value = add_pad_value(graph, x.element);
            (2 * x.count_elements() <= max_elements).then(|| graph.pad(x, &amounts, &pad_value))
        }
        _ => {
            let mut sample_multiple =
                |&size| graph.choose(if size == 1 { &[1, 1, 2, 17] } else { &[1, 1, 1, 2] });
            let multiples = Vec::from_iter(x.shape.iter().map(&mut sample_multiple));
            let element_count = x.count_elements() * multiples.iter().product::<usize>();
            (element_count <= max_elements).then(|| graph.tile(x, &multiples))
        }
    }
}

/// A depth-to-space, a channel shuffle or a reshape of an image.
pub fn rearrange_image(graph: &mut Graph, x: &Value) -> Option<Value> {
    let [batch, height, width, channels] = x.shape[..].try_into().ok()?;
    let (split_shape, permutation, shape): (&[_], &[_], _) = match graph.random.u8(..3) {
        0 if channels % 4 == 0 => (
            &[batch, height, width, 2, 2, channels / 4],
            &[0, 1, 3, 2, 4, 5],
            [batch, 2 * height, 2 * width, channels / 4],
        ),
        0 | 1 => {
            let groups =
                graph.choose(&Vec::from_iter((1..6).filter(|count| channels % count == 0)));
            (
                &[batch, height, width, groups, channels / groups],
                &[0, 1, 2, 4, 3],
                [batch, height, width, channels],
            )
        }
        _ => {
            let mut shuffled = [batch, height, width, channels];
            graph.random.shuffle(&mut shuffled);
            let merged =
                [[1, batch * height, width, channels], [batch, 1, height * width, channels]];
            let shape = graph.choose(&[shuffled, merged[0], merged[1]]);
            return Some(graph.reshape(x, &shape));
        }
    };
    let split = graph.reshape(x, split_shape);
    let transposed = graph.transpose(&split, permutation);
    Some(graph.reshape(&transposed, &shape))
}

/// A concatenation of `x` with other operands from `data`, which pass through `transform`.
pub fn add_concat(
    graph: &mut Graph,
    x: &Value,
    data: Data,
    transform: fn(&mut Graph, Value) -> Value,
) -> Option<Value> {
    let last_axis = x.shape.len().checked_sub(1)?;
    let axis = graph.random.usize(..2 * x.shape.len()).min(last_axis);
    let mut operands = graph.scope.concat_operands.clone();
    let is_compatible =
        |first: &&Value| first.element == x.element && first.shape.len() == axis + 1;
    if let Some(first) = operands.first().filter(is_compatible)
        && axis == last_axis
        && graph.random.bool()
    {
        // Extends the previous concatenation, as DenseNet does.
        let shape = [&first.shape[..axis], &x.shape[axis..]].concat();
        (shape.iter().product::<usize>() <= graph.config.max_elements).then_some(())?;
        operands.push(convert_shape(graph, x, &shape));
    } else {
        operands = vec![x.clone()];
        for _ in 0..graph.choose(&[1, 1, 2, 3]) {
            let mut shape = x.shape.clone();
            shape[axis] = graph.choose(&[1, 2, 3, 16, shape[axis], shape[axis], shape[axis]]);
            (shape.iter().product::<usize>() <= graph.config.max_elements).then_some(())?;
            let operand = select_operand(graph, x.element, &shape, data);
            operands.insert(graph.random.usize(..=operands.len()), transform(graph, operand));
        }
    }
    if operands.iter().map(Value::count_elements).sum::<usize>() > graph.config.max_elements {
        return None;
    }
    if axis == last_axis {
        graph.scope.concat_operands = operands.clone();
    }
    Some(graph.concat(&Vec::from_iter(&operands), axis))
}

pub fn concat_activations(graph: &mut Graph, x: &Value) -> Option<Value> {
    add_concat(graph, x, get_default_data(x.element), |graph, operand| {
        if graph.sample_bool(0.4) { add_unary(graph, &operand) } else { operand }
    })
}

/// A gather or a scatter of the rows of an image, with constant or dynamic indices.
pub fn index_rows(graph: &mut Graph, x: &Value) -> Option<Value> {
    let [batch, height, width, channels] = x.shape[..].try_into().ok()?;
    let rows = graph.reshape(x, &[batch, height, width * channels]);
    if graph.sample_bool(0.25) {
        let count = graph.random.usize(1..=height);
        let indices =
            (0..batch).flat_map(|_| graph.sample_permutation(height).split_off(height - count));
        let indices = Vec::from_iter(indices.map(|index| index as u64));
        let indices = graph.add_input_bits(I32, &[batch, count], &indices);
        let data = get_default_data(x.element);
        let updates = select_operand(graph, x.element, &[batch, count, width, channels], data);
        let updates = graph.reshape(&updates, &[batch, count, width * channels]);
        let result =
            graph.add_op("scatter", &[&rows, &indices, &updates], "", x.element, &rows.shape);
        return Some(graph.reshape(&result, &x.shape));
    }
    let (count, is_reflection) = (graph.choose(&[height, height + 2]), graph.random.bool());
    let sample_index = |row: usize| match is_reflection {
        true => (row.abs_diff(1) % height) as u64,
        false => graph.random.u64(..height as u64),
    };
    let indices = Vec::from_iter((0..count).map(sample_index)).repeat(batch);
    let add_indices =
        if graph.sample_bool(0.7) { Graph::add_constant_bits } else { Graph::add_input_bits };
    let indices = add_indices(graph, I32, &[batch, count], &indices);
    let result = graph.add_op(
        "gather",
        &[&rows, &indices],
        "",
        x.element,
        &[batch, count, width * channels],
    );
    Some(graph.reshape(&result, &[batch, count, width, channels]))
}

/// The parameters of a resize along one axis.
#[derive(Clone, Copy)]
pub struct ResizeAxis {
    pub numerator: i64,
    pub denominator: i64,
    pub offset: i64,
    pub border: i64,
}

/// An integer bilinear resize returns accumulators.
pub fn resize(graph: &mut Graph, x: &Value, axes: [ResizeAxis; 2], is_bilinear: bool) -> Value {
    let mut shape = x.shape.clone();
    for (size, ResizeAxis { numerator, denominator, offset, border }) in
        shape[1..].iter_mut().zip(axes)
    {
        *size = (((*size as i64 - 1) * numerator - offset + border) / denominator + 1) as usize;
    }
    let scale = graph.add_shape(axes.map(|axis| [axis.numerator, axis.denominator]).as_flattened());
    let offset = graph.add_shape(&axes.map(|axis| axis.offset));
    let border = graph.add_shape(&axes.map(|axis| axis.border));
    let (mode, element) = match x.element {
        _ if !is_bilinear => ("mode = NEAREST_NEIGHBOR", x.element),
        I8 => ("mode = BILINEAR", I32),
        I16 => ("mode = BILINEAR", I48),
        float => ("mode = BILINEAR", float),
    };
    graph.add_op("resize", &[x, &scale, &offset, &border], mode, element, &shape)
}

pub fn add_resize(graph: &mut Graph, x: &Value) -> Option<Value> {
    let mut element_count = x.shape[0] * x.shape[3];
    let [vertical, horizontal] = [x.shape[1], x.shape[2]].map(|size| {
        let any_scale = (graph.random.i64(1..10), graph.random.i64(1..10));
        let (numerator, denominator) =
            graph.choose(&[(4, 2), (6, 2), (2, 4), (1, 3), (1, 1), any_scale]);
        let offset = graph.random.i64(-numerator..=numerator);
        let count = (size as i64 * numerator / denominator).max(1);
        let border = (count - 1) * denominator + offset - (size as i64 - 1) * numerator;
        element_count *= count as usize;
        ((-16 * numerator..numerator).contains(&border) && count.max(size as i64) < 16_000)
            .then_some(ResizeAxis { numerator, denominator, offset, border })
    });
    let (axes, is_bilinear) = ([vertical?, horizontal?], graph.random.bool());
    let result = (element_count <= graph.config.max_elements)
        .then(|| resize(graph, x, axes, is_bilinear))?;
    let shift = (axes[0].numerator * axes[1].numerator).ilog2().into();
    Some(if result.element == x.element {
        result
    } else {
        graph.rescale(&result, x.element, shift)
    })
}
