//! Converts the module that the passes produced to the output that the flags select.

use std::io::{self, Write};

use tosa_dialect::{Diagnostic, Module, print};
use tosa_parser::Syntax;

use super::arguments::Arguments;
use crate::cli::write_stderr;
use crate::summary::format_summary;

/// The result for one chunk of the input.
pub enum Artifact {
    Module(Box<Module>),
    /// The text of the lowered IR.
    Plan(String),
}

impl Artifact {
    /// Plans `module` if `--print-plan` is given, and downgrades it for `--print-syntax=22`.
    pub fn new(mut module: Module, arguments: &Arguments) -> Result<Self, Vec<Diagnostic>> {
        if !arguments.inspection.print_plan {
            let is_text = !arguments.inspection.summary && !arguments.inspection.emit_svg;
            match arguments.printing.print_syntax {
                Some(Syntax::Llvm22) if is_text => {
                    let root = module.root().id();
                    tosa_passes::downgrade_to_llvm22(&mut module, root)?;
                }
                None if is_text => report_newer_op(&module),
                _ => {}
            }
            return Ok(Self::Module(Box::new(module)));
        }
        let options = tosa_exec::Options {
            function: arguments.emit.function.clone(),
            strict: arguments.input.strict,
            threads: 1,
            target: Some(arguments.emit.emit_target),
            ..tosa_exec::Options::default()
        };
        tosa_exec::print_plan(module, &options).map(Self::Plan).map_err(|error| error.diagnostics())
    }

    pub fn write_to(&self, out: &mut dyn Write, arguments: &Arguments) -> io::Result<()> {
        match self {
            Self::Plan(text) => out.write_all(text.as_bytes()),
            Self::Module(module) if arguments.inspection.summary => {
                out.write_all(format_summary(module, None, arguments.emit.emit_target).as_bytes())
            }
            Self::Module(module) if arguments.inspection.emit_svg => {
                out.write_all(tosa_passes::render_svg(module).as_bytes())
            }
            Self::Module(module) => {
                let assume_verified = arguments.passes.verify_each;
                let options = print::Options { assume_verified, ..arguments.printing.to_options() };
                let is_bare = arguments.input.no_implicit_module && module.root().is_implicit();
                match module.body().first().filter(|op| is_bare && op.next().is_none()) {
                    Some(op) => out.write_all(print::op_to_string(op, &options).as_bytes())?,
                    None => print::write(module, &options, out)?,
                }
                // `mlir-opt` ends its output with an empty line.
                if options.local_scope { Ok(()) } else { writeln!(out) }
            }
        }
    }
}

/// Prints a note if `module` has an op or a type that LLVM 22 lacks.
fn report_newer_op(module: &Module) {
    if let Some(name) = module.root().walk().find_map(tosa_passes::find_feature_after_llvm22) {
        write_stderr(format_args!(
            "note: LLVM 22 lacks {name}; --print-syntax=22 rewrites it, and --print-syntax=24 keeps it\n"
        ));
    }
}
