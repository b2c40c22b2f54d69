//! Recognizes the chains of SiLU, GELU and leaky ReLU. Each has a function or an opcode of its own, which gives
//! the same bits.

use super::graph::{ExprGraph, is_operation};
use super::node::{Chain, NodeId, NodeKind, OperationRef};
use std::f32::consts::FRAC_1_SQRT_2;
use tosa_runtime::kernels::elementwise::chain::{ErfF32, GeluF32, SigmoidF32, SiluF32};
use tosa_runtime::kernels::elementwise::instruction::Opcode::*;
use tosa_runtime::kernels::elementwise::operations::{GreaterEqualF32, GreaterF32};

/// Returns `chain` as one function if it is an activation, and otherwise unchanged.
pub(super) fn fuse_activation(graph: &ExprGraph<'_>, chain: Chain) -> Chain {
    let Some(function) = chain.function else {
        return fuse_leaky_relu(graph, &chain).unwrap_or(chain);
    };
    let is_literal = |node, value: f32| graph.match_literal(node) == Some(value.to_le_bytes());
    // Returns the other factor, if one of two is `value`.
    let match_scaled = |[a, b]: [NodeId; 2], value| {
        (is_literal(b, value).then_some(a)).or(is_literal(a, value).then_some(b))
    };
    let match_half = |node: NodeId| match &graph.nodes[node].kind {
        NodeKind::Chain(Chain { opcodes, operands, .. }) if matches!(opcodes[..], [Load, Mul]) => {
            match_scaled([operands[0], operands[1]], 0.5)
        }
        _ => None,
    };
    let (fused, operands): (OperationRef, _) = match (&chain.opcodes[..], &chain.operands[..]) {
        ([Load, Apply, Mul], &[x, unused, gate])
            if is_operation::<SigmoidF32>(function) && gate == x =>
        {
            (&SiluF32, [x, unused])
        }
        ([Load, Mul, Apply, Add, opcodes @ ..], &[a, b, unused, one, ref factors @ ..])
            if is_operation::<ErfF32>(function) && is_literal(one, 1.0) =>
        {
            // Either factor may be halved first. Their product may not: it could overflow.
            let gate = match (opcodes, factors) {
                ([Mul, Mul], &[half, gate]) if is_literal(half, 0.5) => Some(gate),
                ([Mul], &[halved]) => match_half(halved),
                _ => None,
            };
            match match_scaled([a, b], FRAC_1_SQRT_2).filter(|&x| gate == Some(x)) {
                Some(x) => (&GeluF32, [x, unused]),
                None => return chain,
            }
        }
        _ => return chain,
    };
    Chain { operands: operands.to_vec(), opcodes: vec![Load, Apply], function: Some(fused) }
}

/// Matches a `select` between `x` and `x * slope` by the sign of `x`, or `max(x, 0) + min(x, 0) * slope`.
fn fuse_leaky_relu(graph: &ExprGraph<'_>, chain: &Chain) -> Option<Chain> {
    let is_zero = |node| graph.match_literal(node) == Some([0; 4]);
    let (operands, opcodes) = match (&chain.opcodes[..], &chain.operands[..]) {
        (&[Load, Mul, select @ (SelectIf | SelectUnless), Load], &[a, b, condition, x]) => {
            let strict = graph.match_operands::<GreaterF32>(condition);
            let compared = strict.or(graph.match_operands::<GreaterEqualF32>(condition))?;
            // A condition that selects `x` must be `x > 0` or `x >= 0`, and any other `0 > x` or `0 >= x`.
            let x_index = usize::from(matches!(select, SelectUnless));
            if compared[x_index] != x || !is_zero(compared[1 - x_index]) || ![a, b].contains(&x) {
                return None;
            }
            let scales_zero = strict.is_some() == (x_index == 0);
            let opcode = if scales_zero { ScaleNonPositive } else { ScaleNegative };
            (vec![x, if a == x { b } else { a }], vec![Load, opcode])
        }
        ([Load, Min, Mul, Add], &[x, zero, slope, positive_part]) if is_zero(zero) => {
            let NodeKind::Chain(Chain { opcodes, operands, .. }) = &graph.nodes[positive_part].kind
            else {
                return None;
            };
            let is_relu =
                matches!(opcodes[..], [Load, Max]) && operands[0] == x && is_zero(operands[1]);
            if !is_relu || !f32::from_le_bytes(graph.match_literal(slope)?).is_finite() {
                return None;
            }
            // The sum has no negative zero.
            (vec![x, slope, zero], vec![Load, ScaleNegative, Add])
        }
        _ => return None,
    };
    Some(Chain { operands, opcodes, function: None })
}
