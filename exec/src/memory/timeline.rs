//! The steps of a function in program order, and the exact live ranges of a buffer over its branches and loops.

use crate::collect::CollectVec;
use crate::lir::op::{LirKind, LirOp};
use std::ops::Range;

/// What a step does to a buffer. If it does several of these, the last one counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effect {
    /// Writes some bytes, and keeps the others.
    Update,
    /// Starts a new value, so that no later step needs the earlier contents.
    Define,
    Read,
}

pub(super) struct Step<'a> {
    pub op: &'a LirOp,
    /// The number of enclosing regions.
    pub depth: usize,
    /// The branch or loop that has this step in a region.
    parent: Option<usize>,
    /// The indices at which the two regions end. Without regions, both are the next index.
    region_ends: [usize; 2],
}

/// A branch or a loop precedes the steps of its regions.
pub(super) struct Timeline<'a> {
    pub steps: Vec<Step<'a>>,
    /// The ascending indices of the steps in which, or directly after which, a run can fail.
    failure_points: Vec<usize>,
}

impl<'a> Timeline<'a> {
    pub fn new(body: &'a [LirOp]) -> Self {
        let mut timeline = Self { steps: Vec::new(), failure_points: Vec::new() };
        timeline.add_region(body, None, 0);
        timeline
    }

    fn add_region(&mut self, ops: &'a [LirOp], parent: Option<usize>, depth: usize) {
        for op in ops {
            let index = self.steps.len();
            self.steps.push(Step { op, depth, parent, region_ends: [index + 1; 2] });
            let can_fail =
                !op.metadata.checked_ops.is_empty() || matches!(op.kind, LirKind::UserCall { .. });
            self.failure_points.extend(can_fail.then_some(index));
            for (position, region) in op.kind.regions().iter().enumerate() {
                self.add_region(region, Some(index), depth + 1);
                self.steps[index].region_ends[position] = self.steps.len();
                // A loop can reach its iteration limit after either region.
                self.failure_points.extend(can_fail.then_some(self.steps.len() - 1));
            }
        }
    }

    /// Returns true if a run can fail in or directly after one of `steps`.
    pub fn can_fail_in(&self, steps: Range<usize>) -> bool {
        let next = self.failure_points.partition_point(|&point| point < steps.start);
        self.failure_points.get(next).is_some_and(|point| steps.contains(point))
    }

    /// Returns the ascending, disjoint ranges of the steps after which a buffer's contents are still needed.
    /// `uses` has the buffer's steps in ascending order. Only regions that have one are visited.
    pub fn compute_live_ranges(
        &self,
        uses: &[(usize, Effect)],
        is_live_out: bool,
    ) -> Vec<Range<usize>> {
        let mut scan = Scan { timeline: self, uses, ranges: Some(Vec::new()) };
        scan.scan_region(None, 0..self.steps.len(), is_live_out);
        scan.ranges.into_iter().flatten().rev().collect_vec()
    }
}

/// A backward scan for one buffer.
struct Scan<'a> {
    timeline: &'a Timeline<'a>,
    uses: &'a [(usize, Effect)],
    /// In descending order. `None` if only the liveness at the start of a region is needed.
    ranges: Option<Vec<Range<usize>>>,
}

impl Scan<'_> {
    /// Returns whether the buffer is live at the start of `region`, given `is_live` at its end.
    fn scan_region(
        &mut self,
        parent: Option<usize>,
        mut region: Range<usize>,
        mut is_live: bool,
    ) -> bool {
        while let Some((mut index, effect)) = self.find_last_use(&region) {
            let steps = &self.timeline.steps;
            while steps[index].parent != parent {
                index = steps[index].parent.expect("the use is nested in the region");
            }
            let Step { op, region_ends: [middle, end], .. } = steps[index];
            let (first, second) = (index + 1..middle, middle..end);
            self.add_range(
                if op.kind.regions().is_empty() { index } else { end }..region.end,
                is_live,
            );
            let is_condition = self.find_last_use(&(index..index + 1)).is_some();
            is_live = match op.kind {
                LirKind::If { .. } => {
                    self.scan_region(Some(index), second, is_live)
                        | self.scan_region(Some(index), first, is_live)
                        | is_condition
                }
                LirKind::While { .. } => {
                    self.scan_loop(index, [first, second], is_live || is_condition)
                }
                _ => effect == Effect::Read || (effect == Effect::Update && is_live),
            };
            region.end = index;
        }
        self.add_range(region, is_live);
        is_live
    }

    /// Returns whether the buffer is live at the start of the loop, given `is_live` at its exit.
    fn scan_loop(&mut self, index: usize, [test, body]: [Range<usize>; 2], is_live: bool) -> bool {
        let scan_iteration = |scan: &mut Scan<'_>, is_live_at_back_edge| {
            let is_live_in_body = scan.scan_region(Some(index), body.clone(), is_live_at_back_edge);
            scan.scan_region(Some(index), test.clone(), is_live || is_live_in_body)
        };
        // For one buffer, one iteration reaches the fixed point.
        let is_live_at_start = scan_iteration(&mut Scan { ranges: None, ..*self }, false);
        if self.ranges.is_some() {
            scan_iteration(self, is_live_at_start);
        }
        is_live_at_start
    }

    fn find_last_use(&self, steps: &Range<usize>) -> Option<(usize, Effect)> {
        let count = self.uses.partition_point(|&(index, _)| index < steps.end);
        self.uses[..count].last().copied().filter(|(index, _)| steps.contains(index))
    }

    fn add_range(&mut self, steps: Range<usize>, is_live: bool) {
        if let Some(ranges) = self.ranges.as_mut().filter(|_| is_live && !steps.is_empty()) {
            ranges.push(steps);
        }
    }
}
