//! Attribute aliases such as `#map` and `#loc3`, assigned as in MLIR.

use std::fmt;
use std::sync::Arc;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::options::Options;
use crate::{Attr, Loc, Location, Op, OpKind};

/// The aliased attributes, in definition order.
#[derive(Default)]
pub(super) struct Aliases(IndexMap<Attr, Alias, RandomState>);

#[derive(Clone, Copy)]
pub(super) struct Alias {
    prefix: &'static str,
    number: usize,
    /// The nesting depth of aliases within the attribute. Shallower aliases are defined first.
    depth: usize,
    /// Whether only op locations use the alias, so that its definition can follow the module.
    is_deferred: bool,
}

impl fmt::Display for Alias {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.number {
            0 => write!(f, "#{}", self.prefix),
            number => write!(f, "#{}{number}", self.prefix),
        }
    }
}

/// Returns the `loc(...)` attribute of `location`.
pub(super) fn get_loc(location: &Location) -> Arc<Loc> {
    location.loc.clone().unwrap_or_else(|| Arc::new(Loc::Unknown))
}

#[inline(always)]
fn get_alias_prefix(attr: &Attr) -> Option<&'static str> {
    match attr {
        Attr::Loc(_) => Some("loc"),
        Attr::Opaque(text) if text.starts_with("affine_map<") => Some("map"),
        Attr::Opaque(text) if text.starts_with("affine_set<") => Some("set"),
        _ => None,
    }
}

impl Aliases {
    pub fn collect(root: Op<'_>, options: &Options) -> Self {
        let mut aliases = Self::default();
        aliases.visit_op(root, options);
        aliases.0.sort_by_key(|_, alias| (alias.depth, alias.prefix));
        let mut counts = HashMap::default();
        for alias in aliases.0.values_mut() {
            let count = counts.entry(alias.prefix).or_default();
            alias.number = std::mem::replace(count, *count + 1);
        }
        aliases
    }

    #[inline]
    pub fn get_alias(&self, attr: &Attr) -> Option<Alias> {
        get_alias_prefix(attr).and_then(|_| self.0.get(attr).copied())
    }

    /// Returns the aliases that are defined after the module if `deferred`, otherwise those before
    /// it.
    pub fn definitions(&self, deferred: bool) -> Vec<(Alias, Attr)> {
        let selected = self.0.iter().filter(|(_, alias)| alias.is_deferred == deferred);
        selected.map(|(attr, alias)| (*alias, attr.clone())).collect()
    }

    fn visit_op(&mut self, op: Op<'_>, options: &Options) {
        if options.debug_info {
            self.visit(&Attr::Loc(get_loc(op.location())), true);
        }
        let regions_first = options.generic || !matches!(op.kind(), OpKind::Module | OpKind::Func);
        if regions_first {
            self.visit_regions(op, options);
        }
        for (_, attr) in op.attrs().iter() {
            self.visit(attr, false);
        }
        if !regions_first {
            self.visit_regions(op, options);
        }
    }

    fn visit_regions(&mut self, op: Op<'_>, options: &Options) {
        for (index, block) in op.blocks().enumerate() {
            // The custom form of a loop shows its condition's arguments without their locations.
            let is_hidden = op.kind() == OpKind::WhileLoop && index == 0 && !options.generic;
            if options.debug_info && !is_hidden {
                for argument in block.arguments() {
                    self.visit(&Attr::Loc(get_loc(argument.location())), false);
                }
            }
            block.ops().for_each(|inner| self.visit_op(inner, options));
        }
    }

    /// Records the aliases in `attr`, and returns their nesting depth.
    fn visit(&mut self, attr: &Attr, is_deferred: bool) -> usize {
        let Some(prefix) = get_alias_prefix(attr) else {
            let inner = self.visit_children(attr, is_deferred);
            return inner + usize::from(inner > 0);
        };
        let new = Alias { prefix, number: 0, depth: 0, is_deferred };
        let entry = self.0.entry(attr.clone());
        let (index, existing) = (entry.index(), *entry.or_insert(new));
        if existing.depth == 0 || (existing.is_deferred && !is_deferred) {
            let depth = self.visit_children(attr, is_deferred) + 1;
            self.0[index] = Alias { depth, ..new };
        }
        self.0[index].depth
    }

    fn visit_children(&mut self, attr: &Attr, is_deferred: bool) -> usize {
        let visit = |child: &Attr| self.visit(child, is_deferred);
        let max_depth = match attr {
            Attr::Array(items) => items.iter().map(visit).max(),
            Attr::Dict(entries) => entries.iter().map(|(_, value)| value).map(visit).max(),
            Attr::Loc(loc) => get_child_attrs(loc).iter().map(visit).max(),
            _ => None,
        };
        max_depth.unwrap_or(0)
    }
}

fn get_child_attrs(loc: &Loc) -> Vec<Attr> {
    let attr = |loc: &Arc<Loc>| Attr::Loc(loc.clone());
    match loc {
        Loc::Unknown | Loc::File { .. } => Vec::new(),
        Loc::Name(_, child) => child.iter().map(attr).collect(),
        Loc::CallSite(callee, caller) => vec![attr(callee), attr(caller)],
        Loc::Fused(metadata, parts) => {
            metadata.iter().cloned().chain(parts.iter().map(attr)).collect()
        }
    }
}
