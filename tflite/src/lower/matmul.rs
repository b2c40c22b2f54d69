//! Matrix products.

use super::convolution::Layer;
use super::prelude::*;
use super::quantization::activate;
use super::sizes::broadcast_sizes;

pub fn lower_fully_connected(op: &Operator<'_>) -> Result {
    use schema::fully_connected::{ACTIVATION, KEEP_DIMS, WEIGHTS_FORMAT};
    ensure!(op.graph, op.read_enum(WEIGHTS_FORMAT) == 0, "shuffled weights are not supported");
    let (layer, output) = (Layer::read(op, 0, 2)?, op.get_output()?);
    let rows = activate(op, ACTIVATION, layer.requantize(layer.multiply_rows()?, output), output);
    let mut sizes = layer.input.node.get_sizes();
    sizes.pop();
    if !op.read_flag(KEEP_DIMS) {
        sizes = vec![rows.get_size(0)];
    }
    sizes.push(rows.get_size(3));
    op.bind(rows.reshape(&sizes))
}

pub fn lower_batch_matmul(op: &Operator<'_>) -> Result {
    use schema::batch_matmul::{TRANSPOSE_LEFT, TRANSPOSE_RIGHT};
    let layer = Layer::new(op, op.get_input(0)?, op.get_input(1)?, None)?;
    let element = layer.input.node.element();
    let rank = layer.input.node.rank().max(layer.weights.node.rank());
    let min_rank = layer.input.node.rank().min(layer.weights.node.rank());
    ensure!(op.graph, min_rank >= 2, "both inputs must have a rank of at least 2");
    let [left, right] =
        [(layer.input, TRANSPOSE_LEFT), (layer.weights, TRANSPOSE_RIGHT)].map(|(input, field)| {
            let mut permutation = Vec::from_iter(0..rank as i64);
            if op.read_flag(field) {
                permutation.swap(rank - 2, rank - 1);
            }
            input.node.cast(element).expand_rank(rank).transpose(&permutation)
        });
    op.graph.check_status()?;
    let (left_sizes, right_sizes) = (left.get_sizes(), right.get_sizes());
    let ((left_batch, left_matrix), (right_batch, right_matrix)) =
        (left_sizes.split_at(rank - 2), right_sizes.split_at(rank - 2));
    let batch = broadcast_sizes(left_batch, right_batch);
    let (count, one) = (multiply_sizes(&batch), Size::Static(1));
    let [left, right] = if multiply_sizes(right_batch).get_static() == Some(1) {
        // One product of all rows with the shared right matrix.
        [
            left.reshape(&[one, count * left_matrix[0], left_matrix[1]]),
            right.reshape(&[&[one], right_matrix].concat()),
        ]
    } else {
        [(left, left_matrix), (right, right_matrix)].map(|(node, matrix)| {
            node.broadcast(&[&batch, matrix].concat()).reshape(&[&[count], matrix].concat())
        })
    };
    let [left_zero, right_zero] = [layer.input, layer.weights].map(|input| {
        op.graph.create_ints(
            element,
            &[if element.is_int() { input.tensor.get_zero_point() } else { 0 }],
        )
    });
    let sum_element = match element {
        Type::I8 => Type::I32,
        Type::I16 => Type::I48,
        Type::BF16 => Type::F32,
        _ => element,
    };
    let sums = left.apply_as(OpKind::MatMul, &[right, left_zero, right_zero], &[], sum_element);
    let product = layer.requantize(sums, op.get_output()?).cast(op.get_output_element()?);
    op.bind(product.reshape(&[&batch[..], &[left_matrix[0], right_matrix[1]]].concat()))
}
