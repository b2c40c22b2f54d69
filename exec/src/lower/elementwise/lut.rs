//! Lookup tables. A chain of ops on one byte has only 256 results, which the reference kernels compute
//! during planning.

use crate::analysis::constant::Constants;
use crate::analysis::ops::{count_data_operands, get_data_operands, get_spec};
use crate::collect::CollectVec;
use crate::expr::bytes::is_unary_byte_op;
use crate::expr::graph::ExprGraph;
use crate::expr::node::{StoredNode, TypedValue};
use crate::fusion::elementwise::ElementwiseGroup;
use crate::lir::view::Int8Encoding::{self, OffsetU8, Signed};
use foldhash::HashMap;
use tosa_dialect::{Op, OpKind, Traits, Value, ValueId};
use tosa_runtime::kernels::elementwise::operations::ToI8;
use tosa_runtime::types::{ElementType, View, ViewMut};

/// A table of 4-byte entries is slower to read, which only a chain of this many ops makes up for.
const MIN_OPS_FOR_WIDE_ENTRIES: usize = 5;

/// The results of a value for each low byte of `index`, no two of whose values have the same low byte.
#[derive(Clone)]
pub(in crate::lower) struct LookupTable<'m> {
    pub index: Value<'m>,
    element: ElementType,
    entries: Vec<u8>,
    /// The number of ops that only this value needs, back to the nearest 8-bit values.
    op_count: usize,
}

pub(in crate::lower) type LookupTables<'m> = HashMap<ValueId, LookupTable<'m>>;

impl<'m> LookupTable<'m> {
    /// The table of an 8-bit value that is its own index.
    pub fn identity(index: Value<'m>) -> Self {
        Self {
            index,
            element: get_spec(index).element,
            entries: Vec::from_iter(0..=u8::MAX),
            op_count: 0,
        }
    }

    /// The table of an `i32` from -255 to 0 that is its own index.
    fn non_positive_identity(index: Value<'m>) -> Self {
        let entries =
            (0..=u8::MAX).flat_map(|byte| (-i32::from(byte.wrapping_neg())).to_le_bytes());
        Self { index, element: ElementType::I32, entries: entries.collect_vec(), op_count: 0 }
    }

    /// The table of the result of `op`, if the tables of its operands share an index, `op` treats all
    /// elements alike, and no entry is a runtime error.
    pub fn evaluate_op<'a>(
        constants: &Constants<'m>,
        op: Op<'m>,
        get_table: impl Fn(Value<'m>) -> Option<&'a Self>,
    ) -> Option<Self>
    where
        'm: 'a,
    {
        let index = get_data_operands(op).find_map(&get_table)?.index;
        let is_per_channel = op.kind() == OpKind::Rescale && get_spec(op.operand(1)).count() > 1;
        if op.has_traits(Traits::REDUCTION)
            || is_per_channel
            || get_data_operands(op).filter_map(&get_table).any(|table| table.index != index)
        {
            return None;
        }
        let read_operand = |(position, value): (usize, Value<'m>)| {
            let element = get_spec(value).element;
            let bytes = match get_table(value) {
                _ if position >= count_data_operands(op) => {
                    constants.get(value)?.read_bytes().ok()?
                }
                Some(table) => table.entries.clone(),
                None => {
                    constants.get(value)?.splat_bits()?.to_le_bytes()[..element.size()].repeat(256)
                }
            };
            Some((element, [bytes.len() / element.size()], bytes))
        };
        let operands: Vec<_> =
            op.operands().enumerate().map(read_operand).collect::<Option<_>>()?;
        let views = operands
            .iter()
            .map(|(element, shape, bytes)| View { element: *element, shape, bytes })
            .collect_vec();
        let (element, kernel) = (get_spec(op.result(0)).element, op.kernel().ok()?);
        let mut entries = vec![0; 256 * element.size()];
        let results = &mut [ViewMut { element, shape: &[256], bytes: &mut entries }];
        kernel.run_lenient(&views, results).ok()?;
        let exclusive =
            get_data_operands(op).filter(|value| value.use_count() == 1).filter_map(&get_table);
        let op_count = if element.size() == 1 {
            0
        } else {
            1 + exclusive.map(|table| table.op_count).sum::<usize>()
        };
        Some(Self { index, element, entries, op_count })
    }

