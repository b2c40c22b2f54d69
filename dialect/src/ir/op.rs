//! The read-only handle to an op.

use std::fmt::{self, Display};
use std::iter::successors;

use super::{Block, Module, NewOp, OpData, OpId, Region, UnregisteredOp, Value, ValueId};
use crate::ops::OpDef;
use crate::{Diagnostic, Loc, Location, OpKind, Traits};

/// An op of a module.
///
/// Accessors for one operand, result, region or attribute panic if the op lacks it. The verifier
/// guarantees that an op has everything that its [`OpDef`] requires.
#[derive(Clone, Copy)]
pub struct Op<'m> {
    pub(super) module: &'m Module,
    pub(super) id: OpId,
    pub(super) data: &'m OpData,
}

impl<'m> Op<'m> {
    /// The op's id.
    #[inline]
    pub fn id(self) -> OpId {
        self.id
    }

    /// The module that owns the op.
    pub fn module(self) -> &'m Module {
        self.module
    }

    /// Which op this is.
    #[inline]
    pub fn kind(self) -> OpKind {
        self.data.kind
    }

    /// The definition of its kind.
    #[inline]
    pub fn def(self) -> &'static OpDef {
        self.data.kind.def()
    }

    /// Whether its kind has all of `traits`.
    #[inline]
    pub fn has_traits(self, traits: Traits) -> bool {
        self.def().traits.contains(traits)
    }

    /// The name, with its dialect.
    #[inline]
    pub fn name(self) -> &'m str {
        self.unregistered().map_or(self.def().name, |unregistered| &unregistered.name)
    }

    /// The name and properties of an unregistered op.
    pub fn unregistered(self) -> Option<&'m UnregisteredOp> {
        self.data.cold.as_ref()?.unregistered.as_deref()
    }

    /// The source location.
    pub fn location(self) -> &'m Location {
        &self.module.locations[self.id.index()]
    }

    /// The number of operands.
    #[inline]
    pub fn operand_count(self) -> usize {
        self.data.operands.len()
    }

    /// The operand at `index`.
    #[inline]
    pub fn operand(self, index: usize) -> Value<'m> {
        self.module.value(self.data.operands[index].value)
    }

    /// The operands.
    #[inline]
    pub fn operands(
        self,
    ) -> impl ExactSizeIterator<Item = Value<'m>> + DoubleEndedIterator + Clone {
        self.operand_ids().map(move |value| self.module.value(value))
    }

    /// The ids of the operands.
    #[inline]
    pub fn operand_ids(
        self,
    ) -> impl ExactSizeIterator<Item = ValueId> + DoubleEndedIterator + Clone + use<'m> {
        self.data.operands.iter().map(|operand| operand.value)
    }

    /// The number of results.
    #[inline]
    pub fn result_count(self) -> usize {
        self.data.results.len()
    }

    /// The result at `index`.
    #[inline]
    pub fn result(self, index: usize) -> Value<'m> {
        assert!(index < self.result_count(), "{} has no result {index}", self.name());
        self.module.value(ValueId::new(self.data.results.start + index as u32))
    }

    /// The results.
    #[inline]
    pub fn results(self) -> impl ExactSizeIterator<Item = Value<'m>> + Clone {
        self.result_ids().map(move |value| self.module.value(value))
    }

    /// The ids of the results. They do not borrow the module.
    #[inline]
    pub fn result_ids(self) -> impl ExactSizeIterator<Item = ValueId> + Clone + use<> {
        self.data.results.clone().map(ValueId::new)
    }

    /// Whether no result has a use.
    #[inline]
    pub fn is_unused(self) -> bool {
        self.results().all(|result| result.use_count() == 0)
    }

    /// Returns true if neither the op nor any op nested in it has side effects.
    #[inline]
    pub fn is_pure(self) -> bool {
        let is_pure =
            |op: Op<'_>| op.def().traits.intersects(Traits::PURE | Traits::RECURSIVELY_PURE);
        if self.regions().is_empty() { is_pure(self) } else { self.walk().all(is_pure) }
    }

    /// The regions.
    #[inline]
    pub fn regions(self) -> &'m [Region] {
        self.data.cold.as_ref().map_or(&[], |cold| &cold.regions)
    }

    /// The first block of the region at index `region`.
    pub fn body(self, region: usize) -> Block<'m> {
        self.module.block(self.regions()[region][0])
    }

    /// The blocks of all the regions. A function that is only declared has none.
    pub fn blocks(self) -> impl Iterator<Item = Block<'m>> + Clone {
        self.regions().iter().flatten().map(move |&block| self.module.block(block))
    }

    /// Returns true if this is a function with a body.
    pub fn is_defined_function(self) -> bool {
        self.kind() == OpKind::Func && self.blocks().next().is_some()
    }

    /// Returns true if this is a root module that the source did not contain.
    pub fn is_implicit(self) -> bool {
        self.id == OpId::new(0) && self.id == self.module.root
    }

    /// The block that holds the op.
    pub fn block(self) -> Option<Block<'m>> {
        self.data.block.map(|block| self.module.block(block))
    }

    /// The op whose region holds this one.
    pub fn parent(self) -> Option<Op<'m>> {
        self.block()?.parent()
    }

    /// The enclosing ops, innermost first.
    pub fn ancestors(self) -> impl Iterator<Item = Op<'m>> {
        successors(self.parent(), |op| op.parent())
    }

    /// The next op in the block.
    #[inline]
    pub fn next(self) -> Option<Op<'m>> {
        self.data.next.map(|op| self.module.op(op))
    }

    /// The previous op in the block.
    #[inline]
    pub fn previous(self) -> Option<Op<'m>> {
        self.data.previous.map(|op| self.module.op(op))
    }

    /// Iterates over this op and all ops nested in it, in pre-order.
    pub fn walk(self) -> impl Iterator<Item = Op<'m>> {
        self.walk_where(|_| true)
    }

    /// As [`Op::walk`], but only into the regions of the ops that `enter` accepts.
    pub fn walk_where(self, enter: impl Fn(Op<'m>) -> bool) -> impl Iterator<Item = Op<'m>> {
        // The next op to visit in each unfinished block, innermost last.
        let mut pending = Vec::new();
        successors(Some(self), move |&op| {
            let next = if op == self { None } else { op.next() };
            if op.regions().is_empty() || !enter(op) {
                return next.or_else(|| pending.pop());
            }
            pending.extend(next);
            let blocks = op.regions().iter().flatten().rev();
            pending.extend(blocks.filter_map(|&block| op.module.block(block).first()));
            pending.pop()
        })
    }

    /// Returns a [`NewOp`] with everything of this op except its regions.
    pub fn to_new_op(self) -> NewOp {
        NewOp {
            kind: self.kind(),
            operands: self.operand_ids().collect(),
            results: self.results().map(Value::ty).collect(),
            attrs: self.data.attrs.clone(),
            regions: Vec::new(),
            unregistered: self.data.cold.as_ref().and_then(|cold| cold.unregistered.clone()),
            location: self.location().clone(),
        }
    }

    /// An error at this op: `'tosa.add' op {message}`.
    #[cold]
    pub fn error(self, message: impl Display) -> Diagnostic {
        let message = format!("'{}' op {message}", self.name());
        let error = Diagnostic { offset: self.location().offset, ..Diagnostic::new(message) };
        // Without a source offset, only the `loc(...)` identifies the op.
        let loc = self.location().loc.as_deref().filter(|_| error.offset.is_none());
        match loc.and_then(Loc::describe) {
            Some(description) => error.with_note(None, format!("the op is {description}")),
            None => error,
        }
    }

    /// An error at one operand of this op, with a note at the operand's definition.
    #[cold]
    pub fn operand_error(self, operand: usize, message: impl Display) -> Diagnostic {
        let error = Diagnostic { operand: Some(operand), ..self.error(message) };
        match self.operand(operand).location().offset {
            None => error,
            offset => error.with_note(offset, "the operand is defined here"),
        }
    }
}

impl PartialEq for Op<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl fmt::Debug for Op<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.id, self.name())
    }
}
