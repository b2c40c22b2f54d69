//! Whole programs that combine all the rules, with shared values and several results.

use crate::check::{Tolerance, check_results, check_strict_results, get_seeds};
use crate::graph::{Data, Graph, Rule, Value, get_default_data};
use crate::rules::layers::{LayerKind, add_layer_with_epilogue};
use crate::rules::operands::convert_shape;
use crate::rules::selection::apply_random_rules;
use crate::rules::{
    activations, attention, control_flow, exact, layers, movement, row_updates, tosa_1_1, views,
};
use tosa_opt::ElementType::{self, Bf16, F16, F32, I8, I16, I48};

const WIDE_CHANNEL_COUNTS: &[usize] = &[7, 64, 128, 192, 255, 256, 300, 512, 769, 1024, 1601];

fn project_channels(graph: &mut Graph, x: &Value) -> Value {
    let projected = add_layer_with_epilogue(graph, x, LayerKind::Convolution);
    convert_shape(graph, projected.as_ref().unwrap_or(x), &x.shape)
}

fn list_layer_rules() -> Vec<(Rule, f64)> {
    vec![
        (|graph, x| add_layer_with_epilogue(graph, x, LayerKind::Convolution), 5.0),
        (|graph, x| add_layer_with_epilogue(graph, x, LayerKind::Depthwise), 2.0),
        (|graph, x| add_layer_with_epilogue(graph, x, LayerKind::Transposed), 0.7),
        (|graph, x| add_layer_with_epilogue(graph, x, LayerKind::MaxPool), 1.0),
        (|graph, x| add_layer_with_epilogue(graph, x, LayerKind::AveragePool), 1.0),
        (layers::add_conv3d, 0.4),
        (layers::add_matmul, 1.5),
    ]
}

/// The rules for rank-4 values of one element type.
fn list_network_rules(is_large: bool) -> Vec<(Rule, f64)> {
    let mut rules: Vec<(Rule, f64)> = vec![
        (layers::add_inverted_block, if is_large { 12.0 } else { 1.5 }),
        (attention::add_attention, if is_large { 1.5 } else { 0.5 }),
        (|graph, x| Some(activations::add_binary(graph, x)), 3.0),
        (|graph, x| Some(activations::add_unary(graph, x)), 2.0),
        (|graph, x| Some(activations::add_reduction(graph, x, project_channels)), 2.0),
        (movement::concat_activations, 3.0),
        (movement::add_movement, 3.5),
        (movement::rearrange_image, 1.3),
        (layers::add_channels_first_movement, 0.7),
        (movement::index_rows, 0.7),
        (movement::add_resize, 0.8),
        (views::add_aliased_view, 5.0),
        (views::add_interpolation, 0.7),
        (control_flow::add_variable_access, 0.5),
        (|graph, x| (!graph.config.is_large).then(|| row_updates::update_variable(graph, x))?, 0.5),
        (control_flow::add_branch_or_loop, 0.7),
    ];
    rules.extend(list_layer_rules());
    rules
}

fn list_exact_rules() -> Vec<(Rule, f64)> {
    vec![
        (|graph, x| Some(exact::add_exact_op(graph, x, &x.shape)), 11.0),
        (exact::add_exact_reduction, 2.0),
        (exact::add_exact_movement, 6.0),
        (exact::add_scalar_features, 0.2),
        (exact::add_exact_matmul, 1.0),
        (tosa_1_1::add_argmin, 0.3),
        (tosa_1_1::add_row_gather, 0.4),
        (tosa_1_1::add_block_rounding, 0.5),
    ]
}

/// Applies up to `max_rule_count` of `rules` to `input`, and checks each unused value and some
/// others.
fn check_program(
    mut graph: Graph,
    input: Value,
    mut rules: Vec<(Rule, f64)>,
    max_rule_count: usize,
    tolerance: Tolerance,
) {
    // Each program favors a few rules, which makes their interactions more frequent.
    rules.iter_mut().for_each(|(_, weight)| *weight *= graph.choose(&[0.1, 1.0, 1.0, 4.0]));
    (graph.config.rules, graph.scope.values) = (rules, vec![input]);
    graph.config.has_extreme_scales = graph.sample_bool(0.15);
    let rule_count = graph.random.usize(2..=max_rule_count);
    apply_random_rules(&mut graph, rule_count);

    let mut results = graph.scope.values.clone();
    let last = results.pop().unwrap();
    results.retain(|value| !graph.is_used(value) || graph.sample_bool(0.08));
    results.push(last);
    graph.intermediates.retain(|value| value.element != I48);
    if !graph.intermediates.is_empty() && graph.sample_bool(0.3) {
        results.push(graph.choose(&graph.intermediates.clone()));
    }
    if graph.sample_bool(0.1) {
        results.push(graph.choose(&results));
    }
    check_results(&graph, &Vec::from_iter(&results), tolerance);
    if !graph.config.is_large {
        check_strict_results(&graph, &Vec::from_iter(&results), tolerance);
    }
}

#[derive(Clone, Copy, PartialEq)]
enum NetworkKind {
    Small,
    /// Small, with infinities or NaNs in the input.
    NonFinite,
    /// Many channels and few pixels.
    Wide,
    /// Tensors that exceed the cache.
    Large,
}

