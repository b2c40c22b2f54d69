//! Copy coalescing, as in a register allocator: the source and the destination of a copy share their memory, and
//! the copy is removed, unless a step writes one of them while the other is live.
//!
//! Lowering copies a value at each variable access, at each boundary of a region, and before each update of rows.
//! What remains of these copies is what the program needs.

use super::timeline::{Effect, Timeline};
use crate::lir::function::{Function, Storage};
use crate::lir::op::{CopyKernel, LirKind, LirOp};
use crate::lir::view::BufferId;
use foldhash::HashMap;
use std::ops::Range;
use tosa_runtime::kernels::movement::rows::RowMode;

/// How a buffer is visible outside a run. Buffers with a role never share memory.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// An input or an output.
    Boundary,
    /// A variable or a fed-back input, and the last step that assigns it.
    State { last_write: usize },
}

#[derive(Clone, Copy)]
struct Write {
    step: usize,
    /// Whether it replaces some rows of a value, and cannot fail midway.
    is_row_update: bool,
}

/// Buffers that share their memory. All lists of steps are ascending.
#[derive(Default)]
struct Class {
    /// The first has the role, if any, and no other is larger.
    members: Vec<BufferId>,
    role: Option<Role>,
    uses: Vec<(usize, Effect)>,
    /// Without the copies between members.
    writes: Vec<Write>,
    /// The steps after which a member is live.
    live_ranges: Vec<Range<usize>>,
}

impl Class {
    fn is_live_after(&self, step: usize) -> bool {
        let next = self.live_ranges.partition_point(|range| range.end <= step);
        self.live_ranges.get(next).is_some_and(|range| range.contains(&step))
    }

    /// Returns the indices in `writes` of those in `steps`.
    fn find_writes(&self, steps: Range<usize>) -> Range<usize> {
        let find_index = |step| self.writes.partition_point(|write| write.step < step);
        find_index(steps.start)..find_index(steps.end)
    }

    fn add_live_range(&mut self, mut new: Range<usize>) {
        let first = self.live_ranges.partition_point(|range| range.end < new.start);
        let end = self.live_ranges.partition_point(|range| range.start <= new.end);
        for range in self.live_ranges.drain(first..end) {
            new = new.start.min(range.start)..new.end.max(range.end);
        }
        self.live_ranges.insert(first, new);
    }
}

struct Coalescer<'a> {
    function: &'a Function,
    timeline: Timeline<'a>,
    classes: Vec<Class>,
    /// The class of each buffer that a copy accesses.
    class_indices: HashMap<BufferId, usize>,
}

/// Removes the copies that need no step, and records their buffers in `function.coalesced`.
pub(crate) fn coalesce_copies(function: &mut Function) {
    let timeline = Timeline::new(&function.body);
    let mut coalescer =
        Coalescer { function, timeline, classes: Vec::new(), class_indices: HashMap::default() };
    let copies = coalescer.create_classes();
    if copies.is_empty() {
        return;
    }
    coalescer.analyze_uses();
    // The innermost copies run most often, so they have priority.
    copies.iter().rev().flatten().for_each(|&step| coalescer.try_merge(step));
    let members = coalescer.classes.iter().map(|class| &class.members);
    function.coalesced =
        members.flat_map(|members| members.iter().map(|&member| (member, members[0]))).collect();
    remove_copies(&mut function.body, &function.coalesced);
}

/// Returns the source and the destination of a contiguous copy.
fn get_copied_buffers(op: &LirOp) -> Option<[BufferId; 2]> {
    match &op.kind {
        LirKind::Copy { kernel: CopyKernel::Contiguous, input, output }
            if input.layout.offset == 0 && output.layout.offset == 0 =>
        {
            Some([input.buffer, output.buffer])
        }
        _ => None,
    }
}

fn remove_copies(ops: &mut Vec<LirOp>, owners: &HashMap<BufferId, BufferId>) {
    ops.retain_mut(|op| {
        if let LirKind::If { regions, .. } | LirKind::While { regions, .. } = &mut op.kind {
            regions.iter_mut().for_each(|region| remove_copies(region, owners));
        }
        let owners =
            get_copied_buffers(op).map(|buffers| buffers.map(|buffer| owners.get(&buffer)));
        !matches!(owners, Some([Some(source), Some(destination)]) if source == destination)
    });
}

