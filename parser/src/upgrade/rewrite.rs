//! The rewriter that upgrade rules apply to one op before it is inserted into the module.

use std::fmt::Display;

use tosa_dialect::{
    Attr, DYNAMIC, DenseElements, Diagnostic, Dims, InsertionPoint, Module, Name, NewOp, OpId,
    OpKind, Type, ValueId,
};

use super::state::{DeferredUpgrade, Upgrader};
use crate::result::Result;

/// Rewrites one op. The op is unverified, so its operand count and attributes must be checked.
pub(super) struct OpRewriter<'a> {
    pub module: &'a mut Module,
    pub op: NewOp,
    pub upgrader: &'a mut Upgrader,
    /// The upgrade to apply to `op` after the whole file is parsed.
    pub deferred: Option<DeferredUpgrade>,
    /// Whether `op` had a list written as `[1, 2]`, which identifies LLVM 15 or earlier.
    pub had_array_attr: bool,
    at: InsertionPoint,
}

impl<'a> OpRewriter<'a> {
    #[inline]
    pub fn new(
        module: &'a mut Module,
        at: InsertionPoint,
        op: NewOp,
        upgrader: &'a mut Upgrader,
    ) -> Self {
        Self { module, op, upgrader, deferred: None, had_array_attr: false, at }
    }

    /// Inserts the op.
    #[inline]
    pub fn finish(self) -> OpId {
        let kind = self.op.kind;
        let op = self.module.insert(self.at, self.op);
        self.upgrader.pending.extend(self.deferred.map(|deferred| (op, deferred)));
        if kind == OpKind::Variable {
            self.upgrader.variables.push(op);
        }
        op
    }

    #[cold]
    pub fn error(&self, message: impl Display) -> Diagnostic {
        let message = format!("'{}' op {message}", self.op.kind.name());
        Diagnostic { offset: self.op.location.offset, ..Diagnostic::new(message) }
    }

    /// Records `message` as the error to report if the rest of the file shows that it is LLVM 22's.
    pub fn reject_if_current(&mut self, message: &str) {
        if self.upgrader.error_if_current.is_none() {
            self.upgrader.error_if_current = Some(self.error(message));
        }
    }

    /// Returns true if the op has `count` operands and one result.
    pub fn has_operands(&self, count: usize) -> bool {
        self.op.operands.len() == count && self.op.results.len() == 1
    }

    /// As [`OpRewriter::has_operands`], and records that a match identifies an older release.
    pub fn has_old_operands(&mut self, count: usize) -> bool {
        self.upgrader.saw_old_syntax |= self.has_operands(count);
        self.has_operands(count)
    }

    pub fn ty(&self, value: ValueId) -> Type {
        self.module.value(value).ty()
    }

    pub fn operand_type(&self, operand: usize) -> Type {
        self.ty(self.op.operands[operand])
    }

    pub fn result_type(&self) -> Type {
        self.op.results[0]
    }

    /// Removes the attribute `name`, and returns it.
    #[inline]
    pub fn take_attr(&mut self, name: &str) -> Option<Attr> {
        let (name, value) = self.op.attrs.iter().find(|entry| entry.0.as_str() == name)?.clone();
        self.op.attrs = self.op.attrs.without(name);
        Some(value)
    }

    /// Removes the attribute `name` if present, and converts it with `read`. Fails if `read` does.
    pub fn take_attr_as<T>(
        &mut self,
        name: &str,
        read: impl FnOnce(&Attr) -> Option<T>,
    ) -> Result<Option<T>> {
        let Some(attr) = self.take_attr(name) else { return Ok(None) };
        self.upgrader.saw_old_syntax = true;
        let error = || self.error(format_args!("cannot have {attr} as its '{name}'"));
        read(&attr).map(Some).ok_or_else(error)
    }

    /// As [`OpRewriter::take_attr_as`], but a missing attribute is an error.
    pub fn require_attr<T>(
        &mut self,
        name: &str,
        read: impl FnOnce(&Attr) -> Option<T>,
    ) -> Result<T> {
        let (actual, expected) = (self.op.operands.len(), self.op.kind.def().operands.len());
        self.take_attr_as(name, read)?.ok_or_else(|| match actual < expected {
            true => self.error(format_args!(
                "takes {expected} operands, not {actual}; or, in an older release, the attribute '{name}'"
            )),
            false => self.error(format_args!("needs the attribute '{name}'")),
        })
    }

    pub fn set_attr(&mut self, name: Name, value: impl Into<Attr>) {
        self.op.attrs = self.op.attrs.with(name, value);
    }

    pub fn set_attr_if_absent(&mut self, name: Name, value: impl Into<Attr>) {
        if self.op.attrs.get(name).is_none() {
            self.set_attr(name, value);
        }
    }

    /// Inserts another op before this one.
    pub fn insert_before(&mut self, op: NewOp) -> ValueId {
        self.module.insert_value(self.at, op.location(self.op.location.clone()))
    }

