//! The definition of an op kind.

use tosa_runtime::reference::ReferenceKernel;

use super::infer::ShapeRule;
use super::rules::{CheckResult, get_input_shape};
use super::{AttrDef, Constraint, OpFormat, OperandDef, Presence, Traits, TypeTable};
use crate::{Attrs, Name, Op};

/// The signature, traits, verifier, shape rule and reference kernel of an op kind.
#[derive(Debug)]
pub struct OpDef {
    /// The name, with its dialect.
    pub name: &'static str,
    /// A one-line description, for the op reference.
    pub summary: &'static str,
    /// The operands. Only the last may be variadic.
    pub operands: &'static [OperandDef],
    /// The results. Only the last may be variadic.
    pub results: &'static [OperandDef],
    /// The inherent attributes, which the generic form prints between `<{` and `}>`.
    pub attrs: &'static [AttrDef],
    /// The names of its regions.
    pub regions: &'static [&'static str],
    /// What passes may assume.
    pub traits: Traits,
    /// How many leading operands of an elementwise op are data; the rest are parameters.
    pub data_operands: usize,
    /// The element types that the specification allows.
    pub types: TypeTable,
    /// The custom form of a [neighbouring op](super::OpKind::is_neighbor).
    pub format: Option<&'static OpFormat>,
    /// The checks of `mlir-opt`, for an op whose operands, results and attributes match this
    /// definition.
    pub(crate) verify: fn(Op<'_>) -> CheckResult,
    /// The specification's further checks on shapes, which the kernel relies on.
    pub(crate) check_spec: fn(Op<'_>) -> CheckResult,
    /// The shapes of its results.
    pub(crate) shape: ShapeRule,
    /// Creates the reference kernel, which defines the op's semantics.
    pub(crate) kernel: Option<KernelFactory>,
}

type KernelFactory = fn(Op<'_>) -> Box<dyn ReferenceKernel>;

impl OpDef {
    /// The default values of the fields.
    pub(super) const BASE: Self = Self {
        name: "",
        summary: "",
        operands: &[],
        results: &[OperandDef::new("output", Constraint::TENSOR)],
        attrs: &[],
        regions: &[],
        traits: Traits::PURE,
        data_operands: 0,
        types: TypeTable::NONE,
        format: None,
        verify: |_| Ok(()),
        check_spec: |_| Ok(()),
        shape: ShapeRule::Unknown,
        kernel: None,
    };

    /// The defaults for ops that map each element of their first operand to one result element.
    pub(super) const ELEMENTWISE_UNARY: Self = Self {
        traits: Traits::pure(Traits::ELEMENTWISE),
        data_operands: 1,
        shape: ShapeRule::FromTypes(get_input_shape),
        ..Self::BASE
    };

    /// Returns this definition for the op called `name`.
    pub(super) const fn with_name(&self, name: &'static str) -> Self {
        Self { name, ..*self }
    }

    /// Returns true if the op has a reference kernel.
    pub fn has_kernel(&self) -> bool {
        self.kernel.is_some()
    }

    /// The definition of the inherent attribute `name`.
    #[inline]
    pub fn attr(&self, name: Name) -> Option<&'static AttrDef> {
        self.attrs.iter().find(|attr| attr.name == name)
    }

    /// Returns `attrs` with each missing [`Presence::DefaultStored`] attribute set to its default.
    #[inline]
    pub fn with_defaults(&self, mut attrs: Attrs) -> Attrs {
        for attr in self.attrs {
            if let Presence::DefaultStored(default) = attr.presence
                && attrs.get(attr.name).is_none()
            {
                attrs = attrs.with(attr.name, default.clone());
            }
        }
        attrs
    }
}
