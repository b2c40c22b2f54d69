//! The instructions of a fused elementwise program, and the arguments that one runs with.

use crate::kernels::elementwise::conversion::Conversion;
use crate::kernels::elementwise::faults::TaskFaults;
use crate::simd::Level;
use crate::to_rust::ToRust;
use core::any::Any;

/// The location of an instruction's operand or result.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct OperandAddress {
    /// 0 for the registers in the scratch, and `1 + i` for the step's tensor `i`.
    pub area: u32,
    /// The byte offset in the area.
    pub offset: u32,
    /// The bytes between rows.
    pub row_stride: usize,
    /// The bytes between vectors of 16 columns. If it is 0, a row has one value, which a tensor stores
    /// once, and a register or a literal 16 times.
    pub vector_stride: u32,
}

impl_to_rust! { OperandAddress { area, offset, row_stride, vector_stride } }

/// One entry of a program. An instruction is a sequence of input entries, and then a store.
#[derive(Clone, Copy)]
pub struct Operand {
    /// What the instruction does with the value.
    pub opcode: Opcode,
    /// The location of the value.
    pub address: OperandAddress,
}

impl_to_rust! { Operand { opcode, address } }

/// How an instruction uses an operand. The opcodes between `Load` and `Convert` occur only in a
/// chain, where each updates the running value `x` with the operand `y`.
#[derive(Clone, Copy)]
pub enum Opcode {
    /// An input. In a chain, it initializes `x`.
    Load,
    /// `x + y`
    Add,
    /// `x - y`
    Sub,
    /// `y - x`
    ReverseSub,
    /// `x * y`
    Mul,
    /// `y / x`
    ReverseDiv,
    /// `max(x, y)`, with -0 below +0. `y` must not be NaN.
    Max,
    /// `min(x, y)`, with -0 below +0. `y` must not be NaN.
    Min,
    /// `if x < 0 { x * y } else { x }`
    ScaleNegative,
    /// `if x > 0 { x } else { x * y }`
    ScaleNonPositive,
    /// The chain's function of `x`. `y` is not read.
    Apply,
    /// Replaces `x` by the next operand where the `bool` `y` is true.
    SelectIf,
    /// Replaces `x` by the next operand where the `bool` `y` is false.
    SelectUnless,
    /// The first input of a `ConvertingMap` or a `ConvertingReduction`, with that instruction's parameters.
    Convert(Conversion),
    /// Ends an instruction: runs the operation, with this address as its result.
    Store(Op),
    /// As `Store`, for operands with one value per row, which are packed as a single row.
    StorePerRow(Op),
    /// As `Store`, for operands whose rows are adjacent, and so are a single row.
    StoreFlat(Op),
}

impl_to_rust! {
    enum Opcode {
        Load, Add, Sub, ReverseSub, Mul, ReverseDiv, Max, Min, ScaleNegative, ScaleNonPositive,
        Apply, SelectIf, SelectUnless, Convert(conversion), Store(operation), StorePerRow(operation),
        StoreFlat(operation),
    }
}

/// A reference to an operation. An emitted model compiles only those that it names.
#[derive(Clone, Copy)]
pub struct Op(pub &'static dyn Operation);

impl_to_rust!(Op(operation));

/// A vectorized loop over one block.
pub trait Operation: Any + ToRust + Send + Sync {
    /// # Safety
    ///
    /// `block` must be *valid for* this operation:
    ///
    /// - it has the operands that the operation documents, and `areas` has an entry for each area
    ///   that they and the result name;
    /// - each operand is readable for `row_count` rows of `column_count` lanes, rounded up to whole
    ///   vectors, and each table or parameter operand for its documented size;
    /// - the result is writable for its rows and columns, in whole vectors if it is a register, and
    ///   overlaps an operand only at the same address and strides.
    unsafe fn run(&self, level: Level, block: &Block<'_>);
}

/// The arguments of one instruction, for one block of rows and columns.
pub struct Block<'a> {
    /// The base address of each [`OperandAddress::area`].
    pub(crate) areas: *const *mut u8,
    pub(crate) operands: &'a [Operand],
    pub(crate) result: &'a OperandAddress,
    pub(crate) row_count: usize,
    pub(crate) column_count: usize,
    /// Whether the block begins at row 0, so that a reduction across rows has no partial result yet.
    pub(crate) is_first: bool,
    pub(crate) faults: &'a TaskFaults,
    /// The address of the next block of the prefetched tensor, and that tensor's row stride.
    pub(crate) prefetch_address: *const u8,
    pub(crate) prefetch_row_stride: usize,
}
