//! The IR: a use-def graph of ops, and a linked list of ops in each block for program order.
//!
//! Each op and each block argument is a node, and each use is an edge from the value's node to its
//! user. Each result of a multi-result op also has a node, so that its uses can be enumerated
//! without visiting those of the other results.
//!
//! Removing an edge from a `StableGraph` takes time proportional to the degree of its endpoints,
//! and one zero point may be used by every op. So edges and ops are only marked dead, and
//! [`Module::collect_garbage`] removes them in bulk.

mod block;
mod changes;
mod clone;
mod edit;
mod ids;
mod io_names;
mod io_quantization;
mod new_op;
mod op;
mod op_attrs;
mod symbols;
mod value;

use std::collections::BTreeSet;
use std::sync::Arc;

use petgraph::stable_graph::{EdgeIndex, NodeIndex, StableDiGraph};
use smallvec::SmallVec;

pub use block::Block;
pub use clone::ValueMap;
pub use ids::{BlockId, OpId, Region, ValueId};
pub use new_op::{InsertionPoint, NewOp, UnregisteredOp};
pub use op::Op;
pub use symbols::SymbolTable;
pub use value::{Use, Value};

use crate::{Attrs, Location, OpKind, Type};

#[derive(Clone, Debug)]
enum Node {
    Op(OpData),
    /// One of several results of an op.
    Result(OpId),
    Argument(BlockId),
}

/// A use: the value of the source node is the operand at index `operand` of the target op.
#[derive(Clone, Copy, Debug)]
struct UseEdge {
    is_live: bool,
    operand: u32,
}

#[derive(Clone, Copy, Debug)]
struct Operand {
    value: ValueId,
    edge: EdgeIndex,
}

#[derive(Clone, Debug)]
struct OpData {
    kind: OpKind,
    erased: bool,
    /// The revision in which its operands or attributes last changed.
    revision: u32,
    operands: SmallVec<[Operand; 3]>,
    /// The ids of an op's results are consecutive.
    results: std::ops::Range<u32>,
    attrs: Attrs,
    cold: Option<Box<OpColdData>>,
    block: Option<BlockId>,
    previous: Option<OpId>,
    next: Option<OpId>,
}

/// Fields that few ops have. They are boxed because passes are bound by cache misses on nodes.
#[derive(Clone, Debug)]
struct OpColdData {
    regions: Vec<Region>,
    unregistered: Option<Arc<UnregisteredOp>>,
}

#[derive(Clone, Debug)]
struct ValueData {
    ty: Type,
    node: NodeIndex,
    /// Its index among the op's results or the block's arguments.
    position: u32,
    use_count: u32,
    /// The revision in which its type, or the attributes of its defining op, last changed.
    revision: u32,
}

#[derive(Clone, Debug, Default)]
struct BlockData {
    arguments: Vec<ValueId>,
    parent: Option<OpId>,
    first: Option<OpId>,
    last: Option<OpId>,
}

/// The IR of one top-level `builtin.module` op. A clone shares constant data.
#[derive(Clone, Debug)]
pub struct Module {
    graph: StableDiGraph<Node, UseEdge>,
    /// The location of each node, by node index.
    locations: Vec<Location>,
    values: Vec<ValueData>,
    blocks: Vec<BlockData>,
    root: OpId,
    /// The erased ops that are still nodes.
    erased: Vec<OpId>,
    dead_edges: usize,
    /// Each call, keyed by its callee, and each variable, keyed by its name.
    symbol_index: BTreeSet<(OpKind, String, OpId)>,
    /// The number of checkpoints so far.
    revision: u32,
    is_changed: bool,
}

impl Default for Module {
    fn default() -> Self {
        Self::new()
    }
}

impl Module {
    /// An empty module.
    pub fn new() -> Self {
        let mut module = Self {
            graph: StableDiGraph::default(),
            locations: Vec::new(),
            values: Vec::new(),
            blocks: Vec::new(),
            root: OpId::new(0),
            erased: Vec::new(),
            dead_edges: 0,
            symbol_index: BTreeSet::new(),
            revision: 0,
            is_changed: true,
        };
        let body = module.create_block([]);
        module.root = module.create(NewOp::new(OpKind::Module).body(body));
        module
    }

    /// The `builtin.module` op.
    pub fn root(&self) -> Op<'_> {
        self.op(self.root)
    }

    /// The block that holds the functions.
    pub fn body(&self) -> Block<'_> {
        self.root().body(0)
    }

    /// Returns the handle of the op `id`.
    #[inline]
    pub fn op(&self, id: OpId) -> Op<'_> {
        match self.graph.node_weight(id.node()) {
            Some(Node::Op(data)) => Op { module: self, id, data },
            _ => panic_on_stale_op(id),
        }
    }

    /// Returns the handle of the value `id`.
    #[inline]
    pub fn value(&self, id: ValueId) -> Value<'_> {
        Value { module: self, id }
    }

    /// Returns the handle of the block `id`.
    #[inline]
    pub fn block(&self, id: BlockId) -> Block<'_> {
        Block { module: self, id }
    }

    /// Whether `id` names an op that has not been erased.
    #[inline]
    pub fn contains(&self, id: OpId) -> bool {
        matches!(self.graph.node_weight(id.node()), Some(Node::Op(data)) if !data.erased)
    }

    /// An exclusive upper bound on [`ValueId::index`], for sizing side tables.
    pub fn value_bound(&self) -> usize {
        self.values.len()
    }

    /// The functions in program order, with those of nested modules.
    pub fn functions(&self) -> impl Iterator<Item = Op<'_>> {
        let walk = self.root().walk_where(|op| op.kind() == OpKind::Module);
        walk.filter(|op| op.kind() == OpKind::Func)
    }

    /// The first function called `name`. For repeated lookups, use [`SymbolTable`].
    pub fn function(&self, name: &str) -> Option<Op<'_>> {
        self.functions().find(|function| function.symbol_name() == Some(name))
    }

    #[inline]
    fn op_mut(&mut self, id: OpId) -> &mut OpData {
        self.is_changed = true;
        match self.graph.node_weight_mut(id.node()) {
            Some(Node::Op(data)) => data,
            _ => panic_on_stale_op(id),
        }
    }
}

/// Out of line, so that its callers are small enough to be inlined.
#[cold]
fn panic_on_stale_op(id: OpId) -> ! {
    panic!("{id:?} is stale")
}
