//! Reads the weights, the bias and the epilogue constants of a window group.

use super::matrix::try_pack_weights;
use crate::algorithm::select::WeightProperties;
use crate::analysis::scale::{ChannelScale, OutputRescale};
use crate::analysis::sparsity::follows_relu;
use crate::collect::CollectVec;
use crate::error::Error;
use crate::fusion::window::{ComputeType, WindowGroup, read_bias};
use crate::lower::context::Context;
use crate::pack::filter::Filter;
use crate::pack::float::{Affine, FloatFilter};
use crate::pack::int8::Int8Filter;
use crate::pack::int16::Int16Filter;
use crate::pack::matrix::PackedMatrix;
use tosa_dialect::OpKind;
use tosa_runtime::kernels::conv::winograd::int8::MAX_PRODUCT_SUM;

pub(in crate::lower) enum Weights {
    MaxPool,
    /// Those of each region follow from its divisor.
    AveragePool,
    /// Computed on every run. Only the `f32` epilogue has constants.
    Dynamic(Vec<Affine>),
    Float(FloatFilter, Vec<Affine>),
    /// Large float weights, which are already packed.
    Matrix(PackedMatrix, Vec<Affine>),
    Int8(Int8Filter),
    Int16(Int16Filter),
}

/// Reads the scale and the offset of each channel, with the bias.
fn read_affines<'m>(cx: &Context<'m>, group: &WindowGroup<'m>) -> Result<Vec<Affine>, Error> {
    // With no offset of -0, the sign of a zero result does not depend on which zeros a kernel skips.
    let add_bias = |(&Affine { scale, offset }, bias): (&Affine, f64)| Affine {
        scale,
        offset: f64::from((bias * scale + offset) as f32 + 0.0),
    };
    let biases = read_bias(&cx.scope.constants, group.op)?;
    Ok(group.epilogue.affines.iter().zip(biases).map(add_bias).collect_vec())
}

/// As [`read_weights`], but packs large float weights straight from the file.
pub(in crate::lower) fn pack_or_read_weights<'m>(
    cx: &mut Context<'m>,
    group: &WindowGroup<'m>,
) -> Result<Option<Weights>, Error> {
    match try_pack_weights(cx, group) {
        Some(matrix) => Ok(Some(Weights::Matrix(matrix, read_affines(cx, group)?))),
        None => read_weights(cx, group),
    }
}

/// Returns `None` if a weight that is not finite would meet stored padding, which the op does not multiply.
pub(in crate::lower) fn read_weights<'m>(
    cx: &Context<'m>,
    group: &WindowGroup<'m>,
) -> Result<Option<Weights>, Error> {
    let (op, constants) = (group.op, &cx.scope.constants);
    let get_constant = || constants.get(op.operand(1)).expect("the group has constant weights");
    Ok(Some(match (op.kind(), group.compute_type) {
        (OpKind::MaxPool2d, _) => Weights::MaxPool,
        (OpKind::AvgPool2d, _) => Weights::AveragePool,
        (kind, ComputeType::F32) if group.has_constant_weights => {
            let filter =
                FloatFilter::new(Filter::read(kind, &get_constant(), |weight| weight as f32)?);
            if !filter.is_finite() && !group.window.padding().is_zero() {
                return Ok(None);
            }
            Weights::Float(filter, read_affines(cx, group)?)
        }
        (_, ComputeType::F32) => Weights::Dynamic(read_affines(cx, group)?),
        (kind, ComputeType::U8S8) => {
            let mut filter = Int8Filter {
                weights: Filter::read(kind, &get_constant(), |weight| weight as i8)?.into_dense(),
                bias: read_bias(constants, op)?,
                input_zero_point: group.zero_points.input,
                weight_zero_point: group.zero_points.weight,
                rescale: group.epilogue.rescale.clone(),
            };
            filter.fold_constant_channels();
            Weights::Int8(filter)
        }
        (kind, ComputeType::S16) if group.has_constant_weights => {
            let filter = Filter::read(kind, &get_constant(), |weight| weight as i16)?;
            let (zero_point, bias) = (group.zero_points.weight as i16, read_bias(constants, op)?);
            Weights::Int16(Int16Filter::new(&filter, zero_point, bias))
        }
        _ => Weights::Dynamic(Vec::new()),
    }))
}

impl Weights {
    /// The depthwise filter that averages `divisor` of the taps, the others being padding.
    pub(super) fn average(group: &WindowGroup<'_>, divisor: usize) -> Self {
        let (channel_count, tap_count) = (group.epilogue.affines.len(), group.window.count_taps());
        if group.compute_type == ComputeType::F32 {
            let filter =
                FloatFilter::new(Filter::uniform(1.0 / divisor as f32, channel_count, tap_count));
            return Self::Float(filter, vec![Affine { scale: 1.0, offset: -0.0 }]);
        }
        let scales = vec![ChannelScale::reciprocal(divisor); channel_count];
        Self::Int8(Int8Filter {
            weights: Filter::uniform(1, channel_count, tap_count).into_dense(),
            bias: vec![0; channel_count],
            input_zero_point: group.zero_points.input,
            weight_zero_point: 0,
            rescale: Some(OutputRescale { scales, zero_point: group.zero_points.output as i8 }),
        })
    }

    pub(super) fn describe<'m>(
        &self,
        cx: &Context<'m>,
        group: &WindowGroup<'m>,
    ) -> WeightProperties {
        match self {
            Self::MaxPool | Self::AveragePool => WeightProperties::None,
            Self::Dynamic(_) | Self::Int16(_) => {
                WeightProperties::Dynamic(group.compute_type.weight)
            }
            Self::Float(filter, _) => WeightProperties::Float {
                allows_winograd: filter.allows_winograd() && !group.window.skips_padding,
                has_sparse_input: filter.is_finite()
                    && follows_relu(&cx.scope.constants, group.op.operand(0)),
            },
            Self::Matrix(matrix, _) => WeightProperties::Float {
                allows_winograd: false,
                has_sparse_input: matrix.is_finite
                    && !matrix.format.is_compressed()
                    && follows_relu(&cx.scope.constants, group.op.operand(0)),
            },
            Self::Int8(filter) => WeightProperties::Int8 {
                split_count: filter.count_splits(),
                requantizes: filter.rescale.is_some(),
                allows_winograd: filter.weights.tap_count == 9
                    && !group.is_channelwise()
                    && filter.compute_max_product_sum() <= MAX_PRODUCT_SUM,
            },
        }
    }
}
