//! Searches broadcast operands for the first element that violates a requirement.

use crate::reference::broadcast::BroadcastReader;
use crate::reference::requirements::bounds::OperandBounds;
use crate::types::number::{BLOCK_LENGTH, split_into_blocks};
use crate::types::{FaultDetail, MAX_RANK, Number, Violation};

/// The most operands that are broadcast together.
const MAX_ARITY: usize = 3;

/// One block of elements of each operand.
pub(super) type Blocks<N> = [[N; BLOCK_LENGTH]; MAX_ARITY];

/// Checks a number of leading elements of the blocks. An error has the index within the blocks.
type BlockCheck<'a, N> = &'a mut dyn FnMut(&Blocks<N>, usize) -> Result<(), (usize, Violation)>;

/// Calls `check` for each block of `operands`, whose shapes are aligned at their last dimension.
pub(super) fn scan_blocks<N: Number>(
    operands: &[OperandBounds],
    check: BlockCheck<N>,
) -> Result<(), FaultDetail> {
    let (mut sizes, mut rank) = ([1; MAX_RANK], 0);
    for operand in operands {
        rank = rank.max(operand.view.shape.len());
        let pairs = sizes.iter_mut().rev().zip(operand.view.shape.iter().rev());
        pairs.filter(|(size, _)| **size == 1).for_each(|(size, own_size)| *size = *own_size);
    }
    let shape = &sizes[MAX_RANK - rank..];
    let mut readers: [_; MAX_ARITY] =
        core::array::from_fn(|index| Some(BroadcastReader::new(operands.get(index)?.view, shape)));
    let mut blocks = [[N::default(); BLOCK_LENGTH]; MAX_ARITY];
    for (start, count) in split_into_blocks(shape.iter().product()) {
        for (reader, block) in readers.iter_mut().flatten().zip(&mut blocks) {
            reader.read(&mut block[..count]);
        }
        check(&blocks, count).map_err(|(index, violation)| FaultDetail::Unpredictable {
            element: start + index,
            violation,
        })?;
    }
    Ok(())
}
