//! The rule that adds each elementwise op and each reduction to an expression graph. Where a rule returns
//! `None`, the op keeps its reference kernel.

use super::bytes::add_byte_op;
use super::cast::add_cast;
use super::float64::add_f64_function;
use super::graph::ExprGraph;
use super::node::{NodeId, NodeKind, OperationRef, TypedValue, get_lane_type};
use super::rescale::add_rescale;
use crate::analysis::constant::Constants;
use crate::analysis::ops::{get_clamp_bounds, get_spec};
use crate::collect::CollectVec;
use crate::lir::view::Int8Encoding::Signed;
use tosa_dialect::{Name, NanMode, Op, OpKind, Traits};
use tosa_runtime::kernels::elementwise::chain::*;
use tosa_runtime::kernels::elementwise::instruction::Opcode;
use tosa_runtime::kernels::elementwise::operations::*;
use tosa_runtime::kernels::elementwise::reductions::*;
use tosa_runtime::types::ElementType::{self, Bool, F32, F64, I8, I16, I32, I64};

/// The largest magnitude of a constant integer exponent for which `pow` becomes products.
const MAX_PRODUCT_EXPONENT: f64 = 16.0;

/// The largest amount of a shift op on `i32` lanes. One beyond the element width gives the mathematical result.
const MAX_SHIFT: i64 = i32::MAX as i64;

/// Adds `op` to `graph`, with these values for its data operands.
pub(crate) fn add_op<'m>(
    graph: &mut ExprGraph<'m>,
    constants: &Constants<'m>,
    op: Op<'m>,
    operands: &[TypedValue],
) -> Option<TypedValue> {
    let (x, result_type) = (*operands.last()?, get_spec(op.result(0)).element);
    let (lane_type, result_lane_type) = (get_lane_type(x.element)?, get_lane_type(result_type)?);
    if let Some(value) = add_byte_op(graph, op, operands) {
        return Some(value);
    }
    if let (OpKind::Select, 2) = (op.kind(), x.element.size())
        && let Some(stored) =
            operands.iter().map(|operand| Some(operand.stored?.node)).collect::<Option<Vec<_>>>()
    {
        let selected = graph.add_map(&Select16, &stored);
        return Some(graph.add_widening(selected, result_type, Signed));
    }
    let nodes = operands.iter().map(|operand| operand.node).collect_vec();
    let exact = |node| Some(TypedValue::exact(node, result_type));
    if [lane_type, result_type] == [F64; 2]
        && let Some(node) = add_f64_function(graph, op, &nodes)
    {
        return exact(node);
    }
    let unrounded = match (op.kind(), lane_type) {
        (OpKind::Cast, _) => return add_cast(graph, x, result_type),
        (OpKind::Rescale, I32 | I64) => return add_rescale(graph, constants, op, x),
        (OpKind::Table, I32) => return add_table(graph, constants, op, x),
        (OpKind::Clamp, F32 | I32) => return exact(add_clamp(graph, op, x)?),
        (OpKind::Negate, F32 | I32) => return add_negation(graph, constants, op, x),
        (OpKind::Pow, F32) => add_power(graph, constants.get_splat(op.operand(1)), &nodes),
        (
            OpKind::LogicalLeftShift | OpKind::LogicalRightShift | OpKind::ArithmeticRightShift,
            I32,
        ) => add_shift(graph, constants, op, operands),
        (OpKind::Mul, _) if constants.get_splat::<i64>(op.operand(2))? != 0 => {
            // With a shift of 63, the rounded square of `i32::MIN` overflows 64 bits.
            let shift = constants.get_splat::<i64>(op.operand(2));
            let shift =
                graph.add_i32(shift.filter(|shift| lane_type == I32 && (1..63).contains(shift))?);
            graph.add_map(&ScaleI32, &[nodes[0], nodes[1], shift])
        }
        (OpKind::IntDiv, I32) => {
            let may_be_zero = needs_operand_check(constants, op);
            let divisor =
                if may_be_zero { graph.add_check(&CheckDivisor, &[x.node], op) } else { x.node };
            graph.add_map(&DivI32, &[nodes[0], divisor])
        }
        (OpKind::Equal | OpKind::Greater | OpKind::GreaterEqual, F64)
            if operands.iter().all(|operand| operand.node_32_bit.is_some()) =>
        {
            let nodes = operands.iter().filter_map(|operand| operand.node_32_bit).collect_vec();
            return exact(graph.add_map(select_operation(op, F32)?.0, &nodes));
        }
        (OpKind::Maximum | OpKind::Minimum, F32)
            if op.nan_mode() == NanMode::Propagate
                && constants.get_splat(op.operand(1)).is_some_and(f64::is_finite) =>
        {
            let opcode = if op.kind() == OpKind::Maximum { Opcode::Max } else { Opcode::Min };
            return exact(graph.add_chain(nodes[0], &[(opcode, nodes[1])]));
        }
        (OpKind::Select, F32) => {
            return exact(
                graph
                    .add_chain(nodes[2], &[(Opcode::SelectIf, nodes[0]), (Opcode::Load, nodes[1])]),
            );
        }
        (OpKind::Abs, F32) => graph.add_immediate_op(&AndI32, x.node, i32::MAX.into()),
        (OpKind::Abs, I64) => {
            let zero = graph.add_splat(0, size_of::<i64>());
            let negated = graph.add_map(&SubI64, &[zero, x.node]);
            graph.add_map(&MaxI64, &[x.node, negated])
        }
        (OpKind::BitwiseNot, I64) => {
            let ones = graph.add_splat(u64::MAX, size_of::<i64>());
            graph.add_map(&XorI64, &[x.node, ones])
        }
        (OpKind::LogicalNot, I32) => return exact(graph.add_immediate_op(&XorI32, x.node, 1)),
        (OpKind::BitwiseNot, I32) if result_type != Bool => {
            graph.add_immediate_op(&XorI32, x.node, -1)
        }
        (OpKind::Clz, _) if x.element == I32 => graph.add_map(&ClzI32, &nodes),
        (OpKind::Reciprocal, F32 | F64) => add_reciprocal(graph, x.node, lane_type),
        (OpKind::Rsqrt, F32) => {
            let root = graph.add_function(&SqrtF32, x.node);
            add_reciprocal(graph, root, F32)
        }
        _ if lane_type != result_lane_type && result_type != Bool => return None,
        _ => {
            if lane_type == F32
                && let Some(node) = add_chain_link(graph, op.kind(), &nodes)
            {
                return Some(graph.add_rounding(node, result_type));
            }
            let (operation, is_exact) = select_operation(op, lane_type)?;
            let node = match op.has_traits(Traits::REDUCTION) {
                true if op.operand(0).dim(op.axis()) == 1 => return Some(x),
                true if op.kind() == OpKind::ReduceAll => graph
                    .fuse_all_masked(x.node)
                    .unwrap_or_else(|| graph.add_reduction(operation, x.node)),
                true => graph.add_reduction(operation, x.node),
                false => graph.add_sized_map(operation, &nodes, result_lane_type.size()),
            };
            if is_exact {
                return exact(node);
            }
            node
        }
    };
    (result_type != Bool).then(|| graph.add_rounding(unrounded, result_type))
}

