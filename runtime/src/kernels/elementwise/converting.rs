//! One operation together with the widening of its operands and the narrowing of its result. As separate
//! instructions, each of those takes a pass over the block.
//!
//! The loop dispatches on the formats and the operator once for each tile of 64 lanes, so that one
//! instantiation serves all combinations.

use crate::kernels::elementwise::block::{Cursor, operation};
use crate::kernels::elementwise::conversion::{Conversion, LaneFormat, Operator};
use crate::kernels::elementwise::extrema::{max_f32, min_f32};
use crate::kernels::elementwise::instruction::{Block, Opcode, Operation};
use crate::kernels::elementwise::operations::{floor, to_bf16, to_odd_f32};
use crate::kernels::elementwise::reductions::reduce;
use crate::simd::vector::{
    LANES, Lane, VECTOR_BYTES, Vector, array_from_fn, make_sign_mask, pad_to_vector,
};
use crate::simd::{Level, Vectorized, opaque, unroll};

const TILE_VECTORS: usize = 4;

/// The number of lanes that are computed at once. The rest of a row takes several copies.
pub const TILE_LANES: usize = TILE_VECTORS * LANES;

operation! {
    /// Applies a [`Conversion`], which the first operand's opcode holds, to one or two operands.
    struct ConvertingMap, |block| {
        let Opcode::Convert(conversion) = block.operands[0].opcode else { return };
        let is_binary = block.operands.len() > 1;
        let cursors = [block.operand(0), block.operand(usize::from(is_binary)), block.result()];
        let (tile_count, tail_lanes) = (block.column_count / TILE_LANES, block.column_count % TILE_LANES);
        map_tiles::<V>(conversion, is_binary, cursors, [block.row_count, tile_count]);
        if tail_lanes == 0 {
            return;
        }
        // The last tile of each row goes through buffers, so that no access passes the row's last vector.
        let mut buffers = [[0_u8; TILE_VECTORS * VECTOR_BYTES]; 3];
        let buffers = buffers.each_mut().map(|buffer| buffer.as_mut_ptr());
        let staged: [Cursor; 3] = array_from_fn(|index| cursors[index].with_start(buffers[index]));
        let stored_lanes = tail_lanes.next_multiple_of(if cursors[2].is_register { LANES } else { 1 });
        for row in 0..block.row_count {
            let locate_tail = |index: usize| cursors[index].address(row, tile_count * TILE_VECTORS);
            for (index, buffer) in buffers.iter().enumerate().take(1 + usize::from(is_binary)) {
                // An operand with one value for each row has 16 copies of a word.
                let byte_count = match cursors[index].vector_stride {
                    0 => VECTOR_BYTES,
                    vector_bytes => tail_lanes.div_ceil(LANES) * vector_bytes,
                };
                buffer.copy_from_nonoverlapping(locate_tail(index), byte_count);
            }
            map_tiles::<V>(conversion, is_binary, staged, [1, 1]);
            locate_tail(2).copy_from_nonoverlapping(buffers[2], stored_lanes * cursors[2].vector_stride / LANES);
        }
    }
}

operation! {
    /// The sum, the maximum or the minimum of floats of 16 bits, or the maximum or the minimum of `i16`. The first
    /// operand's opcode holds its format and the operator. The result has 32 bits.
    struct ConvertingReduction, |block| {
        let Opcode::Convert(Conversion { operand_formats: [format, _], operator, .. }) = block.operands[0].opcode else { return };
        let input = block.operand(0);
        // The mask reverses the order, so that a maximum and a minimum share a loop.
        let mask = V::splat_i32(match operator { Operator::MaxF32 => i32::MIN, Operator::MinI32 => -1, _ => 0 });
        macro_rules! reduce_with {
            ($load:path, $initial:expr, $combine:path $(, $mask:ident)?) => {
                reduce::<V, 1, 4>(
                    block,
                    $initial,
                    #[inline(always)] |row, vector| { let x: V = $load(input.address(row, 0), vector); [x $(.xor($mask))?] },
                    #[inline(always)] |a, b| $combine(a, b),
                    #[inline(always)] |x| x $(.xor($mask))?,
                    #[inline(always)] |x| x $(.xor($mask))?,
                )
            };
        }
        match (format, operator) {
            (LaneFormat::I16, _) => reduce_with!(load_integers::<V, i16>, V::splat_i32(i32::MIN), V::max_i32, mask),
            (LaneFormat::F16, Operator::AddF32) => reduce_with!(load_f16, V::splat_f32(-0.0), V::add),
            (LaneFormat::F16, _) => reduce_with!(load_f16, V::splat_f32(f32::INFINITY), min_f32, mask),
            (_, Operator::AddF32) => reduce_with!(load_bf16, V::splat_f32(-0.0), V::add),
            _ => reduce_with!(load_bf16, V::splat_f32(f32::INFINITY), min_f32, mask),
        }
    }
}

