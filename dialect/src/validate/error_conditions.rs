//! The specification's `ERROR_IF` conditions that the verifier does not check.

use foldhash::HashSet;

use super::OpValidator;
use crate::ops::rules::get_operand_name;
use crate::{Block, DYNAMIC, Name, Op, OpKind, RoundingMode, Type, Value};

/// The exclusive upper bound on the height and width of `resize`.
const RESIZE_SIZE_LIMIT: i64 = 1 << 14;
const MAX_RESIZE_NUMERATOR: i64 = 1 << 11;
/// The maximum downscaling factor of `resize`, and the maximum number of pixels that it crops.
const MAX_RESIZE_RATIO: i64 = 16;

impl OpValidator<'_, '_> {
    pub(super) fn check_error_conditions(&mut self) {
        let previous_count = self.violations.len();
        match self.op.kind() {
            OpKind::CondIf | OpKind::WhileLoop => self.check_isolation(),
            OpKind::ConcatShape if self.op.operands().any(|shape| shape.ty() == Type::Shape(0)) => {
                self.report("cannot concatenate a shape of rank 0");
            }
            OpKind::Mul => self.check_mul(),
            OpKind::Rescale => self.check_rescale(),
            OpKind::Resize => self.check_resize(),
            OpKind::Scatter => self.check_scatter(),
            OpKind::Pad => self.check_minimum(1, 0),
            _ if self.is_draft() => {}
            OpKind::MatMul => self.violations.extend(self.op.check_matmul_of_1_0().err()),
            OpKind::Reshape | OpKind::Tile => self.check_minimum(1, 1),
            OpKind::Slice => {
                self.check_minimum(1, 0);
                self.check_minimum(2, 1);
            }
            _ => {}
        }
        // Skip the shape rules if they would repeat an error that is already reported.
        if self.violations.len() == previous_count {
            self.violations.extend(self.op.check_spec().err());
        }
    }

    /// Releases before TOSA 1.0 broadcast operands of unequal rank, so the verifier accepts them.
    pub(super) fn check_equal_ranks(&mut self) {
        let op = self.op;
        let data = op.operands().take(op.def().data_operands).enumerate();
        let mut ranks = data.filter_map(|(operand, value)| Some((operand, value.rank()?)));
        if let Some((_, first)) = ranks.next()
            && let Some((operand, rank)) = ranks.find(|&(_, rank)| rank != first)
        {
            let advice = "`tosa-opt --tosa-make-broadcastable` equalizes them";
            self.report_operand(
                operand,
                format!("has operands of ranks {first} and {rank}; {advice}"),
            );
        }
    }

    /// Checks that a variable is read and written with exactly its declared type.
    pub(super) fn check_variable(&mut self) {
        let op = self.op;
        if matches!(op.kind(), OpKind::VariableRead | OpKind::VariableWrite)
            && let Some(declared) = op.variable().map(Op::variable_type)
            && let Some(value) =
                op.operands().chain(op.results()).find(|value| value.ty() != declared)
        {
            self.report(format_args!("uses a variable of type {declared} as {}", value.ty()));
        }
    }

    fn check_isolation(&mut self) {
        for (name, block) in self.op.def().regions.iter().zip(self.op.blocks()) {
            if let Some(user) = find_outer_value_user(block) {
                let error =
                    self.op.error(format_args!("must pass in the outer values that '{name}' uses"));
                self.violations.push(error.with_note(user.location().offset, "this op uses one"));
            }
        }
    }

    /// Checks a shape operand against `min`. MLIR allows -1 for an inferred size; TOSA does not.
    fn check_minimum(&mut self, operand: usize, min: i64) {
        let values = self.op.operand(operand).constant_ints().unwrap_or_default();
        if let Some(value) = values.iter().find(|&&value| value < min) {
            let name = get_operand_name(self.op, operand);
            self.report_operand(
                operand,
                format!("needs '{name}' to be at least {min}, not {value}"),
            );
        }
    }

    fn check_mul(&mut self) {
        let (element, shift) = (self.op.operand(0).storage(), self.op.operand(2).constant_ints());
        let max = if element.is_int() && element.bit_width() == Some(32) { 63 } else { 0 };
        if let Some(shift) = shift.iter().flatten().find(|shift| !(0..=max).contains(*shift)) {
            self.report_operand(
                2,
                format!("needs a shift in 0..={max} for {element}, not {shift}"),
            );
        }
    }

