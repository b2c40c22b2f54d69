//! The verifier. It accepts what `mlir-opt` of LLVM 22 does, and also operands of unequal rank.
//!
//! In a verified module:
//! - each op has the operands, results, attributes and regions of its definition, and passes the
//!   definition's verifier;
//! - each value is defined before its uses, in the same function;
//! - each block of a function, a branch or a loop ends in a terminator, and has no other;
//! - symbols are unique, and calls and variable accesses match the symbols that they name;
//! - no tensor or shape exceeds the [limits](crate::limits).

mod signature;
mod symbols;

use crate::ops::rules::{CheckResult, ensure};
use crate::{Block, Diagnostic, Diagnostics, Module, Op, OpId, OpKind, SymbolTable, Traits, Value};

/// The verifier stops after this many errors.
const MAX_ERRORS: usize = 20;

/// Verifies every op of `module`, and reports the first error of each function.
pub fn verify(module: &Module) -> Result<(), Diagnostics> {
    check(module.root(), Mode::Complete)
}

/// As [`verify`], but skips what has not changed. The module must have been valid at its last
/// [`Module::checkpoint`].
pub fn verify_changes(module: &Module) -> Result<(), Diagnostics> {
    if module.is_changed() { check(module.root(), Mode::Changes) } else { Ok(()) }
}

/// As [`verify`], but the operands and results of ops may have a dimension of 0.
pub fn verify_with_empty_tensors(module: &Module) -> Result<(), Diagnostics> {
    check(module.root(), Mode::AllowEmptyTensors)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Complete,
    Changes,
    AllowEmptyTensors,
}

/// Returns true if `root` and all ops nested in it verify, and use no value from outside `root`.
pub(crate) fn is_valid(root: Op<'_>) -> bool {
    check(root, Mode::Complete).is_ok()
}

fn check(root: Op<'_>, mode: Mode) -> Result<(), Diagnostics> {
    let module = root.module();
    let mut verifier = Verifier {
        mode,
        symbols: SymbolTable::new(module),
        scopes: vec![None; module.value_bound()],
        errors: Vec::new(),
    };
    let result = verifier.verify_op(root, root.id());
    verifier.errors.extend(result.err());
    if verifier.errors.is_empty() { Ok(()) } else { Err(verifier.errors.into()) }
}

impl Op<'_> {
    /// Checks this op against its definition, without considering the rest of the module.
    pub fn verify(self) -> CheckResult {
        verify_definition(self, false)
    }
}

fn verify_definition(op: Op<'_>, allows_empty: bool) -> CheckResult {
    signature::check(op, allows_empty)?;
    (op.def().verify)(op)
}

struct Verifier {
    mode: Mode,
    symbols: SymbolTable,
    /// For each value that is in scope, the function or module that defines it.
    scopes: Vec<Option<OpId>>,
    errors: Vec<Diagnostic>,
}

impl Verifier {
    fn verify_op(&mut self, op: Op<'_>, scope: OpId) -> CheckResult {
        for (index, operand) in op.operand_ids().enumerate() {
            match self.scopes[operand.index()] {
                Some(defining_scope) if defining_scope == scope => {}
                Some(_) => {
                    return Err(op.operand_error(index, "uses a value from outside its function"));
                }
                None => return Err(op.operand_error(index, "uses a value before its definition")),
            }
        }
        // Only these ops have checks that depend on more than their own operands and results.
        let has_nonlocal_checks = op.has_traits(Traits::TERMINATOR) || !op.regions().is_empty();
        if self.mode != Mode::Changes || has_nonlocal_checks || op.is_changed() {
            verify_definition(op, self.mode == Mode::AllowEmptyTensors)?;
        }
        symbols::check(op, &self.symbols)?;
        ensure!(
            op,
            !op.has_traits(Traits::TERMINATOR) || op.next().is_none(),
            "must be last in its block"
        );
        if op.regions().is_empty() {
            return Ok(());
        }
        let scope = if op.has_traits(Traits::ISOLATED) { op.id() } else { scope };
        let result = op.blocks().try_for_each(|block| self.verify_block(op, block, scope));
        // No op after an isolated one has its scope, so its values need not be hidden.
        for block in op.blocks().filter(|_| !op.has_traits(Traits::ISOLATED)) {
            self.set_scope(block.arguments().chain(block.ops().flat_map(Op::results)), None);
        }
        result
    }

    fn verify_block(&mut self, parent: Op<'_>, block: Block<'_>, scope: OpId) -> CheckResult {
        block
            .arguments()
            .try_for_each(|argument| signature::check_limits(parent, argument.ty()))?;
        self.set_scope(block.arguments(), Some(scope));
        // In a graph region, op order is irrelevant, and no terminator is required.
        let is_graph = matches!(parent.kind(), OpKind::Module | OpKind::Unregistered);
        if is_graph {
            self.set_scope(block.ops().flat_map(Op::results), Some(scope));
        }
        for op in block.ops() {
            match self.verify_op(op, scope) {
                Err(error) if op.kind() == OpKind::Func && self.errors.len() + 1 < MAX_ERRORS => {
                    self.errors.push(error);
                }
                result => result?,
            }
            self.set_scope(op.results(), Some(scope));
        }
        match block.last() {
            _ if is_graph => Ok(()),
            Some(last) if last.has_traits(Traits::TERMINATOR) => Ok(()),
            Some(last) if last.kind() == OpKind::Unregistered => Ok(()),
            Some(last) => Err(last.error("is last in a block, which must end in a return")),
            None => Err(parent.error("has an empty block, which must end in a return")),
        }
    }

    fn set_scope<'m>(&mut self, values: impl Iterator<Item = Value<'m>>, scope: Option<OpId>) {
        values.for_each(|value| self.scopes[value.id().index()] = scope);
    }
}
