//! Inlines all calls of one function, for consumers that do not support calls.

use foldhash::HashMap;
use tosa_dialect::limits::MAX_NESTING;
use tosa_dialect::{Diagnostic, Module, Op, OpId, SymbolTable};

use super::calls::{
    BodySize, MAX_COPIED_OPS, depth_in_function, find_calls, replace_call, sort_callees_first,
};

/// Transitively inlines every call within `function` whose callee has a body. Fails without
/// changing the module if a call is recursive or a size limit would be exceeded.
pub fn inline_all(module: &mut Module, function: OpId) -> Result<(), Diagnostic> {
    let symbols = SymbolTable::new(module);
    let ids = |(call, callee): (Op<'_>, Op<'_>)| (call.id(), callee.id());
    let mut pending: Vec<_> = find_calls(module.op(function), &symbols).map(ids).collect();
    if !pending.is_empty() {
        check_limits(module.op(function), &symbols)?;
    }
    while let Some((call, callee)) = pending.pop() {
        for copy in replace_call(module, call, callee) {
            pending.extend(find_calls(module.op(copy), &symbols).map(ids));
        }
    }
    Ok(())
}

/// Checks the size and nesting limits before anything is copied.
fn check_limits(function: Op<'_>, symbols: &SymbolTable) -> Result<(), Diagnostic> {
    let sizes =
        compute_inlined_sizes(function.parent().expect("a function is in a module"), symbols);
    let mut copied = 0usize;
    for (call, callee) in find_calls(function, symbols) {
        let make_error = |reason: &str| call.error(format_args!("cannot be inlined: it {reason}"));
        let size = sizes.get(&callee.id()).ok_or_else(|| make_error("is recursive"))?;
        copied = copied.saturating_add(size.ops);
        if copied > MAX_COPIED_OPS {
            return Err(make_error(&format!("exceeds the limit of {MAX_COPIED_OPS} inlined ops")));
        } else if !size.fits_at(call) {
            return Err(make_error(&format!("nests regions over {MAX_NESTING} deep")));
        }
    }
    Ok(())
}

/// Returns the size after inlining of each function that reaches no recursive call.
fn compute_inlined_sizes(scope: Op<'_>, symbols: &SymbolTable) -> HashMap<OpId, BodySize> {
    let mut sizes: HashMap<OpId, BodySize> = HashMap::default();
    for (id, _) in sort_callees_first(scope, symbols) {
        let function = scope.module().op(id);
        let inlined_size = find_calls(function, symbols).try_fold(
            BodySize::measure(function),
            |sum, (call, callee)| {
                let inner = sizes.get(&callee.id())?;
                let depth = sum.depth.max(depth_in_function(call) + inner.depth);
                Some(BodySize { ops: sum.ops.saturating_add(inner.ops), depth })
            },
        );
        sizes.extend(inlined_size.map(|size| (id, size)));
    }
    sizes
}
