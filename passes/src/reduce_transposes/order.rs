//! The element order that a chain of transposes and reshapes produces.

use smallvec::SmallVec;

use crate::rewrite::permutation::keeps_order;

/// One loop of a nest that visits the elements.
#[derive(Clone, Copy, Debug)]
struct Loop {
    count: i64,
    stride: i64,
}

/// The loops, outermost first, that visit the elements in their new order. The default, with no
/// loops, is the original memory order. A reshape does not change the order.
#[derive(Clone, Debug, Default)]
pub(super) struct ElementOrder(SmallVec<[Loop; 8]>);

impl ElementOrder {
    pub fn is_unchanged(&self) -> bool {
        self.0.len() < 2
    }

    /// The order after a transpose of a tensor of `shape`, if loops can express it.
    pub fn transposed(&self, shape: &[i64], perms: &[i64]) -> Option<Self> {
        if keeps_order(shape, perms) {
            return Some(self.clone());
        }
        let count = shape.iter().try_fold(1i64, |count, &size| count.checked_mul(size.max(0)))?;
        let mut loops = self.0.clone();
        if self.is_unchanged() {
            loops = SmallVec::from_slice(&[Loop { count, stride: 1 }]);
        }
        if count == 0 {
            return None;
        }

        // From the innermost axis outwards, each axis takes whole loops and the inner part of one
        // more.
        let mut axes = vec![SmallVec::<[Loop; 2]>::new(); shape.len()];
        for (axis, &size) in axes.iter_mut().zip(shape).rev() {
            let mut missing = size;
            while missing > 1 {
                let Loop { count, stride } = loops.pop()?;
                let taken = count.min(missing);
                if count % taken != 0 || missing % taken != 0 {
                    return None;
                }
                if taken < count {
                    loops.push(Loop { count: count / taken, stride: stride * taken });
                }
                axis.insert(0, Loop { count: taken, stride });
                missing /= taken;
            }
        }

        let mut merged = SmallVec::<[Loop; 8]>::new();
        for &inner in perms.iter().flat_map(|&axis| &axes[axis as usize]) {
            match merged.last_mut() {
                Some(outer) if outer.stride == inner.count * inner.stride => {
                    *outer = Loop { count: outer.count * inner.count, stride: inner.stride };
                }
                _ => merged.push(inner),
            }
        }
        loops.is_empty().then_some(Self(merged))
    }
}

#[cfg(test)]
mod tests {
    use super::ElementOrder;

    fn cancels(first: (&[i64], &[i64]), second: (&[i64], &[i64])) -> bool {
        let order = ElementOrder::default().transposed(first.0, first.1).unwrap();
        order.transposed(second.0, second.1).is_some_and(|order| order.is_unchanged())
    }

    #[test]
    fn transposes_cancel_across_a_reshape_that_joins_or_splits_axes() {
        assert!(cancels((&[2, 4, 5, 3], &[0, 3, 1, 2]), (&[2, 3, 20], &[0, 2, 1])));
        assert!(cancels((&[20, 3], &[1, 0]), (&[3, 4, 5], &[1, 2, 0])));
    }

    #[test]
    fn a_reshape_that_mixes_axes_keeps_them_apart() {
        assert!(!cancels((&[2, 3], &[1, 0]), (&[2, 3], &[1, 0])));
        assert!(!cancels((&[2, 4], &[1, 0]), (&[2, 4], &[1, 0])));
    }
}
