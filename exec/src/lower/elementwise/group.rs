//! Lowers an elementwise group to programs, with lookup tables and quantized binary operations in place of
//! the ops that they equal.

use super::convert::make_conversion_label;
use super::lut::{LookupTable, LookupTables, find_lookup_tables};
use super::program::{assign_program_output, emit_program};
use super::quantized_binary::QuantizedBinaryOp;
use super::short_rows::reorder_short_reduction;
use super::space::IterationSpace;
use crate::analysis::ops::{get_data_operands, get_reduced_axis, get_spec};
use crate::collect::CollectVec;
use crate::expr::graph::ExprGraph;
use crate::expr::node::{NodeKind, Source, TypedValue, get_lane_type};
use crate::expr::program::Program;
use crate::expr::rules::add_op;
use crate::expr::short_reductions::reads_short_rows;
use crate::fusion::elementwise::ElementwiseGroup;
use crate::lir::metadata::{StepMetadata, make_label};
use crate::lir::view::{Int8Encoding, View};
use crate::lower::context::Context;
use crate::lower::copy::emit_relayout;
use crate::target::Target;
use foldhash::{HashMap, HashSet};
use tosa_dialect::{Op, OpKind, Value, ValueId};
use tosa_runtime::types::ElementType;

/// With fewer elements, a further step costs more than repeating a function in each row.
const MIN_HOISTING_ELEMENTS: usize = 4096;

/// How the result of an op is computed.
enum Strategy<'a, 'm> {
    Rule,
    Lookup(&'a LookupTable<'m>),
    QuantizedBinary(QuantizedBinaryOp<'m>),
}

struct GroupAnalysis<'a, 'm> {
    group: &'a ElementwiseGroup<'m>,
    tables: LookupTables<'m>,
    /// The results, in their lane type, of the reductions and the costly functions that earlier steps have computed.
    stored: HashMap<ValueId, View>,
    /// The inputs that were copied to the order of the iteration space.
    reordered: HashMap<ValueId, View>,
}

pub(in crate::lower) fn lower_elementwise_group<'m>(
    cx: &mut Context<'m>,
    group: &ElementwiseGroup<'m>,
) {
    let (result, inputs) = (group.last_op().result(0), group.list_inputs());
    let mut analysis = GroupAnalysis {
        group,
        tables: find_lookup_tables(&cx.scope.constants, group),
        stored: HashMap::default(),
        reordered: HashMap::default(),
    };
    if let (Some(table), &[input]) = (analysis.tables.get(&result.id()), &inputs[..])
        && (table.index.id(), input.shape()) == (input.id(), result.shape())
        && let view = cx.materialize(input)
        && let Some(encoding) = table.find_reinterpretation(view.encoding)
    {
        return cx.define_view(result, View { encoding, ..view });
    }
    let computed =
        inputs.into_iter().filter(|&value| !cx.scope.constants.contains(value)).collect_vec();
    let layouts = computed.iter().map(|&value| cx.materialize(value).layout).collect_vec();
    let mut space = IterationSpace::new(&group.shape, &layouts);
    let reductions =
        group.ops.iter().copied().filter(|&op| get_reduced_axis(op).is_some()).collect_vec();
    space.reduced_axis = group.reduced_axis.filter(|_| !reductions.is_empty());
    // A product along rows has a wider accumulator, so its direction must not change.
    let has_product = reductions.iter().any(|op| op.kind() == OpKind::ReduceProduct);
    let needs_no_copy = space.reduced_axis == space.innermost_axis()
        && matches!(reductions[..], [op] if group.ops.len() == 1 && reads_short_rows(&cx.scope.constants, op));
    if !has_product
        && !needs_no_copy
        && !cx.builder.target.is_scalar
        && reorder_short_reduction(&mut space, group.ops.len())
    {
        for value in computed.into_iter().filter(|&value| get_spec(value).shape == space.shape) {
            let view = cx.materialize(value);
            let layout = space.make_layout(&space.shape, view.layout.element_size);
            analysis
                .reordered
                .insert(value.id(), emit_relayout(&mut cx.builder, value, &view, layout));
        }
    }

    // A reduction across rows needs all of them, so it is a step of its own.
    if space.reduced_axis.is_some() && space.reduced_axis != space.innermost_axis() {
        for &op in &group.ops {
            let (value, spec) = (op.result(0), get_spec(op.result(0)));
            if get_reduced_axis(op).is_none() {
                if is_worth_storing(op, &space, cx.builder.target) && value != result {
                    analysis.emit_stored_function(cx, op, &space);
                }
                continue;
            }
            let (graph, _, metadata) = analysis.build_graph(cx, op, Int8Encoding::Signed);
            let reduction =
                graph.nodes.iter().rposition(|node| matches!(node.kind, NodeKind::Reduce(..)));
            let reduction = reduction.expect("the op is a reduction");
            let is_final = value == result && get_lane_type(spec.element) == Some(spec.element);
            let (output, metadata) = if is_final {
                (assign_program_output(cx, value, &space), metadata)
            } else {
                let layout = space.make_layout(&spec.shape, graph.nodes[reduction].lane_size);
                (cx.builder.allocate(layout, Int8Encoding::Signed), metadata.into_partial())
            };
            emit_program(
                &mut cx.builder,
                Program { graph, result: reduction, metadata, subject: value },
                &space,
                &output,
            );
            if is_final {
                return;
            }
            analysis.stored.insert(value.id(), output);
        }
        space = IterationSpace::of_layout(&space.make_layout(&get_spec(result).shape, 1));
    }
    let output = assign_program_output(cx, result, &space);
    let (mut graph, value, metadata) = analysis.build_graph(cx, group.last_op(), output.encoding);
    let stored = graph.add_narrowing(value, output.encoding);
    emit_program(
        &mut cx.builder,
        Program { graph, result: stored, metadata, subject: result },
        &space,
        &output,
    );
}

