//! Updates of variables, loop-carried values and fed-back inputs, whose copies the planner removes.

use crate::check::{check_results, create_session, get_seeds, list_configurations};
use crate::graph::{Data, Graph, Value, get_default_data};
use crate::rules::operands::{convert_shape, select_operand};
use crate::rules::selection::apply_random_rules;
use crate::rules::{control_flow, movement, row_updates};
use tosa_opt::ElementType::{F32, I8, I16, I32, I64};
use tosa_opt::{Backend, Input, Options};

/// Returns a graph whose rules are exact, and its first input.
fn create_graph(seed: u64) -> (Graph, Value) {
    let mut graph = Graph::new(seed);
    graph.config.max_elements = 20_000;
    graph.config.rules = vec![
        (|graph, x| Some(row_updates::update_rows(graph, x)), 4.0),
        (row_updates::update_variable, 3.0),
        (row_updates::move_rows, 1.0),
        (control_flow::add_branch_or_loop, 3.0),
        (movement::add_movement, 1.0),
        (
            |graph, x| {
                let other = select_operand(graph, x.element, &x.shape, get_default_data(x.element));
                Some(graph.add_binary("maximum", x, &other))
            },
            2.0,
        ),
    ];
    let element = graph.choose(&[F32, F32, I8, I16, I32, I64]);
    let shape = [[1, 1, 3], [2, 9, 70], [1, 20, 64]].map(|sizes| graph.choose(&sizes));
    let input = graph.add_input(element, &shape, get_default_data(element));
    graph.scope.values.push(input.clone());
    (graph, input)
}

#[test]
fn variables_and_regions() {
    let mut labels = Vec::new();
    for seed in get_seeds(150) {
        let (mut graph, _) = create_graph(seed);
        let rule_count = graph.random.usize(1..7);
        apply_random_rules(&mut graph, rule_count);
        let mut results = graph.scope.values.clone();
        let last = results.pop().unwrap();
        results.retain(|_| graph.sample_bool(0.15));
        results.push(last);
        results
            .extend(graph.variables.clone().iter().map(|variable| graph.read_variable(variable)));
        labels.extend(check_results(&graph, &Vec::from_iter(&results), 0.0));
    }
    let count = |label| labels.iter().filter(|other| *other == label).count();
    assert!(count("scatter") > 50 && count("select") > 50, "{labels:?}");
}

#[test]
fn large_gathers() {
    for seed in get_seeds(4) {
        let mut graph = Graph::new(seed);
        let (row_length, count) = graph.choose(&[(1, 20_000), (50, 700)]);
        let values = graph.add_input(F32, &[3, 40, row_length], get_default_data(F32));
        let indices = graph.add_input(I32, &[3, count], Data::Multiples(0, 39, 1.0));
        let result = graph.add_op("gather", &[&values, &indices], "", F32, &[3, count, row_length]);
        check_results(&graph, &[&result], 0.0);
    }
}

/// Compares feedback with a caller who copies the outputs to the inputs.
#[test]
fn fed_back_inputs() {
    for seed in get_seeds(60) {
        let (mut graph, first) = create_graph(seed);
        let second = graph.add_input(first.element, &first.shape, get_default_data(first.element));
        graph.scope.values.push(second);
        let rule_count = graph.random.usize(..5);
        apply_random_rules(&mut graph, rule_count);
        let mut results = [(); 3].map(|()| graph.choose(&graph.scope.values.clone()));
        results[0] = graph.scope.values.last().unwrap().clone();
        let results = results.map(|result| convert_shape(&mut graph, &result, &first.shape));
        let text = graph.format_module(&results.each_ref());

        let options = Options { backend: Backend::Reference, threads: 1, ..Options::default() };
        let (mut reference, mut inputs) = (create_session(&text, options), graph.inputs.clone());
        let expected = [(); 3].map(|()| {
            let outputs = reference.run(&inputs).unwrap();
            inputs[..2].clone_from_slice(&[outputs[1].clone(), outputs[0].clone()]);
            outputs
        });
        for options in list_configurations() {
            let mut session =
                create_session(&text, options.with_feedback(0, 1).with_feedback(1, 0));
            for (step, expected) in expected.iter().enumerate() {
                let inputs = graph.inputs.iter().enumerate().skip(if step == 0 { 0 } else { 2 });
                let inputs = Vec::from_iter(
                    inputs.map(|(index, input)| Input::from_view(index, input.view())),
                );
                let outputs = session.run_borrowed(&inputs).unwrap();
                for ((name, actual), expected) in outputs.iter().zip(expected) {
                    assert!(
                        actual.bytes == expected.bytes(),
                        "{name} differs in inference {step}:\n{text}"
                    );
                }
            }
        }
    }
}
