//! Long short-term memory, with optional peepholes, projection, layer normalization, and an input
//! gate that is coupled to the forget gate.

use tosa_flatbuffer::Field;

use super::fixed_point::{
    Q15, compute_inverse_sqrt, divide_by_power_of_two, multiply_by_scale, saturate_to_i16,
};
use super::prelude::*;
use super::quantization::activate;
use super::recurrent::{project, swap_unless_time_major};
use schema::lstm::{ACTIVATION, CELL_CLIP, IS_BASIC_KERNEL, PROJECTION_CLIP};

// The gates, in the order of their operands.
const INPUT_GATE: usize = 0;
const FORGET_GATE: usize = 1;
const CELL_GATE: usize = 2;
const OUTPUT_GATE: usize = 3;

// The positions of the operands, from that of the first weights.
const RECURRENT_WEIGHTS: usize = 4;
/// Of each gate. The cell gate has none.
const PEEPHOLE_WEIGHTS: [Option<usize>; 4] = [Some(8), Some(9), None, Some(10)];
const BIASES: usize = 11;
const PROJECTION_WEIGHTS: usize = 15;
const PROJECTION_BIAS: usize = 16;

/// The intermediate tensor of the hidden value. Those of the gates precede it.
const HIDDEN_INTERMEDIATE: usize = 4;

/// One direction of an LSTM operator, with the positions of its inputs.
struct Lstm<'g> {
    op: &'g Operator<'g>,
    weights: usize,
    /// The output state, which the cell state follows.
    states: usize,
    /// The coefficients of layer normalization, if it has them.
    norms: Option<usize>,
    is_quantized: bool,
}

impl<'g> Lstm<'g> {
    fn new(
        op: &'g Operator<'g>,
        weights: usize,
        states: usize,
        norms: Option<usize>,
    ) -> Result<Self> {
        let norms = norms.filter(|norms| op.has_input(norms + FORGET_GATE));
        Ok(Self {
            op,
            weights,
            states,
            norms,
            is_quantized: op.get_input_tensor(0)?.is_quantized(),
        })
    }

    /// Whether the input `offset` after the first weights is present.
    fn has_operand(&self, offset: usize) -> bool {
        let position = self.weights + offset;
        self.op.has_input(position)
            && self.op.get_input_tensor(position).is_ok_and(|tensor| !tensor.is_empty())
    }

    fn get_scale(&self, position: usize) -> Result<f32> {
        Ok(self.op.get_input_tensor(position)?.get_scale() as f32)
    }

    fn get_intermediate(&self, index: usize) -> Result<&'g Tensor<'g>> {
        let indices = &self.op.record.intermediates;
        ensure!(
            self.op.graph,
            indices.len() == 5,
            "an integer LSTM must have 5 intermediate tensors"
        );
        Ok(&self.op.scope.subgraph.tensors[indices[index]])
    }

    /// Returns the multiplier from a product with the input `weights`, whose other factor has this
    /// `scale`, to the integers of `gate`.
    fn get_gate_multiplier(&self, gate: usize, weights: usize, scale: f32) -> Result<Multiplier> {
        let gate_scale = if self.norms.is_some() {
            self.get_intermediate(gate)?.get_scale()
        } else {
            1.0 / 4096.0
        };
        Ok(Multiplier::new((self.get_scale(weights)? * scale / gate_scale as f32).into()))
    }

    /// The scale of the cell state is `2^exponent`.
    fn get_cell_exponent(&self) -> Result<i32> {
        let exponent = self.get_scale(self.states + 1)?.log2().round();
        ensure!(
            self.op.graph,
            (-15.0..=-9.0).contains(&exponent),
            "the scale of the cell state must be from 2^-15 to 2^-9"
        );
        Ok(exponent as i32)
    }

