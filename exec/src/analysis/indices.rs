//! Recognizes constant gather indices in which each axis of the result selects its positions
//! independently of the others.

use super::layout::Layout;
use crate::collect::CollectVec;

/// Addresses of the form `start + offsets[0][i] + offsets[1][j] + ..`.
pub(crate) struct SeparableIndices {
    pub start: usize,
    /// The offset of each position along each axis.
    pub offsets: Vec<Vec<usize>>,
}

impl SeparableIndices {
    /// Decomposes the `addresses` of a row-major tensor of this `shape`, if they are separable.
    pub fn decompose(addresses: &[usize], shape: &[usize]) -> Option<Self> {
        let list_offsets = |(size, stride): (usize, usize)| {
            let line = (0..size).map(move |index| addresses[index * stride]);
            let min = line.clone().min().unwrap_or(0);
            line.map(|address| address - min).collect_vec()
        };
        let start = *addresses.iter().min()?;
        let offsets: Vec<Vec<_>> =
            Layout::dense(shape, 1).dimensions().map(list_offsets).collect_vec();
        let sums = offsets.iter().fold(vec![start], |sums, axis| {
            sums.iter().flat_map(|sum| axis.iter().map(move |offset| sum + offset)).collect_vec()
        });
        (sums == addresses).then_some(Self { start, offsets })
    }

    /// Returns the stride of `axis`, if its offsets are evenly spaced from 0.
    pub fn find_stride(&self, axis: usize) -> Option<usize> {
        let (offsets, stride) =
            (&self.offsets[axis], self.offsets[axis].get(1).copied().unwrap_or(0));
        offsets
            .iter()
            .enumerate()
            .all(|(index, &offset)| offset == index * stride)
            .then_some(stride)
    }
}
