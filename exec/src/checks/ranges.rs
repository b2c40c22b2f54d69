//! Range analysis: one forward pass that bounds each integer value, and proves requirements with the bounds.

use crate::analysis::ops::{MAX_LIST_LENGTH, get_clamp_bounds, get_spec};
use crate::collect::CollectVec;
use crate::spec::TensorSpec;
use foldhash::HashMap;
use std::ops::Range;
use std::sync::Arc;
use tosa_dialect::{Buffer, Op, OpKind, ResizeMode, Traits, Value, ValueId};
use tosa_runtime::reference::requirements::{Interval, OperandBounds, Requirement};
use tosa_runtime::types::{ElementType, View};

/// A larger constant of up to 16 bits is read only if a proof from its type fails. It is usually weights.
const MAX_SCANNED_NARROW_ELEMENTS: usize = 1 << 10;

/// The most channels that get a range each.
const MAX_CHANNELS: usize = MAX_LIST_LENGTH / 16;

/// Returns those of `ops`, which are in program order, whose requirement may fail.
pub(super) fn list_unproven_ops<'m>(ops: &[Op<'m>]) -> Vec<Op<'m>> {
    let (mut analysis, mut unproven) = (RangeAnalysis::default(), Vec::new());
    for &op in ops {
        let proof = op
            .requirement()
            .map(|(requirement, operands)| analysis.prove(op, &requirement, operands));
        unproven.extend((proof == Some(None)).then_some(op));
        if let Some(result) = op.results().next()
            && let Some(element) = get_integer_type(result)
            && let Some(range) = analysis.compute_range(op).or(proof.flatten())
        {
            analysis.ranges.insert(result.id(), range.wrap(element));
        }
    }
    unproven
}

fn get_integer_type(value: Value<'_>) -> Option<ElementType> {
    value.ty().runtime_element().filter(|element| !element.is_float())
}

#[derive(Default)]
struct RangeAnalysis {
    /// A value that is missing has the range of its type.
    ranges: HashMap<ValueId, Interval>,
}

/// Owns the parts of an [`OperandBounds`].
struct Operand {
    spec: TensorSpec,
    range: Interval,
    data: Option<Arc<Buffer>>,
    channel_ranges: Vec<Interval>,
}

impl Operand {
    fn to_bounds(&self) -> OperandBounds<'_> {
        let bytes = self.data.as_ref().map_or(&[][..], |data| data);
        let view = View { element: self.spec.element, shape: &self.spec.shape, bytes };
        OperandBounds { view, range: self.range, channel_ranges: &self.channel_ranges }
    }

    /// Reads `value` if it is a constant, or a reshape of one.
    fn load_data(&mut self, value: Value<'_>) {
        let source = value.produced_by(OpKind::Reshape).map_or(value, |op| op.operand(0));
        let constant = source.constant().filter(|_| self.spec.count() <= MAX_LIST_LENGTH);
        self.data = constant.and_then(|constant| constant.load().ok());
        if self.data.is_some() {
            self.range = OperandBounds::measure(self.to_bounds().view).range;
        }
    }
}

fn list_bounds(operands: &[Operand]) -> Vec<OperandBounds<'_>> {
    operands.iter().map(Operand::to_bounds).collect_vec()
}

impl RangeAnalysis {
    fn get_range(&self, value: Value<'_>) -> Interval {
        let get_default = || get_integer_type(value).map_or(Interval::UNBOUNDED, Interval::of_type);
        self.ranges.get(&value.id()).copied().unwrap_or_else(get_default)
    }

    fn describe_operand(&self, value: Value<'_>) -> Operand {
        let (spec, range) = (get_spec(value), self.get_range(value));
        Operand { spec, range, data: None, channel_ranges: Vec::new() }
    }

