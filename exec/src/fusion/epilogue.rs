//! Matches the ops after a convolution that its kernel can compute: per-channel scales and offsets, a
//! residual, a rescale, and a clamp or a hard swish.

use super::scope::Scope;
use crate::analysis::constant::Constants;
use crate::analysis::layout::Layout;
use crate::analysis::ops::{get_clamp_bounds, get_spec, is_reindexing};
use crate::analysis::scale::OutputRescale;
use crate::collect::CollectVec;
use crate::lir::view::Int8Encoding;
use crate::pack::float::Affine;
use tosa_dialect::{Name, NanMode, Op, OpKind, Use, Value};
use tosa_runtime::microkernel::{Activation, HardSwishParams, Requantize};
use tosa_runtime::scalar_core::requantize::Int8Range;
use tosa_runtime::types::ElementType;

/// The most ops of an epilogue.
const MAX_OPS: usize = 32;

/// A merged scale beyond this, or its reciprocal, could hide an overflow or underflow between the ops.
const MAX_SCALE: f64 = (1_u64 << 60) as f64;

const UNBOUNDED: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];

/// What a step applies to its accumulators, in the order of the fields.
pub(crate) struct FusedEpilogue<'m> {
    /// The fused ops, with the view ops between them.
    pub ops: Vec<Op<'m>>,
    /// One for each channel.
    pub affines: Vec<Affine>,
    pub residual: Option<Residual<'m>>,
    pub rescale: Option<OutputRescale>,
    /// `[min, max]` of the clamp, which is that of the hard swish if there is one.
    bounds: [f64; 2],
    hard_swish: Option<HardSwishParams>,
}

/// A tensor that the epilogue adds.
#[derive(Clone, Copy)]
pub(crate) struct Residual<'m> {
    pub value: Value<'m>,
    /// The number of the epilogue's ops before the addition.
    pub position: usize,
}

#[derive(Clone, Copy)]
pub(super) enum AccumulatorType {
    F32 { allows_residual: bool },
    I32 { max_magnitude: u32 },
}

impl<'m> FusedEpilogue<'m> {
    /// The identity on `channel_count` channels.
    pub fn new(channel_count: usize) -> Self {
        Self {
            ops: Vec::new(),
            affines: vec![Affine { scale: 1.0, offset: 0.0 }; channel_count],
            residual: None,
            rescale: None,
            bounds: UNBOUNDED,
            hard_swish: None,
        }
    }

    pub fn to_activation(&self) -> Activation {
        let [min_bits, max_bits] = self.bounds.map(|bound| (bound as f32).to_bits());
        Activation { min_bits, max_bits, hard_swish: self.hard_swish }
    }

    /// Returns the clamp that follows a rescale to `zero_point`, for an output in this `encoding`.
    pub fn to_requantize(&self, zero_point: i8, encoding: Int8Encoding) -> Requantize {
        let [min, max] = self.bounds.map(|bound| (bound + 128.0) as u8);
        Requantize {
            zero_point: zero_point as u8 ^ 0x80,
            min,
            max,
            is_signed: encoding == Int8Encoding::Signed,
        }
    }

    /// As [`FusedEpilogue::to_requantize`], for the kernels of a scalar core.
    pub fn to_int8_range(&self, zero_point: i8) -> Int8Range {
        let [min, max] = self.bounds.map(|bound| i32::from(bound as i8));
        Int8Range { zero_point: zero_point.into(), min, max }
    }

    /// Adds `value` after the ops that are fused so far.
    pub(super) fn set_residual(&mut self, value: Value<'m>) {
        self.residual = Some(Residual { value, position: self.ops.len() });
    }

    fn fuse_clamp(&mut self, [min, max]: [f64; 2]) -> Option<()> {
        // The kernels' clamp takes the two zeros as equal, and their accumulators are +0.
        let has_negative_zero = [min, max].map(f64::to_bits).contains(&(-0.0_f64).to_bits());
        (min <= max && !has_negative_zero)
            .then(|| self.bounds = self.bounds.map(|bound| bound.clamp(min, max)))
    }

