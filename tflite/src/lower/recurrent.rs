//! `RNN` and `SVDF`, and what they share with `LSTM`.

use tosa_flatbuffer::Field;

use super::convolution::Layer;
use super::prelude::*;
use super::quantization::{activate, bind_activated, scale_to_output};

/// Multiplies each vector along the last axis of `input` by the transposed input `weights`, and
/// adds the input `bias`. An integer result is not scaled.
pub fn project<'g>(
    op: &Operator<'g>,
    input: Input<'g>,
    weights: usize,
    bias: Option<usize>,
) -> Result<Node<'g>> {
    let bias = match bias {
        Some(position) => op.get_optional_input(position)?,
        None => None,
    };
    let rows = Layer::new(op, input, op.get_input(weights)?, bias)?.multiply_rows()?;
    let mut sizes = input.node.get_sizes();
    sizes.pop();
    sizes.push(rows.get_size(3));
    Ok(rows.reshape(&sizes))
}

/// Exchanges the batch and the time axis, unless `is_time_major`.
pub fn swap_unless_time_major(sequence: Node<'_>, is_time_major: bool) -> Node<'_> {
    if is_time_major { sequence } else { sequence.transpose(&[1, 0, 2]) }
}

/// Runs a plain recurrent layer over a `sequence` of the shape `[time, batch, features]`.
fn run_rnn<'g>(op: &Operator<'g>, sequence: Node<'g>, activation: Field) -> Result<Node<'g>> {
    let (state, output) = (op.get_input(4)?, op.get_output()?);
    ensure!(op.graph, sequence.element().is_float(), "the input must be a float");
    let projected = project(op, Input { node: sequence, ..op.get_input(0)? }, 1, Some(3))?;
    let initial =
        state.node.reshape_static(&[sequence.get_static_size(1)?, projected.get_static_size(2)?]);
    let results = op.graph.scan(projected, &[initial], &|carried| {
        let sum = carried[0] + project(op, Input { node: carried[1], ..state }, 2, None)?;
        Ok(vec![activate(op, activation, sum, output)])
    })?;
    op.write_state(4, results[1])?;
    Ok(results[0])
}

pub fn lower_rnn(op: &Operator<'_>) -> Result {
    op.bind(
        run_rnn(op, op.get_node(0)?.insert_axis(0), schema::rnn::ACTIVATION)?.reshape_axis(0, &[]),
    )
}

pub fn lower_sequence_rnn(op: &Operator<'_>) -> Result {
    use schema::sequence_rnn::{ACTIVATION, TIME_MAJOR};
    let sequence = swap_unless_time_major(op.get_node(0)?, op.read_flag(TIME_MAJOR));
    op.bind(swap_unless_time_major(run_rnn(op, sequence, ACTIVATION)?, op.read_flag(TIME_MAJOR)))
}

/// Each filter keeps its last few responses to the input, and weights them by their age.
pub fn lower_svdf(op: &Operator<'_>) -> Result {
    use schema::svdf::{ACTIVATION, RANK};
    let (input, time_weights, state) = (op.get_input(0)?, op.get_input(2)?, op.get_input(4)?);
    input.node.check_rank(2)?;
    let (batch, rank) = (Size::Static(input.node.get_static_size(0)?), op.read_int(RANK));
    let [filter_count, memory] = time_weights.node.unpack_sizes()?;
    let is_quantized = input.tensor.is_quantized();

    let mut responses = project(op, input, 1, None)?;
    if is_quantized {
        let scale = input.tensor.get_scale() * op.get_input_tensor(1)?.get_scale();
        responses = scale_to_output(responses, scale, state.tensor);
    }
    let previous = state.node.reshape(&[batch, filter_count, memory]);
    let history =
        op.graph.concat(&[previous, responses.insert_axis(2)], 2).slice(2, 1.into(), memory);
    op.write_state(4, history)?;

    let products = match is_quantized {
        true => Input { node: history, ..state }.center() * time_weights.node.widen(),
        false => history * time_weights.to_weights(op, history)?,
    };
    let units = products.reshape(&[batch, filter_count / rank, memory * rank]);
    let mut sums = units.apply_along(OpKind::ReduceSum, 2).reshape_axis(2, &[]);
    if let Some(bias) = op.get_optional_input(3)? {
        sums = sums + bias.node;
    }
    // TFLite's integer kernel does not apply the activation.
    let scale = state.tensor.get_scale() * time_weights.tensor.get_scale();
    match is_quantized {
        true => op.bind(scale_to_output(sums, scale, op.get_output()?)),
        false => bind_activated(op, ACTIVATION, sums),
    }
}
