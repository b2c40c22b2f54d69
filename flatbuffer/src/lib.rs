//! A bounds-checked reader for the tables of an untrusted flatbuffer.
//!
//! Offsets may be out of bounds, and many may refer to the same data. Each read is therefore
//! checked against the file size, and charged to a budget that is proportional to that size.

use std::cell::Cell;
use std::ops::Range;

use tosa_dialect::{Diagnostic, RawSpan};

/// The result of reading a part of a file.
pub type Result<T = ()> = std::result::Result<T, Diagnostic>;

/// The bytes of a file. Each `range` is in bounds.
pub trait Content {
    /// The size of the file.
    fn byte_count(&self) -> usize;

    /// Reads `range`, which then stays in memory.
    fn read_cached(&self, range: Range<usize>) -> Result<&[u8]>;

    /// Refers to `range` without reading it.
    fn get_raw_span(&self, range: Range<usize>) -> RawSpan;
}

/// The budget per byte of the file. Reading one byte costs 1.
const BUDGET_PER_BYTE: usize = 64;
/// The cost of reading a table: roughly the bytes of memory that importing it allocates.
const TABLE_COST: usize = 128;

/// The index of a field in its table's vtable.
pub type Field = u16;

/// Defines a module for each table of a schema, with the index of each field.
#[macro_export]
macro_rules! tables {
    ($($table:ident { $($field:ident = $index:literal),* })*) => {$(
        pub(crate) mod $table {
            $(pub const $field: $crate::Field = $index;)*
        }
    )*};
}

/// A flatbuffer, and the remaining budget for reading it.
pub struct File<'b> {
    /// The file's bytes.
    pub source: &'b dyn Content,
    /// The file extension that names the format in error messages, such as `.tosa`.
    extension: &'static str,
    budget: Cell<usize>,
}

impl<'b> File<'b> {
    /// Creates a reader whose budget is proportional to the size of `source`.
    pub fn new(source: &'b dyn Content, extension: &'static str) -> Self {
        let budget = source.byte_count().saturating_mul(BUDGET_PER_BYTE).saturating_add(1 << 24);
        Self { source, extension, budget: Cell::new(budget) }
    }

    /// Creates the error for a file that violates its schema.
    #[cold]
    pub fn malformed_file_error(&self, reason: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::new(format!("malformed {} file: {reason}", self.extension))
    }

    /// Reads the root table.
    pub fn root(&'b self) -> Result<Table<'b>> {
        self.read_table(0)
    }

    /// Deducts `cost` from the budget, or fails if that is exhausted.
    pub fn charge(&self, cost: usize) -> Result<()> {
        let remaining = self.budget.get().checked_sub(cost);
        let error = || {
            self.malformed_file_error(format_args!(
                "its offsets refer to shared data too often for a file of {} bytes",
                self.source.byte_count()
            ))
        };
        self.budget.set(remaining.ok_or_else(error)?);
        Ok(())
    }

    /// Reads `range`.
    pub fn read_bytes(&self, range: Range<usize>) -> Result<&'b [u8]> {
        self.charge_read(&range)?;
        self.source.read_cached(range)
    }

    /// Checks that `range` is in bounds, and charges the cost of reading it.
    pub fn charge_read(&self, range: &Range<usize>) -> Result<()> {
        self.check_bounds(range)?;
        self.charge(range.len())
    }

    /// Fails unless the range lies within the file.
    pub fn check_bounds(&self, &Range { start, end }: &Range<usize>) -> Result<()> {
        let length = self.source.byte_count();
        if start > end || end > length {
            return Err(self.malformed_file_error(format_args!(
                "byte range {start}..{end} exceeds the file size of {length} bytes"
            )));
        }
        Ok(())
    }

    fn read_array<const N: usize>(&self, position: usize) -> Result<[u8; N]> {
        let bytes = self.read_bytes(position..position.saturating_add(N))?;
        Ok(std::array::from_fn(|index| bytes[index]))
    }

    /// Returns the position that the offset stored at `position` refers to.
    fn follow_offset(&self, position: usize) -> Result<usize> {
        Ok(position.saturating_add(u32::from_le_bytes(self.read_array(position)?) as usize))
    }

