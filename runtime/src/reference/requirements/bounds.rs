//! What is known about the values of an operand.

use crate::reference::requirements::interval::Interval;
use crate::types::{ElementType, View};

/// An operand of a [`Requirement`](super::Requirement), before or during a run.
#[derive(Clone, Copy)]
pub struct OperandBounds<'a> {
    /// The operand. It has no bytes if its elements are unknown.
    pub view: View<'a>,
    /// Contains each element of an integer operand.
    pub range: Interval,
    /// A range for each index of the last dimension, or none.
    pub channel_ranges: &'a [Interval],
}

impl<'a> OperandBounds<'a> {
    /// Scans the elements of `view`.
    pub fn measure(view: View<'a>) -> Self {
        Self { view, range: compute_range(view, 0, 1), channel_ranges: &[] }
    }

    /// Returns true if `view` has the elements.
    pub fn has_data(&self) -> bool {
        !self.view.bytes.is_empty()
    }

    /// The size of the last dimension.
    pub fn channel_count(&self) -> usize {
        self.view.shape.last().copied().unwrap_or(1)
    }

    /// The range of the elements at index `channel` of the last dimension, which may be broadcast.
    pub(crate) fn compute_channel_range(&self, channel: usize) -> Interval {
        match (self.channel_ranges.get(channel), self.channel_count()) {
            (Some(&range), _) => range,
            (None, count @ 2..) if self.has_data() => compute_range(self.view, channel, count),
            _ => self.range,
        }
    }

    /// The element at the row-major `index`.
    pub(crate) fn read_element(&self, index: usize) -> Interval {
        Interval::point(self.view.element.widen(self.view.get(index)))
    }

    /// The range of this zero point, read with the signedness of a tensor of `element`.
    pub(crate) fn as_zero_point(&self, element: ElementType) -> Interval {
        self.range.wrap(self.view.unsigned_if(element.is_unsigned()).element)
    }
}

/// Returns the range of the elements at `start`, `start + stride` and so on. That of floats is unbounded.
fn compute_range(view: View, start: usize, stride: usize) -> Interval {
    let bytes = view.bytes.get(start * view.element.size()..).unwrap_or_default();
    match view.element {
        _ if bytes.is_empty() => Interval::ZERO,
        element if element.is_float() => Interval::UNBOUNDED,
        ElementType::I8 => find_extrema(bytes, stride, i8::from_le_bytes),
        ElementType::I16 => find_extrema(bytes, stride, i16::from_le_bytes),
        ElementType::I32 => find_extrema(bytes, stride, i32::from_le_bytes),
        ElementType::I48 | ElementType::I64 => {
            let width = view.element.width();
            find_extrema(bytes, stride, |bytes| width.wrap(i64::from_le_bytes(bytes)))
        }
        element => {
            let read = |index| Interval::point(element.widen(view.get(index)));
            (start..view.count()).step_by(stride).map(read).fold(read(start), Interval::join)
        }
    }
}

/// Scans in the element's own type, so that the contiguous loop vectorizes.
fn find_extrema<T: Copy + Ord + Into<i128>, const SIZE: usize>(
    bytes: &[u8],
    stride: usize,
    decode: impl Fn([u8; SIZE]) -> T,
) -> Interval {
    let elements: &[[u8; SIZE]] = bytes.as_chunks().0;
    let update = |(min, max): (T, T), bytes: &[u8; SIZE]| {
        let value = decode(*bytes);
        (min.min(value), max.max(value))
    };
    let first = (decode(elements[0]), decode(elements[0]));
    let (min, max) = match stride {
        1 => elements.iter().fold(first, update),
        _ => elements.iter().step_by(stride).fold(first, update),
    };
    Interval::new(min.into(), max.into())
}
