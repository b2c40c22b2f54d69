//! Merges an operation with the widening of its operands and the narrowing of its result, into one
//! [`ConvertingMap`] or [`ConvertingReduction`].

use super::graph::{ExprGraph, is_operation, match_operation};
use super::node::{Chain, NodeId, NodeKind};
use crate::collect::CollectVec;
use tosa_runtime::kernels::elementwise::conversion::{Conversion, LaneFormat, Operator};
use tosa_runtime::kernels::elementwise::converting::{
    ConvertingMap, ConvertingReduction, TILE_LANES,
};
use tosa_runtime::kernels::elementwise::instruction::Opcode;
use tosa_runtime::kernels::elementwise::operations::*;
use tosa_runtime::kernels::elementwise::reductions::*;

/// In a shorter row, the copies of a partial tile cost more than the passes that are saved.
pub(super) const MIN_UNALIGNED_COLUMNS: usize = 8 * TILE_LANES;

/// Sets the entry of `chains` for each node that ends several passes which one instruction can do. That absorbs
/// only nodes that have one use and a value for each of the `column_count` columns. If `is_flat`, the rows of a
/// block run as one.
pub(super) fn merge_conversions(
    graph: &ExprGraph<'_>,
    use_counts: &[usize],
    is_per_row: &[bool],
    column_count: usize,
    is_flat: bool,
    chains: &mut [Option<Chain>],
) {
    let has_long_rows =
        column_count >= MIN_UNALIGNED_COLUMNS || column_count.is_multiple_of(TILE_LANES);
    let matcher = Matcher { graph, use_counts, is_per_row, chains };
    let match_node = |node: NodeId| match is_per_row[node] {
        true if has_long_rows => Some((node, matcher.match_reduction(node)?)),
        false if has_long_rows || is_flat => Some((node, matcher.match_map(node)?)),
        _ => None,
    };
    for (node, chain) in (0..graph.nodes.len()).filter_map(match_node).collect_vec() {
        chains[node] = Some(chain);
    }
}

/// Returns true if `bf16` represents every result of `operator` for operands in these formats.
fn is_exact_in_bf16(operator: Operator, operand_formats: [LaneFormat; 2]) -> bool {
    use LaneFormat::{Bf16, I8, OffsetU8, U8};
    matches!(
        (operator, operand_formats),
        (Operator::I32ToF32, [I8 | U8 | OffsetU8, _])
            | (Operator::FloorF32 | Operator::AndI32, [Bf16, _])
            | (Operator::MaxF32 | Operator::MinF32, [Bf16, Bf16])
    )
}

struct Matcher<'a, 'm> {
    graph: &'a ExprGraph<'m>,
    use_counts: &'a [usize],
    is_per_row: &'a [bool],
    chains: &'a [Option<Chain>],
}

impl Matcher<'_, '_> {
    fn can_absorb(&self, node: NodeId) -> bool {
        self.use_counts[node] == 1 && !self.is_per_row[node]
    }

    fn match_map(&self, node: NodeId) -> Option<Chain> {
        let (result_format, wide) = self.match_narrowing(node).unwrap_or((LaneFormat::Word, node));
        let matched = self.match_operator(wide).filter(|_| wide == node || self.can_absorb(wide));
        let (operator, mut operands, mut pass_count) =
            matched.unwrap_or_else(|| (Operator::Move, vec![wide], 0));
        let mut operand_formats = [LaneFormat::Word; 2];
        for (operand, format) in operands.iter_mut().zip(&mut operand_formats) {
            if let Some(widening) = self.match_widening(*operand) {
                (*format, *operand) = widening;
                pass_count += 1;
            }
        }
        let result_format = match result_format {
            LaneFormat::Bf16 if is_exact_in_bf16(operator, operand_formats) => {
                LaneFormat::ExactBf16
            }
            format => format,
        };
        let opcodes =
            vec![Opcode::Convert(Conversion { operand_formats, operator, result_format })];
        (pass_count + usize::from(wide != node) > 1).then_some(Chain {
            operands,
            opcodes,
            function: Some(&ConvertingMap),
        })
    }

    fn match_reduction(&self, node: NodeId) -> Option<Chain> {
        let NodeKind::Reduce(operation, operands) = &self.graph.nodes[node].kind else {
            return None;
        };
        let (format, operand) = self.match_widening(operands[0])?;
        let operator = match format {
            LaneFormat::F16 | LaneFormat::Bf16 => match_operation!(*operation, {
                SumOfF32 => Operator::AddF32,
                MaxOfF32 => Operator::MaxF32,
                MinOfF32 => Operator::MinF32,
            }),
            LaneFormat::I16 => match_operation!(*operation, {
                MaxOfI32 => Operator::MaxI32,
                MinOfI32 => Operator::MinI32,
            }),
            _ => None,
        }?;
        let conversion =
            Conversion { operand_formats: [format; 2], operator, result_format: LaneFormat::Word };
        let opcodes = vec![Opcode::Convert(conversion)];
        Some(Chain { operands: vec![operand], opcodes, function: Some(&ConvertingReduction) })
    }

