//! Adds branches, loops and accesses to variables.

use super::activations::combine_values;
use super::operands::{convert_shape, select_operand};
use super::selection::{apply_random_rules, select_value};
use crate::graph::{Data, Graph, Value, get_default_data};
use tosa_opt::ElementType::{Bool, I32};

const MAX_CARRIED_ELEMENTS: usize = 60_000;

pub fn add_variable_access(graph: &mut Graph, x: &Value) -> Option<Value> {
    if graph.variables.is_empty() || graph.sample_bool(0.3) {
        (x.count_elements() <= MAX_CARRIED_ELEMENTS).then(|| graph.add_variable(x))?;
    }
    let variable = graph.choose(&graph.variables.clone());
    let result = graph.read_variable(&variable);
    if graph.sample_bool(0.8) {
        let mut update = convert_shape(graph, x, &variable.shape);
        if graph.random.bool() {
            update = combine_values(graph, "add", &update, &result);
        }
        graph.write_variable(&variable, &update);
    }
    Some(result)
}

/// Applies random rules in a region, and returns values with the types of its `arguments`.
fn build_region(graph: &mut Graph, arguments: &[Value]) -> Vec<Value> {
    graph.scope.values.extend_from_slice(arguments);
    let rule_count = graph.random.usize(..4);
    apply_random_rules(graph, rule_count);
    let select_result = |Value { element, shape, .. }: &Value| match graph.random.bool() {
        true => convert_shape(graph, &graph.scope.values.last().unwrap().clone(), shape),
        false => select_operand(graph, *element, shape, get_default_data(*element)),
    };
    arguments.iter().map(select_result).collect()
}

pub fn add_branch_or_loop(graph: &mut Graph, x: &Value) -> Option<Value> {
    if graph.scope.depth > 1 || graph.config.is_large || x.count_elements() > MAX_CARRIED_ELEMENTS {
        return None;
    }
    let mut carried = vec![x.clone()];
    for _ in 0..graph.random.usize(..3) {
        carried.push(match graph.random.bool() {
            true => select_operand(graph, x.element, &x.shape, get_default_data(x.element)),
            false => select_value(graph),
        });
    }
    let mut results = if graph.sample_bool(0.4) {
        let condition = graph.add_input(Bool, &[], Data::SpecialValues);
        graph.add_control_flow(Some(&condition), &carried, [&build_region, &build_region])
    } else {
        let limit = graph.add_input(I32, &[], Data::OneOf(&[0.0, 1.0, 2.0, 3.0, 3.0]));
        carried.insert(0, graph.add_constant_bits(I32, &[], &[0]));
        let build_condition = |graph: &mut Graph, arguments: &[Value]| {
            vec![graph.add_elementwise_as("greater", &[&limit, &arguments[0]], "", Bool)]
        };
        let build_body = |graph: &mut Graph, arguments: &[Value]| {
            let one = graph.add_scalar_like(&arguments[0], 1.0);
            let counter = graph.add_binary("add", &arguments[0], &one);
            [vec![counter], build_region(graph, &arguments[1..])].concat()
        };
        graph.add_control_flow(None, &carried, [&build_condition, &build_body]).split_off(1)
    };
    graph.scope.values.extend(results.split_off(1));
    results.pop()
}
