//! The greedy rewrite driver.
//!
//! It iterates over the ops until a fixed point. It erases dead ops, merges equal constants at the
//! start of their function, and tries the built-in folds before the rule of the calling pass.
//!
//! A rule inserts ops before the matched op and returns the values that replace its results, or
//! `None` for no match. The driver undoes a rewrite whose new ops do not verify, and inserts a
//! `tensor.cast` for each user that needs the original result type.

use std::iter::successors;

use smallvec::{SmallVec, smallvec};
use tosa_dialect::{Module, Op, OpId, Traits, Value, ValueId};

use super::constant_uniquer::ConstantUniquer;
use super::dead::{erase_with_dead_producers, is_dead};
use super::op_set::OpSet;
use super::rewriter::Rewriter;
use super::substitute::{can_cast, substitute};
use super::{fold_arithmetic, fold_layout};

/// The limits and the traversal order of the greedy driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GreedyConfig {
    /// The maximum number of iterations over all ops. The default is 10.
    pub max_iterations: usize,
    /// The maximum number of rewrites in one iteration. The default is unlimited, so patterns that
    /// match their own output do not terminate.
    pub max_rewrites: usize,
    /// Whether the first iteration visits the ops from last to first, which is the default. The
    /// order of the constants in the output depends on it.
    pub bottom_up: bool,
}

impl Default for GreedyConfig {
    fn default() -> Self {
        Self { max_iterations: 10, max_rewrites: usize::MAX, bottom_up: true }
    }
}

/// Why the greedy driver stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convergence {
    /// The last iteration changed nothing.
    Converged,
    /// [`GreedyConfig::max_iterations`] was reached first.
    IterationLimit,
}

pub(crate) type Values = SmallVec<[ValueId; 2]>;

/// The values that replace the results of an op.
pub(crate) trait Replacement {
    fn into_values(self) -> Values;
}

impl Replacement for ValueId {
    fn into_values(self) -> Values {
        smallvec![self]
    }
}

impl Replacement for Values {
    fn into_values(self) -> Values {
        self
    }
}

/// Applies `rule` to all ops nested in `root`.
pub(crate) fn rewrite<R: Replacement>(
    module: &mut Module,
    root: OpId,
    rule: impl FnMut(&mut Rewriter<'_>, OpId) -> Option<R>,
) {
    rewrite_with_config(module, root, GreedyConfig::default(), rule);
}

/// As [`rewrite`], with explicit limits and traversal order.
pub(crate) fn rewrite_with_config<R: Replacement>(
    module: &mut Module,
    root: OpId,
    config: GreedyConfig,
    mut rule: impl FnMut(&mut Rewriter<'_>, OpId) -> Option<R>,
) -> Convergence {
    let mut driver = Driver { module, worklist: Vec::new(), in_worklist: OpSet::default() };
    let mut uniquer = ConstantUniquer::new();
    for iteration in 0..config.max_iterations {
        let is_bottom_up = config.bottom_up && iteration == 0;
        let mut ops = uniquer.collect_ops(driver.module, root);
        if !is_bottom_up {
            ops.reverse();
        }
        driver.enqueue(ops);

        let (mut rewrite_count, mut has_skipped) = (0, false);
        while rewrite_count < config.max_rewrites
            && let Some(op) = driver.dequeue()
        {
            if is_bottom_up && has_high_degree(driver.module.op(op)) {
                has_skipped = true;
            } else {
                rewrite_count += usize::from(driver.visit(op, &mut rule));
            }
        }
        if rewrite_count == 0 && !has_skipped {
            return Convergence::Converged;
        }
    }
    Convergence::IterationLimit
}

/// Returns true for ops that the bottom-up iteration skips to stay linear: a chain of no-ops would
/// move all its users at each step, and a long concat would be revisited for each operand.
fn has_high_degree(op: Op<'_>) -> bool {
    const MAX_DEGREE: usize = 8;
    let has_many_users = || op.results().any(|result| result.use_count() > MAX_DEGREE);
    !op.has_traits(Traits::CONSTANT) && (op.operand_count() > MAX_DEGREE || has_many_users())
}

struct Driver<'m> {
    module: &'m mut Module,
    /// The ops to visit, as a stack.
    worklist: Vec<OpId>,
    in_worklist: OpSet,
}

impl Driver<'_> {
    fn dequeue(&mut self) -> Option<OpId> {
        loop {
            let op = self.worklist.pop()?;
            self.in_worklist.remove(op);
            if self.module.contains(op) {
                return Some(op);
            }
        }
    }

    fn enqueue(&mut self, ops: impl IntoIterator<Item = OpId>) {
        self.worklist.extend(ops.into_iter().filter(|&op| self.in_worklist.insert(op)));
    }

    /// Returns true if the IR changed.
    fn visit<R: Replacement>(
        &mut self,
        id: OpId,
        rule: &mut impl FnMut(&mut Rewriter<'_>, OpId) -> Option<R>,
    ) -> bool {
        let op = self.module.op(id);
        if is_dead(op) {
            erase_with_dead_producers(self.module, id);
            return true;
        }
        self.try_rule(id, fold_arithmetic::fold)
            || self.try_rule(id, fold_layout::fold)
            || self.move_constant_right(id)
            || self.try_rule(id, rule)
    }

    fn move_constant_right(&mut self, id: OpId) -> bool {
        let op = self.module.op(id);
        let is_constant =
            |i| op.operand(i).producer().is_some_and(|op| op.has_traits(Traits::CONSTANT));
        let swap = op.has_traits(Traits::COMMUTATIVE) && is_constant(0) && !is_constant(1);
        if swap {
            let mut operands: SmallVec<[_; 3]> = op.operand_ids().collect();
            operands.swap(0, 1);
            self.module.set_operands(id, &operands);
            self.enqueue([id]);
        }
        swap
    }

    #[inline(always)]
    fn try_rule<R: Replacement>(
        &mut self,
        id: OpId,
        rule: impl FnOnce(&mut Rewriter<'_>, OpId) -> Option<R>,
    ) -> bool {
        let previous = self.module.op(id).previous().map(Op::id);
        let replacement = rule(&mut Rewriter::before(self.module, id), id);
        replacement.is_some_and(|values| self.commit(id, previous, values.into_values()))
    }

    /// Replaces `id` by `values`, which may come from new ops between `previous` and `id`.
    fn commit(&mut self, id: OpId, previous: Option<OpId>, values: Values) -> bool {
        let op = self.module.op(id);
        let new_ops = || iter_inserted_ops(op, previous);
        let is_compatible =
            |(&new, old): (&ValueId, Value<'_>)| can_cast(self.module.value(new).ty(), old.ty());
        let is_valid = values.iter().zip(op.results()).all(is_compatible)
            && new_ops().all(|op| op.verify().is_ok());
        let mut affected: SmallVec<[OpId; 16]> = SmallVec::new();
        if is_valid {
            affected.extend(op.results().flat_map(|result| result.users()).map(Op::id));
        }
        affected.extend(new_ops().map(Op::id));
        if !is_valid {
            affected.into_iter().for_each(|new| self.module.erase(new));
            return false;
        }

        for (old, new) in op.result_ids().zip(values) {
            substitute(self.module, old, new);
        }
        erase_with_dead_producers(self.module, id);
        self.enqueue(affected);
        true
    }
}

/// Iterates backwards over the ops that were inserted between `previous` and `op`.
pub(super) fn iter_inserted_ops(
    op: Op<'_>,
    previous: Option<OpId>,
) -> impl Iterator<Item = Op<'_>> {
    successors(op.previous(), |op| op.previous()).take_while(move |op| Some(op.id()) != previous)
}
