//! Matches the ops that are together one vector function of an `f32` tensor, such as SiLU.

use super::elementwise::ElementwiseGroup;
use super::scope::Scope;
use crate::analysis::ops::{get_data_operands, get_spec, has_supported_shapes};
use crate::expr::chains::match_lone_function;
use crate::expr::graph::ExprGraph;
use crate::expr::node::{NodeKind, OperationRef, Source, TypedValue};
use crate::expr::rules::add_op;
use tosa_dialect::{Op, Traits, Value};
use tosa_runtime::types::ElementType::F32;

/// The ops of GELU, which has the most.
const MAX_OPS: usize = 5;

pub(crate) struct UnaryFunction<'m> {
    /// Only the result of its last op has other users.
    pub group: ElementwiseGroup<'m>,
    /// The function of a chain.
    pub operation: OperationRef,
}

/// Returns the function that all users of `x` are a part of.
pub(super) fn match_unary_function<'m>(
    scope: &Scope<'m>,
    x: Value<'m>,
) -> Option<UnaryFunction<'m>> {
    (get_spec(x).element == F32).then_some(())?;
    let (mut graph, mut ops) = (ExprGraph::default(), Vec::new());
    let input = graph.add_node(NodeKind::Input(Source::Row(Vec::new())), F32.size());
    let mut values = vec![(x, TypedValue::exact(input, F32))];
    while ops.len() < MAX_OPS {
        let find_value =
            |operand| values.iter().find(|&&(value, _)| value == operand).map(|&(_, typed)| typed);
        let is_ready = |&op: &Op<'m>| {
            !ops.contains(&op)
                && op.has_traits(Traits::ELEMENTWISE)
                && op.result(0).ty() == x.ty()
                && scope.is_unassigned(op)
                && has_supported_shapes(op)
                && get_data_operands(op).all(|operand| {
                    find_value(operand).is_some() || scope.constants.is_splat(operand)
                })
        };
        let mut users = values.iter().flat_map(|(value, _)| value.uses().take(MAX_OPS));
        let op = users.find(|usage| is_ready(&usage.op))?.op;
        let operands = get_data_operands(op).map(|operand| {
            find_value(operand).or_else(|| {
                graph.add_typed_splat(
                    scope.constants.get(operand)?.splat_bits()?,
                    get_spec(operand).element,
                )
            })
        });
        let operands: Vec<_> = operands.collect::<Option<_>>()?;
        let result = add_op(&mut graph, &scope.constants, op, &operands)?;
        ops.push(op);
        let is_closed =
            values.iter().all(|(value, _)| value.uses().all(|usage| ops.contains(&usage.op)));
        if is_closed && let Some(operation) = match_lone_function(&graph, input, result.node) {
            let group = ElementwiseGroup { ops, shape: get_spec(x).shape, reduced_axis: None };
            return Some(UnaryFunction { group, operation });
        }
        values.push((op.result(0), result));
    }
    None
}
