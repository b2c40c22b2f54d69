//! Prints a function for `tosa-opt --print-plan`.

use super::access::Access;
use super::function::{Function, MemoryPlan, Storage};
use super::op::{LirKind, LirOp};
use super::view::{BufferId, Int8Encoding};
use super::window::{Epilogue, WindowKernel, WindowOp};
use crate::collect::CollectVec;
use std::fmt::{self, Write};
use tosa_runtime::kernels::attention::params::ScoreOp;
use tosa_runtime::kernels::conv::compressed::MatrixFormat;
use tosa_runtime::kernels::elementwise::instruction::{Op, Opcode, Operand};

pub(crate) fn print_function(function: &Function, memory: &MemoryPlan) -> String {
    let mut printer = Printer { function, memory, text: String::new(), step: 0 };
    printer.write_function().expect("writing to a String cannot fail");
    printer.text
}

struct Printer<'a> {
    function: &'a Function,
    memory: &'a MemoryPlan,
    text: String,
    /// The index of the next step.
    step: usize,
}

impl Printer<'_> {
    fn write_function(&mut self) -> fmt::Result {
        let Function { name, inputs, outputs, body, reset, .. } = self.function;
        writeln!(self.text, "plan {name:?} arena_bytes={} {{", self.memory.arena_bytes)?;
        for (keyword, tensors) in [("input", inputs), ("output", outputs)] {
            for tensor in tensors {
                let buffer = self.format_buffer(tensor.buffer);
                writeln!(self.text, "  {keyword} {:?}: {} {buffer}", tensor.name, tensor.spec)?;
            }
        }
        self.write_ops(body, 2)?;
        if !reset.is_empty() {
            writeln!(self.text, "}} reset {{")?;
            self.write_ops(reset, 2)?;
        }
        writeln!(self.text, "}}")
    }

    fn write_ops(&mut self, ops: &[LirOp], indent: usize) -> fmt::Result {
        for op in ops {
            write!(self.text, "{:indent$}{}: {}", "", self.step, op.kind.kernel_name())?;
            write_parameters(&mut self.text, &op.kind)?;
            let scratch_bytes = self.memory.scratch_ranges[self.step].len();
            if scratch_bytes > 0 {
                write!(self.text, " scratch_bytes={scratch_bytes}")?;
            }
            let mode = if op.is_parallel { " parallel" } else { "" };
            writeln!(self.text, "{mode} // {}", op.metadata.label)?;
            self.step += 1;
            op.kind
                .list_accesses()
                .iter()
                .try_for_each(|access| self.write_access(access, indent + 4))?;
            for region in op.kind.regions() {
                writeln!(self.text, "{:indent$}{{", "")?;
                self.write_ops(region, indent + 2)?;
                writeln!(self.text, "{:indent$}}}", "")?;
            }
        }
        Ok(())
    }

    fn write_access(&mut self, access: &Access, indent: usize) -> fmt::Result {
        let (buffer, layout) = (self.format_buffer(access.view.buffer), &access.view.layout);
        // Kernels of a fixed rank get leading axes of size 1, which say nothing.
        let first_axis = layout.shape.iter().take_while(|&&size| size == 1).count();
        let (shape, strides) = (&layout.shape[first_axis..], &layout.strides[first_axis..]);
        write!(self.text, "{:indent$}{} {buffer} offset={}", "", access.role, layout.offset)?;
        write!(
            self.text,
            " shape={shape:?} strides={strides:?} element_size={}",
            layout.element_size
        )?;
        if access.view.encoding == Int8Encoding::OffsetU8 {
            write!(self.text, " offset_u8")?;
        }
        if access.overread > 0 {
            write!(self.text, " overread={}", access.overread)?;
        }
        writeln!(self.text)
    }

    fn format_buffer(&self, id: BufferId) -> String {
        let id = self.function.get_owner(id);
        match (self.function.buffer(id).storage, self.memory.offsets[id.0]) {
            (Storage::LineBuffer, _) => "line_buffer".to_owned(),
            (_, Some(offset)) => format!("%{}@{offset}", id.0),
            (_, None) => format!("#{}", id.0),
        }
    }
}

