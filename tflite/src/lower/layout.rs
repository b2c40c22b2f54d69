//! Operators that reshape, permute, join or pad tensors.

use super::prelude::*;
use super::quantization::bind_activated;
use super::signal::split_complex;
use super::slicing::lower_list_update;
use super::table::look_up_byte;

/// Reshapes input 0 to the sizes that `compute_sizes` returns for it, or for its real part.
fn bind_reshaped<'g>(
    op: &Operator<'g>,
    compute_sizes: &dyn Fn(Node<'g>) -> Result<Vec<Size<'g>>>,
) -> Result {
    if !op.get_input_tensor(0)?.is_complex() {
        let x = op.get_node(0)?;
        return op.bind(x.reshape(&compute_sizes(x)?));
    }
    let sizes = [compute_sizes(split_complex(op)?[0])?, vec![Size::Static(2)]].concat();
    op.bind(op.scope.importer.get_value(op.get_binding(0)?)?.reshape(&sizes))
}

pub fn lower_reshape(op: &Operator<'_>) -> Result {
    bind_reshaped(op, &|x| {
        let mut sizes = if op.has_input(1) && op.get_input_tensor(1)?.shape.len() == 1 {
            op.get_sizes(1)?
        } else {
            // Old converters write a scalar's shape as `[0]`.
            let shape = op.graph.check(op.record.options.read_ints(schema::reshape::NEW_SHAPE))?;
            if shape == [0] { Vec::new() } else { shape.into_iter().map(Size::Static).collect() }
        };
        if let Some(axis) = sizes.iter().position(|size| size.get_static() == Some(-1)) {
            sizes[axis] = Size::Static(1);
            sizes[axis] = multiply_sizes(&x.get_sizes()) / multiply_sizes(&sizes);
        }
        Ok(sizes)
    })
}

pub fn lower_squeeze(op: &Operator<'_>) -> Result {
    bind_reshaped(op, &|x| {
        let axes = op.graph.check(op.record.options.read_ints(schema::squeeze::AXES))?;
        let mut is_dropped =
            Vec::from_iter(x.shape().iter().map(|&size| axes.is_empty() && size == 1));
        // Without axes, the rank of the result depends on every size.
        ensure!(op.graph, !axes.is_empty() || x.ty().is_static(), "a size must be static");
        for axis in axes {
            is_dropped[x.resolve_axis(axis)?] = true;
        }
        Ok((0..x.rank()).filter(|&axis| !is_dropped[axis]).map(|axis| x.get_size(axis)).collect())
    })
}

pub fn lower_expand_dims(op: &Operator<'_>) -> Result {
    bind_reshaped(op, &|x| {
        Ok(x.insert_axis(x.insert_axis(0).resolve_axis(op.get_int(1)?)?).get_sizes())
    })
}

pub fn lower_transpose(op: &Operator<'_>) -> Result {
    let (x, mut permutation) = (op.get_node(0)?, op.get_ints(1)?);
    for axis in &mut permutation {
        *axis = x.resolve_axis(*axis)? as i64;
    }
    op.bind(x.transpose(&permutation))
}

pub fn lower_reverse(op: &Operator<'_>) -> Result {
    let mut x = op.get_node(0)?;
    for axis in op.get_ints(1)? {
        x = x.apply_along(OpKind::Reverse, x.resolve_axis(axis)?);
    }
    op.bind(x)
}

pub fn lower_zeros_like(op: &Operator<'_>) -> Result {
    let x = op.get_node(0)?;
    op.bind(x.create_scalar(op.get_output()?.get_zero_point() as f64).broadcast(&x.get_sizes()))
}

/// Converts a part of a concatenation to the quantization of `output`.
fn convert_part<'g>(part: Input<'g>, output: &Tensor<'_>) -> Node<'g> {
    let get_parameters = |tensor: &Tensor<'_>| (tensor.get_scale(), tensor.get_zero_point());
    if !output.is_quantized() || get_parameters(part.tensor) == get_parameters(output) {
        return part.node;
    } else if part.node.element() != Type::I8 {
        return part.requantize(output);
    }
    let (offset, scale) =
        (output.get_offset(), part.tensor.get_scale() as f32 * (1.0 / output.get_scale() as f32));
    let bias = -(part.tensor.get_zero_point() + offset) as f32 * scale;
    let convert = |integer: i64| {
        f64::from(((integer + offset) as f32 * scale + bias).round())
            + output.get_zero_point() as f64
    };
    look_up_byte(part.node, &Vec::from_iter((-128..128).map(convert)))
}

pub fn lower_concatenation(op: &Operator<'_>) -> Result {
    use schema::concatenation::{ACTIVATION, AXIS};
    let mut parts = Vec::new();
    for position in 0..op.record.inputs.len() {
        if op.scope.holds_dynamic_slice(op.get_input_index(position)?) {
            return lower_list_update(op);
        } else if !op.get_input_tensor(position)?.is_empty() {
            parts.push(convert_part(op.get_input(position)?, op.get_output()?).expand_rank(1));
        }
    }
    ensure!(op.graph, !parts.is_empty(), "all inputs are empty");
    bind_activated(
        op,
        ACTIVATION,
        op.graph.concat(&parts, parts[0].resolve_axis(op.read_int(AXIS))?),
    )
}

