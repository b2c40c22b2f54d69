//! Validates the functions of a pattern file.

use foldhash::HashSet;
use tosa_dialect::{Diagnostic, Module, Op, OpId, Traits, Value};

use super::matcher::get_compared_operands;

/// Functions whose bodies are subgraphs to match. An argument matches any value of its type, and
/// `?` matches any size.
#[derive(Clone, Debug)]
pub struct SubgraphPatterns {
    pub(crate) module: Module,
    pub(crate) patterns: Vec<Pattern>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Pattern {
    pub function: OpId,
    /// The root of the pattern: all other ops are its transitive producers.
    pub last: OpId,
}

impl SubgraphPatterns {
    /// Creates a pattern from each function of a verified `module`. Fails if there is no function,
    /// or if one is not a valid pattern.
    pub fn new(module: Module) -> Result<Self, Diagnostic> {
        let patterns: Vec<_> = module.functions().map(Pattern::new).collect::<Result<_, _>>()?;
        match patterns.is_empty() {
            true => Err(module.root().error("has no function to serve as a pattern")),
            false => Ok(Self { module, patterns }),
        }
    }
}

impl Pattern {
    fn new(function: Op<'_>) -> Result<Self, Diagnostic> {
        let body = function.blocks().next();
        let Some((body, results)) = body.and_then(|body| Some((body, body.terminator()?))) else {
            return Err(function.error("needs a body to be a pattern"));
        };
        if let Some(op) = body.ops().find(|op| !op.has_traits(Traits::PURE)) {
            return Err(op.error("cannot be in a pattern: it has regions or side effects"));
        }
        let is_computed =
            |value: Value<'_>| value.producer().is_some_and(|op| op.operand_count() > 0);
        let returned: HashSet<_> = results.operand_ids().collect();
        let last = body.ops_reversed().find(|op| op.result_ids().any(|id| returned.contains(&id)));
        let Some(last) = last.filter(|_| results.operands().all(is_computed)) else {
            return Err(results.error("of a pattern must return values that its ops compute"));
        };

        let mut reached: HashSet<_> = last.result_ids().collect();
        for op in body.ops_reversed() {
            if op.result_ids().any(|result| reached.contains(&result)) {
                reached.extend(op.result_ids().chain(get_compared_operands(op).map(Value::id)));
            }
        }
        if body.arguments().chain(results.operands()).any(|value| !reached.contains(&value.id())) {
            return Err(function.error(
                "is not a valid pattern: each argument and result must be connected to one root op",
            ));
        }
        Ok(Self { function: function.id(), last: last.id() })
    }
}
