//! Finds the runtime items that are transitively reachable from a set of root paths.

use super::index::{Index, ROOT};
use super::item::Kind;
use super::paths::Path;
use super::resolver::{Resolver, resolve};

/// Returns for each item whether it is reachable. The paths in `roots` start at the crate root.
pub(super) fn compute_reachability<'a>(
    index: &Index,
    roots: impl IntoIterator<Item = &'a Path>,
) -> Vec<bool> {
    let all_false = vec![false; index.items.len()];
    let mut analysis =
        Analysis { index, reachable: all_false.clone(), active: all_false, worklist: Vec::new() };
    roots.into_iter().for_each(|path| analysis.mark_reference(ROOT, path));

    let mut impls = Vec::new();
    for (id, item) in index.items.iter().enumerate() {
        if let Kind::Impl { header } = &item.kind {
            let header_items = header.iter().flat_map(|path| resolve(index, item.module, path));
            impls.push((id, header_items.collect::<Vec<_>>()));
        }
    }
    while !analysis.worklist.is_empty() {
        while let Some(item) = analysis.worklist.pop() {
            analysis.visit(item);
        }
        for (id, header_items) in &impls {
            let is_candidate = !header_items.is_empty() || analysis.active[index.items[*id].module];
            if is_candidate && header_items.iter().all(|&item| analysis.reachable[item]) {
                analysis.mark_reachable(*id);
            }
        }
    }
    analysis.reachable
}

struct Analysis<'a> {
    index: &'a Index,
    reachable: Vec<bool>,
    /// The modules that contain reachable items other than imports.
    active: Vec<bool>,
    worklist: Vec<usize>,
}

impl Analysis<'_> {
    fn mark_reachable(&mut self, item: usize) {
        if !std::mem::replace(&mut self.reachable[item], true) {
            self.worklist.push(item);
        }
    }

    fn visit(&mut self, id: usize) {
        let item = &self.index.items[id];
        self.mark_reachable(item.module);
        match &item.kind {
            Kind::Module { .. } => {}
            Kind::Import { path, .. } | Kind::Glob { path, .. } => {
                _ = self.mark_path(item.module, path)
            }
            _ => {
                self.activate_module(item.module);
                item.get_paths().iter().for_each(|path| self.mark_reference(item.module, path));
            }
        }
    }

    /// Marks the items that `path` resolves to, and the imports and modules that it traverses.
    fn mark_path(&mut self, module: usize, path: &[String]) -> Vec<usize> {
        let mut resolver = Resolver::new(self.index);
        let targets = resolver.resolve(module, path);
        resolver.traversed.into_iter().for_each(|item| self.mark_reachable(item));
        targets
    }

    fn mark_reference(&mut self, module: usize, path: &[String]) {
        let index = self.index;
        for target in self.mark_path(module, path) {
            // A macro's names resolve at its call site.
            if matches!(index.items[target].kind, Kind::Macro) {
                index.items[target]
                    .get_paths()
                    .iter()
                    .for_each(|path| _ = self.mark_path(module, path));
            }
        }
    }

    /// Marks the items that code in `module` can use implicitly, such as the trait of a method call.
    fn activate_module(&mut self, module: usize) {
        if std::mem::replace(&mut self.active[module], true) {
            return;
        }
        let index = self.index;
        for &item in index.children(module) {
            match &index.items[item].kind {
                Kind::Trait | Kind::Other => self.mark_reachable(item),
                Kind::Import { path, private: true, .. } => {
                    let targets = resolve(index, module, path);
                    if targets.iter().all(|&target| matches!(index.items[target].kind, Kind::Trait))
                    {
                        self.mark_reachable(item);
                    }
                }
                Kind::Glob { path, private: true } => {
                    self.mark_reachable(item);
                    self.mark_path(module, path)
                        .into_iter()
                        .for_each(|target| self.activate_module(target));
                }
                _ => {}
            }
        }
    }
}
