//! Data layout ops, which copy elements without interpreting them.

use crate::reference::kernel::ReferenceKernel;
use crate::reference::strided::{CopyLoopNest, compute_byte_strides, copy_from_strided};
use crate::types::{FaultDetail, MAX_RANK, View, ViewMut};

/// The byte strides of an operand and a result.
fn get_byte_strides(input: &View, result: &ViewMut) -> [[isize; MAX_RANK]; 2] {
    [input.shape, result.shape].map(|shape| compute_byte_strides(shape, input.element.size()))
}

/// Copies a region of the given `shape` from `input` to `result`. The offsets are in bytes.
fn copy_region(
    shape: &[usize],
    input: &View,
    input_offset: usize,
    result: &mut ViewMut,
    result_offset: usize,
) {
    let [source, destination] = get_byte_strides(input, result);
    let mut copy = CopyLoopNest::new(input.element.size());
    (0..shape.len())
        .rev()
        .for_each(|axis| copy.add_outer_loop(shape[axis], source[axis], destination[axis]));
    copy.run(input.bytes, input_offset, result.bytes, result_offset);
}

/// Returns the byte offset of the region of shape `inner` that begins at index `start` of `outer`.
fn get_region_offset(
    inner: &[usize],
    outer: &View,
    start: impl Fn(usize) -> i64,
) -> Result<usize, FaultDetail> {
    let mut position = 0;
    for (axis, (&length, &size)) in inner.iter().zip(outer.shape).enumerate() {
        let start = start(axis);
        let index =
            usize::try_from(start).ok().filter(|index| index.saturating_add(length) <= size);
        position =
            position * size + index.ok_or(FaultDetail::RangeOutOfBounds { start, length, size })?;
    }
    Ok(position * outer.element.size())
}

/// `reshape`, `identity` and `tensor.cast`.
#[derive(Clone, Copy)]
pub struct RefCopy;

impl_to_rust!(RefCopy);

impl ReferenceKernel for RefCopy {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        if operands[0].bytes.len() != results[0].bytes.len() {
            let (input_size, result_size) = (operands[0].count(), results[0].view().count());
            return Err(FaultDetail::SizeMismatch { input_size, result_size });
        }
        results[0].bytes.copy_from_slice(operands[0].bytes);
        Ok(())
    }
}

/// `concat` and `concat_shape`.
#[derive(Clone, Copy)]
pub struct RefConcat {
    /// The concatenation axis.
    pub axis: usize,
}

impl_to_rust! { RefConcat { axis } }

impl ReferenceKernel for RefConcat {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        let (result, mut offset) = (&mut results[0], 0);
        for input in operands {
            copy_region(input.shape, input, 0, result, offset);
            offset += input.shape.iter().skip(self.axis).product::<usize>() * input.element.size();
        }
        Ok(())
    }
}

/// `pad`.
#[derive(Clone, Copy)]
pub struct RefPad;

impl_to_rust!(RefPad);

impl ReferenceKernel for RefPad {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        let (input, result) = (&operands[0], &mut results[0]);
        let offset =
            get_region_offset(input.shape, &result.view(), |axis| operands[1].get(2 * axis))?;
        let value = &operands[2].bytes[..input.element.size()];
        let pattern: [u8; 256] = core::array::from_fn(|index| value[index & (value.len() - 1)]);
        for part in result.bytes.chunks_mut(pattern.len()) {
            part.copy_from_slice(&pattern[..part.len()]);
        }
        copy_region(input.shape, input, 0, result, offset);
        Ok(())
    }
}

/// `slice` and `slice_shape`. The result's shape gives the sizes.
#[derive(Clone, Copy)]
pub struct RefSlice;

impl_to_rust!(RefSlice);

impl ReferenceKernel for RefSlice {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        let (input, result) = (&operands[0], &mut results[0]);
        let offset = get_region_offset(result.shape, input, |axis| operands[1].get(axis))?;
        copy_region(result.shape, input, offset, result, 0);
        Ok(())
    }
}

/// `reverse`.
#[derive(Clone, Copy)]
pub struct RefReverse {
    /// The dimension that is reversed.
    pub axis: usize,
}

impl_to_rust! { RefReverse { axis } }

impl ReferenceKernel for RefReverse {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        let (input, result) = (&operands[0], &mut results[0]);
        let [strides, _] = get_byte_strides(input, result);
        let (mut copy, mut start_offset) = (CopyLoopNest::new(input.element.size()), 0);
        for (axis, (&count, &stride)) in input.shape.iter().zip(&strides).enumerate().rev() {
            if axis == self.axis {
                start_offset = count.saturating_sub(1) * stride as usize;
            }
            copy.add_outer_loop(count, if axis == self.axis { -stride } else { stride }, stride);
        }
        copy.run(input.bytes, start_offset, result.bytes, 0);
        Ok(())
    }
}

/// `tile`. The result's shape gives the multiples.
#[derive(Clone, Copy)]
pub struct RefTile;

impl_to_rust!(RefTile);

impl ReferenceKernel for RefTile {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        let (input, result) = (&operands[0], &mut results[0]);
        let [source, destination] = get_byte_strides(input, result);
        let mut copy = CopyLoopNest::new(input.element.size());
        for (axis, (&count, &total)) in input.shape.iter().zip(result.shape).enumerate().rev() {
            if !total.is_multiple_of(count) {
                return Err(FaultDetail::SizeMismatch { input_size: count, result_size: total });
            }
            copy.add_outer_loop(count, source[axis], destination[axis]);
            copy.add_outer_loop(total / count.max(1), 0, destination[axis] * count as isize);
        }
        copy.run(input.bytes, 0, result.bytes, 0);
        Ok(())
    }
}

/// `transpose`.
#[derive(Clone, Copy)]
pub struct RefTranspose {
    perms: [u8; MAX_RANK],
    rank: usize,
}

impl RefTranspose {
    /// The result's dimension `i` is the operand's dimension `perms[i]`.
    ///
    /// # Panics
    ///
    /// If there are more than [`MAX_RANK`] dimensions.
    pub const fn new(perms: &[usize]) -> Self {
        let mut kernel = Self { perms: [0; MAX_RANK], rank: 0 };
        while kernel.rank < perms.len() {
            kernel.perms[kernel.rank] = perms[kernel.rank] as u8;
            kernel.rank += 1;
        }
        kernel
    }
}

/// Written as a call of [`RefTranspose::new`], because the fields are private.
#[cfg(feature = "to-rust")]
impl crate::to_rust::ToRust for RefTranspose {
    fn write_rust(&self, writer: &mut crate::to_rust::RustWriter) {
        let Self { perms, rank } = self;
        writer.write_type(concat!(module_path!(), "::RefTranspose"));
        writer.write_text("::new");
        writer.write_arguments(&[&&perms[..*rank]]);
    }
}

impl_to_rust!(@debug [] RefTranspose);

impl ReferenceKernel for RefTranspose {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        let (input, result) = (&operands[0], &mut results[0]);
        let source = compute_byte_strides(input.shape, input.element.size());
        let strides = self.perms.map(|axis| source[usize::from(axis)] as usize);
        copy_from_strided(input.bytes, &strides, result);
        Ok(())
    }
}

/// `dim`.
#[derive(Clone, Copy)]
pub struct RefDim {
    /// The dimension whose size is the result.
    pub axis: usize,
}

impl_to_rust! { RefDim { axis } }

impl ReferenceKernel for RefDim {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        results[0].set(0, operands[0].shape[self.axis] as i64);
        Ok(())
    }
}
