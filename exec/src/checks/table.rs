//! Creates check ops, and records what each checks.

use foldhash::HashMap;
use std::sync::Arc;
use tosa_dialect::{
    InsertionPoint, Module, NewOp, Op, OpId, OpKind, Type, UnregisteredOp, ValueId,
};
use tosa_runtime::reference::requirements::Requirement;

/// What a check op checks.
#[derive(Clone)]
pub(crate) struct Check {
    pub requirement: Requirement,
    /// The shape of the tensor whose element an error names.
    pub shape: Vec<usize>,
}

/// The check ops of a function.
#[derive(Clone, Default)]
pub(crate) struct Checks(HashMap<OpId, Check>);

impl Checks {
    pub fn get(&self, op: Op<'_>) -> Option<&Check> {
        self.0.get(&op.id()).filter(|_| op.kind() == OpKind::Unregistered)
    }

    /// Inserts a check of `operands` before `checked`. It is an unregistered op with the name and the location
    /// of that op.
    pub(super) fn insert(
        &mut self,
        module: &mut Module,
        checked: OpId,
        operands: &[ValueId],
        check: Check,
    ) {
        let (op, scratch_bytes) = (module.op(checked), check.requirement.scratch_bytes());
        let name = UnregisteredOp { name: op.name().to_owned(), properties: None };
        let scratch = (scratch_bytes > 0).then(|| Type::tensor(&[scratch_bytes as i64], Type::I8));
        let new = NewOp { unregistered: Some(Arc::new(name)), ..NewOp::new(OpKind::Unregistered) };
        let new = new.operands(operands.iter().copied()).results(scratch);
        let new = new.location(op.location().clone());
        self.0.insert(module.insert(InsertionPoint::Before(checked), new), check);
    }
}
