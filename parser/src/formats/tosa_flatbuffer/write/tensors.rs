//! Declares the tensors, shapes, constants and variables of a block.

use tosa_dialect::{Attr, DenseElements, Diagnostic, Name, Op, OpKind, Type, Value};
use tosa_flatbuffer::Field;

use super::writer::{BlockTables, MAX_BYTES, Writer};
use crate::formats::tosa_flatbuffer::data;
use crate::formats::tosa_flatbuffer::encode::{self, FieldValue, Offset};
use crate::formats::tosa_flatbuffer::schema::{self, shape, tensor};
use crate::result::Result;

impl<'m> Writer<'m> {
    pub(super) fn write_constant(
        &mut self,
        op: Op<'m>,
        name: Offset,
        ty: Type,
        values: &DenseElements,
        tables: &mut BlockTables<'m>,
    ) -> Result<()> {
        let (kind, field) = match ty {
            Type::Shape(_) => (OpKind::ConstShape, shape::DATA),
            _ => (OpKind::Const, tensor::DATA),
        };
        let data = match ty {
            Type::Shape(0) => encode::write_aligned_bytes(&mut self.out, &[]),
            _ => self.write_data(op, values)?,
        };
        let mut fields = vec![(field, data)];
        if let Some(scales) = values.ty().get_block_scales() {
            self.check_size_limit(op, scales.len())?;
            fields.push((tensor::SCALE_DATA, encode::write_aligned_bytes(&mut self.out, scales)));
        }
        self.declare(op, name, ty, &fields, tables)?;
        self.write_operator(kind, &[], [&[], &[name]], tables);
        Ok(())
    }

    /// Declares the variable that `access` reads or writes in this block, and returns its tensor
    /// name.
    pub(super) fn declare_variable(
        &mut self,
        access: Op<'m>,
        tables: &mut BlockTables<'m>,
    ) -> Result<Offset> {
        let variable =
            self.symbols.target(access).ok_or_else(|| access.error("names no variable"))?;
        let symbol = variable.symbol_name().unwrap_or_default();
        if let Some(&name) = tables.variables.get(symbol) {
            return Ok(name);
        }
        // Arm's reference model identifies a variable by its tensor name, across all blocks.
        let name = self.variables.get(symbol).copied();
        let name = name.unwrap_or_else(|| self.write_unique_name(symbol.into()));
        self.variables.insert(symbol, name);
        let mut fields = vec![
            (tensor::VARIABLE, FieldValue::U8(1)),
            (tensor::VARIABLE_NAME, self.write_string(symbol).into()),
        ];
        if let Some(initial) = variable.attr(Name::InitialValue).and_then(Attr::as_dense) {
            fields.push((tensor::DATA, self.write_data(variable, initial)?));
        }
        self.declare(variable, name, variable.variable_type(), &fields, tables)?;
        tables.variables.insert(symbol, name);
        Ok(name)
    }

    fn write_data(&mut self, op: Op<'m>, values: &DenseElements) -> Result<FieldValue> {
        if let Some(&cached) = self.data.get(values) {
            return Ok(cached);
        }
        self.check_size_limit(op, data::compute_byte_size(values.ty()).unwrap_or(usize::MAX))?;
        let bytes = data::encode(values)
            .map_err(|error| op.error(format!("cannot be written: {error}")))?;
        let field_value = encode::write_aligned_bytes(&mut self.out, &bytes);
        self.data.insert(values.clone(), field_value);
        Ok(field_value)
    }

    pub(super) fn check_size_limit(&self, op: Op<'m>, bytes: usize) -> Result<()> {
        if bytes.saturating_add(self.out.unfinished_data().len()) > MAX_BYTES {
            return Err(op.error("makes the .tosa file exceed its size limit of 2 GB"));
        }
        Ok(())
    }

    pub(super) fn declare_all(
        &mut self,
        op: Op<'m>,
        values: impl Iterator<Item = Value<'m>>,
        tables: &mut BlockTables<'m>,
    ) -> Result<Vec<Offset>> {
        let declare = |value| {
            let name = self.get_value_name(value);
            self.declare(op, name, value.ty(), &[], tables).map(|()| name)
        };
        values.map(declare).collect()
    }

    /// Adds a tensor or a shape to the block, with the additional fields `extra`.
    pub(super) fn declare(
        &mut self,
        op: Op<'m>,
        name: Offset,
        ty: Type,
        extra: &[(Field, FieldValue)],
        tables: &mut BlockTables<'m>,
    ) -> Result<()> {
        let mut fields = extra.to_vec();
        if let Type::Shape(length) = ty {
            fields.extend([(shape::NAME, name.into()), (shape::RANK, FieldValue::U32(length))]);
            tables.shapes.push(encode::write_table(&mut self.out, &fields));
            return Ok(());
        }
        if ty.is_block_scaled() {
            let scale_type = schema::ELEMENTS.find_number(Type::F8E8M0).unwrap_or_default();
            fields.extend([
                (tensor::SCALE_TYPE, FieldValue::U32(scale_type)),
                (tensor::BLOCK_SHAPE, FieldValue::U32(schema::BLOCK_SIZE_32)),
            ]);
            self.features |= schema::BLOCK_SCALED_FEATURE;
            self.is_draft = true;
        }
        let element = schema::ELEMENTS.find_number(ty.storage().get_block_value_type());
        let element = element.filter(|_| ty.is_tensor() && ty.element() != Type::Index);
        let element = element.ok_or_else(|| unsupported_type_error(op, ty))?;
        self.is_draft |= element > schema::LAST_ELEMENT_OF_1_0;
        fields.extend([
            (tensor::NAME, name.into()),
            (tensor::SHAPE, encode::write_ints(&mut self.out, op, ty.shape().unwrap_or_default())?),
            (tensor::TYPE, FieldValue::U32(element)),
            (tensor::IS_UNRANKED, FieldValue::U8(ty.rank().is_none().into())),
        ]);
        tables.tensors.push(encode::write_table(&mut self.out, &fields));
        Ok(())
    }
}

fn unsupported_type_error(op: Op<'_>, ty: Type) -> Diagnostic {
    let error = op.error(format!("has a value of type {ty}, which a .tosa file cannot hold"));
    match ty.storage() {
        Type::F64 => error
            .with_note(None, "--tosa-narrow-f64-to-f32=aggressive-rewrite computes in f32 instead"),
        _ => error,
    }
}
