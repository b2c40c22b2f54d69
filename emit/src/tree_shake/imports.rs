//! Writes `use` declarations that mean the same in every edition.
//!
//! In the 2015 edition their paths start at the crate's root, which is the user's. So each begins
//! with `self`, and each module has the runtime in scope under the name `runtime`.

use crate::syntax::code::{Code, join_with_commas};
use tosa_dialect::sort::sort;

#[derive(Default)]
pub(super) struct Imports(Vec<Import>);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Import {
    module: String,
    /// The attributes, the visibility and `use`.
    prefix: String,
    name: String,
}

impl Imports {
    /// `name` may be `*`, or `name as alias`.
    pub fn add(&mut self, prefix: &str, module: &[String], name: &str) {
        let mut module: Vec<_> = module.iter().map(String::as_str).collect();
        match module.first() {
            Some(&"self" | &"super") => {}
            Some(&"crate") => _ = module.splice(..1, ["self", "runtime"]),
            _ => module.insert(0, "self"),
        }
        self.0.push(Import { module: module.join("::"), prefix: prefix.into(), name: name.into() });
    }

    /// Writes one declaration for each module and prefix.
    pub fn write(mut self, code: &mut Code) {
        sort(&mut self.0);
        self.0.dedup();
        if self.0.iter().any(|import| import.module.split("::").nth(1) == Some("core")) {
            code.add_lines("extern crate core;");
        }
        for imports in self.0.chunk_by(|a, b| (&a.module, &a.prefix) == (&b.module, &b.prefix)) {
            let Import { module, prefix, .. } = &imports[0];
            let (attributes, keyword) = prefix.rsplit_once('\n').unwrap_or(("", prefix));
            let list = join_with_commas(imports.iter().map(|import| &import.name));
            code.add_lines(attributes);
            code.add_wrapped_line(&match imports.len() {
                1 => format!("{keyword} {module}::{list};"),
                _ => format!("{keyword} {module}::{{{list}}};"),
            });
        }
    }
}
