//! Strict runs: range analysis omits no check that can fail, and a check fails at the right element.

use crate::check::{check_strict_results, create_session, get_seeds};
use crate::graph::{Data, Graph, Value, get_default_data};
use crate::rules::activations::requantize;
use crate::rules::exact::{add_exact_movement, add_exact_op};
use crate::rules::layers::{self, LayerKind};
use crate::rules::movement::add_resize;
use tosa_opt::ElementType::{self, I8, I16, I32, I48, I64};
use tosa_opt::{Backend, Error, ErrorKind, Options, Tensor};

/// Returns the elements of the integer `value` in a run that is not strict, unless that fails.
fn compute_elements(graph: &Graph, value: &Value) -> Option<Vec<i64>> {
    let options = Options { backend: Backend::Reference, threads: 1, ..Options::default() };
    let results =
        create_session(&graph.format_module(&[value]), options).run(&graph.inputs).ok()?;
    let view = results[0].view();
    Some((0..view.count()).map(|index| view.get(index)).collect())
}

/// Returns the op and the row-major element of `error`, for a result of this `shape`.
fn locate_violation<'e>(error: &'e Error, shape: &[usize]) -> (&'e str, usize) {
    let ErrorKind::Fault { op, element_index, .. } = error.kind() else { panic!("{error}") };
    (op, element_index.iter().zip(shape).fold(0, |offset, (index, size)| offset * size + index))
}

/// Adds to `value` a constant that takes its maximum or minimum exactly to the limit of `i64`, or 1 past it.
/// The planner keeps the check only if its range of `value` contains that extreme. Returns true if no other
/// op fails.
fn check_range(graph: &mut Graph, value: &Value) -> bool {
    let value = graph.cast(value, I64);
    let Some(elements) = compute_elements(graph, &value) else { return false };
    if check_strict_results(graph, &[&value], 0.0).is_some() {
        return false;
    }
    let (extreme, limit, name) = match graph.random.bool() {
        true => (*elements.iter().max().unwrap(), i64::MAX, "add"),
        false => (*elements.iter().min().unwrap(), i64::MIN, "sub"),
    };
    let excess = i128::from(graph.sample_bool(0.8));
    let distance = (i128::from(limit) - i128::from(extreme)).abs() + excess;
    let (mut sum, shape) = (value.clone(), vec![1; value.shape.len()]);
    for part in [distance / 3, distance / 3, distance - distance / 3 * 2] {
        let part = graph.add_constant_bits(I64, &shape, &[part as u64]);
        sum = graph.add_elementwise(name, &[&sum, &part], "");
    }
    let error = check_strict_results(graph, &[&sum], 0.0);
    assert_eq!(error.is_some(), excess == 1, "{error:?}");
    if let Some(error) = error.filter(|_| distance > 3) {
        assert_eq!(elements[locate_violation(&error, &value.shape).1], extreme, "{error}");
    }
    true
}

/// Values at the limits of the type, or of a random narrower range.
fn add_bounded_input(graph: &mut Graph, element: ElementType, shape: &[usize]) -> Value {
    let data = match element {
        I8 => Data::OneOf(&[-128.0, 127.0, 0.0]),
        _ => Data::OneOf(&[-32768.0, 32767.0, 0.0]),
    };
    let input = graph.add_input(if element == I8 { I8 } else { I16 }, shape, data);
    let (min, max) = (graph.random.i64(-100..50), graph.random.i64(50..120));
    let bounded = if graph.random.bool() { graph.clamp(&input, min, max, "") } else { input };
    graph.cast(&bounded, element)
}

#[test]
fn ranges_of_elementwise_ops_contain_their_values() {
    let check_seed = |seed| {
        let mut graph = Graph::new(seed);
        graph.config.max_elements = 2000;
        let (element, shape) =
            (graph.choose(&[I8, I16, I32, I32, I32]), [2, graph.choose(&[3, 40])]);
        graph.scope.values =
            Vec::from_iter((0..3).map(|_| add_bounded_input(&mut graph, element, &shape)));
        let mut x = graph.scope.values[0].clone();
        for _ in 0..graph.random.usize(1..4) {
            let moved =
                graph.sample_bool(0.2).then(|| add_exact_movement(&mut graph, &x)).flatten();
            x = moved.unwrap_or_else(|| add_exact_op(&mut graph, &x, &x.shape));
        }
        check_range(&mut graph, &x)
    };
    let outcomes = Vec::from_iter(get_seeds(200).map(check_seed));
    assert!(2 * outcomes.iter().filter(|&&is_checked| is_checked).count() > outcomes.len());
}

fn create_layer_graph(seed: u64) -> Graph {
    let mut graph = Graph::new(seed);
    (graph.config.channel_counts, graph.config.max_macs) = (&[1, 1, 2, 3, 5], 20_000);
    graph
}

#[test]
fn ranges_of_layers_contain_their_values() {
    for seed in get_seeds(60) {
        let mut graph = create_layer_graph(seed);
        graph.config.has_extreme_scales = graph.random.bool();
        let element = graph.choose(&[I8, I8, I16]);
        let shape = [1, 4, 5, graph.choose(graph.config.channel_counts)];
        let (x, kind) =
            (add_bounded_input(&mut graph, element, &shape), graph.choose(&LayerKind::ALL));
        let result = match graph.random.u8(..6) {
            0 => layers::add_matmul(&mut graph, &x),
            1 => add_resize(&mut graph, &x),
            2 | 3 => Some(layers::add_layer(&mut graph, &x, kind)),
            _ => {
                let sums = layers::add_layer(&mut graph, &x, kind);
                Some(requantize(&mut graph, sums))
            }
        };
        check_range(&mut graph, &result.unwrap_or(x));
    }
}

/// The bias is an input, which the test sets so that the largest sum is at the limit, or 1 past it.
#[test]
fn convolutions_fail_at_the_first_overflow() {
    for seed in get_seeds(40) {
        let create_layer = |attempt: u64| {
            let mut graph = create_layer_graph(seed << 16 | attempt);
            let element = graph.choose(&[I8, I16]);
            let shape = [2, 4, 5, graph.choose(graph.config.channel_counts)];
            let x = graph.add_input(element, &shape, get_default_data(element));
            let kind = graph.choose(&LayerKind::ALL[..3]);
            let sums = layers::add_layer(&mut graph, &x, kind);
            matches!(graph.inputs.last()?.spec().element, I32 | I48).then_some((graph, sums))
        };
        let (mut graph, sums) = (0..).find_map(create_layer).unwrap();
        let set_bias = |graph: &mut Graph, bias: i64| {
            let spec = graph.inputs.pop().unwrap().spec().clone();
            let bytes = bias.to_le_bytes()[..spec.element.size()].repeat(spec.count());
            graph.inputs.push(Tensor::from_bytes(spec, &bytes).unwrap());
        };
        set_bias(&mut graph, 0);
        let elements = compute_elements(&graph, &sums).unwrap();
        let (min, max) = sums.element.range();
        let extreme = *elements.iter().max_by_key(|sum| sum.abs()).unwrap();
        let bias = if extreme < 0 { min } else { max } as i64 - extreme;
        set_bias(&mut graph, bias);
        assert!(check_strict_results(&graph, &[&sums], 0.0).is_none());
        if extreme != 0 {
            set_bias(&mut graph, bias + extreme.signum());
            let error = check_strict_results(&graph, &[&sums], 0.0).expect("a sum overflows");
            let expected = elements.iter().position(|&sum| sum == extreme);
            assert_eq!(Some(locate_violation(&error, &sums.shape).1), expected, "{error}");
        }
    }
}