    /// Returns the contribution of `input` to `gate`, through the weights `offset` after the first.
    fn project_to_gate(
        &self,
        gate: usize,
        input: Input<'g>,
        offset: usize,
        bias: Option<usize>,
    ) -> Result<Node<'g>> {
        let position = self.weights + offset + gate;
        let sums = project(self.op, input, position, bias)?;
        match self.is_quantized {
            true => Ok(sums.scale(self.get_gate_multiplier(
                gate,
                position,
                input.tensor.get_scale() as f32,
            )?)),
            false => Ok(sums),
        }
    }

    fn saturate(&self, x: Node<'g>) -> Node<'g> {
        if self.is_quantized { saturate_to_i16(x) } else { x }
    }

    /// Computes `gate` from the contribution of the input, the last output and the cell state.
    fn compute_gate(
        &self,
        gate: usize,
        from_input: Node<'g>,
        output: Input<'g>,
        cell: Node<'g>,
    ) -> Result<Node<'g>> {
        let op = self.op;
        let mut sum = self
            .saturate(from_input + self.project_to_gate(gate, output, RECURRENT_WEIGHTS, None)?);
        if let Some(offset) = PEEPHOLE_WEIGHTS[gate].filter(|&offset| self.has_operand(offset)) {
            let position = self.weights + offset;
            let mut product = cell * op.get_input(position)?.to_weights(op, cell)?.widen();
            if self.is_quantized {
                let cell_scale = 2.0_f32.powi(self.get_cell_exponent()?);
                product = product.scale(self.get_gate_multiplier(gate, position, cell_scale)?);
            }
            sum = self.saturate(sum + product);
        }
        if let Some(norms) = self.norms {
            let (coefficients, bias) =
                (op.get_input(norms + gate)?, op.get_node(self.weights + BIASES + gate)?);
            sum = match self.is_quantized {
                true => normalize_integers(sum, coefficients, bias)?,
                false => normalize_floats(sum)? * coefficients.node + bias,
            };
        }
        Ok(match (gate, self.is_quantized) {
            (CELL_GATE, true) => Q15.compute_tanh(sum, 3),
            (CELL_GATE, false) => activate(op, ACTIVATION, sum, output.tensor),
            (_, true) => Q15.compute_logistic(sum),
            (_, false) => sum.map(OpKind::Sigmoid),
        })
    }

    /// Clamps `x` to the magnitude in the option `field`, if that is positive. `x` is quantized
    /// like the input `position`.
    fn clip(&self, x: Node<'g>, field: Field, position: usize) -> Result<Node<'g>> {
        let mut bound = self.op.read_float(field);
        if self.is_quantized {
            let max = self.op.get_node(position)?.element().int_range().unwrap_or_default().1;
            bound = f64::from(bound as f32 / self.get_scale(position)?).trunc().min(max as f64);
        }
        Ok(if bound > 0.0 { x.clamp(-bound, bound) } else { x })
    }

    /// Returns the next output and cell state. `from_input` has the contribution of the input to
    /// each gate, along its first axis.
    fn run_step(
        &self,
        from_input: Node<'g>,
        output: Input<'g>,
        cell: Node<'g>,
    ) -> Result<Vec<Node<'g>>> {
        let first_gate = usize::from(!self.has_operand(INPUT_GATE));
        let compute_gate = |gate: usize, cell| {
            let part = from_input.slice(0, ((gate - first_gate) as i64).into(), 1.into());
            self.compute_gate(gate, part.reshape_axis(0, &[]).widen(), output, cell)
        };
        let (element, cell) = (cell.element(), cell.widen());
        let forget_gate = compute_gate(FORGET_GATE, cell)?;
        let input_gate = match first_gate {
            INPUT_GATE => compute_gate(INPUT_GATE, cell)?,
            _ => cell.create_scalar(if self.is_quantized { 32767.0 } else { 1.0 }) - forget_gate,
        };
        let (mut kept, mut added) =
            (forget_gate * cell, input_gate * compute_gate(CELL_GATE, cell)?);
        if self.is_quantized {
            kept = divide_by_power_of_two(kept, 15);
            added = divide_by_power_of_two(added, 30 + self.get_cell_exponent()?);
        }
        let cell = self.clip(self.saturate(kept + added), CELL_CLIP, self.states + 1)?;
        let next_output = self.compute_output(compute_gate(OUTPUT_GATE, cell)?, cell, output)?;
        Ok(vec![next_output, cell.cast(element)])
    }

    fn compute_output(&self, gate: Node<'g>, cell: Node<'g>, last: Input<'g>) -> Result<Node<'g>> {
        let (op, weights, element) =
            (self.op, self.weights + PROJECTION_WEIGHTS, last.node.element());
        let hidden = if self.is_quantized {
            let tensor = self.get_intermediate(HIDDEN_INTERMEDIATE)?;
            let scale = (2.0_f64.powi(-30) / tensor.get_scale()) as f32;
            let product = gate * Q15.compute_tanh(cell, 15 + self.get_cell_exponent()?);
            let node = product.rescale(
                0,
                &[Multiplier::new(scale.into())],
                element,
                tensor.get_zero_point(),
            );
            Input { node, tensor }
        } else {
            Input { node: gate * activate(op, ACTIVATION, cell, last.tensor), ..last }
        };
        if !self.has_operand(PROJECTION_WEIGHTS) {
            return Ok(hidden.node);
        }
        let bias = self.has_operand(PROJECTION_BIAS).then_some(self.weights + PROJECTION_BIAS);
        let mut output = project(op, hidden, weights, bias)?;
        if self.is_quantized {
            let scale = self.get_scale(weights)? * hidden.tensor.get_scale() as f32
                / self.get_scale(self.states)?;
            output = output.rescale(
                0,
                &[Multiplier::new(scale.into())],
                element,
                last.tensor.get_zero_point(),
            );
        }
        self.clip(output, PROJECTION_CLIP, self.states)
    }

    /// Returns the outputs for a `sequence` of the shape `[time, batch, features]`, and updates the
    /// states.
    fn run(&self, sequence: Node<'g>) -> Result<Node<'g>> {
        let (op, input) = (self.op, Input { node: sequence, ..self.op.get_input(0)? });
        sequence.check_rank(3)?;
        // The contributions of the input need no loop.
        let mut parts = Vec::new();
        for gate in usize::from(!self.has_operand(INPUT_GATE))..=OUTPUT_GATE {
            let bias = self.norms.is_none().then_some(self.weights + BIASES + gate);
            parts.push(self.saturate(self.project_to_gate(gate, input, 0, bias)?).insert_axis(1));
        }
        let (output, batch) =
            (op.get_input(self.states)?, Size::Static(sequence.get_static_size(1)?));
        let states = [output.node, op.get_node(self.states + 1)?]
            .map(|state| state.reshape(&[batch, multiply_sizes(&state.get_sizes()) / batch]));
        let results = op.graph.scan(op.graph.concat(&parts, 1), &states, &|carried| {
            self.run_step(carried[0], Input { node: carried[1], ..output }, carried[2])
        })?;
        op.write_state(self.states, results[1])?;
        op.write_state(self.states + 1, results[2])?;
        Ok(results[0])
    }
}

/// Gives each row a mean of 0 and a variance of 1.
fn normalize_floats(x: Node<'_>) -> Result<Node<'_>> {
    let weight = 1.0 / x.get_static_size(1)? as f64;
    let centered = x - x.apply_along(OpKind::ReduceSum, 1) * weight;
    let variance = (centered * centered).apply_along(OpKind::ReduceSum, 1) * weight;
    Ok(centered * (variance + 1e-8).map(OpKind::Rsqrt))
}

/// Normalizes each row with 10 fraction bits, and applies `coefficients` and `bias`.
fn normalize_integers<'g>(
    x: Node<'g>,
    coefficients: Input<'g>,
    bias: Node<'g>,
) -> Result<Node<'g>> {
    let (count, wide, scale) =
        (x.get_static_size(1)?, x.cast(Type::I64), coefficients.tensor.get_scale());
    let mean = (wide.apply_along(OpKind::ReduceSum, 1) * 1024).divide_truncating(count as f64);
    let mean_square = (wide * wide).apply_along(OpKind::ReduceSum, 1) * ((1 << 20) / count) as f64;
    let variance = (mean_square - mean * mean).divide_truncating(1 << 20).cast(Type::I32);
    let fallback = x.create_scalar(f64::from(10000.0 * scale as f32).trunc().max(1.0));
    let inverse = compute_inverse_sqrt(variance.less(1).select(fallback, variance));
    let normalized = multiply_by_scale((x << 10) - mean.cast(Type::I32), inverse);
    let weighted = divide_by_power_of_two(normalized * coefficients.node.widen() + bias, 10);
    Ok(saturate_to_i16(weighted.scale(Multiplier::new(scale * 4096.0))))
}

