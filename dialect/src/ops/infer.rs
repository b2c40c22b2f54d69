//! Infers result shapes with an op's shape rule.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::rules::get_constant_shape;
use crate::{Dims, Op, Type, ValueId};

/// The contents of non-constant `!tosa.shape` values, as far as they have been inferred.
pub type KnownShapes = HashMap<ValueId, Dims>;

/// Returns the contents of the `!tosa.shape` operand at an index.
pub(crate) type ShapeOperands<'a> = &'a dyn Fn(usize) -> Option<Dims>;

/// How an op's result shapes are inferred. A rule returns `None` if it can infer nothing.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ShapeRule {
    /// The op has no shape rule.
    Unknown,
    /// Every result has the shape that follows from types and attributes.
    FromTypes(fn(Op<'_>) -> Option<Dims>),
    /// The shape also depends on the sizes in shape operands.
    FromSizes(fn(Op<'_>, ShapeOperands<'_>) -> Option<Dims>),
    /// Each result has its own shape.
    PerResult(fn(Op<'_>, ShapeOperands<'_>, usize) -> Option<Dims>),
}

impl Op<'_> {
    /// Infers the shape of the result at index `result`. The op must be verified.
    pub fn inferred_shape(self, result: usize, known: &KnownShapes) -> Option<Dims> {
        let get_sizes = |index| {
            let operand = self.operand(index);
            get_constant_shape(operand).or_else(|| known.get(&operand.id()).cloned())
        };
        match self.def().shape {
            ShapeRule::Unknown => None,
            ShapeRule::FromTypes(rule) => rule(self),
            ShapeRule::FromSizes(rule) => rule(self, &get_sizes),
            ShapeRule::PerResult(rule) => rule(self, &get_sizes, result),
        }
    }

    /// Returns the type of the result at index `result`, refined by the inferred shape, or `None`
    /// if the two conflict.
    pub fn inferred_type(self, result: usize, known: &KnownShapes) -> Option<Type> {
        let ty = self.result(result).ty();
        self.inferred_shape(result, known).map_or(Some(ty), |shape| ty.refine_shape(&shape))
    }

    /// [`Op::inferred_type`] for every result, from constant shape operands alone.
    pub fn infer_result_types(self) -> Option<SmallVec<[Type; 2]>> {
        let known = KnownShapes::default();
        (0..self.result_count()).map(|result| self.inferred_type(result, &known)).collect()
    }
}
