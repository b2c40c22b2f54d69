//! Reads TOSA from MLIR text and bytecode, and from flatbuffers. Imports TFLite models.
//!
//! ```
//! use tosa_parser::{Options, Source};
//!
//! let text = "func.func @same(%x: tensor<2xf32>) -> tensor<2xf32> { return %x : tensor<2xf32> }";
//! let module = tosa_parser::parse(&Source::new("same.mlir", text), &Options::default())?;
//! assert!(module.function("same").is_some());
//! # Ok::<(), tosa_dialect::Diagnostic>(())
//! ```

mod formats;
mod options;
mod parallel;
mod result;
mod source;
mod upgrade;

use std::ops::Range;

use tosa_dialect::{Diagnostic, Module};

pub use formats::tosa_flatbuffer::to_flatbuffer;
use formats::{bytecode, text, tosa_flatbuffer};
pub use options::Options;
pub use source::{Report, Source, UnchangedFile};
pub use upgrade::Syntax;

/// Parses a module without verifying it; see [`tosa_dialect::verify`].
pub fn parse(source: &Source, options: &Options) -> Result<Module, Diagnostic> {
    parse_part(source, 0..source.byte_count(), options)
}

/// Parses the module in the byte range `part` of a text file, such as one from [`Source::split`].
pub fn parse_part(
    source: &Source,
    part: Range<usize>,
    options: &Options,
) -> Result<Module, Diagnostic> {
    match source.format() {
        source::Format::Text => {
            source.parse_text(&part, |source| text::parse(source, part.clone(), options))
        }
        source::Format::Bytecode => bytecode::read(source, options),
        source::Format::Flatbuffer => tosa_flatbuffer::read(source),
        source::Format::Tflite => tosa_tflite::import_model(source),
        source::Format::Unsupported(advice) => Err(Diagnostic::new(advice)),
    }
}
