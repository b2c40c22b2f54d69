//! `--tosa-outline`: replaces subgraphs with calls to user kernels.

use foldhash::HashMap;
use tosa_dialect::{
    Attr, Diagnostic, InsertionPoint, Module, Name, NewOp, Op, OpId, OpKind, Value, ValueId,
};

use crate::manager::{Anchor, OptionDef, OptionKind, PassDef};
use crate::rewrite::erase_with_dead_producers;
use crate::subgraph::{Match, SubgraphPatterns};

pub(crate) static PASS: PassDef = PassDef {
    flag: "tosa-outline",
    display_name: "TosaOutline",
    summary: "Replace each subgraph that matches a pattern with a call to a user kernel",
    anchor: Anchor::Function,
    options: &[OptionDef::new(
        "patterns",
        OptionKind::Path,
        "A file with one function per pattern",
    )],
    run: |module, function, options| {
        let not_loaded = || Diagnostic::new("the patterns of 'tosa-outline' have not been loaded");
        outline(module, function, options.patterns.as_ref().ok_or_else(not_loaded)?);
        Ok(())
    },
};

/// The `domain_name` of the `tosa.custom` ops that replace matches.
const DOMAIN: &str = "outline";

/// Replaces each subgraph within `root` that matches a pattern with a `tosa.custom` that has the
/// pattern's name, arguments and results. Earlier patterns have priority, and then later ops.
pub fn outline(module: &mut Module, root: OpId, patterns: &SubgraphPatterns) {
    for pattern in &patterns.patterns {
        let (function, last) =
            (patterns.module.op(pattern.function), patterns.module.op(pattern.last));
        let mut positions: HashMap<_, _> = HashMap::default();
        let mut candidates = Vec::new();
        for (position, op) in module.op(root).walk().enumerate() {
            positions.insert(op.id(), position);
            candidates.extend((op.kind() == last.kind()).then(|| op.id()));
        }
        for candidate in candidates.into_iter().rev() {
            if module.contains(candidate)
                && let Some(matched) = Match::find(last, module.op(candidate))
                && let Some(call) =
                    KernelCall::new(function, &matched, module.op(candidate), &positions)
            {
                let position = positions[&candidate];
                positions.insert(call.insert(module, candidate), position);
            }
        }
    }
}

/// The op that replaces a match.
struct KernelCall {
    op: NewOp,
    replaced: Vec<ValueId>,
}

impl KernelCall {
    /// Returns `None` if an op outside the match uses an intermediate value, or uses a result
    /// before the call would define it.
    fn new(
        pattern: Op<'_>,
        matched: &Match,
        last: Op<'_>,
        positions: &HashMap<OpId, usize>,
    ) -> Option<Self> {
        let (module, body) = (last.module(), pattern.body(0));
        let operands: Vec<_> =
            body.arguments().map(|value| matched.value(value)).collect::<Option<_>>()?;
        let replaced: Vec<_> = body
            .terminator()?
            .operands()
            .map(|value| matched.value(value))
            .collect::<Option<_>>()?;
        for op in matched.ops().map(|op| module.op(op)) {
            let is_use_preserved = |value: Value<'_>, user: Op<'_>| {
                matched.ops().any(|op| op == user.id())
                    || (replaced.contains(&value.id())
                        && positions[&user.id()] > positions[&last.id()])
            };
            let is_internal = |value: Value<'_>| {
                !operands.contains(&value.id())
                    && value.users().all(|user| is_use_preserved(value, user))
            };
            if op.parent() != last.parent() || !op.results().all(is_internal) {
                return None;
            }
        }
        let op = NewOp::new(OpKind::Custom)
            .operands(operands)
            .results(replaced.iter().map(|&value| module.value(value).ty()))
            .attr(Name::OperatorName, Attr::string(pattern.symbol_name()?))
            .attr(Name::DomainName, Attr::string(DOMAIN))
            .attr(Name::ImplementationAttrs, Attr::string(""))
            .location(last.location().clone());
        Some(Self { op, replaced })
    }

    fn insert(self, module: &mut Module, last: OpId) -> OpId {
        let call = module.insert(InsertionPoint::After(last), self.op);
        let results = module.op(call).result_ids();
        let producers = self.replaced.iter().filter_map(|&old| module.value(old).producer());
        let producers: Vec<_> = producers.map(Op::id).collect();
        for (old, new) in self.replaced.into_iter().zip(results) {
            module.replace_all_uses(old, new);
        }
        producers.into_iter().for_each(|op| erase_with_dead_producers(module, op));
        call
    }
}
