//! Decodes the types of the builtin and `quant` dialects.

use std::fmt::Write;

use tosa_dialect::{Attr, DYNAMIC, Dims, FloatType, IntType, Signedness, Type};

use super::cursor::Cursor;
use super::decoder::{Decoder, undecodable_error};
use crate::formats::type_rules::{MAX_INT_WIDTH, QuantParts, check_rank, create_tensor_type};
use crate::result::Result;

/// The number at the start of each kind of builtin type that has parameters or no [`FloatType`].
mod code {
    pub const INTEGER: u64 = 0;
    pub const INDEX: u64 = 1;
    pub const FUNCTION: u64 = 2;
    pub const F80: u64 = 7;
    pub const F128: u64 = 8;
    pub const COMPLEX: u64 = 9;
    pub const MEMREF: u64 = 10;
    pub const MEMREF_WITH_SPACE: u64 = 11;
    pub const NONE: u64 = 12;
    pub const TENSOR: u64 = 13;
    pub const TENSOR_WITH_ENCODING: u64 = 14;
    pub const TUPLE: u64 = 15;
    pub const UNRANKED_MEMREF: u64 = 16;
    pub const UNRANKED_MEMREF_WITH_SPACE: u64 = 17;
    pub const UNRANKED_TENSOR: u64 = 18;
    pub const VECTOR: u64 = 19;
    pub const MXI8: u64 = 35;
}

/// The number at the start of each kind of quantized type.
mod quant_code {
    pub const ANY: u64 = 1;
    pub const ANY_WITH_EXPRESSED_TYPE: u64 = 2;
    pub const CALIBRATED: u64 = 3;
    pub const UNIFORM: u64 = 4;
    pub const PER_AXIS: u64 = 5;
    pub const SUB_CHANNEL: u64 = 6;
}

fn find_float_type(type_code: u64) -> Option<FloatType> {
    use FloatType::*;
    // Up to LLVM 22, the types of the second list are written as text.
    let (first_code, floats): (_, &[_]) = match type_code {
        ..21 => (3, &[BF16, F16, F32, F64]),
        _ => (
            21,
            &[
                TF32,
                F8E5M2,
                F8E4M3,
                F8E4M3FN,
                F8E5M2FNUZ,
                F8E4M3FNUZ,
                F8E4M3B11FNUZ,
                F8E3M4,
                F4E2M1FN,
                F6E2M3FN,
                F6E3M2FN,
                F8E8M0FNU,
            ],
        ),
    };
    floats.get(usize::try_from(type_code.checked_sub(first_code)?).ok()?).copied()
}

