//! Converts number, string and name literals to their values.

use std::borrow::Cow;
use std::num::IntErrorKind::PosOverflow;
use std::str::FromStr;

use tosa_dialect::{FloatType, Signedness, Type};

use super::reader::Reader;
use crate::result::Result;

/// Parses `token` as a number of type `ty`. Returns its bits, or an error message.
#[inline]
pub(super) fn parse_number(token: &str, ty: Type) -> std::result::Result<u64, String> {
    match (ty, token) {
        (Type::Float(float), _) => parse_float(token, float),
        (_, "true" | "false") if ty.bit_width() == Some(1) => Ok((token == "true").into()),
        (Type::Int(int), _) => parse_integer(token, int.width, int.signedness, ty),
        (Type::Index, _) => parse_integer(token, 64, Signedness::Signed, ty),
        _ => Err(format!("a number cannot have the type {ty}")),
    }
}

fn parse_float(token: &str, float: FloatType) -> std::result::Result<u64, String> {
    let name = float.name();
    if let Some(digits) = token.strip_prefix("0x") {
        let bits = u64::from_str_radix(digits, 16).ok();
        let fits = bits.filter(|bits| 64 - bits.leading_zeros() <= float.width());
        return fits.ok_or_else(|| format!("'{token}' has too many bits for {name}"));
    }
    let has_digit =
        token.strip_prefix('-').unwrap_or(token).starts_with(|c: char| c.is_ascii_digit());
    match token.parse::<f64>() {
        Ok(value) if has_digit && token.contains('.') => Ok(float.round(value)),
        Ok(_) if has_digit => {
            Err(format!("an {name} needs a decimal point, and '{token}' has none"))
        }
        _ => Err(format!("expected a number of type {name}, found '{token}'")),
    }
}

fn parse_integer(
    token: &str,
    width: u32,
    signedness: Signedness,
    ty: Type,
) -> std::result::Result<u64, String> {
    let unsigned = token.strip_prefix('-').unwrap_or(token);
    let (digits, radix) = unsigned.strip_prefix("0x").map_or((unsigned, 10), |hex| (hex, 16));
    let magnitude = u64::from_str_radix(digits, radix).map(i128::from);
    if digits.starts_with('+') || magnitude.as_ref().is_err_and(|e| *e.kind() != PosOverflow) {
        return Err(format!("expected an integer of type {ty}, found '{token}'"));
    }
    let count = 1i128 << width.min(64);
    let range = match signedness {
        Signedness::Signless => -count / 2..count,
        Signedness::Signed => -count / 2..count / 2,
        Signedness::Unsigned => 0..count,
    };
    let value = magnitude.map(|value| if unsigned.len() < token.len() { -value } else { value });
    match value.ok().filter(|value| range.contains(value)) {
        Some(value) => Ok(value as u64),
        None => Err(format!("{token} is out of the range of {ty}")),
    }
}

impl<'s> Reader<'_, 's> {
    pub(super) fn convert_number_bits(&self, token: &str, ty: Type) -> Result<u64> {
        parse_number(token, ty).map_err(|message| self.cursor.error(token, message))
    }

    /// Converts an untyped decimal integer, such as a dimension size.
    pub(super) fn convert_integer<T: FromStr>(&self, token: &str) -> Result<T> {
        token.parse().map_err(|_| self.cursor.error(token, format!("{token} is out of range here")))
    }

    /// Returns the unescaped bytes of `literal`, which includes its quotes.
    #[inline]
    pub(super) fn convert_string(&self, literal: &'s str) -> Result<Cow<'s, [u8]>> {
        let content = &literal[1..literal.len() - 1];
        if self.source.is_lossy() && content.contains('\u{FFFD}') {
            let message = "this string is not UTF-8; save the file in that encoding";
            return Err(self.cursor.error(literal, message));
        }
        if !content.contains('\\') {
            return Ok(content.as_bytes().into());
        }
        let (mut bytes, mut rest) = (Vec::new(), content);
        while let Some((unescaped, escape)) = rest.split_once('\\') {
            let hex = escape.get(..2).and_then(|digits| const_hex::decode_to_array(digits).ok());
            let (byte, length) = match (escape.as_bytes(), hex) {
                (_, Some([byte])) => (byte, 2),
                ([b'n', ..], _) => (b'\n', 1),
                ([b't', ..], _) => (b'\t', 1),
                ([byte @ (b'"' | b'\\'), ..], _) => (*byte, 1),
                _ => return Err(self.cursor.error(&rest[unescaped.len()..], "unknown escape")),
            };
            bytes.extend(unescaped.bytes().chain([byte]));
            rest = &escape[length..];
        }
        bytes.extend(rest.bytes());
        Ok(bytes.into())
    }

    /// Returns the text of a name or symbol, without its `@` and quotes.
    #[inline]
    pub(super) fn convert_name(&self, token: &'s str) -> Result<Cow<'s, str>> {
        let text = token.strip_prefix('@').unwrap_or(token);
        if !text.starts_with('"') {
            return Ok(text.into());
        }
        match self.convert_string(text)? {
            Cow::Borrowed(_) => Ok(text[1..text.len() - 1].into()),
            Cow::Owned(bytes) => String::from_utf8(bytes)
                .map(Cow::Owned)
                .map_err(|_| self.cursor.error(text, "a name must be UTF-8")),
        }
    }
}
