//! Maps each op to the `REQUIRE` conditions of the specification that depend on its operands' values.

use std::ops::Range;

use tosa_runtime::reference::RefRescale;
use tosa_runtime::reference::requirements::{
    AccumulationRequirement, ElementwiseRequirement, ElementwiseRule, Requirement, SummedTerms,
    WindowGeometry,
};
use tosa_runtime::types::ElementType;

use crate::{Name, Op, OpKind};

impl Op<'_> {
    /// Returns the requirement of this op, if it has one, and the indices of the operands that it takes.
    /// The op must pass [`Op::check_spec`], and have operands of static shape.
    pub fn requirement(self) -> Option<(Requirement, Range<usize>)> {
        use OpKind::*;
        if matches!(self.kind(), Gather | RowGather | RowGatherBlockScaled | Scatter) {
            return get_index_requirement(self);
        }
        let result = self.results().next()?.ty().runtime_element()?;
        let requirement = match self.kind() {
            Pow => Requirement::Power,
            kind if result.is_float() && kind != Mul => return None,
            _ => match get_elementwise_rule(self) {
                Some(rule) => Requirement::Elementwise(ElementwiseRequirement { rule, result }),
                None => Requirement::Accumulation(get_accumulation(self, result)?),
            },
        };
        // The requirement of an adaptive pool has the values of its shape operands.
        Some((
            requirement,
            0..if self.kind() == AvgPool2dAdaptive { 3 } else { self.operand_count() },
        ))
    }
}

fn get_index_requirement(op: Op<'_>) -> Option<(Requirement, Range<usize>)> {
    let position = if op.kind() == OpKind::RowGatherBlockScaled { 2 } else { 1 };
    let rows_per_index = match op.kind() {
        OpKind::Gather | OpKind::Scatter => 1,
        _ => op.result(0).dim(1).checked_div(op.operand(position).dim(1))?.max(1),
    };
    let size =
        usize::try_from(op.operand(0).dim(1).saturating_sub(rows_per_index - 1)).unwrap_or(0);
    Some((
        Requirement::Indices { size, are_unique: op.kind() == OpKind::Scatter },
        position..position + 1,
    ))
}

fn get_elementwise_rule(op: Op<'_>) -> Option<ElementwiseRule> {
    use OpKind::*;
    Some(match op.kind() {
        Add => ElementwiseRule::Add,
        Sub => ElementwiseRule::Sub,
        Mul => ElementwiseRule::Mul,
        IntDiv => ElementwiseRule::IntDiv,
        Abs => ElementwiseRule::Abs,
        Negate => ElementwiseRule::Negate,
        LogicalLeftShift => ElementwiseRule::LeftShift,
        LogicalRightShift => ElementwiseRule::LogicalRightShift,
        ArithmeticRightShift => ElementwiseRule::ArithmeticRightShift,
        Table => ElementwiseRule::Table,
        Rescale => ElementwiseRule::Rescale(RefRescale {
            rounding_mode: op.rounding_mode().into(),
            input_unsigned: op.bool_attr(Name::InputUnsigned),
            output_unsigned: op.bool_attr(Name::OutputUnsigned),
        }),
        ApplyScale => ElementwiseRule::ApplyScale(op.rounding_mode().into()),
        DivCeilShape | DivFloorShape | ModShape => ElementwiseRule::ShapeDivision,
        Exp2Shape => ElementwiseRule::ShapeExp2,
        Log2CeilShape | Log2FloorShape => ElementwiseRule::ShapeLog2,
        _ => return None,
    })
}

fn get_accumulation(op: Op<'_>, result: ElementType) -> Option<AccumulationRequirement> {
    use OpKind::*;
    let terms = match op.kind() {
        Conv2d | Conv3d | TransposeConv2d => {
            SummedTerms::Convolution(get_window_of_attrs(op, &op.operand(1).shape()?[1..])?)
        }
        DepthwiseConv2d => SummedTerms::Depthwise(get_window_of_attrs(op, op.operand(1).shape()?)?),
        AvgPool2d => SummedTerms::Pool(get_window_of_attrs(op, op.ints_attr(Name::Kernel))?),
        AvgPool2dAdaptive => {
            let [kernel, stride, pad] = [3, 4, 5].map(|index| op.operand(index).constant_ints());
            SummedTerms::Pool(get_window(op, &kernel?, &stride?, &pad?)?)
        }
        MatMul | MatMulT => SummedTerms::MatMul { is_transposed: op.kind() == MatMulT },
        ReduceSum => SummedTerms::Reduction(op.axis()),
        _ => return None,
    };
    let accumulator = match terms {
        SummedTerms::Pool(_) => op.type_attr(Name::AccType).runtime_element()?,
        _ => result,
    };
    // Unsigned arithmetic is modular.
    (!accumulator.is_unsigned()).then_some(AccumulationRequirement { terms, accumulator })
}

fn get_window_of_attrs(op: Op<'_>, kernel: &[i64]) -> Option<WindowGeometry> {
    let pad = if op.kind() == OpKind::TransposeConv2d { Name::OutPad } else { Name::Pad };
    get_window(op, kernel, op.ints_attr(Name::Stride), op.ints_attr(pad))
}

/// `kernel` starts with the window's size in each spatial dimension.
fn get_window(op: Op<'_>, kernel: &[i64], stride: &[i64], pad: &[i64]) -> Option<WindowGeometry> {
    let has_dilation = op.def().attr(Name::Dilation).is_some();
    let dilation = if has_dilation { op.ints_attr(Name::Dilation) } else { &[1, 1] };
    Some(WindowGeometry {
        pad: extend_with_zeros(pad),
        stride: extend_with_zeros(stride),
        dilation: extend_with_zeros(dilation),
        kernel: extend_with_zeros(&kernel[..stride.len()]).map(|size| size as usize),
        result_shape: extend_with_zeros(&op.infer_result_types()?[0].runtime_shape()?),
        is_transposed: op.kind() == OpKind::TransposeConv2d,
    })
}

fn extend_with_zeros<T: Copy + Default, const N: usize>(values: &[T]) -> [T; N] {
    std::array::from_fn(|index| values.get(index).copied().unwrap_or_default())
}
