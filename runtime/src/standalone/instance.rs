//! An emitted model together with its memory.

use crate::simd::Level;
use crate::standalone::network::{Network, Spec};
use crate::standalone::run::{Dispatch, Error, RunContext};
use crate::step::invariant::fail_invariant;
use crate::step::{ALIGNMENT, Context};
use crate::threads::{SingleThreaded, Workers};
use crate::types::{Scalar, View, ViewMut};
use core::ops::{DerefMut, Range};

/// A byte buffer with a stable address: `&mut [u8; N]`, `&mut [u8]`, `Box<[u8]>` or `Vec<u8>`.
pub trait Arena {
    /// Borrows the buffer.
    fn bytes(&self) -> &[u8];
    /// Borrows the same buffer mutably.
    fn bytes_mut(&mut self) -> &mut [u8];
}

impl<P: DerefMut<Target: AsRef<[u8]> + AsMut<[u8]>>> Arena for P {
    fn bytes(&self) -> &[u8] {
        (**self).as_ref()
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        (**self).as_mut()
    }
}

/// A network with an arena, which holds its inputs, outputs and variables.
pub struct Instance<A, W = SingleThreaded> {
    network: &'static Network,
    arena: A,
    /// The aligned part of the arena that is in use: the tensors, and then the scratch area.
    used_range: Range<usize>,
    workers: W,
    level: Level,
    loop_limit: u64,
}

impl<A: Arena> Instance<A> {
    /// An instance that runs on the calling thread. Its inputs start as zeros.
    ///
    /// # Panics
    ///
    /// If `arena` is smaller than [`Network::arena_bytes`].
    pub fn new(network: &'static Network, arena: A) -> Self {
        Self::with_workers(network, arena, SingleThreaded)
    }
}

impl<A: Arena, W: Workers> Instance<A, W> {
    /// An instance that splits large steps among `workers`.
    ///
    /// # Panics
    ///
    /// If `arena` is smaller than [`Network::arena_bytes`].
    pub fn with_workers(network: &'static Network, arena: A, workers: W) -> Self {
        let (required_bytes, actual_bytes) =
            (network.arena_bytes(workers.count()), arena.bytes().len());
        if actual_bytes < required_bytes {
            // Firmware should link no formatting code.
            if cfg!(target_os = "none") {
                panic!("the arena is smaller than the model needs");
            }
            panic!("the arena has {} bytes, but the model needs {}", actual_bytes, required_bytes);
        }
        let start = arena.bytes().as_ptr().addr().wrapping_neg() % ALIGNMENT;
        let used_range = start..start + required_bytes - (ALIGNMENT - 1);
        let (level, loop_limit) = (Level::detect(), network.parts().loop_limit);
        let mut instance = Self { network, arena, used_range, workers, level, loop_limit };
        for input in network.inputs() {
            get_bytes_mut(instance.tensors_mut(), input.byte_range()).fill(0);
        }
        instance.reset();
        instance
    }