/// Returns true if `op` is a costly function that the steps of a reduction across rows would repeat: in each row, as the
/// logarithm of the sums in a log-softmax, or in each step, as the exponentials of a softmax.
fn is_worth_storing(op: Op<'_>, space: &IterationSpace, target: &Target) -> bool {
    let (result, total_count) = (op.result(0), space.shape.iter().product());
    let count = get_spec(result).count();
    let is_repeated = match op.kind() {
        OpKind::Log | OpKind::Reciprocal | OpKind::Rsqrt | OpKind::Pow => count < total_count,
        // Loading the results from memory would take longer than computing them.
        OpKind::Exp => {
            result.use_count() > 1
                && !target.is_scalar
                && count * size_of::<f32>() <= 4 * target.l2_bytes
        }
        _ => false,
    };
    is_repeated && total_count >= MIN_HOISTING_ELEMENTS
}

impl<'m> GroupAnalysis<'_, 'm> {
    /// Computes `op` in a step of its own, so that the programs over `space` do not repeat it.
    fn emit_stored_function(&mut self, cx: &mut Context<'m>, op: Op<'m>, space: &IterationSpace) {
        let subject = op.result(0);
        let (graph, value, metadata) = self.build_graph(cx, op, Int8Encoding::Signed);
        let layout = space.make_layout(&get_spec(subject).shape, graph.nodes[value.node].lane_size);
        let (space, metadata) = (IterationSpace::of_layout(&layout), metadata.into_partial());
        let output = cx.builder.allocate(layout, Int8Encoding::Signed);
        let program = Program { graph, result: value.node, metadata, subject };
        emit_program(&mut cx.builder, program, &space, &output);
        self.stored.insert(subject.id(), output);
    }

    /// Returns the ops that `target` depends on, in program order, each with the result of `plan`: how it
    /// is computed, and from which values.
    fn list_dependencies<S>(
        &self,
        target: Op<'m>,
        plan: impl Fn(Op<'m>) -> (S, Vec<Value<'m>>),
    ) -> Vec<(Op<'m>, S, Vec<Value<'m>>)> {
        let (mut needed, mut ops) = (HashSet::from_iter([target.result(0).id()]), Vec::new());
        for &op in self.group.ops.iter().rev() {
            if needed.contains(&op.result(0).id()) && !self.stored.contains_key(&op.result(0).id())
            {
                let (strategy, operands) = plan(op);
                needed.extend(operands.iter().map(|value| value.id()));
                ops.push((op, strategy, operands));
            }
        }
        ops.reverse();
        ops
    }

    /// Builds the expression for the result of `target`, which is preferably in this `encoding`.
    fn build_graph(
        &self,
        cx: &mut Context<'m>,
        target: Op<'m>,
        encoding: Int8Encoding,
    ) -> (ExprGraph<'m>, TypedValue, StepMetadata) {
        let members: HashSet<_> = self.group.ops.iter().map(|op| op.id()).collect();
        let dependencies = self.list_dependencies(target, |op| {
            let table = self
                .tables
                .get(&op.result(0).id())
                .filter(|table| table.is_profitable(op.result(0)));
            if let Some(table) = table {
                return (Strategy::Lookup(table), vec![table.index]);
            }
            // Scalar programs lack the instruction.
            let is_member = |op: Op<'m>| !cx.builder.target.is_scalar && members.contains(&op.id());
            match QuantizedBinaryOp::find(&cx.scope.constants, op, &is_member) {
                Some(binary) => {
                    let operands = binary.list_computed_operands();
                    (Strategy::QuantizedBinary(binary), operands)
                }
                None => (Strategy::Rule, get_data_operands(op).collect_vec()),
            }
        });
        let mut builder = GraphBuilder {
            stored: &self.stored,
            reordered: &self.reordered,
            graph: ExprGraph::default(),
            values: HashMap::default(),
            inputs: Vec::new(),
        };
        for (op, strategy, operands) in &dependencies {
            let operands =
                operands.iter().map(|&value| builder.get_or_load(cx, value)).collect_vec();
            let encoding = match get_spec(op.result(0)).element {
                _ if *op == target => encoding,
                ElementType::I8 => Int8Encoding::OffsetU8,
                _ => Int8Encoding::Signed,
            };
            let graph = &mut builder.graph;
            let value = match strategy {
                Strategy::Rule => add_op(graph, &cx.scope.constants, *op, &operands)
                    .expect("fusion tried the rule"),
                Strategy::Lookup(table) => table.add_lookup(graph, operands[0], encoding),
                Strategy::QuantizedBinary(binary) => {
                    binary.add_to_graph(&mut cx.builder, graph, &operands, encoding)
                }
            };
            builder.values.insert(op.result(0).id(), value);
        }
        let value = builder.get_or_load(cx, target.result(0));

        let ops = self.list_dependencies(target, |op| ((), get_data_operands(op).collect_vec()));
        let ops = ops.iter().map(|(op, ..)| *op);
        let label = match get_lane_type(value.element) {
            Some(lane_type) if dependencies.is_empty() => {
                make_conversion_label(lane_type, value.element)
            }
            _ => make_label(ops),
        };
        let metadata =
            StepMetadata::new(label, &builder.inputs, &[target.result(0)]).with_source(target);
        let is_qs8 = dependencies
            .iter()
            .any(|(_, strategy, _)| matches!(strategy, Strategy::QuantizedBinary(_)));
        (builder.graph, value, if is_qs8 { metadata.with_prefix("qs8") } else { metadata })
    }
}

