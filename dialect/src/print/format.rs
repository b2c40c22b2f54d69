//! Prints a neighbouring op by its [`OpFormat`](crate::ops::OpFormat).

use super::op::{Printer, is_inherent};
use crate::ops::Directive;
use crate::{Attr, Name, Op, Type, Value};

impl Printer<'_, '_> {
    pub fn write_formatted(&mut self, op: Op<'_>) {
        let mut operands = op.operand_ids();
        for &directive in op.def().format.iter().flat_map(|format| format.directives) {
            match directive {
                // Without operands, the space before them is omitted.
                Directive::Token(" ") if op.operand_count() == 0 => {}
                Directive::Token(text) => self.out.push(text),
                Directive::FirstOperand => {
                    self.out.push(" ");
                    self.names.write_values(self.out, operands.by_ref().take(1));
                }
                Directive::Operands => self.names.write_values(self.out, operands.by_ref()),
                Directive::OutputShape => {
                    let Some(sizes) = op.attr(Name::StaticOutputShape).and_then(Attr::as_ints)
                    else {
                        continue;
                    };
                    self.out.push(" output_shape [");
                    self.out.write_list(sizes.iter(), |out, &size| match size {
                        Directive::DYNAMIC_SIZE => {
                            self.names.write_values(out, operands.by_ref().take(1));
                        }
                        _ => out.write_int(size),
                    });
                    self.out.push("]");
                }
                Directive::FirstOperandType => self.write_type_suffix(op.operands().take(1)),
                Directive::OperandTypes => self.write_type_suffix(op.operands()),
                Directive::ResultTypes => self.out.write_types(op.results().map(Value::ty)),
                Directive::SelectTypes => {
                    let condition = op.operands().take(1).filter(|value| value.ty() != Type::I1);
                    self.write_type_suffix(condition.chain(op.results()));
                }
                Directive::Signature => self.write_signature(op),
                _ => self.write_attr_directive(op, directive),
            }
        }
    }

    /// ` : types`, unless there are no `values`.
    fn write_type_suffix<'m>(&mut self, values: impl Iterator<Item = Value<'m>>) {
        for (index, value) in values.enumerate() {
            self.out.push(if index == 0 { " : " } else { ", " });
            self.out.write_ty(value.ty());
        }
    }

    fn write_attr_directive(&mut self, op: Op<'_>, directive: Directive) {
        match directive {
            Directive::AttrDict => {
                let discardable = op.attrs().iter().filter(|attr| !is_inherent(op, attr));
                self.out.write_optional_dictionary(" ", discardable);
            }
            Directive::Attr(name) => {
                op.attr(name).into_iter().for_each(|attr| self.out.write_attr(attr))
            }
            Directive::OptionalAttr(name) => {
                if let Some(attr) = op.attr(name) {
                    self.out.push("(");
                    self.out.write_attr(attr);
                    self.out.push(")");
                }
            }
            Directive::Symbol(name) => self.write_symbol(op, name),
            Directive::Visibility => write!(self.out, " {}", op.visibility().unwrap_or("public")),
            Directive::Keyword(name, keyword) if op.attr(name).is_some() => {
                write!(self.out, " {keyword}");
            }
            Directive::Enum(name, _, keywords) => {
                if let Some(case) = op.attr(name).and_then(Attr::as_int) {
                    write!(self.out, " {}", keywords[case as usize]);
                }
            }
            Directive::Flags { name, keyword, is_default_stored } => {
                let flags = op.attr(name).and_then(|attr| Directive::get_flags(attr, keyword));
                if let Some(flags) = flags.filter(|&flags| flags != "none" || !is_default_stored) {
                    write!(self.out, " {keyword}<{flags}>");
                }
            }
            _ => {}
        }
    }
}
