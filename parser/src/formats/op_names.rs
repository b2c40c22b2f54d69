//! Resolves the op names of MLIR text and bytecode, and explains those that are unknown.

use tosa_dialect::OpKind;
use tosa_dialect::suggest::did_you_mean;

use crate::Options;
use crate::upgrade::{self, OpName};

/// Returns the op called `name`, or an error message. An op of another dialect is readable only if
/// `is_generic`.
#[inline]
pub(super) fn resolve(name: &str, is_generic: bool, options: &Options) -> Result<OpName, String> {
    upgrade::resolve_op_name(name).map_or_else(|| resolve_unknown(name, is_generic, options), Ok)
}

#[cold]
fn resolve_unknown(name: &str, is_generic: bool, options: &Options) -> Result<OpName, String> {
    let is_unregistered = !name.starts_with("tosa.") && (is_generic || name.contains('.'));
    if is_unregistered && is_generic && options.allow_unregistered && !name.is_empty() {
        return Ok(OpKind::Unregistered.into());
    }
    // The dialects of the neighbouring ops have many more ops, whose names are no misspellings.
    let candidates = OpKind::ALL.iter().filter(|kind| !kind.is_neighbor());
    let hint = did_you_mean(name, candidates.map(|kind| kind.name()));
    Err(match (is_unregistered && hint.is_empty(), options.allow_unregistered_flag) {
        (true, Some(flag)) if is_generic => format!("'{name}' is not a TOSA op; {flag} accepts it"),
        (true, Some(_)) => {
            format!("'{name}' is not a TOSA op, and can be read only in the generic form")
        }
        (true, None) => format!("'{name}' is not a TOSA op"),
        _ if matches!(name, "func" | "call" | "return") => {
            format!("unknown op '{name}'; write 'func.{name}' here")
        }
        _ => format!("unknown op '{name}'{hint}"),
    })
}
