//! The requirements of elementwise integer ops.

use crate::reference::binary::shift_right_rounding;
use crate::reference::quantized::{MAX_SCALE_SHIFT, RefRescale, apply_scale};
use crate::reference::requirements::bounds::OperandBounds;
use crate::reference::requirements::interval::Interval;
use crate::reference::requirements::scan::{Blocks, scan_blocks};
use crate::types::{
    CheckedOperation, CheckedQuantity, ElementType, FaultDetail, RoundingMode, Violation,
};

/// The range of a result. The values of a violation are exact if each operand's range is a single value.
type Outcome = Result<Interval, Violation>;

/// The op of an [`ElementwiseRequirement`].
#[derive(Clone, Copy)]
pub enum ElementwiseRule {
    /// `add`.
    Add,
    /// `sub`.
    Sub,
    /// `mul`, also of floats, whose shift must be 0.
    Mul,
    /// `intdiv`.
    IntDiv,
    /// `abs`.
    Abs,
    /// `negate`.
    Negate,
    /// `logical_left_shift`.
    LeftShift,
    /// `logical_right_shift`.
    LogicalRightShift,
    /// `arithmetic_right_shift`, with or without `round`.
    ArithmeticRightShift,
    /// `table`.
    Table,
    /// `rescale`.
    Rescale(RefRescale),
    /// `apply_scale`.
    ApplyScale(RoundingMode),
    /// `div_ceil_shape`, `div_floor_shape` and `mod_shape`.
    ShapeDivision,
    /// `exp2_shape`.
    ShapeExp2,
    /// `log2_ceil_shape` and `log2_floor_shape`.
    ShapeLog2,
}

impl_to_rust! {
    enum ElementwiseRule {
        Add, Sub, Mul, IntDiv, Abs, Negate, LeftShift, LogicalRightShift, ArithmeticRightShift, Table,
        Rescale(kernel), ApplyScale(rounding_mode), ShapeDivision, ShapeExp2, ShapeLog2,
    }
}

/// The conditions on each element of an op.
#[derive(Clone, Copy)]
pub struct ElementwiseRequirement {
    /// The op.
    pub rule: ElementwiseRule,
    /// The element type of its result.
    pub result: ElementType,
}

impl_to_rust! { ElementwiseRequirement { rule, result } }

impl ElementwiseRequirement {
    /// Tries the ranges of whole operands, and then, for a per-channel `rescale`, those of each channel.
    pub(super) fn prove(&self, operands: &[OperandBounds]) -> Option<Interval> {
        self.evaluate(operands).ok().or_else(|| {
            let is_per_channel =
                matches!(self.rule, ElementwiseRule::Rescale(_)) && operands[2].view.count() > 1;
            let prove_channel = |channel| {
                let get_range = |index: usize| operands[index].compute_channel_range(channel);
                self.evaluate_with(operands, &get_range).ok()
            };
            let first = is_per_channel.then(|| prove_channel(0))??;
            (1..operands[2].view.count())
                .try_fold(first, |range, channel| Some(range.join(prove_channel(channel)?)))
        })
    }

    /// Tries the ranges of each block, and then its elements.
    pub(super) fn check_elements(&self, operands: &[OperandBounds]) -> Result<(), FaultDetail> {
        let widen =
            |operand: usize, value| Interval::point(operands[operand].view.element.widen(value));
        let mut check_block = |blocks: &Blocks<i64>, count: usize| {
            let get_block_range = |operand: usize| {
                let values = blocks[operand][..count].iter().map(|&value| widen(operand, value));
                values.fold(widen(operand, blocks[operand][0]), Interval::join)
            };
            if self.evaluate_with(operands, &get_block_range).is_err() {
                (0..count).try_for_each(|index| {
                    self.evaluate_with(operands, &|operand| widen(operand, blocks[operand][index]))
                        .map(drop)
                        .map_err(|violation| (index, violation))
                })?;
            }
            Ok(())
        };
        scan_blocks(&operands[..self.count_broadcast_operands()], &mut check_block)
    }

