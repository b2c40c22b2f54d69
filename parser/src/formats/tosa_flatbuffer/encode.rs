//! Writes the tables and vectors of a flatbuffer.

use flatbuffers::{FlatBufferBuilder, UnionWIPOffset, WIPOffset, field_index_to_field_offset};
use tosa_dialect::Op;
use tosa_flatbuffer::Field;

use crate::result::Result;

/// The offset of a table, vector or string that has been written.
pub(super) type Offset = WIPOffset<UnionWIPOffset>;

/// The value of a table field.
#[derive(Clone, Copy)]
pub(super) enum FieldValue {
    U8(u8),
    U32(u32),
    U64(u64),
    Offset(Offset),
}

impl<T> From<WIPOffset<T>> for FieldValue {
    fn from(offset: WIPOffset<T>) -> Self {
        Self::Offset(offset.as_union_value())
    }
}

/// Writes a table of `fields`.
pub(super) fn write_table(
    out: &mut FlatBufferBuilder<'_>,
    fields: &[(Field, FieldValue)],
) -> Offset {
    let start = out.start_table();
    for &(field, value) in fields {
        let vtable_offset = field_index_to_field_offset(field);
        match value {
            FieldValue::U8(byte) => out.push_slot_always(vtable_offset, byte),
            FieldValue::U32(word) => out.push_slot_always(vtable_offset, word),
            FieldValue::U64(word) => out.push_slot_always(vtable_offset, word),
            FieldValue::Offset(offset) => out.push_slot_always(vtable_offset, offset),
        }
    }
    out.end_table(start).as_union_value()
}

/// Writes an 8-byte-aligned byte vector, as the format requires for constant data.
pub(super) fn write_aligned_bytes(out: &mut FlatBufferBuilder<'_>, bytes: &[u8]) -> FieldValue {
    // The buffer is built back to front. Pushing a `u64` aligns it; the padding keeps that
    // alignment.
    out.push(0u64);
    for _ in bytes.len()..bytes.len().next_multiple_of(8) {
        out.push(0u8);
    }
    out.create_vector(bytes).into()
}

/// Writes a vector of `i32`.
pub(super) fn write_ints(
    out: &mut FlatBufferBuilder<'_>,
    op: Op<'_>,
    values: &[i64],
) -> Result<FieldValue> {
    let narrow = |&value| {
        i32::try_from(value)
            .map_err(|_| op.error(format!("has {value}, which a .tosa file cannot hold")))
    };
    Ok(out.create_vector(&values.iter().map(narrow).collect::<Result<Vec<_>>>()?).into())
}
