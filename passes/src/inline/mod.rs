//! `--inline`: replaces calls by the bodies of their functions.

mod calls;
mod inline_all;

use foldhash::HashMap;
use tosa_dialect::{Diagnostic, Module, Name, Op, OpId, OpKind, SymbolTable};

pub use inline_all::inline_all;

use self::calls::{BodySize, MAX_COPIED_OPS, find_calls, replace_call, sort_callees_first};
use crate::manager::{Anchor, OptionDef, OptionKind, PassDef, PassOptions, PassResult, Pipeline};
use crate::symbol_dce::erase_unreachable;

pub(crate) static PASS: PassDef = PassDef {
    flag: "inline",
    display_name: "Inliner",
    summary: "Replace calls by the bodies of their functions",
    anchor: Anchor::Module,
    options: &[
        OptionDef::new(
            "default-pipeline",
            OptionKind::Text,
            "Passes for each function [canonicalize]",
        ),
        OptionDef::new(
            "inlining-threshold",
            OptionKind::Int,
            "Keep a call whose function has more than this percentage of the caller's ops",
        ),
        OptionDef::new(
            "max-iterations",
            OptionKind::Int,
            "No effect: one iteration inlines every call",
        ),
        OptionDef::new("op-pipelines", OptionKind::Text, "As default-pipeline: func.func(PASSES)"),
    ],
    run,
};

/// The options of [`inline`].
#[derive(Clone, Debug, Default)]
pub struct InlineOptions {
    /// The largest callee, as a percentage of its caller's ops.
    pub threshold: Option<usize>,
    /// The passes that run on each function, before and after its calls are inlined.
    pub pipeline: Pipeline,
}

fn run(module: &mut Module, root: OpId, options: &PassOptions) -> PassResult {
    let nested = options.text("op-pipelines").and_then(|text| text.strip_prefix("func.func("));
    let passes =
        nested.and_then(|text| text.strip_suffix(')')).or(options.text("default-pipeline"));
    let pipeline =
        Pipeline::parse_for_function(&options.registry, passes.unwrap_or("canonicalize"))
            .map_err(|error| Diagnostic::new(error.to_string()))?;
    let threshold = options.int("inlining-threshold").and_then(|percent| percent.try_into().ok());
    inline(module, root, &InlineOptions { threshold, pipeline })?;
    erase_unreachable(module, root, |op| op.is_defined_function());
    Ok(())
}

/// Replaces the calls within the module `root`, callees first, and erases no function.
///
/// A call is kept if it or its callee is marked `no_inline`, or if the callee is a declaration, is
/// recursive or contains unregistered ops. Only `options.pipeline` can fail.
pub fn inline(module: &mut Module, root: OpId, options: &InlineOptions) -> PassResult {
    let symbols = SymbolTable::new(module);
    // The size of each processed function that may be inlined.
    let mut sizes: HashMap<OpId, BodySize> = HashMap::default();
    let mut op_budget = MAX_COPIED_OPS;
    for (function, is_recursive) in sort_callees_first(module.op(root), &symbols) {
        options.pipeline.run_nested(module, function)?;
        let caller_size = || BodySize::measure(module.op(function)).ops;
        let limit = options.threshold.map(|percent| percent.saturating_mul(caller_size()) / 100);
        let mut inlined = Vec::new();
        for (call, callee) in find_calls(module.op(function), &symbols) {
            if let Some(size) = sizes.get(&callee.id()).filter(|_| !has_no_inline(call))
                && size.ops <= op_budget.min(limit.unwrap_or(usize::MAX))
                && size.fits_at(call)
            {
                op_budget -= size.ops;
                inlined.push((call.id(), callee.id()));
            }
        }
        for &(call, callee) in &inlined {
            replace_call(module, call, callee);
        }
        if !inlined.is_empty() {
            options.pipeline.run_nested(module, function)?;
        }
        let function = module.op(function);
        if !is_recursive && function.calls().next().is_some() && can_copy(function) {
            sizes.insert(function.id(), BodySize::measure(function));
        }
    }
    Ok(())
}

fn has_no_inline(op: Op<'_>) -> bool {
    op.attr(Name::NoInline).is_some()
}

fn can_copy(function: Op<'_>) -> bool {
    !has_no_inline(function) && function.walk().all(|op| op.kind() != OpKind::Unregistered)
}
