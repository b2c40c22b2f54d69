//! Indexes the strings, op names, attributes, types and properties that ops refer to by number.

use std::ops::Range;

use super::cursor::Cursor;
use super::sections::{Section, Sections, read_nested_section, version};
use crate::Source;
use crate::result::Result;

/// The name of an op.
pub(super) struct OpNameEntry<'s> {
    pub dialect: &'s [u8],
    /// The name without its dialect.
    pub name: &'s [u8],
    /// Whether the producer knew the op, and so wrote its properties in the op's own encoding.
    pub was_registered: bool,
}

/// An attribute or a type.
pub(super) struct Entry<'s> {
    pub dialect: &'s [u8],
    pub range: Range<usize>,
    /// Whether it is in its dialect's own encoding, instead of in MLIR's textual syntax.
    pub is_encoded: bool,
}

#[derive(Default)]
pub(super) struct Tables<'s> {
    pub strings: Vec<&'s [u8]>,
    pub dialects: Vec<&'s [u8]>,
    pub op_names: Vec<OpNameEntry<'s>>,
    /// The attributes, and then the types.
    pub entries: Vec<Entry<'s>>,
    pub attr_count: usize,
    pub properties: Vec<Cursor<'s>>,
}

impl<'s> Tables<'s> {
    pub fn read(source: &'s Source, sections: &Sections) -> Result<Self> {
        let load = |section| Cursor::load(source, sections.require(section)?);
        let mut tables = Self::default();
        tables.read_strings(load(Section::Strings)?)?;
        tables.read_dialects(load(Section::Dialects)?, sections.version)?;
        tables.read_entries(load(Section::EntrySizes)?, sections.require(Section::Entries)?)?;
        if sections.find(Section::Properties).is_some_and(|range| !range.is_empty()) {
            tables.properties = load(Section::Properties)?.read_list(|cursor| {
                let size = cursor.read_index()?;
                cursor.read_part(size)
            })?;
        }
        Ok(tables)
    }

    /// Reads the index of a string, and returns the string.
    pub fn read_string(&self, cursor: &mut Cursor<'_>) -> Result<&'s [u8]> {
        let index = cursor.read_index()?;
        cursor.look_up(&self.strings, index, "string").copied()
    }

    /// Reads the index of a dialect, and returns its name.
    pub fn read_dialect(&self, cursor: &mut Cursor<'_>) -> Result<&'s [u8]> {
        let index = cursor.read_index()?;
        cursor.look_up(&self.dialects, index, "dialect").copied()
    }

    /// The sizes are in reverse order, and include a terminating zero.
    fn read_strings(&mut self, mut cursor: Cursor<'s>) -> Result<()> {
        for size in cursor.read_list(Cursor::read_index)?.into_iter().rev() {
            self.strings.push(&cursor.read_bytes(size)?[..size.saturating_sub(1)]);
        }
        Ok(())
    }

    fn read_dialects(&mut self, mut cursor: Cursor<'s>, file_version: u64) -> Result<()> {
        for _ in 0..cursor.read_count()? {
            let (name, has_version) =
                cursor.read_flagged_if(file_version >= version::DIALECT_VERSIONS)?;
            self.dialects.push(cursor.look_up(&self.strings, name, "string")?);
            if has_version {
                read_nested_section(&mut cursor, Section::DialectVersion)?;
            }
        }
        if file_version >= version::OPTIONAL_ARGUMENT_LOCATIONS {
            self.op_names.reserve(cursor.read_count()?);
        }
        while !cursor.rest().is_empty() {
            let dialect = self.read_dialect(&mut cursor)?;
            for _ in 0..cursor.read_count()? {
                let (name, was_registered) =
                    cursor.read_flagged_if(file_version >= version::PROPERTIES)?;
                let name = cursor.look_up(&self.strings, name, "string")?;
                self.op_names.push(OpNameEntry { dialect, name, was_registered });
            }
        }
        Ok(())
    }

    /// Divides `data` among the attributes and types, by the sizes at `cursor`.
    fn read_entries(&mut self, mut cursor: Cursor<'s>, mut data: Range<usize>) -> Result<()> {
        self.attr_count = cursor.read_count()?;
        let entry_count = self.attr_count + cursor.read_count()?;
        self.entries.reserve(entry_count);
        while self.entries.len() < entry_count {
            let dialect = self.read_dialect(&mut cursor)?;
            for _ in 0..cursor.read_count()? {
                let (size, is_encoded) = cursor.read_flagged()?;
                if size > data.len() {
                    return Err(cursor.error(format_args!("{size} bytes exceed their section")));
                }
                self.entries.push(Entry {
                    dialect,
                    range: data.start..data.start + size,
                    is_encoded,
                });
                data.start += size;
            }
        }
        Ok(())
    }
}
