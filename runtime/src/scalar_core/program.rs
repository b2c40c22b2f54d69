//! An interpreter of elementwise ops and of reductions along rows, which needs a few hundred bytes of memory.
//!
//! A program has one pass over the row for each reduction, and one for the result. Each recomputes the
//! values that it needs, a block of columns at a time.

use crate::scalar_core::loops::for_each_rolled;
use crate::scalar_core::scalar_op::{Lanes, ScalarOp};
use crate::step::strided::increment_index;
use crate::step::{Context, Kernel, StridedRef};
use crate::to_rust::ToRust;
use crate::types::{FaultDetail, KernelFault};
use core::ops::{Index, RangeFull};

/// The axes of the iteration space. The last one is the row.
pub const PROGRAM_RANK: usize = 6;

/// The columns of a block.
pub const BLOCK_COLUMNS: usize = 16;

/// An operand or the result of an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ScalarValue {
    /// A constant, which is not a result.
    Literal(i32),
    /// The word of the scratch at this index, which has one value for the row.
    Uniform(u32),
    /// The [`BLOCK_COLUMNS`] words of the scratch from this index on.
    Varying(u32),
}

impl_to_rust! { enum ScalarValue { Literal(value), Uniform(index), Varying(index) } }

/// What an instruction does with its operands `a` and `b`. A `u8` is an index in the program's tensors,
/// and then the size of an element.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ScalarOpcode {
    /// Computes a function of the operands.
    Compute(ScalarOp),
    /// Loads elements, extended with zeros.
    Load(u8, u8),
    /// Stores the low bytes of `a`.
    Store(u8, u8),
    /// Loads the entry, of a table of 256, that the low byte of `a` selects.
    Lookup(u8, u8),
    /// `table` on `i16`. Each of the 512 entries packs two adjacent table values.
    Interpolate(u8),
    /// Copies the shift amount `a`, or fails as this checked op if it is not in `0..=b`.
    CheckShift(u8),
    /// Copies the divisor `a`, or fails as this checked op if it is 0.
    CheckDivisor(u8),
    /// Runs this many following instructions for each block of the row. The others run on one column.
    Loop(u16),
}

impl_to_rust! {
    enum ScalarOpcode {
        Compute(operation), Load(tensor, size), Store(tensor, size), Lookup(tensor, size), Interpolate(tensor),
        CheckShift(op_index), CheckDivisor(op_index), Loop(length),
    }
}

/// An opcode, its operands and its result.
#[derive(Clone, Copy)]
pub struct ScalarInstruction(pub ScalarOpcode, pub [ScalarValue; 3], pub ScalarValue);

impl_to_rust!(ScalarInstruction(opcode, operands, result));

/// Runs instructions on each row. The output may equal an input.
pub struct ScalarProgram<T, I> {
    /// The iteration space.
    pub shape: [usize; PROGRAM_RANK],
    /// A list of [`StridedRef`], each aligned for its elements.
    pub tensors: T,
    /// A list of [`ScalarInstruction`], in which loops are complete and not nested.
    pub instructions: I,
    /// The words of the scratch.
    pub register_count: usize,
}

impl_to_rust! { ScalarProgram<T, I> { shape, tensors, instructions, register_count } }

impl<T, I> Kernel for ScalarProgram<T, I>
where
    T: Index<RangeFull, Output = [StridedRef<PROGRAM_RANK>]> + ToRust,
    I: Index<RangeFull, Output = [ScalarInstruction]> + ToRust,
{
    fn scratch_bytes(&self) -> usize {
        self.register_count * size_of::<i32>()
    }

    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let mut block =
            ScalarBlock { context, tensors: &self.tensors[..], index: [0; PROGRAM_RANK] };
        // SAFETY: the instructions of a valid step name only its tensors and its registers.
        unsafe { block.run_rows(self.shape, &self.instructions[..]) }
    }
}

/// The position of a running program.
struct ScalarBlock<'a> {
    context: &'a Context<'a>,
    tensors: &'a [StridedRef<PROGRAM_RANK>],
    index: [usize; PROGRAM_RANK],
}