/// Returns true if the second operand of `op` may be a divisor of zero or an invalid shift amount.
fn needs_operand_check<'m>(constants: &Constants<'m>, op: Op<'m>) -> bool {
    use OpKind::*;
    let get_operand = || constants.get_splat::<i64>(op.operand(1));
    match op.kind() {
        IntDiv => get_operand().is_none_or(|divisor| divisor == 0),
        LogicalLeftShift | LogicalRightShift | ArithmeticRightShift => {
            get_operand().is_none_or(|amount| !(0..=MAX_SHIFT).contains(&amount))
        }
        _ => false,
    }
}

/// Returns the operation of an op that needs only one, and whether its results need no rounding.
fn select_operation(op: Op<'_>, lane_type: ElementType) -> Option<(OperationRef, bool)> {
    use OpKind::*;
    let propagates_nan = op.nan_mode() == NanMode::Propagate;
    let exact: Option<OperationRef> = match (op.kind(), lane_type) {
        (Equal, F32) => Some(&EqualF32),
        (Equal, F64) => Some(&EqualF64),
        (Equal, I32) => Some(&EqualI32),
        (Equal, I64) => Some(&EqualI64),
        (Greater, F32) => Some(&GreaterF32),
        (Greater, F64) => Some(&GreaterF64),
        (Greater, I32) => Some(&GreaterI32),
        (Greater, I64) => Some(&GreaterI64),
        (GreaterEqual, F32) => Some(&GreaterEqualF32),
        (GreaterEqual, F64) => Some(&GreaterEqualF64),
        (GreaterEqual, I32) => Some(&GreaterEqualI32),
        (GreaterEqual, I64) => Some(&GreaterEqualI64),
        (Maximum, F32) => Some(if propagates_nan { &MaxF32 } else { &MaxNumberF32 }),
        (Minimum, F32) => Some(if propagates_nan { &MinF32 } else { &MinNumberF32 }),
        (Maximum, I32) => Some(&MaxI32),
        (Minimum, I32) => Some(&MinI32),
        (BitwiseAnd | LogicalAnd, I32) => Some(&AndI32),
        (BitwiseOr | LogicalOr, I32) => Some(&OrI32),
        (BitwiseXor | LogicalXor, I32) => Some(&XorI32),
        (Maximum, I64) => Some(&MaxI64),
        (Minimum, I64) => Some(&MinI64),
        (BitwiseAnd, I64) => Some(&AndI64),
        (BitwiseOr, I64) => Some(&OrI64),
        (BitwiseXor, I64) => Some(&XorI64),
        (Floor, F32) => Some(&FloorF32),
        (Ceil, F32) => Some(&CeilF32),
        (Select, I32) => Some(&Select32),
        (Select, F64 | I64) => Some(&Select64),
        (ReduceMax, F32) => Some(if propagates_nan { &MaxOfF32 } else { &MaxNumberOfF32 }),
        (ReduceMin, F32) => Some(if propagates_nan { &MinOfF32 } else { &MinNumberOfF32 }),
        (ReduceMax | ReduceAny, I32) => Some(&MaxOfI32),
        (ReduceMin | ReduceAll, I32) => Some(&MinOfI32),
        (ReduceMax, I64) => Some(&MaxOfI64),
        (ReduceMin, I64) => Some(&MinOfI64),
        _ => None,
    };
    let rounded: OperationRef = match (op.kind(), lane_type) {
        _ if exact.is_some() => return Some((exact?, true)),
        (Add, F64) => &AddF64,
        (Add, I32) => &AddI32,
        (Add, I64) => &AddI64,
        (Sub, F64) => &SubF64,
        (Sub, I32) => &SubI32,
        (Sub, I64) => &SubI64,
        (Mul, F64) => &MulF64,
        (Mul, I32) => &MulI32,
        (Mul, I64) => &MulI64,
        (Abs, I32) => &AbsI32,
        (ReduceSum, F32) => &SumOfF32,
        (ReduceSum, F64) => &SumOfF64,
        (ReduceSum, I32) => &SumOfI32,
        (ReduceSum, I64) => &SumOfI64,
        (ReduceProduct, F32) => &ProductOfF32,
        (ReduceProduct, I32) => &ProductOfI32,
        _ => return None,
    };
    Some((rounded, false))
}

