//! Branches, loops, calls and variables.

use super::base::{Builder, Result};
use crate::ops::rules::check_types_match;
use crate::{Attr, BlockId, Diagnostic, InsertionPoint, Name, NewOp, Op, OpKind, Type, ValueId};

type Values = Result<Vec<ValueId>>;

impl<Mode> Builder<'_, Mode> {
    /// `tosa.cond_if`. Each closure builds a branch from block arguments that correspond to
    /// `inputs`, and returns the values to yield.
    pub fn cond_if(
        &mut self,
        condition: ValueId,
        inputs: &[ValueId],
        build_then: impl FnOnce(&mut Self, &[ValueId]) -> Values,
        build_else: impl FnOnce(&mut Self, &[ValueId]) -> Values,
    ) -> Values {
        let (then_block, yielded) = self.build_region(inputs, build_then)?;
        let (else_block, _) = self.build_region(inputs, build_else)?;
        let results = yielded.iter().map(|&value| Type::unranked(self.ty(value).element()));
        let new = NewOp::new(OpKind::CondIf).operands([condition]).operands(inputs.iter().copied());
        self.insert(new.results(results).body(then_block).body(else_block))
    }

    /// `tosa.while_loop` with the initial loop-carried values `inputs`. From the loop-carried
    /// values, `build_condition` computes whether to continue and `build_body` computes their next
    /// values.
    pub fn while_loop(
        &mut self,
        inputs: &[ValueId],
        build_condition: impl FnOnce(&mut Self, &[ValueId]) -> Result,
        build_body: impl FnOnce(&mut Self, &[ValueId]) -> Values,
    ) -> Values {
        let (condition, _) =
            self.build_region(inputs, |b, carried| Ok(vec![build_condition(b, carried)?]))?;
        let (body, _) = self.build_region(inputs, build_body)?;
        let new = NewOp::new(OpKind::WhileLoop).operands(inputs.iter().copied());
        self.insert(
            new.results(inputs.iter().map(|&input| self.ty(input))).body(condition).body(body),
        )
    }

    /// Builds a block whose arguments have the types of `inputs`. Returns it with its yielded
    /// values.
    fn build_region(
        &mut self,
        inputs: &[ValueId],
        build: impl FnOnce(&mut Self, &[ValueId]) -> Values,
    ) -> Result<(BlockId, Vec<ValueId>)> {
        let types: Vec<_> = inputs.iter().map(|&input| self.ty(input)).collect();
        let block = self.module.create_block(types);
        let arguments: Vec<_> =
            self.module.block(block).arguments().map(|value| value.id()).collect();
        let outer = std::mem::replace(&mut self.insertion_point, InsertionPoint::End(block));
        let yielded = build(self, &arguments).and_then(|values| {
            self.insert(NewOp::new(OpKind::Yield).operands(values.iter().copied())).map(|_| values)
        });
        self.insertion_point = outer;
        Ok((block, yielded?))
    }

    /// `func.call` of a function that the module already has.
    pub fn call(&mut self, name: &str, arguments: &[ValueId]) -> Values {
        let callee = self.get_symbol(OpKind::Func, name)?;
        let ty = callee.function_type();
        let actual = arguments.iter().map(|&argument| self.module.value(argument));
        check_types_match(callee, "arguments in a call", actual, "its type", &ty.inputs)?;
        let new = NewOp::new(OpKind::Call).attr(Name::Callee, Attr::Symbol(name.into()));
        self.insert(new.operands(arguments.iter().copied()).results(ty.results.iter().copied()))
    }

    /// `tosa.custom`: a call to the user's kernel `name`, with results of the types `results`.
    pub fn custom(
        &mut self,
        domain: &str,
        name: &str,
        operands: &[ValueId],
        results: &[Type],
    ) -> Values {
        let new = NewOp::new(OpKind::Custom)
            .attr(Name::DomainName, Attr::string(domain))
            .attr(Name::OperatorName, Attr::string(name))
            .attr(Name::ImplementationAttrs, Attr::string(""));
        self.insert(new.operands(operands.iter().copied()).results(results.iter().copied()))
    }

    /// Adds a `tosa.variable` to the module, initialized with the constant `initial`.
    pub fn variable(&mut self, name: &str, initial: ValueId) -> Result<()> {
        let values = self.module.value(initial).constant().cloned();
        if values.is_none() || !self.ty(initial).is_tensor() {
            return Err(Diagnostic::new(format!(
                "the initial value of variable '@{name}' must be a constant tensor"
            )));
        } else if self.find_symbol(name).is_some() {
            return Err(Diagnostic::new(format!("the module already defines '@{name}'")));
        }
        let variable = NewOp::variable(name, self.ty(initial).constant_type(), values);
        self.module.insert(InsertionPoint::End(self.module.body().id()), variable);
        Ok(())
    }

    /// `tosa.variable_read`.
    pub fn variable_read(&mut self, name: &str) -> Result {
        let ty = self.get_symbol(OpKind::Variable, name)?.variable_type();
        Ok(self.insert(
            NewOp::new(OpKind::VariableRead).attr(Name::Name, Attr::string(name)).result(ty),
        )?[0])
    }

    /// `tosa.variable_write`.
    pub fn variable_write(&mut self, name: &str, value: ValueId) -> Result<()> {
        let (expected, actual) =
            (self.get_symbol(OpKind::Variable, name)?.variable_type(), self.ty(value));
        if !actual.is_compatible(expected) {
            return Err(Diagnostic::new(format!(
                "variable '@{name}' has type {expected}, but the written value has type {actual}"
            )));
        }
        let write = NewOp::new(OpKind::VariableWrite).attr(Name::Name, Attr::string(name));
        self.insert(write.operands([value])).map(drop)
    }

    fn get_symbol(&self, kind: OpKind, name: &str) -> Result<Op<'_>> {
        let missing =
            || Diagnostic::new(format!("the module has no '{}' named '@{name}'", kind.name()));
        self.find_symbol(name).filter(|op| op.kind() == kind).ok_or_else(missing)
    }
}
