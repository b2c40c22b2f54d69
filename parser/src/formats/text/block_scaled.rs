//! Parses `!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f4E2M1FN>`. In a constant's attribute, the type
//! ends in a list of scales: `, {0.5, 4.0}>`.

use tosa_dialect::{BlockValue, Type};

use super::cursor::Cursor;
use super::dense::read_typed_element;
use super::reader::Reader;
use super::scalar_type::parse_scalar_type;
use crate::result::Result;

pub(super) const BLOCK_SCALED_PREFIX: &str = "!tosa.block_scaled<";

impl<'s> Reader<'_, 's> {
    /// Converts the type `text`, which begins with [`BLOCK_SCALED_PREFIX`].
    pub(super) fn convert_block_scaled_type(&self, text: &'s str) -> Result<Type> {
        let position = self.cursor.offset_of(text) + BLOCK_SCALED_PREFIX.len();
        let mut cursor = Cursor { text: self.cursor.text, position };
        ["BLOCK_SHAPE_32", ":", "f8E8M0FNU", ":"]
            .into_iter()
            .try_for_each(|token| cursor.expect(token))?;
        let rest = cursor.rest();
        let name = rest.split([',', '>', ' ', '\n']).next().unwrap_or(rest);
        let element =
            if name == "!tosa.mxint8" { Some(Type::MxInt8) } else { parse_scalar_type(name) };
        let value = element.and_then(BlockValue::from_type).ok_or_else(|| {
            cursor.error(name, format!("the values of a block cannot have the type '{name}'"))
        })?;
        cursor.position += name.len();
        if cursor.eat(">") {
            return Ok(Type::BlockScaled(value, None));
        }
        cursor.expect(",")?;
        cursor.expect("{")?;
        let mut scales = Vec::new();
        while scales.is_empty() || cursor.eat(",") {
            if cursor.peek("-") {
                return Err(cursor.expected_error("a scale that is not negative"));
            }
            scales.push(read_typed_element(&mut cursor, Type::F8E8M0)? as u8);
        }
        cursor.expect("}")?;
        cursor.expect(">")?;
        Ok(Type::with_block_scales(value, scales))
    }
}
