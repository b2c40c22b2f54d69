//! Implementation limits. Each is far above what real models use.

/// The maximum rank of a tensor.
pub const MAX_RANK: usize = tosa_runtime::types::MAX_RANK;

/// The maximum length of a `!tosa.shape`.
pub const MAX_SHAPE_LENGTH: usize = 1024;

/// The maximum byte size of a constant that is not a splat.
pub const MAX_CONSTANT_BYTES: usize = u32::MAX as usize;

/// The maximum nesting depth of regions and, separately, of attributes, types and locations.
pub const MAX_NESTING: usize = 128;
