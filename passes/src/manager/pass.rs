//! The definition of a pass, the options that it receives, and the registry of definitions.

use std::fmt;
use std::sync::Arc;

use tosa_dialect::suggest::did_you_mean;
use tosa_dialect::{Diagnostics, Module, OpId, OpKind};

use super::error::PipelineError;
use super::options::{OptionDef, OptionKind, parse_flag};
use super::syntax::{split_outside_brackets, strip_delimiters};
use super::upstream::is_upstream_pass;
use crate::subgraph::SubgraphPatterns;

/// The result of running a pass or a pipeline.
pub type PassResult = Result<(), Diagnostics>;

/// The kind of op that a pass runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    /// A `func.func`, which may be a declaration.
    Function,
    /// A `builtin.module`.
    Module,
    /// A function or a module.
    Any,
}

impl Anchor {
    pub(super) fn accepts(self, kind: OpKind) -> bool {
        matches!(
            (self, kind),
            (Self::Function | Self::Any, OpKind::Func) | (Self::Module | Self::Any, OpKind::Module)
        )
    }
}

impl fmt::Display for Anchor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Function => OpKind::Func.name(),
            Self::Module => OpKind::Module.name(),
            Self::Any => "any",
        })
    }
}

/// The definition of a pass.
#[derive(Clone, Copy, Debug)]
pub struct PassDef {
    /// The name in pipelines, which is also the command-line flag without its dashes.
    pub flag: &'static str,
    /// The name in IR dumps and timing reports.
    pub display_name: &'static str,
    /// A one-line description for `--help`.
    pub summary: &'static str,
    /// The kind of op that the pass runs on.
    pub anchor: Anchor,
    /// The options that the pass accepts.
    pub options: &'static [OptionDef],
    /// Runs the pass on one op that matches `anchor`.
    pub run: fn(&mut Module, OpId, &PassOptions) -> PassResult,
}

/// The passes that a pipeline can name. [`PassRegistry::default`] contains the built-in passes.
#[derive(Clone, Debug)]
pub struct PassRegistry(Arc<Vec<&'static PassDef>>);

impl PassRegistry {
    pub(crate) fn from_unique(passes: &[&'static PassDef]) -> Self {
        Self(Arc::new(passes.to_vec()))
    }

    /// Adds `pass`. Registering the same definition again has no effect.
    ///
    /// # Errors
    ///
    /// Fails if another pass has the same flag, or if the flag does not match
    /// `[A-Za-z][A-Za-z0-9_-]+`.
    pub fn register(&mut self, pass: &'static PassDef) -> Result<(), PipelineError> {
        let flag = pass.flag;
        let is_valid = flag.len() > 1
            && flag.starts_with(|c: char| c.is_ascii_alphabetic())
            && flag.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
        if !is_valid {
            let message = format!("pass name '{flag}' must match [A-Za-z][A-Za-z0-9_-]+");
            return Err(PipelineError(message));
        }
        let existing = self.iter().find(|other| other.flag == flag);
        match existing {
            Some(existing) if std::ptr::eq(existing, pass) => {}
            Some(_) => return Err(PipelineError(format!("pass '{flag}' is already registered"))),
            None => Arc::make_mut(&mut self.0).push(pass),
        }
        Ok(())
    }

    /// Iterates over the passes in order of registration.
    pub fn iter(&self) -> impl Iterator<Item = &'static PassDef> + Clone {
        self.0.iter().copied()
    }

    /// Returns the pass named `flag`.
    ///
    /// # Errors
    ///
    /// Fails if there is no such pass. The message suggests a similar name.
    pub fn find(&self, flag: &str) -> Result<&'static PassDef, PipelineError> {
        self.iter().find(|pass| pass.flag == flag).ok_or_else(|| {
            PipelineError(if is_upstream_pass(flag) {
                format!("'{flag}' is a pass of mlir-opt that tosa-opt does not have")
            } else {
                let hint = did_you_mean(flag, self.iter().map(|pass| pass.flag));
                format!("unknown pass '{flag}'{hint}")
            })
        })
    }
}

