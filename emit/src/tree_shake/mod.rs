//! A tree shaker: copies only the reachable items of the runtime's source into a generated file.

mod classify;
mod configuration;
mod imports;
mod index;
mod item;
mod lexer;
mod modules;
mod parse;
mod paths;
mod reachability;
mod resolver;

use crate::syntax::code::Code;
use imports::Imports;
use index::get_runtime_index;
use paths::Path;
use reachability::compute_reachability;
use tosa_exec::InstructionSets;

/// The runtime items that a generated file imports, which are the roots of the reachability analysis.
#[derive(Default)]
pub(crate) struct TreeShaker {
    roots: Vec<Path>,
}

impl TreeShaker {
    /// Imports the items at `paths`, relative to the runtime's root. `keyword` is `use` or `pub use`.
    pub fn import(&mut self, keyword: &str, paths: &[impl AsRef<str>], code: &mut Code) {
        let mut imports = Imports::default();
        for path in paths {
            let path: Path = path.as_ref().split("::").map(str::to_owned).collect();
            let (name, module) = path.split_last().expect("a path has a name");
            imports.add(keyword, &[&["crate".to_owned()], module].concat(), name);
            self.roots.push(path);
        }
        imports.write(code);
    }

    /// Writes every reachable item. The enclosing module must import itself as `runtime`.
    pub fn write(&self, instruction_sets: InstructionSets, code: &mut Code) {
        let index = get_runtime_index(instruction_sets);
        modules::write(index, &compute_reachability(index, &self.roots), code);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use index::Index;
    use std::process::Command;
    use std::sync::LazyLock;

    static RUNTIME: LazyLock<&Index> = LazyLock::new(|| get_runtime_index(InstructionSets::All));

    fn shake_tree(files: &'static [(&str, &str)], root: &str) -> String {
        let (index, mut code) = (Index::new(files, &[]), Code::default());
        let root = root.split("::").map(str::to_owned).collect();
        modules::write(&index, &compute_reachability(&index, [&root]), &mut code);
        code.into_text()
    }

    #[test]
    fn only_reachable_items_are_kept() {
        const FILES: &[(&str, &str)] = &[
            ("lib.rs", "#![no_std]\nmod kernels;\nmod tools;\nmod unreachable;"),
            ("unreachable.rs", "pub fn helper() {}"),
            (
                "tools/mod.rs",
                "pub fn helper() {}\npub fn uncalled() {}\npub trait Twice {}\nimpl Twice for u8 {}",
            ),
            (
                "kernels.rs",
                "use crate::tools::{Twice, helper as help, uncalled};\n\
                 pub struct Used;\n// Why.\nimpl Used { fn run() { help() } }\n\
                 pub struct Unused;\nimpl Twice for Unused { fn run() { uncalled() } }\n\
                 #[cfg(test)]\nimpl Used { fn check() {} }\n\
                 #[cfg(feature = \"to-rust\")]\nimpl Used { fn write_rust() {} }\n\
                 impl_to_rust!(Used);",
            ),
        ];
        let text = shake_tree(FILES, "kernels::Used");
        for kept in
            ["tools::{Twice, helper as help};", "// Why.", "pub fn helper", "impl Twice for u8"]
        {
            assert!(text.contains(kept), "{kept} is not in\n{text}");
        }
        for dropped in ["uncalled", "Unused", "unreachable", "check", "no_std", "_rust"] {
            assert!(!text.contains(dropped), "{dropped} is in\n{text}");
        }
    }

    /// Returns the index and the name of each public struct and enum of the runtime.
    fn iter_public_types() -> impl Iterator<Item = (usize, &'static str)> {
        let definitions = RUNTIME
            .names
            .iter()
            .flat_map(|(name, items)| items.iter().map(move |&item| (item, name.as_str())));
        definitions.filter(|&(item, _)| {
            let item::Item { kind: item::Kind::Definition, text, .. } = &RUNTIME.items[item] else {
                return false;
            };
            let syntax = &parse::parse_module(text).1[0];
            let is_macro_call = syntax.rest.starts_with('!');
            is_macro_call
                || matches!((syntax.visibility, syntax.keyword), ("pub", "struct" | "enum"))
        })
    }

    /// A model imports the types of all its kernels into one scope.
    #[test]
    fn public_type_names_are_unique() {
        let mut modules = std::collections::HashMap::new();
        for (item, name) in iter_public_types() {
            let module = RUNTIME.items[item].module;
            let first_module = *modules.entry(name).or_insert(module);
            assert_eq!(first_module, module, "the runtime has two types named {name}");
        }
        assert!(modules.contains_key("Igemm") && modules.contains_key("AddF32"));
    }

    /// Compiles one copy of the runtime for each reachability mask in `copies`.
    fn assert_compiles(edition: &str, copies: impl IntoIterator<Item = Vec<bool>>) {
        let mut code = Code::default();
        code.add_lines("#![no_std]\n#![allow(dead_code, unused_imports, unused_macros)]");
        for (index, reachable) in copies.into_iter().enumerate() {
            code.add_block(format_args!("mod copy_{index}"), |code| {
                code.add_lines(format_args!("use super::copy_{index} as runtime;"));
                modules::write(&RUNTIME, &reachable, code);
            });
        }
        let directory = tempfile::tempdir().unwrap();
        std::fs::write(directory.path().join("copies.rs"), code.into_text()).unwrap();
        let flags = ["--edition", edition, "--crate-type=lib", "--emit=metadata", "-Dwarnings"];
        let output =
            Command::new("rustc").current_dir(&directory).args(flags).arg("copies.rs").output();
        let output = output.unwrap();
        assert!(output.status.success(), "{edition}: {}", String::from_utf8_lossy(&output.stderr));
    }

    /// Cargo itself compiles the runtime in the 2024 edition.
    #[test]
    fn the_runtime_builds_in_every_edition() {
        for edition in ["2015", "2018", "2021"] {
            assert_compiles(edition, [vec![true; RUNTIME.items.len()]]);
        }
    }

    /// Catches runtime code that the reachability analysis cannot follow.
    #[test]
    fn the_types_of_each_module_compile_alone() {
        let mut roots = std::collections::BTreeMap::<usize, Vec<Path>>::new();
        for (item, name) in iter_public_types() {
            let module = RUNTIME.items[item].module;
            let path = [RUNTIME.get_module_path(module), vec![name.to_owned()]].concat();
            roots.entry(module).or_default().push(path);
        }
        let copies = roots.values().map(|paths| compute_reachability(&RUNTIME, paths));
        assert_compiles("2021", copies);
    }
}
