//! The cost model of copies between two layouts of one shape.

use crate::analysis::layout::{Layout, coalesce_selected_axes};
use crate::collect::CollectVec;
use crate::lir::op::{CopyKernel, find_zipped_tile};
use tosa_runtime::kernels::movement::copy::COPY_RANK;
use tosa_runtime::kernels::movement::permute::is_interleaved;
use tosa_runtime::kernels::movement::zip::ZIPPED_TILES;
use tosa_runtime::simd::vector::BLOCK_BYTES;

/// The overhead of a further step.
pub(crate) const STEP_CYCLES: usize = 400;

/// The kernel of a copy, and its layouts with the axes that the kernel iterates over.
pub(crate) struct CopyPlan {
    pub kernel: CopyKernel,
    pub input: Layout,
    pub output: Layout,
    pub cycles: usize,
}

impl CopyPlan {
    pub fn new(input: &Layout, output: &Layout) -> Self {
        let mut layouts = coalesce_selected_axes(&[input, output], &output.axis_order());
        let is_last_contiguous =
            |layout: &Layout| layout.strides.last() == Some(&layout.element_size);
        if layouts.iter().all(is_last_contiguous) {
            layouts.iter_mut().for_each(|layout| layout.element_size *= layout.pop_axis().0);
        }
        let (output, input) = (layouts.remove(1), layouts.remove(0));
        // A short run is transposed as one element.
        let size = input.element_size;
        let can_transpose = size <= 8 && size.is_power_of_two() && is_last_contiguous(&output);
        let Some(axis) =
            input.strides.iter().position(|&stride| stride == size).filter(|_| can_transpose)
        else {
            return Self {
                kernel: CopyKernel::Strided,
                cycles: estimate_strided_cycles(&output),
                input,
                output,
            };
        };
        let mut axes = (0..input.rank()).filter(|&other| other != axis).collect_vec();
        axes.insert(axes.len() - 1, axis);
        let (input, output) = (input.transpose(&axes), output.transpose(&axes));
        let cycles = estimate_transpose_cycles(&output);
        match estimate_zip_cycles(&input, &output).filter(|&zip| zip < cycles) {
            Some(cycles) => Self { kernel: CopyKernel::Zip, input, output, cycles },
            None => Self { kernel: CopyKernel::Transpose, input, output, cycles },
        }
    }

    /// Returns the layouts of one or two intermediate copies, with which a transpose of small matrices takes less than
    /// `max_cycles`. They make several axes adjacent, which then are the rows or the columns of a larger matrix.
    pub fn find_stages(&self, max_cycles: usize) -> Option<Vec<Layout>> {
        let Self { input, output, .. } = self;
        (self.kernel != CopyKernel::Strided).then_some(())?;
        let (input_order, output_order) = (input.axis_order(), output.axis_order());
        let list_stages = |(rows, columns): (&[usize], &[usize])| {
            let make_layout = |middle: &[usize], inner: &[usize]| {
                let is_outer = |axis: &usize| !rows.contains(axis) && !columns.contains(axis);
                let outer = output_order.iter().copied().filter(is_outer).collect_vec();
                Layout::with_order(
                    &input.shape,
                    input.element_size,
                    &[&outer, middle, inner].concat(),
                )
            };
            let stages = [(columns, rows), (rows, columns)]
                .into_iter()
                .filter(|(middle, _)| middle.len() > 1);
            stages.map(|(middle, inner)| make_layout(middle, inner)).collect_vec()
        };
        let estimate_cycles = |stages: &[Layout]| {
            let layouts = [input].into_iter().chain(stages).chain([output]).collect_vec();
            let copies: usize =
                layouts.windows(2).map(|pair| Self::new(pair[0], pair[1]).cycles).sum();
            copies + stages.len() * (STEP_CYCLES + 2 * estimate_pass_cycles(output))
        };
        let starts =
            (1..input.rank()).flat_map(|row| (1..input.rank()).map(move |column| (row, column)));
        starts
            .map(|(row, column)| (&input_order[row..], &output_order[column..]))
            .filter(|(rows, columns)| !rows.iter().any(|axis| columns.contains(axis)))
            .map(list_stages)
            .filter(|stages| !stages.is_empty())
            .map(|stages| (estimate_cycles(&stages), stages))
            .filter(|&(cycles, _)| cycles < max_cycles)
            .min_by_key(|&(cycles, _)| cycles)
            .map(|(_, stages)| stages)
    }
}

