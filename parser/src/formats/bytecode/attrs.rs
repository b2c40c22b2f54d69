//! Decodes the attributes and locations of the builtin dialect.

use std::ops::Range;
use std::sync::Arc;

use tosa_dialect::{Attr, Attrs, Loc, Name, Type};

use super::cursor::Cursor;
use super::decoder::{Decoder, undecodable_error};
use crate::result::Result;

/// The number at the start of each kind of attribute.
mod code {
    pub const ARRAY: u64 = 0;
    pub const DICTIONARY: u64 = 1;
    pub const STRING: u64 = 2;
    pub const TYPED_STRING: u64 = 3;
    pub const SYMBOL: u64 = 4;
    pub const NESTED_SYMBOL: u64 = 5;
    pub const TYPE: u64 = 6;
    pub const UNIT: u64 = 7;
    pub const INTEGER: u64 = 8;
    pub const FLOAT: u64 = 9;
    pub const CALL_SITE: u64 = 10;
    pub const FILE_POSITION: u64 = 11;
    pub const FUSED: u64 = 12;
    pub const FUSED_WITH_METADATA: u64 = 13;
    pub const NAMED_LOCATION: u64 = 14;
    pub const UNKNOWN_LOCATION: u64 = 15;
    pub const DENSE_RESOURCE: u64 = 16;
    pub const DENSE_ARRAY: u64 = 17;
    pub const DENSE: u64 = 18;
    pub const DENSE_STRINGS: u64 = 19;
    pub const SPARSE: u64 = 20;
    pub const DISTINCT: u64 = 21;
    pub const FILE_RANGE: u64 = 22;
}

