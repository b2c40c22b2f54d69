//! Translates an expression graph to the operations of a scalar program.

use super::graph::{ExprGraph, is_operation, match_operation};
use super::liveness::find_live_nodes;
use super::node::{Chain, NodeId, NodeKind, OperationRef};
use crate::collect::CollectVec;
use tosa_runtime::kernels::elementwise::byte_extremum::ExtremumOfInt8;
use tosa_runtime::kernels::elementwise::chain::{ExpF32, SigmoidF32};
use tosa_runtime::kernels::elementwise::instruction::Opcode;
use tosa_runtime::kernels::elementwise::int8::{
    AbsI8, AndU8, LookupU8, MaxI8, MaxU8, MinI8, MinU8, OrU8, SelectU8, XorU8,
};
use tosa_runtime::kernels::elementwise::operations::*;
use tosa_runtime::kernels::elementwise::reductions::*;
use tosa_runtime::scalar_core::program::ScalarOpcode;
use tosa_runtime::scalar_core::scalar_op::ScalarOp::{self, *};

/// A value with lanes of at most 32 bits. The bits above a narrow lane are unspecified.
pub(crate) enum ScalarNode {
    Literal(i32),
    /// The live input of the graph with this index, and the size of its elements.
    Input(usize, usize),
    Map(ScalarOpcode, Vec<NodeId>),
    /// The operation, its identity element and its operand.
    Reduce(ScalarOp, i32, NodeId),
}

/// Nodes in topological order, and the tables that they index.
#[derive(Default)]
pub(crate) struct ScalarGraph {
    pub nodes: Vec<ScalarNode>,
    pub result: NodeId,
    /// The program numbers them after the output and the inputs.
    pub tables: Vec<Vec<u8>>,
}

/// Returns the counterpart of `operation`, and the second operand if that takes one more.
fn find_scalar_op(operation: OperationRef) -> Option<(ScalarOp, Option<i32>)> {
    match_operation!(operation, {
        ToI8 | ToI16 => (Move, None),
        FromI8 => (ExtendI8, None),
        ToOffsetU8 => (Xor, Some(0x80)),
        FromI16 => (ExtendI16, None),
        FromU8 => (And, Some(0xff)),
        FromU16 => (And, Some(0xffff)),
        AddI32 => (Add, None),
        SubI32 => (Sub, None),
        MulI32 => (Mul, None),
        DivI32 => (Div, None),
        AbsI32 => (Abs, None),
        ClzI32 => (Clz, None),
        AndI32 | AndU8 => (And, None),
        OrI32 | OrU8 => (Or, None),
        XorI32 | XorU8 => (Xor, None),
        ShiftLeftI32 => (ShiftLeft, None),
        ShiftRightI32 => (ShiftRight, None),
        ShiftRightU32 => (LogicalShiftRight, None),
        RoundingShiftRightI32 => (RoundingShiftRight, None),
        ScaleI32 => (Scale, None),
        ScaleDoubleI32 => (ScaleDouble, None),
        ScaleSaturatingI32 => (ScaleSaturating, None),
        MaxI32 => (Max, None),
        MinI32 => (Min, None),
        ClampI32 => (Clamp, None),
        EqualI32 => (Equal, None),
        GreaterI32 => (Greater, None),
        GreaterEqualI32 => (GreaterEqual, None),
        Select32 => (Select, None),
        I32ToF32 => (IntToFloat, None),
        F32ToI32 => (FloatToInt, None),
        MaxF32 => (FloatMax, None),
        MinF32 => (FloatMin, None),
    })
}

impl ScalarGraph {
    /// Returns `None` if `result` depends on an operation or a type that scalar programs lack.
    pub fn translate(graph: &ExprGraph<'_>, result: NodeId) -> Option<Self> {
        let is_live = find_live_nodes(graph, result);
        let live_nodes = || graph.nodes.iter().enumerate().filter(|&(id, _)| is_live[id]);
        let input_count =
            live_nodes().filter(|(_, node)| matches!(node.kind, NodeKind::Input(_))).count();
        let (mut scalar, mut ids) = (Self::default(), vec![0; graph.nodes.len()]);
        let (mut inputs, mut checks) = (0.., 0..=u8::MAX);
        for (id, node) in live_nodes() {
            (node.lane_size <= size_of::<i32>()).then_some(())?;
            let operands = node.operands().iter().map(|&operand| ids[operand]).collect_vec();
            ids[id] = match &node.kind {
                NodeKind::Input(_) => scalar.add(ScalarNode::Input(inputs.next()?, node.lane_size)),
                NodeKind::Literal(bytes) => {
                    scalar.add(ScalarNode::Literal(i32::from_le_bytes(*bytes.first_chunk()?)))
                }
                NodeKind::Chain(chain) => scalar.add_chain(chain, &operands)?,
                NodeKind::Reduce(operation, _) => scalar.add_reduction(*operation, &operands)?,
                NodeKind::Map(operation, _) if is_operation::<FromOffsetU8>(*operation) => {
                    let signed = scalar.add_immediate_op(Xor, operands[0], 0x80);
                    scalar.add_op(ExtendI8, &[signed])
                }
                NodeKind::Map(operation, _) if is_operation::<AbsI8>(*operation) => {
                    let extended = scalar.add_op(ExtendI8, &operands);
                    scalar.add_op(Abs, &[extended])
                }
                NodeKind::Map(operation, _)
                    if is_operation::<MaxU8>(*operation) || is_operation::<MinU8>(*operation) =>
                {
                    let bytes =
                        [0, 1].map(|index| scalar.add_immediate_op(And, operands[index], 0xff));
                    scalar.add_op(if is_operation::<MaxU8>(*operation) { Max } else { Min }, &bytes)
                }
                NodeKind::Map(operation, _)
                    if is_operation::<MaxI8>(*operation) || is_operation::<MinI8>(*operation) =>
                {
                    let bytes = [0, 1].map(|index| scalar.add_op(ExtendI8, &[operands[index]]));
                    scalar.add_op(if is_operation::<MaxI8>(*operation) { Max } else { Min }, &bytes)
                }
                NodeKind::Map(operation, _)
                    if is_operation::<SelectU8>(*operation)
                        || is_operation::<Select16>(*operation) =>
                {
                    let condition = scalar.add_immediate_op(And, operands[0], 0xff);
                    scalar.add_op(Select, &[condition, operands[1], operands[2]])
                }
                NodeKind::Map(operation, sources) => match find_scalar_op(*operation) {
                    Some((Move, _)) => operands[0],
                    Some((operation, None)) => scalar.add_op(operation, &operands),
                    Some((operation, Some(literal))) => {
                        scalar.add_immediate_op(operation, operands[0], literal)
                    }
                    None => {
                        let mut add_table = || {
                            let NodeKind::Literal(table) = &graph.nodes[sources[1]].kind else {
                                return None;
                            };
                            scalar.tables.push(table.clone());
                            u8::try_from(input_count + scalar.tables.len()).ok()
                        };
                        let opcode = match_operation!(*operation, {
                            LookupU8 | LookupI32 => ScalarOpcode::Lookup(add_table()?, node.lane_size as u8),
                            InterpolateI16 => ScalarOpcode::Interpolate(add_table()?),
                            CheckShift => ScalarOpcode::CheckShift(checks.next()?),
                            CheckDivisor => ScalarOpcode::CheckDivisor(checks.next()?),
                        })?;
                        scalar.add(ScalarNode::Map(opcode, operands))
                    }
                },
            };
        }
        (input_count < u8::MAX.into()).then(|| Self { result: ids[result], ..scalar })
    }