/// Returns true if a strided copy has a loop for runs of `run_bytes`, with one load and one store for each.
pub(crate) fn is_single_move(run_bytes: usize) -> bool {
    matches!(run_bytes, 4 | 8 | 16 | 32)
}

/// Returns the fewest cycles in which a step can access all cache lines of `layout`.
pub(crate) fn estimate_pass_cycles(layout: &Layout) -> usize {
    layout.byte_count() / 32
}

/// Returns the estimated cycles of a strided or indexed copy of the elements of `runs`.
pub(crate) fn estimate_strided_cycles(runs: &Layout) -> usize {
    let run_count = runs.element_count();
    let run_cycles = if is_single_move(runs.element_size) { 1 } else { 2 };
    run_cycles * run_count + estimate_pass_cycles(runs) + 8 * run_count / runs.row_length()
}

/// Returns the estimated cycles of transposing the matrices in the last two axes of the output `layout`.
fn estimate_transpose_cycles(layout: &Layout) -> usize {
    let (row_axis, length) = (layout.rank() - 2, BLOCK_BYTES / layout.element_size);
    let (row_count, column_count) = (layout.shape[row_axis], layout.row_length());
    let tile_cycles = length * (4 + length.ilog2() as usize);
    let strip_cycles = row_count.div_ceil(length) * tile_cycles + 6 * length;
    let has_gaps = layout.strides[row_axis] != column_count * layout.element_size;
    let partial_store_cycles =
        if column_count < 4 * length && has_gaps { 6 * row_count } else { 0 };
    let is_interleaving =
        is_interleaved([row_count, column_count], layout.element_size, layout.strides[row_axis]);
    let matrix_cycles = match is_interleaving {
        true => length.ilog2().min(3) as usize * row_count * column_count.div_ceil(length),
        false => column_count.div_ceil(4 * length) * strip_cycles + partial_store_cycles,
    };
    layout.element_count() / (row_count * column_count) * (matrix_cycles + 100)
}

/// As [`estimate_transpose_cycles`] for [`CopyKernel::Zip`], if that applies. Larger matrices are loaded or stored
/// faster as whole vectors.
fn estimate_zip_cycles(input: &Layout, output: &Layout) -> Option<usize> {
    let [rows, columns] = find_zipped_tile(input, output)?;
    let (length, row_axis) = (rows.max(columns), output.rank() - 2);
    let shape = [output.shape[row_axis], output.row_length()];
    let has_whole_vectors = shape[0] >= 2 * length && shape[1] >= ZIPPED_TILES * length
        || columns == length
            && is_interleaved(shape, output.element_size, output.strides[row_axis]);
    if has_whole_vectors {
        return None;
    }
    let shape = output.clone().expand_rank(COPY_RANK).shape;
    let (outer, inner) = shape.split_at(COPY_RANK - 3);
    let mut counts = [inner[0], inner[1].div_ceil(rows), inner[2].div_ceil(columns)];
    let longest = counts.iter_mut().max()?;
    *longest = longest.div_ceil(ZIPPED_TILES);
    // With few zips, the loads and the stores take longer.
    let group_cycles =
        (rows.min(columns) * (4 + columns.ilog2() as usize) + 2).max(8 * rows.min(columns));
    Some(outer.iter().product::<usize>() * (counts.iter().product::<usize>() * group_cycles + 150))
}
