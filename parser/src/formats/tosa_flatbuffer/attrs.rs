//! Reads and writes an operator's attribute table, as its `OpDef` describes it.

use flatbuffers::FlatBufferBuilder;
use tosa_dialect::ops::{AttrDef, AttrKind};
use tosa_dialect::{Attr, Attrs, BlockSize, Diagnostic, Op, OpKind, Type};
use tosa_flatbuffer::{Field, Table};

use super::data;
use super::encode::{FieldValue, write_aligned_bytes, write_ints};
use super::schema::{self};
use crate::result::Result;

/// Reads the attributes of an op whose first operand has the element type `element`. Missing and
/// unknown attributes are omitted, for the verifier to report.
pub(super) fn read(kind: OpKind, table: Table<'_>, element: Type) -> Result<Attrs> {
    let fields = schema::list_attribute_fields(kind);
    let attr = |(field, def): (Field, AttrDef)| {
        let value = read_field(table, field, def.kind, element).transpose()?;
        let is_default = value.as_ref().ok() == def.default() && def.default().is_some();
        (!is_default).then(|| Ok((def.name, value?)))
    };
    fields.filter_map(attr).collect()
}

fn read_field(
    table: Table<'_>,
    field: Field,
    kind: AttrKind,
    element: Type,
) -> Result<Option<Attr>> {
    let number = || table.read_u32(field);
    let case = |attr: Option<Attr>| match number()? {
        0 => Ok(None),
        number if attr.is_none() => Err(Diagnostic::new(format!(
            "attribute field {field} has the invalid enumeration value {number}; expected {kind}"
        ))),
        _ => Ok(attr),
    };
    Ok(match kind {
        AttrKind::Bool => Some(Attr::Bool(table.read_bool(field)?)),
        AttrKind::I32 => Some(Attr::i32(number()? as i32)),
        AttrKind::I32s => Some(Attr::i32s(&table.read_ints(field)?)),
        AttrKind::I64s(_) => Some(Attr::i64s(&table.read_ints(field)?)),
        AttrKind::String => Some(Attr::String(table.read_bytes(field)?.into())),
        AttrKind::AccType => case(schema::ELEMENTS.get(number()?).map(Attr::from))?,
        AttrKind::NanMode => case(schema::NAN_MODES.get(number()?).map(Attr::from))?,
        AttrKind::ResizeMode => case(schema::RESIZE_MODES.get(number()?).map(Attr::from))?,
        AttrKind::RoundingMode => case(schema::ROUNDING_MODES.get(number()?).map(Attr::from))?,
        AttrKind::BlockSize if number()? == 1 => Some(BlockSize::Size1.into()),
        AttrKind::BlockSize => {
            case((number()? == schema::BLOCK_SIZE_32).then_some(BlockSize::Size32.into()))?
        }
        AttrKind::Number => {
            let size = data::compute_byte_size(Type::tensor(&[], element)).unwrap_or_default();
            table.read_bytes(field)?.get(..size).map(data::decode_u64).map(|bits| match element {
                Type::Float(float) => Attr::Float(bits, float),
                _ => Attr::int(bits as i64, element),
            })
        }
        _ => None,
    })
}

/// Writes the vectors and strings of the attributes of `op`, and returns the fields of its table.
pub(super) fn write(
    out: &mut FlatBufferBuilder<'_>,
    op: Op<'_>,
    kind: OpKind,
) -> Result<Vec<(Field, FieldValue)>> {
    let case = |number: Option<u32>| FieldValue::U32(number.unwrap_or_default());
    let mut fields = Vec::new();
    for (field, def) in schema::list_attribute_fields(kind) {
        let field_value = match (op.attr(def.name), def.kind) {
            (Some(&Attr::Bool(flag)), AttrKind::Bool) => FieldValue::U8(flag.into()),
            (Some(&Attr::Int(value, _)), AttrKind::I32) => FieldValue::U32(value as u32),
            (Some(&Attr::Bool(flag)), _) => {
                write_aligned_bytes(out, &u64::from(flag).to_le_bytes())
            }
            (Some(&Attr::Int(value, _)), _) => write_aligned_bytes(out, &value.to_le_bytes()),
            (Some(&Attr::Float(bits, _)), _) => write_aligned_bytes(out, &bits.to_le_bytes()),
            (Some(Attr::Ints(values, _)), _) => write_ints(out, op, values)?,
            (Some(Attr::String(bytes)), _) => out.create_byte_string(bytes).into(),
            (Some(&Attr::Type(ty)), _) => case(schema::ELEMENTS.find_number(ty)),
            (Some(&Attr::NanMode(mode)), _) => case(schema::NAN_MODES.find_number(mode)),
            (Some(&Attr::ResizeMode(mode)), _) => case(schema::RESIZE_MODES.find_number(mode)),
            (Some(&Attr::RoundingMode(mode)), _) => case(schema::ROUNDING_MODES.find_number(mode)),
            (Some(Attr::BlockSize(BlockSize::Size32)), _) => FieldValue::U32(schema::BLOCK_SIZE_32),
            _ => continue,
        };
        fields.push((field, field_value));
    }
    Ok(fields)
}
