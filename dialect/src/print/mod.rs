//! Prints a module as MLIR text, byte for byte as `mlir-opt` does.
//!
//! As in MLIR, IR that does not verify is printed in the generic form.

mod aliases;
mod attr;
mod custom;
mod dense;
mod float;
mod format;
mod names;
mod op;
mod options;
mod types;
mod writer;

use std::{fmt, io};

use crate::verify::is_valid;
use crate::{Attr, Module, Op, Type, ValueId};
use writer::Writer;

pub use options::Options;

/// Writes `module` to `out`. The output is buffered internally.
pub fn write(module: &Module, options: &Options, out: &mut dyn io::Write) -> io::Result<()> {
    let options = select_form(module.root(), options);
    let mut writer = Writer::new(&options, Some(out));
    op::print_root(&mut writer, module.root());
    writer.finish()
}

/// Returns the text of `module`; see [`write()`].
pub fn to_string(module: &Module, options: &Options) -> String {
    op_to_string(module.root(), options)
}

/// Returns the text of one op, such as a function, that uses no value defined outside it.
pub fn op_to_string(op: Op<'_>, options: &Options) -> String {
    let options = select_form(op, options);
    let mut writer = Writer::new(&options, None);
    op::print_root(&mut writer, op);
    writer.text
}

/// Returns a function that maps a value within `root` to its name in the custom form, such as `%0`
/// or `%arg1`.
pub fn value_namer(root: Op<'_>) -> impl Fn(ValueId) -> String + use<> {
    let (names, options) = (names::ValueNames::new(root, false), Options::default());
    move |value| Writer::new(&options, None).capture(|writer| names.write_value(writer, value))
}

/// Returns a function that prints an op within `root` in the generic form, with its operands' names
/// and without its regions or large constants. `root` need not be valid.
pub fn op_describer(root: Op<'_>) -> impl Fn(Op<'_>) -> String + use<> {
    let names = names::ValueNames::new(root, true);
    let options = Options { generic: true, elide_elements_over: Some(16), ..Options::default() };
    move |op| Writer::new(&options, None).capture(|writer| op::print_header(writer, &names, op))
}

/// Returns `options`, with the generic form enabled if `root` is invalid: the custom forms rely on
/// the verifier's invariants.
fn select_form(root: Op<'_>, options: &Options) -> Options {
    let generic = options.generic || !(options.assume_verified || is_valid(root));
    Options { generic, ..options.clone() }
}

fn display(f: &mut fmt::Formatter<'_>, print: impl FnOnce(&mut Writer<'_>)) -> fmt::Result {
    let options = Options::default();
    let mut writer = Writer::new(&options, None);
    print(&mut writer);
    f.pad(&writer.text)
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&to_string(self, &Options::default()))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        display(f, |writer| writer.write_type_uncached(*self))
    }
}

impl fmt::Display for Attr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        display(f, |writer| writer.write_attr(self))
    }
}
