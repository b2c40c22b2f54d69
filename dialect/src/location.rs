//! Source locations of ops and block arguments.

use std::sync::Arc;

use crate::Attr;

/// The origin of an op or a block argument. The default is unknown.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Location {
    /// The source offset that diagnostics point to.
    pub offset: Option<usize>,
    /// The `loc(...)` annotation.
    pub loc: Option<Arc<Loc>>,
}

impl Location {
    /// Creates a location at the source offset `offset`.
    pub fn at(offset: usize) -> Self {
        Self { offset: Some(offset), loc: None }
    }
}

/// The content of `loc(...)`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Loc {
    /// `unknown`.
    Unknown,
    /// `"file":line:column`, optionally with `to line:column`.
    File {
        /// The file's name.
        name: Arc<[u8]>,
        /// The first line and column.
        start: (u32, u32),
        /// The last line and column; `start` again for a point.
        end: (u32, u32),
    },
    /// `"name"` or `"name"(child)`.
    Name(Arc<[u8]>, Option<Arc<Loc>>),
    /// `callsite(callee at caller)`.
    CallSite(Arc<Loc>, Arc<Loc>),
    /// `fused<metadata>[parts]`.
    Fused(Option<Attr>, Vec<Arc<Loc>>),
}

impl Loc {
    /// Creates a location in the file `name`. `numbers` are as in the text: a line, a column, and then
    /// an end column, or an end line and column.
    pub fn from_file_range(name: Arc<[u8]>, numbers: &[u32]) -> Self {
        let (start, end) = match *numbers {
            [] => ((0, 0), (0, 0)),
            [line] => ((line, 0), (line, 0)),
            [line, column] => ((line, column), (line, column)),
            [line, column, end_column] => ((line, column), (line, end_column)),
            [line, column, end_line, end_column, ..] => ((line, column), (end_line, end_column)),
        };
        Self::File { name, start, end }
    }

    /// Returns the first name or file position in this location, as `'name'` or `at file:1:2`.
    pub(crate) fn describe(&self) -> Option<String> {
        match self {
            Self::Unknown => None,
            Self::File { name, start: (line, column), .. } => {
                Some(format!("at {}:{line}:{column}", String::from_utf8_lossy(name)))
            }
            Self::Name(name, _) => Some(format!("'{}'", String::from_utf8_lossy(name))),
            Self::CallSite(callee, _) => callee.describe(),
            Self::Fused(_, parts) => parts.first()?.describe(),
        }
    }
}
