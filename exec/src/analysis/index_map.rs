//! Maps the elements of matrices to indices in a tensor, through any reshapes, transposes and broadcasts.

use super::layout::{Layout, coalesce_axes};
use crate::collect::CollectVec;

/// The weight of a channel and a row has the index `channels[channel] + rows[row]`. The channels of all
/// images are listed one image after another.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct IndexMap {
    pub channels: Vec<usize>,
    pub rows: Vec<usize>,
}

impl IndexMap {
    /// The indices of `layout`, whose axes are the images, the channels and the rows.
    pub fn from_layout(mut layout: Layout) -> Self {
        let (row_count, stride) = layout.pop_axis();
        Self {
            channels: layout.list_offsets(),
            rows: (0..row_count).map(|row| row * stride).collect_vec(),
        }
    }

    /// Converts row-major indices in the shape of `layout` to the indices of those elements in its buffer.
    /// Returns `None` if the result is not a sum of a channel's and a row's part.
    pub fn apply_layout(&self, layout: &Layout) -> Option<Self> {
        let [axes] = coalesce_axes([layout]);
        let start = vec![layout.offset / layout.element_size; self.channels.len()];
        let mut mapped = Self { channels: start, rows: vec![0; self.rows.len()] };
        let mut divisor = 1;
        for (size, stride) in axes.dimensions().rev() {
            let add_coordinates = |indices: &[usize], mapped: &mut [usize]| {
                let mut max_coordinate = 0;
                for (index, mapped) in indices.iter().zip(mapped) {
                    let coordinate = index / divisor % size;
                    *mapped += coordinate * (stride / layout.element_size);
                    max_coordinate = max_coordinate.max(coordinate);
                }
                max_coordinate
            };
            // The two parts add up only if their sum never carries into the next axis.
            let max_coordinate = add_coordinates(&self.channels, &mut mapped.channels)
                + add_coordinates(&self.rows, &mut mapped.rows);
            if max_coordinate >= size {
                return None;
            }
            divisor *= size;
        }
        Some(mapped)
    }
}
