//! Creates an op's reference kernel, after the checks that the kernel relies on.

use tosa_runtime::reference::ReferenceKernel;
use tosa_runtime::types::ElementType;

use super::KnownShapes;
use super::rules::{CheckResult, check_result_shape, ensure, unify_sizes};
use crate::{Diagnostic, FloatType, NanMode, Op, OpKind, ResizeMode, RoundingMode, Traits, Type};

impl Op<'_> {
    /// Checks the specification's shape requirements that `mlir-opt` omits. The op must be
    /// verified.
    pub fn check_spec(self) -> CheckResult {
        (self.def().check_spec)(self)?;
        let known = KnownShapes::default();
        (0..self.result_count()).try_for_each(|result| match self.inferred_shape(result, &known) {
            Some(shape) => check_result_shape(self, result, &shape),
            None => Ok(()),
        })
    }

    /// Checks that a `matmul` has the shapes of TOSA 1.0, to which the planner reduces the others.
    pub(crate) fn check_matmul_of_1_0(self) -> CheckResult {
        if self.kind() != OpKind::MatMul {
            return Ok(());
        }
        let (a, b) = (self.operand(0), self.operand(1));
        let has_rank_3 = [a, b].iter().all(|value| value.rank().is_none_or(|rank| rank == 3));
        ensure!(self, has_rank_3, "needs operands of rank 3");
        unify_sizes(self, "batch size", &[(a, 0), (b, 0)]).map(drop)
    }

    /// Returns the reference kernel of this op. It is safe to run on tensors of the op's types,
    /// once those are static.
    pub fn kernel(self) -> Result<Box<dyn ReferenceKernel>, Diagnostic> {
        let def = self.def();
        let Some(create_kernel) = def.kernel else { return Err(self.error("cannot be run")) };
        self.verify()?;
        self.check_spec()?;
        self.check_matmul_of_1_0()?;
        for ty in self.operands().chain(self.results()).map(|value| value.ty()) {
            ensure!(self, ty.runtime_element().is_some(), "cannot be run on {ty}");
            let size = ty.byte_size().filter(|&size| isize::try_from(size).is_ok());
            ensure!(
                self,
                !ty.is_static() || size.is_some(),
                "has a {ty}, whose byte size exceeds the address space"
            );
        }
        let is_defined = def.types.is_empty()
            || self.has_traits(Traits::ACCEPTS_INTEGERS)
            || def.types.has_row_of_same_class(self);
        ensure!(self, is_defined, "is not defined for the types ({})", def.types.describe(self));
        Ok(create_kernel(self))
    }
}

impl Type {
    /// The runtime element type of a tensor, a `!tosa.shape` or a scalar.
    pub fn runtime_element(self) -> Option<ElementType> {
        const UNSIGNED: [ElementType; 5] = [
            ElementType::U4,
            ElementType::U8,
            ElementType::U16,
            ElementType::U32,
            ElementType::U64,
        ];
        Some(match self.storage() {
            Type::I1 => ElementType::Bool,
            Type::I4 => ElementType::I4,
            Type::I8 => ElementType::I8,
            Type::I16 => ElementType::I16,
            Type::I32 => ElementType::I32,
            Type::I48 => ElementType::I48,
            Type::I64 | Type::Index | Type::Shape(_) => ElementType::I64,
            Type::Int(int) if int.is_unsigned() => {
                UNSIGNED.into_iter().find(|element| element.bits() == int.width)?
            }
            Type::F8E4M3 => ElementType::F8E4M3,
            Type::F8E5M2 => ElementType::F8E5M2,
            Type::F16 => ElementType::F16,
            Type::BF16 => ElementType::Bf16,
            Type::F32 => ElementType::F32,
            Type::F64 => ElementType::F64,
            Type::Float(FloatType::F4E2M1FN) => ElementType::F4E2M1,
            Type::Float(FloatType::F6E2M3FN) => ElementType::F6E2M3,
            Type::Float(FloatType::F6E3M2FN) => ElementType::F6E3M2,
            Type::F8E8M0 => ElementType::F8E8M0,
            Type::MxInt8 => ElementType::MxInt8,
            _ => return None,
        })
    }

    /// The runtime shape of a static tensor, a `!tosa.shape` or a scalar.
    pub fn runtime_shape(self) -> Option<Vec<usize>> {
        match self {
            Type::Shape(length) => Some(vec![length as usize]),
            Type::Tensor(_) => self.shape()?.iter().map(|&size| size.try_into().ok()).collect(),
            _ => Some(Vec::new()),
        }
    }
}

impl From<ElementType> for Type {
    fn from(element: ElementType) -> Self {
        match element {
            ElementType::Bool => Self::I1,
            ElementType::F8E4M3 => Self::F8E4M3,
            ElementType::F8E5M2 => Self::F8E5M2,
            ElementType::F16 => Self::F16,
            ElementType::Bf16 => Self::BF16,
            ElementType::F32 => Self::F32,
            ElementType::F64 => Self::F64,
            ElementType::F4E2M1 => Self::Float(FloatType::F4E2M1FN),
            ElementType::F6E2M3 => Self::Float(FloatType::F6E2M3FN),
            ElementType::F6E3M2 => Self::Float(FloatType::F6E3M2FN),
            ElementType::F8E8M0 => Self::F8E8M0,
            ElementType::MxInt8 => Self::MxInt8,
            int if int.is_unsigned() => Self::unsigned(int.bits()),
            int => Self::int(int.bits()),
        }
    }
}

impl From<NanMode> for tosa_runtime::types::NanMode {
    fn from(mode: NanMode) -> Self {
        match mode {
            NanMode::Propagate => Self::Propagate,
            NanMode::Ignore => Self::Ignore,
        }
    }
}

impl From<RoundingMode> for tosa_runtime::types::RoundingMode {
    fn from(mode: RoundingMode) -> Self {
        match mode {
            RoundingMode::Single => Self::SingleRound,
            RoundingMode::Inexact => Self::InexactRound,
            RoundingMode::Double => Self::DoubleRound,
        }
    }
}

impl From<ResizeMode> for tosa_runtime::types::ResizeMode {
    fn from(mode: ResizeMode) -> Self {
        match mode {
            ResizeMode::NearestNeighbor => Self::NearestNeighbor,
            ResizeMode::Bilinear => Self::Bilinear,
        }
    }
}
