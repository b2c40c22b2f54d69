//! The options of the pass.

/// The options of [`reduce_transposes`](crate::reduce_transposes).
#[derive(Clone, Copy, Debug, Default)]
pub struct TransposeOptions {
    /// Whether to leave transposes of constants for [`fold_constants`](crate::fold_constants), so
    /// that no constant is read.
    pub keep_constants: bool,
    /// Whether to move a transpose that cannot cancel to where it moves fewer elements, or else
    /// past its users, so that those become adjacent to their producer.
    pub sink: bool,
}