/// Computes `tile_count` whole tiles in each of `row_count` rows.
///
/// # Safety
///
/// In the formats of `conversion`, those tiles of the first cursor must be readable, those of the second too if
/// `is_binary`, and those of the third writable. Only an operand of words may have a `vector_stride` of 0.
#[inline(never)]
unsafe fn map_tiles<V: Vector>(
    conversion: Conversion,
    is_binary: bool,
    cursors: [Cursor; 3],
    [row_count, tile_count]: [usize; 2],
) {
    V::with_target_features(
        #[inline(always)]
        move || {
            let end = tile_count * TILE_VECTORS;
            for row in 0..row_count {
                let mut vector = 0;
                // SAFETY: each call ends at or before `end`.
                unsafe {
                    // Two tiles at once halve the cost of the dispatch.
                    while const { V::REGISTER_COUNT >= 32 } && opaque(vector) + TILE_VECTORS < end {
                        map_vectors::<V, { 2 * TILE_VECTORS }>(
                            conversion,
                            is_binary,
                            cursors,
                            [row, vector],
                        );
                        vector += 2 * TILE_VECTORS;
                    }
                    while opaque(vector) < end {
                        map_vectors::<V, TILE_VECTORS>(
                            conversion,
                            is_binary,
                            cursors,
                            [row, vector],
                        );
                        vector += TILE_VECTORS;
                    }
                }
            }
        },
    )
}

/// Computes `N` vectors of `row` from `vector` on, which are whole tiles.
///
/// # Safety
///
/// As for [`map_tiles`], for those tiles.
#[inline(always)]
unsafe fn map_vectors<V: Vector, const N: usize>(
    Conversion { operand_formats, operator, result_format }: Conversion,
    is_binary: bool,
    [left, right, result]: [Cursor; 3],
    [row, vector]: [usize; 2],
) {
    // SAFETY: the contract covers these vectors of each operand and of the result.
    unsafe {
        let x = load_tile::<V, N>(left, row, vector, operand_formats[0]);
        let tile = if is_binary {
            apply_binary(operator, x, load_tile(right, row, vector, operand_formats[1]))
        } else {
            apply_unary(operator, x)
        };
        store_tile(tile, result.address(row, vector), result_format);
    }
}

/// Evaluates an expression for each of `N` vectors.
macro_rules! make_tile {
    (|$index:ident| $body:expr) => {{
        let mut tile = [V::splat_i32(0); N];
        unroll!($index < N, { tile[$index] = $body });
        tile
    }};
}

/// # Safety
///
/// The 16 `T` of vector `index` after `source` must be readable.
#[inline(always)]
unsafe fn load_integers<V: Vector, T: Lane + Into<i32>>(source: *const u8, index: usize) -> V {
    // SAFETY: the unaligned read covers exactly those lanes.
    let lanes = unsafe { source.cast::<[T; LANES]>().add(index).read_unaligned() };
    V::from_lanes::<i32, LANES>(array_from_fn(|lane| lanes[lane].into()))
}

/// # Safety
///
/// As for [`load_integers`] of `u16`.
#[inline(always)]
unsafe fn load_f16<V: Vector>(source: *const u8, index: usize) -> V {
    // SAFETY: the unaligned read covers exactly those lanes.
    let lanes = unsafe { source.cast::<[u16; LANES]>().add(index).read_unaligned() };
    pad_to_vector::<V, _>(lanes).widen_f16()
}

/// # Safety
///
/// As for [`load_integers`] of `u16`.
#[inline(always)]
unsafe fn load_bf16<V: Vector>(source: *const u8, index: usize) -> V {
    // SAFETY: the callee has this function's contract.
    unsafe { load_integers::<V, u16>(source, index) }.shift_left(V::splat_i32(16))
}

/// # Safety
///
/// The `N` vectors from `vector` of `row` must be readable in this `format`.
#[inline(always)]
unsafe fn load_tile<V: Vector, const N: usize>(
    operand: Cursor,
    row: usize,
    vector: usize,
    format: LaneFormat,
) -> [V; N] {
    let source = operand.address(row, vector).cast_const();
    // SAFETY: each arm reads the `N` vectors, with the lane size of its format.
    unsafe {
        match format {
            LaneFormat::Word => make_tile!(|i| V::load(source.add(i * operand.vector_stride))),
            LaneFormat::I8 => make_tile!(|i| load_integers::<V, i8>(source, i)),
            LaneFormat::U8 => make_tile!(|i| load_integers::<V, u8>(source, i)),
            LaneFormat::OffsetU8 => {
                make_tile!(|i| load_integers::<V, u8>(source, i).sub_i32(V::splat_i32(128)))
            }
            LaneFormat::I16 => make_tile!(|i| load_integers::<V, i16>(source, i)),
            LaneFormat::F16 => make_tile!(|i| load_f16(source, i)),
            LaneFormat::Bf16 | LaneFormat::ExactBf16 => make_tile!(|i| load_bf16(source, i)),
        }
    }
}

