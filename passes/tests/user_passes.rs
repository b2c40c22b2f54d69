//! Users can register passes and apply their own rewrite patterns.

use tosa_dialect::{Builder, Diagnostic, InPlace, Module, Op, OpId, OpKind, Type, verify};
use tosa_passes::{
    Anchor, Convergence, GreedyConfig, OptionDef, OptionKind, PassDef, PassRegistry, PatternResult,
    Pipeline, RewritePattern, apply_patterns_greedily,
};

/// Builds `@main`, which returns `exp(x)`.
fn build_module() -> Module {
    let mut module = Module::new();
    let mut builder = Builder::new(&mut module, "main");
    let input = builder.input(Type::tensor(&[2], Type::F32));
    let result = builder.exp(input).unwrap();
    builder.finish(&[result]).unwrap();
    module
}

fn list_op_kinds(module: &Module) -> Vec<OpKind> {
    module.function("main").unwrap().body(0).ops().map(Op::kind).collect()
}

/// Returns a pattern that replaces each unary op of kind `from` with one of kind `to`.
fn make_pattern(from: OpKind, to: OpKind) -> impl RewritePattern {
    move |builder: &mut Builder<'_, InPlace>, op: OpId| {
        let mut new = builder.module().op(op).to_new_op();
        let is_match = std::mem::replace(&mut new.kind, to) == from;
        is_match.then(|| builder.insert(new)).transpose()
    }
}

fn apply(module: &mut Module, patterns: &[&dyn RewritePattern]) -> Result<Convergence, Diagnostic> {
    apply_patterns_greedily(module, module.root().id(), patterns, GreedyConfig::default())
}

static REPLACE_EXP: PassDef = PassDef {
    flag: "replace-exp",
    display_name: "ReplaceExp",
    summary: "Replace exp",
    anchor: Anchor::Function,
    options: &[OptionDef::new("with", OptionKind::Choice(&["sin", "cos"]), "The new op")],
    run: |module, _, options| {
        let kind = if options.text("with") == Some("cos") { OpKind::Cos } else { OpKind::Sin };
        apply(module, &[&make_pattern(OpKind::Exp, kind)])?;
        Ok(())
    },
};

#[test]
fn a_registered_pass_runs_by_name() -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let mut registry = PassRegistry::default();
    registry.register(&REPLACE_EXP)?;
    let mut from_flag = Pipeline::new(&registry);
    from_flag.push("replace-exp", "with=cos")?;
    let parse = |text| Pipeline::parse(&registry, text);
    for (pipeline, expected) in [
        (from_flag, OpKind::Cos),
        (parse("builtin.module(func.func(replace-exp{with=sin}, cse))")?, OpKind::Sin),
        (parse("builtin.module(inline{default-pipeline=replace-exp})")?, OpKind::Sin),
    ] {
        let mut module = build_module();
        pipeline.run(&mut module)?;
        assert_eq!(list_op_kinds(&module), [expected, OpKind::Return]);
    }
    let error = Pipeline::default().push("replace-exp", "").unwrap_err();
    assert!(error.to_string().starts_with("unknown pass 'replace-exp'"), "{error}");
    Ok(())
}

#[test]
fn the_registry_rejects_duplicate_and_malformed_names() {
    static DUPLICATE: PassDef = PassDef { flag: "cse", ..REPLACE_EXP };
    static MALFORMED: PassDef = PassDef { flag: "--my pass", ..REPLACE_EXP };
    let mut registry = PassRegistry::default();
    let mut get_message = |pass| registry.register(pass).unwrap_err().to_string();
    assert_eq!(get_message(&DUPLICATE), "pass 'cse' is already registered");
    assert!(get_message(&MALFORMED).starts_with("pass name '--my pass' must match"));
}

#[test]
fn a_pipeline_verifies_its_input_and_each_result() {
    static ERASE_EXP: PassDef = PassDef {
        run: |module, function, _| {
            module.erase(module.op(function).body(0).first().unwrap().id());
            Ok(())
        },
        ..REPLACE_EXP
    };
    let (mut registry, mut module) = (PassRegistry::default(), build_module());
    registry.register(&ERASE_EXP).unwrap();
    let pipeline = Pipeline::parse(&registry, "builtin.module(func.func(replace-exp))").unwrap();
    let errors = pipeline.run(&mut module).unwrap_err();
    assert!(errors[0].message.starts_with("'func.return' op"), "{errors}");
    assert_eq!(Pipeline::default().run(&mut module), Err(errors));
}

#[test]
fn patterns_apply_to_the_ops_that_patterns_insert() {
    let mut module = build_module();
    let patterns: [&dyn RewritePattern; 2] =
        [&make_pattern(OpKind::Sin, OpKind::Cos), &make_pattern(OpKind::Exp, OpKind::Sin)];
    assert_eq!(apply(&mut module, &patterns), Ok(Convergence::Converged));
    assert_eq!(list_op_kinds(&module), [OpKind::Cos, OpKind::Return]);
}

#[test]
fn the_limits_stop_a_pattern_that_matches_its_own_output() {
    let (mut module, pattern) = (build_module(), make_pattern(OpKind::Exp, OpKind::Exp));
    let (root, config) =
        (module.root().id(), GreedyConfig { max_rewrites: 5, ..GreedyConfig::default() });
    let result = apply_patterns_greedily(&mut module, root, &[&pattern], config);
    assert_eq!(result, Ok(Convergence::IterationLimit));
    verify(&module).unwrap();
}

#[test]
fn a_failed_rewrite_is_undone() {
    type Rewrite = fn(&mut Builder<'_, InPlace>, OpId) -> PatternResult;
    let cases: [(Rewrite, Option<&str>); 5] = [
        (|_, _| Ok(None), None),
        (|builder, _| builder.concat(&[], 0).map(|_| None), Some("at least one operand")),
        (|_, _| Ok(Some(vec![])), Some("has 1 results, but a pattern returned 0 values")),
        (
            |builder, op| Ok(Some(builder.module().op(op).result_ids().collect())),
            Some("cannot be replaced by its own result"),
        ),
        (
            |builder, _| Ok(Some(vec![builder.constant([1], &[1_i8])?])),
            Some("has type tensor<2xf32>, but a pattern returned tensor<1xi8>"),
        ),
    ];
    for (rewrite, expected_error) in cases {
        let pattern = |builder: &mut Builder<'_, InPlace>, op: OpId| {
            if builder.module().op(op).kind() != OpKind::Exp {
                return Ok(None);
            }
            builder.abs(builder.module().op(op).operand(0).id())?;
            rewrite(builder, op)
        };
        let mut module = build_module();
        match (apply(&mut module, &[&pattern]), expected_error) {
            (Ok(Convergence::Converged), None) => {}
            (Err(error), Some(expected)) => assert!(error.message.contains(expected), "{error}"),
            unexpected => panic!("{unexpected:?}"),
        }
        assert_eq!(module.to_string(), build_module().to_string());
    }
}
