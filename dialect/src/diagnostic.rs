//! Structured errors about a module. The tools decide how to render them.

use std::fmt;

/// An error and its source location.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// The message, in lower case and without a final period.
    pub message: String,
    /// The source offset of the error, or of the op that has it.
    pub offset: Option<usize>,
    /// The index of the offending operand of that op.
    pub operand: Option<usize>,
    /// Additional context, such as where that operand is defined.
    pub notes: Vec<Note>,
}

/// A note attached to a [`Diagnostic`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// The message.
    pub message: String,
    /// The source offset that the note refers to.
    pub offset: Option<usize>,
}

impl Diagnostic {
    /// Creates an error without a source location.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), offset: None, operand: None, notes: Vec::new() }
    }

    /// Creates an error at the source offset `offset`.
    pub fn at(offset: usize, message: impl Into<String>) -> Self {
        Self { offset: Some(offset), ..Self::new(message) }
    }

    /// Adds a note.
    #[must_use]
    pub fn with_note(mut self, offset: Option<usize>, message: impl Into<String>) -> Self {
        self.notes.push(Note { message: message.into(), offset });
        self
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Diagnostic {}

impl From<Diagnostic> for Vec<Diagnostic> {
    fn from(diagnostic: Diagnostic) -> Self {
        vec![diagnostic]
    }
}

/// The errors that verification or a pass reports. Dereferences to a slice of [`Diagnostic`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diagnostics(Vec<Diagnostic>);

/// Prints one message per line.
impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separators = std::iter::once("").chain(std::iter::repeat("\n"));
        separators.zip(self).try_for_each(|(separator, error)| write!(f, "{separator}{error}"))
    }
}

impl std::error::Error for Diagnostics {}

impl std::ops::Deref for Diagnostics {
    type Target = [Diagnostic];

    fn deref(&self) -> &[Diagnostic] {
        &self.0
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl From<Vec<Diagnostic>> for Diagnostics {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        Self(diagnostics)
    }
}

impl From<Diagnostics> for Vec<Diagnostic> {
    fn from(diagnostics: Diagnostics) -> Self {
        diagnostics.0
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a> IntoIterator for &'a Diagnostics {
    type Item = &'a Diagnostic;
    type IntoIter = std::slice::Iter<'a, Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}
