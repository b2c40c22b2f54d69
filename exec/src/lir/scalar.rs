//! The ops for a scalar core.

use super::access::Access;
use super::view::{BufferId, View};
use crate::collect::CollectVec;
use std::fmt::{self, Write};
use std::sync::Arc;
use tosa_runtime::scalar_core::program::{ScalarInstruction, ScalarOpcode};
use tosa_runtime::scalar_core::window::{WINDOW_OVERREAD, WindowAlgorithm, WindowShape};

#[allow(clippy::large_enum_variant, reason = "`LirKind` boxes the whole enum")]
pub(crate) enum ScalarCoreOp {
    Layer(LayerOp),
    Pipeline(PipelineOp),
    Program(ProgramOp),
}

/// A window op. Its views are `[image, row, column, channel]`, with contiguous channels.
pub(crate) struct LayerOp {
    pub name: &'static str,
    pub algorithm: Arc<dyn WindowAlgorithm>,
    /// What replaces `algorithm` in a pipeline, where it needs no scratch to run in place.
    pub pipelined_algorithm: Option<Arc<dyn WindowAlgorithm>>,
    /// Whether the output may be the input. It may always be the residual.
    pub allows_in_place: bool,
    pub shape: WindowShape,
    pub input: View,
    pub residual: Option<View>,
    pub weights: Option<View>,
    pub output: View,
}

/// Layers on one image that are interleaved by rows.
pub(crate) struct PipelineOp {
    pub layers: Vec<LayerOp>,
    /// The index of the layer of each row, in execution order.
    pub schedule: View,
    /// The outputs that are ring buffers, with their number of rows.
    pub rings: Vec<(BufferId, usize)>,
}

/// Elementwise ops and reductions along the last axis. All views but the tables have the output's shape.
pub(crate) struct ProgramOp {
    pub instructions: Vec<ScalarInstruction>,
    pub register_count: usize,
    /// The instructions number the output, the inputs and the tables in this order.
    pub output: View,
    pub inputs: Vec<View>,
    pub tables: Vec<View>,
    pub allows_in_place: bool,
}

impl LayerOp {
    /// The input, and the residual if there is one.
    pub fn list_operands(&self) -> impl Iterator<Item = &View> {
        [&self.input].into_iter().chain(&self.residual)
    }

    fn list_reads(&self) -> Vec<Access> {
        let read_image = |role, view, allows_in_place| Access {
            allows_in_place,
            ..Access::read(role, view, WINDOW_OVERREAD)
        };
        let mut reads = vec![read_image("input", &self.input, self.allows_in_place)];
        reads.extend(self.residual.iter().map(|view| read_image("residual", view, true)));
        reads.extend(self.weights.iter().map(|view| Access::read("weights", view, 0)));
        reads
    }

    /// Returns true if the views have the sizes that the kernel takes from `shape`.
    fn matches_shape(&self) -> bool {
        let WindowShape { image_count, rows, columns, input_channels, output_channels } =
            self.shape;
        let matches = |view: &View, shape: [usize; 4]| {
            view.layout.shape == shape && view.layout.has_contiguous_rows()
        };
        let output_shape = [image_count, rows.output_size, columns.output_size, output_channels];
        matches(&self.input, [image_count, rows.input_size, columns.input_size, input_channels])
            && self.residual.iter().chain([&self.output]).all(|view| matches(view, output_shape))
    }
}

impl PipelineOp {
    /// Returns the rows of `view` that are resident at a time, if it is in a ring buffer.
    pub fn find_ring_rows(&self, view: &View) -> Option<usize> {
        self.rings.iter().find(|(buffer, _)| *buffer == view.buffer).map(|&(_, rows)| rows)
    }

    /// A read of what an earlier layer writes is covered by that write.
    fn list_accesses(&self) -> Vec<Access> {
        let is_external = |access: &Access| {
            self.layers.iter().all(|layer| layer.output.buffer != access.view.buffer)
        };
        let reads = self.layers.iter().flat_map(LayerOp::list_reads).filter(is_external);
        let write_output = |LayerOp { output, shape, .. }: &LayerOp| {
            let rows = self.find_ring_rows(output).unwrap_or(shape.rows.output_size);
            Access::write(&output.with_layout(output.layout.slice_axis(1, 0, rows, 1)))
        };
        let reads = reads.map(|access| Access { allows_in_place: false, ..access });
        let writes = self.layers.iter().map(write_output);
        reads.chain([Access::read("schedule", &self.schedule, 0)]).chain(writes).collect_vec()
    }
}

impl ScalarCoreOp {
    pub fn kernel_name(&self) -> &'static str {
        match self {
            Self::Layer(layer) => layer.name,
            Self::Pipeline(_) => "row_pipeline",
            Self::Program(_) => "scalar_program",
        }
    }

    pub fn list_accesses(&self) -> Vec<Access> {
        match self {
            Self::Layer(layer) => {
                layer.list_reads().into_iter().chain([Access::write(&layer.output)]).collect_vec()
            }
            Self::Pipeline(pipeline) => pipeline.list_accesses(),
            Self::Program(ProgramOp { output, inputs, tables, allows_in_place, .. }) => {
                let read_input = |view| Access {
                    allows_in_place: *allows_in_place,
                    ..Access::read("input", view, 0)
                };
                let tables = tables.iter().map(|view| Access::read("table", view, 0));
                let output = output.with_layout(output.layout.remove_broadcast());
                inputs
                    .iter()
                    .map(read_input)
                    .chain(tables)
                    .chain([Access::write(&output)])
                    .collect_vec()
            }
        }
    }

    /// Checks that the kernel addresses only what the views declare.
    pub fn verify_shapes(&self) -> Result<(), String> {
        let is_valid = match self {
            Self::Layer(layer) => layer.matches_shape(),
            Self::Pipeline(pipeline) => pipeline.layers.iter().all(LayerOp::matches_shape),
            Self::Program(program) => {
                program.inputs.iter().all(|view| view.layout.shape == program.output.layout.shape)
            }
        };
        is_valid.then_some(()).ok_or_else(|| "a view differs from the kernel's shape".to_owned())
    }

    pub fn write_parameters(&self, text: &mut String) -> fmt::Result {
        match self {
            Self::Layer(_) => Ok(()),
            Self::Pipeline(pipeline) => pipeline.layers.iter().try_for_each(|layer| match pipeline
                .find_ring_rows(&layer.output)
            {
                Some(rows) => write!(text, " ({} ring_rows={rows})", layer.name),
                None => write!(text, " ({})", layer.name),
            }),
            Self::Program(ProgramOp { instructions, .. }) => {
                let loops = instructions
                    .iter()
                    .filter(|instruction| matches!(instruction.0, ScalarOpcode::Loop(_)));
                write!(text, " instructions={} passes={}", instructions.len(), loops.count())
            }
        }
    }
}