pub fn lower_pack(op: &Operator<'_>) -> Result {
    let axis = op.get_node(0)?.insert_axis(0).resolve_axis(op.read_int(schema::pack::AXIS))?;
    let mut parts = Vec::new();
    for position in 0..op.record.inputs.len() {
        parts.push(op.get_node(position)?.insert_axis(axis));
    }
    op.bind(op.graph.concat(&parts, axis))
}

/// Returns input `position`, which has two sizes for each of `axis_count` axes.
fn read_sides<'g>(op: &Operator<'g>, position: usize, axis_count: usize) -> Result<Vec<Size<'g>>> {
    let sides = op.get_sizes(position)?;
    ensure!(
        op.graph,
        sides.len() == 2 * axis_count,
        "input {position} must have {axis_count} rows of 2 sizes"
    );
    Ok(sides)
}

pub fn lower_pad(op: &Operator<'_>) -> Result {
    let x = op.get_node(0)?;
    let value = match op.get_optional_input(2)? {
        Some(value) => value.node,
        None => x.create_scalar(op.get_output()?.get_zero_point() as f64),
    };
    op.bind(x.pad(0, &read_sides(op, 1, x.rank())?, value))
}

pub fn lower_mirror_pad(op: &Operator<'_>) -> Result {
    let mut x = op.get_node(0)?;
    // A reflection does not repeat the edge.
    let skipped = i64::from(!op.read_flag(schema::mirror_pad::IS_SYMMETRIC));
    for (axis, sides) in read_sides(op, 1, x.rank())?.chunks_exact(2).enumerate() {
        let mirror = |start, length: Size<'_>| match length.get_static() {
            Some(0) => Ok(None),
            _ => {
                let length = op.graph.require_static(length)?;
                Ok(Some(x.slice(axis, start, length.into()).apply_along(OpKind::Reverse, axis)))
            }
        };
        let (before, after) = (
            mirror(skipped.into(), sides[0])?,
            mirror(x.get_size(axis) - skipped - sides[1], sides[1])?,
        );
        x = op.graph.concat(&Vec::from_iter([before, Some(x), after].into_iter().flatten()), axis);
    }
    op.bind(x)
}

pub fn lower_space_to_depth(op: &Operator<'_>) -> Result {
    let (x, block) =
        (op.get_node(0)?, Size::Static(op.read_int(schema::space_to_depth::BLOCK_SIZE)));
    let [batch, height, width, depth] = x.unpack_sizes()?;
    let blocks = x.reshape(&[batch, height / block, block, width / block, block, depth]);
    let sizes = [batch, height / block, width / block, depth * block * block];
    op.bind(blocks.transpose(&[0, 1, 3, 2, 4, 5]).reshape(&sizes))
}

pub fn lower_depth_to_space(op: &Operator<'_>) -> Result {
    let (x, block) =
        (op.get_node(0)?, Size::Static(op.read_int(schema::space_to_depth::BLOCK_SIZE)));
    let [batch, height, width, depth] = x.unpack_sizes()?;
    let depth = depth / (block * block);
    let blocks = x.reshape(&[batch, height, width, block, block, depth]);
    op.bind(blocks.transpose(&[0, 1, 3, 2, 4, 5]).reshape(&[
        batch,
        height * block,
        width * block,
        depth,
    ]))
}

/// Returns input 0 as NHWC images, the block size, and the two sides of the height and the width.
/// An input of rank 3 has a width of 1.
fn read_blocked_images<'g>(op: &Operator<'g>) -> Result<(Node<'g>, [Size<'g>; 2], Vec<Size<'g>>)> {
    let (x, block) = (op.get_node(0)?, op.get_sizes(1)?);
    let sides = read_sides(op, 2, block.len())?;
    x.check_rank(block.len() + 2)?;
    match block[..] {
        [height] => Ok((x.insert_axis(2), [height, 1.into()], [sides, vec![0.into(); 2]].concat())),
        [height, width] => Ok((x, [height, width], sides)),
        _ => Err(op.graph.fail(format_args!("the block must have 1 or 2 sizes"))),
    }
}

fn bind_blocked_images(op: &Operator<'_>, images: Node<'_>) -> Result {
    op.bind(if op.get_node(0)?.rank() == 3 { images.reshape_axis(2, &[]) } else { images })
}

pub fn lower_space_to_batch(op: &Operator<'_>) -> Result {
    let (x, [rows, columns], padding) = read_blocked_images(op)?;
    let x = x.pad(1, &padding, x.create_scalar(op.get_output()?.get_zero_point() as f64));
    let [batch, height, width, depth] = x.unpack_sizes()?;
    let blocks = x.reshape(&[batch, height / rows, rows, width / columns, columns, depth]);
    let sizes = [batch * rows * columns, height / rows, width / columns, depth];
    bind_blocked_images(op, blocks.transpose(&[2, 4, 0, 1, 3, 5]).reshape(&sizes))
}

pub fn lower_batch_to_space(op: &Operator<'_>) -> Result {
    let (x, [rows, columns], crops) = read_blocked_images(op)?;
    let [batch, height, width, depth] = x.unpack_sizes()?;
    let batch = batch / (rows * columns);
    let blocks = x.reshape(&[rows, columns, batch, height, width, depth]);
    let mut images = blocks.transpose(&[2, 3, 0, 4, 1, 5]).reshape(&[
        batch,
        height * rows,
        width * columns,
        depth,
    ]);
    for (axis, sides) in (1..).zip(crops.chunks_exact(2)) {
        images = images.slice(axis, sides[0], images.get_size(axis) - sides[0] - sides[1]);
    }
    bind_blocked_images(op, images)
}
