//! Defines SSA value names, and resolves operands against them.

use tosa_dialect::suggest::did_you_mean;
use tosa_dialect::{Diagnostic, Type, Value, ValueId};

use super::pending_op::PendingOp;
use super::reader::Reader;
use crate::result::Result;

impl<'s> Reader<'_, 's> {
    /// Runs `read` in the scope of a region. If `is_isolated`, outer names are not visible in it.
    pub(super) fn with_scope<T>(
        &mut self,
        is_isolated: bool,
        read: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = is_isolated.then(|| std::mem::take(&mut self.scope));
        let outer_name_count = self.scope.names.len();
        let result = read(self);
        match outer {
            Some(outer) => self.scope = outer,
            None => self.scope.names.truncate(outer_name_count),
        }
        result
    }

    pub(super) fn define(
        &mut self,
        name: &'s str,
        values: impl IntoIterator<Item = ValueId>,
    ) -> Result<()> {
        let start = self.scope.values.len() as u32;
        self.scope.values.extend(values);
        let (index, old) =
            self.scope.names.insert_full(name, start..self.scope.values.len() as u32);
        let first = old.and_then(|_| self.scope.names.get_index(index));
        let Some((first, _)) = first else { return Ok(()) };
        let error = self.cursor.error(name, format!("'{name}' is defined twice"));
        Err(error.with_note(Some(self.cursor.offset_of(first)), "the first definition is here"))
    }

    /// Lets the first use of `argument` determine its type.
    pub(super) fn defer_type(&mut self, argument: ValueId) {
        self.scope.untyped.insert(argument);
    }

    /// After shape inference, an argument of a loop condition can have a less precise type than the
    /// loop's operand. In `mlir-opt`'s custom form, only the argument's uses show that type.
    fn can_adopt_type(&self, value: Value<'_>, ty: Type) -> bool {
        self.scope.untyped.contains(&value.id())
            && value.use_count() == 0
            && value.element() == ty.element()
            && value.ty().shape_is_compatible(ty)
    }

    /// Returns the value that `%name` or `%name#1` refers to.
    #[inline]
    pub(super) fn resolve_value(&self, operand: &str) -> Result<ValueId> {
        let hash = operand.bytes().position(|byte| byte == b'#');
        let name = &operand[..hash.unwrap_or(operand.len())];
        let index = hash.map_or(Ok(0), |hash| self.convert_integer(&operand[hash + 1..]))?;
        let Some(group) = self.scope.names.get(name) else {
            // Edit distance is no useful hint for numbered names.
            let candidates = self.scope.names.keys().filter(|_| !name.ends_with(char::is_numeric));
            let hint = did_you_mean(name, candidates.copied());
            let message = format!("'{name}' is not defined before this use{hint}");
            return Err(self.cursor.error(operand, message));
        };
        match group.clone().nth(index) {
            Some(value_index) => Ok(self.scope.values[value_index as usize]),
            None => Err(self.cursor.error(operand, format!("'{name}' has no result {index}"))),
        }
    }

    /// Resolves the operand names of an op, and checks their types against its signature.
    #[inline]
    pub(super) fn resolve_operands(&mut self, pending: &mut PendingOp<'s>) -> Result<()> {
        let (operands, types) = (pending.operand_names.len(), pending.operand_types.len());
        if operands != types {
            let message = format!("the op has {operands} operands, but types for {types}");
            return Err(Diagnostic::at(pending.offset, message));
        }
        for (&name, &ty) in pending.operand_names.iter().zip(&pending.operand_types) {
            let id = self.resolve_value(name)?;
            let value = self.module.value(id);
            if value.ty() != ty && self.can_adopt_type(value, ty) {
                self.module.set_type(id, ty);
            } else if value.ty() != ty {
                let message = format!("'{name}' is used as {ty}, but is {}", value.ty());
                let error = self.cursor.error(name, message);
                return Err(error.with_note(value.location().offset, "it is defined here"));
            }
            pending.op.operands.push(id);
        }
        Ok(())
    }
}
