//! Call graph traversal, and the inlining of one call.

use std::sync::Arc;

use foldhash::HashMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use tosa_dialect::limits::MAX_NESTING;
use tosa_dialect::{
    InsertionPoint, Loc, Location, Module, Op, OpId, OpKind, SymbolTable, Value, ValueMap,
};

/// The maximum number of ops that one run copies. Nested calls can grow exponentially.
pub(super) const MAX_COPIED_OPS: usize = 4 << 20;

/// The maximum number of call frames in a location. The parser would reject a deeper one.
const MAX_FRAMES: usize = MAX_NESTING / 2;

/// The size of a function body.
#[derive(Clone, Copy)]
pub(super) struct BodySize {
    pub ops: usize,
    /// The nesting depth of its regions.
    pub depth: usize,
}

impl BodySize {
    pub fn measure(function: Op<'_>) -> Self {
        let mut size = Self { ops: 0, depth: 0 };
        for op in function.walk().skip(1) {
            size.ops += 1;
            if !op.regions().is_empty() {
                size.depth = size.depth.max(depth_in_function(op) + 1);
            }
        }
        size
    }

    /// Returns true if inlining at `call` keeps the region nesting within [`MAX_NESTING`].
    pub fn fits_at(self, call: Op<'_>) -> bool {
        call.ancestors().count() + self.depth <= MAX_NESTING
    }
}

/// Returns the number of regions between `op` and the body of its function.
pub(super) fn depth_in_function(op: Op<'_>) -> usize {
    op.ancestors().take_while(|outer| outer.kind() != OpKind::Func).count()
}

/// Iterates over the calls within `root` whose callee has a body, as `(call, callee)`.
pub(super) fn find_calls<'m>(
    root: Op<'m>,
    symbols: &SymbolTable,
) -> impl Iterator<Item = (Op<'m>, Op<'m>)> {
    let ops = root.walk_where(|op| op.kind() != OpKind::Unregistered);
    ops.filter(|op| op.kind() == OpKind::Call).filter_map(|call| {
        Some((call, symbols.target(call).filter(|op| op.is_defined_function())?))
    })
}

/// Returns the defined functions in post-order of the call graph, each with whether it is
/// recursive.
pub(super) fn sort_callees_first(root: Op<'_>, symbols: &SymbolTable) -> Vec<(OpId, bool)> {
    let mut graph = DiGraph::<OpId, ()>::new();
    let functions =
        root.walk_where(|op| op.kind() == OpKind::Module).filter(|op| op.is_defined_function());
    let nodes: HashMap<_, _> = functions.map(|op| (op.id(), graph.add_node(op.id()))).collect();
    for caller in graph.node_indices() {
        for (_, callee) in find_calls(root.module().op(graph[caller]), symbols) {
            graph.add_edge(caller, nodes[&callee.id()], ());
        }
    }
    let mut order = Vec::new();
    for cycle in kosaraju_scc(&graph) {
        let is_recursive = cycle.len() > 1 || graph.contains_edge(cycle[0], cycle[0]);
        order.extend(cycle.into_iter().map(|node| (graph[node], is_recursive)));
    }
    order
}

/// Replaces `call` with a copy of the body of `callee`, and returns the new ops.
pub(super) fn replace_call(module: &mut Module, call: OpId, callee: OpId) -> Vec<OpId> {
    let body = module.op(callee).body(0);
    let arguments = body.arguments().map(Value::id);
    let mut copies: ValueMap = arguments.zip(module.op(call).operand_ids()).collect();
    let mut ops = body.op_ids();
    let terminator = ops.pop().expect("a verified body ends in a return");
    for op in &mut ops {
        *op = module.clone_op(*op, InsertionPoint::Before(call), &mut copies);
        mark_call_site(module, *op, call);
    }
    let results: Vec<_> = module.op(terminator).operand_ids().map(|value| copies[&value]).collect();
    module.replace_op(call, &results);
    ops
}

fn mark_call_site(module: &mut Module, copy: OpId, call: OpId) {
    let Some(caller) = module.op(call).location().loc.clone() else { return };
    let op_budget = MAX_FRAMES.saturating_sub(count_frames(&caller));
    for op in module.op(copy).walk().map(Op::id).collect::<Vec<_>>() {
        let Location { offset, loc } = module.op(op).location().clone();
        if let Some(callee) = loc.filter(|callee| count_frames(callee) <= op_budget) {
            let loc = Some(Arc::new(Loc::CallSite(callee, caller.clone())));
            module.set_location(op, Location { offset, loc });
        }
    }
}

fn count_frames(loc: &Loc) -> usize {
    match loc {
        Loc::CallSite(callee, caller) => count_frames(callee) + count_frames(caller),
        _ => 1,
    }
}
