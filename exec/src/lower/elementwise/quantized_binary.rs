//! A quantized `add`, `sub` or `mul` is that op between several rescales. As a function of its two `i8`
//! inputs, it is one instruction.

use super::lut::LookupTable;
use super::quantized_add::fit_quantized_add;
use crate::analysis::constant::Constants;
use crate::analysis::layout::Layout;
use crate::analysis::ops::{find_widening_rescales, get_spec};
use crate::analysis::scale::ChannelScale;
use crate::collect::CollectVec;
use crate::expr::graph::ExprGraph;
use crate::expr::node::{NodeKind, OperationRef, Source, StoredNode, TypedValue};
use crate::fusion::epilogue::FusedEpilogue;
use crate::lir::builder::Builder;
use crate::lir::view::Int8Encoding::{self, OffsetU8};
use crate::pack::requantize::{fit_scheme, make_requantize_params, select_scheme};
use tosa_dialect::{Op, OpKind, Use, Value};
use tosa_runtime::kernels::elementwise::int8::{
    QuantizedAdd, QuantizedAddParams, QuantizedMul, SignMasks,
};
use tosa_runtime::microkernel::Requantize;
use tosa_runtime::scalar_core::requantize::Int8Range;
use tosa_runtime::simd::vector::LANES;
use tosa_runtime::types::ElementType;

/// Below this many elements, fitting takes longer than many runs save.
const MIN_ELEMENTS: usize = 32;

/// An `i32` operand that is a function of a byte.
struct ByteOperand<'m> {
    /// The `i8` value, or else the operand itself, which is constant.
    value: Value<'m>,
    /// The bytes that represent such a constant.
    constant_bytes: Option<Vec<u8>>,
    /// The operand for each byte, in the offset-u8 encoding.
    table: Vec<i64>,
}

/// What an op computes from its two bytes.
#[derive(Clone, Copy)]
pub(in crate::lower) enum BinaryFunction {
    Sum(QuantizedAddParams),
    Product { zero_points: [i32; 2], scale: ChannelScale, range: Int8Range },
}

pub(in crate::lower) struct QuantizedBinaryOp<'m> {
    pub function: BinaryFunction,
    operands: [ByteOperand<'m>; 2],
    operation: OperationRef,
    /// The instruction's operands after the sign masks.
    literals: Vec<Vec<u8>>,
}

impl<'m> QuantizedBinaryOp<'m> {
    /// Matches the ops that end in `last_op`, among those for which `is_member` holds.
    pub fn find(
        constants: &Constants<'m>,
        last_op: Op<'m>,
        is_member: &impl Fn(Op<'m>) -> bool,
    ) -> Option<Self> {
        let find_producer = |op: Op<'m>| op.operand(0).producer().filter(|&op| is_member(op));
        let rescale =
            if last_op.kind() == OpKind::Clamp { find_producer(last_op)? } else { last_op };
        let op = find_producer(rescale).filter(|_| rescale.kind() == OpKind::Rescale)?;
        let is_product =
            op.kind() == OpKind::Mul && constants.get_splat::<i64>(op.operand(2)) == Some(0);
        if !is_product && !matches!(op.kind(), OpKind::Add | OpKind::Sub)
            || get_spec(op.result(0)).count() < MIN_ELEMENTS
        {
            return None;
        }
        let find_operand = |position| ByteOperand::find(constants, op.operand(position), is_member);
        let mut operands = [find_operand(0)?, find_operand(1)?];
        let [a, b] = operands
            .each_ref()
            .map(|operand| operand.table.iter().fold(0, |max, value| value.abs().max(max)));
        let max_magnitude =
            i32::try_from(if is_product { a.checked_mul(b)? } else { a + b }).ok()? as u32;

        let mut epilogue = FusedEpilogue::new(1);
        for op in [rescale].into_iter().chain((last_op != rescale).then_some(last_op)) {
            epilogue.fuse_integer_op(constants, Use { op, operand: 0 }, None, max_magnitude)?;
        }
        let output = epilogue.rescale.as_ref()?;
        let (scale, requantize) =
            (output.scales[0], epilogue.to_requantize(output.zero_point, OffsetU8));
        if op.kind() == OpKind::Sub {
            operands[1].table.iter_mut().for_each(|value| *value = -*value);
        }
        let tables = operands.each_ref().map(|operand| &operand.table[..]);
        let (function, operation, literals): (_, OperationRef, _) = if is_product {
            let literals = make_product_literals(tables, scale, max_magnitude, requantize)?;
            let zero_points = tables.map(|table| -table[128] as i32);
            let range = epilogue.to_int8_range(output.zero_point);
            (BinaryFunction::Product { zero_points, scale, range }, &QuantizedMul, literals)
        } else {
            let params = fit_quantized_add(tables, scale, requantize)?;
            let literals = vec![bytemuck::cast_slice(&params.words()).to_vec()];
            (BinaryFunction::Sum(params), &QuantizedAdd, literals)
        };
        Some(Self { function, operands, operation, literals })
    }

    /// Returns the `i8` values that the graph must provide.
    pub fn list_computed_operands(&self) -> Vec<Value<'m>> {
        self.operands
            .iter()
            .filter(|operand| operand.constant_bytes.is_none())
            .map(|operand| operand.value)
            .collect_vec()
    }

