//! Decodes attributes and types on their first use, within limits on nesting and expansion.

use std::fmt::Display;
use std::sync::Arc;

use tosa_dialect::limits::MAX_NESTING;
use tosa_dialect::{Attr, Diagnostic, Loc, Resource, Type};

use super::cursor::Cursor;
use super::resources::read_resources;
use super::sections::Sections;
use super::tables::Tables;
use crate::Source;
use crate::formats::text;
use crate::result::Result;

/// Entries refer to each other by index, so a small file can describe an exponentially large
/// attribute. With its references expanded, one entry may have this many times the file's size...
const MAX_EXPANSION_FACTOR: usize = 64;
/// ... plus this many bytes. The same limit applies to all copies of strings together.
const MAX_EXPANSION_BYTES: usize = 1 << 20;

/// The nesting depth and the size of an entry, with its references expanded.
#[derive(Clone, Copy, Default)]
struct Expansion {
    depth: usize,
    bytes: usize,
}

/// The attributes and types of a file. `read_*` methods read an index at the cursor, and `decode_*`
/// methods read the content of an entry.
pub(super) struct Decoder<'t, 's> {
    pub source: &'s Source,
    pub tables: &'t Tables<'s>,
    pub resources: Vec<Option<Arc<Resource>>>,
    /// The entries that have been decoded, in that order. A type is an [`Attr::Type`].
    decoded: Vec<(Attr, Expansion)>,
    /// For each entry, its position in `decoded` plus 1, or else 0.
    positions: Vec<usize>,
    /// The number of entries that are being decoded.
    depth: usize,
    /// The expansion so far of the innermost of them.
    expansion: Expansion,
    copied_byte_count: usize,
}

impl<'t, 's> Decoder<'t, 's> {
    pub fn new(source: &'s Source, sections: &Sections, tables: &'t Tables<'s>) -> Result<Self> {
        Ok(Self {
            source,
            tables,
            resources: read_resources(source, sections, tables)?,
            decoded: Vec::new(),
            positions: vec![0; tables.entries.len()],
            depth: 0,
            expansion: Expansion::default(),
            copied_byte_count: 0,
        })
    }

    /// Returns the attribute at `index`. Errors are reported at `cursor`.
    pub fn get_attr(&mut self, index: usize, cursor: &Cursor<'_>) -> Result<Attr> {
        cursor.look_up(&self.positions[..self.tables.attr_count], index, "attribute")?;
        self.get_entry(index).cloned()
    }

    pub fn get_type(&mut self, index: usize, cursor: &Cursor<'_>) -> Result<Type> {
        cursor.look_up(&self.positions[self.tables.attr_count..], index, "type")?;
        let ty = self.get_entry(self.tables.attr_count + index)?.as_type();
        ty.ok_or_else(|| cursor.error("expected a type"))
    }

    pub fn read_attr(&mut self, cursor: &mut Cursor<'_>) -> Result<Attr> {
        self.get_attr(cursor.read_index()?, cursor)
    }

    pub fn read_type(&mut self, cursor: &mut Cursor<'_>) -> Result<Type> {
        self.get_type(cursor.read_index()?, cursor)
    }

    pub fn read_loc(&mut self, cursor: &mut Cursor<'_>) -> Result<Arc<Loc>> {
        match self.read_attr(cursor)? {
            Attr::Loc(loc) => Ok(loc),
            _ => Err(cursor.error("expected a location")),
        }
    }

    /// As [`Decoder::read_loc`]. Most ops have a file position of their own, which is not worth caching.
    pub fn read_op_loc(&mut self, cursor: &mut Cursor<'_>) -> Result<Arc<Loc>> {
        let mut after = *cursor;
        let entry = self.tables.entries[..self.tables.attr_count].get(after.read_index()?);
        if let Some(entry) = entry.filter(|entry| entry.is_encoded && entry.dialect == b"builtin")
            && let Some(loc) = self.decode_file_position(&entry.range)?
        {
            *cursor = after;
            return Ok(Arc::new(loc));
        }
        self.read_loc(cursor)
    }

