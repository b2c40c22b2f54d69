//! Collects the planner's short lists.

/// As [`Iterator::collect`], without its specializations for long iterators. Those are compiled again for
/// each call, because each has its own iterator type.
pub(crate) trait CollectVec: Iterator + Sized {
    fn collect_vec(self) -> Vec<Self::Item> {
        let mut items = Vec::new();
        for item in self {
            items.push(item);
        }
        items
    }
}

impl<I: Iterator> CollectVec for I {}
