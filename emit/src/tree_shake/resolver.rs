//! Name resolution in the runtime's source.

use super::index::{Index, ROOT};
use super::item::Kind;

/// Returns the items that `path` resolves to in `module`, which are none for an external path.
pub(super) fn resolve(index: &Index, module: usize, path: &[String]) -> Vec<usize> {
    Resolver::new(index).resolve(module, path)
}

pub(super) struct Resolver<'a> {
    index: &'a Index,
    /// The items that the path traverses, including its targets.
    pub traversed: Vec<usize>,
    /// The stack of imports that are being resolved, which detects import cycles.
    import_stack: Vec<usize>,
}

impl<'a> Resolver<'a> {
    pub fn new(index: &'a Index) -> Self {
        Self { index, traversed: Vec::new(), import_stack: Vec::new() }
    }

    /// See [`resolve`]. Segments after a type name its associated items, and are ignored.
    pub fn resolve(&mut self, module: usize, path: &[String]) -> Vec<usize> {
        let Some((first, rest)) = path.split_first() else { return vec![module] };
        let heads = match first.as_str() {
            "crate" => vec![ROOT],
            "self" => vec![module],
            "super" => vec![self.index.items[module].module],
            name => self.look_up(module, name),
        };
        let descend = |head: usize| match self.index.items[head].kind {
            Kind::Module { .. } => self.resolve(head, rest),
            _ => vec![head],
        };
        heads.into_iter().flat_map(descend).collect()
    }

    fn look_up(&mut self, module: usize, name: &str) -> Vec<usize> {
        let index = self.index;
        if !index.names.contains_key(name) {
            return Vec::new();
        }
        let is_glob = |item: &&usize| matches!(index.items[**item].kind, Kind::Glob { .. });
        let mut found = Vec::new();
        for item in index
            .find_named(module, name)
            .chain(index.children(module).iter().filter(is_glob).copied())
        {
            if self.import_stack.contains(&item) {
                continue;
            }
            self.import_stack.push(item);
            let traversed_count = self.traversed.len();
            self.traversed.push(item);
            match &index.items[item].kind {
                Kind::Import { path, .. } => found.extend(self.resolve(module, path)),
                Kind::Glob { path, .. } => {
                    let sources = self.resolve(module, path);
                    let found_count = found.len();
                    found.extend(sources.into_iter().flat_map(|source| self.look_up(source, name)));
                    if found.len() == found_count {
                        self.traversed.truncate(traversed_count);
                    }
                }
                _ => found.push(item),
            }
            self.import_stack.pop();
        }
        if found.is_empty() {
            found = self.find_enclosing_macros(module, name);
        }
        found
    }

    /// A macro is in scope in the modules that are declared after it.
    fn find_enclosing_macros(&mut self, mut module: usize, name: &str) -> Vec<usize> {
        let mut macros = Vec::new();
        while module != ROOT {
            module = self.index.items[module].module;
            let named = self.index.find_named(module, name);
            macros.extend(named.filter(|&item| matches!(self.index.items[item].kind, Kind::Macro)));
        }
        self.traversed.extend(&macros);
        macros
    }
}