fn write_parameters(text: &mut String, kind: &LirKind) -> fmt::Result {
    match kind {
        LirKind::Window(op) => write_window_parameters(text, op),
        LirKind::ScalarCore(op) => op.write_parameters(text),
        LirKind::DepthFirst(op) => {
            write!(text, " rows_per_band={} blocks={}", op.rows_per_band, op.block_count)?;
            if let Some(activation) = op.activation {
                write!(text, " activation={:?}", activation.function.0)?;
            }
            [&op.producer, &op.consumer].into_iter().try_for_each(|stage| {
                write!(text, " ({}", stage.kernel_name())?;
                write_window_parameters(text, stage)?;
                write!(text, ")")
            })
        }
        LirKind::Attention(op) => {
            let format_op = |(op, _): &(ScoreOp, _)| match *op {
                ScoreOp::Scale { factor_bits } => {
                    format!("scale({:?})", f32::from_bits(factor_bits))
                }
                ScoreOp::Tanh => "tanh".to_owned(),
                ScoreOp::Add => "add".to_owned(),
                ScoreOp::Fill { value_bits, condition } => {
                    format!("fill({:?} if {condition})", f32::from_bits(value_bits))
                }
            };
            let score_ops = op.score_ops.iter().map(format_op).collect_vec().join(", ");
            write!(text, " query_scale={:?} score_ops=[{score_ops}]", op.query_scale)?;
            write!(
                text,
                " safe_softmax={} queries_per_task={}",
                op.is_safe_softmax, op.queries_per_task
            )
        }
        LirKind::Elementwise(op) => {
            let operations =
                op.code.instructions.iter().filter_map(|operand| match operand.opcode {
                    Opcode::Store(Op(operation))
                    | Opcode::StorePerRow(Op(operation))
                    | Opcode::StoreFlat(Op(operation)) => Some(operation),
                    _ => None,
                });
            let operations = Vec::from_iter(operations);
            let is_flat = |operand: &Operand| matches!(operand.opcode, Opcode::StoreFlat(_));
            let suffix = if op.code.instructions.iter().any(is_flat) { " flat" } else { "" };
            write!(
                text,
                " block={}x{}{suffix} code={operations:?}",
                op.code.block_rows, op.code.block_columns
            )
        }
        LirKind::ByteGemm(op) => write!(text, " lanes={:?}", op.lanes),
        LirKind::PackedGather { format, .. } => write_matrix_format(text, format),
        LirKind::FillPadding { pattern, .. } => write!(text, " pattern={pattern:#010x}"),
        LirKind::Bucketize { threshold_count, .. } => write!(text, " thresholds={threshold_count}"),
        _ => Ok(()),
    }
}

fn write_matrix_format(text: &mut String, format: &MatrixFormat) -> fmt::Result {
    let MatrixFormat { element, group_rows, panel_channels, .. } = format;
    write!(text, " weights={element:?} group={group_rows}x{panel_channels}")
}

fn write_window_parameters(text: &mut String, op: &WindowOp) -> fmt::Result {
    op.compression
        .iter()
        .try_for_each(|compression| write_matrix_format(text, &compression.format))?;
    match &op.kernel {
        WindowKernel::Igemm { segments, blocking, .. } => {
            let k: usize = segments.iter().map(|segment| segment.length).sum();
            write!(text, " k={k} segments={}", segments.len())?;
            write!(text, " task={}x{}", blocking.pixels_per_task, blocking.panels_per_task)?;
        }
        WindowKernel::Gemv { segment, .. } | WindowKernel::SmallGemm { segment, .. } => {
            write!(text, " k={}", segment.length)?
        }
        WindowKernel::Dwconv { rows_per_task, .. } => {
            write!(text, " rows_per_task={rows_per_task}")?
        }
        WindowKernel::Winograd2d { tiles_per_task, .. }
        | WindowKernel::Int8Winograd { tiles_per_task }
        | WindowKernel::Winograd1d { tiles_per_task, .. } => {
            write!(text, " tiles_per_task={tiles_per_task}")?
        }
    }
    match op.epilogue {
        Epilogue::None => Ok(()),
        Epilogue::Activation(activation) => {
            let [min, max] = [activation.min_bits, activation.max_bits].map(f32::from_bits);
            let name = if activation.hard_swish.is_some() { "hard_swish" } else { "clamp" };
            write!(text, " {name}=[{min:?}, {max:?}]")
        }
        Epilogue::Requantize(requantize) => {
            write!(text, " requantize=[{}, {}]", requantize.min, requantize.max)
        }
    }
}