    /// The number of leading operands that are broadcast to the result. The others are parameters.
    fn count_broadcast_operands(&self) -> usize {
        match self.rule {
            ElementwiseRule::Abs
            | ElementwiseRule::Negate
            | ElementwiseRule::Table
            | ElementwiseRule::ShapeExp2
            | ElementwiseRule::ShapeLog2 => 1,
            ElementwiseRule::Rescale(_) | ElementwiseRule::ApplyScale(_) => 3,
            _ => 2,
        }
    }

    fn evaluate(&self, operands: &[OperandBounds]) -> Outcome {
        self.evaluate_with(operands, &|index| operands[index].range)
    }

    /// Evaluates the op with the ranges of `get_range` for the broadcast operands.
    fn evaluate_with(
        &self,
        operands: &[OperandBounds],
        get_range: &dyn Fn(usize) -> Interval,
    ) -> Outcome {
        let (x, element, result) = (get_range(0), operands[0].view.element, self.result);
        let get_amount = || require_shift(get_range(1), 0, element.bits() - 1);
        let require_shape = |operand, min, max: i64| {
            let limits = Interval::new(min, max.into());
            get_range(operand).require_within(limits, CheckedQuantity::ShapeValue)?;
            Ok(Interval::UNBOUNDED)
        };
        match self.rule {
            ElementwiseRule::Add => add(x, get_range(1), result),
            ElementwiseRule::Sub => subtract(x, get_range(1), result),
            ElementwiseRule::Mul => {
                let max_shift = if element == ElementType::I32 { 63 } else { 0 };
                multiply(x, get_range(1), require_shift(operands[2].range, 0, max_shift)?, result)
            }
            ElementwiseRule::IntDiv => divide(x, get_range(1), result),
            ElementwiseRule::Abs => {
                let negated = subtract(Interval::ZERO, x, result)?;
                Ok(Interval::new(0, x.max.max(negated.max)))
            }
            ElementwiseRule::Negate => {
                let accumulator = widen_to_32_bits(element);
                let centered = subtract(x, operands[1].as_zero_point(element), accumulator)?;
                let negated = subtract(Interval::ZERO, centered, accumulator)?;
                let sum = add(negated, operands[2].as_zero_point(element), accumulator)?;
                Ok(if element == accumulator {
                    sum
                } else {
                    sum.saturate(Interval::of_type(element))
                })
            }
            ElementwiseRule::LeftShift => Ok(x.combine(get_amount()?, |x, amount| x << amount)),
            ElementwiseRule::LogicalRightShift => {
                let amount = get_amount()?;
                // `i48` has no unsigned counterpart.
                let bits = if x.min < 0 { Interval::new(0, (1 << element.bits()) - 1) } else { x };
                Ok(bits.combine(amount, |bits, amount| bits >> amount))
            }
            ElementwiseRule::ArithmeticRightShift => {
                let amount = get_amount()?;
                let rounded = x.combine(amount, |x, amount| shift_right_rounding(x, amount as u32));
                Ok(rounded.join(x.combine(amount, |x, amount| x >> amount)))
            }
            ElementwiseRule::Table => look_up(x, element, &operands[1]),
            ElementwiseRule::Rescale(kernel) => {
                let input = operands[0].view.unsigned_if(kernel.input_unsigned).element;
                let output = if kernel.output_unsigned { result.unsigned() } else { result };
                let centered = x.wrap(input) - operands[3].as_zero_point(input);
                let is_32_bit = operands[1].view.element.bits() > 16;
                let accumulator = widen_to_32_bits(output);
                let ranges = [centered, get_range(1), get_range(2)];
                let scaled = scale(ranges, kernel.rounding_mode, is_32_bit, accumulator)?;
                let sum = add(scaled, operands[4].as_zero_point(output), accumulator)?;
                Ok(sum.saturate(Interval::of_type(output)))
            }
            ElementwiseRule::ApplyScale(rounding_mode) => {
                scale([x, get_range(1), get_range(2)], rounding_mode, element.bits() <= 32, result)
            }
            ElementwiseRule::ShapeDivision => {
                require_shape(0, 0, i64::MAX).and(require_shape(1, 1, i64::MAX))
            }
            ElementwiseRule::ShapeExp2 => require_shape(0, 0, 62),
            ElementwiseRule::ShapeLog2 => require_shape(0, 1, i64::MAX),
        }
    }
}

