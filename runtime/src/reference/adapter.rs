//! Runs reference kernels, user kernels and simple copies as steps.

use crate::reference::kernel::ReferenceKernel;
use crate::step::invariant::fail_invariant;
use crate::step::{BufferRef, Context, Kernel};
use crate::to_rust::ToRust;
use crate::types::{ElementType, KernelFault, View, ViewMut};
use core::ops::{Index, RangeFull};

/// The scratch bytes that hold one tensor's view, on any target.
pub const VIEW_BYTES: usize = 48;
const _: () = assert!(size_of::<View>() <= VIEW_BYTES && size_of::<ViewMut>() <= VIEW_BYTES);

/// A dense tensor's address, type and shape.
#[derive(Clone, PartialEq, Eq)]
pub struct RefSlot<S> {
    /// The address of the first element.
    pub buffer: BufferRef,
    /// The type of the elements.
    pub element: ElementType,
    /// The size of each dimension.
    pub shape: S,
}

impl RefSlot<&'static [usize]> {
    /// The constructor that emitted code calls.
    pub const fn new(buffer: BufferRef, element: ElementType, shape: &'static [usize]) -> Self {
        Self { buffer, element, shape }
    }
}

impl<S: AsRef<[usize]>> RefSlot<S> {
    /// The tensor's size in bytes.
    pub fn bytes(&self) -> usize {
        self.shape.as_ref().iter().product::<usize>() * self.element.size()
    }

    fn resolve(&self, context: &Context<'_>) -> *mut [u8] {
        let bytes = self.bytes();
        core::ptr::slice_from_raw_parts_mut(context.address(self.buffer, bytes), bytes)
    }
}

/// Written as a call of [`RefSlot::new`], which coerces the shape to a slice.
#[cfg(feature = "to-rust")]
impl<S: AsRef<[usize]>> ToRust for RefSlot<S> {
    fn write_rust(&self, writer: &mut crate::to_rust::RustWriter) {
        let Self { buffer, element, shape } = self;
        writer.write_type(concat!(module_path!(), "::RefSlot"));
        writer.write_text("::new");
        writer.write_arguments(&[buffer, element, &shape.as_ref()]);
    }
}

impl_to_rust!(@debug [S: AsRef<[usize]>] RefSlot<S>);

/// Calls `kernel` with views of the slots. The views live in the scratch area, since a `concat` may
/// have any number of operands.
///
/// # Safety
///
/// Each result must be in the arena and overlap no other slot, and worker 0's scratch must have
/// [`VIEW_BYTES`] for each slot.
pub unsafe fn with_views<S: AsRef<[usize]>, R>(
    context: &mut Context<'_>,
    operands: &[RefSlot<S>],
    results: &[RefSlot<S>],
    kernel: impl FnOnce(&[View<'_>], &mut [ViewMut<'_>]) -> R,
) -> R {
    let view_bytes = (operands.len() + results.len()) * VIEW_BYTES;
    let scratch = context.scratch(0);
    if !scratch.cast::<View>().is_aligned() {
        fail_invariant("the scratch is misaligned");
    }
    let _guard = ZeroOnDrop { start: scratch, byte_count: view_bytes };
    // SAFETY: the scratch is aligned and holds every view. `resolve` checks the bounds of each
    // slot, and by the contract the mutable ones alias no other.
    unsafe {
        let views = scratch.cast::<View>();
        let views_mut = scratch.add(operands.len() * VIEW_BYTES).cast::<ViewMut>();
        for (index, slot) in operands.iter().enumerate() {
            let (element, shape) = (slot.element, slot.shape.as_ref());
            views.add(index).write(View { element, shape, bytes: &*slot.resolve(context) });
        }
        for (index, slot) in results.iter().enumerate() {
            let (element, shape) = (slot.element, slot.shape.as_ref());
            views_mut.add(index).write(ViewMut {
                element,
                shape,
                bytes: &mut *slot.resolve(context),
            });
        }
        kernel(
            core::slice::from_raw_parts(views, operands.len()),
            core::slice::from_raw_parts_mut(views_mut, results.len()),
        )
    }
}