struct GraphBuilder<'a, 'm> {
    stored: &'a HashMap<ValueId, View>,
    reordered: &'a HashMap<ValueId, View>,
    graph: ExprGraph<'m>,
    values: HashMap<ValueId, TypedValue>,
    /// The loaded values that are not splats.
    inputs: Vec<Value<'m>>,
}

impl<'m> GraphBuilder<'_, 'm> {
    fn get_or_load(&mut self, cx: &mut Context<'m>, value: Value<'m>) -> TypedValue {
        let Self { stored, reordered, graph, values, inputs } = self;
        *values.entry(value.id()).or_insert_with(|| {
            if !cx.scope.constants.is_splat(value) {
                inputs.push(value);
            }
            let element = get_spec(value).element;
            if let Some(view) = stored.get(&value.id()) {
                let node = graph.add_node(
                    NodeKind::Input(Source::View(view.clone())),
                    view.layout.element_size,
                );
                return graph.add_rounding(node, element);
            }
            let Some(constant) = cx.scope.constants.get(value) else {
                let view =
                    reordered.get(&value.id()).cloned().unwrap_or_else(|| cx.materialize(value));
                return graph.add_load(Source::View(view), element);
            };
            let splat = constant.splat_bits().and_then(|bits| graph.add_typed_splat(bits, element));
            splat.unwrap_or_else(|| graph.add_load(Source::Constant(constant), element))
        })
    }
}
