//! Adds reductions to an expression graph, fused with the nodes before them.

use super::graph::{ExprGraph, is_operation};
use super::node::{NodeId, NodeKind, OperationRef};
use tosa_runtime::kernels::elementwise::byte_extremum::ExtremumOfInt8;
use tosa_runtime::kernels::elementwise::instruction::Opcode;
use tosa_runtime::kernels::elementwise::operations::*;
use tosa_runtime::kernels::elementwise::reductions::*;

/// The bytes from which `(byte ^ sign_mask) + offset` is an `i32` value.
struct WidenedBytes {
    bytes: NodeId,
    sign_mask: i64,
    offset: i64,
}

impl<'m> ExprGraph<'m> {
    /// Adds a reduction. It absorbs the nodes before it where that saves passes over the row, as for the
    /// mean and the variance of a layer norm in `f64`.
    pub fn add_reduction(&mut self, operation: OperationRef, operand: NodeId) -> NodeId {
        let fused = match operation {
            _ if is_operation::<SumOfF64>(operation) => self.fuse_f64_sum(operand),
            _ if is_operation::<SumOfF32>(operation) => self.fuse_f32_sum(operand),
            _ if is_operation::<SumOfI32>(operation) => self.fuse_int8_sum(operand),
            _ if is_operation::<MaxOfI32>(operation) => self.fuse_int8_extremum(operand, 0),
            _ if is_operation::<MinOfI32>(operation) => self.fuse_int8_extremum(operand, 0xff),
            _ => None,
        };
        let kind = fused.unwrap_or_else(|| NodeKind::Reduce(operation, vec![operand]));
        self.add_node(kind, self.nodes[operand].lane_size)
    }

    /// Matches the sum of a widened `f32`, or of its squared difference from a mean.
    fn fuse_f64_sum(&self, operand: NodeId) -> Option<NodeKind<'m>> {
        if let Some(operands) = self.match_operands::<F32ToF64>(operand) {
            return Some(NodeKind::Reduce(&WideSumOfF32, operands.to_vec()));
        }
        let &[difference, other] = self.match_operands::<MulF64>(operand)? else { return None };
        let &[widened, mean] = self.match_operands::<SubF64>(difference)? else { return None };
        let input = self.match_operands::<F32ToF64>(widened)?[0];
        (other == difference).then(|| NodeKind::Reduce(&WideSquaresOfF32, vec![input, mean]))
    }

    /// Matches the sum of a product.
    fn fuse_f32_sum(&self, operand: NodeId) -> Option<NodeKind<'m>> {
        let NodeKind::Chain(chain) = &self.nodes[operand].kind else { return None };
        matches!(chain.opcodes[..], [_, Opcode::Mul])
            .then(|| NodeKind::Reduce(&DotOfF32, chain.operands.clone()))
    }

    /// Matches the sum of widened bytes, optionally minus a zero point.
    fn fuse_int8_sum(&mut self, centered: NodeId) -> Option<NodeKind<'m>> {
        let (widened, zero_point) = match self.match_operands::<SubI32>(centered) {
            Some(&[widened, zero_point]) => {
                (widened, i32::from_le_bytes(self.match_literal(zero_point)?))
            }
            _ => (centered, 0),
        };
        let WidenedBytes { bytes, sign_mask, offset } = self.match_widened_bytes(widened)?;
        let offset = offset - i64::from(zero_point);
        let operands = [bytes, self.add_i32(sign_mask), self.add_i32(offset)];
        Some(NodeKind::Reduce(&SumOfInt8, operands.to_vec()))
    }

    /// Matches the maximum of widened bytes, or with an `order_mask` of 255 their minimum.
    fn fuse_int8_extremum(&mut self, operand: NodeId, order_mask: i64) -> Option<NodeKind<'m>> {
        let WidenedBytes { bytes, sign_mask, offset } = self.match_widened_bytes(operand)?;
        let constants =
            [sign_mask ^ order_mask, order_mask, offset].map(|value| self.add_i32(value));
        Some(NodeKind::Reduce(&ExtremumOfInt8, [&[bytes][..], &constants].concat()))
    }

    fn match_widened_bytes(&self, node: NodeId) -> Option<WidenedBytes> {
        let forms = [
            (self.match_operands::<FromI8>(node), 0x80, -128),
            (self.match_operands::<FromOffsetU8>(node), 0, -128),
            (self.match_operands::<FromU8>(node), 0, 0),
        ];
        forms.into_iter().find_map(|(operands, sign_mask, offset)| {
            Some(WidenedBytes { bytes: operands?[0], sign_mask, offset })
        })
    }

    /// Computes `reduce_all(x == -inf)`, as a masked softmax has it, from the row maximum of `x` if the
    /// graph has that. `equal` is the comparison.
    pub fn fuse_all_masked(&mut self, equal: NodeId) -> Option<NodeId> {
        let &[row, constant] = self.match_operands::<EqualF32>(equal)? else { return None };
        let maximum = (0..self.nodes.len())
            .find(|&node| self.match_operands::<MaxOfF32>(node) == Some(&[row]))?;
        let is_mask_value = self.match_literal(constant) == Some(f32::NEG_INFINITY.to_le_bytes());
        is_mask_value.then(|| self.add_map(&EqualF32, &[maximum, constant]))
    }
}
