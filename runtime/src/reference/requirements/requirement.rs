//! The requirements of one op, and the kernel that checks them.

use crate::reference::kernel::ReferenceKernel;
use crate::reference::requirements::accumulation::AccumulationRequirement;
use crate::reference::requirements::bounds::OperandBounds;
use crate::reference::requirements::elementwise::ElementwiseRequirement;
use crate::reference::requirements::interval::Interval;
use crate::reference::requirements::scan::{Blocks, scan_blocks};
use crate::types::{CheckedQuantity, FaultDetail, View, ViewMut, Violation};

/// The most operands of an op that has a requirement.
const MAX_OPERANDS: usize = 5;

/// The conditions under which the specification defines the result of an op.
///
/// As a kernel it computes nothing, and fails with [`FaultDetail::Unpredictable`] at the first element that
/// violates them. Its only result is [`Requirement::scratch_bytes`] of scratch memory, if that is not 0.
#[derive(Clone, Copy)]
pub enum Requirement {
    /// Takes the operands of an elementwise op.
    Elementwise(ElementwiseRequirement),
    /// Takes the operands of a convolution, a matrix product, a pool or a sum.
    Accumulation(AccumulationRequirement),
    /// Takes the indices of a `gather` or a `scatter`.
    Indices {
        /// The size of the indexed dimension.
        size: usize,
        /// Whether the indices of each batch must differ.
        are_unique: bool,
    },
    /// Takes the operands of `pow`.
    Power,
    /// Takes a flag, which is 0 until a variable is written.
    VariableWritten,
}

impl_to_rust! {
    enum Requirement {
        Elementwise(requirement), Accumulation(requirement), Indices { size, are_unique }, Power,
        VariableWritten,
    }
}

impl Requirement {
    /// Returns the range of the op's result before it wraps, if all values within `operands` meet the
    /// requirement.
    pub fn prove(&self, operands: &[OperandBounds]) -> Option<Interval> {
        let is_proven = match *self {
            Self::Elementwise(ref requirement) => return requirement.prove(operands),
            Self::Accumulation(ref requirement) => return requirement.prove(operands),
            Self::Indices { size, are_unique } => {
                require_index(operands[0].range, size).is_ok()
                    && (!are_unique || operands[0].channel_count() == 1)
            }
            Self::Power => false,
            Self::VariableWritten => operands[0].range.min > 0,
        };
        is_proven.then_some(Interval::UNBOUNDED)
    }

    /// The size of the result that the kernel needs as scratch memory.
    pub fn scratch_bytes(&self) -> usize {
        if let Self::Indices { size, are_unique: true } = *self { size.div_ceil(8) } else { 0 }
    }

    /// Finds the first violation in `operands`, which all have data.
    pub fn check(&self, operands: &[OperandBounds], scratch: &mut [u8]) -> Result<(), FaultDetail> {
        match *self {
            _ if self.prove(operands).is_some() => Ok(()),
            Self::Elementwise(ref requirement) => requirement.check_elements(operands),
            Self::Accumulation(ref requirement) => requirement.check_elements(operands),
            Self::Indices { size, .. } => check_indices(&operands[0], size, scratch),
            Self::Power => scan_blocks(operands, &mut check_powers),
            Self::VariableWritten => Err(FaultDetail::Unpredictable {
                element: 0,
                violation: Violation::UninitializedVariable,
            }),
        }
    }
}

impl ReferenceKernel for Requirement {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        let mut bounds = [OperandBounds::measure(operands[0]); MAX_OPERANDS];
        for (bounds, &view) in bounds.iter_mut().zip(operands).skip(1) {
            *bounds = OperandBounds::measure(view);
        }
        let scratch = results.first_mut().map(|result| &mut *result.bytes);
        self.check(&bounds[..operands.len()], scratch.unwrap_or_default())
    }
}

fn require_index(index: Interval, size: usize) -> Result<Interval, Violation> {
    index.require_within(Interval::new(0, size as i128 - 1), CheckedQuantity::Index)
}

/// `written_rows` has a bit for each of `size` rows if the indices must be unique, and is otherwise empty.
fn check_indices(
    indices: &OperandBounds,
    size: usize,
    written_rows: &mut [u8],
) -> Result<(), FaultDetail> {
    for element in 0..indices.view.count() {
        if element % indices.channel_count() == 0 {
            written_rows.fill(0);
        }
        let locate = |violation| FaultDetail::Unpredictable { element, violation };
        let row = require_index(indices.read_element(element), size).map_err(locate)?.min as usize;
        if let Some(bits) = written_rows.get_mut(row / 8) {
            if *bits >> (row % 8) & 1 != 0 {
                return Err(locate(Violation::RepeatedIndex { index: row as i64 }));
            }
            *bits |= 1 << (row % 8);
        }
    }
    Ok(())
}

fn check_powers(blocks: &Blocks<f64>, count: usize) -> Result<(), (usize, Violation)> {
    for (index, (&base, &exponent)) in blocks[0].iter().zip(&blocks[1]).enumerate().take(count) {
        let is_finite = base.is_finite() & exponent.is_finite();
        if !(is_finite & (base >= 0.0) & ((base > 0.0) | (exponent > 0.0))) {
            let (base_bits, exponent_bits) = (base.to_bits(), exponent.to_bits());
            return Err((index, Violation::PowerDomain { base_bits, exponent_bits }));
        }
    }
    Ok(())
}
