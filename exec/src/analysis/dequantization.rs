//! Recognizes constants of the form `(cast(elements) - zero_point) * scale`, through any views.

use super::constant::ConstantView;
use super::index_map::IndexMap;
use super::layout::Layout;
use super::ops::get_spec;
use crate::collect::CollectVec;
use tosa_dialect::{Op, OpKind};
use tosa_runtime::types::ElementType::{self, Bf16, F16, F32, I8, I16, I32, I64};

/// The largest magnitude up to which `bf16`, and so each type of 16 bits or more, has all integers.
pub(super) const MAX_EXACT_INTEGER: f32 = 256.0;

/// The constants from which the weights of a matrix are computed.
pub(super) struct Dequantization<'m> {
    /// A view of a constant op.
    pub stored: ConstantView<'m>,
    /// The index of each weight in the result of that op.
    pub indices: IndexMap,
    scale: Option<Operand<'m>>,
    zero_point: Option<Operand<'m>>,
}

/// A number for each channel and row.
pub(super) struct GroupParams {
    pub values: Vec<f32>,
    pub indices: IndexMap,
}

/// The constant operand of a `mul`, an `add` or a `sub`.
struct Operand<'m> {
    op: Op<'m>,
    constant: ConstantView<'m>,
    /// Row-major indices of `constant`.
    indices: IndexMap,
}

impl<'m> Dequantization<'m> {
    /// Follows the weights at the row-major `indices` of `view` back to a constant op.
    pub fn trace(mut view: ConstantView<'m>, indices: IndexMap) -> Option<Self> {
        let mut indices = indices.apply_layout(&view.layout)?;
        let (mut scale, mut zero_point) = (None, None);
        while let Some((op, operands)) = view.get_deferred_op() {
            let is_weights = |operand: &ConstantView<'_>| {
                operand.get_deferred_op().is_some()
                    && operand.layout.shape == get_spec(op.result(0)).shape
            };
            let input = match op.kind() {
                OpKind::Reshape => 0,
                OpKind::Cast if is_exact_cast(operands[0].element, view.element) => 0,
                OpKind::Cast => return None,
                _ if zero_point.is_some() => return None,
                kind => {
                    let input = operands[..2].iter().position(is_weights)?;
                    let slot = match kind {
                        OpKind::Mul if scale.is_none() => &mut scale,
                        OpKind::Add => &mut zero_point,
                        OpKind::Sub if input == 0 => &mut zero_point,
                        _ => return None,
                    };
                    let constant = operands[1 - input].clone();
                    let broadcast = Layout::dense(&constant.layout.shape, 1)
                        .broadcast(&operands[input].layout.shape);
                    *slot =
                        Some(Operand { op, indices: indices.apply_layout(&broadcast)?, constant });
                    input
                }
            };
            view = operands[input].clone();
            indices = indices.apply_layout(&view.layout)?;
        }
        Some(Self { stored: view, indices, scale, zero_point })
    }

    pub fn has_arithmetic(&self) -> bool {
        self.scale.is_some() || self.zero_point.is_some()
    }

    /// Returns the type to which the product with a scale is rounded.
    pub fn get_product(&self) -> ElementType {
        self.scale.as_ref().map_or(F32, |scale| scale.constant.element)
    }

    /// Returns the largest size of groups of rows that each have one scale and one zero point.
    pub fn find_group_rows(&self) -> usize {
        let mut divisor = 0;
        for Operand { indices: IndexMap { rows, .. }, .. } in
            self.scale.iter().chain(&self.zero_point)
        {
            for mut boundary in (1..rows.len()).filter(|&row| rows[row] != rows[row - 1]) {
                while divisor > 0 {
                    (boundary, divisor) = (divisor, boundary % divisor);
                }
                divisor = boundary;
            }
        }
        if divisor == 0 { self.indices.rows.len() } else { divisor }
    }

    /// Reads the scales, and the zero points of the unsigned form of the elements unless all are 0.
    /// Returns `None` if they cannot be read, or if arithmetic in `f32` would give other weights.
    pub fn read_params(&self) -> Option<[Option<GroupParams>; 2]> {
        let read = |operand: &Option<Operand<'_>>| {
            operand.as_ref().map_or(Some(None), |operand| operand.read().map(Some))
        };
        let (scales, mut zero_points) = (read(&self.scale)?, read(&self.zero_point)?);
        zero_points.take_if(|params| params.values.iter().all(|&value| value == 0.0));
        for (operand, params) in self.zero_point.iter().zip(&mut zero_points) {
            for value in &mut params.values {
                *value = operand.convert_zero_point(*value, self.stored.element)?;
            }
        }
        Some([scales, zero_points])
    }
}

impl Operand<'_> {
    fn read(&self) -> Option<GroupParams> {
        let values = self.constant.read_numbers::<f64>().ok()?;
        let values = values.into_iter().map(|value| value as f32).collect_vec();
        Some(GroupParams { values, indices: self.indices.clone() })
    }

    /// Returns the number to subtract, in `f32`, from the unsigned form of `stored` elements in place of
    /// this operand's `value`, if that gives the same differences.
    fn convert_zero_point(&self, value: f32, stored: ElementType) -> Option<f32> {
        let element = self.constant.element;
        if stored.is_float() || element.bits() < 16 || element.is_unsigned() {
            return None;
        }
        let (min, max) = (stored.range().0 as f32, stored.range().1 as f32);
        let zero_point = if self.op.kind() == OpKind::Add { -value } else { value };
        let is_small_integer = zero_point.fract() == 0.0
            && (zero_point - min).abs().max((zero_point - max).abs()) <= MAX_EXACT_INTEGER;
        let shifted = zero_point - min;
        let is_exact = f64::from(shifted) + f64::from(min) == f64::from(zero_point);
        (is_small_integer || element == F32 && shifted.is_finite() && is_exact).then_some(shifted)
    }
}

/// Returns true if the cast keeps each value, given that integers are at most [`MAX_EXACT_INTEGER`].
fn is_exact_cast(input: ElementType, result: ElementType) -> bool {
    match result {
        F32 | F16 | Bf16 => !input.is_float() || input.bits() < result.bits(),
        I8 | I16 | I32 | I64 => !input.is_float() && input.bits() < result.bits(),
        _ => false,
    }
}