    fn check_rescale(&mut self) {
        let op = self.op;
        let [input, output] = [op.operand(0), op.result(0)].map(|value| value.storage());
        let is_wide = |ty: Type| matches!(ty.bit_width(), Some(32 | 48));
        let (from_unsigned, to_unsigned) =
            (op.bool_attr(Name::InputUnsigned), op.bool_attr(Name::OutputUnsigned));
        if op.bool_attr(Name::Scale32) && input.bit_width() == Some(48) {
            self.report("cannot scale 48 bits by a 32-bit multiplier");
        }
        if !op.bool_attr(Name::Scale32) && op.rounding_mode() == RoundingMode::Double {
            self.report("needs 'scale32' for DOUBLE_ROUND");
        }
        if from_unsigned && to_unsigned {
            self.report("cannot have both an unsigned input and an unsigned output");
        }
        if (from_unsigned || to_unsigned) && (is_wide(input) || is_wide(output)) {
            self.report(format_args!("cannot have an unsigned side from {input} to {output}"));
        }
    }

    fn check_resize(&mut self) {
        let op = self.op;
        let [Some(scale), Some(offset), Some(border)] =
            [1, 2, 3].map(|operand| op.operand(operand).constant_ints())
        else {
            return self.report("needs a constant scale, offset and border");
        };
        for (axis, side) in ["height", "width"].into_iter().enumerate() {
            let (input, output) = (op.operand(0).dim(axis + 1), op.result(0).dim(axis + 1));
            let (numerator, denominator) = (scale[2 * axis], scale[2 * axis + 1]);
            let (unit, span) =
                (numerator.max(0), numerator.max(0).saturating_mul(MAX_RESIZE_RATIO));
            let previous_count = self.violations.len();
            for (description, value, range) in [
                ("size", input.max(output).max(1), 1..RESIZE_SIZE_LIMIT),
                ("scale numerator", numerator, 1..MAX_RESIZE_NUMERATOR + 1),
                ("scale denominator", denominator, 1..span),
                ("offset", offset[axis], -unit..span),
                ("border", border[axis], -span..unit),
            ] {
                if !range.contains(&value) {
                    self.report(format_args!(
                        "needs the {side}'s {description} in {range:?}, not {value}"
                    ));
                }
            }
            // The verifier lets an input of size 1 broadcast to any size.
            if self.violations.len() == previous_count && input != DYNAMIC {
                let sample_span = (input - 1) * numerator - offset[axis] + border[axis];
                let size = sample_span / denominator + 1;
                if sample_span % denominator != 0 {
                    self.report(format_args!(
                        "has a {side} that is not whole: {sample_span}/{denominator} + 1"
                    ));
                } else if output != DYNAMIC && output != size {
                    self.report(format_args!("gives a {side} of {size}, not {output}"));
                }
            }
        }
    }

    fn check_scatter(&mut self) {
        let indices = self.op.operand(1);
        let (Some(constant), Ok(width @ 1..)) =
            (indices.constant(), usize::try_from(indices.dim(1)))
        else {
            return;
        };
        let repeated = match constant.splat_int() {
            Some(index) => (width > 1).then_some(index),
            None => constant.to_ints().unwrap_or_default().chunks_mut(width).find_map(|batch| {
                batch.sort_unstable();
                batch.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0])
            }),
        };
        if let Some(index) = repeated {
            self.report_operand(1, format_args!("writes the row {index} more than once"));
        }
    }
}

/// Returns the first op within `block` that uses a value defined outside `block`.
fn find_outer_value_user(block: Block<'_>) -> Option<Op<'_>> {
    let mut inner_blocks = HashSet::from_iter([block.id()]);
    block.ops().flat_map(Op::walk).find(|op| {
        inner_blocks.extend(op.blocks().map(Block::id));
        let is_inner = |value: Value<'_>| {
            value.block().is_some_and(|block| inner_blocks.contains(&block.id()))
        };
        !op.operands().all(is_inner)
    })
}
