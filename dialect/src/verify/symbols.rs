//! Verifies the ops that define or reference a symbol.

use crate::ops::rules::{CheckResult, check_types_match, ensure};
use crate::{Diagnostic, Name, Op, OpKind, SymbolTable};

pub(super) fn check(op: Op<'_>, symbols: &SymbolTable) -> CheckResult {
    match op.kind() {
        OpKind::Func | OpKind::Variable | OpKind::Module | OpKind::Global => {
            check_definition(op, symbols)
        }
        OpKind::Call => {
            let ty = resolve_symbol(op, symbols, OpKind::Func, Name::Callee)?.function_type();
            check_types_match(op, "operands", op.operands(), "the callee", &ty.inputs)?;
            check_types_match(op, "results", op.results(), "the callee", &ty.results)
        }
        OpKind::VariableRead | OpKind::VariableWrite => {
            let expected =
                resolve_symbol(op, symbols, OpKind::Variable, Name::Name)?.variable_type();
            for found in op.operands().chain(op.results()).map(|value| value.ty()) {
                let fits = found.is_compatible(expected);
                ensure!(op, fits, "has a {found}, but the variable is a {expected}");
            }
            Ok(())
        }
        OpKind::GlobalLoad | OpKind::GlobalLoadConst | OpKind::GlobalStore => {
            let global = resolve_symbol(op, symbols, OpKind::Global, Name::Global)?;
            let is_mutable = global.attr(Name::IsMutable).is_some();
            ensure!(op, is_mutable || op.kind() != OpKind::GlobalStore, "needs a mutable global");
            let is_constant = op.kind() == OpKind::GlobalLoadConst;
            ensure!(op, !is_mutable || !is_constant, "needs an immutable global");
            let expected = global.type_attr(Name::Type);
            for found in op.operands().chain(op.results()).map(|value| value.ty()) {
                ensure!(op, found == expected, "has a {found}, but the global is a {expected}");
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

/// Resolves and verifies the symbol of kind `kind` that the attribute `name` of `op` refers to.
fn resolve_symbol<'m>(
    op: Op<'m>,
    symbols: &SymbolTable,
    kind: OpKind,
    name: Name,
) -> Result<Op<'m>, Diagnostic> {
    let Some(target) = symbols.target(op).filter(|target| target.kind() == kind) else {
        let name = op.str_attr(name).unwrap_or_default();
        return Err(
            op.error(format!("refers to '@{name}', but no '{}' has that name", kind.name()))
        );
    };
    target.verify().map(|()| target)
}

fn check_definition(op: Op<'_>, symbols: &SymbolTable) -> CheckResult {
    let Some(name) = op.symbol_name() else {
        ensure!(op, op.attr(Name::SymName).is_none(), "has a name that is not UTF-8");
        return Ok(());
    };
    let visibility = op.visibility().unwrap_or("public");
    let is_known = ["public", "private", "nested"].contains(&visibility);
    ensure!(op, is_known, "has the visibility '{visibility}', not public, private or nested");
    match op.parent().map(Op::kind) {
        None | Some(OpKind::Unregistered) => Ok(()),
        Some(OpKind::Module) => match symbols.lookup(op, name).filter(|&first| first != op) {
            None => Ok(()),
            Some(first) => Err(op
                .error(format!("defines '@{name}' a second time"))
                .with_note(first.location().offset, "the first definition is here")),
        },
        Some(_) => Err(op.error("must have a module as its parent op")),
    }
}