    fn match_narrowing(&self, node: NodeId) -> Option<(LaneFormat, NodeId)> {
        let NodeKind::Map(operation, operands) = &self.graph.nodes[node].kind else { return None };
        let format = match_operation!(*operation, {
            ToI8 => LaneFormat::I8,
            ToOffsetU8 => LaneFormat::OffsetU8,
            ToI16 => LaneFormat::I16,
            ToF16 => LaneFormat::F16,
            ToBf16 => LaneFormat::Bf16,
        })?;
        Some((format, operands[0]))
    }

    fn match_widening(&self, node: NodeId) -> Option<(LaneFormat, NodeId)> {
        let NodeKind::Map(operation, operands) = &self.graph.nodes[node].kind else { return None };
        let format = match_operation!(*operation, {
            FromI8 => LaneFormat::I8,
            FromU8 => LaneFormat::U8,
            FromOffsetU8 => LaneFormat::OffsetU8,
            FromI16 => LaneFormat::I16,
            FromF16 => LaneFormat::F16,
            FromBf16 => LaneFormat::Bf16,
        })?;
        self.can_absorb(node).then_some((format, operands[0]))
    }

    /// Returns the operator that computes `node`, its operands, and the number of passes that it replaces.
    fn match_operator(&self, node: NodeId) -> Option<(Operator, Vec<NodeId>, usize)> {
        if let Some(chain) = &self.chains[node] {
            let operator = match chain.opcodes[..] {
                [_, Opcode::Add] => Operator::AddF32,
                [_, Opcode::Sub] => Operator::SubF32,
                [_, Opcode::Mul] => Operator::MulF32,
                _ => return None,
            };
            return Some((operator, chain.operands.clone(), 1));
        }
        if let Some((operator, operand)) =
            self.match_saturation(node).or_else(|| self.match_nonzero_test(node))
        {
            return Some((operator, vec![operand], 2));
        }
        let NodeKind::Map(operation, operands) = &self.graph.nodes[node].kind else { return None };
        let operator = match_operation!(*operation, {
            I32ToF32 => Operator::I32ToF32,
            I32ToOddF32 => Operator::I32ToOddF32,
            FloorF32 => Operator::FloorF32,
            AbsI32 => Operator::AbsI32,
            MaxF32 => Operator::MaxF32,
            MinF32 => Operator::MinF32,
            GreaterF32 => Operator::GreaterF32,
            AddI32 => Operator::AddI32,
            SubI32 => Operator::SubI32,
            MulI32 => Operator::MulI32,
            MaxI32 => Operator::MaxI32,
            MinI32 => Operator::MinI32,
            AndI32 => Operator::AndI32,
            XorI32 => Operator::XorI32,
            GreaterI32 => Operator::GreaterI32,
        })?;
        Some((operator, operands.clone(), 1))
    }

    fn match_i32(&self, node: NodeId) -> Option<i32> {
        self.graph.match_literal(node).map(i32::from_le_bytes)
    }

    /// Matches the cast of a float to `i8` or `i16`.
    fn match_saturation(&self, node: NodeId) -> Option<(Operator, NodeId)> {
        let &[integer, min, max] = self.graph.match_operands::<ClampI32>(node)? else {
            return None;
        };
        let operator = match (self.match_i32(min)?, self.match_i32(max)?) {
            (-0x80, 0x7f) => Operator::F32ToI8,
            (-0x8000, 0x7fff) => Operator::F32ToI16,
            _ => return None,
        };
        let operand = self.graph.match_operands::<F32ToI32>(integer)?[0];
        self.can_absorb(integer).then_some((operator, operand))
    }

    /// Matches the cast to `bool`.
    fn match_nonzero_test(&self, node: NodeId) -> Option<(Operator, NodeId)> {
        let &[is_zero, one] = self.graph.match_operands::<XorI32>(node)? else { return None };
        let NodeKind::Map(equal, operands) = &self.graph.nodes[is_zero].kind else { return None };
        let operator = match_operation!(*equal, {
            EqualF32 => Operator::NonzeroF32,
            EqualI32 => Operator::NonzeroI32,
        })?;
        let is_test = self.match_i32(one)? == 1 && self.match_i32(operands[1])? == 0;
        (is_test && self.can_absorb(is_zero)).then_some((operator, operands[0]))
    }
}