    /// Fuses the float op of `usage`. `channel_axis` is an axis of its shape, if the channels still have one.
    fn fuse_float_op(
        &mut self,
        constants: &Constants<'m>,
        usage: Use<'m>,
        channel_axis: Option<usize>,
        allows_residual: bool,
    ) -> Option<()> {
        let (op, other) = (usage.op, || get_other_operand(usage));
        match op.kind() {
            _ if op.nan_mode() == NanMode::Ignore => None,
            OpKind::Clamp => self.fuse_clamp(get_clamp_bounds(op)?),
            OpKind::Maximum => self.fuse_clamp([constants.get_splat(other())?, f64::INFINITY]),
            OpKind::Minimum => self.fuse_clamp([f64::NEG_INFINITY, constants.get_splat(other())?]),
            _ if self.bounds != UNBOUNDED || self.residual.is_some() => None,
            OpKind::Mul if constants.get_splat::<i64>(op.operand(2)) != Some(0) => None,
            OpKind::Add | OpKind::Sub | OpKind::Mul => {
                if let Some(values) =
                    read_channel_values(constants, other(), op.result(0), channel_axis)
                {
                    return self.fuse_affine_op(usage, &values);
                }
                let (shape, result_shape) = (other().shape()?, op.result(0).shape()?);
                let has_channels = shape.len() == result_shape.len()
                    && channel_axis.is_some_and(|axis| shape[axis] == result_shape[axis]);
                (op.kind() == OpKind::Add
                    && allows_residual
                    && (shape == result_shape || has_channels))
                    .then(|| self.set_residual(other()))
            }
            _ => None,
        }
    }

    /// Merges an `add`, `sub` or `mul` by one of `values` for each channel into the affine maps.
    fn fuse_affine_op(&mut self, Use { op, operand }: Use<'m>, values: &[f64]) -> Option<()> {
        let apply =
            |(&Affine { scale, offset }, &value): (&Affine, &f64)| match (op.kind(), operand) {
                (OpKind::Add, _) => Affine { scale, offset: offset + value },
                (OpKind::Sub, 0) => Affine { scale, offset: offset - value },
                (OpKind::Sub, _) => Affine { scale: -scale, offset: value - offset },
                _ => Affine { scale: scale * value, offset: offset * value },
            };
        let merged = self.affines.iter().zip(values.iter().cycle()).map(apply).collect_vec();
        let is_in_f32_range = |&Affine { scale, offset }: &Affine| {
            (scale == 0.0 || (1.0 / MAX_SCALE..MAX_SCALE).contains(&scale.abs()))
                && (offset as f32).is_finite()
        };
        // `x + c - c` rounds `x` on purpose.
        let cancels = |(old, new): (&Affine, &Affine)| new.offset.abs() * 1024.0 < old.offset.abs();
        let is_rounding = op.kind() != OpKind::Mul && self.affines.iter().zip(&merged).all(cancels);
        (!is_rounding && merged.iter().all(is_in_f32_range)).then(|| self.affines = merged)
    }

    /// Fuses a `rescale` to `i8` of accumulators up to `max_magnitude`, or a `clamp` after one.
    pub fn fuse_integer_op(
        &mut self,
        constants: &Constants<'m>,
        Use { op, operand }: Use<'m>,
        channel_axis: Option<usize>,
        max_magnitude: u32,
    ) -> Option<()> {
        match (op.kind(), &self.rescale) {
            (OpKind::Clamp, Some(_)) => self.fuse_clamp(get_clamp_bounds(op)?),
            (OpKind::Rescale, None) => {
                let (scales, result) = (constants.read_scales(op)?, get_spec(op.result(0)));
                let is_supported = operand == 0
                    && !op.bool_attr(Name::InputUnsigned)
                    && !op.bool_attr(Name::OutputUnsigned)
                    && constants.get_splat::<i64>(op.operand(3))? == 0
                    && result.element == ElementType::I8
                    && (scales.len() == 1
                        || channel_axis.map(|axis| axis + 1) == Some(result.shape.len()))
                    && scales.iter().all(|scale| scale.fits_i32(max_magnitude));
                let zero_point = constants.get_splat::<i64>(op.operand(4))? as i8;
                let scales = scales.into_iter().cycle().take(self.affines.len());
                is_supported.then(|| {
                    self.rescale = Some(OutputRescale { scales: scales.collect_vec(), zero_point })
                })
            }
            _ => None,
        }
    }

