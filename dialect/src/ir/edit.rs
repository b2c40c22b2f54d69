//! Mutates a module. The cost of each edit is proportional to the IR that it touches.

use petgraph::stable_graph::NodeIndex;
use petgraph::visit::{EdgeRef, IntoEdgeReferences};
use smallvec::SmallVec;

use super::{
    BlockData, BlockId, InsertionPoint, Module, NewOp, Node, OpColdData, OpData, OpId, Operand,
    UseEdge, ValueData, ValueId,
};
use crate::{Attr, Attrs, Location, Name, Type};

impl Module {
    /// Creates a block without a parent op; see [`NewOp::body`].
    pub fn create_block(&mut self, arguments: impl IntoIterator<Item = Type>) -> BlockId {
        let block = BlockId::new(self.blocks.len() as u32);
        self.blocks.push(BlockData::default());
        for ty in arguments {
            self.add_argument(block, ty, Location::default());
        }
        block
    }

    /// Appends an argument to `block`.
    pub fn add_argument(&mut self, block: BlockId, ty: Type, location: Location) -> ValueId {
        let node = self.add_node(Node::Argument(block), location);
        let value = self.add_value(ty, node, self.blocks[block.index()].arguments.len());
        self.blocks[block.index()].arguments.push(value);
        value
    }

    /// Creates an op outside any block. Missing default-valued attributes are added, as in MLIR.
    pub fn create(&mut self, new: NewOp) -> OpId {
        let first_result = self.values.len() as u32;
        let has_cold_data = !new.regions.is_empty() || new.unregistered.is_some();
        let data = OpData {
            kind: new.kind,
            erased: false,
            revision: self.revision,
            operands: SmallVec::new(),
            results: first_result..first_result + new.results.len() as u32,
            attrs: new.kind.def().with_defaults(new.attrs),
            cold: None,
            block: None,
            previous: None,
            next: None,
        };
        let node = self.add_node(Node::Op(data), new.location);
        let op = OpId::new(node.index() as u32);
        for (position, &ty) in new.results.iter().enumerate() {
            let is_only_result = new.results.len() == 1;
            let source = if is_only_result {
                node
            } else {
                self.add_node(Node::Result(op), Location::default())
            };
            self.add_value(ty, source, position);
        }
        if has_cold_data {
            for block in new.regions.iter().flatten() {
                self.blocks[block.index()].parent = Some(op);
            }
            self.op_mut(op).cold =
                Some(Box::new(OpColdData { regions: new.regions, unregistered: new.unregistered }));
        }
        if !new.operands.is_empty() {
            self.set_operands(op, &new.operands);
        }
        self.index_symbol(op);
        op
    }

    /// Creates an op at the insertion point `at`.
    pub fn insert(&mut self, at: InsertionPoint, new: NewOp) -> OpId {
        let op = self.create(new);
        self.link(op, at);
        op
    }

    /// Creates an op at the insertion point `at`, and returns its first result.
    pub fn insert_value(&mut self, at: InsertionPoint, new: NewOp) -> ValueId {
        let op = self.insert(at, new);
        self.op(op).result(0).id()
    }

    /// Moves an op, with its regions, to the insertion point `at`.
    pub fn move_op(&mut self, op: OpId, at: InsertionPoint) {
        if at != InsertionPoint::Before(op) && at != InsertionPoint::After(op) {
            self.unlink(op);
            self.link(op, at);
        }
    }

    /// Removes the regions of `op`, which is about to be erased, so that a new op can have them.
    pub fn take_regions(&mut self, op: OpId) -> Vec<super::Region> {
        let cold = self.op_mut(op).cold.as_mut();
        cold.map(|cold| std::mem::take(&mut cold.regions)).unwrap_or_default()
    }

    /// Makes the `builtin.module` op `root` the root, and erases the previous root.
    pub fn set_root(&mut self, root: OpId) {
        self.unlink(root);
        let old = std::mem::replace(&mut self.root, root);
        self.erase(old);
    }

    /// Erases an op and its regions. The caller must also erase any remaining users of its results.
    pub fn erase(&mut self, op: OpId) {
        self.unlink(op);
        let nested_ops: SmallVec<[OpId; 4]> = self.op(op).walk().map(|inner| inner.id()).collect();
        for op in nested_ops {
            self.set_operands(op, &[]);
            self.unindex_symbol(op);
            let data = self.op_mut(op);
            data.attrs = Attrs::default();
            if !std::mem::replace(&mut data.erased, true) {
                self.erased.push(op);
            }
        }
    }

    /// Replaces all uses of the results of `op` by `values`, and erases `op`.
    pub fn replace_op(&mut self, op: OpId, values: &[ValueId]) {
        let results = self.op_mut(op).results.clone();
        debug_assert_eq!(results.len(), values.len());
        for (old, &new) in results.zip(values) {
            self.replace_all_uses(ValueId::new(old), new);
        }
        self.erase(op);
    }

    /// Replaces all uses of `old` by `new`.
    pub fn replace_all_uses(&mut self, old: ValueId, new: ValueId) {
        let uses: SmallVec<[_; 8]> =
            self.value(old).uses().map(|used| (used.op.id(), used.operand)).collect();
        for (op, operand) in uses {
            self.set_operand(op, operand, new);
        }
    }

