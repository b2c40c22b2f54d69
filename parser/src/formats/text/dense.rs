//! Parses the elements of `dense<...>` by hand: there may be millions, too many for a parse tree.

use std::borrow::Cow;

use smallvec::SmallVec;
use tosa_dialect::{Attr, DataError, DenseElements, Diagnostic, HexSpan, Type};

use super::cursor::Cursor;
use super::literal::parse_number;
use super::reader::Reader;
use crate::result::Result;
use crate::upgrade;

type Elements = SmallVec<[u64; 32]>;

impl Reader<'_, '_> {
    /// Reads what follows `start`, the text `dense<`: the elements, `>` and the type.
    pub(super) fn read_dense(&mut self, start: &str) -> Result<Attr> {
        let first = self.cursor.token_offset();
        if self.cursor.peek("tensor<") {
            return self.read_typed_dense(start);
        }
        let hex = if self.cursor.peek("\"0x") { Some(self.read_hex()?) } else { None };
        self.skip_elements();
        let elements_text = &self.cursor.text[first..self.cursor.position];
        self.cursor.expect(">")?;
        self.cursor.expect(":")?;
        let (type_offset, ty) = (self.cursor.token_offset(), self.read_type()?);
        let is_quantized = ty.element() != ty.storage();
        let shape = match ty.static_shape() {
            Some(shape) if ty.element_size().is_some() && (hex.is_some() || !is_quantized) => shape,
            _ if matches!(ty, Type::Opaque(_)) || (ty.is_static() && !is_quantized) => {
                hex.inspect(|span| self.source.require_text(span));
                return Ok(Attr::Opaque(format!("dense<{elements_text}> : {ty}").into()));
            }
            _ => {
                let message =
                    format!("a constant needs a static tensor of unquantized numbers, not {ty}");
                return Err(Diagnostic::at(type_offset, message));
            }
        };
        let to_diagnostic = |error: DataError| self.cursor.error(start, error.to_string());
        let mut elements = Cursor { text: self.cursor.text, position: first };
        let mut bits = Elements::new();
        let dense = if let Some(hex) = hex {
            elements.position = hex.range.end + 1;
            upgrade::decode_hex_constant(ty, hex)
        } else if elements.peek("[") {
            read_lists(&mut elements, shape, ty, &mut bits, read_element)?;
            DenseElements::from_bits(ty, bits.iter().copied())
        } else if elements.peek(">") && shape.contains(&0) {
            DenseElements::from_bits(ty, [].into_iter())
        } else {
            Ok(DenseElements::splat(ty, read_element(&mut elements, ty.element())?))
        };
        elements.expect(">")?;
        dense.map(Attr::Dense).map_err(to_diagnostic)
    }

    /// Reads LLVM 24's form, in which the type comes first: `tensor<2xi8> : [1 : i8, 2 : i8]>`.
    #[cold]
    fn read_typed_dense(&mut self, start: &str) -> Result<Attr> {
        let ty = self.read_type()?;
        self.cursor.expect(":")?;
        let mut bits = Elements::new();
        let dense = match ty.static_shape().filter(|_| ty.element_size().is_some()) {
            None => Err(DataError::UnsupportedType(ty)),
            Some(shape) if self.cursor.peek("[") => {
                read_lists(&mut self.cursor, shape, ty, &mut bits, read_typed_element)?;
                DenseElements::from_bits(ty, bits.into_iter())
            }
            Some(_) => {
                Ok(DenseElements::splat(ty, read_typed_element(&mut self.cursor, ty.element())?))
            }
        };
        self.cursor.expect(">")?;
        dense.map(Attr::Dense).map_err(|error| self.cursor.error(start, error.to_string()))
    }

    /// Reads a string of hex digits that begins `"0x`.
    pub(super) fn read_hex(&mut self) -> Result<HexSpan> {
        self.cursor.expect("\"0x")?;
        let span = self.source.scan_hex_span(self.cursor.position);
        self.cursor.position = span.range.end.min(self.cursor.text.len());
        if !self.cursor.text[self.cursor.position..].starts_with('"') {
            return Err(self.cursor.expected_error_here("a hex digit or '\"'"));
        }
        if !span.range.len().is_multiple_of(2) {
            return Err(Diagnostic::at(span.range.end, "the number of hex digits is odd"));
        }
        self.cursor.position += 1;
        Ok(span)
    }

    /// Moves to the next `>` that is not in a comment.
    fn skip_elements(&mut self) {
        loop {
            let rest = self.cursor.rest().as_bytes();
            let end = memchr::memchr2(b'>', b'/', rest).unwrap_or(rest.len());
            self.cursor.position += end;
            if !rest[end..].starts_with(b"//") {
                return;
            }
        }
    }
}

#[inline]
fn read_element(cursor: &mut Cursor<'_>, element: Type) -> Result<u64> {
    // LLVM 22 has no literals of this type, so each element is a string such as "0x7F".
    if element == Type::MxInt8 {
        let is_quoted = cursor.eat("\"");
        let bits = read_element(cursor, Type::I8)?;
        return if is_quoted { cursor.expect("\"").map(|()| bits) } else { Ok(bits) };
    }
    let rest = cursor.rest();
    let is_number_byte =
        |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-' | b'+');
    let token = &rest[..rest.bytes().take_while(is_number_byte).count()];
    if token.is_empty() {
        return Err(cursor.expected_error("a number"));
    }
    cursor.position += token.len();
    parse_number(token, element).map_err(|message| cursor.error(token, message))
}

/// Reads an `element` that may be followed by its type. That of a block-scaled one is the type of its
/// value, and that of `!tosa.mxint8` is `i8`.
pub(super) fn read_typed_element(cursor: &mut Cursor<'_>, element: Type) -> Result<u64> {
    let (ty, name) = match element.get_block_value_type() {
        Type::MxInt8 => (Type::I8, "i8".into()),
        ty @ Type::Float(float) => (ty, Cow::from(float.name())),
        ty => (ty, ty.to_string().into()),
    };
    let bits = read_element(cursor, ty)?;
    if cursor.eat(":") {
        cursor.expect(&name)?;
    }
    Ok(bits)
}

/// Reads nested lists of shape `shape`, which is a suffix of the shape of `ty`.
fn read_lists(
    cursor: &mut Cursor<'_>,
    shape: &[i64],
    ty: Type,
    bits: &mut Elements,
    read_element: impl Fn(&mut Cursor<'_>, Type) -> Result<u64> + Copy,
) -> Result<()> {
    let shape_error = |cursor: &mut Cursor<'_>, description: String| {
        Err(Diagnostic::at(cursor.token_offset(), format!("{ty} needs {description} here")))
    };
    let Some((&size, inner_shape)) = shape.split_first() else {
        if cursor.peek("[") {
            return shape_error(cursor, "a number, not a list,".to_owned());
        }
        bits.push(read_element(cursor, ty.element())?);
        return Ok(());
    };
    let start = cursor.token_offset();
    if !cursor.eat("[") {
        return shape_error(cursor, format!("a list of {size}"));
    }
    let mut count = 0;
    while !cursor.eat("]") {
        if count > 0 && !cursor.eat(",") {
            return Err(cursor.expected_error("',' or ']'"));
        }
        read_lists(cursor, inner_shape, ty, bits, read_element)?;
        count += 1;
    }
    if count != size {
        cursor.position = start;
        return shape_error(cursor, format!("a list of {size}, not of {count},"));
    }
    Ok(())
}
