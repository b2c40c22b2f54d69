//! One item of the runtime's source.

use super::paths::{Path, find_paths};
use std::sync::OnceLock;

/// Emitted code omits the invocations of this macro, which expand to nothing there.
pub(super) const EXCLUDED_MACRO: &str = "impl_to_rust!";

pub(super) struct Item {
    /// The index of the parent module.
    pub module: usize,
    pub kind: Kind,
    /// The source text, including leading comments. For a module this is only its attributes, and
    /// for an import the text before its path.
    pub text: String,
    paths: OnceLock<Vec<Path>>,
}

impl Item {
    pub fn new(module: usize, kind: Kind, text: String) -> Self {
        Self { module, kind, text, paths: OnceLock::new() }
    }

    /// Returns the paths that the text references.
    pub fn get_paths(&self) -> &[Path] {
        self.paths.get_or_init(|| find_paths(&self.text))
    }

    /// Returns the text without the blank lines before it, the indentation of an inline module, and the
    /// one-line invocations of [`EXCLUDED_MACRO`] in a macro definition.
    pub fn clean_text(&self) -> String {
        let mut lines = self.text.lines().skip_while(|line| line.trim().is_empty()).peekable();
        let indent = lines.peek().map_or("", |line| &line[..line.len() - line.trim_start().len()]);
        let lines = lines.filter(|line| !line.trim_start().starts_with(EXCLUDED_MACRO));
        lines.map(|line| line.strip_prefix(indent).unwrap_or(line)).collect::<Vec<_>>().join("\n")
    }
}

pub(super) enum Kind {
    Module {
        name: String,
        items: Vec<usize>,
    },
    /// A type, a function or a constant.
    Definition,
    Trait,
    Macro,
    /// One name of a `use`.
    Import {
        path: Path,
        alias: Option<String>,
        private: bool,
    },
    Glob {
        path: Path,
        private: bool,
    },
    /// Reachable if all traits and types in its header are.
    Impl {
        header: Vec<Path>,
    },
    /// Any other item. It is reachable if its module contains reachable code.
    Other,
}