    /// Changes one operand.
    pub fn set_operand(&mut self, op: OpId, operand: usize, value: ValueId) {
        let old = self.op_mut(op).operands[operand];
        if old.value != value {
            self.drop_use(old);
            self.mark_op_changed(op).operands[operand] = self.add_use(op, operand, value);
        }
    }

    /// Replaces all operands. Their number may change.
    pub fn set_operands(&mut self, op: OpId, values: &[ValueId]) {
        let mut new = SmallVec::with_capacity(values.len());
        for (index, &value) in values.iter().enumerate() {
            new.push(self.add_use(op, index, value));
        }
        for old in std::mem::replace(&mut self.mark_op_changed(op).operands, new) {
            self.drop_use(old);
        }
    }

    /// Changes the type of a value.
    pub fn set_type(&mut self, value: ValueId, ty: Type) {
        self.values[value.index()].ty = ty;
        self.mark_value_changed(value);
    }

    /// Sets one attribute.
    pub fn set_attr(&mut self, op: OpId, name: Name, value: impl Into<Attr>) {
        self.set_attrs(op, self.op(op).attrs().with(name, value));
    }

    /// Replaces all the attributes.
    pub fn set_attrs(&mut self, op: OpId, attrs: Attrs) {
        self.unindex_symbol(op);
        let data = self.mark_op_changed(op);
        data.attrs = data.kind.def().with_defaults(attrs);
        self.index_symbol(op);
        self.op(op).result_ids().for_each(|result| self.mark_value_changed(result));
    }

    /// Sets the location of an op.
    pub fn set_location(&mut self, op: OpId, location: Location) {
        self.locations[op.index()] = location;
    }

    /// Sets the location of a block argument, or of the op that defines a result.
    pub fn set_value_location(&mut self, value: ValueId, new: Location) {
        let owner = self.value(value).owner();
        self.locations[owner.index()] = new;
    }

    /// Removes dead edges and erased ops from the graph, if they number at least a quarter of its
    /// edges. This invalidates the ids of erased ops, so call it between passes.
    pub fn collect_garbage(&mut self) {
        if 4 * (self.dead_edges + self.erased.len()) < self.graph.edge_count() {
            return;
        }
        let live: Vec<_> = self
            .graph
            .edge_references()
            .filter(|edge| edge.weight().is_live)
            .map(|edge| (edge.source(), edge.target(), *edge.weight()))
            .collect();
        self.graph.clear_edges();
        for (source, target, weight) in live {
            let edge = self.graph.add_edge(source, target, weight);
            self.op_mut(OpId::new(target.index() as u32)).operands[weight.operand as usize].edge =
                edge;
        }
        for op in std::mem::take(&mut self.erased) {
            for result in self.op(op).result_ids() {
                self.graph.remove_node(self.values[result.index()].node);
            }
            self.graph.remove_node(op.node());
        }
        self.dead_edges = 0;
    }

    #[inline]
    fn add_node(&mut self, weight: Node, location: Location) -> NodeIndex {
        let node = self.graph.add_node(weight);
        match self.locations.get_mut(node.index()) {
            Some(reused) => *reused = location,
            None => self.locations.push(location),
        }
        node
    }

    fn add_value(&mut self, ty: Type, node: NodeIndex, position: usize) -> ValueId {
        let (position, revision) = (position as u32, self.revision);
        self.values.push(ValueData { ty, node, position, use_count: 0, revision });
        self.is_changed = true;
        ValueId::new(self.values.len() as u32 - 1)
    }

    fn add_use(&mut self, op: OpId, operand: usize, value: ValueId) -> Operand {
        let data = &mut self.values[value.index()];
        data.use_count += 1;
        let weight = UseEdge { is_live: true, operand: operand as u32 };
        Operand { value, edge: self.graph.add_edge(data.node, op.node(), weight) }
    }

    fn drop_use(&mut self, operand: Operand) {
        self.values[operand.value.index()].use_count -= 1;
        self.graph[operand.edge].is_live = false;
        self.dead_edges += 1;
    }

    fn link(&mut self, op: OpId, at: InsertionPoint) {
        let (block, previous, next) = match at {
            InsertionPoint::Before(next) => {
                (self.op(next).data.block, self.op(next).data.previous, Some(next))
            }
            InsertionPoint::After(last) => {
                (self.op(last).data.block, Some(last), self.op(last).data.next)
            }
            InsertionPoint::Start(block) => (Some(block), None, self.blocks[block.index()].first),
            InsertionPoint::End(block) => (Some(block), self.blocks[block.index()].last, None),
        };
        let block = block.expect("the insertion point is in a block");
        self.op_mut(op).block = Some(block);
        self.join(block, previous, Some(op));
        self.join(block, Some(op), next);
    }

    fn unlink(&mut self, op: OpId) {
        let data = self.op_mut(op);
        let (previous, next) = (data.previous.take(), data.next.take());
        if let Some(block) = data.block.take() {
            self.join(block, previous, next);
        }
    }

    /// Links two ops as neighbours in `block`. `None` is the start or end of the block.
    fn join(&mut self, block: BlockId, previous: Option<OpId>, next: Option<OpId>) {
        match previous {
            Some(previous) => self.op_mut(previous).next = next,
            None => self.blocks[block.index()].first = next,
        }
        match next {
            Some(next) => self.op_mut(next).previous = previous,
            None => self.blocks[block.index()].last = previous,
        }
    }
}
