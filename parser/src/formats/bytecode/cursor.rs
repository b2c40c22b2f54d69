//! Reads the primitives of bytecode from a part of the file.

use std::fmt::Display;
use std::ops::Range;

use tosa_dialect::Diagnostic;

use crate::Source;
use crate::result::Result;

/// An upper bound on the size of a header: a code byte and three integers.
const MAX_HEADER_BYTES: usize = 32;

/// The unread bytes of a range of the file.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'s> {
    bytes: &'s [u8],
    /// The file offset of the end of `bytes`.
    end: usize,
}

impl<'s> Cursor<'s> {
    /// Loads `range`, which must be in bounds.
    pub fn load(source: &'s Source, range: Range<usize>) -> Result<Self> {
        Ok(Self { end: range.end, bytes: source.read_cached(range)? })
    }

    /// Loads only the start of `range`, so that the data after a header stays in the file.
    pub fn load_header(source: &'s Source, range: &Range<usize>) -> Result<Self> {
        Self::load(source, range.start..range.end.min(range.start + MAX_HEADER_BYTES))
    }

    /// The file offset of the next byte.
    pub fn offset(&self) -> usize {
        self.end - self.bytes.len()
    }

    pub fn rest(&self) -> &'s [u8] {
        self.bytes
    }

    #[cold]
    pub fn error(&self, problem: impl Display) -> Diagnostic {
        Diagnostic::new(format!("malformed MLIR bytecode at byte {}: {problem}", self.offset()))
    }

    #[inline]
    pub fn read_bytes(&mut self, count: usize) -> Result<&'s [u8]> {
        let bytes = self.bytes.split_off(..count);
        bytes.ok_or_else(|| self.error("the data ends too early"))
    }

    /// Splits off a cursor for the next `count` bytes.
    pub fn read_part(&mut self, count: usize) -> Result<Self> {
        Ok(Self { bytes: self.read_bytes(count)?, end: self.offset() })
    }

    #[inline]
    pub fn read_byte(&mut self) -> Result<u8> {
        Ok(self.read_bytes(1)?[0])
    }

    /// Reads a variable-length integer. The trailing zeros of its first byte count the bytes that
    /// follow.
    #[inline(always)]
    pub fn read_unsigned(&mut self) -> Result<u64> {
        let (value, rest) = match *self.bytes {
            [a, ref rest @ ..] if a & 1 != 0 => (u32::from(a) >> 1, rest),
            [a, b, ref rest @ ..] if a & 2 != 0 => (u32::from_le_bytes([a, b, 0, 0]) >> 2, rest),
            [a, b, c, ref rest @ ..] if a & 4 != 0 => (u32::from_le_bytes([a, b, c, 0]) >> 3, rest),
            _ => return self.read_long_unsigned(),
        };
        self.bytes = rest;
        Ok(value.into())
    }

    #[inline(never)]
    fn read_long_unsigned(&mut self) -> Result<u64> {
        let first = self.read_byte()?;
        let count = first.trailing_zeros();
        let high = self.read_bytes(count as usize)?.iter().rev();
        let high = high.fold(0, |value, &byte| value << 8 | u64::from(byte));
        Ok(if first == 0 { high } else { (high << 8 | u64::from(first)) >> (count + 1) })
    }

    /// Reads a zigzag-encoded integer.
    pub fn read_signed(&mut self) -> Result<i64> {
        let value = self.read_unsigned()?;
        Ok((value >> 1) as i64 ^ -((value & 1) as i64))
    }

    /// Reads the bits of a number of `width` bits, which is at most 64.
    pub fn read_bits(&mut self, width: u32) -> Result<u64> {
        Ok(if width <= 8 { self.read_byte()?.into() } else { self.read_signed()? as u64 })
    }

    /// Reads an index or a size. One that exceeds `usize` saturates, and so fails its range check.
    #[inline(always)]
    pub fn read_index(&mut self) -> Result<usize> {
        Ok(self.read_unsigned()?.try_into().unwrap_or(usize::MAX))
    }

    /// Reads an index with a flag in its lowest bit.
    #[inline]
    pub fn read_flagged(&mut self) -> Result<(usize, bool)> {
        let value = self.read_index()?;
        Ok((value >> 1, value & 1 != 0))
    }

    /// Reads an index, with a flag only if `has_flag`.
    pub fn read_flagged_if(&mut self, has_flag: bool) -> Result<(usize, bool)> {
        if has_flag { self.read_flagged() } else { Ok((self.read_index()?, false)) }
    }

    /// Reads the length of a list, each of whose items takes at least one byte.
    #[inline]
    pub fn read_count(&mut self) -> Result<usize> {
        match self.read_index()? {
            count if count <= self.bytes.len() => Ok(count),
            count => Err(self.error(format_args!("{count} items exceed the remaining data"))),
        }
    }

    /// Reads a length, and that many items with `read_item`.
    pub fn read_list<T>(
        &mut self,
        mut read_item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        for _ in 0..self.read_count()? {
            items.push(read_item(self)?);
        }
        Ok(items)
    }

    /// Returns the item of `table` at `index`. `noun` names the items in the error message.
    #[inline]
    pub fn look_up<'t, T>(&self, table: &'t [T], index: usize, noun: &str) -> Result<&'t T> {
        table.get(index).ok_or_else(|| self.error(format_args!("there is no {noun} {index}")))
    }

    /// Returns the range of `size` bytes that begins at the next multiple of `alignment`, and ends
    /// by the file offset `limit`. The bytes need not be loaded.
    pub fn locate_data(&self, size: usize, alignment: usize, limit: usize) -> Result<Range<usize>> {
        let start = self.offset().checked_next_multiple_of(alignment);
        let range = start.and_then(|start| Some(start..start.checked_add(size)?));
        range.filter(|range| alignment.is_power_of_two() && range.end <= limit).ok_or_else(|| {
            self.error(format_args!("{size} bytes with an alignment of {alignment} do not fit"))
        })
    }
}