impl ScalarBlock<'_> {
    /// # Safety
    ///
    /// `instructions` must be those of a valid step with this `shape`.
    #[inline(never)]
    unsafe fn run_rows(
        &mut self,
        mut shape: [usize; PROGRAM_RANK],
        instructions: &[ScalarInstruction],
    ) -> Result<(), KernelFault> {
        const COLUMN: usize = PROGRAM_RANK - 1;
        let column_count = core::mem::replace(&mut shape[COLUMN], 1);
        for _ in 0..shape.iter().product() {
            let mut remaining = instructions;
            // SAFETY: each block lies within the row, and each loop within the instructions.
            unsafe {
                while let [instruction, tail @ ..] = remaining {
                    remaining = tail;
                    let ScalarOpcode::Loop(length) = instruction.0 else {
                        self.execute(instruction, 1)?;
                        continue;
                    };
                    let body;
                    (body, remaining) = tail.split_at_unchecked(length.into());
                    while self.index[COLUMN] < column_count {
                        let count = BLOCK_COLUMNS.min(column_count - self.index[COLUMN]);
                        for instruction in body {
                            self.execute(instruction, count)?;
                        }
                        self.index[COLUMN] += count;
                    }
                    self.index[COLUMN] = 0;
                }
            }
            increment_index(&mut self.index, shape);
        }
        Ok(())
    }

    fn get_lanes(&self, value: &ScalarValue) -> Lanes {
        let registers = self.context.scratch(0).cast::<i32>();
        let (start, step) = match value {
            ScalarValue::Literal(word) => (core::ptr::from_ref(word).cast_mut(), 0),
            ScalarValue::Uniform(index) => (registers.wrapping_add(*index as usize), 0),
            ScalarValue::Varying(index) => (registers.wrapping_add(*index as usize), 1),
        };
        Lanes { start, step }
    }

    /// Returns the address of the block's first element in `tensor`, and the stride of the columns.
    ///
    /// # Safety
    ///
    /// `tensor` must index `tensors`.
    #[inline(never)]
    unsafe fn locate_block(&self, tensor: u8) -> (*mut u8, usize) {
        // SAFETY: the contract states it.
        let tensor = unsafe { self.tensors.get_unchecked(usize::from(tensor)) };
        let start = tensor.resolve(self.context).wrapping_add(tensor.offset_of(&self.index));
        (start, tensor.strides[PROGRAM_RANK - 1])
    }

    /// # Safety
    ///
    /// `instruction` must be one of a valid step, whose row has `count` more columns.
    #[inline(never)]
    unsafe fn execute(
        &self,
        instruction: &ScalarInstruction,
        count: usize,
    ) -> Result<(), KernelFault> {
        let ScalarInstruction(opcode, [a, b, c], result) = instruction;
        let (operands, result) =
            ([self.get_lanes(a), self.get_lanes(b), self.get_lanes(c)], self.get_lanes(result));
        // SAFETY: registers have `count` lanes, tensors `count` columns, and tables an entry for each index.
        unsafe {
            let read = |lane| *operands[0].get_address(lane);
            let write = |lane, value| *result.get_address(lane) = value;
            match *opcode {
                ScalarOpcode::Compute(operation) => operation.apply(&operands, result, count),
                ScalarOpcode::Load(tensor, size) => {
                    let (start, stride) = self.locate_block(tensor);
                    for_each_rolled(0..count, |lane| {
                        write(lane, load(start.add(lane * stride), size))
                    });
                }
                ScalarOpcode::Store(tensor, size) => {
                    let (start, stride) = self.locate_block(tensor);
                    for_each_rolled(0..count, |lane| {
                        store(start.add(lane * stride), size, read(lane))
                    });
                }
                ScalarOpcode::Lookup(tensor, size) => {
                    let (table, _) = self.locate_block(tensor);
                    let get_offset = |lane| usize::from(read(lane) as u8) * usize::from(size);
                    for_each_rolled(0..count, |lane| {
                        write(lane, load(table.add(get_offset(lane)), size))
                    });
                }
                ScalarOpcode::Interpolate(tensor) => {
                    let table = self.locate_block(tensor).0.cast::<[i16; 2]>();
                    for_each_rolled(
                        0..count,
                        #[inline(always)]
                        |lane| {
                            let x = read(lane);
                            let [lower, upper] =
                                (*table.add((x >> 7 ^ 256) as usize & 511)).map(i32::from);
                            write(lane, (lower << 7) + (upper - lower) * (x & 127));
                        },
                    );
                }
                ScalarOpcode::CheckShift(op_index) | ScalarOpcode::CheckDivisor(op_index) => {
                    for lane in 0..count {
                        let (x, max) = (read(lane), *operands[1].start);
                        let detail = match opcode {
                            ScalarOpcode::CheckDivisor(_) if x == 0 => FaultDetail::DivisionByZero,
                            ScalarOpcode::CheckShift(_) if x < 0 || x > max => {
                                FaultDetail::invalid_shift(x.into(), 0, max.into())
                            }
                            _ => {
                                write(lane, x);
                                continue;
                            }
                        };
                        return Err(KernelFault { detail, op_index: op_index.into() });
                    }
                }
                ScalarOpcode::Loop(_) => {}
            }
        }
        Ok(())
    }
}

/// # Safety
///
/// `address` must be readable and aligned for `size` bytes, which is 1, 2 or 4.
#[inline(always)]
unsafe fn load(address: *const u8, size: u8) -> i32 {
    // SAFETY: each arm reads `size` bytes.
    unsafe {
        match size {
            1 => (*address).into(),
            2 => (*address.cast::<u16>()).into(),
            _ => *address.cast(),
        }
    }
}

/// # Safety
///
/// `address` must be writable and aligned for `size` bytes, which is 1, 2 or 4.
#[inline(always)]
unsafe fn store(address: *mut u8, size: u8, value: i32) {
    // SAFETY: each arm writes `size` bytes.
    unsafe {
        match size {
            1 => *address = value as u8,
            2 => *address.cast() = value as u16,
            _ => *address.cast() = value,
        }
    }
}
