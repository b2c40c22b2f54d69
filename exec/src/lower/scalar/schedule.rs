//! Orders the rows of consecutive layers depth-first, and finds how many rows of each output that keeps live.

use crate::lir::builder::Builder;
use crate::lir::scalar::LayerOp;
use crate::lir::view::View;

/// The most rows of a layer. This bounds the planning time and the size of a schedule.
const MAX_ROWS: usize = 512;

pub(super) struct RowSchedule {
    /// The index of the layer of each row, in execution order.
    pub order: Vec<u8>,
    /// For each layer, the most rows from one that is read to the latest that is computed.
    pub live_rows: Vec<usize>,
}

struct Scheduler<'a> {
    layers: &'a [&'a LayerOp],
    /// For each layer, the layers that compute its input and its residual.
    producers: Vec<[Option<usize>; 2]>,
    computed_rows: Vec<usize>,
    schedule: RowSchedule,
}

/// Returns a schedule that completes the output of each layer for which `is_live_out` holds, or `None` if a
/// layer reads another's output in any way but row by row.
pub(super) fn schedule_rows(
    builder: &Builder<'_>,
    layers: &[&LayerOp],
    is_live_out: &[bool],
) -> Option<RowSchedule> {
    let mut producers = vec![[None; 2]; layers.len()];
    for (index, layer) in layers.iter().enumerate() {
        (layer.shape.image_count == 1 && layer.shape.rows.output_size <= MAX_ROWS).then_some(())?;
        for (operand, view) in layer.list_operands().enumerate() {
            if let Some(producer) =
                layers.iter().rposition(|other| other.output.buffer == view.buffer)
            {
                (producer < index && has_same_rows(builder, view, &layers[producer].output))
                    .then_some(())?;
                producers[index][operand] = Some(producer);
            }
        }
    }
    let schedule = RowSchedule { order: Vec::new(), live_rows: vec![1; layers.len()] };
    let mut scheduler =
        Scheduler { layers, producers, computed_rows: vec![0; layers.len()], schedule };
    // Several outputs advance at the same relative pace, since they may share a producer.
    for step in 1..=MAX_ROWS {
        for index in (0..layers.len()).filter(|&index| is_live_out[index]) {
            scheduler.compute_rows(index, layers[index].shape.rows.output_size * step / MAX_ROWS);
        }
    }
    Some(scheduler.schedule)
}

/// Returns true if `output` is a whole buffer, and each row of `view` lies in its row of the same index.
fn has_same_rows(builder: &Builder<'_>, view: &View, output: &View) -> bool {
    let (layout, row_stride) = (&view.layout, output.layout.strides[1]);
    output.layout.is_dense()
        && output.layout.byte_count() == builder.buffer(output.buffer).byte_count
        && output.layout.shape[1] * row_stride == output.layout.byte_count()
        && layout.strides[1] == row_stride
        && layout.offset + layout.slice_axis(1, 0, 1, 1).extent() <= row_stride
}

impl Scheduler<'_> {
    /// Schedules the rows below `end` of the layer at `index`, each after the rows that it reads.
    fn compute_rows(&mut self, index: usize, end: usize) {
        let axis = self.layers[index].shape.rows;
        for row in self.computed_rows[index]..end {
            let mut taps = axis.find_valid_taps(row).filter_map(|tap| axis.find_input(row, tap));
            let window = taps.next().map(|first| (first, taps.next_back().unwrap_or(first)));
            let [input, residual] = self.producers[index];
            let reads = [input.zip(window), residual.zip(Some((row, row)))];
            for (producer, (_, last)) in reads.into_iter().flatten() {
                self.compute_rows(producer, last + 1);
            }
            for (producer, (first, _)) in reads.into_iter().flatten() {
                let live_rows = &mut self.schedule.live_rows[producer];
                *live_rows = (self.computed_rows[producer] - first).max(*live_rows);
            }
            self.schedule.order.push(index as u8);
            self.computed_rows[index] = row + 1;
        }
    }
}