    /// Records that `bytes` of a string are copied or hashed.
    pub fn count_copy(&mut self, bytes: &[u8]) -> Result<()> {
        self.copied_byte_count += bytes.len();
        self.expansion.bytes = self.expansion.bytes.saturating_add(bytes.len());
        self.check_expansion(self.copied_byte_count)
    }

    fn check_expansion(&self, byte_count: usize) -> Result<()> {
        let scaled = self.source.byte_count().saturating_mul(MAX_EXPANSION_FACTOR);
        match scaled.saturating_add(MAX_EXPANSION_BYTES) {
            limit if byte_count <= limit => Ok(()),
            limit => Err(Diagnostic::new(format!(
                "the attributes of this MLIR bytecode expand to more than {limit} bytes"
            ))),
        }
    }

    #[inline(always)]
    fn get_entry(&mut self, index: usize) -> Result<&Attr> {
        if self.positions[index] == 0 {
            self.decode_within_limits(index)?;
        }
        let (attr, inner) = &self.decoded[self.positions[index] - 1];
        self.expansion.depth = self.expansion.depth.max(inner.depth);
        self.expansion.bytes = self.expansion.bytes.saturating_add(inner.bytes);
        Ok(attr)
    }

    /// The limit on nesting also stops an entry that refers to itself.
    #[inline(never)]
    fn decode_within_limits(&mut self, index: usize) -> Result<()> {
        let nesting_error = || {
            Diagnostic::new(format!(
                "an attribute or a type is nested over {MAX_NESTING} levels deep"
            ))
        };
        if self.depth == MAX_NESTING {
            return Err(nesting_error());
        }
        let own = Expansion { depth: 0, bytes: self.tables.entries[index].range.len() };
        let outer = std::mem::replace(&mut self.expansion, own);
        self.depth += 1;
        let attr = self.decode_entry(index)?;
        self.depth -= 1;
        let mut expansion = std::mem::replace(&mut self.expansion, outer);
        expansion.depth += 1;
        if expansion.depth > MAX_NESTING {
            return Err(nesting_error());
        }
        self.check_expansion(expansion.bytes)?;
        self.decoded.push((attr, expansion));
        self.positions[index] = self.decoded.len();
        Ok(())
    }

    /// Reads the number of references that follow, and checks the expansion after each one.
    pub fn read_references<T>(
        &mut self,
        cursor: &mut Cursor<'s>,
        read: fn(&mut Self, &mut Cursor<'s>) -> Result<T>,
    ) -> Result<Vec<T>> {
        cursor.read_list(|cursor| {
            let item = read(self, cursor)?;
            self.check_expansion(self.expansion.bytes).map(|()| item)
        })
    }

    fn decode_entry(&mut self, index: usize) -> Result<Attr> {
        let (entry, is_type) = (&self.tables.entries[index], index >= self.tables.attr_count);
        if entry.is_encoded && entry.dialect == b"builtin" && !is_type {
            return self.decode_builtin_attr(entry.range.clone());
        }
        let mut cursor = Cursor::load(self.source, entry.range.clone())?;
        match entry.dialect {
            _ if !entry.is_encoded => {
                let text = cursor.rest().strip_suffix(&[0]).unwrap_or(cursor.rest());
                text::parse_attribute(text).map_err(|error| {
                    let text = String::from_utf8_lossy(text);
                    Diagnostic::new(format!("cannot read '{text}' in MLIR bytecode: {error}"))
                })
            }
            b"builtin" => self.decode_builtin_type(&mut cursor).map(Attr::Type),
            b"quant" if is_type => self.decode_quant_type(&mut cursor).map(Attr::Type),
            dialect => Err(undecodable_error(format_args!(
                "{} of the dialect '{}'",
                if is_type { "a type" } else { "an attribute" },
                String::from_utf8_lossy(dialect)
            ))),
        }
    }
}

/// Returns the error for valid bytecode that has no decoder here.
#[cold]
pub(super) fn undecodable_error(description: impl Display) -> Diagnostic {
    Diagnostic::new(format!(
        "cannot decode {description} in MLIR bytecode; convert the file to text with its producer"
    ))
}
