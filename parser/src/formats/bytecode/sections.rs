//! Reads the header of a file, and finds its sections.

use std::ops::Range;

use tosa_dialect::Diagnostic;

use super::cursor::Cursor;
use crate::Source;
use crate::result::Result;
use crate::source::BYTECODE_MAGIC;

/// The first version of the format with each feature.
pub(super) mod version {
    pub const DIALECT_VERSIONS: u64 = 1;
    pub const REGION_SECTIONS: u64 = 2;
    pub const USE_LIST_ORDERS: u64 = 3;
    pub const OPTIONAL_ARGUMENT_LOCATIONS: u64 = 4;
    pub const PROPERTIES: u64 = 5;
    pub const LATEST: u64 = 6;
}

/// The id of a section.
#[derive(Clone, Copy, Debug)]
pub(super) enum Section {
    Strings = 0,
    Dialects = 1,
    Entries = 2,
    EntrySizes = 3,
    Ops = 4,
    Resources = 5,
    ResourceSizes = 6,
    DialectVersion = 7,
    Properties = 8,
}

const SECTION_COUNT: usize = Section::Properties as usize + 1;
/// The bit of a section's id that says that an alignment follows its size.
const HAS_ALIGNMENT: u8 = 0x80;
/// The maximum size of the header, which is mostly the producer's name.
const MAX_HEADER_BYTES: usize = 4096;

/// The header of a file, and the byte range of each of its sections.
pub(super) struct Sections {
    pub version: u64,
    /// The name of the program that wrote the file, such as `MLIR22.1.8`.
    pub producer: String,
    ranges: [Option<Range<usize>>; SECTION_COUNT],
}

impl Sections {
    pub fn read(source: &Source) -> Result<Self> {
        let end = source.byte_count();
        let mut cursor = Cursor::load(source, BYTECODE_MAGIC.len()..end.min(MAX_HEADER_BYTES))?;
        let version = cursor.read_unsigned()?;
        let name_length = memchr::memchr(0, cursor.rest()).unwrap_or(cursor.rest().len());
        let producer = String::from_utf8_lossy(cursor.read_bytes(name_length)?).into_owned();
        if version > version::LATEST {
            return Err(Diagnostic::new(format!(
                "this is MLIR bytecode of version {version}, written by '{producer}'; \
                 the versions up to {} can be read",
                version::LATEST
            )));
        }
        cursor.read_byte()?;
        let (mut ranges, mut offset) = (<[_; SECTION_COUNT]>::default(), cursor.offset());
        while offset < end {
            let mut header = Cursor::load_header(source, &(offset..end))?;
            let (id, range) = read_section_header(&mut header, end)?;
            offset = range.end;
            match ranges.get_mut(usize::from(id)) {
                Some(entry @ None) => *entry = Some(range),
                _ => return Err(header.error(format_args!("section {id} is unknown or repeated"))),
            }
        }
        Ok(Self { version, producer, ranges })
    }

    pub fn find(&self, section: Section) -> Option<Range<usize>> {
        self.ranges[section as usize].clone()
    }

    /// Returns the range of a section that every file has.
    pub fn require(&self, section: Section) -> Result<Range<usize>> {
        self.find(section).ok_or_else(|| {
            Diagnostic::new(format!(
                "malformed MLIR bytecode: section {} is missing",
                section as u8
            ))
        })
    }
}

/// Returns the id and the range of a section that ends by the file offset `limit`.
fn read_section_header(cursor: &mut Cursor<'_>, limit: usize) -> Result<(u8, Range<usize>)> {
    let (id, size) = (cursor.read_byte()?, cursor.read_index()?);
    let alignment = if id & HAS_ALIGNMENT != 0 { cursor.read_index()? } else { 1 };
    Ok((id & !HAS_ALIGNMENT, cursor.locate_data(size, alignment, limit)?))
}

/// Reads a section within another one, and returns its content.
pub(super) fn read_nested_section<'s>(
    cursor: &mut Cursor<'s>,
    expected: Section,
) -> Result<Cursor<'s>> {
    let limit = cursor.offset() + cursor.rest().len();
    let (id, range) = read_section_header(cursor, limit)?;
    if id != expected as u8 {
        return Err(cursor.error(format_args!("expected section {}, not {id}", expected as u8)));
    }
    cursor.read_bytes(range.start - cursor.offset())?;
    cursor.read_part(range.len())
}
