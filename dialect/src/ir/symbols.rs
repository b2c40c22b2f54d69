//! Looks up functions, variables and calls by symbol name.

use foldhash::HashMap;

use super::{Module, Op, OpId};
use crate::{Name, OpKind};

#[inline]
fn get_index_entry(op: Op<'_>) -> Option<(OpKind, String, OpId)> {
    let name = match op.kind() {
        OpKind::Call => op.str_attr(Name::Callee),
        OpKind::Variable => op.symbol_name(),
        _ => None,
    };
    Some((op.kind(), name?.to_owned(), op.id()))
}

impl Module {
    #[inline]
    pub(super) fn index_symbol(&mut self, op: OpId) {
        if let Some(entry) = get_index_entry(self.op(op)) {
            self.symbol_index.insert(entry);
        }
    }

    #[inline]
    pub(super) fn unindex_symbol(&mut self, op: OpId) {
        if let Some(entry) = get_index_entry(self.op(op)) {
            self.symbol_index.remove(&entry);
        }
    }
}

impl<'m> Op<'m> {
    /// The calls of this function.
    pub fn calls(self) -> impl Iterator<Item = Op<'m>> {
        self.find_in_symbol_index(OpKind::Call, self.symbol_name())
    }

    /// The variable that this read or write names.
    pub fn variable(self) -> Option<Op<'m>> {
        self.find_in_symbol_index(OpKind::Variable, self.str_attr(Name::Name)).next()
    }

    /// The nearest `builtin.module` around the op.
    fn symbol_scope(self) -> Option<Op<'m>> {
        self.ancestors().find(|op| op.kind() == OpKind::Module)
    }

    /// Returns the ops of `kind` that are indexed under `name`, in the symbol scope of this op.
    fn find_in_symbol_index(
        self,
        kind: OpKind,
        name: Option<&'m str>,
    ) -> impl Iterator<Item = Op<'m>> {
        let entries = name.into_iter().flat_map(move |name| {
            let key = |id| (kind, name.to_owned(), OpId::new(id));
            self.module.symbol_index.range(key(0)..=key(u32::MAX))
        });
        let ops = entries.map(move |entry| self.module.op(entry.2));
        ops.filter(move |op| op.symbol_scope() == self.symbol_scope())
    }
}

/// A snapshot of the symbols of every `builtin.module` in a module.
#[derive(Clone, Debug, Default)]
pub struct SymbolTable {
    scopes: HashMap<OpId, HashMap<String, OpId>>,
}

impl SymbolTable {
    /// Collects the symbols of `module`. For a duplicate name, the first definition is kept.
    pub fn new(module: &Module) -> Self {
        let mut table = Self::default();
        for op in module.root().walk_where(|op| op.kind() != OpKind::Func) {
            table.add(op);
        }
        table
    }

    /// Adds a symbol that was created after the table.
    pub fn add(&mut self, symbol: Op<'_>) {
        if let Some((name, scope)) = symbol.symbol_name().zip(symbol.parent()) {
            self.scopes.entry(scope.id()).or_default().entry(name.into()).or_insert(symbol.id());
        }
    }

    /// The symbol `name` in the nearest `builtin.module` around `user`.
    pub fn lookup<'m>(&self, user: Op<'m>, name: &str) -> Option<Op<'m>> {
        let scope = user.symbol_scope()?;
        let symbol = *self.scopes.get(&scope.id())?.get(name)?;
        user.module().contains(symbol).then(|| user.module().op(symbol))
    }

    /// The function that a call names, or the variable or global that an access names.
    pub fn target<'m>(&self, user: Op<'m>) -> Option<Op<'m>> {
        let name = match user.kind() {
            OpKind::Call => Name::Callee,
            kind if kind.is_neighbor() => Name::Global,
            _ => Name::Name,
        };
        self.lookup(user, user.str_attr(name)?)
    }
}