    /// Inserts the current op with the result type `ty`. The current op becomes a new `kind` that
    /// consumes that result and has the original result type.
    pub fn chain(&mut self, ty: Type, kind: OpKind) {
        let next = NewOp::new(kind).result(self.result_type()).location(self.op.location.clone());
        let mut first = std::mem::replace(&mut self.op, next);
        first.results[0] = ty;
        let first =
            OpRewriter { deferred: self.deferred.take(), ..self.create_sibling(first) }.finish();
        self.op.operands.push(self.module.op(first).result(0).id());
    }

    /// Gives the current op the integer element type `wide`, then clamps and casts to the original
    /// type.
    pub fn chain_saturating_cast(&mut self, wide: Type) {
        let result = self.result_type();
        let (min, max) = result.int_range().unwrap_or_default();
        self.chain(result.with_element(wide), OpKind::Clamp);
        self.set_attr(Name::MinVal, Attr::int(min as i64, wide));
        self.set_attr(Name::MaxVal, Attr::int(max as i64, wide));
        self.chain(result.with_element(wide), OpKind::Cast);
    }

    fn create_sibling(&mut self, op: NewOp) -> OpRewriter<'_> {
        OpRewriter::new(self.module, self.at, op, self.upgrader)
    }

    /// Appends a `tosa.const_shape` operand.
    pub fn push_shape_operand(&mut self, sizes: &[i64]) {
        let shape = self.insert_before(NewOp::const_shape(sizes));
        self.op.operands.push(shape);
    }

    /// Appends a constant rank-1 operand. `description` names it in error messages.
    pub fn push_int_operand(&mut self, values: &[i64], element: Type, description: &str) -> Result {
        let dense = match element {
            Type::Int(int) if int.width <= 64 => {
                let out_of_range = values.iter().find(|&&value| int.wrap(value as u64) != value);
                if let Some(value) = out_of_range {
                    return Err(self
                        .error(format_args!("has a {description} of {value}, not an {element}")));
                }
                DenseElements::vector(values, element)
            }
            _ if values == [0] && element.element_size().is_some() => {
                DenseElements::vector(values, element)
            }
            _ => {
                return Err(
                    self.error(format_args!("cannot have this {description} for {element}"))
                );
            }
        };
        let constant = self.insert_before(NewOp::constant(dense));
        self.op.operands.push(constant);
        Ok(())
    }

    /// Returns the values of a constant operand that becomes an attribute or a shape. The constant
    /// is erased at the end of the upgrade if it is then unused.
    pub fn inline_constant(&mut self, operand: usize, description: &str) -> Result<Dims> {
        let value = self.module.value(self.op.operands[operand]);
        let is_short = value.constant().is_some_and(|dense| dense.element_count() <= 1024);
        let Some(values) = is_short.then(|| value.constant_ints()).flatten() else {
            let message =
                format!("needs a constant {description}: LLVM 22 cannot express a computed one");
            return Err(Diagnostic { operand: Some(operand), ..self.error(message) });
        };
        self.upgrader.saw_old_syntax = true;
        self.upgrader.inlined_constants.extend(value.producer().map(|op| op.id()));
        Ok(values)
    }

    /// Inserts a reshape of `value` to `sizes`, of which at most one is dynamic.
    pub fn insert_reshape(&mut self, value: ValueId, sizes: &[i64]) -> ValueId {
        let shape = self.insert_before(NewOp::const_shape(sizes));
        let ty = self.ty(value).with_shape(sizes);
        self.insert_before(NewOp::new(OpKind::Reshape).operands([value, shape]).result(ty))
    }

    /// Inserts a cast of `value` to the element type `element`.
    pub fn insert_cast(&mut self, value: ValueId, element: Type) -> ValueId {
        let ty = self.ty(value).with_element(element);
        self.insert_before(NewOp::new(OpKind::Cast).operands([value]).result(ty))
    }

    /// Inserts a single-element constant that broadcasts to the type `like`.
    pub fn insert_scalar(&mut self, like: Type, value: i64) -> ValueId {
        let ty = Type::tensor(&vec![1; like.rank().unwrap_or(0)], like.element());
        self.insert_before(NewOp::constant(DenseElements::splat(ty, value as u64)))
    }

    /// Inserts the elementwise op `kind` with the operands `value` and the constant `number`.
    pub fn insert_scalar_op(&mut self, kind: OpKind, value: ValueId, number: i64) -> ValueId {
        let ty = self.ty(value);
        let scalar = self.insert_scalar(ty, number);
        self.insert_before(NewOp::new(kind).operands([value, scalar]).result(ty))
    }
}

/// Returns the first static size in `sizes`, or [`DYNAMIC`].
pub(super) fn find_static_size(sizes: impl IntoIterator<Item = i64>) -> i64 {
    sizes.into_iter().find(|&size| size >= 0).unwrap_or(DYNAMIC)
}