/// Zeroes the bytes that held views, also after a panic: their padding is uninitialized, and the
/// arena's owner may read it.
struct ZeroOnDrop {
    start: *mut u8,
    byte_count: usize,
}

impl Drop for ZeroOnDrop {
    fn drop(&mut self) {
        // SAFETY: this is the scratch that the contract of `with_views` reserves for the views.
        unsafe { self.start.write_bytes(0, self.byte_count) }
    }
}

/// Runs a reference kernel on lists of [`RefSlot`]s.
pub struct ReferenceStep<K, I, O> {
    /// The reference kernel.
    pub kernel: K,
    /// The operands, in the op's own order.
    pub operands: I,
    /// The results.
    pub results: O,
}

impl_to_rust! { ReferenceStep<K, I, O> { kernel, operands, results } }

impl<K, I, O, S> Kernel for ReferenceStep<K, I, O>
where
    K: ReferenceKernel,
    I: Index<RangeFull, Output = [RefSlot<S>]> + ToRust,
    O: Index<RangeFull, Output = [RefSlot<S>]> + ToRust,
    S: AsRef<[usize]>,
{
    fn scratch_bytes(&self) -> usize {
        (self.operands[..].len() + self.results[..].len()) * VIEW_BYTES
    }

    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        // SAFETY: the results of a valid step overlap no other slot, and `scratch_bytes` holds the views.
        unsafe { run_reference(&self.kernel, context, &self.operands[..], &self.results[..]) }
    }
}

/// One instantiation serves every kernel, which keeps the compile time of emitted models low.
///
/// # Safety
///
/// As for [`with_views`].
#[inline(never)]
unsafe fn run_reference<S: AsRef<[usize]>>(
    kernel: &dyn ReferenceKernel,
    context: &mut Context<'_>,
    operands: &[RefSlot<S>],
    results: &[RefSlot<S>],
) -> Result<(), KernelFault> {
    // SAFETY: the context and the slots are passed on unchanged, under the same contract.
    unsafe {
        with_views(context, operands, results, |operands, results| kernel.run(operands, results))
            .map_err(KernelFault::from)
    }
}

/// Copies a tensor.
pub struct CopyBytes {
    /// The source.
    pub input: BufferRef,
    /// The destination, which may overlap the source.
    pub output: BufferRef,
    /// The size of the tensor.
    pub byte_count: usize,
}

impl_to_rust! { CopyBytes { input, output, byte_count } }

impl Kernel for CopyBytes {
    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let input = context.address::<u8>(self.input, self.byte_count);
        // SAFETY: `address` checks both ranges, and the output of a valid step is writable.
        unsafe { input.copy_to(context.address(self.output, self.byte_count), self.byte_count) };
        Ok(())
    }
}

/// Copies an `i1` tensor that the user wrote, with 1 for each nonzero byte. All other kernels assume
/// that an `i1` is 0 or 1.
pub struct NormalizeBools {
    /// The source.
    pub input: BufferRef,
    /// The destination, which may equal the source.
    pub output: BufferRef,
    /// The number of elements.
    pub count: usize,
}

impl_to_rust! { NormalizeBools { input, output, count } }

impl Kernel for NormalizeBools {
    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let input = context.address::<u8>(self.input, self.count);
        let output = context.address::<u8>(self.output, self.count);
        for index in 0..self.count {
            // SAFETY: `address` checks both ranges, and the output of a valid step is writable.
            unsafe { output.add(index).write(u8::from(input.add(index).read() != 0)) };
        }
        Ok(())
    }
}

/// Reads the `i1` condition of a branch or a loop.
#[inline]
pub fn read_condition(context: &Context<'_>, condition: BufferRef) -> bool {
    // SAFETY: `address` checks that the byte lies in an area that the context borrows.
    unsafe { context.address::<u8>(condition, 1).read() != 0 }
}
