//! Parses a textual pipeline: `builtin.module(func.func(canonicalize{top-down=true}, cse))`.

use super::error::PipelineError;
use super::pass::{Anchor, PassRegistry};
use super::pipeline::Pipeline;
use super::syntax::{split_enclosed, split_outside_brackets};

const MAX_NESTING: usize = 64;

impl Pipeline {
    /// Parses `text` in the syntax of `--pass-pipeline`, with the passes of `registry`.
    ///
    /// # Errors
    ///
    /// Fails on a syntax error, an unknown pass, an invalid option or a mismatched anchor.
    pub fn parse(registry: &PassRegistry, text: &str) -> Result<Self, PipelineError> {
        let mut pipeline = Self::new(registry);
        let items = split_outside_brackets(text, |c| c == ',')?;
        match (&items[..], split_enclosed(text.trim(), '(', ')')) {
            ([""], _) => {}
            ([_], Some(("builtin.module" | "any", list))) => {
                pipeline.add_list(list, &[Anchor::Module])?
            }
            _ => {
                let message = "a pipeline must be wrapped in its anchor op: 'builtin.module(...)'";
                return Err(PipelineError(message.into()));
            }
        }
        Ok(pipeline)
    }

    /// Parses a comma-separated `list` of passes, for [`Pipeline::run_nested`] on a function.
    pub(crate) fn parse_for_function(
        registry: &PassRegistry,
        list: &str,
    ) -> Result<Self, PipelineError> {
        let mut pipeline = Self::new(registry);
        pipeline.add_list(list, &[Anchor::Function])?;
        Ok(pipeline)
    }

    /// `nesting` is the path from the outermost op, inclusive, to the ops that `list` runs on.
    fn add_list(&mut self, list: &str, nesting: &[Anchor]) -> Result<(), PipelineError> {
        if nesting.len() > MAX_NESTING {
            return Err(PipelineError(format!("pipeline nesting exceeds {MAX_NESTING} levels")));
        }
        for item in split_outside_brackets(list, |c| c == ',')? {
            if let Some((name, inner)) = split_enclosed(item, '(', ')') {
                self.add_list(inner, &[nesting, &[parse_anchor(name)?]].concat())?;
            } else if !item.is_empty() {
                let (flag, options) = split_enclosed(item, '{', '}').unwrap_or((item, ""));
                let def = self.registry.find(flag)?;
                let (expected, actual) = (def.anchor, nesting[nesting.len() - 1]);
                if expected != actual && expected != Anchor::Any && actual != Anchor::Any {
                    let message = format!("'{flag}' runs on {expected}, not on {actual}");
                    return Err(PipelineError(format!("{message}: write '{expected}({flag})'")));
                }
                self.push_nested(def, options, &nesting[1..])?;
            }
        }
        Ok(())
    }
}

fn parse_anchor(name: &str) -> Result<Anchor, PipelineError> {
    let anchors = [Anchor::Function, Anchor::Module, Anchor::Any];
    anchors.into_iter().find(|anchor| anchor.to_string() == name).ok_or_else(|| {
        PipelineError(format!("passes run on builtin.module, func.func or any, not on '{name}'"))
    })
}
