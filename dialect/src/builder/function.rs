//! Building a new function: its arguments, its results and its symbol.

use super::base::{Builder, NewFunction, Result};
use crate::{
    Attr, Diagnostic, InsertionPoint, Module, Name, NewOp, Op, OpId, OpKind, Traits, Type, Value,
    ValueId,
};

impl<'m> Builder<'m, NewFunction> {
    /// Starts a function named `name`, which [`Builder::finish`] adds to `module`.
    pub fn new(module: &'m mut Module, name: &str) -> Self {
        let entry = module.create_block([]);
        Self::with_mode(
            module,
            InsertionPoint::End(entry),
            NewFunction { name: name.to_owned(), entry },
        )
    }

    /// Appends an argument to the function.
    pub fn input(&mut self, ty: Type) -> ValueId {
        self.module.add_argument(self.mode.entry, ty, Default::default())
    }

    /// Ends the function with a return of `results`, and adds it to the module.
    ///
    /// # Errors
    ///
    /// Fails if the module already has a symbol with the function's name.
    pub fn finish(self, results: &[ValueId]) -> Result<OpId> {
        let (name, entry) = (&self.mode.name, self.mode.entry);
        if self.find_symbol(name).is_some() {
            return Err(Diagnostic::new(format!("the module already defines '@{name}'")));
        }
        let inputs = self.module.block(entry).arguments().map(Value::ty).collect();
        let ty = Type::function(inputs, results.iter().map(|&result| self.ty(result)).collect());
        let terminator = NewOp::new(OpKind::Return).operands(results.iter().copied());
        self.module.insert(InsertionPoint::End(entry), terminator);
        let function = NewOp::new(OpKind::Func)
            .attr(Name::SymName, Attr::string(name))
            .attr(Name::FunctionType, ty)
            .body(entry);
        let function = self.module.insert(InsertionPoint::End(self.module.body().id()), function);

        // A rejected op leaves the constants that were created as its operands.
        let is_unused = |op: &Op<'_>| op.has_traits(Traits::CONSTANT) && op.is_unused();
        let unused: Vec<_> =
            self.module.op(function).walk().filter(is_unused).map(Op::id).collect();
        unused.into_iter().for_each(|op| self.module.erase(op));
        Ok(function)
    }
}