    /// Returns the range of the result of `op`, if its requirement on the operands at `indices` always holds.
    fn prove(
        &self,
        op: Op<'_>,
        requirement: &Requirement,
        indices: Range<usize>,
    ) -> Option<Interval> {
        let values = indices.map(|index| op.operand(index)).collect_vec();
        let mut operands = values.iter().map(|&value| self.describe_operand(value)).collect_vec();
        if let Some(range) = requirement.prove(&list_bounds(&operands)) {
            return Some(range);
        }
        operands.iter_mut().zip(values).for_each(|(operand, value)| operand.load_data(value));
        if op.kind() == OpKind::Rescale {
            operands[0].channel_ranges = self.bound_channels(op.operand(0)).unwrap_or_default();
            let channel_ranges = operands[0].channel_ranges.iter().copied();
            operands[0].range = channel_ranges.reduce(Interval::join).unwrap_or(operands[0].range);
        }
        let bounds = list_bounds(&operands);
        requirement.prove(&bounds).or_else(|| {
            let holds =
                || requirement.check(&bounds, &mut vec![0; requirement.scratch_bytes()]).is_ok();
            (bounds.iter().all(OperandBounds::has_data) && holds()).then_some(Interval::UNBOUNDED)
        })
    }

    /// Bounds each channel of the result of a convolution or a matrix product with its constant weights. Only
    /// a single user asks for this, so that the weights are not read once for each of many.
    fn bound_channels(&self, sums: Value<'_>) -> Option<Vec<Interval>> {
        let op = sums.single_use().and(sums.producer())?;
        let (Requirement::Accumulation(requirement), _) = op.requirement()? else { return None };
        let channel_count = get_spec(sums).shape.pop().filter(|&count| count <= MAX_CHANNELS)?;
        if matches!(op.kind(), OpKind::AvgPool2d | OpKind::ReduceSum) {
            return None;
        }
        let mut operands = op.operands().map(|value| self.describe_operand(value)).collect_vec();
        operands
            .iter_mut()
            .zip(op.operands())
            .for_each(|(operand, value)| operand.load_data(value));
        let (bounds, whole_range) = (list_bounds(&operands), self.get_range(sums));
        let bound_channel =
            |channel| requirement.prove_channel(&bounds, channel).unwrap_or(whole_range);
        Some((0..channel_count).map(bound_channel).collect_vec())
    }

    /// Returns the range, before it wraps, of the integer result of an op whose requirement gives none.
    fn compute_range(&self, op: Op<'_>) -> Option<Interval> {
        use OpKind::*;
        let get = |index| self.get_range(op.operand(index));
        let element = get_integer_type(op.result(0))?;
        Some(match op.kind() {
            Const | ArithConstant => self.scan_constant(op.result(0), element)?,
            _ if op.has_traits(Traits::DATA_MOVEMENT) => get(0),
            Identity | TensorCast | Gather | RowGather | ReduceMax | ReduceMin => get(0),
            Cast if element != ElementType::Bool => get(0),
            Concat => op.operands().map(|value| self.get_range(value)).reduce(Interval::join)?,
            Pad => get(0).join(get(2)),
            Select => get(1).join(get(2)),
            Maximum => Interval::new(get(0).min.max(get(1).min), get(0).max.max(get(1).max)),
            Minimum => Interval::new(get(0).min.min(get(1).min), get(0).max.min(get(1).max)),
            // An `f64` bound is inexact for a wider type.
            Clamp if element.bits() <= 48 => {
                let [min, max] = get_clamp_bounds(op)?.map(|bound| bound as i128);
                get(0).saturate(Interval::new(min, max))
            }
            BitwiseAnd => {
                let masks = [get(0), get(1)].into_iter().filter(|range| range.min >= 0);
                Interval::new(0, masks.map(|range| range.max).min()?)
            }
            Clz => Interval::new(0, element.bits().into()),
            ArgMax | ArgMin => {
                Interval::new(0, op.operand(0).dim(op.axis()).saturating_sub(1).into())
            }
            Resize if op.resize_mode() == ResizeMode::Bilinear => {
                let scale = op.operand(1).constant_ints()?;
                get(0) * Interval::point(i128::from(scale[0]) * i128::from(scale[2]))
            }
            _ => return None,
        })
    }

    fn scan_constant(&self, value: Value<'_>, element: ElementType) -> Option<Interval> {
        let constant = value.constant()?;
        if let Some(bits) = constant.splat_bits() {
            return Some(Interval::point(element.widen(element.wrap(bits as i64))));
        }
        (element.bits() > 16 || constant.element_count() <= MAX_SCANNED_NARROW_ELEMENTS).then(
            || {
                let mut operand = self.describe_operand(value);
                operand.load_data(value);
                operand.range
            },
        )
    }
}