    /// Reads the table that the offset stored at `position` refers to.
    fn read_table(&'b self, position: usize) -> Result<Table<'b>> {
        self.charge(TABLE_COST)?;
        let start = self.follow_offset(position)?;
        let vtable_offset = i32::from_le_bytes(self.read_array(start)?);
        let vtable = usize::try_from(start as i64 - i64::from(vtable_offset)).unwrap_or(usize::MAX);
        let size = usize::from(u16::from_le_bytes(self.read_array(vtable)?));
        Ok(Table { file: self, start, vtable: self.read_bytes(vtable + 4..vtable + size)? })
    }

    /// Returns the byte range of the vector that the offset stored at `position` refers to.
    fn find_vector(&self, position: usize, element_size: usize) -> Result<Range<usize>> {
        let start = self.follow_offset(position)?;
        let count = u32::from_le_bytes(self.read_array(start)?) as usize;
        let end = (start + 4).saturating_add(count.saturating_mul(element_size));
        self.check_bounds(&(start + 4..end)).map(|()| start + 4..end)
    }

    fn read_string(&self, range: Range<usize>) -> Result<&'b str> {
        let start = range.start;
        str::from_utf8(self.read_bytes(range)?).map_err(|_| {
            self.malformed_file_error(format_args!("the string at byte {start} is not UTF-8"))
        })
    }
}

/// A flatbuffer table. An absent field reads as zero or as empty.
#[derive(Clone, Copy)]
pub struct Table<'b> {
    /// The file that contains the table.
    pub file: &'b File<'b>,
    start: usize,
    /// For each field, its offset from `start`.
    vtable: &'b [u8],
}

impl<'b> Table<'b> {
    /// Creates a table that has no fields.
    pub fn empty(file: &'b File<'b>) -> Self {
        Self { file, start: 0, vtable: &[] }
    }

    fn find_field(&self, field: Field) -> Option<usize> {
        let offset = u16::from_le_bytes(*self.vtable.as_chunks().0.get(usize::from(field))?);
        (offset != 0).then(|| self.start + usize::from(offset))
    }

    /// Whether `field` is present.
    pub fn has(&self, field: Field) -> bool {
        self.find_field(field).is_some()
    }

    fn read_scalar<const N: usize>(&self, field: Field) -> Result<[u8; N]> {
        self.find_field(field).map_or(Ok([0; N]), |position| self.file.read_array(position))
    }

    /// Reads a `u8`.
    pub fn read_u8(&self, field: Field) -> Result<u8> {
        self.read_scalar(field).map(u8::from_le_bytes)
    }

    /// Reads a `bool`.
    pub fn read_bool(&self, field: Field) -> Result<bool> {
        Ok(self.read_u8(field)? != 0)
    }

    /// Reads a `u32`.
    pub fn read_u32(&self, field: Field) -> Result<u32> {
        self.read_scalar(field).map(u32::from_le_bytes)
    }

    /// Reads a `u64`.
    pub fn read_u64(&self, field: Field) -> Result<u64> {
        self.read_scalar(field).map(u64::from_le_bytes)
    }

    /// Reads a `u64`, saturated to `usize`.
    pub fn read_usize(&self, field: Field) -> Result<usize> {
        Ok(self.read_u64(field)?.try_into().unwrap_or(usize::MAX))
    }

    /// Reads a table.
    pub fn read_table(&self, field: Field) -> Result<Self> {
        self.find_field(field)
            .map_or(Ok(Self::empty(self.file)), |position| self.file.read_table(position))
    }

    /// Returns the byte range of the elements of the vector `field`, without reading them.
    pub fn find_vector(&self, field: Field, element_size: usize) -> Result<Range<usize>> {
        self.find_field(field)
            .map_or(Ok(0..0), |position| self.file.find_vector(position, element_size))
    }

    /// Reads a vector of bytes.
    pub fn read_bytes(&self, field: Field) -> Result<&'b [u8]> {
        self.file.read_bytes(self.find_vector(field, 1)?)
    }

    /// Reads a string.
    pub fn read_string(&self, field: Field) -> Result<&'b str> {
        self.file.read_string(self.find_vector(field, 1)?)
    }

    /// Reads a vector of `i32`.
    pub fn read_ints(&self, field: Field) -> Result<Vec<i64>> {
        let items = self.file.read_bytes(self.find_vector(field, 4)?)?.as_chunks().0;
        Ok(items.iter().map(|&item| i32::from_le_bytes(item).into()).collect())
    }

    /// Reads a vector of `f32`.
    pub fn read_floats(&self, field: Field) -> Result<Vec<f32>> {
        let items = self.file.read_bytes(self.find_vector(field, 4)?)?.as_chunks().0;
        Ok(items.iter().map(|&item| f32::from_le_bytes(item)).collect())
    }

    /// Reads a vector of strings.
    pub fn read_strings(&self, field: Field) -> Result<Vec<&'b str>> {
        self.find_vector(field, 4)?
            .step_by(4)
            .map(|position| self.file.read_string(self.file.find_vector(position, 1)?))
            .collect()
    }

    /// Reads a vector of tables.
    pub fn read_tables(&self, field: Field) -> Result<Vec<Self>> {
        self.find_vector(field, 4)?
            .step_by(4)
            .map(|position| self.file.read_table(position))
            .collect()
    }
}