/// Adds an `f32` op that can be part of a chain.
fn add_chain_link(graph: &mut ExprGraph<'_>, kind: OpKind, nodes: &[NodeId]) -> Option<NodeId> {
    let function: OperationRef = match kind {
        OpKind::Add => return Some(graph.add_chain(nodes[0], &[(Opcode::Add, nodes[1])])),
        OpKind::Sub => return Some(graph.add_chain(nodes[0], &[(Opcode::Sub, nodes[1])])),
        OpKind::Mul => return Some(graph.add_chain(nodes[0], &[(Opcode::Mul, nodes[1])])),
        OpKind::Exp => &ExpF32,
        OpKind::Log => &LogF32,
        OpKind::Sigmoid => &SigmoidF32,
        OpKind::Tanh => &TanhF32,
        OpKind::Erf => &ErfF32,
        OpKind::Sin => &SinF32,
        OpKind::Cos => &CosF32,
        _ => return None,
    };
    Some(graph.add_function(function, nodes[0]))
}

fn add_negation<'m>(
    graph: &mut ExprGraph<'m>,
    constants: &Constants<'m>,
    op: Op<'m>,
    x: TypedValue,
) -> Option<TypedValue> {
    if x.element.is_float() {
        return Some(TypedValue::exact(
            graph.add_immediate_op(&XorI32, x.node, i32::MIN.into()),
            x.element,
        ));
    }
    let zero_points =
        constants.get_splat::<i64>(op.operand(1))? + constants.get_splat::<i64>(op.operand(2))?;
    let zero_points = graph.add_i32(zero_points);
    let negated = graph.add_map(&SubI32, &[zero_points, x.node]);
    Some(TypedValue::exact(graph.add_saturation(negated, x.element, 0), x.element))
}

/// Adds `pow` of `nodes`, whose `exponent` may be a known constant.
fn add_power(graph: &mut ExprGraph<'_>, exponent: Option<f64>, nodes: &[NodeId]) -> NodeId {
    let base = nodes[0];
    match exponent {
        Some(0.5) => graph.add_function(&PowHalfF32, base),
        Some(-0.5) => {
            let root = graph.add_function(&PowHalfF32, base);
            add_reciprocal(graph, root, F32)
        }
        Some(-1.0) => add_reciprocal(graph, base, F32),
        Some(exponent @ (1.0 | 2.0 | 3.0 | 4.0)) => (1..exponent as u32)
            .fold(base, |power, _| graph.add_chain(power, &[(Opcode::Mul, base)])),
        Some(exponent)
            if exponent.fract() == 0.0
                && (2.0..=MAX_PRODUCT_EXPONENT).contains(&exponent.abs()) =>
        {
            add_integer_power(graph, base, exponent as i32)
        }
        _ => graph.add_map(&PowF32, nodes),
    }
}

