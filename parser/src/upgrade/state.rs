//! The state that the upgrade of one file accumulates.

use tosa_dialect::{Diagnostic, OpId};

/// Upgrades the ops of one file to LLVM 22.
#[derive(Default)]
pub(crate) struct Upgrader {
    /// Whether any op so far had the syntax of an older release.
    pub(super) saw_old_syntax: bool,
    /// Whether any op so far had a form that only LLVM 20 and later accept.
    pub(super) has_current_form: bool,
    /// The error for the first upgraded op that is valid LLVM 22 syntax, but fails its verifier.
    pub(super) error_if_current: Option<Diagnostic>,
    /// Whether a `rescale` shift that TOSA 1.0 does not allow stays an error.
    pub(super) is_strict: bool,
    /// The upgrades to apply after the whole file is parsed.
    pub(super) pending: Vec<(OpId, DeferredUpgrade)>,
    /// The constants whose values have moved into an attribute or a shape.
    pub(super) inlined_constants: Vec<OpId>,
    pub(super) variables: Vec<OpId>,
}

impl Upgrader {
    pub fn new(is_strict: bool) -> Self {
        Self { is_strict, ..Self::default() }
    }

    /// Returns true if the file is in LLVM 22's form, so that an invalid op is not an older one.
    pub(super) fn is_current_release(&self) -> bool {
        self.has_current_form && !self.saw_old_syntax
    }
}

/// An upgrade that needs the op's input shape.
#[derive(Clone, Copy)]
pub(super) enum DeferredUpgrade {
    /// Removes the trailing padding and input that no window of a convolution or pool reads.
    Window,
    /// Determines the sign of `out_pad`, and adjusts it to give the output height and width `size`.
    OutPad { size: [i64; 2], is_subtracted: bool },
    /// Computes the resize `border` that gives the output `size`, or else the largest exact one
    /// that is at most `border`.
    Border { axes: [ResizeAxis; 2], border: [i64; 2], size: [i64; 2], has_explicit_border: bool },
}

/// The sampling of one resize axis: output `i` reads input `(i * step + offset) / unit`.
#[derive(Clone, Copy)]
pub(super) struct ResizeAxis {
    pub unit: i64,
    pub step: i64,
    pub offset: i64,
}