/// The option values of one pass in a pipeline, each validated against its [`OptionDef`].
#[derive(Clone, Debug)]
pub struct PassOptions {
    entries: Vec<(&'static str, String)>,
    /// For passes that run a nested pipeline.
    pub(crate) registry: PassRegistry,
    /// Set by [`Pipeline::load_patterns`](crate::Pipeline::load_patterns).
    pub(crate) patterns: Option<SubgraphPatterns>,
    /// See [`Pipeline::set_strict`](crate::Pipeline::set_strict).
    pub(crate) is_strict: bool,
}

impl PassOptions {
    /// Parses space-separated `name=value` pairs, such as `level=8k profiles=pro_int,pro_fp`.
    pub(super) fn parse(
        registry: &PassRegistry,
        pass: &PassDef,
        text: &str,
    ) -> Result<Self, PipelineError> {
        let from_entries = |entries| Self {
            entries,
            registry: registry.clone(),
            patterns: None,
            is_strict: false,
        };
        if let [OptionDef { name, kind: OptionKind::Path, .. }] = pass.options
            && text.split('=').next() != Some(name)
        {
            return match text {
                "" => Err(PipelineError(format!("'{0}' needs a file: --{0}=FILE", pass.flag))),
                _ => Ok(from_entries(vec![(name, text.into())])),
            };
        }
        if let [OptionDef { name, kind: OptionKind::Choice(words), .. }] = pass.options
            && words.contains(&text)
        {
            return Ok(from_entries(vec![(name, text.into())]));
        }
        let words = split_outside_brackets(strip_delimiters(text), char::is_whitespace)?;
        let options = words.into_iter().filter(|word| !word.is_empty()).map(|word| {
            let (name, value) = word.split_once('=').unwrap_or((word, ""));
            let value = strip_delimiters(value);
            let Some(option) = pass.options.iter().find(|option| option.name == name) else {
                let valid_names: Vec<_> = pass.options.iter().map(|option| option.name).collect();
                let valid_names =
                    if valid_names.is_empty() { "none".into() } else { valid_names.join(", ") };
                return Err(format!(
                    "'{}' has no option '{name}'; valid options: {valid_names}",
                    pass.flag
                ));
            };
            match option.kind.describe_mismatch(value) {
                None => Ok((option.name, value.into())),
                Some(expected) => {
                    Err(format!("'{name}' of '{}' takes {expected}, not '{value}'", pass.flag))
                }
            }
        });
        options.collect::<Result<_, _>>().map(from_entries).map_err(PipelineError)
    }

    /// Sets option `name` to `value`, unless it has a value.
    pub(super) fn set_default(&mut self, name: &'static str, value: &str) {
        self.entries.insert(0, (name, value.into()));
    }

    fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        self.entries.iter().filter(move |(key, _)| *key == name).map(|(_, value)| value.as_str())
    }

    /// Whether the pipeline is [strict](crate::Pipeline::set_strict).
    pub fn is_strict(&self) -> bool {
        self.is_strict
    }

    /// Returns the value of option `name`. If it is repeated, the last value is used.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.values(name).last()
    }

    /// Returns the value of the boolean option `name`, or false if it is absent.
    pub fn flag(&self, name: &str) -> bool {
        self.flag_or(name, false)
    }

    /// Returns the value of the boolean option `name`, or `default` if it is absent.
    pub fn flag_or(&self, name: &str, default: bool) -> bool {
        self.text(name).and_then(parse_flag).unwrap_or(default)
    }

    /// Returns the value of the integer option `name`.
    pub fn int(&self, name: &str) -> Option<i64> {
        self.text(name)?.parse().ok()
    }

    /// Iterates over the items of the comma-separated option `name`.
    pub fn list(&self, name: &str) -> impl Iterator<Item = &str> {
        self.values(name)
            .flat_map(|list| list.split(','))
            .map(strip_delimiters)
            .filter(|item| !item.is_empty())
    }
}

/// Prints the options in the syntax of a textual pipeline: `{name=value ...}`, or nothing.
impl fmt::Display for PassOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, (name, value)) in self.entries.iter().enumerate() {
            write!(f, "{}{name}", if index == 0 { "{" } else { " " })?;
            match value.as_str() {
                "" => {}
                _ if value.contains(char::is_whitespace) => write!(f, "={{{value}}}")?,
                _ => write!(f, "={value}")?,
            }
        }
        f.write_str(if self.entries.is_empty() { "" } else { "}" })
    }
}
