//! Validates the element types of an op.

use super::OpValidator;
use crate::{FloatType, OpKind, Signedness, Type};

impl OpValidator<'_, '_> {
    pub(super) fn check_types(&mut self) {
        let op = self.op;
        let mut elements = op.operands().chain(op.results()).map(|value| value.element());
        if let Some(element) = elements.find(|&element| !self.is_supported_element(element)) {
            let version = self.target.version;
            return self.report(format_args!(
                "has elements of type {element}, which TOSA {version} lacks"
            ));
        }
        let table = op.def().types;
        if !(self.checks.allow_invalid_types || self.has_legal_types()) {
            let found = table.describe(op);
            self.report(format_args!("has types that no profile or extension offers ({found})"));
        }
    }

    /// Under TOSA 1.0, the type sets are illegal even if profiles are not checked, as in LLVM 22.
    fn has_legal_types(&self) -> bool {
        let (op, table) = (self.op, self.op.def().types);
        if self.is_draft() || self.checks.profiles || op.kind().is_after_llvm22() {
            return table.allows(op);
        }
        table.is_empty() || table.matching(op).is_some()
    }

    fn is_supported_element(&self, element: Type) -> bool {
        use FloatType::{F4E2M1FN, F6E2M3FN, F6E3M2FN, F8E8M0FNU};
        match element {
            Type::I1 | Type::I4 | Type::I8 | Type::I16 | Type::I32 | Type::I48 => true,
            Type::F8E4M3 | Type::F8E5M2 | Type::F16 | Type::BF16 | Type::F32 => true,
            Type::Shape(_) => true,
            Type::BlockScaled(..) => self.is_draft(),
            Type::I64 | Type::MxInt8 | Type::Float(F4E2M1FN | F6E2M3FN | F6E3M2FN | F8E8M0FNU) => {
                self.is_draft() || !self.checks.profiles
            }
            Type::Int(int) if int.signedness == Signedness::Unsigned => {
                let tolerated = self.op.kind() == OpKind::Rescale && !self.checks.strict;
                tolerated && matches!(int.width, 8 | 16 | 32)
            }
            _ => false,
        }
    }
}
