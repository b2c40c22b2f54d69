//! Lowers isomorphic scalars as the lanes of vectors.

use super::program::emit_program;
use super::space::IterationSpace;
use crate::analysis::layout::Layout;
use crate::analysis::ops::{count_data_operands, get_spec};
use crate::collect::CollectVec;
use crate::expr::graph::ExprGraph;
use crate::expr::node::{Source, TypedValue};
use crate::expr::program::Program;
use crate::expr::rules::add_op;
use crate::fusion::bucketize::BucketizeMatch;
use crate::fusion::slp::SlpGroup;
use crate::lir::builder::Builder;
use crate::lir::metadata::StepMetadata;
use crate::lir::op::LirKind;
use crate::lir::view::Int8Encoding::Signed;
use crate::lir::view::View;
use crate::lower::context::Context;
use crate::lower::copy::{emit_copy, make_contiguous};
use crate::lower::destination::{OutputConstraints, assign_output};
use foldhash::HashMap;
use tosa_dialect::{Op, Value, ValueId};
use tosa_runtime::kernels::bucketize::Bucketize;
use tosa_runtime::simd::vector::LANES;

pub(in crate::lower) fn lower_slp_group<'m>(cx: &mut Context<'m>, group: &SlpGroup<'m>) {
    let (concat, result) = (group.concat, group.concat.result(0));
    let output = assign_output(cx, result, OutputConstraints::contiguous_rows(result));
    let elements =
        output.layout.reshape(&[concat.operand_count()]).expect("one axis has all elements");
    let mut vectorizer = Vectorizer { group, stored: HashMap::default() };
    for positions in &group.vectors {
        let runs = list_runs(positions);
        let slice_output = |&[first, count, step]: &[usize; 3]| {
            output.with_layout(elements.slice_axis(0, first, count, step))
        };
        let scalars = positions.iter().map(|&position| concat.operand(position)).collect_vec();
        let destination =
            (runs.len() == 1 && output.encoding == Signed).then(|| slice_output(&runs[0]));
        let (vector, mut lane) = (vectorizer.store_vector(cx, &scalars, destination), 0);
        for run @ [_, count, _] in &runs {
            let source = vector.with_layout(vector.layout.slice_axis(0, lane, *count, 1));
            emit_copy(&mut cx.builder, result, &source, &slice_output(run));
            lane += count;
        }
    }
}

/// Splits the ascending `positions` into evenly spaced runs of `[first, count, step]`.
fn list_runs(mut positions: &[usize]) -> Vec<[usize; 3]> {
    let mut runs = Vec::new();
    while let [first, rest @ ..] = positions {
        let step = rest.first().map_or(1, |next| next - first);
        let is_in_run = |&(&position, index): &(&usize, usize)| position == first + index * step;
        let count = 1 + rest.iter().zip(1..).take_while(is_in_run).count();
        runs.push([*first, count, step]);
        positions = &positions[count..];
    }
    runs
}

struct Vectorizer<'a, 'm> {
    group: &'a SlpGroup<'m>,
    /// The vectors that are in memory, by their scalars.
    stored: HashMap<Vec<ValueId>, View>,
}

/// An expression on vectors, and the value of each vector in it.
#[derive(Default)]
struct VectorGraph<'m> {
    graph: ExprGraph<'m>,
    values: HashMap<Vec<ValueId>, TypedValue>,
}

