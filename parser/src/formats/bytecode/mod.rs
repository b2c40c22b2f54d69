//! Reads MLIR bytecode, versions 0 to 6, which LLVM 16 and later write.
//!
//! A file is a header and sections. [`tables`] indexes them, [`decoder`] decodes each attribute and
//! type on its first use, and [`ops`] builds the module. The ops are upgraded as those of text are.

mod attrs;
mod cursor;
mod decoder;
mod dense;
mod ops;
mod properties;
mod resources;
mod sections;
mod tables;
mod types;

pub(crate) use ops::read;