fn check_network(seed: u64, elements: &[ElementType], kind: NetworkKind) {
    let mut graph = Graph::new(seed);
    let (element, batch) = (graph.choose(elements), graph.choose(&[1, 1, 1, 2, 3]));
    let (max_elements, max_macs, [height, width]) = match kind {
        NetworkKind::Small | NetworkKind::NonFinite => {
            let (height, width) =
                (graph.choose(&[1, 2, 4, 7, 8, 13, 14]), graph.random.usize(1..30));
            (20_000, 1_000_000, [height, graph.choose(&[height, height, 1, width])])
        }
        NetworkKind::Wide => (40_000, 8_000_000, [7, 9].map(|max| graph.random.usize(1..max))),
        NetworkKind::Large => {
            let height = graph.choose(&[3, 20, 57, 96, 129, 300]);
            (1_300_000, 12_000_000, [height, graph.random.usize(6000..20_000) / (batch * height)])
        }
    };
    let config = &mut graph.config;
    (config.max_elements, config.max_macs) = (max_elements, max_macs);
    match kind {
        NetworkKind::Wide => config.channel_counts = WIDE_CHANNEL_COUNTS,
        NetworkKind::Large => (config.is_large, config.channel_counts) = (true, &[1, 2, 3, 5, 8]),
        NetworkKind::Small | NetworkKind::NonFinite => {}
    }
    let shape = [batch, height, width, graph.choose(graph.config.channel_counts)];
    let data = match element {
        _ if element.is_float() => Data::Multiples(-2000, 2000, 0.001),
        I8 if graph.sample_bool(0.1) => Data::OneOf(&[-128.0, 127.0]),
        I16 if graph.sample_bool(0.1) => Data::OneOf(&[-32768.0, 32767.0]),
        _ => get_default_data(element),
    };
    let mut bits = graph.sample_bits(element, shape.iter().product(), data);
    if kind == NetworkKind::NonFinite {
        let value = graph.choose(&[f64::NAN, f64::NAN, f64::INFINITY, f64::NEG_INFINITY]);
        graph.insert_floats(&mut bits, &[value; 2]);
    }
    let input = graph.add_input_bits(element, &shape, &bits);
    let relative = match element {
        F32 => 5e-4,
        F16 => 3e-2,
        Bf16 => 2e-1,
        _ => 0.0,
    };
    let (rules, tolerance) =
        (list_network_rules(graph.config.is_large), Tolerance { relative, min_magnitude: 1.0 });
    let max_rule_count =
        if matches!(kind, NetworkKind::Large | NetworkKind::Wide) { 4 } else { 10 };
    check_program(graph, input, rules, max_rule_count, tolerance);
}

#[test]
fn f32_networks() {
    get_seeds(60).for_each(|seed| check_network(seed, &[F32], NetworkKind::Small));
}

#[test]
fn int8_networks() {
    get_seeds(80).for_each(|seed| check_network(seed, &[I8], NetworkKind::Small));
}

#[test]
fn networks_of_16_bit_types() {
    get_seeds(40).for_each(|seed| check_network(seed, &[I16, F16, Bf16], NetworkKind::Small));
}

#[test]
fn networks_with_non_finite_inputs() {
    // The offset gives other programs than those of `f32_networks`.
    get_seeds(40).for_each(|seed| check_network(seed + (1 << 32), &[F32], NetworkKind::NonFinite));
}

#[test]
fn wide_networks() {
    get_seeds(8).for_each(|seed| check_network(seed, &[F32, I8], NetworkKind::Wide));
}

#[test]
fn large_networks() {
    get_seeds(4).for_each(|seed| check_network(seed, &[F32, I8], NetworkKind::Large));
}

/// The taps of a window over such a view may share an address.
#[test]
fn layers_on_aliased_views() {
    for seed in get_seeds(80) {
        let mut graph = Graph::new(seed);
        graph.config.rules = list_layer_rules();
        (graph.config.channel_counts, graph.config.max_macs) = (&[1, 1, 2, 3, 5, 16], 100_000);
        let element = graph.choose(&[I8, I8, I8, F32]);
        let x = layers::add_image_input(&mut graph, element, 2, get_default_data(element));
        // An int8 input is copied to change its encoding, whereas a layer's result is viewed directly.
        let kind = graph.choose(&[LayerKind::MaxPool, LayerKind::MaxPool, LayerKind::Convolution]);
        let x = layers::add_layer(&mut graph, &x, kind);
        let x = activations::requantize(&mut graph, x);
        let mut results =
            Vec::from_iter((0..4).flat_map(|_| views::add_aliased_view(&mut graph, &x)));
        results.push(x);
        check_results(
            &graph,
            &Vec::from_iter(&results),
            Tolerance { relative: 1e-5, min_magnitude: 1.0 },
        );
    }
}

#[test]
fn exact_programs_of_mixed_types() {
    for seed in get_seeds(100) {
        let mut graph = Graph::new(seed);
        graph.config.max_elements = graph.choose(&[300, 5000, 5000, 50_000]);
        let (element, shape) = (graph.choose(&exact::ELEMENT_TYPES), graph.sample_shape());
        let data = graph.choose(&[Data::SpecialValues, Data::Multiples(-4, 4, 1.0)]);
        let input = graph.add_input(element, &shape, data);
        check_program(graph, input, list_exact_rules(), 25, 0.0.into());
    }
}
