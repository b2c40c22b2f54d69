//! The loads, stores and loops that the elementwise operations share.

use crate::kernels::elementwise::instruction::{Block, OperandAddress};
use crate::simd::opaque;
use crate::simd::vector::{LANES, VECTOR_BYTES, Vector, mask_first_lanes, store_up_to};
use crate::types::FaultDetail;

/// An [`OperandAddress`] with its area resolved.
#[derive(Clone, Copy)]
pub(crate) struct Cursor {
    start: *mut u8,
    pub row_stride: usize,
    pub vector_stride: usize,
    /// Whether this is a register, whose rows are padded to whole vectors.
    pub is_register: bool,
}

/// A row of one-byte lanes. The mask replaces a branch for a row with one value.
#[derive(Clone, Copy)]
pub(crate) struct ByteRow {
    start: *const u8,
    offset_mask: usize,
}

impl ByteRow {
    /// # Safety
    ///
    /// The 64 lanes at `offset` must be readable or, if the row has one value, its buffer must be unchanged.
    #[inline(always)]
    pub unsafe fn read<V: Vector>(self, offset: usize) -> V {
        // SAFETY: the address is that of the lanes or of the buffer.
        unsafe { V::load(self.start.add(offset & self.offset_mask)) }
    }
}

impl Cursor {
    #[inline(always)]
    pub fn address(self, row: usize, vector: usize) -> *mut u8 {
        self.start.wrapping_add(row * self.row_stride + vector * self.vector_stride)
    }

    /// Returns a cursor with the same strides, whose first row is at `start`.
    #[inline(always)]
    pub fn with_start(self, start: *mut u8) -> Self {
        Self { start, ..self }
    }

    /// Returns a reader of the one-byte lanes of `row`. If the row has one value, it reads a vector of copies in `buffer`.
    ///
    /// # Safety
    ///
    /// If the row has one value, four copies of it must be readable.
    #[inline(always)]
    pub unsafe fn open_byte_row<V: Vector>(self, row: usize, buffer: &mut V) -> ByteRow {
        let start = self.address(row, 0);
        if self.vector_stride != 0 {
            return ByteRow { start, offset_mask: usize::MAX };
        }
        // SAFETY: the copies are readable.
        *buffer = unsafe { V::load_splat(start) };
        ByteRow { start: core::ptr::from_ref(buffer).cast(), offset_mask: 0 }
    }

    /// # Safety
    ///
    /// The address of `vector` in `row` must be valid for reads of a `T`, and hold a valid one.
    #[inline(always)]
    pub unsafe fn read<T>(self, row: usize, vector: usize) -> T {
        // SAFETY: the read is unaligned, and covers exactly the `T` of the contract.
        unsafe { self.address(row, vector).cast::<T>().read_unaligned() }
    }

    /// Reads only the first `lane_count` of the 16 lanes of `N` vectors. The others are zero.
    ///
    /// # Safety
    ///
    /// `lane_count` must be at most 16, and that many lanes must be readable.
    #[inline(always)]
    pub unsafe fn read_partial<V: Vector, const N: usize>(
        self,
        row: usize,
        vector: usize,
        lane_count: usize,
    ) -> [V; N] {
        let (mut vectors, byte_count) =
            ([V::splat_i32(0); N], lane_count * N * VECTOR_BYTES / LANES);
        // SAFETY: `byte_count` is at most the size of `vectors`, in which all bits are valid.
        unsafe {
            self.address(row, vector)
                .copy_to_nonoverlapping(vectors.as_mut_ptr().cast(), byte_count)
        };
        vectors
    }

    /// Writes the first `lane_count` of 16 lanes, or all of them to a register. The 16 lanes are
    /// the first `vector_bytes` of `lanes`.
    ///
    /// # Safety
    ///
    /// Those lanes must be writable, `lane_count` must be in `1..=16`, and `vector_bytes` must be
    /// 16, 32, 64 or 128, and at most the size of `T`.
    #[inline(always)]
    pub unsafe fn write<V: Vector, T: Copy>(
        self,
        row: usize,
        vector: usize,
        lanes: T,
        vector_bytes: usize,
        lane_count: usize,
    ) {
        #[repr(C)]
        union Padded<V: Copy, T: Copy> {
            vectors: [V; 2],
            lanes: T,
        }
        let is_full = lane_count == LANES || self.is_register;
        let (destination, byte_count) = (
            self.address(row, vector),
            if is_full { vector_bytes } else { lane_count * vector_bytes / LANES },
        );
        // SAFETY: every branch writes `byte_count` bytes, which the contract covers. `padded` is
        // fully initialized, and every bit pattern is a valid vector.
        unsafe {
            if is_full && vector_bytes == size_of::<T>() {
                return destination.cast::<T>().write_unaligned(lanes);
            }
            let mut padded = Padded { vectors: [V::splat_i32(0); 2] };
            padded.lanes = lanes;
            match vector_bytes {
                16 => padded.vectors[0].store_partial::<16>(destination, 0, byte_count),
                32 => padded.vectors[0].store_partial::<32>(destination, 0, byte_count),
                _ => store_up_to(padded.vectors[0], destination, byte_count),
            }
            if vector_bytes > VECTOR_BYTES && byte_count > VECTOR_BYTES {
                store_up_to(
                    padded.vectors[1],
                    destination.add(VECTOR_BYTES),
                    byte_count - VECTOR_BYTES,
                );
            }
        }
    }
}

