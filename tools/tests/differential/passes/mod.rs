//! No order of passes changes a program's results, or leaves it invalid.

mod decompositions;
mod scale;

use crate::check::{find_mismatch, get_seeds};
use crate::graph::Graph;
use crate::rules::pass_patterns::{add_pattern, select_recent_value};
use tosa_opt::dialect::{Module, OpKind, verify};
use tosa_opt::parser::{self, Source};
use tosa_opt::passes::Pipeline;
use tosa_opt::{Backend, Model, Options, Tensor};

const PASSES: &[(&str, &str)] = &[
    ("canonicalize", ""),
    ("canonicalize", "top-down=false"),
    ("cse", ""),
    ("inline", ""),
    ("symbol-dce", ""),
    ("tosa-arith-const-to-tosa-const", ""),
    ("tosa-infer-shapes", ""),
    ("tosa-layerwise-constant-fold", ""),
    ("tosa-layerwise-constant-fold", "aggressive-reduce-constant"),
    ("tosa-make-broadcastable", ""),
    ("tosa-optional-decompositions", ""),
    ("tosa-reduce-transposes", ""),
    ("tosa-reduce-transposes", ""),
];

fn parse(text: &str) -> Module {
    let source = Source::new("random.mlir", text);
    let module = parser::parse(&source, &parser::Options::default())
        .unwrap_or_else(|diagnostic| panic!("{}\n{text}", source.render(&diagnostic)));
    verify(&module)
        .unwrap_or_else(|diagnostics| panic!("{}\n{text}", source.render(&diagnostics[0])));
    module
}

fn run_pass(module: &mut Module, flag: &str, options: &str) {
    let mut pipeline = Pipeline::default();
    pipeline.push(flag, options).unwrap();
    // The pipeline verifies only the changed ops, so the whole module is verified too.
    let outcome = pipeline.run(module).and_then(|()| verify(module));
    outcome.unwrap_or_else(|diagnostics| panic!("--{flag}: {}\n{module}", diagnostics[0]));
}

fn count_ops(module: &Module, kind: OpKind) -> usize {
    module.root().walk().filter(|op| op.kind() == kind).count()
}

fn run_module(module: Module, backend: Backend, inputs: &[Tensor]) -> Vec<Tensor> {
    let text = module.to_string();
    Model::new(module, Options { backend, threads: 1, ..Options::default() })
        .and_then(|model| model.session()?.run(inputs))
        .unwrap_or_else(|error| panic!("{error}\n{text}"))
}

#[track_caller]
fn assert_identical(actual: &[Tensor], expected: &[Tensor], context: &str) {
    assert_eq!(actual.len(), expected.len(), "{context}");
    for (actual, expected) in actual.iter().zip(expected) {
        assert_eq!(find_mismatch(actual, expected, None), None, "{context}");
    }
}

fn generate_program(graph: &mut Graph) -> String {
    graph.config.dynamic_probability = graph.choose(&[0.0, 0.0, 0.1, 0.5]);
    (graph.config.arith_probability, graph.config.max_elements) = (0.05, 400);
    let mut results = Vec::new();
    for _ in 0..graph.random.usize(2..14) {
        let x = select_recent_value(graph);
        results = vec![add_pattern(graph, &x)];
    }
    results.extend([(); 2].map(|()| select_recent_value(graph)));
    graph.format_module(&Vec::from_iter(&results))
}

#[test]
fn random_passes_preserve_the_results_of_random_programs() {
    for seed in get_seeds(300) {
        let mut graph = Graph::new(seed);
        let (text, inputs) = (generate_program(&mut graph), graph.inputs.clone());
        let mut module = parse(&text);
        let expected = run_module(module.clone(), Backend::Reference, &inputs);
        let prepared = run_module(module.clone(), Backend::ReferenceKernels, &inputs);
        assert_identical(&prepared, &expected, &format!("as prepared for running:\n{text}"));

        for _ in 0..4 {
            let (flag, options) = graph.choose(PASSES);
            let (before, transposes) = (module.to_string(), count_ops(&module, OpKind::Transpose));
            run_pass(&mut module, flag, options);
            let after = module.to_string();
            let context = format!("seed {seed}, --{flag}={options}:\n{before}\n{after}");
            assert_identical(
                &run_module(parse(&after), Backend::Reference, &inputs),
                &expected,
                &context,
            );
            if flag == "tosa-reduce-transposes" {
                assert!(count_ops(&module, OpKind::Transpose) <= transposes, "{context}");
            }
        }
    }
}
