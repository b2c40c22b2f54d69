//! Typed accessors for an op's attributes.

use super::Op;
use crate::{
    Attr, Attrs, DenseElements, FunctionType, Name, NanMode, OpKind, ResizeMode, RoundingMode, Type,
};

impl<'m> Op<'m> {
    /// All stored attributes, including those that the op's definition does not list.
    #[inline]
    pub fn attrs(self) -> &'m Attrs {
        &self.data.attrs
    }

    /// The inherent attribute `name`, or its default. An attribute that the op's definition does
    /// not list, such as `dilation` on a pool, has no effect and is not returned.
    #[inline]
    pub fn attr(self, name: Name) -> Option<&'m Attr> {
        let attr_def = self.def().attr(name)?;
        self.attrs().get(name).or(attr_def.default())
    }

    #[inline]
    fn expect_attr<T>(self, name: Name, read: impl FnOnce(&'m Attr) -> Option<T>) -> T {
        let value = self.attr(name).and_then(read);
        value.unwrap_or_else(|| panic!("{} has no '{name}' of this type", self.name()))
    }

    /// An integer attribute.
    pub fn int_attr(self, name: Name) -> i64 {
        self.expect_attr(name, Attr::as_int)
    }

    /// An `array<iN: ...>` attribute.
    pub fn ints_attr(self, name: Name) -> &'m [i64] {
        self.expect_attr(name, Attr::as_ints)
    }

    /// A boolean attribute.
    pub fn bool_attr(self, name: Name) -> bool {
        self.expect_attr(name, Attr::as_bool)
    }

    /// A type attribute.
    pub fn type_attr(self, name: Name) -> Type {
        self.expect_attr(name, Attr::as_type)
    }

    /// A string or symbol attribute, if it is there and is UTF-8.
    pub fn str_attr(self, name: Name) -> Option<&'m str> {
        self.attr(name)?.as_str()
    }

    /// The `axis` attribute. A negative one is out of range for every rank.
    pub fn axis(self) -> usize {
        usize::try_from(self.int_attr(Name::Axis)).unwrap_or(usize::MAX)
    }

    /// The `nan_mode` attribute; an op that has none propagates.
    pub fn nan_mode(self) -> NanMode {
        match self.attr(Name::NanMode) {
            Some(Attr::NanMode(mode)) => *mode,
            _ => NanMode::Propagate,
        }
    }

    /// The `rounding_mode` attribute.
    pub fn rounding_mode(self) -> RoundingMode {
        self.expect_attr(Name::RoundingMode, |attr| match attr {
            Attr::RoundingMode(mode) => Some(*mode),
            _ => None,
        })
    }

    /// The `mode` attribute of a resize.
    pub fn resize_mode(self) -> ResizeMode {
        self.expect_attr(Name::Mode, |attr| match attr {
            Attr::ResizeMode(mode) => Some(*mode),
            _ => None,
        })
    }

    /// The elements of a `tosa.const`, `tosa.const_shape` or `arith.constant`.
    #[inline(always)]
    pub fn constant(self) -> Option<&'m DenseElements> {
        match self.kind() {
            OpKind::Const | OpKind::ConstShape => self.attrs().get(Name::Values)?.as_dense(),
            OpKind::ArithConstant => self.attrs().get(Name::Value)?.as_dense(),
            _ => None,
        }
    }

    /// The name of a function, a variable or a named module.
    pub fn symbol_name(self) -> Option<&'m str> {
        self.attrs().get(Name::SymName)?.as_str()
    }

    /// The `sym_visibility` attribute, which any symbol may have.
    pub fn visibility(self) -> Option<&'m str> {
        self.attrs().get(Name::SymVisibility)?.as_str()
    }

    /// Returns true if a symbol is visible outside its module.
    pub fn is_public(self) -> bool {
        self.visibility().is_none_or(|visibility| visibility == "public")
    }

    /// The type of a function.
    pub fn function_type(self) -> &'static FunctionType {
        self.expect_attr(Name::FunctionType, |attr| attr.as_type()?.as_function())
    }

    /// The tensor type of a `tosa.variable`.
    pub fn variable_type(self) -> Type {
        let shape = self.expect_attr(Name::VarShape, |attr| attr.as_dense()?.to_ints());
        let shape: crate::Dims = shape.iter().map(|&size| size.max(crate::DYNAMIC)).collect();
        Type::tensor(&shape, self.type_attr(Name::Type))
    }
}
