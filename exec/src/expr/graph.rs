//! Builds the expression that a fused step computes.

use super::node::{
    Chain, Node, NodeId, NodeKind, OperationRef, Source, StoredNode, TypedValue, get_lane_type,
};
use crate::lir::view::Int8Encoding::{self, OffsetU8, Signed};
use std::any::Any;
use tosa_dialect::Op;
use tosa_runtime::kernels::elementwise::instruction::{Opcode, Operation};
use tosa_runtime::kernels::elementwise::int8::{LookupU8, XorU8};
use tosa_runtime::kernels::elementwise::operations::*;
use tosa_runtime::simd::vector::LANES;
use tosa_runtime::types::ElementType;

pub(super) fn is_operation<O: Operation>(operation: OperationRef) -> bool {
    (operation as &dyn Any).is::<O>()
}

/// Returns the value for the first of the listed operation types that `operation` is.
macro_rules! match_operation {
    ($operation:expr, { $($($type:ty)|+ => $value:expr,)+ }) => {
        $(if $(is_operation::<$type>($operation))||+ { Some($value) } else)+ { None }
    };
}
pub(super) use match_operation;

/// Returns the operations that widen `element` to its lane type and narrow it back, unless they are equal.
fn get_conversions(element: ElementType, encoding: Int8Encoding) -> Option<[OperationRef; 2]> {
    Some(match element {
        ElementType::I8 if encoding == OffsetU8 => [&FromOffsetU8, &ToOffsetU8],
        ElementType::I8 => [&FromI8, &ToI8],
        ElementType::Bool | ElementType::U8 => [&FromU8, &ToI8],
        ElementType::I16 => [&FromI16, &ToI16],
        ElementType::U16 => [&FromU16, &ToI16],
        ElementType::I48 => [&WrapI48, &WrapI48],
        ElementType::F16 => [&FromF16, &ToF16],
        ElementType::Bf16 => [&FromBf16, &ToBf16],
        _ => return None,
    })
}

/// Nodes in topological order. Register allocation drops those that the result does not need.
#[derive(Default)]
pub(crate) struct ExprGraph<'m> {
    pub nodes: Vec<Node<'m>>,
    /// Each node that checks an operand at run time, with the op that needs the check.
    pub checks: Vec<(NodeId, Op<'m>)>,
}

impl<'m> ExprGraph<'m> {
    pub fn add_node(&mut self, kind: NodeKind<'m>, lane_size: usize) -> NodeId {
        self.nodes.push(Node { kind, lane_size });
        self.nodes.len() - 1
    }

    /// Adds an operation whose result has lanes of `lane_size` bytes.
    pub fn add_sized_map(
        &mut self,
        operation: OperationRef,
        operands: &[NodeId],
        lane_size: usize,
    ) -> NodeId {
        self.add_node(NodeKind::Map(operation, operands.to_vec()), lane_size)
    }

    /// Adds an operation whose result has the lane size of its last operand.
    pub fn add_map(&mut self, operation: OperationRef, operands: &[NodeId]) -> NodeId {
        self.add_sized_map(operation, operands, self.nodes[operands[operands.len() - 1]].lane_size)
    }

    /// Adds an operation that copies its first operand, and reports an invalid value as an error of `op`.
    pub fn add_check(
        &mut self,
        operation: OperationRef,
        operands: &[NodeId],
        op: Op<'m>,
    ) -> NodeId {
        let node = self.add_map(operation, operands);
        self.checks.push((node, op));
        node
    }

    /// Adds an operation on `node` and an `i32` constant.
    pub fn add_immediate_op(
        &mut self,
        operation: OperationRef,
        node: NodeId,
        immediate: i64,
    ) -> NodeId {
        let immediate = self.add_i32(immediate);
        self.add_map(operation, &[node, immediate])
    }

    /// Adds the `f32` value `first`, changed by each of `links` in turn.
    pub fn add_chain(&mut self, first: NodeId, links: &[(Opcode, NodeId)]) -> NodeId {
        let (opcodes, operands) = [(Opcode::Load, first)].iter().chain(links).copied().unzip();
        self.add_node(
            NodeKind::Chain(Chain { operands, opcodes, function: None }),
            size_of::<f32>(),
        )
    }

    /// Adds a unary `f32` function that can be part of a chain.
    pub fn add_function(&mut self, function: OperationRef, operand: NodeId) -> NodeId {
        // Every opcode has an operand. That of `Apply` is a literal, so that it is no use of a value.
        let (operands, opcodes) =
            (vec![operand, self.add_i32(0)], vec![Opcode::Load, Opcode::Apply]);
        self.add_node(
            NodeKind::Chain(Chain { operands, opcodes, function: Some(function) }),
            size_of::<f32>(),
        )
    }

    /// Returns the first four bytes of `node`, if it is a literal.
    pub(super) fn match_literal(&self, node: NodeId) -> Option<[u8; 4]> {
        let NodeKind::Literal(bytes) = &self.nodes[node].kind else { return None };
        bytes.first_chunk().copied()
    }

    /// Returns the operands of `node`, if it is the operation `O`.
    pub(super) fn match_operands<O: Operation>(&self, node: NodeId) -> Option<&[NodeId]> {
        let (NodeKind::Map(operation, operands) | NodeKind::Reduce(operation, operands)) =
            &self.nodes[node].kind
        else {
            return None;
        };
        is_operation::<O>(*operation).then_some(operands)
    }