impl<'s> Decoder<'_, 's> {
    pub(super) fn decode_builtin_type(&mut self, cursor: &mut Cursor<'s>) -> Result<Type> {
        match cursor.read_unsigned()? {
            code::INTEGER => decode_int_type(cursor),
            code::INDEX => Ok(Type::Index),
            code::MXI8 => Ok(Type::MxInt8),
            code::FUNCTION => {
                let inputs = self.read_references(cursor, Self::read_type)?;
                Ok(Type::function(inputs, self.read_references(cursor, Self::read_type)?))
            }
            type_code @ (code::TENSOR | code::TENSOR_WITH_ENCODING | code::UNRANKED_TENSOR) => {
                self.decode_tensor_type(type_code, cursor)
            }
            type_code => match find_float_type(type_code) {
                Some(float) => Ok(Type::Float(float)),
                None => self.decode_opaque_type(type_code, cursor),
            },
        }
    }

    fn decode_tensor_type(&mut self, type_code: u64, cursor: &mut Cursor<'_>) -> Result<Type> {
        let has_encoding = type_code == code::TENSOR_WITH_ENCODING;
        let encoding = has_encoding.then(|| self.read_attr(cursor)).transpose()?;
        let shape =
            (type_code != code::UNRANKED_TENSOR).then(|| decode_shape(cursor)).transpose()?;
        create_tensor_type(shape, self.read_type(cursor)?, encoding)
            .map_err(|error| cursor.error(error))
    }

    /// Decodes a type that TOSA does not use to its text.
    fn decode_opaque_type(&mut self, type_code: u64, cursor: &mut Cursor<'s>) -> Result<Type> {
        let text = match type_code {
            code::F80 => "f80".to_owned(),
            code::F128 => "f128".to_owned(),
            code::NONE => "none".to_owned(),
            code::COMPLEX => format!("complex<{}>", self.read_type(cursor)?),
            code::TUPLE => {
                let items = self.read_references(cursor, Self::read_type)?;
                format!(
                    "tuple<{}>",
                    items.iter().map(Type::to_string).collect::<Vec<_>>().join(", ")
                )
            }
            code::VECTOR => {
                format!(
                    "vector<{}{}>",
                    format_shape(&decode_shape(cursor)?),
                    self.read_type(cursor)?
                )
            }
            code::MEMREF
            | code::MEMREF_WITH_SPACE
            | code::UNRANKED_MEMREF
            | code::UNRANKED_MEMREF_WITH_SPACE => self.decode_memref(type_code, cursor)?,
            _ => return Err(undecodable_error(format_args!("the builtin type {type_code}"))),
        };
        self.count_copy(text.as_bytes()).map(|()| Type::opaque(&text))
    }

    /// Returns the text of a `memref`.
    fn decode_memref(&mut self, type_code: u64, cursor: &mut Cursor<'s>) -> Result<String> {
        let has_space =
            matches!(type_code, code::MEMREF_WITH_SPACE | code::UNRANKED_MEMREF_WITH_SPACE);
        let space = has_space.then(|| self.read_attr(cursor)).transpose()?;
        let mut text = if type_code >= code::UNRANKED_MEMREF {
            format!("memref<*x{}", self.read_type(cursor)?)
        } else {
            let shape = decode_shape(cursor)?;
            let text = format!("memref<{}{}", format_shape(&shape), self.read_type(cursor)?);
            let axes: Vec<_> = (0..shape.len()).map(|axis| format!("d{axis}")).collect();
            let identity = format!("affine_map<({0}) -> ({0})>", axes.join(", "));
            match self.read_attr(cursor)?.to_string() {
                layout if layout == identity => text,
                layout => format!("{text}, {layout}"),
            }
        };
        match space {
            Some(Attr::Int(space, Type::I64)) => _ = write!(text, ", {space}"),
            Some(space) => _ = write!(text, ", {space}"),
            None => {}
        }
        Ok(text + ">")
    }

    pub(super) fn decode_quant_type(&mut self, cursor: &mut Cursor<'s>) -> Result<Type> {
        let read_bits = |cursor: &mut Cursor<'_>| cursor.read_bits(64);
        let type_code = cursor.read_unsigned()?;
        match type_code {
            quant_code::ANY | quant_code::ANY_WITH_EXPRESSED_TYPE => {}
            quant_code::UNIFORM | quant_code::PER_AXIS => {}
            quant_code::CALIBRATED => return Err(undecodable_error("a '!quant.calibrated' type")),
            quant_code::SUB_CHANNEL => {
                return Err(undecodable_error("a block-wise quantized type"));
            }
            _ => return Err(undecodable_error(format_args!("the quantized type {type_code}"))),
        }
        let is_signed = cursor.read_unsigned()? & 1 != 0;
        let width = self.read_type(cursor)?.bit_width().unwrap_or(0);
        let storage = if is_signed { Type::int(width) } else { Type::unsigned(width) };
        let expressed =
            (type_code != quant_code::ANY).then(|| self.read_type(cursor)).transpose()?;
        let mut parts = QuantParts::new(storage, expressed.unwrap_or(Type::F32));
        if type_code == quant_code::UNIFORM {
            (parts.scale_bits, parts.zero_points) =
                (vec![read_bits(cursor)?], vec![cursor.read_signed()?]);
        } else if type_code == quant_code::PER_AXIS {
            parts.axis = Some(cursor.read_unsigned()? as u32);
        }
        let (min, max) = (cursor.read_signed()?, cursor.read_signed()?);
        parts.range = Some((min, max));
        if type_code == quant_code::PER_AXIS {
            parts.scale_bits = cursor.read_list(read_bits)?;
            parts.zero_points = cursor.read_list(Cursor::read_signed)?;
        }
        if type_code >= quant_code::UNIFORM {
            return parts.build().map_err(|error| cursor.error(error));
        }
        let mut text = format!("!quant.any<{}{width}", if is_signed { 'i' } else { 'u' });
        if storage.int_range() != Some((min.into(), max.into())) {
            _ = write!(text, "<{min}:{max}>");
        }
        expressed.into_iter().for_each(|expressed| _ = write!(text, ":{expressed}"));
        self.count_copy(text.as_bytes()).map(|()| Type::opaque(&(text + ">")))
    }
}

fn decode_int_type(cursor: &mut Cursor<'_>) -> Result<Type> {
    use Signedness::{Signed, Signless, Unsigned};
    let packed = cursor.read_unsigned()?;
    let width = u32::try_from(packed >> 2).ok().filter(|&width| width <= MAX_INT_WIDTH);
    match width.zip([Signless, Signed, Unsigned].get(packed as usize & 3)) {
        Some((width, &signedness)) => Ok(Type::Int(IntType { width, signedness })),
        None => Err(cursor.error("an integer type is invalid")),
    }
}

fn decode_shape(cursor: &mut Cursor<'_>) -> Result<Dims> {
    let rank = cursor.read_index()?;
    check_rank(rank).map_err(|error| cursor.error(error))?;
    let decode_size = |_| match cursor.read_signed()? {
        i64::MIN => Ok(DYNAMIC),
        size @ 0.. => Ok(size),
        size => Err(cursor.error(format_args!("a dimension has the size {size}"))),
    };
    (0..rank).map(decode_size).collect()
}

/// Formats `shape` as in `2x?x`.
fn format_shape(shape: &[i64]) -> String {
    shape
        .iter()
        .map(|&size| if size == DYNAMIC { "?x".into() } else { format!("{size}x") })
        .collect()
}