/// Adds `base^exponent` for an `f32` base, by square-and-multiply in `f64`. Rounding errors then do not
/// accumulate, and a product overflows or underflows only where the result does.
fn add_integer_power(graph: &mut ExprGraph<'_>, base: NodeId, exponent: i32) -> NodeId {
    let (base, magnitude) = (graph.add_sized_map(&F32ToF64, &[base], 8), exponent.unsigned_abs());
    let mut power = base;
    for bit in (0..magnitude.ilog2()).rev() {
        power = graph.add_map(&MulF64, &[power, power]);
        if magnitude >> bit & 1 == 1 {
            power = graph.add_map(&MulF64, &[power, base]);
        }
    }
    if exponent < 0 {
        power = add_reciprocal(graph, power, F64);
    }
    graph.add_sized_map(&F64ToF32, &[power], 4)
}

fn add_reciprocal(graph: &mut ExprGraph<'_>, node: NodeId, lane_type: ElementType) -> NodeId {
    let one = graph.add_float(1.0, lane_type);
    match lane_type {
        F32 => graph.add_chain(node, &[(Opcode::ReverseDiv, one)]),
        _ => graph.add_map(&DivF64, &[one, node]),
    }
}

fn add_shift<'m>(
    graph: &mut ExprGraph<'m>,
    constants: &Constants<'m>,
    op: Op<'m>,
    operands: &[TypedValue],
) -> NodeId {
    let (bits, mut value, mut amount) =
        (operands[0].element.bits(), operands[0].node, operands[1].node);
    if needs_operand_check(constants, op) {
        let max_amount = graph.add_i32(MAX_SHIFT);
        amount = graph.add_check(&CheckShift, &[amount, max_amount], op);
    }
    let operation: OperationRef = match op.kind() {
        OpKind::LogicalLeftShift => &ShiftLeftI32,
        OpKind::LogicalRightShift => &ShiftRightU32,
        _ if op.bool_attr(Name::Round) => &RoundingShiftRightI32,
        _ => &ShiftRightI32,
    };
    if op.kind() == OpKind::LogicalRightShift && bits < 32 {
        value = graph.add_immediate_op(&AndI32, value, (1 << bits) - 1);
    }
    graph.add_map(operation, &[value, amount])
}

fn add_table<'m>(
    graph: &mut ExprGraph<'m>,
    constants: &Constants<'m>,
    op: Op<'m>,
    x: TypedValue,
) -> Option<TypedValue> {
    let (entries, result_type) =
        (constants.read_numbers::<i64>(op.operand(1))?, get_spec(op.result(0)).element);
    match (x.element, get_spec(op.operand(1)).element, result_type, entries.len()) {
        (I8, I8, I8, 256) => {
            let indices = graph.add_byte_form(x);
            // The op indexes its table by `x + 128`.
            let get_entry =
                |byte: u8| entries[usize::from(byte ^ 0x80 ^ indices.encoding.sign_mask())] as u8;
            let result = graph.add_lookup(indices.node, (0..=u8::MAX).map(get_entry).collect_vec());
            Some(graph.add_widening(result, result_type, Signed))
        }
        (I16, I16, I32, 513) => {
            let pairs =
                entries.windows(2).flatten().flat_map(|&entry| (entry as i16).to_le_bytes());
            let table = graph.add_node(NodeKind::Literal(pairs.collect_vec()), size_of::<i32>());
            Some(TypedValue::exact(graph.add_map(&InterpolateI16, &[x.node, table]), result_type))
        }
        _ => None,
    }
}

fn add_clamp(graph: &mut ExprGraph<'_>, op: Op<'_>, x: TypedValue) -> Option<NodeId> {
    let bounds = get_clamp_bounds(op).filter(|[min, max]| min <= max)?;
    if !x.element.is_float() {
        let [min, max] = bounds.map(|bound| graph.add_i32(bound as i64));
        return Some(graph.add_map(&ClampI32, &[x.node, min, max]));
    }
    let [min, max] = bounds.map(|bound| graph.add_float(bound, F32));
    let input = match op.nan_mode() {
        NanMode::Ignore => graph.add_map(&MaxNumberF32, &[x.node, min]),
        NanMode::Propagate => x.node,
    };
    Some(graph.add_chain(input, &[(Opcode::Max, min), (Opcode::Min, max)]))
}
