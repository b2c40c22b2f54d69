//! The printer's options.

/// Options for printing a module. The defaults match `mlir-opt`.
#[derive(Clone, Debug)]
pub struct Options {
    /// Print every op in the generic form.
    pub generic: bool,
    /// Print `loc(...)` after each op and argument.
    pub debug_info: bool,
    /// Print attributes inline instead of through aliases, and omit the resource section.
    pub local_scope: bool,
    /// Elide the data of a constant with more elements than this.
    pub elide_elements_over: Option<usize>,
    /// Elide a resource whose string is longer than this.
    pub elide_resources_over: Option<usize>,
    /// Print a constant with more elements than this in hex.
    pub hex_over: Option<usize>,
    /// Print a TOSA op's inherent attributes as `axis(1)`, not as `{axis = 1 : i32}`.
    pub attrs_as_clauses: bool,
    /// Encode each `i1` in a hex string as a byte instead of a bit.
    pub byte_per_bool: bool,
    /// Print the elements of `!tosa.mxint8` as `1 : i8`, not as `"0x01"`.
    pub typed_mxint8: bool,
    /// Skip the verification that selects the generic form for invalid IR. If this is set, printing
    /// invalid IR may panic.
    pub assume_verified: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            generic: false,
            debug_info: false,
            local_scope: false,
            elide_elements_over: None,
            elide_resources_over: None,
            hex_over: Some(100),
            attrs_as_clauses: false,
            byte_per_bool: false,
            typed_mxint8: false,
            assume_verified: false,
        }
    }
}
