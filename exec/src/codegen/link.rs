//! Links a verified function and its memory plan into a [`Plan`].

use super::address::AddressResolver;
use super::kernels::{build_kernel, build_slots};
use crate::collect::CollectVec;
use crate::error::Error;
use crate::lir::function::{BoundaryTensor, Function, MemoryPlan, Storage};
use crate::lir::metadata::{CompletedValue, StepMetadata};
use crate::lir::op::{LirKind, LirOp};
use crate::lir::view::BufferId;
use crate::plan::{Action, ArenaTensor, Control, Plan, Step, StepInfo, StepOutput, UserCall};
use crate::storage::constant_pool::ConstantPool;
use crate::storage::guard::{GUARD_BYTES, GuardPages};
use indexmap::IndexSet;
use std::cell::RefCell;
use tosa_runtime::step::{ALIGNMENT, BufferRef, OVERREAD_BYTES};

pub(crate) fn link_plan(
    function: Function,
    memory: MemoryPlan,
    pool: &mut ConstantPool,
    guard_pages: Option<GuardPages>,
) -> Result<Plan, Error> {
    let mut linker = Linker {
        function: &function,
        memory: &memory,
        constants: RefCell::default(),
        step_count: 0,
    };
    let (steps, reset) = (linker.link_steps(&function.body), linker.link_steps(&function.reset));
    let share_constant = |index| match (pool.share(index), guard_pages) {
        (constant, None) => Ok(constant),
        (constant, Some(side)) => constant.copy_guarded(side),
    };
    let constants =
        linker.constants.take().into_iter().map(share_constant).collect::<Result<_, _>>()?;
    let max_scratch_bytes =
        memory.scratch_ranges.iter().map(|range| range.len()).max().unwrap_or(0);
    let readable_scratch_bytes = max_scratch_bytes.next_multiple_of(ALIGNMENT) + OVERREAD_BYTES;
    let link_tensor = |BoundaryTensor { name, spec, quantization, buffer }| ArenaTensor {
        name,
        spec,
        quantization,
        offset: memory.offsets[buffer.0].expect("inputs and outputs are in the arena"),
    };
    Ok(Plan {
        function: function.name,
        inputs: function.inputs.into_iter().map(link_tensor).collect_vec(),
        outputs: function.outputs.into_iter().map(link_tensor).collect_vec(),
        reset,
        steps,
        constants,
        user_kernels: function.user_kernels,
        arena_bytes: memory.arena_bytes + OVERREAD_BYTES,
        live_bytes: memory.peak_live_bytes,
        state_bytes: memory.state_bytes,
        scratch_bytes: match guard_pages {
            None if max_scratch_bytes == 0 => 0,
            None => readable_scratch_bytes,
            Some(_) => readable_scratch_bytes.next_multiple_of(GUARD_BYTES) + GUARD_BYTES,
        },
        guard_offsets: memory.guard_offsets,
    })
}

struct Linker<'a> {
    function: &'a Function,
    memory: &'a MemoryPlan,
    /// The pool's indices of the plan's constants, in the order of their first use.
    constants: RefCell<IndexSet<usize>>,
    step_count: usize,
}

impl Linker<'_> {
    fn link_steps(&mut self, ops: &[LirOp]) -> Vec<Step> {
        ops.iter().map(|op| self.link_step(op)).collect_vec()
    }

    fn link_step(&mut self, op: &LirOp) -> Step {
        let info = Box::new(self.describe_step(op));
        self.step_count += 1;
        let resolve = |buffer| self.resolve_buffer(buffer);
        let resolver = AddressResolver(&resolve);
        let action = match &op.kind {
            LirKind::If { condition, regions } | LirKind::While { condition, regions } => {
                let condition = resolver.resolve_buffer(condition);
                let control = Box::new(Control {
                    condition,
                    regions: regions.each_ref().map(|ops| self.link_steps(ops)),
                });
                if matches!(op.kind, LirKind::If { .. }) {
                    Action::If(control)
                } else {
                    Action::While(control)
                }
            }
            LirKind::UserCall { kernel, domain, attributes, arguments } => {
                Action::Call(Box::new(UserCall {
                    kernel: *kernel,
                    domain: domain.clone(),
                    attributes: attributes.clone(),
                    operands: build_slots(&arguments.operands, resolver),
                    results: build_slots(&arguments.results, resolver),
                }))
            }
            _ => Action::Kernel(build_kernel(op, resolver).expect("every other op has a kernel")),
        };
        Step { action, scratch: self.memory.scratch_ranges[info.index].start, info }
    }

    fn resolve_buffer(&self, buffer: BufferId) -> BufferRef {
        match self.function.buffer(buffer).storage {
            Storage::Arena | Storage::Variable => {
                BufferRef::Arena(self.memory.offsets[buffer.0].expect("a step uses the buffer"))
            }
            Storage::Constant(index) => {
                BufferRef::Constant(self.constants.borrow_mut().insert_full(index).0)
            }
            Storage::LineBuffer => BufferRef::LineBuffer,
        }
    }

    fn describe_step(&self, op: &LirOp) -> StepInfo {
        let StepMetadata {
            label,
            operand_types,
            result_types,
            mac_count,
            location,
            checked_ops,
            completed,
        } = &op.metadata;
        let mut accesses = op.kind.list_accesses();
        accesses.retain(|access| {
            self.function.buffer(access.view.buffer).storage != Storage::LineBuffer
        });
        let locate_value = |CompletedValue { id, location, spec }: &CompletedValue| {
            let mut view = self.function.value_views.get(id)?.clone();
            view.layout.offset += self.memory.offsets[view.buffer.0]?;
            Some(StepOutput { value: *id, location: location.clone(), spec: spec.clone(), view })
        };
        StepInfo {
            index: self.step_count,
            label: label.clone(),
            kernel: op.kind.kernel_name(),
            shapes: format!("{operand_types} -> {result_types}").trim().to_owned(),
            macs: *mac_count,
            bytes: match &op.kind {
                LirKind::Rows(rows) => rows.count_moved_bytes() as u64,
                _ => accesses
                    .iter()
                    .map(|access| access.view.layout.remove_broadcast().byte_count() as u64)
                    .sum(),
            },
            location: location.clone(),
            checked_ops: checked_ops.clone(),
            outputs: completed.iter().filter_map(locate_value).collect_vec(),
        }
    }
}
