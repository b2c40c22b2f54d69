//! Fuses runs of layers to row pipelines where that lowers the peak of the live memory.

use super::schedule::{RowSchedule, schedule_rows};
use crate::collect::CollectVec;
use crate::lir::builder::Builder;
use crate::lir::metadata::StepMetadata;
use crate::lir::op::{LirKind, LirOp};
use crate::lir::scalar::{LayerOp, PipelineOp, ScalarCoreOp};
use crate::lir::view::{BufferId, View};
use foldhash::HashMap;
use std::ops::Range;
use tosa_runtime::scalar_core::layer::MAX_PIPELINE_LAYERS;

/// A pipeline costs a little time, so the peak may exceed the least possible one by this fraction.
const PEAK_TOLERANCE: usize = 16;

/// The arena buffers of a list of ops.
struct Lifetimes {
    /// The index of the last op that uses each buffer.
    last_uses: HashMap<BufferId, usize>,
    /// For each op, the bytes that are live before it, and those that it is the first to use.
    live_bytes: Vec<usize>,
    new_bytes: Vec<usize>,
}

/// Replaces runs of layers in `ops` by pipelines. The `inputs` and `outputs` of the function stay whole.
pub(in crate::lower) fn fuse_pipelines(
    builder: &mut Builder<'_>,
    mut ops: Vec<LirOp>,
    inputs: &[View],
    outputs: &[View],
) -> Vec<LirOp> {
    if ops.iter().any(|op| !op.kind.regions().is_empty()) {
        return ops;
    }
    let lifetimes = Lifetimes::new(builder, &ops, inputs, outputs);
    // For each op, the peak of each run that ends with it, by the run's length.
    let list_peaks = |end: usize| {
        let lengths = 1..=end.min(MAX_PIPELINE_LAYERS);
        lengths.map(|length| lifetimes.compute_peak(builder, &ops, end - length..end)).collect_vec()
    };
    let peaks = (1..=ops.len()).map(list_peaks).collect_vec();
    let (min_peak, _) = find_cheapest_partition(&peaks, &|cost, _, peak| Some(cost.max(peak)));
    let (_, runs) = find_cheapest_partition(&peaks, &|cost, length, peak| {
        (peak <= min_peak + min_peak / PEAK_TOLERANCE).then_some(cost + length - 1)
    });
    let mut reversed = Vec::new();
    for run in runs {
        let plan =
            (run.len() > 1).then(|| lifetimes.plan_pipeline(builder, &ops, run.clone())).flatten();
        let members = ops.split_off(run.start);
        match plan {
            Some(plan) => reversed.push(build_pipeline(builder, members, plan)),
            None => reversed.extend(members),
        }
    }
    reversed.into_iter().rev().collect_vec()
}

/// Returns the least cost of a partition into runs, and its runs from last to first. `extend(cost, length,
/// peak)` is the cost after one more run, if that is allowed.
fn find_cheapest_partition(
    peaks: &[Vec<Option<usize>>],
    extend: &dyn Fn(usize, usize, usize) -> Option<usize>,
) -> (usize, Vec<Range<usize>>) {
    // For each prefix, its cost and the start of its last run.
    let mut best = vec![Some((0, 0))];
    for (end, peaks) in (1..).zip(peaks) {
        let try_run = |(length, peak): (usize, &Option<usize>)| {
            Some((extend(best[end - length]?.0, length, (*peak)?)?, end - length))
        };
        best.push((1..).zip(peaks).filter_map(try_run).min());
    }
    let get_best = |end: usize| best[end].expect("some partition is allowed");
    let (mut runs, mut end) = (Vec::new(), peaks.len());
    while end > 0 {
        runs.push(get_best(end).1..end);
        end = get_best(end).1;
    }
    (get_best(peaks.len()).0, runs)
}

fn as_layer(op: &LirOp) -> Option<&LayerOp> {
    let LirKind::ScalarCore(op) = &op.kind else { return None };
    if let ScalarCoreOp::Layer(layer) = &**op { Some(layer) } else { None }
}

struct PipelinePlan {
    order: Vec<u8>,
    /// Each ring buffer, with its rows and its size.
    rings: Vec<(BufferId, usize, usize)>,
}