impl Block<'_> {
    #[inline(always)]
    pub(crate) fn cursor(
        &self,
        OperandAddress { area, offset, row_stride, vector_stride }: OperandAddress,
    ) -> Cursor {
        // SAFETY: a block is constructed only after every entry of `areas` has been written.
        let start = unsafe { self.areas.add(area as usize).read() }.wrapping_add(offset as usize);
        Cursor { start, row_stride, vector_stride: vector_stride as usize, is_register: area == 0 }
    }

    #[inline(always)]
    pub(crate) fn result(&self) -> Cursor {
        self.cursor(*self.result)
    }

    #[inline(always)]
    pub(crate) fn operand(&self, index: usize) -> Cursor {
        self.cursor(self.operands[index].address)
    }

    /// The number of result columns: 1 if the result has one value per row.
    #[inline(always)]
    pub(crate) fn result_column_count(&self) -> usize {
        if self.result().vector_stride == 0 { 1 } else { self.column_count }
    }

    /// Fills the result with `function(row, vector)`, which returns 16 lanes.
    ///
    /// # Safety
    ///
    /// The result must be writable, with lanes of `size_of::<T>() / 16` bytes.
    #[inline(always)]
    pub(crate) unsafe fn fill<V: Vector, T: Copy>(&self, function: impl Fn(usize, usize) -> T) {
        // SAFETY: a `T` is exactly the result's 16 lanes.
        unsafe { self.fill_with::<V, T>(size_of::<T>(), function) }
    }

    /// As [`Block::fill`], where each vector begins with 16 packed lanes.
    ///
    /// # Safety
    ///
    /// The result must be writable, with lanes of `lane_bytes`, which is 1 or 2.
    #[inline(always)]
    pub(crate) unsafe fn fill_narrow<V: Vector>(
        &self,
        lane_bytes: usize,
        function: impl Fn(usize, usize) -> V,
    ) {
        // SAFETY: 16 result lanes take `LANES * lane_bytes`, which is less than a `V`.
        unsafe { self.fill_with::<V, V>(LANES * lane_bytes, function) }
    }

    /// # Safety
    ///
    /// The result must be writable, and 16 of its lanes must take `vector_bytes <= size_of::<T>()`.
    #[inline(always)]
    unsafe fn fill_with<V: Vector, T: Copy>(
        &self,
        vector_bytes: usize,
        function: impl Fn(usize, usize) -> T,
    ) {
        let (result, column_count) = (self.result(), self.result_column_count());
        let full_vector_count =
            if result.is_register { column_count.div_ceil(LANES) } else { column_count / LANES };
        for row in 0..self.row_count {
            // SAFETY: `row < row_count`, and only a register is written past `column_count`.
            unsafe {
                let mut vector = 0;
                // `opaque` prevents unrolling, which would only add compile time.
                while opaque(vector) < full_vector_count {
                    result.write::<V, T>(row, vector, function(row, vector), vector_bytes, LANES);
                    vector += 1;
                }
                if full_vector_count * LANES < column_count {
                    result.write::<V, T>(
                        row,
                        full_vector_count,
                        function(row, full_vector_count),
                        vector_bytes,
                        column_count % LANES,
                    );
                }
            }
        }
    }

    /// Copies the first operand. If the mask `find_invalid` has one of its lanes, reports the error
    /// that `describe` returns for that lane's value.
    ///
    /// # Safety
    ///
    /// The first operand must be readable in whole vectors and the result writable, both with
    /// 32-bit lanes.
    #[inline(always)]
    pub(crate) unsafe fn check<V: Vector>(
        &self,
        find_invalid: impl Fn(V) -> V,
        describe: impl Fn(i32) -> FaultDetail,
    ) {
        let op_index = self.faults.begin_check();
        let (input, column_count) = (self.operand(0), self.result_column_count());
        // SAFETY: `fill` visits only the block's rows and vectors, of 32-bit lanes.
        unsafe {
            self.fill::<V, V>(
                #[inline(always)]
                |row, vector| {
                    let values: V = input.read(row, vector);
                    let is_in_row = mask_first_lanes(column_count - vector * LANES);
                    let invalid_lanes = find_invalid(values).and(is_in_row).nonzero_mask();
                    if invalid_lanes != 0 {
                        let value = values.to_lanes::<i32, LANES>()
                            [invalid_lanes.trailing_zeros() as usize];
                        self.faults.report(op_index, describe(value));
                    }
                    values
                },
            );
        }
    }
}

/// Returns the address of a vector whose first `byte_count` bytes, at most 64, are 255, and the others 0.
#[inline(always)]
pub(crate) fn locate_byte_mask(byte_count: usize) -> *const u8 {
    static MASKS: [[u8; VECTOR_BYTES]; 2] = [[u8::MAX; VECTOR_BYTES], [0; VECTOR_BYTES]];
    MASKS.as_ptr().cast::<u8>().wrapping_add(VECTOR_BYTES - byte_count)
}

/// Declares an `Operation` from its body, which is generic over the vector type `V`. The body is an
/// unsafe context, and may access only the operands and the result that the operation documents.
macro_rules! operation {
    ($(#[$doc:meta])* struct $name:ident, |$block:ident| $body:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name;
        impl_to_rust!($name);

        impl Vectorized for (&$name, &Block<'_>) {
            const USES_INT8_DOT: bool = false;

            #[inline(always)]
            fn run<V: Vector>(self) {
                let $block = self.1;
                // SAFETY: only `Operation::run` constructs this pair, from a block that is valid
                // for the operation.
                V::with_target_features(#[inline(always)] move || unsafe { $body });
            }
        }

        impl Operation for $name {
            unsafe fn run(&self, level: Level, block: &Block<'_>) {
                level.run((self, block));
            }
        }
    };
}
pub(crate) use operation;
