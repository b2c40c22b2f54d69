//! Loops over four `i8` in a word.

use crate::scalar_core::dsp::assembly::return_dsp_assembly;
use crate::scalar_core::im2col::{Segments, TILE_PIXELS};
use crate::scalar_core::loops::for_each_rolled;
use crate::simd::unroll;

/// Returns the pairs that a segment of `byte_count` bytes is widened to. Bytes 0 and 2 of each word are a
/// pair, and then bytes 1 and 3, unless both lie past the end.
#[inline(always)]
pub fn count_pairs(byte_count: usize) -> usize {
    byte_count / 4 * 2 + (byte_count % 4).min(2)
}

/// Widens segments to `[pair][pixel]`, and returns the end of their [`count_pairs`] pairs.
///
/// # Safety
///
/// Each segment must be readable in whole words, and `pairs` must be aligned to 4 bytes and writable for
/// two pairs for each of those.
#[inline(always)]
pub(crate) unsafe fn widen_segments<const PIXELS: usize>(
    segments: Segments,
    pairs: *mut [[i16; 2]; PIXELS],
) -> *mut [[i16; 2]; PIXELS] {
    let Segments { start, stride, byte_count } = segments;
    // SAFETY: the contracts are the same.
    unsafe {
        widen_words(pairs, start, stride, byte_count.div_ceil(4));
        pairs.add(count_pairs(byte_count))
    }
}

/// # Safety
///
/// As for [`widen_segments`], with segments of `word_count` words, which is not 0.
#[inline(never)]
unsafe fn widen_words<const PIXELS: usize>(
    pairs: *mut [[i16; 2]; PIXELS],
    start: *const u8,
    stride: usize,
    word_count: usize,
) {
    // SAFETY: both versions read `word_count` words of each segment, and write two pairs for each.
    unsafe {
        if PIXELS == TILE_PIXELS {
            return_dsp_assembly!(
                r"
                push {{r4-r11}}
                add r12, r2, r2, lsl #1
            2:
                ldr r9, [r1, r2]
                ldr r10, [r1, r2, lsl #1]
                ldr r11, [r1, r12]
                ldr r8, [r1], #4
                sxtb16 r4, r8
                sxtb16 r5, r9
                sxtb16 r6, r10
                sxtb16 r7, r11
                .irp word, r8, r9, r10, r11
                    sxtb16 \word, \word, ror #8
                .endr
                stm r0!, {{r4-r11}}
                subs r3, #1
                bne 2b
                pop {{r4-r11}}",
                inout("r0") pairs => _, inout("r1") start => _, in("r2") stride,
                inout("r3") word_count => _, out("r12") _,
            );
        }
        for_each_rolled(
            0..word_count,
            #[inline(always)]
            |word| {
                unroll!(pixel < PIXELS, {
                    let [a, b, c, d] = *start.add(pixel * stride).cast::<[i8; 4]>().add(word);
                    (*pairs.add(2 * word))[pixel] = [a.into(), c.into()];
                    (*pairs.add(2 * word + 1))[pixel] = [b.into(), d.into()];
                });
            },
        );
    }
}

/// Computes the accumulators of one pixel of a `ScalarInt8Dwconv` from the input pixel of each tap.
///
/// # Safety
///
/// `pixels` must not be empty, and `count` must be a positive multiple of 4. Each pixel, the aligned
/// `weights` and the aligned `accumulators` must have `count` channels.
#[inline(never)]
pub(crate) unsafe fn accumulate_taps(
    pixels: &[*const u8],
    mut weights: *const i32,
    accumulators: *mut i32,
    count: usize,
) {
    // SAFETY: both versions visit `count` channels of each pixel, and the weights in order.
    unsafe {
        return_dsp_assembly!(
            r"
            push {{r0, r3-r11}}
            movs r3, #0
        2:
            ldr r0, [sp]
            ldm r1!, {{r4-r7}}
        3:
            ldr r8, [r0], #4
            ldrd r10, r11, [r1], #8
            ldr r8, [r8, r3]
            sxtb16 r9, r8, ror #8
            sxtb16 r8, r8
            smlabb r4, r8, r10, r4
            smlabb r5, r9, r11, r5
            smlatt r6, r8, r10, r6
            smlatt r7, r9, r11, r7
            cmp r0, r12
            bne 3b
            stm r2!, {{r4-r7}}
            ldr r4, [sp, #4]
            adds r3, #4
            cmp r3, r4
            bne 2b
            pop {{r0, r3-r11}}",
            in("r0") pixels.as_ptr(), inout("r1") weights => _, inout("r2") accumulators => _,
            in("r3") count, in("r12") pixels.as_ptr_range().end,
        );
        for group in 0..count / 4 {
            let mut acc = *weights.cast::<[i32; 4]>();
            weights = weights.add(4);
            for pixel in pixels {
                let (x, [a, c, b, d]) =
                    (*pixel.cast::<[i8; 4]>().add(group), *weights.cast::<[i16; 4]>());
                unroll!(lane < 4, {
                    let product = i32::from(x[lane]) * i32::from([a, b, c, d][lane]);
                    acc[lane] = acc[lane].wrapping_add(product);
                });
                weights = weights.add(2);
            }
            *accumulators.cast::<[i32; 4]>().add(group) = acc;
        }
    }
}

/// Writes the greater of each of `count` pairs of `i8`.
///
/// # Safety
///
/// `inputs` must be readable and `output` writable for `count` bytes. The output may equal an input.
#[inline(always)]
pub(crate) unsafe fn keep_max_bytes(inputs: [*const u8; 2], output: *mut u8, count: usize) {
    // SAFETY: the words and the remaining bytes together are `count` bytes.
    unsafe {
        if count >= 4 {
            keep_max_words(inputs[0], inputs[1], output, count / 4);
        }
        for_each_rolled(count / 4 * 4..count, |index| keep_max_byte(inputs, output, index));
    }
}

/// # Safety
///
/// As for [`keep_max_bytes`], with `4 * word_count` bytes, which is not 0.
#[inline(never)]
unsafe fn keep_max_words(a: *const u8, b: *const u8, output: *mut u8, word_count: usize) {
    // SAFETY: both versions access `word_count` words of each operand.
    unsafe {
        return_dsp_assembly!(
            r"
        2:
            ldr r4, [r0], #4
            ldr r5, [r1], #4
            ssub8 r12, r4, r5
            sel r4, r4, r5
            str r4, [r2], #4
            subs r3, #1
            bne 2b",
            inout("r0") a => _, inout("r1") b => _, inout("r2") output => _, inout("r3") word_count => _,
            out("r4") _, out("r5") _, out("r12") _,
        );
        (0..4 * word_count).for_each(|index| keep_max_byte([a, b], output, index));
    }
}

/// # Safety
///
/// As for [`keep_max_bytes`], for the byte at `index`.
#[inline(always)]
unsafe fn keep_max_byte([a, b]: [*const u8; 2], output: *mut u8, index: usize) {
    // SAFETY: the contract states it.
    unsafe { *output.add(index) = (*a.add(index) as i8).max(*b.add(index) as i8) as u8 };
}