impl Lifetimes {
    fn new(builder: &Builder<'_>, ops: &[LirOp], inputs: &[View], outputs: &[View]) -> Self {
        let get_bytes = |buffer| {
            Some(builder.buffer(buffer))
                .filter(|buffer| buffer.is_in_arena())
                .map_or(0, |buffer| buffer.byte_count)
        };
        let mut last_uses = HashMap::from_iter(inputs.iter().map(|view| (view.buffer, 0)));
        let mut new_bytes = vec![0_usize; ops.len()];
        for (index, op) in ops.iter().enumerate() {
            for access in op.kind.list_accesses() {
                if last_uses.insert(access.view.buffer, index).is_none() {
                    new_bytes[index] += get_bytes(access.view.buffer);
                }
            }
        }
        last_uses.extend(inputs.iter().chain(outputs).map(|view| (view.buffer, ops.len())));
        let mut freed_bytes = vec![0; ops.len() + 1];
        last_uses.iter().for_each(|(&buffer, &index)| freed_bytes[index] += get_bytes(buffer));
        let mut live_bytes = vec![inputs.iter().map(|view| get_bytes(view.buffer)).sum()];
        for index in 0..ops.len() {
            live_bytes.push(live_bytes[index] + new_bytes[index] - freed_bytes[index]);
        }
        Self { last_uses, live_bytes, new_bytes }
    }

    fn plan_pipeline(
        &self,
        builder: &Builder<'_>,
        ops: &[LirOp],
        run: Range<usize>,
    ) -> Option<PipelinePlan> {
        let layers: Vec<_> = ops[run.clone()].iter().map(as_layer).collect::<Option<_>>()?;
        let is_live_out = |layer: &&LayerOp| {
            let buffer = layer.output.buffer;
            let is_read = layers
                .iter()
                .flat_map(|layer| layer.list_operands())
                .any(|view| view.buffer == buffer);
            !is_read || self.last_uses[&buffer] >= run.end
        };
        let is_live_out = layers.iter().map(is_live_out).collect_vec();
        let RowSchedule { order, live_rows } = schedule_rows(builder, &layers, &is_live_out)?;
        let rings = (0..layers.len()).filter(|&index| !is_live_out[index]).map(|index| {
            let output = &layers[index].output;
            (output.buffer, live_rows[index], live_rows[index] * output.layout.strides[1])
        });
        Some(PipelinePlan { order, rings: rings.collect_vec() })
    }

    /// Returns the live bytes while `run` executes as one step, if it can.
    fn compute_peak(
        &self,
        builder: &Builder<'_>,
        ops: &[LirOp],
        run: Range<usize>,
    ) -> Option<usize> {
        let saved_bytes = match &ops[run.clone()] {
            [op] => {
                let reusable = op.list_reusable_inputs(&op.kind.list_accesses());
                let dying = reusable.iter().find(|buffer| self.last_uses[buffer] == run.start);
                dying.map_or(0, |&buffer| {
                    builder.buffer(buffer).byte_count.min(self.new_bytes[run.start])
                })
            }
            _ => {
                let rings = self.plan_pipeline(builder, ops, run.clone())?.rings;
                rings
                    .iter()
                    .map(|&(buffer, _, bytes)| builder.buffer(buffer).byte_count - bytes)
                    .sum()
            }
        };
        let layers = ops[run.clone()].iter().filter_map(as_layer);
        let scratch_bytes = layers.map(|layer| layer.algorithm.scratch_bytes(&layer.shape)).max();
        let tensor_bytes = self.live_bytes[run.start] + self.new_bytes[run].iter().sum::<usize>();
        Some(tensor_bytes - saved_bytes + scratch_bytes.unwrap_or(0))
    }
}

fn build_pipeline(builder: &mut Builder<'_>, ops: Vec<LirOp>, plan: PipelinePlan) -> LirOp {
    let (mut layers, mut metadata) = (Vec::new(), Vec::new());
    for op in ops {
        if let LirKind::ScalarCore(kind) = op.kind
            && let ScalarCoreOp::Layer(mut layer) = *kind
        {
            layer.algorithm = layer.pipelined_algorithm.take().unwrap_or(layer.algorithm);
            layers.push(layer);
            metadata.push(op.metadata);
        }
    }
    plan.rings.iter().for_each(|&(buffer, _, bytes)| builder.resize_buffer(buffer, bytes));
    let label = format!("depth-first {} and {} more", metadata[0].label, layers.len() - 1);
    let metadata = metadata.into_iter().reduce(StepMetadata::merge).expect("a pipeline has layers");
    let rings = plan.rings.iter().map(|&(buffer, rows, _)| (buffer, rows)).collect_vec();
    let pipeline = PipelineOp { layers, schedule: builder.store_constant(&plan.order), rings };
    let kind = LirKind::ScalarCore(Box::new(ScalarCoreOp::Pipeline(pipeline)));
    LirOp { kind, is_parallel: false, metadata: StepMetadata { label, ..metadata } }
}
