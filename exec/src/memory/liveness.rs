//! Computes the live range of each buffer, and merges outputs with inputs that they can overwrite.

use crate::collect::CollectVec;
use crate::lir::function::{Function, Storage};
use crate::lir::op::{LirKind, LirOp};
use crate::lir::view::BufferId;
use std::ops::RangeInclusive;
use tosa_runtime::step::OVERREAD_BYTES;

/// Memory that needs an offset in the arena.
#[derive(Clone)]
pub(super) struct Allocation {
    /// Includes what a parallel step over-reads, so that no task reads a neighbor that another writes.
    pub byte_count: usize,
    /// The first and the last time of use. Time counts steps in program order, through both regions of a
    /// branch. `None` if the memory is unused, or is that of another buffer.
    pub live_range: Option<RangeInclusive<usize>>,
}

pub(super) struct Liveness {
    /// One for each buffer. Only those in the arena have a live range.
    pub buffers: Vec<Allocation>,
    /// The first worker's scratch memory, by step index.
    pub scratch: Vec<Allocation>,
    /// For each buffer, the buffer whose memory it uses.
    pub owners: Vec<usize>,
}

/// An output that may overwrite one of `inputs`, if that dies at this `time`.
struct AliasHint {
    time: usize,
    output: BufferId,
    inputs: Vec<BufferId>,
}

struct Analysis<'a> {
    function: &'a Function,
    scratch_sizes: &'a [usize],
    liveness: Liveness,
    hints: Vec<AliasHint>,
    /// For each open loop, the buffers that are used in it.
    loop_uses: Vec<Vec<BufferId>>,
    time: usize,
}

/// `scratch_sizes` has the scratch bytes of each step.
pub(super) fn analyze_liveness(function: &Function, scratch_sizes: &[usize]) -> Liveness {
    // A variable has the same size in all plans, so it has room for any over-read.
    let buffers = function.buffers.iter().map(|buffer| {
        let padding = if buffer.storage == Storage::Variable { OVERREAD_BYTES } else { 0 };
        Allocation { byte_count: buffer.byte_count.saturating_add(padding), live_range: None }
    });
    let liveness = Liveness {
        buffers: buffers.collect_vec(),
        scratch: Vec::new(),
        owners: (0..function.buffers.len()).collect_vec(),
    };
    let mut analysis = Analysis {
        function,
        scratch_sizes,
        liveness,
        hints: Vec::new(),
        loop_uses: Vec::new(),
        time: 0,
    };
    // A run never overwrites its inputs. The reset steps access only variables, which are always live.
    function.inputs.iter().for_each(|input| analysis.extend_range(input.buffer, usize::MAX));
    analysis.visit_ops(&function.body);
    function.outputs.iter().for_each(|output| analysis.extend_range(output.buffer, usize::MAX));
    analysis.apply_alias_hints();
    for (buffer, owner) in &function.coalesced {
        analysis.liveness.owners[buffer.0] = analysis.liveness.owners[owner.0];
    }
    analysis.liveness
}

impl Analysis<'_> {
    fn visit_ops(&mut self, ops: &[LirOp]) {
        for op in ops {
            self.time += 1;
            let scratch_bytes = self.scratch_sizes[self.liveness.scratch.len()];
            self.liveness.scratch.push(Allocation {
                byte_count: scratch_bytes + if op.is_parallel { OVERREAD_BYTES } else { 0 },
                live_range: (scratch_bytes > 0).then_some(self.time..=self.time),
            });
            if let LirKind::While { regions: [test, body], .. } = &op.kind {
                self.visit_loop(op, test, body);
            } else {
                self.record_accesses(op);
                op.kind.regions().iter().for_each(|region| self.visit_ops(region));
            }
        }
    }

    fn visit_loop(&mut self, op: &LirOp, test: &[LirOp], body: &[LirOp]) {
        let start = self.time;
        self.loop_uses.push(Vec::new());
        self.visit_ops(test);
        self.time += 1;
        self.record_accesses(op);
        self.visit_ops(body);
        // What was written before the loop is needed again in its next iteration.
        self.time += 1;
        for buffer in self.loop_uses.pop().expect("the loop is open") {
            if self.liveness.buffers[buffer.0]
                .live_range
                .as_ref()
                .is_some_and(|range| *range.start() < start)
            {
                self.record_use(buffer);
            }
        }
    }

    fn record_accesses(&mut self, op: &LirOp) {
        let mut accesses = op.kind.list_accesses();
        for access in &mut accesses {
            access.view.buffer = self.function.get_owner(access.view.buffer);
        }
        for access in &accesses {
            let (buffer, layout) = (access.view.buffer, &access.view.layout);
            self.record_use(buffer);
            if op.is_parallel {
                let byte_count = &mut self.liveness.buffers[buffer.0].byte_count;
                *byte_count = (layout.offset + layout.extent() + access.overread).max(*byte_count);
            }
        }
        let inputs = op.list_reusable_inputs(&accesses);
        if let Some(output) = accesses.last().filter(|_| !inputs.is_empty()) {
            self.hints.push(AliasHint { time: self.time, output: output.view.buffer, inputs });
        }
    }

    fn record_use(&mut self, buffer: BufferId) {
        self.extend_range(buffer, self.time);
        if let Some(uses) = self.loop_uses.last_mut() {
            uses.push(buffer);
        }
    }

    fn extend_range(&mut self, buffer: BufferId, end: usize) {
        if self.function.buffer(buffer).storage == Storage::Arena {
            let range = self.liveness.buffers[buffer.0].live_range.get_or_insert(self.time..=end);
            *range = *range.start()..=end.max(*range.end());
        }
    }

    fn apply_alias_hints(&mut self) {
        let Liveness { buffers, owners, .. } = &mut self.liveness;
        for AliasHint { time, output, inputs } in &self.hints {
            let Allocation { byte_count, live_range: Some(output_range) } =
                buffers[output.0].clone()
            else {
                continue;
            };
            let is_reusable = |input: &&BufferId| {
                let dies_here = buffers[owners[input.0]]
                    .live_range
                    .as_ref()
                    .is_some_and(|range| range.end() == time);
                dies_here
                    && *input != output
                    && self.function.buffer(**input).byte_count
                        == self.function.buffer(*output).byte_count
            };
            if let Some(input) =
                inputs.iter().find(is_reusable).filter(|_| output_range.start() == time)
            {
                let owner = &mut buffers[owners[input.0]];
                owner.byte_count = owner.byte_count.max(byte_count);
                owner.live_range =
                    owner.live_range.take().map(|range| *range.start()..=*output_range.end());
                (buffers[output.0].live_range, owners[output.0]) = (None, owners[input.0]);
            }
        }
    }
}
