//! Parses the custom form of a neighbouring op by its [`OpFormat`](tosa_dialect::ops::OpFormat).

use tosa_dialect::ops::Directive;
use tosa_dialect::{Attr, Attrs, Name, Type};

use super::grammar::Rule;
use super::pending_op::PendingOp;
use super::reader::Reader;
use crate::result::Result;

impl<'s> Reader<'_, 's> {
    pub(super) fn read_formatted(&mut self, pending: &mut PendingOp<'s>) -> Result<()> {
        let def = pending.op.kind.def();
        let format = def.format.expect("a neighbouring op has a format");
        // The operands that directly follow the op name have been read with it.
        let mut has_leading_operands = !pending.operand_names.is_empty();
        for &directive in format.directives {
            match directive {
                Directive::Token(text) => self.cursor.expect(text.trim())?,
                Directive::FirstOperand | Directive::Operands => {
                    if !std::mem::take(&mut has_leading_operands) {
                        self.read_optional_operands(pending)?;
                    }
                }
                Directive::OutputShape => self.read_output_shape(pending)?,
                Directive::OperandTypes if pending.operand_names.is_empty() => {}
                Directive::FirstOperandType | Directive::OperandTypes => {
                    self.read_operand_types(pending)?;
                }
                Directive::ResultTypes => self.read_types(|ty| pending.op.results.push(ty))?,
                Directive::SelectTypes => {
                    self.read_operand_types(pending)?;
                    pending.op.results.extend(pending.operand_types.pop());
                    if pending.operand_types.is_empty() {
                        pending.operand_types.push(Type::I1);
                    }
                }
                Directive::Signature => self.read_signature(pending)?,
                Directive::AttrDict => {
                    let inherent = std::mem::take(&mut pending.op.attrs);
                    pending.op.attrs = Attrs::merge(self.read_optional_attrs()?, inherent);
                }
                _ => {
                    if let Some((name, value)) = self.read_attr_directive(directive)? {
                        pending.op.attrs = pending.op.attrs.with(name, value);
                    }
                }
            }
        }
        if let Some(&written) = pending.op.results.last().or(pending.operand_types.last()) {
            let count = pending.operand_names.len().max(pending.operand_types.len());
            pending.operand_types.resize(count, format.operand_type.derive_type(written));
            if pending.op.results.is_empty() && !def.results.is_empty() {
                pending.op.results.push(format.result_type.derive_type(written));
            }
        }
        Ok(())
    }

    /// Returns the attribute that `directive` represents, unless the text omits it.
    fn read_attr_directive(&mut self, directive: Directive) -> Result<Option<(Name, Attr)>> {
        Ok(match directive {
            Directive::Attr(name) => Some((name, self.read_attribute()?)),
            Directive::OptionalAttr(name) if self.cursor.eat("(") => {
                let value = self.read_attribute()?;
                self.cursor.expect(")")?;
                Some((name, value))
            }
            Directive::Symbol(name @ Name::SymName) => {
                Some((name, Attr::string(&self.read_symbol()?)))
            }
            Directive::Symbol(name) => Some((name, Attr::Symbol(self.read_symbol()?.into()))),
            Directive::Visibility => {
                let mut keywords = ["public", "private", "nested"].into_iter();
                let keyword = keywords.find(|keyword| self.cursor.eat_word(keyword));
                keyword.map(|keyword| (Name::SymVisibility, Attr::string(keyword)))
            }
            Directive::Keyword(name, keyword) if self.cursor.eat_word(keyword) => {
                Some((name, Attr::Unit))
            }
            Directive::Enum(name, ty, keywords) => {
                let case = keywords.iter().position(|keyword| {
                    self.cursor.eat_word(keyword) || self.cursor.eat(&format!("\"{keyword}\""))
                });
                case.map(|case| (name, Attr::Int(case as i64, ty)))
            }
            Directive::Flags { name, keyword, .. } if self.cursor.eat_word(keyword) => {
                let flags = self.cursor.parse_pair(Rule::flag_list)?.as_str();
                Some((name, Directive::create_flags(keyword, &flags[1..flags.len() - 1])))
            }
            _ => None,
        })
    }

    /// Reads `output_shape [%size, 2]`, if that is next.
    fn read_output_shape(&mut self, pending: &mut PendingOp<'s>) -> Result<()> {
        if !self.cursor.eat_word("output_shape") {
            return Ok(());
        }
        let mut sizes = Vec::new();
        for item in self.cursor.parse_pair(Rule::mixed_sizes)?.into_inner() {
            sizes.push(if item.as_rule() == Rule::operand {
                pending.operand_names.push(item.as_str());
                Directive::DYNAMIC_SIZE
            } else {
                self.convert_integer(item.as_str())?
            });
        }
        pending.op.attrs = pending.op.attrs.with(Name::StaticOutputShape, Attr::i64s(&sizes));
        Ok(())
    }
}