    fn add(&mut self, node: ScalarNode) -> NodeId {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn add_op(&mut self, operation: ScalarOp, operands: &[NodeId]) -> NodeId {
        self.add(ScalarNode::Map(ScalarOpcode::Compute(operation), operands.to_vec()))
    }

    fn add_immediate_op(&mut self, operation: ScalarOp, operand: NodeId, literal: i32) -> NodeId {
        let literal = self.add(ScalarNode::Literal(literal));
        self.add_op(operation, &[operand, literal])
    }

    fn add_chain(&mut self, chain: &Chain, operands: &[NodeId]) -> Option<NodeId> {
        chain.opcodes.iter().zip(operands).skip(1).try_fold(operands[0], |x, (opcode, &y)| {
            let (operation, operands) = match opcode {
                Opcode::Apply => return self.add_function(chain.function?, x),
                Opcode::Add => (FloatAdd, [x, y]),
                Opcode::Sub => (FloatSub, [x, y]),
                Opcode::ReverseSub => (FloatSub, [y, x]),
                Opcode::Mul => (FloatMul, [x, y]),
                Opcode::ReverseDiv => (FloatDiv, [y, x]),
                Opcode::Max => (FloatMax, [x, y]),
                Opcode::Min => (FloatMin, [x, y]),
                _ => return None,
            };
            Some(self.add_op(operation, &operands))
        })
    }

    fn add_function(&mut self, function: OperationRef, x: NodeId) -> Option<NodeId> {
        match_operation!(function, {
            ExpF32 => self.add_op(FloatExp, &[x]),
            SigmoidF32 => {
                let one = self.add(ScalarNode::Literal(1.0_f32.to_bits() as i32));
                let negated = self.add_immediate_op(Xor, x, i32::MIN);
                let power = self.add_op(FloatExp, &[negated]);
                let sum = self.add_op(FloatAdd, &[one, power]);
                self.add_op(FloatDiv, &[one, sum])
            },
        })
    }

    fn add_reduction(&mut self, operation: OperationRef, operands: &[NodeId]) -> Option<NodeId> {
        let (operation, identity, operand) = match_operation!(operation, {
            SumOfI32 => (Add, 0, operands[0]),
            MaxOfI32 => (Max, i32::MIN, operands[0]),
            MinOfI32 => (Min, i32::MAX, operands[0]),
            SumOfF32 => (FloatAdd, (-0.0_f32).to_bits() as i32, operands[0]),
            MaxOfF32 => (FloatMax, f32::NEG_INFINITY.to_bits() as i32, operands[0]),
            MinOfF32 => (FloatMin, f32::INFINITY.to_bits() as i32, operands[0]),
            DotOfF32 => (FloatAdd, (-0.0_f32).to_bits() as i32, self.add_op(FloatMul, operands)),
            SumOfInt8 => (Add, 0, self.add_widening(operands[0], operands[1], operands[2])),
            ExtremumOfInt8 => {
                let sign_mask = self.add_op(Xor, &operands[1..3]);
                let widened = self.add_widening(operands[0], sign_mask, operands[3]);
                match self.nodes[operands[2]] {
                    ScalarNode::Literal(0) => (Max, i32::MIN, widened),
                    _ => (Min, i32::MAX, widened),
                }
            },
        })?;
        Some(self.add(ScalarNode::Reduce(operation, identity, operand)))
    }

    /// Adds `(byte ^ sign_mask) + offset`.
    fn add_widening(&mut self, byte: NodeId, sign_mask: NodeId, offset: NodeId) -> NodeId {
        let flipped = self.add_op(Xor, &[byte, sign_mask]);
        let unsigned = self.add_immediate_op(And, flipped, 0xff);
        self.add_op(Add, &[unsigned, offset])
    }
}