    /// Fuses `x * clamp(x + offset) * scale`, if nothing else uses `x`.
    fn fuse_hard_swish(&mut self, scope: &Scope<'m>, x: Value<'m>) -> Option<()> {
        let match_use = |kind: OpKind, usage: Use<'m>| {
            let op = usage.op;
            let is_match =
                op.kind() == kind && scope.is_unassigned(op) && op.result(0).ty() == x.ty();
            (is_match && op.nan_mode() == NanMode::Propagate).then_some(usage)
        };
        let match_user =
            |kind: OpKind, previous: Use<'m>| match_use(kind, previous.op.result(0).single_use()?);
        let add = x.uses().take(2).find_map(|usage| match_use(OpKind::Add, usage))?;
        let clamp = match_user(OpKind::Clamp, add)?;
        let product =
            match_user(OpKind::Mul, clamp).filter(|&usage| get_other_operand(usage) == x)?;
        let scale = match_user(OpKind::Mul, product)?;
        let read_bits = |usage| {
            Some((scope.constants.get_splat::<f64>(get_other_operand(usage))? as f32).to_bits())
        };
        let params =
            HardSwishParams { offset_bits: read_bits(add)?, scale_bits: read_bits(scale)? };
        if x.use_count() != 2 || self.bounds != UNBOUNDED {
            return None;
        }
        self.fuse_clamp(get_clamp_bounds(clamp.op)?)?;
        self.hard_swish = Some(params);
        self.ops.extend([add, clamp, product, scale].map(|usage| usage.op));
        Some(())
    }
}

/// Extends `epilogue` along the chain of only users of `accumulators`, whose last axis is the channels.
pub(super) fn match_epilogue<'m>(
    scope: &Scope<'m>,
    epilogue: &mut FusedEpilogue<'m>,
    accumulators: Value<'m>,
    accumulator_type: AccumulatorType,
) {
    let mut layout = Layout::dense(&get_spec(accumulators).shape, 1);
    let (channel_count, mut value, mut fused_count) = (layout.row_length(), accumulators, 0);
    while let Some(usage @ Use { op, .. }) = value.single_use()
        && epilogue.ops.len() < MAX_OPS
        && scope.is_unassigned(op)
    {
        if is_reindexing(op) {
            let Some(next) = layout.apply_op(op) else { break };
            layout = next;
        } else {
            let axis = layout.dimensions().rposition(|dimension| dimension == (channel_count, 1));
            let fused = match accumulator_type {
                _ if op.result_count() != 1 || op.result(0).shape() != value.shape() => None,
                AccumulatorType::F32 { allows_residual } => {
                    epilogue.fuse_float_op(&scope.constants, usage, axis, allows_residual)
                }
                AccumulatorType::I32 { max_magnitude } => {
                    epilogue.fuse_integer_op(&scope.constants, usage, axis, max_magnitude)
                }
            };
            if fused.is_none() {
                break;
            }
            fused_count = epilogue.ops.len() + 1;
        }
        epilogue.ops.push(op);
        value = op.result(0);
    }
    // View ops at the end stay outside, unless a hard swish follows them.
    if !matches!(accumulator_type, AccumulatorType::F32 { .. })
        || epilogue.fuse_hard_swish(scope, value).is_none()
    {
        epilogue.ops.truncate(fused_count);
    }
}

fn get_other_operand(Use { op, operand }: Use<'_>) -> Value<'_> {
    op.operand(1 - operand)
}

/// Reads a constant that has one value for all channels of `result`, or one for each.
fn read_channel_values<'m>(
    constants: &Constants<'m>,
    value: Value<'m>,
    result: Value<'m>,
    channel_axis: Option<usize>,
) -> Option<Vec<f64>> {
    if let Some(number) = constants.get_splat(value) {
        return Some(vec![number]);
    }
    let spec = get_spec(value);
    let is_per_channel =
        Some(spec.shape.len()) == result.rank() && spec.count() == spec.shape[channel_axis?];
    is_per_channel.then(|| constants.read_numbers(value))?
}