    /// The network that this instance runs.
    pub fn network(&self) -> &'static Network {
        self.network
    }

    /// Selects the instruction set. The default is the fastest that the CPU supports.
    pub fn set_level(&mut self, level: Level) {
        self.level = level;
    }

    /// Limits the total number of loop iterations in one inference.
    pub fn set_loop_limit(&mut self, iterations: u64) {
        self.loop_limit = iterations;
    }

    /// The input of this name, which keeps its contents between inferences.
    pub fn input(&mut self, name: &str) -> Option<ViewMut<'_>> {
        let spec = find_spec(self.network.inputs(), name)?;
        let bytes = get_bytes_mut(self.tensors_mut(), spec.byte_range());
        Some(ViewMut { element: spec.element, shape: spec.shape, bytes })
    }

    /// The output of this name, from the last inference.
    pub fn output(&self, name: &str) -> Option<View<'_>> {
        let spec = find_spec(self.network.outputs(), name)?;
        let bytes = get_bytes(self.tensors(), spec.byte_range());
        Some(View { element: spec.element, shape: spec.shape, bytes })
    }

    /// Computes the outputs from the inputs.
    pub fn run(&mut self) -> Result<(), Error> {
        self.run_with(&mut |_, _| Err("no kernel of that name was given"))
    }

    /// Computes the outputs, and calls `dispatch` for each user kernel.
    pub fn run_with(&mut self, dispatch: Dispatch<'_>) -> Result<(), Error> {
        self.execute(self.network.parts().infer, dispatch)
    }

    /// Resets the variables to their initial values.
    pub fn reset(&mut self) {
        let result = self.execute(self.network.parts().reset, &mut |_, _| Ok(()));
        debug_assert!(result.is_ok());
    }

    /// The part of the arena that [`Spec::offset`] is relative to.
    #[inline]
    pub fn tensors(&self) -> &[u8] {
        get_bytes(self.arena.bytes(), self.used_range.clone())
    }

    /// The part of the arena that [`Spec::offset`] is relative to.
    #[inline]
    pub fn tensors_mut(&mut self) -> &mut [u8] {
        get_bytes_mut(self.arena.bytes_mut(), self.used_range.clone())
    }

    fn execute(
        &mut self,
        steps: fn(&mut RunContext<'_>) -> Result<(), Error>,
        dispatch: Dispatch<'_>,
    ) -> Result<(), Error> {
        let parts = self.network.parts();
        let memory = get_bytes_mut(self.arena.bytes_mut(), self.used_range.clone());
        if !memory.as_ptr().addr().is_multiple_of(ALIGNMENT) {
            fail_invariant("the arena has moved");
        }
        let (tensors, scratch) = split_bytes(memory, parts.tensor_bytes);
        let (level, loop_limit) = (self.level, self.loop_limit);
        self.workers.with_active_workers(|workers| {
            // Truncating keeps each worker's scratch aligned when fewer workers are active.
            let scratch = get_bytes_mut(scratch, 0..parts.scratch_bytes * (workers.count() - 1));
            let context = Context::new(tensors, scratch, parts.constants, level, workers);
            // SAFETY: `tensors` and `scratch` are aligned and have the sizes in `parts`, and
            // `steps` is one of its functions, so `Network::new` guarantees that each step is
            // valid.
            steps(&mut unsafe { RunContext::new(context, dispatch, loop_limit) })
        })
    }
}

const OUT_OF_BOUNDS: &str = "a tensor exceeds the arena";

#[inline]
fn get_bytes(bytes: &[u8], range: Range<usize>) -> &[u8] {
    bytes.get(range).unwrap_or_else(|| fail_invariant(OUT_OF_BOUNDS))
}

#[inline]
fn get_bytes_mut(bytes: &mut [u8], range: Range<usize>) -> &mut [u8] {
    bytes.get_mut(range).unwrap_or_else(|| fail_invariant(OUT_OF_BOUNDS))
}

#[inline]
fn split_bytes(bytes: &mut [u8], index: usize) -> (&mut [u8], &mut [u8]) {
    bytes.split_at_mut_checked(index).unwrap_or_else(|| fail_invariant(OUT_OF_BOUNDS))
}

#[inline]
fn check_alignment<T>(address: *const T) {
    if !address.is_aligned() {
        fail_invariant("a tensor is misaligned");
    }
}

fn find_spec(specs: &'static [Spec], name: &str) -> Option<&'static Spec> {
    specs.iter().find(|spec| spec.name == name)
}

/// Borrows the `N` elements at the byte `offset` of `tensors`.
///
/// # Panics
///
/// If the elements are misaligned or out of bounds.
#[inline]
pub fn array<T: Scalar, const N: usize>(tensors: &[u8], offset: usize) -> &[T; N] {
    let array = get_bytes(tensors, offset..offset + size_of::<[T; N]>()).as_ptr().cast::<[T; N]>();
    check_alignment(array);
    // SAFETY: the range is in bounds and aligned, and every bit pattern is a valid `Scalar`.
    unsafe { &*array }
}

/// Removes `padding_bytes` and then `N` elements from the front of `remaining`, and returns the
/// elements.
///
/// # Panics
///
/// If the elements are misaligned or out of bounds.
#[inline]
pub fn take_array<'a, T: Scalar, const N: usize>(
    remaining: &mut &'a mut [u8],
    padding_bytes: usize,
) -> &'a mut [T; N] {
    let (_, bytes) = split_bytes(core::mem::take(remaining), padding_bytes);
    let (bytes, tail) = split_bytes(bytes, size_of::<[T; N]>());
    *remaining = tail;
    let array = bytes.as_mut_ptr().cast::<[T; N]>();
    check_alignment(array);
    // SAFETY: the range is in bounds and aligned, and a `Scalar` has no invalid bits or padding.
    unsafe { &mut *array }
}
