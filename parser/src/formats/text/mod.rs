//! Parses MLIR text, one op at a time.

mod alias;
mod attr;
mod block_scaled;
mod cursor;
mod custom;
mod dense;
mod format;
mod function;
mod grammar;
mod literal;
mod location;
mod op;
mod op_start;
mod pending_op;
mod reader;
mod region;
mod resources;
mod scalar_type;
mod scope;
mod speculation;
mod syntax_error;
mod types;
mod values;

use std::ops::Range;

use tosa_dialect::{Attr, Module, OpKind};

use crate::result::Result;
use crate::{Options, Source};
use reader::Reader;

pub(crate) fn parse(source: &Source, part: Range<usize>, options: &Options) -> Result<Module> {
    speculation::with_speculative_ops(source, part.clone(), options, |speculative_ops| {
        let mut reader = Reader { speculative_ops, ..Reader::new(source, part, options) };
        reader.read_file()?;
        Ok(reader.module)
    })
}

/// Parses `text`, which is exactly one attribute or type.
pub(super) fn parse_attribute(text: &[u8]) -> Result<Attr> {
    let (source, options) = (Source::new("", text), Options::default());
    let mut reader = Reader::new(&source, 0..source.resident_text().len(), &options);
    let attr = reader.read_attribute()?;
    if reader.cursor.rest().is_empty() {
        Ok(attr)
    } else {
        Err(reader.cursor.expected_error("the end"))
    }
}

impl Reader<'_, '_> {
    fn read_file(&mut self) -> Result<()> {
        let body = self.module.body().id();
        while let Some(first) = self.cursor.rest().bytes().next() {
            match first {
                b'#' | b'!' => self.read_alias_definition()?,
                b'{' => self.read_resource_section()?,
                _ => self.read_op(body, OpKind::Module)?,
            }
        }
        std::mem::take(&mut self.upgrader).finish(&mut self.module, self.options.strict)?;
        self.resolve_locations()
    }
}
