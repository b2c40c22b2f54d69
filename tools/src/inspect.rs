//! Describes a program as text.

use crate::load::{locate_error, parse_and_verify};
use crate::summary::format_summary;
use tosa_dialect::{InternArena, Module};
use tosa_exec::{Error, Target};
use tosa_parser::Source;

/// Returns what `tosa-opt --summary` prints, for `function` or else the entry function.
pub fn summarize(source: &Source, function: Option<&str>) -> Result<String, Error> {
    format_module(source, &|module| Ok(format_summary(&module, function, Target::GENERIC)))
}

/// Returns the image that `tosa-opt --emit-svg` prints.
pub fn render_svg(source: &Source) -> Result<String, Error> {
    format_module(source, &|module| Ok(tosa_passes::render_svg(&module)))
}

/// Parses `source`, and returns the text that `format` makes of it. No interned type outlives the call.
pub(crate) fn format_module(
    source: &Source,
    format: &dyn Fn(Module) -> Result<String, Error>,
) -> Result<String, Error> {
    // SAFETY: the parser runs on this thread. Each `format` of this crate stores nothing, and its
    // result holds no IR.
    let text = unsafe { InternArena::new(None).enter(|| format(parse_and_verify(source, false)?)) };
    text.map_err(|error| locate_error(source, error))
}
