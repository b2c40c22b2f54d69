//! Matches a convolution, a matrix product or a pool, with its epilogue.

use super::epilogue::{AccumulatorType, FusedEpilogue, match_epilogue};
use super::group_sum::match_group_sum;
use super::scope::Scope;
use crate::algorithm::byte_gemm::MIN_S16_GEMM_ROWS;
use crate::algorithm::winograd::is_winograd_2d_profitable;
use crate::analysis::constant::Constants;
use crate::analysis::ops::{MAX_LIST_LENGTH, get_spec, has_supported_shapes, is_pool};
use crate::analysis::window::{PaddingMode, Window, reads_mostly_padding};
use crate::collect::CollectVec;
use crate::error::Error;
use tosa_dialect::{Op, OpKind, Value};
use tosa_runtime::kernels::conv::winograd::transforms::TILE;
use tosa_runtime::types::{ElementType, Number};

/// The types that the kernel multiplies, to which the op's operands are converted.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct ComputeType {
    /// `F32`; `U8` for `i8` in the offset-u8 encoding; or `I16` or `I32` for an integer minus its zero point.
    pub activation: ElementType,
    pub weight: ElementType,
}

impl ComputeType {
    pub const F32: Self = Self::uniform(ElementType::F32);
    pub const U8S8: Self = Self { activation: ElementType::U8, weight: ElementType::I8 };
    pub const S16: Self = Self::uniform(ElementType::I16);

    const fn uniform(element: ElementType) -> Self {
        Self { activation: element, weight: element }
    }

    /// Returns `None` if no optimized kernel takes the types of `op`.
    fn select(op: Op<'_>, zero_points: ZeroPoints, has_constant_weights: bool) -> Option<Self> {
        use ElementType::*;
        let get_element = |value| get_spec(value).element;
        let [input, weight, result] =
            [op.operand(0), op.operand(usize::from(!is_pool(op))), op.result(0)].map(get_element);
        let bias = get_bias(op).map_or(result, get_element);
        let is_float = |element| matches!(element, F32 | F16 | Bf16 | F8E4M3 | F8E5M2);
        // The initial accumulators of u8s8 hold sums of weights, so all images need the same weights.
        let shares_weights = op.kind() != OpKind::MatMul || op.operand(1).dim(0) == 1;
        let is_gemm = !is_pool(op) && op.kind() != OpKind::DepthwiseConv2d;
        let has_channel_pairs = op.operand(0).shape()?.last()? % 2 == 0;
        match (input, weight, result) {
            _ if bias != result && !(is_float(bias) && is_float(result)) => None,
            _ if !has_constant_weights && op.kind() == OpKind::TransposeConv2d => None,
            (I8, I8, I8) if is_pool(op) => Some(Self::U8S8),
            (I16, I16, I16) if op.kind() == OpKind::MaxPool2d => Some(Self::S16),
            (I8, I8 | I4, I32) if has_constant_weights && shares_weights => Some(Self::U8S8),
            (I8, I8, I32) if is_gemm => {
                let is_profitable = op.kind() != OpKind::MatMul
                    || has_constant_weights
                    || op.operand(0).dim(1) >= MIN_S16_GEMM_ROWS as i64;
                Some(Self::uniform(if has_channel_pairs && is_profitable { I16 } else { I32 }))
            }
            (I8 | I16, I8, I32) if op.kind() == OpKind::DepthwiseConv2d => Some(Self::uniform(I32)),
            (I16, I8 | I16, I32) if is_gemm && has_channel_pairs => {
                let fits_i16 = zero_points.input == 0 && (weight == I8 || zero_points.weight == 0);
                fits_i16.then_some(Self::S16)
            }
            (_, _, F32 | F16 | Bf16) if is_float(input) && is_float(weight) => {
                (zero_points == ZeroPoints::default()).then_some(Self::F32)
            }
            _ => None,
        }
    }
}

/// Those that an op lacks are 0.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct ZeroPoints {
    pub input: i32,
    pub weight: i32,
    pub output: i32,
}

impl ZeroPoints {
    /// Returns `None` unless `op` slides a window and its zero points are constant.
    fn read<'m>(constants: &Constants<'m>, op: Op<'m>) -> Option<Self> {
        use OpKind::*;
        let read = |operand| Some(constants.get_splat::<f64>(op.operand(operand))? as i32);
        Some(match op.kind() {
            Conv2d | Conv3d | DepthwiseConv2d | TransposeConv2d => {
                Self { input: read(3)?, weight: read(4)?, output: 0 }
            }
            MatMul => Self { input: read(2)?, weight: read(3)?, output: 0 },
            AvgPool2d => Self { input: read(1)?, weight: 0, output: read(2)? },
            MaxPool2d => Self::default(),
            _ => return None,
        })
    }
}

/// An op that slides a window, and the ops that its epilogue computes.
pub(crate) struct WindowGroup<'m> {
    pub op: Op<'m>,
    pub window: Window,
    pub compute_type: ComputeType,
    pub zero_points: ZeroPoints,
    /// Whether the weights and the bias are constants. True for a pool.
    pub has_constant_weights: bool,
    /// For a grouped convolution, the ops that sum the results of the depthwise `op` over each group.
    pub group_sum: Option<[Op<'m>; 3]>,
    pub epilogue: FusedEpilogue<'m>,
}

