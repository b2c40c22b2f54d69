//! `--verify-roundtrip`: checks that printing and parsing preserve a program.

use tosa_dialect::{Diagnostic, Module, print};
use tosa_parser::Source;

/// Prints the verified `module` in both forms, and compares each with it after parsing.
pub fn verify_roundtrip(module: &Module) -> Result<(), Diagnostic> {
    let print_as = |module: &Module, generic| {
        print::to_string(module, &print::Options { generic, ..print::Options::default() })
    };
    let expected = print_as(module, true);
    for (form, text) in [("custom", print_as(module, false)), ("generic", expected.clone())] {
        let options = tosa_parser::Options { allow_unregistered: true, ..Default::default() };
        let parsed = tosa_parser::parse(&Source::new(form, text), &options).map_err(|error| {
            Diagnostic::new(format!("the {form} form of the program does not parse: {error}"))
        })?;
        if print_as(&parsed, true) != expected {
            let message = format!("the {form} form of the program parses to another program");
            return Err(Diagnostic::new(message));
        }
    }
    Ok(())
}