    /// Adds the low `lane_size` bytes of `bits` in every lane.
    pub fn add_splat(&mut self, bits: u64, lane_size: usize) -> NodeId {
        self.add_node(NodeKind::Literal(bits.to_le_bytes()[..lane_size].repeat(LANES)), lane_size)
    }

    pub fn add_i32(&mut self, value: i64) -> NodeId {
        self.add_splat(value as u64, size_of::<i32>())
    }

    pub fn add_float(&mut self, value: f64, lane_type: ElementType) -> NodeId {
        self.add_splat(lane_type.encode(value), lane_type.size())
    }

    /// Adds an `i32` for each column, or a single one for all.
    pub fn add_i32_row(&mut self, values: &[i32]) -> NodeId {
        if values.iter().all(|&value| value == values[0]) {
            return self.add_i32(values[0].into());
        }
        self.add_node(
            NodeKind::Input(Source::Row(bytemuck::cast_slice(values).to_vec())),
            size_of::<i32>(),
        )
    }

    /// Adds the element with these `bits` in every lane. Returns `None` if `element` has no lane type.
    pub fn add_typed_splat(&mut self, bits: u64, element: ElementType) -> Option<TypedValue> {
        let lane_type = get_lane_type(element)?;
        let lane_bits = match element {
            _ if element == lane_type => bits,
            ElementType::F16 | ElementType::Bf16 => lane_type.encode(element.decode(bits)),
            _ => element.wrap(bits as i64) as u64,
        };
        // Under denormals-are-zero, a subnormal `f32` would not compare as its normal `f64` does.
        let (double, single) = (f64::from_bits(bits), f64::from_bits(bits) as f32);
        let is_f32 =
            element == ElementType::F64 && f64::from(single) == double && !single.is_subnormal();
        let node_32_bit = is_f32.then(|| self.add_float(double, ElementType::F32));
        Some(TypedValue {
            node_32_bit,
            ..TypedValue::exact(self.add_splat(lane_bits, lane_type.size()), element)
        })
    }

    pub fn add_load(&mut self, source: Source<'m>, element: ElementType) -> TypedValue {
        let encoding = if let Source::View(view) = &source { view.encoding } else { Signed };
        let node = self.add_node(NodeKind::Input(source), element.size());
        self.add_widening(node, element, encoding)
    }

    /// Returns the value of `node`, which holds elements in their memory format.
    pub fn add_widening(
        &mut self,
        node: NodeId,
        element: ElementType,
        encoding: Int8Encoding,
    ) -> TypedValue {
        let widened = get_conversions(element, encoding)
            .filter(|_| self.match_operands::<WrapI48>(node).is_none())
            .map_or(node, |[widen, _]| self.add_sized_map(widen, &[node], element.size().max(4)));
        TypedValue {
            stored: Some(StoredNode { node, encoding }),
            ..TypedValue::exact(widened, element)
        }
    }

    /// Returns a node that holds `value` in its memory format.
    pub fn add_narrowing(&mut self, value: TypedValue, encoding: Int8Encoding) -> NodeId {
        match (value.stored, get_conversions(value.element, encoding)) {
            (Some(stored), _) if stored.encoding == encoding => stored.node,
            (Some(stored), Some([_, narrow])) => match self.match_operands::<ToI8>(stored.node) {
                Some(&[widened]) => self.add_sized_map(narrow, &[widened], 1),
                _ => {
                    let sign_mask = self.add_splat(0x80, 1);
                    self.add_map(&XorU8, &[stored.node, sign_mask])
                }
            },
            (None, Some([_, narrow])) => {
                self.add_sized_map(narrow, &[value.node], value.element.size())
            }
            (_, None) => value.node,
        }
    }

    /// Returns a node that holds an 8-bit `value` as bytes, in either encoding.
    pub fn add_byte_form(&mut self, value: TypedValue) -> StoredNode {
        value.stored.unwrap_or_else(|| StoredNode {
            node: self.add_narrowing(value, Signed),
            encoding: Signed,
        })
    }

    /// Wraps or rounds the lanes of `node` to `element`.
    pub fn add_rounding(&mut self, node: NodeId, element: ElementType) -> TypedValue {
        let stored = self.add_narrowing(TypedValue::exact(node, element), Signed);
        self.add_widening(stored, element, Signed)
    }

    /// Adds `node + offset`, saturated to the integer type `element`.
    pub fn add_saturation(
        &mut self,
        mut node: NodeId,
        element: ElementType,
        offset: i64,
    ) -> NodeId {
        if element != ElementType::I32 {
            let (min, max) = element.range();
            let [min, max] = [min, max].map(|bound| self.add_i32(bound as i64 - offset));
            node = self.add_map(&ClampI32, &[node, min, max]);
        }
        if offset == 0 { node } else { self.add_immediate_op(&AddI32, node, offset) }
    }

    /// Maps the bytes of `indices` through a `table` of 256 entries of one or four bytes.
    pub fn add_lookup(&mut self, indices: NodeId, table: Vec<u8>) -> NodeId {
        let entry_size = table.len() / 256;
        let table = self.add_node(NodeKind::Literal(table), entry_size);
        self.add_map(if entry_size == 1 { &LookupU8 } else { &LookupI32 }, &[indices, table])
    }
}
