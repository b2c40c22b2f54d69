//! Parser options.

/// Options for [`parse`](crate::parse).
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Accept ops of other dialects in the generic form.
    pub allow_unregistered: bool,
    /// The command-line flag that sets `allow_unregistered`, if the program has one. The error for
    /// an op of another dialect names it.
    pub allow_unregistered_flag: Option<&'static str>,
    /// Reject a convolution or pool window that does not fit its input exactly, which old LLVM
    /// releases allowed.
    pub strict: bool,
    /// Keep each op's `loc(...)`, or else its line and column, for printing.
    pub keep_locations: bool,
    /// Parse a long text speculatively on several threads. The result is the same.
    pub use_threads: bool,
}