impl Coalescer<'_> {
    /// Gives each buffer of a copy within the arena a class. Returns the steps of these copies by their depth.
    fn create_classes(&mut self) -> Vec<Vec<usize>> {
        let mut copies = Vec::new();
        for (index, step) in self.timeline.steps.iter().enumerate() {
            let is_in_arena = |buffers: &[BufferId; 2]| {
                buffers.iter().all(|&id| self.function.buffer(id).is_in_arena())
            };
            let Some(buffers) = get_copied_buffers(step.op).filter(is_in_arena) else { continue };
            copies.resize(copies.len().max(step.depth + 1), Vec::new());
            copies[step.depth].push(index);
            for buffer in buffers {
                self.class_indices.entry(buffer).or_insert_with(|| {
                    self.classes.push(Class { members: vec![buffer], ..Class::default() });
                    self.classes.len() - 1
                });
            }
        }
        copies
    }

    /// Computes the role, the uses, the writes and the live ranges of each class.
    fn analyze_uses(&mut self) {
        let Self { function, timeline, classes, class_indices } = self;
        for (step, op) in timeline.steps.iter().map(|step| step.op).enumerate() {
            let is_copy = get_copied_buffers(op).is_some();
            let moves_rows =
                matches!(&op.kind, LirKind::Rows(rows) if rows.mode == RowMode::Spread);
            for access in op.kind.list_accesses() {
                let Some(&index) = class_indices.get(&access.view.buffer) else { continue };
                let Class { uses, writes, .. } = &mut classes[index];
                let mut effect = Effect::Read;
                if access.is_write {
                    // Only a copy gives a buffer a second value.
                    effect =
                        if is_copy || uses.is_empty() { Effect::Define } else { Effect::Update };
                    writes.push(Write {
                        step,
                        is_row_update: effect == Effect::Update && !moves_rows,
                    });
                }
                match uses.last_mut() {
                    Some((last, other)) if *last == step => *other = effect.max(*other),
                    _ => uses.push((step, effect)),
                }
            }
        }
        for tensor in function.inputs.iter().chain(&function.outputs) {
            if let Some(&index) = class_indices.get(&tensor.buffer) {
                classes[index].role = Some(Role::Boundary);
            }
        }
        for class in classes {
            if function.buffer(class.members[0]).storage == Storage::Variable {
                class.role = Some(Role::State {
                    last_write: class.writes.last().map_or(0, |write| write.step),
                });
            }
            class.live_ranges = timeline.compute_live_ranges(&class.uses, class.role.is_some());
        }
    }

    /// Merges the two classes of the copy `step`, if they can share their memory.
    fn try_merge(&mut self, step: usize) {
        let buffers = get_copied_buffers(self.timeline.steps[step].op).expect("the step is a copy");
        // The work is proportional to the smaller class, which keeps a chain of copies linear.
        let mut pair = buffers.map(|buffer| self.class_indices[&buffer]);
        if self.classes[pair[0]].uses.len() > self.classes[pair[1]].uses.len() {
            pair.reverse();
        }
        if pair[0] != pair[1] && self.are_roles_compatible(pair) && !self.interferes(pair) {
            self.merge(pair);
        }
    }

    fn is_in_pair(&self, buffer: BufferId, pair: [usize; 2]) -> bool {
        self.class_indices.get(&buffer).is_some_and(|index| pair.contains(index))
    }

    /// Returns true if merging `pair` removes `step`.
    fn is_removed(&self, step: usize, pair: [usize; 2]) -> bool {
        get_copied_buffers(self.timeline.steps[step].op)
            .is_some_and(|buffers| buffers.iter().all(|&buffer| self.is_in_pair(buffer, pair)))
    }

    fn get_byte_count(&self, class: &Class) -> usize {
        self.function.buffer(class.members[0]).byte_count
    }

    fn are_roles_compatible(&self, pair: [usize; 2]) -> bool {
        let [first, second] = pair.map(|index| &self.classes[index]);
        let (owner, other) = if first.role.is_some() { (first, second) } else { (second, first) };
        let Some(role) = owner.role else { return true };
        if other.role.is_some() || self.get_byte_count(other) > self.get_byte_count(owner) {
            return false;
        }
        let Role::State { last_write } = role else { return true };
        // A failed run must not leave an intermediate result in a state.
        other.writes.iter().all(|write| {
            write.is_row_update
                || self.is_removed(write.step, pair)
                || !self.timeline.can_fail_in(write.step..last_write)
        })
    }

    /// `pair` has the smaller class first.
    fn interferes(&self, pair: [usize; 2]) -> bool {
        let [small, large] = pair.map(|index| &self.classes[index]);
        let remains = |write: &Write| !self.is_removed(write.step, pair);
        let is_shared_conflict = |&(step, _): &(usize, Effect)| {
            large.uses.binary_search_by_key(&step, |&(step, _)| step).is_ok()
                && !self.is_removed(step, pair)
                && !self.allows_shared_memory(step, pair)
        };
        let is_overwritten = |steps: &Range<usize>| {
            large.writes[large.find_writes(steps.clone())].iter().any(remains)
        };
        small.writes.iter().any(|write| large.is_live_after(write.step) && remains(write))
            || small.live_ranges.iter().any(is_overwritten)
            || small.uses.iter().any(is_shared_conflict)
    }

    /// Returns true if `step`, which accesses both classes, only reads them or can work in place.
    fn allows_shared_memory(&self, step: usize, pair: [usize; 2]) -> bool {
        let op = self.timeline.steps[step].op;
        let mut accesses = op.kind.list_accesses();
        let (shared, output_index) = (BufferId(usize::MAX), accesses.len() - 1);
        let mut is_written = false;
        for (index, access) in accesses.iter_mut().enumerate() {
            if self.is_in_pair(access.view.buffer, pair) {
                is_written |= access.is_write;
                if !access.is_write || index != output_index {
                    access.view.buffer = shared;
                }
            }
        }
        !is_written || op.list_reusable_inputs(&accesses).contains(&shared)
    }

    /// Moves the first class of `pair` into the second.
    fn merge(&mut self, pair: [usize; 2]) {
        let [mut small, mut large] = pair.map(|index| std::mem::take(&mut self.classes[index]));
        let is_larger = self.get_byte_count(&small) > self.get_byte_count(&large);
        let owner_index = if small.role.is_some() || is_larger { large.members.len() } else { 0 };
        large.role = large.role.or(small.role);
        large.members.extend(&small.members);
        large.members.swap(0, owner_index);
        small.writes.retain(|write| !self.is_removed(write.step, pair));
        for (step, effect) in small.uses {
            if self.is_removed(step, pair) {
                large.writes.drain(large.find_writes(step..step + 1));
            }
            large
                .uses
                .insert(large.uses.partition_point(|&(other, _)| other < step), (step, effect));
        }
        for write in small.writes {
            large.writes.insert(large.find_writes(0..write.step).end, write);
        }
        small.live_ranges.into_iter().for_each(|range| large.add_live_range(range));
        self.class_indices.extend(small.members.into_iter().map(|member| (member, pair[1])));
        self.classes[pair[1]] = large;
    }
}
