//! Generated files: their contents, and the markers that identify them as generated.

pub(crate) mod file;
pub(crate) mod header;
mod ownership;
pub(crate) mod weights_format;