impl<'s> Decoder<'_, 's> {
    /// This recurses for each level of nesting. The cases are separate functions, so that its stack
    /// frame is small even in an unoptimized build.
    pub(super) fn decode_builtin_attr(&mut self, range: Range<usize>) -> Result<Attr> {
        let mut cursor = Cursor::load_header(self.source, &range)?;
        let attr_code = cursor.read_unsigned()?;
        if attr_code != code::DENSE && cursor.offset() + cursor.rest().len() < range.end {
            cursor = Cursor::load(self.source, cursor.offset()..range.end)?;
        }
        let cursor = &mut cursor;
        match attr_code {
            code::ARRAY => {
                self.read_references(cursor, Self::read_attr).map(|items| Attr::Array(items.into()))
            }
            code::DICTIONARY => self
                .read_references(cursor, Self::read_named_attr)
                .map(|entries| Attrs::new(entries).into()),
            code::STRING | code::TYPED_STRING => self.decode_string(attr_code, cursor),
            code::SYMBOL | code::NESTED_SYMBOL => self.decode_symbol(attr_code, cursor),
            code::TYPE => self.read_type(cursor).map(Attr::Type),
            code::UNIT => Ok(Attr::Unit),
            code::INTEGER | code::FLOAT => self.decode_number(cursor),
            code::CALL_SITE..=code::UNKNOWN_LOCATION | code::FILE_RANGE => {
                self.decode_loc(attr_code, cursor).map(|loc| Attr::Loc(Arc::new(loc)))
            }
            code::DENSE_RESOURCE => self.decode_dense_resource(cursor).map(Attr::Dense),
            code::DENSE_ARRAY => self.decode_dense_array(cursor),
            code::DENSE => self.decode_dense(cursor, range.end).map(Attr::Dense),
            code::DENSE_STRINGS => self.decode_dense_strings(cursor).map(Attr::Dense),
            code::SPARSE => Err(undecodable_error("a 'sparse' attribute")),
            code::DISTINCT => Err(undecodable_error("a 'distinct' attribute")),
            _ => Err(undecodable_error(format_args!("the builtin attribute {attr_code}"))),
        }
    }

    fn decode_string(&mut self, attr_code: u64, cursor: &mut Cursor<'_>) -> Result<Attr> {
        let bytes = self.tables.read_string(cursor)?;
        self.count_copy(bytes)?;
        let string = Attr::String(bytes.into());
        if attr_code == code::STRING {
            return Ok(string);
        }
        let ty = self.read_type(cursor)?;
        self.create_opaque(format!("{string} : {ty}"))
    }

    fn decode_symbol(&mut self, attr_code: u64, cursor: &mut Cursor<'s>) -> Result<Attr> {
        let root = Attr::Symbol(self.read_name(cursor, |name| name.into())?);
        if attr_code == code::SYMBOL {
            return Ok(root);
        }
        let mut path = root.to_string();
        for part in self.read_references(cursor, Self::read_attr)? {
            let Attr::Symbol(_) = part else { return Err(cursor.error("expected a symbol")) };
            path += &format!("::{part}");
        }
        self.create_opaque(path)
    }

    fn decode_number(&mut self, cursor: &mut Cursor<'_>) -> Result<Attr> {
        match self.read_type(cursor)? {
            Type::Float(float) => {
                let bits = cursor.read_bits(float.width())?;
                Ok(Attr::Float(bits & (u64::MAX >> (64 - float.width())), float))
            }
            Type::Index => Ok(Attr::Int(cursor.read_signed()?, Type::Index)),
            ty @ Type::Int(int) if int.width <= 64 => {
                Ok(Attr::int(cursor.read_bits(int.width)? as i64, ty))
            }
            ty => Err(undecodable_error(format_args!("a number of type {ty}"))),
        }
    }

    fn create_opaque(&mut self, text: String) -> Result<Attr> {
        self.count_copy(text.as_bytes()).map(|()| Attr::Opaque(text.into()))
    }

    fn read_string_attr(&mut self, cursor: &mut Cursor<'_>) -> Result<Arc<[u8]>> {
        match self.read_attr(cursor)? {
            Attr::String(bytes) => Ok(bytes),
            _ => Err(cursor.error("expected a string")),
        }
    }

    /// Reads a string attribute that is UTF-8, and returns the result of `convert` for it.
    fn read_name<T>(&mut self, cursor: &mut Cursor<'_>, convert: fn(&str) -> T) -> Result<T> {
        let bytes = self.read_string_attr(cursor)?;
        self.count_copy(&bytes)?;
        let name = str::from_utf8(&bytes).ok().filter(|name| !name.is_empty());
        name.map(convert).ok_or_else(|| cursor.error("a name is empty or is not UTF-8"))
    }

    fn read_named_attr(&mut self, cursor: &mut Cursor<'_>) -> Result<(Name, Attr)> {
        Ok((self.read_name(cursor, Name::new)?, self.read_attr(cursor)?))
    }

    /// Decodes the builtin attribute in `range`, if it is a position in a file.
    pub(super) fn decode_file_position(&mut self, range: &Range<usize>) -> Result<Option<Loc>> {
        let mut cursor = Cursor::load_header(self.source, range)?;
        let is_position = cursor.read_unsigned()? == code::FILE_POSITION;
        is_position.then(|| self.decode_loc(code::FILE_POSITION, &mut cursor)).transpose()
    }

    fn decode_loc(&mut self, loc_code: u64, cursor: &mut Cursor<'s>) -> Result<Loc> {
        Ok(match loc_code {
            code::CALL_SITE => Loc::CallSite(self.read_loc(cursor)?, self.read_loc(cursor)?),
            code::FILE_POSITION | code::FILE_RANGE => {
                let name = self.read_string_attr(cursor)?;
                let count = if loc_code == code::FILE_RANGE { cursor.read_index()? } else { 2 };
                let mut numbers = [0; 4];
                let numbers =
                    numbers.get_mut(..count).ok_or_else(|| cursor.error("a range is too long"))?;
                for number in numbers.iter_mut() {
                    *number = cursor.read_unsigned()? as u32;
                }
                Loc::from_file_range(name, numbers)
            }
            code::FUSED | code::FUSED_WITH_METADATA => {
                let parts = self.read_references(cursor, Self::read_loc)?;
                let has_metadata = loc_code == code::FUSED_WITH_METADATA;
                Loc::Fused(has_metadata.then(|| self.read_attr(cursor)).transpose()?, parts)
            }
            code::NAMED_LOCATION => {
                let (name, child) = (self.read_string_attr(cursor)?, self.read_loc(cursor)?);
                Loc::Name(name, Some(child).filter(|child| **child != Loc::Unknown))
            }
            _ => Loc::Unknown,
        })
    }
}
