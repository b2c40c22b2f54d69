//! Reductions along one axis.

use crate::reference::kernel::ReferenceKernel;
use crate::types::number::{BLOCK_LENGTH, split_into_blocks, with_number};
use crate::types::{FaultDetail, NanMode, Number, View, ViewMut};

/// What [`RefReduce`] computes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum RefReduction {
    /// `reduce_sum`. Integers wrap.
    Sum,
    /// `reduce_product`. Integers wrap.
    Product,
    /// `reduce_max`.
    Max,
    /// `reduce_min`.
    Min,
    /// `reduce_all`.
    All,
    /// `reduce_any`.
    Any,
}

impl_to_rust! { enum RefReduction { Sum, Product, Max, Min, All, Any } }

/// The `reduce_*` ops.
#[derive(Clone, Copy)]
pub struct RefReduce {
    /// How values are combined.
    pub reduction: RefReduction,
    /// The reduction axis.
    pub axis: usize,
    /// How a maximum or minimum treats NaN.
    pub nan_mode: NanMode,
}

impl_to_rust! { RefReduce { reduction, axis, nan_mode } }

impl ReferenceKernel for RefReduce {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        with_number!(operands[0].element, reduce(self, &operands[0], &mut results[0]));
        Ok(())
    }
}

fn reduce<N: Number>(op: &RefReduce, input: &View, result: &mut ViewMut) {
    let (element, nan_mode) = (input.element, op.nan_mode);
    let identity = match op.reduction {
        RefReduction::Product | RefReduction::All => N::ONE,
        _ => N::default(),
    };
    let step = |accumulator: N, value: N, index: usize| match op.reduction {
        _ if index == 0 => value,
        RefReduction::Sum => accumulator.add(value),
        RefReduction::Product => accumulator.mul(value),
        RefReduction::Max | RefReduction::Any => accumulator.maximum(value, element, nan_mode),
        RefReduction::Min | RefReduction::All => accumulator.minimum(value, element, nan_mode),
    };
    fold_axis(input, op.axis, result, identity, step, |accumulator| accumulator);
}

/// `argmax`: the first index of the maximum.
#[derive(Clone, Copy)]
pub struct RefArgMax {
    /// The reduction axis.
    pub axis: usize,
    /// Whether a NaN is greater than any number, or less.
    pub nan_mode: NanMode,
}

impl_to_rust! { RefArgMax { axis, nan_mode } }

impl ReferenceKernel for RefArgMax {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        let input = &operands[0];
        with_number!(input.element, find_extremum(self, false, input, &mut results[0]));
        Ok(())
    }
}

/// `argmin`: the first index of the minimum.
#[derive(Clone, Copy)]
pub struct RefArgMin(pub RefArgMax);

impl_to_rust!(RefArgMin(kernel));

impl ReferenceKernel for RefArgMin {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        let input = &operands[0];
        with_number!(input.element, find_extremum(&self.0, true, input, &mut results[0]));
        Ok(())
    }
}

fn find_extremum<N: Number>(op: &RefArgMax, is_minimum: bool, input: &View, result: &mut ViewMut) {
    let step = |(best, best_index): (N, usize), value: N, index: usize| {
        let (left, right) = if is_minimum { (best, value) } else { (value, best) };
        let is_better = left.is_greater(right, input.element)
            || value.is_selected_by_nan_mode(best, op.nan_mode);
        if index == 0 || is_better { (value, index) } else { (best, best_index) }
    };
    fold_axis(input, op.axis, result, (N::default(), 0), step, |(_, index)| index as i64);
}

/// Folds the values along `axis` in order. `step` takes the state, a value and its index.
fn fold_axis<N: Number, State: Copy, O: Number>(
    input: &View,
    axis: usize,
    result: &mut ViewMut,
    initial: State,
    step: impl Fn(State, N, usize) -> State,
    finalize: impl Fn(State) -> O,
) {
    let outer_size: usize = input.shape[..axis].iter().product();
    let length = input.shape[axis];
    let inner_size: usize = input.shape[axis + 1..].iter().product();
    let (mut states, mut values) = ([initial; BLOCK_LENGTH], [N::default(); BLOCK_LENGTH]);
    let mut outputs = [O::default(); BLOCK_LENGTH];
    let rows_per_block = (BLOCK_LENGTH / inner_size.max(1)).max(1);
    for outer_index in 0..outer_size {
        for (column, width) in split_into_blocks(inner_size) {
            let states = &mut states[..width];
            states.fill(initial);
            for index in (0..length).step_by(rows_per_block) {
                let values = &mut values[..rows_per_block.min(length - index) * width];
                input.load((outer_index * length + index) * inner_size + column, values);
                if let [state] = states {
                    let steps = values.iter().zip(index..);
                    *state = steps.fold(*state, |state, (value, index)| step(state, *value, index));
                } else {
                    for (row, index) in values.chunks(width).zip(index..) {
                        for (state, value) in states.iter_mut().zip(row) {
                            *state = step(*state, *value, index);
                        }
                    }
                }
            }
            outputs.iter_mut().zip(states).for_each(|(output, state)| *output = finalize(*state));
            result.store(outer_index * inner_size + column, &outputs[..width]);
        }
    }
}
