//! Prints ops in their custom forms.

use super::op::{Printer, has_arguments, is_inherent};
use crate::ops::{AttrKind, Presence};
use crate::{Attr, Attrs, Block, Name, Op, OpKind, Value};

/// Returns the attributes of `op` except `shown`, which its custom form prints elsewhere.
fn filter_attrs<'m>(op: Op<'m>, shown: &'m [Name]) -> impl Iterator<Item = &'m (Name, Attr)> {
    op.attrs().iter().filter(|(name, _)| !shown.contains(name))
}

/// Returns the attributes of the function argument or result at `index`.
fn get_parameter_attrs(op: Op<'_>, list: Name, index: usize) -> Option<&Attrs> {
    op.attr(list)?.as_array()?.get(index)?.as_dict()
}

/// Returns the name of `op`, without the dialect prefix if that is the parent op's default dialect.
fn get_short_name(op: Op<'_>) -> &str {
    let implied = match op.parent().map(Op::kind) {
        None | Some(OpKind::Module) => "builtin.",
        Some(OpKind::Func) => "func.",
        Some(_) => "",
    };
    op.name().strip_prefix(implied).unwrap_or(op.name())
}

impl Printer<'_, '_> {
    pub fn write_custom(&mut self, op: Op<'_>) {
        self.out.push(if op.kind().is_tosa() { op.name() } else { get_short_name(op) });
        match op.kind() {
            OpKind::Module => {
                self.write_symbol(op, Name::SymName);
                self.out
                    .write_optional_dictionary(" attributes ", filter_attrs(op, &[Name::SymName]));
                self.write_body(op.body(0), false);
            }
            OpKind::Func => self.write_function(op),
            OpKind::Call => {
                self.write_symbol(op, Name::Callee);
                self.out.push("(");
                self.names.write_values(self.out, op.operand_ids());
                self.out.push(")");
                self.write_attrs(op, &[Name::Callee]);
                self.write_signature(op);
            }
            OpKind::Return => {
                self.write_attrs(op, &[]);
                if op.operand_count() > 0 {
                    self.write_operands(op);
                    self.write_operand_types(op);
                }
            }
            OpKind::ArithConstant => {
                self.write_attrs(op, &[Name::Value]);
                self.out.push(" ");
                op.attr(Name::Value).into_iter().for_each(|value| self.out.write_attr(value));
            }
            OpKind::TensorCast | OpKind::Yield => {
                self.write_operands(op);
                self.write_attrs(op, &[]);
                self.write_operand_types(op);
                self.write_result_type(" to ", op);
            }
            OpKind::CondIf => self.write_cond_if(op),
            OpKind::WhileLoop => self.write_while_loop(op),
            OpKind::Variable => self.write_variable(op),
            OpKind::VariableRead => {
                self.write_symbol(op, Name::Name);
                self.write_attrs(op, &[Name::Name]);
                self.write_result_type(" : ", op);
            }
            OpKind::VariableWrite => {
                self.write_symbol(op, Name::Name);
                self.write_attrs(op, &[Name::Name]);
                self.out.push(",");
                self.write_operands(op);
                self.write_operand_types(op);
            }
            kind if kind.is_neighbor() => self.write_formatted(op),
            _ => {
                self.write_operands(op);
                match self.out.options.attrs_as_clauses {
                    true => self.write_clauses(op),
                    false => self.write_tosa_attrs(op),
                }
                self.write_signature(op);
            }
        }
    }

    pub fn write_symbol(&mut self, op: Op<'_>, attr: Name) {
        if let Some(name) = op.str_attr(attr) {
            self.out.push(" ");
            self.out.write_symbol(name);
        }
    }

    fn write_operands(&mut self, op: Op<'_>) {
        self.out.push(" ");
        self.names.write_values(self.out, op.operand_ids());
    }

    fn write_operand_types(&mut self, op: Op<'_>) {
        self.out.push(" : ");
        self.out.write_types(op.operands().map(Value::ty));
    }

    fn write_result_type(&mut self, prefix: &str, op: Op<'_>) {
        if let Some(result) = op.results().next() {
            self.out.push(prefix);
            self.out.write_ty(result.ty());
        }
    }

    fn write_attrs(&mut self, op: Op<'_>, shown: &[Name]) {
        self.out.write_optional_dictionary(" ", filter_attrs(op, shown));
    }

    fn write_body(&mut self, block: Block<'_>, shows_arguments: bool) {
        self.out.push(" ");
        self.write_region([block], shows_arguments && has_arguments(block));
    }

    /// Prints the attributes that differ from their defaults. Inherent enum attributes are printed
    /// as bare keywords.
    fn write_tosa_attrs(&mut self, op: Op<'_>) {
        let def = op.def();
        let default = |name| def.attr(name).and_then(|attr| attr.default());
        let mut shown =
            op.attrs().iter().filter(|(name, value)| default(*name) != Some(value)).peekable();
        if shown.peek().is_none() {
            return;
        }
        if !op.attrs().iter().any(|attr| attr.1.as_enum_case().is_some() && is_inherent(op, attr)) {
            self.out.push(" ");
            return self.out.write_dictionary(shown);
        }
        self.out.push(" {");
        self.out.write_list(shown, |out, entry @ (name, value)| {
            out.write_name(name.as_str());
            out.push(" = ");
            match value.as_enum_case() {
                Some((_, keyword)) if is_inherent(op, entry) => out.push(keyword),
                _ => out.write_attr(value),
            }
        });
        self.out.push("}");
    }

