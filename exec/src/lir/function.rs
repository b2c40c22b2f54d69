//! A whole LIR function, and the addresses that memory planning gives its buffers.

use super::op::LirOp;
use super::view::{BufferId, View};
use crate::collect::CollectVec;
use crate::spec::TensorSpec;
use foldhash::HashMap;
use tosa_dialect::ValueId;
use tosa_runtime::types::Quantization;

/// Where a buffer's bytes are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Storage {
    /// In the arena, from the first step that uses the buffer to the last.
    Arena,
    /// At the start of the arena, where it persists between runs: a variable, or a fed-back input.
    Variable,
    /// In the constant pool, with this index.
    Constant(usize),
    /// In the scratch memory of a depth-first step, which holds only some rows at a time.
    LineBuffer,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Buffer {
    pub storage: Storage,
    pub byte_count: usize,
}

impl Buffer {
    pub fn is_in_arena(self) -> bool {
        matches!(self.storage, Storage::Arena | Storage::Variable)
    }
}

/// An input or an output, which is dense in an arena buffer.
pub(crate) struct BoundaryTensor {
    pub name: String,
    pub spec: TensorSpec,
    pub quantization: Option<Quantization>,
    pub buffer: BufferId,
}

/// The lowered form of one TOSA function for fixed input shapes.
pub(crate) struct Function {
    pub name: String,
    pub buffers: Vec<Buffer>,
    pub inputs: Vec<BoundaryTensor>,
    pub outputs: Vec<BoundaryTensor>,
    /// Gives the variables their initial values.
    pub reset: Vec<LirOp>,
    /// One inference.
    pub body: Vec<LirOp>,
    /// The names of the user's kernels.
    pub user_kernels: Vec<String>,
    /// The view into which each TOSA value is computed.
    pub value_views: HashMap<ValueId, View>,
    /// For the buffers of removed copies, the buffer whose memory each uses.
    pub coalesced: HashMap<BufferId, BufferId>,
}

impl Function {
    pub fn buffer(&self, id: BufferId) -> Buffer {
        self.buffers[id.0]
    }

    /// Returns the buffer whose memory `id` uses after copy coalescing.
    pub fn get_owner(&self, id: BufferId) -> BufferId {
        self.coalesced.get(&id).copied().unwrap_or(id)
    }

    /// Returns the ops of `body` and then of `reset`, each before the ops of its regions. An op's
    /// position in this list is its step index.
    pub fn list_ops(&self) -> Vec<&LirOp> {
        let mut pending = self.body.iter().chain(&self.reset).rev().collect_vec();
        let mut ops = Vec::new();
        while let Some(op) = pending.pop() {
            ops.push(op);
            pending.extend(op.kind.regions().iter().flatten().rev());
        }
        ops
    }
}

/// The result of memory planning.
pub(crate) struct MemoryPlan {
    /// The arena offset of each buffer that lies there and is used.
    pub offsets: Vec<Option<usize>>,
    /// The arena range of the first worker's scratch memory, by step index.
    pub scratch_ranges: Vec<std::ops::Range<usize>>,
    /// The end of the last buffer.
    pub arena_bytes: usize,
    /// The most bytes of tensors that are live at once.
    pub peak_live_bytes: usize,
    /// The bytes of the variables and the fed-back inputs.
    pub state_bytes: usize,
    /// The arena offsets of the guard pages, in the testing mode that has them.
    pub guard_offsets: Vec<usize>,
}