pub fn lower_lstm(op: &Operator<'_>) -> Result {
    ensure!(op.graph, !op.read_flag(IS_BASIC_KERNEL), "the BASIC kernel is not supported");
    let outputs = Lstm::new(op, 1, 18, Some(20))?.run(op.get_node(0)?.insert_axis(0))?;
    op.bind(outputs.reshape_axis(0, &[]))
}

pub fn lower_sequence_lstm(op: &Operator<'_>) -> Result {
    let is_time_major = op.read_flag(schema::sequence_lstm::TIME_MAJOR);
    let outputs = Lstm::new(op, 1, 18, Some(20))?
        .run(swap_unless_time_major(op.get_node(0)?, is_time_major))?;
    op.bind(swap_unless_time_major(outputs, is_time_major))
}

pub fn lower_bidirectional_lstm(op: &Operator<'_>) -> Result {
    use schema::bidirectional_lstm::{MERGE_OUTPUTS, TIME_MAJOR};
    const AUXILIARY_INPUT: usize = 39;
    ensure!(op.graph, !op.has_input(AUXILIARY_INPUT), "an auxiliary input is not supported");
    let is_time_major = op.read_flag_or_true(TIME_MAJOR);
    let sequence = swap_unless_time_major(op.get_node(0)?, is_time_major);
    let forward = Lstm::new(op, 1, 35, None)?.run(sequence)?;
    let backward = Lstm::new(op, 18, 37, None)?.run(sequence.apply_along(OpKind::Reverse, 0))?;
    let outputs = [forward, backward.apply_along(OpKind::Reverse, 0)]
        .map(|output| swap_unless_time_major(output, is_time_major));
    match op.read_flag(MERGE_OUTPUTS) {
        true => op.bind(op.graph.concat(&outputs, 2)),
        false => op.bind(outputs[0]).and(op.bind_at(1, outputs[1])),
    }
}
