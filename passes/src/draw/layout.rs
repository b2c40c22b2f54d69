//! Lays out a graph in rows from top to bottom, with a vertical lane for each live value.
//!
//! A node's lane is reserved until its last user, so no edge crosses a node. The run time is linear
//! in the number of edges, regardless of their length.

use std::collections::BTreeSet;

/// The grid position of a node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Cell {
    pub row: usize,
    pub lane: usize,
}

/// Returns the cell of each node. `inputs` lists the earlier nodes that each node uses.
pub(super) fn lay_out(inputs: &[Vec<usize>]) -> Vec<Cell> {
    // Schedule each node as late as possible, which keeps it close to its users.
    let mut heights = vec![0; inputs.len()];
    for (node, inputs) in inputs.iter().enumerate().rev() {
        for &input in inputs {
            heights[input] = heights[input].max(heights[node] + 1);
        }
    }
    let top = heights.iter().copied().max().unwrap_or(0);
    let mut cells: Vec<_> =
        heights.iter().map(|height| Cell { row: top - height, lane: 0 }).collect();
    let (mut rows, mut last_rows) = (vec![Vec::new(); top + 1], vec![0; inputs.len()]);
    for (node, inputs) in inputs.iter().enumerate() {
        rows[cells[node].row].push(node);
        for &input in inputs {
            last_rows[input] = last_rows[input].max(cells[node].row);
        }
    }

    let (mut free, mut lane_count) = (BTreeSet::new(), 0);
    for (row, nodes) in rows.iter().enumerate() {
        let ending = |node: usize| inputs[node].iter().filter(|&&input| last_rows[input] == row);
        free.extend(nodes.iter().flat_map(|&node| ending(node)).map(|&input| cells[input].lane));
        // A node reuses the lane of an input whose last use it is, or else takes the first free
        // lane.
        let mut unassigned = Vec::new();
        for &node in nodes {
            match ending(node)
                .map(|&input| cells[input].lane)
                .filter(|lane| free.contains(lane))
                .min()
            {
                Some(lane) => cells[node].lane = free.take(&lane).unwrap_or(lane),
                None => unassigned.push(node),
            }
        }
        for node in unassigned {
            cells[node].lane = free.pop_first().unwrap_or(lane_count);
            lane_count = lane_count.max(cells[node].lane + 1);
        }
    }
    cells
}

#[cfg(test)]
mod tests {
    use super::lay_out;

    #[test]
    fn a_skip_connection_keeps_its_lane_while_the_branch_takes_another() {
        let cells = lay_out(&[vec![], vec![0], vec![1], vec![2, 0], vec![3]]);
        let cells: Vec<_> = cells.iter().map(|cell| (cell.row, cell.lane)).collect();
        assert_eq!(cells, [(0, 0), (1, 1), (2, 1), (3, 0), (4, 0)]);
    }
}