    /// The bytes of the entries.
    pub fn entries(&self) -> &[u8] {
        &self.entries
    }

    /// The entries of a table of `i32`.
    pub fn integers(&self) -> impl Iterator<Item = i64> {
        self.entries.as_chunks().0.iter().map(|&bytes| i32::from_le_bytes(bytes).into())
    }

    /// Returns true if a lookup computes `value` faster than its ops.
    pub fn is_profitable(&self, value: Value<'m>) -> bool {
        match self.element.size() {
            1 => {
                let is_byte_op = |op: Op<'m>| op.operand(0) == self.index && is_unary_byte_op(op);
                self.index != value && !value.producer().is_some_and(is_byte_op)
            }
            4 => self.op_count >= MIN_OPS_FOR_WIDE_ENTRIES,
            _ => false,
        }
    }

    /// Returns the encoding in which the bytes of an index in `index_encoding` already are the result.
    /// Exporters change zero points and signedness with such ops.
    pub fn find_reinterpretation(&self, index_encoding: Int8Encoding) -> Option<Int8Encoding> {
        let mask = self.entries[0] & 0x80;
        let only_flips_sign =
            self.entries.iter().copied().eq((0..=u8::MAX).map(|byte| byte ^ mask));
        let encoding = if mask == index_encoding.sign_mask() { Signed } else { OffsetU8 };
        (only_flips_sign && (encoding == Signed || self.element == ElementType::I8))
            .then_some(encoding)
    }

    /// Adds the lookup of `index`, with a result in this `encoding`.
    pub fn add_lookup(
        &self,
        graph: &mut ExprGraph<'_>,
        index: TypedValue,
        encoding: Int8Encoding,
    ) -> TypedValue {
        let indices = match index.element.size() {
            1 => graph.add_byte_form(index),
            _ => {
                StoredNode { node: graph.add_sized_map(&ToI8, &[index.node], 1), encoding: Signed }
            }
        };
        let mut entries = self.entries.iter().map(|byte| byte ^ encoding.sign_mask()).collect_vec();
        entries.rotate_left(usize::from(indices.encoding.sign_mask()) * self.element.size());
        let result = graph.add_lookup(indices.node, entries);
        graph.add_widening(result, self.element, encoding)
    }
}

/// Returns the table of each value of `group` that has one, with the earliest possible index.
pub(in crate::lower) fn find_lookup_tables<'m>(
    constants: &Constants<'m>,
    group: &ElementwiseGroup<'m>,
) -> LookupTables<'m> {
    let is_8_bit = |value| get_spec(value).element.bits() == 8;
    let indices = group
        .list_inputs()
        .into_iter()
        .filter(|&value| is_8_bit(value) && !constants.is_splat(value));
    let mut tables =
        LookupTables::from_iter(indices.map(|value| (value.id(), LookupTable::identity(value))));
    for &op in &group.ops {
        let result = op.result(0);
        let table = LookupTable::evaluate_op(constants, op, |value| tables.get(&value.id()))
            .or_else(|| is_8_bit(result).then(|| LookupTable::identity(result)))
            .or_else(|| {
                is_difference_from_max(op, &tables)
                    .then(|| LookupTable::non_positive_identity(result))
            });
        tables.extend(table.map(|table| (result.id(), table)));
    }
    tables
}

/// Returns true if `op` is `x - max(x)` for integers that span at most 256, as in a quantized softmax.
fn is_difference_from_max(op: Op<'_>, tables: &LookupTables<'_>) -> bool {
    let has_8_bit_range = |table: &LookupTable<'_>| {
        table.element == ElementType::I32
            && table.integers().max() <= table.integers().min().map(|min| min + 255)
    };
    let is_maximum = |reduction: Op<'_>| {
        reduction.kind() == OpKind::ReduceMax && reduction.operand(0).id() == op.operand(0).id()
    };
    op.kind() == OpKind::Sub
        && op.operand(1).producer().is_some_and(is_maximum)
        && tables.get(&op.operand(0).id()).is_some_and(has_8_bit_range)
}
