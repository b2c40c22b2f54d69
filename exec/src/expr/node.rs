//! The nodes of an expression graph.

use crate::analysis::constant::ConstantView;
use crate::lir::view::{Int8Encoding, View};
use tosa_runtime::kernels::elementwise::instruction::{Opcode, Operation};
use tosa_runtime::types::ElementType;

/// A vector loop of the runtime.
pub(crate) type OperationRef = &'static dyn Operation;

/// The index of a node in its graph.
pub(crate) type NodeId = usize;

/// Where the elements of an input come from. Its shape broadcasts to the iteration space.
pub(crate) enum Source<'m> {
    View(View),
    Constant(ConstantView<'m>),
    /// The bytes of a vector along the last axis.
    Row(Vec<u8>),
}

/// `f32` ops whose running value stays in vector registers. It starts as the first operand, and each
/// further operand changes it as its opcode says. Register allocation also describes a `ConvertingMap` as
/// a chain, with that as its `function`.
#[derive(Clone)]
pub(crate) struct Chain {
    pub operands: Vec<NodeId>,
    pub opcodes: Vec<Opcode>,
    /// What [`Opcode::Apply`] applies. A chain has at most one such function.
    pub function: Option<OperationRef>,
}

pub(crate) enum NodeKind<'m> {
    Input(Source<'m>),
    /// Bytes that the program carries: 16 equal lanes, or a table.
    Literal(Vec<u8>),
    Map(OperationRef, Vec<NodeId>),
    Chain(Chain),
    Reduce(OperationRef, Vec<NodeId>),
}

pub(crate) struct Node<'m> {
    pub kind: NodeKind<'m>,
    pub lane_size: usize,
}

impl Node<'_> {
    pub fn operands(&self) -> &[NodeId] {
        match &self.kind {
            NodeKind::Map(_, operands) | NodeKind::Reduce(_, operands) => operands,
            NodeKind::Chain(chain) => &chain.operands,
            NodeKind::Input(_) | NodeKind::Literal(_) => &[],
        }
    }
}

/// A node that holds elements in their memory format.
#[derive(Clone, Copy)]
pub(crate) struct StoredNode {
    pub node: NodeId,
    pub encoding: Int8Encoding,
}

/// A value of a TOSA element type, in each form that a node has it in.
#[derive(Clone, Copy)]
pub(crate) struct TypedValue {
    pub element: ElementType,
    /// The value in its [lane type](get_lane_type).
    pub node: NodeId,
    pub stored: Option<StoredNode>,
    /// For 64-bit lanes, the same value as `f32` or `i32`.
    pub node_32_bit: Option<NodeId>,
}

impl TypedValue {
    /// A value whose lanes are known to be representable in `element`.
    pub fn exact(node: NodeId, element: ElementType) -> Self {
        Self { element, node, stored: None, node_32_bit: None }
    }
}

/// Returns the type in which programs compute on `element`.
pub(crate) fn get_lane_type(element: ElementType) -> Option<ElementType> {
    use ElementType::*;
    match element {
        Bool | I8 | U8 | I16 | U16 | I32 => Some(I32),
        F16 | Bf16 | F32 => Some(F32),
        I48 | I64 => Some(I64),
        F64 => Some(F64),
        _ => None,
    }
}