impl<'m> WindowGroup<'m> {
    /// The op, and then those of the group sum and of the epilogue.
    pub fn ops(&self) -> impl Iterator<Item = Op<'m>> {
        let group_sum = self.group_sum.into_iter().flatten();
        [self.op].into_iter().chain(group_sum).chain(self.epilogue.ops.iter().copied())
    }

    pub fn last_op(&self) -> Op<'m> {
        self.ops().last().unwrap_or(self.op)
    }

    /// The value to which the epilogue applies.
    pub fn accumulators(&self) -> Value<'m> {
        self.group_sum.map_or(self.op, |[.., last]| last).result(0)
    }

    /// The number of input channels that each output channel of a channelwise op reads.
    pub fn group_size(&self) -> usize {
        self.group_sum.map_or(1, |_| self.op.operand(1).dim(3) as usize)
    }

    pub fn result(&self) -> Value<'m> {
        self.last_op().result(0)
    }

    pub fn is_channelwise(&self) -> bool {
        is_pool(self.op) || self.op.kind() == OpKind::DepthwiseConv2d
    }
}

pub(crate) fn get_bias(op: Op<'_>) -> Option<Value<'_>> {
    (!is_pool(op) && op.kind() != OpKind::MatMul).then(|| op.operand(2))
}

/// Reads the constant bias of each output channel. It is zero if `op` has none, or a computed one.
pub(crate) fn read_bias<'m, N: Number>(
    constants: &Constants<'m>,
    op: Op<'m>,
) -> Result<Vec<N>, Error> {
    let bias = get_bias(op).and_then(|bias| constants.get(bias));
    let values = bias.map_or(Ok(vec![N::default()]), |bias| bias.read_numbers())?;
    let channel_count = get_spec(op.result(0)).shape.pop().unwrap_or(1);
    Ok(values.into_iter().cycle().take(channel_count).collect_vec())
}

/// Matches the group that starts at `op`, and assigns its ops.
pub(super) fn match_window<'m>(scope: &mut Scope<'m>, op: Op<'m>) -> Option<WindowGroup<'m>> {
    let constants = &scope.constants;
    let zero_points = ZeroPoints::read(constants, op)?;
    let result = get_spec(op.result(0));
    let channel_count = *result.shape.last()?;
    if exceeds_size_limit(constants, op, channel_count) || !has_supported_shapes(op) {
        return None;
    }
    let dynamic_bias = get_bias(op).filter(|&bias| !constants.contains(bias));
    let has_constant_weights =
        is_pool(op) || constants.contains(op.operand(1)) && dynamic_bias.is_none();
    let compute_type = ComputeType::select(op, zero_points, has_constant_weights)?;
    let padding_mode = match compute_type == ComputeType::F32 && !has_constant_weights {
        true => PaddingMode::Skipped,
        false => PaddingMode::Stored {
            output_tile: if is_winograd_2d_profitable(op) { TILE } else { 1 },
        },
    };
    // The second mode is a fallback, for too many regions or too much stored padding.
    let padding_modes: &[_] = match has_constant_weights {
        true if reads_mostly_padding(op) => &[PaddingMode::Skipped, padding_mode],
        true => &[padding_mode, PaddingMode::Skipped],
        false => &[padding_mode],
    };
    let window = padding_modes.iter().find_map(|&mode| Window::new(op, mode))?;
    let group_sum = (has_constant_weights && compute_type == ComputeType::F32)
        .then(|| match_group_sum(scope, op, &window))
        .flatten();
    let accumulators = group_sum.map_or(op, |[.., last]| last).result(0);
    let mut epilogue = FusedEpilogue::new(*get_spec(accumulators).shape.last()?);
    if let Some(bias) = dynamic_bias.filter(|_| compute_type == ComputeType::F32) {
        epilogue.set_residual(bias);
    }
    let accumulator_type = match (compute_type, result.element) {
        (ComputeType::F32, ElementType::F32) if !is_pool(op) => {
            Some(AccumulatorType::F32 { allows_residual: group_sum.is_none() })
        }
        (ComputeType::U8S8, ElementType::I32) => Some(AccumulatorType::I32 {
            max_magnitude: bound_accumulators(constants, op, channel_count)?,
        }),
        _ => None,
    };
    if let Some(accumulator_type) = accumulator_type {
        match_epilogue(scope, &mut epilogue, accumulators, accumulator_type);
    }
    let group = WindowGroup {
        op,
        window,
        compute_type,
        zero_points,
        has_constant_weights,
        group_sum,
        epilogue,
    };
    scope.assign(group.ops());
    Some(group)
}

/// Returns true if packing would take far more memory than the program's size accounts for.
fn exceeds_size_limit<'m>(constants: &Constants<'m>, op: Op<'m>, channel_count: usize) -> bool {
    let is_large_splat =
        |value| constants.is_splat(value) && get_spec(value).count() > MAX_LIST_LENGTH;
    // Packing pads a few channels to 8 lanes or more.
    let pads_large_weights = channel_count < 8
        && !is_pool(op)
        && constants.contains(op.operand(1))
        && get_spec(op.operand(1)).count() > MAX_LIST_LENGTH / 16;
    op.operands().skip(1).any(is_large_splat)
        || channel_count > MAX_LIST_LENGTH / 16
        || pads_large_weights
}

/// Returns a bound on the magnitude of an int8 op's accumulators that holds for any weights.
fn bound_accumulators<'m>(
    constants: &Constants<'m>,
    op: Op<'m>,
    channel_count: usize,
) -> Option<u32> {
    let k = (get_spec(op.operand(1)).count() / channel_count) as u64;
    let max_bias =
        read_bias::<i64>(constants, op).ok()?.into_iter().map(i64::unsigned_abs).max()?;
    Some((255 * 255 * k + max_bias).min(1 << 31) as u32)
}