impl<'m> Vectorizer<'_, 'm> {
    fn resolve_values(
        &self,
        scalars: &[Value<'m>],
    ) -> (Vec<Value<'m>>, Vec<Option<Op<'m>>>, Vec<ValueId>) {
        let (scalars, ops): (Vec<_>, Vec<_>) =
            scalars.iter().map(|&value| self.group.resolve_value(value)).unzip();
        let key = scalars.iter().map(|value| value.id()).collect_vec();
        (scalars, ops, key)
    }

    /// Returns a view in which the isomorphic `scalars` are evenly spaced. It is `destination`, if a new step
    /// computes them and can write there.
    fn store_vector(
        &mut self,
        cx: &mut Context<'m>,
        scalars: &[Value<'m>],
        destination: Option<View>,
    ) -> View {
        let ((scalars, ops, key), group) = (self.resolve_values(scalars), self.group);
        if let Some(view) = self.stored.get(&key) {
            return view.clone();
        }
        let layout = Layout::dense(&[scalars.len()], get_spec(scalars[0]).element.size());
        let describe =
            |label| StepMetadata::new(label, &scalars, &[group.concat.result(0)]).into_partial();
        let bucketizations: Option<Vec<_>> =
            ops.iter().map(|op| group.bucketizations.get(&(*op)?.id())).collect();
        let constants: Option<Vec<_>> =
            scalars.iter().map(|&value| cx.scope.constants.get(value)?.read_bytes().ok()).collect();
        let view = if let Some(constants) = constants {
            cx.builder.store_constant(&constants.concat()).with_layout(layout)
        } else if let Some(bucketizations) = bucketizations {
            let input = self.store_vector(
                cx,
                &bucketizations.iter().map(|matched| matched.input).collect_vec(),
                None,
            );
            let output = destination.unwrap_or_else(|| cx.builder.allocate(layout, Signed));
            emit_bucketize(
                &mut cx.builder,
                input,
                &bucketizations,
                output.clone(),
                describe("bucketize"),
            );
            output
        } else if ops[0].is_some() {
            let mut vectors = VectorGraph::default();
            let value = self.add_vector(cx, &mut vectors, &scalars);
            let (result, space) =
                (vectors.graph.add_narrowing(value, Signed), IterationSpace::of_layout(&layout));
            let program = Program {
                graph: vectors.graph,
                result,
                metadata: describe("elementwise"),
                subject: scalars[0],
            };
            let destination = destination.filter(|view| view.layout.has_contiguous_rows());
            let output = destination.unwrap_or_else(|| cx.builder.allocate(layout, Signed));
            emit_program(&mut cx.builder, program, &space, &output);
            output
        } else {
            let materialize = |&value: &Value<'m>| match cx.materialize(value) {
                view if view.encoding == Signed => view,
                view => make_contiguous(&mut cx.builder, value, &view, Signed),
            };
            let inputs = scalars.iter().map(materialize).collect_vec();
            let output = destination.unwrap_or_else(|| cx.builder.allocate(layout, Signed));
            cx.builder.push(
                LirKind::ConcatScalars { inputs, output: output.clone() },
                describe("concat_scalars"),
            );
            output
        };
        self.stored.insert(key, view.clone());
        view
    }

    /// Adds the vector of the isomorphic `scalars` to the graph.
    fn add_vector(
        &mut self,
        cx: &mut Context<'m>,
        vectors: &mut VectorGraph<'m>,
        scalars: &[Value<'m>],
    ) -> TypedValue {
        let (scalars, ops, key) = self.resolve_values(scalars);
        if let Some(&value) = vectors.values.get(&key) {
            return value;
        }
        let value = match ops[0].filter(|op| !self.group.bucketizations.contains_key(&op.id())) {
            Some(op) => {
                let list_operands =
                    |position| ops.iter().flatten().map(|op| op.operand(position)).collect_vec();
                let positions = 0..count_data_operands(op);
                let operands = positions
                    .map(|position| self.add_vector(cx, vectors, &list_operands(position)))
                    .collect_vec();
                add_op(&mut vectors.graph, &cx.scope.constants, op, &operands)
                    .expect("fusion tried the rule")
            }
            None => vectors.graph.add_load(
                Source::View(self.store_vector(cx, &scalars, None)),
                get_spec(scalars[0]).element,
            ),
        };
        vectors.values.insert(key, value);
        value
    }
}

/// Adds one step for all `matches`, which have equally many thresholds.
fn emit_bucketize(
    builder: &mut Builder<'_>,
    input: View,
    matches: &[&BucketizeMatch<'_>],
    output: View,
    metadata: StepMetadata,
) {
    let (threshold_count, mut keys) = (matches[0].thresholds.len(), Vec::new());
    for BucketizeMatch { thresholds, .. } in matches {
        for (log2_step, vector_count) in Bucketize::levels(threshold_count) {
            let get_key = |position: usize| {
                thresholds.get((position << log2_step) - 1).copied().unwrap_or(i32::MAX)
            };
            keys.extend((1..=vector_count * LANES).map(get_key));
        }
    }
    let trees = builder
        .store_constant(&keys)
        .with_layout(Layout::dense(&[matches.len(), keys.len() / matches.len()], size_of::<i32>()));
    builder.push(LirKind::Bucketize { input, trees, threshold_count, output }, metadata);
}
