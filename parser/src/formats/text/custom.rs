//! Parses the custom forms of ops, starting after their leading operands.

use std::borrow::Cow;

use tosa_dialect::ops::AttrKind;
use tosa_dialect::suggest::did_you_mean;
use tosa_dialect::{Attr, Attrs, DenseElements, Diagnostic, Name, NewOp, OpKind, Type};

use super::attr::Entries;
use super::grammar::{Pair, Rule, next};
use super::pending_op::PendingOp;
use super::reader::Reader;
use super::region::Parameter;
use crate::result::Result;

impl<'s> Reader<'_, 's> {
    pub(super) fn read_custom(&mut self, pending: &mut PendingOp<'s>) -> Result<()> {
        match pending.op.kind {
            kind if kind.is_neighbor() => self.read_formatted(pending),
            OpKind::Module => self.read_module(&mut pending.op),
            OpKind::Func => self.read_function(&mut pending.op),
            OpKind::CondIf => self.read_cond_if(pending),
            OpKind::WhileLoop => self.read_while_loop(pending),
            _ => self.read_without_regions(pending),
        }
    }

    fn read_without_regions(&mut self, pending: &mut PendingOp<'s>) -> Result<()> {
        let op = &mut pending.op;
        match op.kind {
            OpKind::Variable => self.read_variable(op)?,
            OpKind::Call => {
                let callee = Attr::Symbol(self.read_symbol()?.into());
                self.cursor.expect("(")?;
                self.read_optional_operands(pending)?;
                self.cursor.expect(")")?;
                pending.op.attrs = self.read_optional_attrs()?.with(Name::Callee, callee);
                self.read_signature(pending)?;
            }
            OpKind::Return | OpKind::Yield => {
                op.attrs = self.read_optional_attrs()?;
                self.read_optional_operands(pending)?;
                if pending.operand_names.is_empty() {
                    // MLIR prints a colon after an empty `tosa.yield`.
                    self.cursor.eat(":");
                } else {
                    self.read_operand_types(pending)?;
                }
            }
            OpKind::ArithConstant => {
                let attrs = self.read_optional_attrs()?;
                let (offset, value) = (self.cursor.token_offset(), self.read_attribute()?);
                let message = "expected a number or a constant tensor";
                op.results.push(value.value_type().ok_or_else(|| Diagnostic::at(offset, message))?);
                op.attrs = attrs.with(Name::Value, value);
            }
            OpKind::TensorCast => {
                op.attrs = self.read_optional_attrs()?;
                self.read_operand_types(pending)?;
                self.cursor.expect("to")?;
                pending.op.results.push(self.read_type()?);
            }
            OpKind::VariableRead => {
                op.attrs = self.read_variable_name()?;
                self.cursor.expect(":")?;
                op.results.push(self.read_type()?);
            }
            OpKind::VariableWrite => {
                op.attrs = self.read_variable_name()?;
                self.cursor.expect(",")?;
                self.read_optional_operands(pending)?;
                self.read_operand_types(pending)?;
            }
            kind => {
                if self.cursor.eat(",") {
                    return Err(self.cursor.expected_error("a value"));
                }
                op.attrs = Attrs::merge(self.read_clauses(kind)?, self.read_optional_attrs()?);
                self.read_signature(pending)?;
            }
        }
        Ok(())
    }

    pub(super) fn read_symbol(&mut self) -> Result<Cow<'s, str>> {
        let symbol = self.cursor.parse_pair(Rule::symbol)?;
        self.convert_name(symbol.as_str())
    }

    pub(super) fn read_optional_operands(&mut self, pending: &mut PendingOp<'s>) -> Result<()> {
        if self.cursor.peek("%") {
            pending
                .operand_names
                .extend(self.cursor.parse_pairs(Rule::operands)?.map(|pair| pair.as_str()));
        }
        Ok(())
    }

    pub(super) fn read_operand_types(&mut self, pending: &mut PendingOp<'s>) -> Result<()> {
        self.cursor.expect(":")?;
        self.read_types(|ty| pending.operand_types.push(ty))
    }

    /// Reads an op's inherent attributes in LLVM 24's clause form: `pad([0, 1]) mode<BILINEAR>`.
    #[inline]
    fn read_clauses(&mut self, kind: OpKind) -> Result<Attrs> {
        let mut entries = Entries::new();
        while self.cursor.rest().starts_with(|c: char| c.is_ascii_alphabetic()) {
            let word = self.cursor.parse_pair(Rule::keyword)?.as_str();
            if !self.cursor.peek("(") && !self.cursor.peek("<") {
                self.cursor.position = self.cursor.offset_of(word);
                break;
            }
            let name = Name::new(word);
            let Some(attr_kind) = crate::upgrade::get_clause_kind(kind, name) else {
                let hint = did_you_mean(
                    word,
                    kind.def().attrs.iter().map(|attr_def| attr_def.name.as_str()),
                );
                let message = format!("'{}' has no attribute '{word}'{hint}", kind.name());
                return Err(self.cursor.error(word, message));
            };
            entries.push((word, name, self.read_clause_value(attr_kind)?));
        }
        if entries.is_empty() { Ok(Attrs::default()) } else { self.build_dictionary(entries) }
    }

    fn read_clause_value(&mut self, kind: AttrKind) -> Result<Attr> {
        if self.cursor.eat("<") {
            let word = self.cursor.parse_pair(Rule::key)?.as_str();
            self.cursor.expect(">")?;
            return self.convert_keyword(word.trim_matches('"'));
        }
        self.cursor.expect("(")?;
        let value = self.read_attribute()?;
        self.cursor.expect(")")?;
        // A clause omits integer types, so `kind` supplies them.
        let fits = |value: &i64| i32::try_from(*value).is_ok();
        let ints: Option<Vec<i64>> =
            value.as_array().and_then(|items| items.iter().map(Attr::as_int).collect());
        Ok(match (kind, &value, ints) {
            (AttrKind::I32, Attr::Int(int, Type::I64), _) if fits(int) => {
                Attr::Int(*int, Type::I32)
            }
            (AttrKind::I32s, _, Some(ints)) if ints.iter().all(fits) => Attr::i32s(&ints),
            (AttrKind::I64s(_), _, Some(ints)) => Attr::i64s(&ints),
            _ => value,
        })
    }

    /// Reads an optional `(%argument = %input, ...)`, and returns the argument names.
    fn read_bindings(&mut self, pending: &mut PendingOp<'s>) -> Result<Vec<&'s str>> {
        let mut names = Vec::new();
        if self.cursor.peek("(") {
            let mut pairs = self.cursor.parse_pair(Rule::bindings).map(Pair::into_inner)?;
            while let Some(name) = pairs.next() {
                names.push(name.as_str());
                pending.operand_names.push(next(&mut pairs).as_str());
            }
        }
        Ok(names)
    }

    fn read_cond_if(&mut self, pending: &mut PendingOp<'s>) -> Result<()> {
        self.read_bindings(pending)?;
        if self.cursor.eat(":") {
            pending.operand_types.push(self.read_type()?);
            if self.cursor.peek("(") {
                self.read_type_list(|ty| pending.operand_types.push(ty))?;
            }
        } else if let Some(condition) = pending.operand_names.first() {
            // Up to LLVM 20, the condition's type is not written.
            pending.operand_types.push(self.module.value(self.resolve_value(condition)?).ty());
        }
        if self.cursor.peek("->") {
            self.read_arrow(|ty| pending.op.results.push(ty))?;
        }
        pending.op.regions.push(self.read_region(OpKind::CondIf, &[])?);
        self.cursor.expect("else")?;
        pending.op.regions.push(self.read_region(OpKind::CondIf, &[])?);
        pending.op.attrs = self.read_optional_attrs()?;
        Ok(())
    }

    fn read_while_loop(&mut self, pending: &mut PendingOp<'s>) -> Result<()> {
        let names = self.read_bindings(pending)?;
        self.read_signature(pending)?;
        let arguments = names.iter().zip(&pending.operand_types);
        let arguments: Vec<_> =
            arguments.map(|(text, &ty)| Parameter { text, ty, attrs: Attrs::default() }).collect();
        pending.op.regions.push(self.read_region(OpKind::WhileLoop, &arguments)?);
        self.cursor.expect("do")?;
        pending.op.regions.push(self.read_region(OpKind::WhileLoop, &[])?);
        pending.op.attrs = self.read_attrs_after_keyword()?;
        Ok(())
    }

    /// Reads the `@name {attributes}` of a variable read or write.
    fn read_variable_name(&mut self) -> Result<Attrs> {
        let name = Attr::string(&self.read_symbol()?);
        Ok(self.read_optional_attrs()?.with(Name::Name, name))
    }

    fn read_variable(&mut self, op: &mut NewOp) -> Result<()> {
        let (name, other_attrs) = (self.read_symbol()?, self.read_optional_attrs()?);
        let offset = self.cursor.token_offset();
        let (ty, values) = if self.cursor.eat("=") {
            let values = self.read_attribute()?.as_dense().cloned();
            (values.as_ref().map(DenseElements::ty), values)
        } else {
            self.cursor.expect(":")?;
            (Some(self.read_type()?), None)
        };
        let Some(ty) = ty.filter(|ty| ty.rank().is_some()) else {
            return Err(Diagnostic::at(offset, "a variable must be a ranked tensor"));
        };
        op.attrs = Attrs::merge(other_attrs, NewOp::variable(&name, ty, values).attrs);
        Ok(())
    }
}
