//! A stable sort for lists whose sorting time does not matter.
//!
//! The standard sort is compiled again for each element type and comparison, to about 5 kB of code. These
//! functions share one instantiation, which sorts indices.

use std::cmp::Ordering;

/// As [`slice::sort`].
pub fn sort<T: Ord>(items: &mut [T]) {
    sort_by(items, T::cmp);
}

/// As [`slice::sort_by_key`].
pub fn sort_by_key<T, K: Ord>(items: &mut [T], get_key: impl Fn(&T) -> K) {
    sort_by(items, |left, right| get_key(left).cmp(&get_key(right)));
}

/// As [`slice::sort_by`].
pub fn sort_by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    let swaps = list_swaps(items.len(), &|left, right| compare(&items[left], &items[right]));
    for (index, other) in swaps.into_iter().enumerate() {
        items.swap(index, other);
    }
}

/// Returns the index to swap with each index in turn, or nothing if the `count` items are sorted.
#[inline(never)]
fn list_swaps(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    if (1..count).all(|index| compare(index - 1, index).is_le()) {
        return Vec::new();
    }
    let mut order = Vec::from_iter(0..count);
    // The item at each index, and the index of each item, after the swaps so far.
    let (mut items, mut indices) = (order.clone(), order.clone());
    order.sort_unstable_by(|&left, &right| compare(left, right).then(left.cmp(&right)));
    for (index, entry) in order.iter_mut().enumerate() {
        let (source, displaced) = (indices[*entry], items[index]);
        (items[source], indices[displaced], *entry) = (displaced, source, source);
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_standard_stable_sort() {
        let mut random = fastrand::Rng::with_seed(0);
        for count in 0..200 {
            let mut items = Vec::from_iter((0..count).map(|index| (random.u8(..20), index)));
            let mut expected = items.clone();
            expected.sort_by_key(|item| item.0);
            sort_by_key(&mut items, |item| item.0);
            assert_eq!(items, expected);
        }
    }
}