    /// Prints the inherent attributes as `pad([0, 1]) mode<BILINEAR>`, then the discardable ones.
    fn write_clauses(&mut self, op: Op<'_>) {
        for attr in op.def().attrs {
            let Some(value) = op.attrs().get(attr.name) else { continue };
            if matches!(attr.presence, Presence::DefaultStored(default) if default == value) {
                continue;
            }
            write!(self.out, " {}", attr.name);
            if let Some((_, keyword)) = value.as_enum_case() {
                write!(self.out, "<{keyword}>");
                continue;
            }
            self.out.push("(");
            match value {
                Attr::Int(value, _) if attr.kind == AttrKind::I32 => self.out.write_int(*value),
                Attr::Ints(values, _) => write!(self.out, "{values:?}"),
                _ => self.out.write_attr(value),
            }
            self.out.push(")");
        }
        self.out.write_optional_dictionary(
            " ",
            op.attrs().iter().filter(|attr| !is_inherent(op, attr)),
        );
    }

    fn write_function(&mut self, op: Op<'_>) {
        const SHOWN: &[Name] = &[
            Name::SymName,
            Name::SymVisibility,
            Name::FunctionType,
            Name::ArgAttrs,
            Name::ResAttrs,
        ];
        if let Some(visibility) = op.visibility() {
            write!(self.out, " {visibility}");
        }
        self.write_symbol(op, Name::SymName);
        let (ty, body) = (op.function_type(), op.blocks().next());
        self.out.push("(");
        for (index, &input) in ty.inputs.iter().enumerate() {
            self.out.push(if index == 0 { "" } else { ", " });
            let attrs = get_parameter_attrs(op, Name::ArgAttrs, index);
            match body {
                Some(body) => self.write_argument(body.argument(index), attrs),
                None => self.write_type_with_attrs(input, attrs),
            }
        }
        self.out.push(")");
        if ty.results.len() > 1
            || get_parameter_attrs(op, Name::ResAttrs, 0).is_some_and(|a| !a.is_empty())
        {
            for (index, &result) in ty.results.iter().enumerate() {
                self.out.push(if index == 0 { " -> (" } else { ", " });
                self.write_type_with_attrs(result, get_parameter_attrs(op, Name::ResAttrs, index));
            }
            self.out.push(")");
        } else if !ty.results.is_empty() {
            self.out.write_arrow(ty.results.iter().copied());
        }
        self.out.write_optional_dictionary(" attributes ", filter_attrs(op, SHOWN));
        body.into_iter().for_each(|body| self.write_body(body, false));
    }

    /// ` (%argument = %input, ...)`, for the arguments of the first region.
    fn write_bindings<'m>(&mut self, op: Op<'m>, inputs: impl Iterator<Item = Value<'m>>) {
        if has_arguments(op.body(0)) {
            self.out.push(" (");
            self.out.write_list(op.body(0).arguments().zip(inputs), |out, (argument, input)| {
                self.names.write_value(out, argument.id());
                out.push(" = ");
                self.names.write_value(out, input.id());
            });
            self.out.push(")");
        }
    }

    fn write_cond_if(&mut self, op: Op<'_>) {
        let (condition, inputs) = (op.operand(0), op.operands().skip(1));
        self.out.push(" ");
        self.names.write_value(self.out, condition.id());
        self.write_bindings(op, inputs.clone());
        self.out.push(" : ");
        self.out.write_ty(condition.ty());
        if op.operand_count() > 1 {
            self.out.push(" (");
            self.out.write_types(inputs.map(Value::ty));
            self.out.push(")");
        }
        self.out.write_arrow(op.results().map(Value::ty));
        self.write_body(op.body(0), true);
        self.out.push(" else");
        self.write_body(op.body(1), true);
        self.write_attrs(op, &[]);
    }

    fn write_while_loop(&mut self, op: Op<'_>) {
        self.write_bindings(op, op.operands());
        self.write_signature(op);
        self.write_body(op.body(0), false);
        self.out.push(" do");
        self.write_body(op.body(1), true);
        self.out.write_optional_dictionary(" attributes ", op.attrs().iter());
    }

    fn write_variable(&mut self, op: Op<'_>) {
        self.write_symbol(op, Name::SymName);
        self.write_attrs(op, &[Name::SymName, Name::VarShape, Name::Type, Name::InitialValue]);
        if let Some(value) = op.attr(Name::InitialValue) {
            self.out.push(" = ");
            self.out.write_attr(value);
        } else {
            self.out.push(" : ");
            self.out.write_ty(op.variable_type());
        }
    }
}
