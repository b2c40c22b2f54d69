//! Checks that a file gives a diagnostic, or prints as a program that parses again.

use tosa_dialect::validate::{Checks, full_target, validate};
use tosa_dialect::{Diagnostic, Module};
use tosa_parser::{Options, Source};

fn parse_and_verify(source: &Source) -> Result<Module, Vec<Diagnostic>> {
    let options = Options { allow_unregistered: true, keep_locations: true, ..Options::default() };
    let module = tosa_parser::parse(source, &options)?;
    tosa_dialect::verify(&module)?;
    Ok(module)
}

pub fn check_file(bytes: &[u8]) {
    let source = Source::new("input", bytes);
    let checked = parse_and_verify(&source).and_then(|module| {
        let printed = module.to_string();
        if let Err(diagnostics) = parse_and_verify(&Source::new("printed", printed.as_str())) {
            panic!("{diagnostics:?} in:\n{printed}");
        }
        validate(module.root(), &full_target(), Checks::STRICT)
    });
    for diagnostic in checked.err().unwrap_or_default() {
        assert!(source.render(&diagnostic).to_string().starts_with("input"));
    }
}