#[inline(always)]
fn apply_unary<V: Vector, const N: usize>(operator: Operator, x: [V; N]) -> [V; N] {
    let (zero, one) = (V::splat_i32(0), V::splat_i32(1));
    match operator {
        Operator::I32ToF32 => make_tile!(|i| x[i].to_f32()),
        Operator::I32ToOddF32 => make_tile!(|i| to_odd_f32(x[i])),
        Operator::F32ToI8 | Operator::F32ToI16 => {
            let limit = if matches!(operator, Operator::F32ToI8) { 128.0 } else { 32768.0 };
            let (min, max) = (V::splat_f32(-limit), V::splat_f32(limit - 1.0));
            make_tile!(|i| x[i].nan_mask().select(zero, x[i].max(min).min(max).to_i32()))
        }
        Operator::NonzeroF32 => make_tile!(|i| x[i].and(V::splat_i32(i32::MAX)).min_i32(one)),
        Operator::NonzeroI32 => {
            make_tile!(|i| x[i].less_than_i32(zero).or(zero.less_than_i32(x[i])).and(one))
        }
        Operator::FloorF32 => make_tile!(|i| floor(x[i])),
        Operator::AbsI32 => make_tile!(|i| x[i].max_i32(zero.sub_i32(x[i]))),
        _ => x,
    }
}

#[inline(always)]
fn apply_binary<V: Vector, const N: usize>(operator: Operator, x: [V; N], y: [V; N]) -> [V; N] {
    match operator {
        Operator::AddF32 => make_tile!(|i| x[i].add(y[i])),
        Operator::SubF32 => make_tile!(|i| x[i].sub(y[i])),
        Operator::MulF32 => make_tile!(|i| x[i].mul(y[i])),
        Operator::MaxF32 => make_tile!(|i| max_f32(x[i], y[i])),
        Operator::MinF32 => make_tile!(|i| min_f32(x[i], y[i])),
        Operator::GreaterF32 => make_tile!(|i| y[i].less_than(x[i]).and(V::splat_i32(1))),
        Operator::AddI32 => make_tile!(|i| x[i].add_i32(y[i])),
        Operator::SubI32 => make_tile!(|i| x[i].sub_i32(y[i])),
        Operator::MulI32 => make_tile!(|i| x[i].mul_i32(y[i])),
        Operator::MaxI32 => make_tile!(|i| x[i].max_i32(y[i])),
        Operator::MinI32 => make_tile!(|i| x[i].min_i32(y[i])),
        Operator::AndI32 => make_tile!(|i| x[i].and(y[i])),
        Operator::XorI32 => make_tile!(|i| x[i].xor(y[i])),
        Operator::GreaterI32 => make_tile!(|i| y[i].less_than_i32(x[i]).and(V::splat_i32(1))),
        _ => x,
    }
}

/// # Safety
///
/// The lanes of `N` vectors in this `format` must be writable at `destination`.
#[inline(always)]
unsafe fn store_tile<V: Vector, const N: usize>(
    x: [V; N],
    destination: *mut u8,
    format: LaneFormat,
) {
    const HALF_BYTES: usize = VECTOR_BYTES / 2;
    // SAFETY: each arm writes those lanes with the lane size of its format.
    unsafe {
        let halves = match format {
            LaneFormat::Word => {
                return unroll!(i < N, { x[i].store(destination.add(i * VECTOR_BYTES)) });
            }
            LaneFormat::I8 | LaneFormat::U8 | LaneFormat::OffsetU8 => {
                let low_bytes = make_tile!(|i| x[i].and(V::splat_i32(0xff)));
                return unroll!(i < N / TILE_VECTORS, {
                    let [a, b, c, d]: [V; TILE_VECTORS] = low_bytes.as_chunks().0[i];
                    let bytes = a.pack_i16(b).pack_u8(c.pack_i16(d)).transpose_lanes();
                    bytes
                        .xor(make_sign_mask(format == LaneFormat::OffsetU8))
                        .store(destination.add(i * VECTOR_BYTES))
                });
            }
            LaneFormat::I16 => make_tile!(|i| x[i].narrow::<2>()),
            LaneFormat::F16 => make_tile!(|i| x[i].narrow_f16()),
            LaneFormat::Bf16 => make_tile!(|i| to_bf16(x[i]).narrow::<2>()),
            LaneFormat::ExactBf16 => {
                make_tile!(|i| x[i].shift_right(V::splat_i32(16)).narrow::<2>())
            }
        };
        unroll!(i < N, {
            halves[i].store_partial::<HALF_BYTES>(destination.add(i * HALF_BYTES), 0, HALF_BYTES)
        });
    }
}
