//! The static metadata of an emitted model.

use crate::standalone::run::{Error, RunContext};
use crate::step::ALIGNMENT;
use crate::types::{ElementType, Quantization};
use core::fmt;

/// The metadata of an input or an output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spec {
    /// The tensor's name in the model.
    pub name: &'static str,
    /// The type of its elements.
    pub element: ElementType,
    /// The size of each dimension.
    pub shape: &'static [usize],
    /// Its byte offset in the arena.
    pub offset: usize,
    /// Its scale and zero point, if it is quantized per tensor.
    pub quantization: Option<Quantization>,
}

impl Spec {
    /// The tensor's size in bytes.
    pub fn bytes(&self) -> usize {
        self.shape.iter().product::<usize>() * self.element.size()
    }

    /// The tensor's bytes in the arena.
    pub(crate) fn byte_range(&self) -> core::ops::Range<usize> {
        self.offset..self.offset + self.bytes()
    }
}

/// The fields of a [`Network`], as emitted code writes them.
pub struct Parts {
    /// The model's name.
    pub name: &'static str,
    /// The inputs, in order.
    pub inputs: &'static [Spec],
    /// The outputs, in order.
    pub outputs: &'static [Spec],
    /// The weights.
    pub constants: &'static [&'static [u8]],
    /// The total size of the tensors and the first worker's scratch, a multiple of [`ALIGNMENT`].
    pub tensor_bytes: usize,
    /// The scratch bytes of each worker but the first, a multiple of [`ALIGNMENT`].
    pub scratch_bytes: usize,
    /// The default limit on the total number of loop iterations in one inference.
    pub loop_limit: u64,
    /// Resets the variables to their initial values.
    pub reset: fn(&mut RunContext<'_>) -> Result<(), Error>,
    /// Runs one inference.
    pub infer: fn(&mut RunContext<'_>) -> Result<(), Error>,
}

/// A model's steps and weights. It has no state: that is in an `Instance`.
pub struct Network(Parts);

impl Network {
    /// Creates a network from `parts`.
    ///
    /// # Safety
    ///
    /// Every step that `reset` and `infer` run must be [valid](crate::step::Kernel::run) for a
    /// context with these `constants`, `tensor_bytes` and `scratch_bytes`.
    pub const unsafe fn new(parts: Parts) -> Self {
        Self(parts)
    }

    /// The fields.
    pub const fn parts(&self) -> &Parts {
        &self.0
    }

    /// The model's name.
    pub const fn name(&self) -> &'static str {
        self.0.name
    }

    /// The inputs, in order.
    pub const fn inputs(&self) -> &'static [Spec] {
        self.0.inputs
    }

    /// The outputs, in order.
    pub const fn outputs(&self) -> &'static [Spec] {
        self.0.outputs
    }

    /// The arena size that an instance with `worker_count` workers needs, at any alignment.
    pub const fn arena_bytes(&self, worker_count: usize) -> usize {
        let scratch = self.0.scratch_bytes.saturating_mul(worker_count.saturating_sub(1));
        scratch.saturating_add(self.0.tensor_bytes + (ALIGNMENT - 1))
    }
}

impl fmt::Debug for Network {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Network({:?})", self.name())
    }
}

/// An aligned array of weight bytes.
#[repr(C, align(64))]
pub struct WeightBlob<const BYTES: usize>([u8; BYTES]);

impl<const BYTES: usize> WeightBlob<BYTES> {
    /// Copies `BYTES` bytes at `offset` of `bytes`.
    pub const fn copy_from(bytes: &[u8], offset: usize) -> Self {
        Self(*bytes.split_at(offset).1.first_chunk().expect("the weights are complete"))
    }

    /// Borrows one constant. `byte_count` includes its over-read padding.
    pub const fn get_constant(&self, offset: usize, byte_count: usize) -> &[u8] {
        const { assert!(cfg!(target_endian = "little"), "the weights are little-endian") };
        self.0.split_at(offset).1.split_at(byte_count).0
    }
}

/// The error of a registry lookup. Its message lists the known names.
#[derive(Clone, Copy, Debug)]
pub struct UnknownModel {
    /// The registry's models.
    pub known: &'static [&'static Network],
}

impl fmt::Display for UnknownModel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("no model has that name; the known names are ")?;
        formatter.debug_list().entries(self.known.iter().map(|network| network.name())).finish()
    }
}

impl core::error::Error for UnknownModel {}
