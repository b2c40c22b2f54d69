//! Interval arithmetic on integers.

use crate::types::{CheckedOperation, CheckedQuantity, ElementType, Violation};
use core::ops::{Add, Mul, Sub};

/// The integers from `min` to `max`. Arithmetic saturates, far beyond the range of any element type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    /// The lower bound.
    pub min: i128,
    /// The upper bound, which is inclusive.
    pub max: i128,
}

impl Interval {
    /// Contains every value.
    pub const UNBOUNDED: Self = Self::new(i128::MIN, i128::MAX);
    /// Contains only 0.
    pub const ZERO: Self = Self::point(0);

    /// The interval `min..=max`.
    #[inline]
    pub const fn new(min: i128, max: i128) -> Self {
        Self { min, max }
    }

    /// The interval that contains only `value`.
    #[inline]
    pub const fn point(value: i128) -> Self {
        Self::new(value, value)
    }

    /// All values of an integer type.
    #[inline]
    pub const fn of_type(element: ElementType) -> Self {
        let (min, max) = element.range();
        Self::new(min, max)
    }

    /// The smallest interval that contains both.
    #[must_use]
    #[inline]
    pub fn join(self, other: Self) -> Self {
        Self::new(self.min.min(other.min), self.max.max(other.max))
    }

    /// Returns true if all of `other` is in this interval.
    #[inline]
    pub fn contains(self, other: Self) -> bool {
        self.min <= other.min && other.max <= self.max
    }

    /// The values after saturation to `limits`.
    #[must_use]
    #[inline]
    pub fn saturate(self, limits: Self) -> Self {
        let clamp = |value: i128| value.max(limits.min).min(limits.max);
        Self::new(clamp(self.min), clamp(self.max))
    }

    /// The values after truncation to the integer type `element`.
    #[must_use]
    pub fn wrap(self, element: ElementType) -> Self {
        let limits = Self::of_type(element);
        if limits.contains(self) {
            return self;
        }
        let wrap = |value: i128| element.widen(element.wrap(value as i64));
        let (min, max) = (wrap(self.min), wrap(self.max));
        let is_saturated = self.min == i128::MIN || self.max == i128::MAX;
        let keeps_width = self.max.checked_sub(self.min) == Some(max - min);
        if keeps_width && !is_saturated { Self::new(min, max) } else { limits }
    }

    /// Bounds a `function` that is monotonic in each argument while the other is fixed.
    #[inline]
    pub(crate) fn combine(self, other: Self, function: impl Fn(i128, i128) -> i128) -> Self {
        let apply = |left| {
            Self::point(function(left, other.min)).join(Self::point(function(left, other.max)))
        };
        apply(self.min).join(apply(self.max))
    }

    /// Fails unless this interval of `quantity` is within `limits`.
    #[inline]
    pub(crate) fn require_within(
        self,
        limits: Self,
        quantity: CheckedQuantity,
    ) -> Result<Self, Violation> {
        if limits.contains(self) {
            return Ok(self);
        }
        let [value, min, max] = [self.min, limits.min, limits.max].map(saturate_to_i64);
        Err(Violation::OutOfRange { quantity, value, min, max })
    }

    /// Fails unless this result of `operation` on `operands` fits `element`. Unsigned types are modular.
    #[inline]
    pub(crate) fn require_fit(
        self,
        element: ElementType,
        operation: CheckedOperation,
        operands: [Self; 2],
    ) -> Result<Self, Violation> {
        if element.is_unsigned() || Self::of_type(element).contains(self) {
            return Ok(self);
        }
        let [left, right] = operands.map(|operand| saturate_to_i64(operand.min));
        Err(Violation::Overflow { operation, bits: element.bits(), left, right })
    }
}

fn saturate_to_i64(value: i128) -> i64 {
    ElementType::I64.saturate(value)
}

impl Add for Interval {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self::new(self.min.saturating_add(other.min), self.max.saturating_add(other.max))
    }
}

impl Sub for Interval {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self::new(self.min.saturating_sub(other.max), self.max.saturating_sub(other.min))
    }
}

impl Mul for Interval {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        self.combine(other, i128::saturating_mul)
    }
}
