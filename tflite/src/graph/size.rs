//! Arithmetic on sizes, which creates shape ops for the dynamic ones.

use std::ops::{Add, Div, Mul, Sub};

use tosa_dialect::{Attr, DYNAMIC, Name, NewOp, OpKind, Type};

use super::{Graph, Node, Result};

#[derive(Clone, Copy)]
pub enum Size<'g> {
    Static(i64),
    /// A `!tosa.shape<1>`.
    Dynamic(Node<'g>),
}

impl From<i64> for Size<'_> {
    fn from(size: i64) -> Self {
        Self::Static(size)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $kind:ident),*) => {$(
        impl<T: Into<Self>> $trait<T> for Size<'_> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.combine(OpKind::$kind, other.into())
            }
        }
    )*};
}
operators!(Add add AddShape, Sub sub SubShape, Mul mul MulShape, Div div DivFloorShape);

impl<'g> Size<'g> {
    pub fn get_static(self) -> Option<i64> {
        if let Self::Static(size) = self { Some(size) } else { None }
    }

    pub fn max(self, other: impl Into<Self>) -> Self {
        self.combine(OpKind::MaxShape, other.into())
    }

    pub fn min(self, other: impl Into<Self>) -> Self {
        self.combine(OpKind::MinShape, other.into())
    }

    /// Applies the shape op `kind`. Static arithmetic saturates, and its division by 0 gives 0.
    pub fn combine(self, kind: OpKind, other: Self) -> Self {
        use OpKind::{AddShape, DivFloorShape, MaxShape, MulShape, SubShape};
        match (self, kind, other) {
            (Self::Static(left), _, Self::Static(right)) => Self::Static(match kind {
                AddShape => left.saturating_add(right),
                SubShape => left.saturating_sub(right),
                MulShape => left.saturating_mul(right),
                DivFloorShape => left.checked_div_euclid(right).unwrap_or(0),
                MaxShape => left.max(right),
                _ => left.min(right),
            }),
            (size, AddShape | SubShape, Self::Static(0))
            | (size, MulShape | DivFloorShape, Self::Static(1))
            | (Self::Static(1), MulShape, size) => size,
            (Self::Dynamic(Node { graph, .. }), ..) | (.., Self::Dynamic(Node { graph, .. })) => {
                let operands = [graph.create_shape(&[self]), graph.create_shape(&[other])];
                Self::Dynamic(graph.apply(kind, &operands, &[], Type::Shape(1)))
            }
        }
    }
}

pub fn multiply_sizes<'g>(sizes: &[Size<'g>]) -> Size<'g> {
    sizes.iter().fold(Size::Static(1), |product, &size| product * size)
}

/// Returns the shape of a type with these `sizes`.
pub(super) fn get_dims(sizes: &[Size<'_>]) -> Vec<i64> {
    sizes.iter().map(|size| size.get_static().unwrap_or(DYNAMIC)).collect()
}

impl Graph {
    pub fn create_const_shape(&self, sizes: &[i64]) -> Node<'_> {
        self.insert_value(NewOp::const_shape(sizes))
    }

    /// Creates the `!tosa.shape` of `sizes`.
    pub(super) fn create_shape<'g>(&'g self, sizes: &[Size<'g>]) -> Node<'g> {
        match *sizes {
            [Size::Dynamic(node)] => node,
            _ if sizes.iter().all(|size| size.get_static().is_some()) => {
                self.create_const_shape(&get_dims(sizes))
            }
            _ => {
                let parts = Vec::from_iter(sizes.iter().map(|&size| self.create_shape(&[size])));
                self.apply(OpKind::ConcatShape, &parts, &[], Type::Shape(sizes.len() as u32))
            }
        }
    }

    /// Returns the value of `size`, or fails if it is dynamic.
    pub fn require_static(&self, size: Size<'_>) -> Result<i64> {
        size.get_static().ok_or_else(|| self.fail(format_args!("a size must be static")))
    }
}

impl<'g> Node<'g> {
    /// Returns the size along `axis`, which is 1 if there is no such axis.
    pub fn get_size(self, axis: usize) -> Size<'g> {
        match self.shape().get(axis) {
            Some(&DYNAMIC) => {
                let attrs = [(Name::Axis, Attr::i32(axis as i32))];
                Size::Dynamic(self.graph.apply(OpKind::Dim, &[self], &attrs, Type::Shape(1)))
            }
            size => Size::Static(size.copied().unwrap_or(1)),
        }
    }

    pub fn get_sizes(self) -> Vec<Size<'g>> {
        (0..self.rank()).map(|axis| self.get_size(axis)).collect()
    }

    /// Returns the size along `axis`, which is positive, or fails if it is dynamic.
    pub fn get_static_size(self, axis: usize) -> Result<i64> {
        self.graph.require_static(self.get_size(axis))
    }

    /// Returns the `N` sizes, or fails if the rank is not `N`.
    pub fn unpack_sizes<const N: usize>(self) -> Result<[Size<'g>; N]> {
        self.check_rank(N)?;
        Ok(std::array::from_fn(|axis| self.get_size(axis)))
    }

    pub fn check_rank(self, rank: usize) -> Result {
        super::ensure!(self.graph, self.rank() == rank, "{} must have rank {rank}", self.ty());
        Ok(())
    }

    /// Converts an axis that counts from the end if it is negative, or fails if it is out of range.
    pub fn resolve_axis(self, axis: i64) -> Result<usize> {
        let rank = self.rank() as i64;
        super::ensure!(
            self.graph,
            (-rank..rank).contains(&axis),
            "{} has no axis {axis}",
            self.ty()
        );
        Ok(axis.rem_euclid(rank) as usize)
    }
}
