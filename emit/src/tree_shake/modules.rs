//! Writes the reachable items of the runtime as modules that build in every edition.

use super::imports::Imports;
use super::index::{Index, ROOT};
use super::item::{Item, Kind};
use super::resolver::resolve;
use crate::syntax::code::Code;
use tosa_dialect::sort::sort;

/// Writes the contents of the runtime's root module, which has the name `runtime` in scope.
pub(super) fn write(index: &Index, reachable: &[bool], code: &mut Code) {
    let mut writer = Writer { index, reachable, hoisted_macros: Vec::new() };
    let imported = index.items.iter().flat_map(|item| writer.find_imported_macros(item));
    writer.hoisted_macros = imported.filter(|&item| reachable[item]).collect();
    sort(&mut writer.hoisted_macros);
    writer.hoisted_macros.dedup();
    for &item in &writer.hoisted_macros {
        code.add_paragraph(rewrite_crate_paths(&index.items[item]));
    }
    writer.write_items(ROOT, code);
}

struct Writer<'a> {
    index: &'a Index,
    reachable: &'a [bool],
    /// The 2015 edition cannot import a macro, so imported macros are defined before all modules.
    hoisted_macros: Vec<usize>,
}

impl Writer<'_> {
    fn iter_reachable_children(&self, module: usize) -> impl Iterator<Item = (usize, &Item)> {
        let ids = self.index.children(module).iter().filter(|&&id| self.reachable[id]);
        ids.map(|&id| (id, &self.index.items[id]))
    }

    fn find_imported_macros(&self, item: &Item) -> Vec<usize> {
        let Kind::Import { path, .. } = &item.kind else { return Vec::new() };
        let mut targets = resolve(self.index, item.module, path);
        targets.retain(|&target| matches!(self.index.items[target].kind, Kind::Macro));
        targets
    }

    fn write_items(&self, module: usize, code: &mut Code) {
        self.collect_imports(module).write(code);
        for (id, item) in self.iter_reachable_children(module) {
            match &item.kind {
                Kind::Import { .. } | Kind::Glob { .. } => {}
                Kind::Macro if self.hoisted_macros.contains(&id) => {}
                Kind::Module { name, .. } => {
                    code.add_paragraph(&item.text);
                    code.add_block(format_args!("pub mod {name}"), |code| {
                        code.add_lines("use super::runtime;");
                        self.write_items(id, code);
                    });
                }
                _ => code.add_paragraph(rewrite_crate_paths(item)),
            }
        }
    }

    fn collect_imports(&self, module: usize) -> Imports {
        let mut imports = Imports::default();
        for (_, item) in self.iter_reachable_children(module) {
            match &item.kind {
                Kind::Import { path, alias, .. } if self.find_imported_macros(item).is_empty() => {
                    let (name, parent) = path.split_last().expect("a path has a name");
                    let renamed = alias.as_ref().map(|alias| format!("{name} as {alias}"));
                    imports.add(&item.text, parent, renamed.as_ref().unwrap_or(name));
                }
                Kind::Glob { path, .. } => imports.add(&item.text, path, "*"),
                _ => {}
            }
            // The prelude has these only since the 2021 edition.
            for (method, name) in [("try_from(", "TryFrom"), ("try_into(", "TryInto")] {
                if item.text.contains(method) {
                    imports.add("use", &["core".to_owned(), "convert".to_owned()], name);
                }
            }
        }
        imports
    }
}

fn rewrite_crate_paths(item: &Item) -> String {
    item.clean_text().replace("$crate::", "crate::").replace("crate::", "runtime::")
}
