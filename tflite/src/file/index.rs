//! Checks the indices by which tables refer to each other.

use tosa_flatbuffer::{Result, Table};

/// Checks an `index` into a list of `count` items of this `kind`.
pub(super) fn check_index(table: Table<'_>, kind: &str, index: i64, count: usize) -> Result<usize> {
    usize::try_from(index).ok().filter(|&index| index < count).ok_or_else(|| {
        let reason = format_args!("{kind} index {index} is out of range for {count} {kind}s");
        table.file.malformed_file_error(reason)
    })
}
