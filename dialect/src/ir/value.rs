//! The read-only handle to an SSA value.

use std::fmt;

use petgraph::stable_graph::NodeIndex;
use petgraph::visit::EdgeRef;

use super::{Block, Module, Node, Op, OpId, ValueData, ValueId};
use crate::{DenseElements, Dims, Location, OpKind, Type};

/// A result of an op, or an argument of a block.
#[derive(Clone, Copy)]
pub struct Value<'m> {
    pub(super) module: &'m Module,
    pub(super) id: ValueId,
}

/// One use of a value.
#[derive(Clone, Copy, Debug)]
pub struct Use<'m> {
    /// The user.
    pub op: Op<'m>,
    /// The operand index.
    pub operand: usize,
}

impl<'m> Value<'m> {
    #[inline]
    fn data(self) -> &'m ValueData {
        &self.module.values[self.id.index()]
    }

    /// The value's id.
    #[inline]
    pub fn id(self) -> ValueId {
        self.id
    }

    /// The type.
    #[inline]
    pub fn ty(self) -> Type {
        self.data().ty
    }

    /// See [`Type::shape`].
    #[inline]
    pub fn shape(self) -> Option<&'static [i64]> {
        self.ty().shape()
    }

    /// See [`Type::rank`].
    #[inline]
    pub fn rank(self) -> Option<usize> {
        self.ty().rank()
    }

    /// See [`Type::dim`].
    #[inline]
    pub fn dim(self, axis: usize) -> i64 {
        self.ty().dim(axis)
    }

    /// See [`Type::element`].
    #[inline]
    pub fn element(self) -> Type {
        self.ty().element()
    }

    /// See [`Type::storage`].
    #[inline]
    pub fn storage(self) -> Type {
        self.ty().storage()
    }

    /// Its index among its op's results or its block's arguments.
    pub fn position(self) -> usize {
        self.data().position as usize
    }

    /// The op whose result this is; `None` for a block argument.
    #[inline(always)]
    pub fn producer(self) -> Option<Op<'m>> {
        let node = self.data().node;
        // The node is missing if the producer was erased and swept while the value still had uses.
        match self.module.graph.node_weight(node)? {
            Node::Op(data) => {
                Some(Op { module: self.module, id: OpId::new(node.index() as u32), data })
            }
            Node::Result(op) => Some(self.module.op(*op)),
            Node::Argument(_) => None,
        }
    }

    /// The op whose result this is, if it is a `kind`.
    #[inline]
    pub fn produced_by(self, kind: OpKind) -> Option<Op<'m>> {
        self.producer().filter(|op| op.kind() == kind)
    }

    /// The block in which the value is defined.
    pub fn block(self) -> Option<Block<'m>> {
        match self.module.graph.node_weight(self.data().node)? {
            Node::Op(data) => data.block.map(|block| self.module.block(block)),
            Node::Result(op) => self.module.op(*op).block(),
            Node::Argument(block) => Some(self.module.block(*block)),
        }
    }

    /// The source location of the definition.
    pub fn location(self) -> &'m Location {
        &self.module.locations[self.owner().index()]
    }

    /// The node of the op whose result this is, or of the argument itself.
    pub(super) fn owner(self) -> NodeIndex {
        self.producer().map_or(self.data().node, |op| op.id.node())
    }

    /// The elements, if `tosa.const`, `tosa.const_shape` or `arith.constant` defines the value.
    /// Their type may be the storage type of a quantized value.
    #[inline]
    pub fn constant(self) -> Option<&'m DenseElements> {
        self.producer()?.constant()
    }

    /// The elements of a constant shape, or of a constant tensor of integers.
    pub fn constant_ints(self) -> Option<Dims> {
        self.constant()?.to_ints()
    }

    /// The number of uses.
    #[inline]
    pub fn use_count(self) -> usize {
        self.data().use_count as usize
    }

    /// The uses, in a deterministic order that is not program order.
    pub fn uses(self) -> impl Iterator<Item = Use<'m>> {
        let edges = self.module.graph.edges(self.data().node);
        let live = edges.filter(|edge| edge.weight().is_live);
        live.take(self.use_count()).map(move |edge| Use {
            op: self.module.op(OpId::new(edge.target().index() as u32)),
            operand: edge.weight().operand as usize,
        })
    }

    /// The user of each use.
    pub fn users(self) -> impl Iterator<Item = Op<'m>> {
        self.uses().map(|used| used.op)
    }

    /// The use, if there is exactly one.
    pub fn single_use(self) -> Option<Use<'m>> {
        if self.use_count() == 1 { self.uses().next() } else { None }
    }
}

impl PartialEq for Value<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.id, self.ty())
    }
}
