//! Prints modules, regions, and ops in the generic form.

use super::aliases::{Aliases, get_loc};
use super::names::ValueNames;
use super::writer::Writer;
use crate::{Attr, Attrs, Block, Name, Op, OpKind, Region, Type, Value};

pub(super) fn print_root(writer: &mut Writer<'_>, root: Op<'_>) {
    if !writer.options.local_scope {
        writer.aliases = Aliases::collect(root, writer.options);
    }
    let names = ValueNames::new(root, writer.options.generic);
    let mut printer = Printer { out: writer, names: &names, depth: 0 };
    printer.write_alias_definitions(false);
    printer.write_op(root);
    printer.write_alias_definitions(true);
    if !writer.options.local_scope {
        writer.write_resource_section();
    }
}

/// Prints `op` in the generic form, without its regions.
pub(super) fn print_header(writer: &mut Writer<'_>, names: &ValueNames, op: Op<'_>) {
    names.write_results(writer, op);
    Printer { out: writer, names, depth: 0 }.write_generic(op, &[]);
}

/// A [`Writer`] with the SSA names and the region nesting depth.
pub(super) struct Printer<'w, 'a> {
    pub out: &'w mut Writer<'a>,
    pub names: &'w ValueNames,
    depth: usize,
}

/// Returns true if the definition of `op` declares the attribute `entry`.
#[inline]
pub(super) fn is_inherent(op: Op<'_>, entry: &(Name, Attr)) -> bool {
    op.def().attr(entry.0).is_some()
}

impl Printer<'_, '_> {
    fn write_alias_definitions(&mut self, deferred: bool) {
        for (alias, attr) in self.out.aliases.definitions(deferred) {
            write!(self.out, "{alias} = ");
            self.out.write_attr_unaliased(&attr);
            self.out.push("\n");
            self.out.flush_if_full();
        }
    }

    fn indent(&mut self) {
        (0..self.depth).for_each(|_| self.out.push("  "));
    }

    fn write_op(&mut self, op: Op<'_>) {
        self.indent();
        self.names.write_results(self.out, op);
        let options = self.out.options;
        match op.kind() {
            _ if options.generic => self.write_generic(op, op.regions()),
            OpKind::Unregistered => self.write_generic(op, op.regions()),
            OpKind::Const if !options.attrs_as_clauses => self.write_generic(op, op.regions()),
            _ => self.write_custom(op),
        }
        if options.debug_info {
            self.out.push(" loc(");
            self.out.write_loc(&get_loc(op.location()));
            self.out.push(")");
        }
        self.out.push("\n");
        self.out.flush_if_full();
    }

    fn write_generic(&mut self, op: Op<'_>, regions: &[Region]) {
        self.out.write_string(op.name().as_bytes());
        self.out.push("(");
        self.names.write_values(self.out, op.operand_ids());
        self.out.push(")");
        if let Some(properties) =
            op.unregistered().and_then(|unregistered| unregistered.properties.as_ref())
        {
            self.out.push(" <");
            self.out.write_attr(properties);
            self.out.push(">");
        }
        if self
            .out
            .write_optional_dictionary(" <", op.attrs().iter().filter(|attr| is_inherent(op, attr)))
        {
            self.out.push(">");
        }
        for (index, region) in regions.iter().enumerate() {
            self.out.push(if index == 0 { " (" } else { ", " });
            let blocks = region.iter().map(|&block| op.module().block(block));
            // Without its label, an empty block would be parsed as an empty region.
            let needs_label = |block: Block<'_>| has_arguments(block) || block.first().is_none();
            self.write_region(blocks.clone(), blocks.take(1).any(needs_label));
        }
        self.out.push(if regions.is_empty() { "" } else { ")" });
        self.out.write_optional_dictionary(
            " ",
            op.attrs().iter().filter(|attr| !is_inherent(op, attr)),
        );
        self.write_signature(op);
    }

    /// ` : (operand types) -> result types`.
    pub fn write_signature(&mut self, op: Op<'_>) {
        self.out.push(" : ");
        self.out.write_signature(op.operands().map(Value::ty), op.results().map(Value::ty));
    }

    pub fn write_region<'m>(
        &mut self,
        blocks: impl IntoIterator<Item = Block<'m>>,
        has_entry_label: bool,
    ) {
        self.out.push("{\n");
        for (index, block) in blocks.into_iter().enumerate() {
            if has_entry_label || index > 0 {
                self.write_label(index, block);
            }
            self.depth += 1;
            for op in block.ops() {
                if self.out.has_failed() {
                    break;
                }
                self.write_op(op);
            }
            self.depth -= 1;
        }
        self.indent();
        self.out.push("}");
    }

    fn write_label(&mut self, block_index: usize, block: Block<'_>) {
        self.indent();
        write!(self.out, "^bb{block_index}");
        for (index, argument) in block.arguments().enumerate() {
            self.out.push(if index == 0 { "(" } else { ", " });
            self.write_argument(argument, None);
        }
        self.out.push(if has_arguments(block) { "):\n" } else { ":\n" });
    }

    /// `%arg0: type {attributes} loc(...)`.
    pub fn write_argument(&mut self, argument: Value<'_>, attrs: Option<&Attrs>) {
        self.names.write_value(self.out, argument.id());
        self.out.push(": ");
        self.write_type_with_attrs(argument.ty(), attrs);
        if self.out.options.debug_info {
            self.out.push(" ");
            self.out.write_attr_unaliased(&Attr::Loc(get_loc(argument.location())));
        }
    }

    pub fn write_type_with_attrs(&mut self, ty: Type, attrs: Option<&Attrs>) {
        self.out.write_ty(ty);
        self.out.write_optional_dictionary(" ", attrs.into_iter().flat_map(|attrs| attrs.iter()));
    }
}

pub(super) fn has_arguments(block: Block<'_>) -> bool {
    block.arguments().len() > 0
}