/// The type in which the specification computes a result of type `element`.
fn widen_to_32_bits(element: ElementType) -> ElementType {
    if element.bits() < 32 { ElementType::I32 } else { element }
}

fn require_shift(amount: Interval, min: u32, max: u32) -> Outcome {
    amount.require_within(Interval::new(min.into(), max.into()), CheckedQuantity::Shift)
}

/// `apply_add_s`.
fn add(left: Interval, right: Interval, result: ElementType) -> Outcome {
    (left + right).require_fit(result, CheckedOperation::Add, [left, right])
}

/// `apply_sub_s`.
fn subtract(left: Interval, right: Interval, result: ElementType) -> Outcome {
    (left - right).require_fit(result, CheckedOperation::Subtract, [left, right])
}

/// Without a shift, the result is the low bits of the product.
fn multiply(left: Interval, right: Interval, shift: Interval, result: ElementType) -> Outcome {
    if shift == Interval::ZERO {
        return Ok(left * right);
    }
    (left * right)
        .combine(shift, |product, shift| shift_right_rounding(product, shift as u32))
        .require_fit(result, CheckedOperation::Scale { shift: shift.min as u8 }, [left, right])
}

fn divide(dividend: Interval, divisor: Interval, result: ElementType) -> Outcome {
    if divisor.contains(Interval::ZERO) {
        return Err(Violation::DivisionByZero { dividend: dividend.min as i64 });
    }
    let quotient = dividend.combine(divisor, |dividend, divisor| dividend / divisor);
    quotient.require_fit(result, CheckedOperation::Divide, [dividend, divisor])
}

/// `apply_scale_32` if `is_32_bit`, and otherwise `apply_scale_16`.
fn scale(
    [value, multiplier, shift]: [Interval; 3],
    rounding_mode: RoundingMode,
    is_32_bit: bool,
    result: ElementType,
) -> Outcome {
    multiplier.require_within(Interval::new(0, i32::MAX.into()), CheckedQuantity::Multiplier)?;
    require_shift(shift, 2, MAX_SCALE_SHIFT as u32)?;
    let limit = 1 << if is_32_bit { shift.min - 1 } else { 63 };
    value.require_within(Interval::new(-limit, limit - 1), CheckedQuantity::ScaleInput)?;
    let apply = |value: i128, maximizes_magnitude: bool| {
        let (multiplier, shift) = match maximizes_magnitude {
            true => (multiplier.max, shift.min),
            false => (multiplier.min, shift.max),
        };
        apply_scale([value, multiplier, shift].map(|value| value as i64), rounding_mode)
    };
    // Double rounding starts at a shift of 32, so the result is monotonic in the shift only to within 1.
    let margin = i128::from(shift.min != shift.max);
    let (min, max) = (apply(value.min, value.min < 0), apply(value.max, value.max >= 0));
    let operation = CheckedOperation::Scale { shift: shift.min as u8 };
    Interval::new(min - margin, max + margin).require_fit(result, operation, [value, multiplier])
}

/// `table` of values `x` of type `element`. Only the slopes that `x` reaches must fit `i16`.
fn look_up(x: Interval, element: ElementType, table: &OperandBounds) -> Outcome {
    let expected_length = Interval::point(if element.bits() == 8 { 256 } else { 513 });
    Interval::point(table.channel_count() as i128)
        .require_within(expected_length, CheckedQuantity::TableLength)?;
    if element.bits() != 16 {
        return Ok(table.range);
    }
    let require_slope = |slope: Interval| {
        slope.require_within(Interval::of_type(ElementType::I16), CheckedQuantity::TableSlope)
    };
    if table.has_data() {
        let get_index = |x: i128| (x - element.range().0) as usize >> 7;
        for index in get_index(x.min)..=get_index(x.max) {
            require_slope(table.read_element(index + 1) - table.read_element(index))?;
        }
    } else {
        let width = table.range.max.saturating_sub(table.range.min);
        require_slope(Interval::new(-width, width))?;
    }
    Ok(table.range * Interval::point(128))
}
