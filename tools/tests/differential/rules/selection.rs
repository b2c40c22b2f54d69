//! Chooses rules, and the values that they apply to.

use crate::graph::{Graph, Value};

/// Usually the newest value in scope.
pub fn select_value(graph: &mut Graph) -> Value {
    let count = graph.scope.values.len();
    let index = if graph.sample_bool(0.65) { count - 1 } else { graph.random.usize(..count) };
    graph.scope.values[index].clone()
}

pub fn apply_random_rule(graph: &mut Graph, x: &Value) -> Option<Value> {
    let rules = &graph.config.rules;
    let mut position = graph.random.f64() * rules.iter().map(|(_, weight)| weight).sum::<f64>();
    let (rule, _) = *rules.iter().find(|(_, weight)| {
        position -= weight;
        position <= 0.0
    })?;
    rule(graph, x)
}

/// Applies `rule_count` random rules, and adds their results to the scope.
pub fn apply_random_rules(graph: &mut Graph, rule_count: usize) {
    for _ in 0..rule_count {
        let x = select_value(graph);
        let result = apply_random_rule(graph, &x);
        graph.scope.values.extend(result);
    }
}
