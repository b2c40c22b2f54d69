//! Parses `dense_resource<...>`, and the `{-# ... #-}` section that holds the data.

use std::sync::Arc;

use tosa_dialect::{Attr, Blob, DenseElements, Diagnostic, Payload, Resource};

use super::grammar::{Pairs, Rule, next};
use super::reader::Reader;
use crate::result::Result;

impl<'s> Reader<'_, 's> {
    pub(super) fn convert_dense_resource(&mut self, mut parts: Pairs<'s>) -> Result<Attr> {
        self.fail_if_speculative()?;
        let name = self.convert_name(next(&mut parts).as_str())?;
        let type_pair = next(&mut parts);
        let (text, ty) = (type_pair.as_str(), self.convert_type(type_pair)?);
        if !ty.is_tensor() {
            return Err(self.cursor.error(text, format!("a resource is a tensor, not {ty}")));
        }
        Ok(DenseElements::from_resource(ty, self.get_or_create_resource(&name)).into())
    }

    fn get_or_create_resource(&mut self, name: &str) -> Arc<Resource> {
        self.resources.entry(name.to_owned()).or_insert_with(|| Resource::new(name)).clone()
    }

    /// Reads the section. Only the builtin dialect's resources are kept.
    pub(super) fn read_resource_section(&mut self) -> Result<()> {
        self.read_entries("{-#", "#-}", |reader, section| {
            reader.read_entries("{", "}", |reader, owner| {
                let is_kept = (section, owner) == ("dialect_resources", "builtin");
                reader.read_entries("{", "}", |reader, name| match is_kept {
                    true => reader.read_blob(name),
                    false => reader.cursor.parse_pair(Rule::key).map(drop),
                })
            })
        })
    }

    /// Reads `key: value, ...` between two brackets, with `read_value` for each value.
    fn read_entries(
        &mut self,
        open: &str,
        close: &str,
        mut read_value: impl FnMut(&mut Self, &str) -> Result<()>,
    ) -> Result<()> {
        self.cursor.expect(open)?;
        let mut is_first = true;
        while !self.cursor.eat(close) {
            if !std::mem::take(&mut is_first) && !self.cursor.eat(",") {
                return Err(self.cursor.expected_error(&format!("',' or '{close}'")));
            }
            let key = self.cursor.parse_pair(Rule::key)?;
            self.cursor.expect(":")?;
            read_value(self, &self.convert_name(key.as_str())?)?;
        }
        Ok(())
    }

    fn read_blob(&mut self, name: &str) -> Result<()> {
        let (offset, mut span) = (self.cursor.token_offset(), self.read_hex()?);
        let mut header = [0; 4];
        let read = Payload::Hex(span.clone()).read(0, &mut header);
        let alignment = u32::from_le_bytes(header);
        if read.is_err() || alignment.count_ones() > 1 {
            let message = "a resource must begin with its alignment: a power of two, in four bytes";
            return Err(Diagnostic::at(offset, message));
        }
        span.range.start += 2 * header.len();
        let blob = Blob { alignment, payload: Payload::Hex(span) };
        let duplicate_error =
            |_| Diagnostic::at(offset, format!("the resource '{name}' is given twice"));
        self.get_or_create_resource(name).blob.set(blob).map_err(duplicate_error)
    }
}
