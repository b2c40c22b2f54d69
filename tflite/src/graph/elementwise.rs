//! Elementwise ops. Operands broadcast as in NumPy, and a number takes the other operand's type.

use std::ops::{Add, BitAnd, Mul, Shl, Shr, Sub};

use tosa_dialect::{Attr, Name, OpKind, Type};

use super::Node;

/// A node, or a number.
pub trait Operand<'g> {
    /// Converts a number to a constant that has the element type and the rank of `other`.
    fn to_node(self, other: Node<'g>) -> Node<'g>;
}

impl<'g> Operand<'g> for Node<'g> {
    fn to_node(self, _: Node<'g>) -> Node<'g> {
        self
    }
}

impl<'g> Operand<'g> for f64 {
    fn to_node(self, other: Node<'g>) -> Node<'g> {
        other.create_scalar(self)
    }
}

impl<'g> Operand<'g> for i32 {
    fn to_node(self, other: Node<'g>) -> Node<'g> {
        other.create_scalar(self.into())
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $kind:ident),*) => {$(
        impl<'g, T: Operand<'g>> $trait<T> for Node<'g> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.combine(OpKind::$kind, other.to_node(self))
            }
        }
    )*};
}
operators!(
    Add add Add, Sub sub Sub, Mul mul Mul, BitAnd bitand BitwiseAnd, Shl shl LogicalLeftShift,
    Shr shr ArithmeticRightShift
);

macro_rules! binary_methods {
    ($($method:ident $kind:ident),*) => {$(
        pub fn $method(self, other: impl Operand<'g>) -> Self {
            self.combine(OpKind::$kind, other.to_node(self))
        }
    )*};
}

impl<'g> Node<'g> {
    binary_methods!(
        max Maximum, min Minimum, equal Equal, greater Greater, greater_equal GreaterEqual,
        divide_truncating IntDiv
    );

    pub fn less(self, other: impl Operand<'g>) -> Self {
        other.to_node(self).greater(self)
    }

    /// A constant with this node's element type and rank.
    pub fn create_scalar(self, value: f64) -> Self {
        self.graph.create_splat(&vec![1; self.rank()], self.element(), value)
    }

    /// Applies a unary op.
    pub fn map(self, kind: OpKind) -> Self {
        self.apply(kind, &[], &[])
    }

    /// Applies a binary op, without rounding or shifting.
    pub fn combine(self, kind: OpKind, other: Self) -> Self {
        match kind {
            OpKind::Mul => self.multiply_shifted(other, 0),
            OpKind::ArithmeticRightShift => self.shift_right(other, false),
            OpKind::Equal | OpKind::Greater | OpKind::GreaterEqual => self
                .expand_rank(other.rank())
                .apply_as(kind, &[other.expand_rank(self.rank())], &[], Type::I1),
            _ => self.expand_rank(other.rank()).apply(kind, &[other.expand_rank(self.rank())], &[]),
        }
    }

    /// The product, shifted right by `shift` bits. A tie rounds up.
    pub fn multiply_shifted(self, other: Self, shift: i32) -> Self {
        let shift = self.graph.create_splat(&[1], Type::I8, shift.into());
        let others = [other.expand_rank(self.rank()), shift];
        self.expand_rank(other.rank()).apply(OpKind::Mul, &others, &[])
    }

    /// Shifts right. A tie rounds up.
    pub fn shift_right_rounding(self, count: impl Operand<'g>) -> Self {
        self.shift_right(count.to_node(self), true)
    }

    fn shift_right(self, count: Self, round: bool) -> Self {
        let (others, attrs) = ([count.expand_rank(self.rank())], [(Name::Round, round.into())]);
        self.expand_rank(count.rank()).apply(OpKind::ArithmeticRightShift, &others, &attrs)
    }

    /// `if_true` where this node is true, and `if_false` elsewhere.
    pub fn select(self, if_true: Self, if_false: Self) -> Self {
        let rank = self.rank().max(if_true.rank()).max(if_false.rank());
        let others = [if_true.expand_rank(rank), if_false.expand_rank(rank)];
        self.expand_rank(rank).apply_as(OpKind::Select, &others, &[], if_true.element())
    }

    pub fn negate(self) -> Self {
        let zero = self.graph.create_splat(&[1], self.element(), 0.0);
        self.apply(OpKind::Negate, &[zero, zero], &[])
    }

    /// The quotient of floats.
    pub fn divide(self, divisor: Self) -> Self {
        self * divisor.map(OpKind::Reciprocal)
    }

    pub fn sqrt(self) -> Self {
        self.map(OpKind::Rsqrt).map(OpKind::Reciprocal)
    }

    /// Clamps to bounds that may lie outside the range of the element type.
    pub fn clamp(self, min: f64, max: f64) -> Self {
        let element = self.element();
        let (lowest, highest) = element
            .int_range()
            .map_or((f64::NEG_INFINITY, f64::INFINITY), |(min, max)| (min as f64, max as f64));
        let create_bound = |bound: f64| match element {
            Type::Float(float) => Attr::float(bound, float),
            _ => Attr::int(bound.clamp(lowest, highest) as i64, element),
        };
        match (min > lowest, max < highest) {
            (false, false) => self,
            // `tosa.clamp` takes no integers of more than 16 bits.
            (has_min, has_max) if matches!(element, Type::I32 | Type::I64) => {
                let bounded_below = if has_min { self.max(min) } else { self };
                if has_max { bounded_below.min(max) } else { bounded_below }
            }
            _ => {
                let bounds = [(Name::MinVal, create_bound(min)), (Name::MaxVal, create_bound(max))];
                self.apply(OpKind::Clamp, &[], &bounds)
            }
        }
    }

    /// `tosa.cast`, which rounds a float to the nearest integer, and truncates the bits of an
    /// integer.
    pub fn cast(self, element: Type) -> Self {
        if self.element() == element {
            self
        } else {
            self.apply_as(OpKind::Cast, &[], &[], element)
        }
    }

    /// Converts integers of up to 16 bits to `i32`, which TOSA's arithmetic requires.
    pub fn widen(self) -> Self {
        let is_narrow = matches!(self.element(), Type::I1 | Type::I8 | Type::I16);
        if is_narrow { self.cast(Type::I32) } else { self }
    }
}
