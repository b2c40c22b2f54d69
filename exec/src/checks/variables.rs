//! Checks that a variable without an initial value is written before it is read.
//!
//! Each such variable gets a flag, which is a variable too: it persists between inferences, and a reset
//! clears it.

use super::table::{Check, Checks};
use crate::collect::CollectVec;
use foldhash::{HashMap, HashSet};
use tosa_dialect::{
    Attr, DenseElements, InsertionPoint, Module, Name, NewOp, Op, OpId, OpKind, SymbolTable, Type,
};
use tosa_runtime::reference::requirements::Requirement;

pub(crate) fn insert_variable_checks(module: &mut Module, function: OpId, checks: &mut Checks) {
    let (accesses, flag_type) = (list_accesses(module.op(function)), Type::tensor(&[1], Type::I8));
    let mut flag_names = HashMap::default();
    let mut used_names: HashSet<_> =
        module.root().walk().filter_map(|op| Some(op.symbol_name()?.to_owned())).collect();
    let mut candidates = (0_usize..).map(|index| format!("is_written_{index}"));
    for (access, variable) in accesses {
        let name = flag_names.entry(variable).or_insert_with(|| {
            let name = candidates.find(|name| used_names.insert(name.clone()));
            let name = name.expect("the candidates are unbounded");
            module.insert(InsertionPoint::After(variable), NewOp::variable(&name, flag_type, None));
            name
        });
        let location = module.op(access).location().clone();
        let access_flag =
            |kind| NewOp::new(kind).attr(Name::Name, Attr::string(name)).location(location);
        let before = InsertionPoint::Before(access);
        if module.op(access).kind() == OpKind::VariableWrite {
            let one =
                module.insert_value(before, NewOp::constant(DenseElements::splat(flag_type, 1)));
            let write = access_flag(OpKind::VariableWrite).operands([one]);
            module.insert(InsertionPoint::After(access), write);
        } else {
            let flag =
                module.insert_value(before, access_flag(OpKind::VariableRead).result(flag_type));
            let check = Check { requirement: Requirement::VariableWritten, shape: Vec::new() };
            checks.insert(module, access, &[flag], check);
        }
    }
}

/// Returns each access to a variable without an initial value, with that variable. It omits those after an
/// access in the same block, which has either written the variable or checked it.
fn list_accesses(function: Op<'_>) -> Vec<(OpId, OpId)> {
    let (symbols, mut visited) = (SymbolTable::new(function.module()), HashSet::default());
    let find_variable = |op: Op<'_>| {
        let variable = symbols.target(op).filter(|op| op.attr(Name::InitialValue).is_none())?;
        visited.insert((op.block()?.id(), variable.id())).then_some((op.id(), variable.id()))
    };
    let is_access = |op: &Op<'_>| matches!(op.kind(), OpKind::VariableRead | OpKind::VariableWrite);
    function.walk().filter(is_access).filter_map(find_variable).collect_vec()
}
