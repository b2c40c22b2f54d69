//! A `tosa-opt` with one more pass, `--expand-tanh`, for a target that has `sigmoid` but no `tanh`.

use std::process::ExitCode;

use tosa_opt::dialect::{Builder, InPlace, OpId, OpKind};
use tosa_opt::passes::{
    Anchor, GreedyConfig, PassDef, PassRegistry, PatternResult, apply_patterns_greedily,
};

/// Rewrites `tanh(x)` to `2 * sigmoid(2 * x) - 1`.
fn expand_tanh(builder: &mut Builder<'_, InPlace>, op: OpId) -> PatternResult {
    let op = builder.module().op(op);
    if op.kind() != OpKind::Tanh {
        return Ok(None);
    }
    let x = op.operand(0).id();
    let one = builder.splat(builder.ty(x).with_shape(&[]), 1.0)?;
    let doubled = builder.add(x, x)?;
    let sigmoid = builder.sigmoid(doubled)?;
    let scaled = builder.add(sigmoid, sigmoid)?;
    Ok(Some(vec![builder.sub(scaled, one)?]))
}

static EXPAND_TANH: PassDef = PassDef {
    flag: "expand-tanh",
    display_name: "ExpandTanh",
    summary: "Compute tanh with sigmoid",
    anchor: Anchor::Function,
    options: &[],
    run: |module, function, _options| {
        apply_patterns_greedily(module, function, &[&expand_tanh], GreedyConfig::default())?;
        Ok(())
    },
};

fn main() -> Result<ExitCode, tosa_opt::Error> {
    let mut registry = PassRegistry::default();
    registry.register(&EXPAND_TANH)?;
    Ok(tosa_opt::opt_main(registry))
}
