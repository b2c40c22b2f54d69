//! The description of an op to create, and its insertion point.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::{BlockId, OpId, Region, ValueId};
use crate::{Attr, Attrs, DenseElements, Location, Name, OpKind, Type};

/// An insertion point in a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InsertionPoint {
    /// Immediately before an op.
    Before(OpId),
    /// Immediately after an op.
    After(OpId),
    /// At the start of a block.
    Start(BlockId),
    /// At the end of a block.
    End(BlockId),
}

/// The name and properties of an [`OpKind::Unregistered`] op.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct UnregisteredOp {
    /// The op's name, with its dialect.
    pub name: String,
    /// The properties attribute, which is printed between `<` and `>`.
    pub properties: Option<Attr>,
}

/// The description of an op to create with [`Module::insert`](crate::Module::insert).
#[derive(Clone, Debug)]
pub struct NewOp {
    /// The op kind.
    pub kind: OpKind,
    /// The operands.
    pub operands: SmallVec<[ValueId; 6]>,
    /// The result types.
    pub results: SmallVec<[Type; 2]>,
    /// The inherent and discardable attributes.
    pub attrs: Attrs,
    /// The regions, whose blocks must not have a parent yet.
    pub regions: Vec<Region>,
    /// The name and properties of an unregistered op.
    pub unregistered: Option<Arc<UnregisteredOp>>,
    /// The source location.
    pub location: Location,
}

impl NewOp {
    /// An op with no operands, results, attributes or regions.
    pub fn new(kind: OpKind) -> Self {
        Self {
            kind,
            operands: SmallVec::new(),
            results: SmallVec::new(),
            attrs: Attrs::default(),
            regions: Vec::new(),
            unregistered: None,
            location: Location::default(),
        }
    }

    /// A `tosa.const` of the type of `values`.
    pub fn constant(values: DenseElements) -> Self {
        Self::new(OpKind::Const).result(values.ty()).attr(Name::Values, values)
    }

    /// A `tosa.const_shape`.
    pub fn const_shape(sizes: &[i64]) -> Self {
        Self::new(OpKind::ConstShape)
            .result(Type::Shape(sizes.len() as u32))
            .attr(Name::Values, DenseElements::vector(sizes, Type::Index))
    }

    /// A `tosa.variable` of the ranked tensor type `ty`.
    pub fn variable(name: &str, ty: Type, initial_value: Option<DenseElements>) -> Self {
        let attrs = [
            (Name::SymName, Attr::string(name)),
            (
                Name::VarShape,
                DenseElements::vector(ty.shape().unwrap_or_default(), Type::Index).into(),
            ),
            (Name::Type, ty.element().into()),
        ];
        let initial_value = initial_value.map(|values| (Name::InitialValue, values.into()));
        Self::new(OpKind::Variable).attrs(attrs.into_iter().chain(initial_value).collect())
    }

    /// Adds operands.
    #[must_use]
    pub fn operands(mut self, operands: impl IntoIterator<Item = ValueId>) -> Self {
        self.operands.extend(operands);
        self
    }

    /// Adds a result.
    #[must_use]
    pub fn result(self, ty: Type) -> Self {
        self.results([ty])
    }

    /// Adds results.
    #[must_use]
    pub fn results(mut self, types: impl IntoIterator<Item = Type>) -> Self {
        self.results.extend(types);
        self
    }

    /// Sets one attribute.
    #[must_use]
    pub fn attr(self, name: Name, value: impl Into<Attr>) -> Self {
        Self { attrs: self.attrs.with(name, value), ..self }
    }

    /// Replaces all the attributes.
    #[must_use]
    pub fn attrs(self, attrs: Attrs) -> Self {
        Self { attrs, ..self }
    }

    /// Adds a region of one block.
    #[must_use]
    pub fn body(mut self, block: BlockId) -> Self {
        self.regions.push(smallvec![block]);
        self
    }

    /// Sets the location.
    #[must_use]
    pub fn location(self, location: Location) -> Self {
        Self { location, ..self }
    }
}