    /// Adds the instruction, with a value for each of the computed operands, and a result in this `encoding`.
    pub fn add_to_graph(
        &self,
        builder: &mut Builder<'_>,
        graph: &mut ExprGraph<'m>,
        computed: &[TypedValue],
        encoding: Int8Encoding,
    ) -> TypedValue {
        let mut computed = computed.iter();
        let [a, b] = self.operands.each_ref().map(|operand| {
            let Some(bytes) = &operand.constant_bytes else {
                return graph
                    .add_byte_form(*computed.next().expect("each computed operand has a value"));
            };
            let view = builder
                .store_constant(bytes)
                .with_layout(Layout::dense(&get_spec(operand.value).shape, 1));
            StoredNode {
                node: graph.add_node(NodeKind::Input(Source::View(view)), 1),
                encoding: OffsetU8,
            }
        });
        // The instruction computes in the offset-u8 encoding.
        let masks: SignMasks = [a.encoding, b.encoding, encoding]
            .map(|encoding| i32::from_ne_bytes([encoding.sign_mask() ^ 0x80; 4]));
        let literals =
            [bytemuck::cast_slice(&masks).to_vec()].into_iter().chain(self.literals.clone());
        let literals = literals.map(|bytes| graph.add_node(NodeKind::Literal(bytes), 1));
        let operands = [a.node, b.node].into_iter().chain(literals).collect_vec();
        let result = graph.add_map(self.operation, &operands);
        graph.add_widening(result, ElementType::I8, encoding)
    }
}

impl<'m> ByteOperand<'m> {
    fn find(
        constants: &Constants<'m>,
        value: Value<'m>,
        is_member: &impl Fn(Op<'m>) -> bool,
    ) -> Option<Self> {
        if let Some(numbers) =
            constants.read_numbers(value).filter(|_| get_spec(value).element == ElementType::I32)
        {
            return Self::quantize_constant(value, &numbers);
        }
        let rescales =
            find_widening_rescales(value).filter(|ops| ops.iter().all(|&op| is_member(op)))?;
        let value = rescales[rescales.len() - 1].operand(0);
        let apply = |table, &op| LookupTable::evaluate_op(constants, op, |_| Some(&table));
        let mut table = rescales
            .iter()
            .try_rfold(LookupTable::identity(value), apply)?
            .integers()
            .collect_vec();
        table.rotate_left(128);
        Some(Self { value, constant_bytes: None, table })
    }

    /// Undoes the folding of a constant's rescales, if its `numbers` are about evenly spaced.
    fn quantize_constant(value: Value<'m>, numbers: &[i64]) -> Option<Self> {
        let mut distinct = numbers.to_vec();
        distinct.sort_unstable();
        distinct.dedup();
        let (min, range) = (distinct[0], (distinct[distinct.len() - 1] - distinct[0]) as f64);
        let min_gap = distinct.windows(2).map(|pair| pair[1] - pair[0]).min().unwrap_or(1) as f64;
        let step = if range <= 255.0 { 1.0 } else { range / (range / min_gap).round() };
        let quantize = |number: &i64| ((number - min) as f64 / step).round() as u8;
        let mut table =
            (0..256).map(|byte| min + (f64::from(byte) * step).round() as i64).collect_vec();
        distinct.iter().for_each(|number| table[usize::from(quantize(number))] = *number);
        let is_exact =
            distinct.iter().all(|number| table[usize::from(quantize(number))] == *number);
        is_exact.then(|| Self {
            value,
            constant_bytes: Some(numbers.iter().map(quantize).collect_vec()),
            table,
        })
    }
}

/// Returns the last operands of [`QuantizedMul`], if each factor is its byte minus a zero point.
fn make_product_literals(
    tables: [&[i64]; 2],
    scale: ChannelScale,
    max_magnitude: u32,
    requantize: Requantize,
) -> Option<Vec<Vec<u8>>> {
    let find_offset = |table: &[i64]| {
        let is_shifted = table.iter().copied().eq(table[0]..table[0] + 256);
        (is_shifted && table[0].abs() < 1 << 14).then_some((table[0] as i16).to_le_bytes())
    };
    let offsets = [find_offset(tables[0])?, find_offset(tables[1])?];
    let (scheme, floats) =
        select_scheme(1, |_, scheme| fit_scheme(scheme, scale, max_magnitude, requantize));
    let params =
        make_requantize_params(scale, [0; 3], scheme, floats[0]).map(|param| [param; LANES]);
    Some(vec![
        offsets.concat(),
        vec![requantize.zero_point, requantize.min, requantize.max],
        bytemuck::cast_slice(&params).to_vec(),
    ])
}
