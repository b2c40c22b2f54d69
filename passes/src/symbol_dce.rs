//! `--symbol-dce`: erases private functions that nothing refers to.

use foldhash::HashMap;
use tosa_dialect::sort::sort;
use tosa_dialect::{Attr, Block, Module, Op, OpId, OpKind};

use crate::manager::{Anchor, PassDef};

pub(crate) static PASS: PassDef = PassDef {
    flag: "symbol-dce",
    display_name: "SymbolDCE",
    summary: "Erase private functions that nothing uses",
    anchor: Anchor::Module,
    options: &[],
    run: |module, root, _| {
        symbol_dce(module, root);
        Ok(())
    },
};

/// Erases the private functions, modules and globals within `root` that are unreachable from public symbols.
pub fn symbol_dce(module: &mut Module, root: OpId) {
    erase_unreachable(module, root, |symbol| {
        matches!(symbol.kind(), OpKind::Func | OpKind::Module | OpKind::Global)
    });
}

/// As [`symbol_dce`], for the symbols that `is_erasable` accepts.
pub(crate) fn erase_unreachable(module: &mut Module, root: OpId, is_erasable: fn(Op<'_>) -> bool) {
    let mut dead_symbols = Vec::new();
    let scopes = module.op(root).walk_where(|op| op.kind() == OpKind::Module);
    for scope in scopes.filter(|op| op.kind() == OpKind::Module) {
        let is_private = |op: Op<'_>| match op.visibility() {
            Some("nested") => scope.parent().is_none(),
            _ => !op.is_public(),
        };
        let (mut unreached, mut reached) = (HashMap::default(), Vec::new());
        for op in scope.blocks().flat_map(Block::ops) {
            match op.symbol_name().filter(|_| is_private(op) && is_erasable(op)) {
                Some(name) => _ = unreached.insert(name, op),
                None => reached.push(op),
            }
        }
        while !unreached.is_empty()
            && let Some(op) = reached.pop()
        {
            for user in op.walk() {
                for_each_op_reference(user, &mut |name| reached.extend(unreached.remove(name)));
            }
        }
        dead_symbols.extend(unreached.into_values().map(Op::id));
    }
    sort(&mut dead_symbols);
    for op in dead_symbols {
        if module.contains(op) {
            module.erase(op);
        }
    }
}

/// Passes each symbol name that the attributes of `op` refer to to `visit`.
pub(crate) fn for_each_op_reference(op: Op<'_>, visit: &mut impl FnMut(&str)) {
    let properties = op.unregistered().and_then(|foreign| foreign.properties.as_ref());
    for attr in op.attrs().iter().map(|entry| &entry.1).chain(properties) {
        for_each_reference(attr, visit);
    }
}

fn for_each_reference(attr: &Attr, visit: &mut impl FnMut(&str)) {
    match attr {
        Attr::Symbol(name) => visit(name),
        Attr::Array(items) => items.iter().for_each(|item| for_each_reference(item, visit)),
        Attr::Dict(entries) => entries.iter().for_each(|entry| for_each_reference(&entry.1, visit)),
        // An attribute of another dialect may contain references, so every `@name` counts as one.
        Attr::Opaque(text) => {
            let ends_name = |c: char| !c.is_alphanumeric() && !"_$.".contains(c);
            let names = text.split('@').skip(1).filter_map(|rest| match rest.strip_prefix('"') {
                Some(quoted) => quoted.split('"').next(),
                None => rest.split(ends_name).next(),
            });
            names.for_each(visit);
        }
        _ => {}
    }
}
