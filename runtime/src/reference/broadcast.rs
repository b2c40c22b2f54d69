//! The loop that all elementwise kernels share.

use crate::types::number::{BLOCK_LENGTH, split_into_blocks};
use crate::types::{FaultDetail, MAX_RANK, Number, View, ViewMut};

#[derive(Clone, Copy, Default)]
struct LoopCounter {
    size: usize,
    stride: usize,
    index: usize,
}

/// Reads an operand in the order of the result that it is broadcast to.
pub(crate) struct BroadcastReader<'a> {
    operand: View<'a>,
    /// Innermost first. Adjacent dimensions are merged if both are broadcast, or neither is.
    counters: [LoopCounter; MAX_RANK],
    offset: usize,
}

impl<'a> BroadcastReader<'a> {
    pub fn new(operand: View<'a>, shape: &[usize]) -> Self {
        let mut counters = [LoopCounter::default(); MAX_RANK];
        counters[0].size = 1;
        let (mut last, mut stride) = (0, 1);
        let operand_sizes = operand.shape.iter().rev().chain(core::iter::repeat(&1));
        for (&size, &operand_size) in
            shape.iter().rev().zip(operand_sizes).filter(|(size, _)| **size != 1)
        {
            if counters[last].size > 1 && (counters[last].stride == 0) == (operand_size == 1) {
                counters[last].size *= size;
            } else {
                last += usize::from(counters[last].size > 1);
                counters[last] = LoopCounter {
                    size,
                    stride: if operand_size == 1 { 0 } else { stride },
                    index: 0,
                };
            }
            stride *= operand_size;
        }
        Self { operand, counters, offset: 0 }
    }

    pub fn read<N: Number>(&mut self, mut values: &mut [N]) {
        while !values.is_empty() {
            let LoopCounter { size, stride, index } = self.counters[0];
            let mut step_count = values.len().min(size - index);
            let (segment, remaining) = values.split_at_mut(step_count);
            if stride == 0 {
                segment.fill(self.operand.get(self.offset));
            } else {
                self.operand.load(self.offset, segment);
            }
            values = remaining;
            for counter in &mut self.counters {
                counter.index += step_count;
                self.offset += step_count * counter.stride;
                if counter.index != counter.size {
                    break;
                }
                self.offset -= counter.size * counter.stride;
                (counter.index, step_count) = (0, 1);
            }
        }
    }
}

type BlockFunction<'a, I, O> =
    &'a dyn Fn(&[[I; BLOCK_LENGTH]; 3], &mut [O]) -> Result<(), FaultDetail>;

fn map_blocks<I: Number, O: Number>(
    operands: &[View],
    result: &mut ViewMut,
    function: BlockFunction<I, O>,
) -> Result<(), FaultDetail> {
    if result.bytes.is_empty() {
        return Ok(());
    }
    let mut readers =
        [0, 1, 2].map(|index| Some(BroadcastReader::new(*operands.get(index)?, result.shape)));
    let (mut inputs, mut outputs) =
        ([[I::default(); BLOCK_LENGTH]; 3], [O::default(); BLOCK_LENGTH]);
    for (start, count) in split_into_blocks(result.view().count()) {
        for (reader, input) in readers.iter_mut().flatten().zip(&mut inputs) {
            reader.read(&mut input[..count]);
        }
        function(&inputs, &mut outputs[..count])?;
        result.store(start, &outputs[..count]);
    }
    Ok(())
}

/// Fills `result` with `function` of the first `ARITY` operands, which are at most three. Shapes
/// are aligned at their last dimension.
pub(crate) fn try_map<I: Number, O: Number, const ARITY: usize>(
    operands: &[View],
    result: &mut ViewMut,
    function: impl Fn([I; ARITY]) -> Result<O, FaultDetail>,
) -> Result<(), FaultDetail> {
    map_blocks(&operands[..ARITY], result, &|inputs, outputs: &mut [O]| {
        for (lane, output) in outputs.iter_mut().enumerate().take(BLOCK_LENGTH) {
            *output = function(core::array::from_fn(|operand| inputs[operand][lane]))?;
        }
        Ok(())
    })
}

/// As [`try_map`], for an infallible function.
pub(crate) fn map<I: Number, O: Number, const ARITY: usize>(
    operands: &[View],
    result: &mut ViewMut,
    function: impl Fn([I; ARITY]) -> O,
) -> Result<(), FaultDetail> {
    try_map(operands, result, |values| Ok(function(values)))
}
