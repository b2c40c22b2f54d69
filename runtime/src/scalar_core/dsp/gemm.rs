//! The int8 GEMM microkernel: four pixels, or one, times each pair of output channels.
//!
//! The inputs are `[pair along K][pixel]`, two `i16` in each word. For each two channels the weights are
//! their two initial accumulators, then each pair along K in the [`WeightFormat`], and then, if the
//! microkernel requantizes, the first channel's multiplier and offset, a word with both shifts, and the
//! second channel's multiplier and offset.

#[allow(unused_imports, reason = "only assembly uses it")]
use crate::scalar_core::dsp::assembly::define_requantize;
use crate::scalar_core::dsp::assembly::return_dsp_assembly;
use crate::scalar_core::im2col::TILE_PIXELS;
use crate::scalar_core::requantize::FusedRequantize;
use crate::simd::unroll;

/// How the four weights of two channels and one pair along K are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WeightFormat {
    /// Two `i16`, each `256 * second + first`. The second accumulator multiplies them as they are, which
    /// saves widening, and becomes 256 times its channel's once the first is subtracted. Needs requantization.
    Merged,
    /// Four `i8`, in which the channels alternate.
    Bytes,
    /// Four `i16`, those of the first channel first.
    Halfwords,
}

/// The constants of a microkernel.
#[derive(Clone, Copy)]
pub struct GemmParams {
    /// The pairs along K.
    pub pair_count: usize,
    /// The format of the weights.
    pub format: WeightFormat,
    /// Without it, the outputs are the accumulators, as `[channel][pixel]` for whole pairs of channels.
    pub requantize: Option<FusedRequantize>,
    /// The bytes between requantized pixels, at most [`GemmParams::MAX_OUTPUT_STRIDE`]. With 0, a layer that
    /// requantizes has no full tile, and gets no code for one.
    pub output_stride: usize,
    /// Whether the last pair of channels lacks its second.
    pub has_odd_channels: bool,
}

impl GemmParams {
    /// The offset of a store has 12 bits.
    pub const MAX_OUTPUT_STRIDE: usize = 4094 / (TILE_PIXELS - 1);
}

/// The addresses of one tile, in the order in which the assembly loads them.
#[repr(C)]
pub(crate) struct GemmArguments {
    pub weights: *const i32,
    pub inputs: *const [i16; 2],
    pub output: *mut u8,
    /// The end of the first pixel's outputs, or of the accumulators of all existing channels.
    pub output_end: *mut u8,
    pub inputs_end: *const [i16; 2],
}

type GemmFunction = unsafe fn(&GemmArguments, &GemmParams);

/// The microkernel of one layer.
#[derive(Clone, Copy)]
pub struct GemmTile {
    params: GemmParams,
    /// For one pixel, and for a full tile.
    functions: [GemmFunction; 2],
}

/// Written as a call of [`GemmTile::specialize`].
#[cfg(feature = "to-rust")]
impl crate::to_rust::ToRust for GemmTile {
    fn write_rust(&self, writer: &mut crate::to_rust::RustWriter) {
        let GemmParams { pair_count, format, requantize, output_stride, has_odd_channels } =
            self.params;
        let FusedRequantize { has_sign_term, min, max } =
            requantize.unwrap_or(FusedRequantize { has_sign_term: false, min: 0, max: 0 });
        writer.write_specialization(
            concat!(module_path!(), "::GemmTile"),
            &[
                &pair_count,
                &(format as u8),
                &requantize.is_some(),
                &has_sign_term,
                &min,
                &max,
                &output_stride,
                &has_odd_channels,
            ],
        );
    }
}

impl_to_rust!(@debug [] GemmTile);

impl GemmTile {
    /// The portable microkernel.
    pub const fn new(params: GemmParams) -> Self {
        Self { params, functions: [multiply_portably::<1>, multiply_portably::<TILE_PIXELS>] }
    }

    /// The fastest microkernel for the [`GemmParams`] with these values.
    pub const fn specialize<
        const PAIRS: usize,
        const FORMAT: u8,
        const REQUANTIZES: bool,
        const SIGN_TERM: bool,
        const MIN: i32,
        const MAX: i32,
        const STRIDE: usize,
        const ODD: bool,
    >() -> Self {
        let requantize = FusedRequantize { has_sign_term: SIGN_TERM, min: MIN, max: MAX };
        let params = GemmParams {
            pair_count: PAIRS,
            format: [WeightFormat::Merged, WeightFormat::Bytes, WeightFormat::Halfwords]
                [FORMAT as usize],
            requantize: if REQUANTIZES { Some(requantize) } else { None },
            output_stride: STRIDE,
            has_odd_channels: ODD,
        };
        let mut functions: [GemmFunction; 2] =
            [multiply::<1, PAIRS, FORMAT, REQUANTIZES, SIGN_TERM, MIN, MAX, 0, ODD>; 2];
        if STRIDE > 0 || !REQUANTIZES {
            functions[1] = multiply::<
                TILE_PIXELS,
                PAIRS,
                FORMAT,
                REQUANTIZES,
                SIGN_TERM,
                MIN,
                MAX,
                STRIDE,
                ODD,
            >;
        }
        Self { params, functions }
    }

    /// The constants.
    pub fn params(&self) -> &GemmParams {
        &self.params
    }

    /// # Safety
    ///
    /// `arguments` must address aligned inputs and weights in the module's formats, and writable outputs.
    #[inline(always)]
    pub(crate) unsafe fn run<const PIXELS: usize>(&self, arguments: &GemmArguments) {
        // SAFETY: the function is that for `PIXELS` and these parameters.
        unsafe { self.functions[PIXELS / TILE_PIXELS](arguments, &self.params) }
    }
}

/// In the merged format, 16 multiply-accumulates take 12 instructions and 17 cycles for four pixels, and 14
/// instructions and 22 cycles for one. The code fits the 1 KiB that flash accelerators commonly cache.
///
/// # Safety
///
/// As for [`GemmTile::run`], with `params` that equal the constants.
#[inline(never)]
unsafe fn multiply<
    const PIXELS: usize,
    const PAIRS: usize,
    const FORMAT: u8,
    const REQUANTIZES: bool,
    const SIGN_TERM: bool,
    const MIN: i32,
    const MAX: i32,
    const STRIDE: usize,
    const ODD: bool,
>(
    arguments: &GemmArguments,
    params: &GemmParams,
) {
    // SAFETY: the assembly makes the same accesses as its twin, and restores r4 to r11 and lr.
    unsafe {
        return_dsp_assembly!(
            define_requantize!(),
            r"
            @ r0: inputs, r1: weights, r2-r5 and r6-r9: the accumulators of the two channels, of which one
            @ pixel has r5 and r9. The stack has the arguments from `inputs` on.
            .set .Lmerged, {format} == 0
            .set .Lhalfwords, {format} == 2
            .set .Lquads, ({pixels} == 1) && ({format} != 2)

            @ Widens the weights in `word` to lr for the first channel, and `word` for the second.
            .macro widen word
                sxtb16 lr, \word
                .if !.Lmerged
                    sxtb16 \word, \word, ror #8
                .endif
            .endm

            @ One pair along K. The arguments are the addends of the first three pixels.
            .macro multiply_pair a=r2, b=r3, c=r4, d=r6, e=r7, f=r8
                .if .Lhalfwords
                    ldrd lr, r12, [r1], #8
                .else
                    ldr r12, [r1], #4
                    widen r12
                .endif
                .if {pixels} == 1
                    ldr r11, [r0], #4
                .else
                    ldrd r10, r11, [r0], #8
                    smlad r2, r10, lr, \a
                    smlad r6, r10, r12, \d
                    smlad r3, r11, lr, \b
                    smlad r7, r11, r12, \e
                    ldrd r10, r11, [r0], #8
                    smlad r4, r10, lr, \c
                    smlad r8, r10, r12, \f
                .endif
                smlad r5, r11, lr, r5
                smlad r9, r11, r12, r9
            .endm

            .macro multiply_word input, word
                widen \word
                smlad r5, \input, lr, r5
                smlad r9, \input, \word, r9
            .endm

            @ The unit of unrolling: four pairs for one pixel, or else one pair.
            .macro multiply_unit
                .if .Lquads
                    ldm r0!, {{r2-r4, r6}}
                    ldm r1!, {{r7, r8, r10, r11}}
                    multiply_word r2, r7
                    multiply_word r3, r8
                    multiply_word r4, r10
                    multiply_word r6, r11
                .else
                    multiply_pair
                .endif
            .endm

            .macro shift_accumulators first, second
                .if .Lmerged
                    sub \second, \second, \first
                .else
                    lsl \second, \second, #8
                .endif
                lsl \first, \first, #8
            .endm

            .macro store_output value, offset
                .if {sign_term}
                    asr lr, \value, #31
                    add lr, r11, lr, lsl #7
                    requantize \value, r10, lr, r12
                .else
                    requantize \value, r10, r11, r12
                .endif
                strb \value, [r0, #\offset]
            .endm

            .macro store_channel channel, a, b, c, d
                .if {pixels} > 1
                    store_output \a, \channel
                    store_output \b, \channel+{stride}
                    store_output \c, \channel+2*{stride}
                .endif
                store_output \d, \channel+3*{stride}
            .endm

            push {{r4-r11, lr}}
            ldm r0, {{r1-r5}}
            push {{r2-r5}}
        2:
            ldr r0, [sp]
            ldrd r5, r9, [r1], #8
            .if .Lquads
                .set .Lunits, {pairs} / 4
                .rept {pairs} % 4
                    multiply_pair
                .endr
            .else
                .set .Lunits, {pairs} - 1
                multiply_pair r5, r5, r5, r9, r9, r9
            .endif
            .rept .Lunits % 8
                multiply_unit
            .endr
            .if .Lunits >= 8
        3:
                .rept 8
                    multiply_unit
                .endr
                .if .Lunits >= 16
                    ldr r10, [sp, #12]
                    cmp r0, r10
                    bne 3b
                .endif
            .endif

            ldr r0, [sp, #4]
            .if {requantizes}
                .if {pixels} > 1
                    shift_accumulators r2, r6
                    shift_accumulators r3, r7
                    shift_accumulators r4, r8
                .endif
                shift_accumulators r5, r9
                ldm r1!, {{r10-r12}}
                store_channel 0, r2, r3, r4, r5
                .if {odd}
                    ldr r10, [sp, #8]
                    sub r10, r10, r0
                    cmp r10, #1
                    beq 4f
                .endif
                ldrd r10, r11, [r1], #8
                lsr r12, r12, #8
                store_channel 1, r6, r7, r8, r9
                adds r0, #2
            .elseif {pixels} > 1
                stm r0!, {{r2-r9}}
            .else
                stm r0!, {{r5, r9}}
            .endif
            ldr r10, [sp, #8]
            str r0, [sp, #4]
            cmp r0, r10
            blo 2b
        4:
            add sp, #16
            pop {{r4-r11, lr}}

            .irp name, requantize, widen, multiply_pair, multiply_word, multiply_unit, shift_accumulators, store_output, store_channel
                .purgem \name
            .endr",
            pixels = const PIXELS, pairs = const PAIRS, format = const FORMAT,
            requantizes = const REQUANTIZES as u8, sign_term = const SIGN_TERM as u8,
            min = const MIN, max = const MAX, stride = const STRIDE, odd = const ODD as u8,
            inout("r0") arguments => _, out("r1") _, out("r2") _, out("r3") _, out("r12") _,
        );
        multiply_portably::<PIXELS>(arguments, params)
    }
}

/// # Safety
///
/// As for [`GemmTile::run`].
#[inline(never)]
unsafe fn multiply_portably<const PIXELS: usize>(arguments: &GemmArguments, params: &GemmParams) {
    let GemmArguments { mut weights, inputs, mut output, output_end, .. } = *arguments;
    // SAFETY: the weights are read in the order of the module's format, and stores end at `output_end`.
    unsafe {
        while output < output_end {
            let mut acc = [[*weights; PIXELS], [*weights.add(1); PIXELS]];
            weights = weights.add(2);
            for pair in 0..params.pair_count {
                let [a, b, c, d] = *weights.cast::<[i8; 4]>();
                let (factors, word_count) = match params.format {
                    WeightFormat::Merged => ([[a.into(), c.into()], *weights.cast()], 1),
                    WeightFormat::Bytes => ([[a.into(), c.into()], [b.into(), d.into()]], 1),
                    WeightFormat::Halfwords => (*weights.cast::<[[i16; 2]; 2]>(), 2),
                };
                weights = weights.add(word_count);
                unroll!(pixel < PIXELS, {
                    let x = *inputs.add(pair * PIXELS + pixel);
                    unroll!(channel < 2, {
                        let multiply =
                            |half: usize| i32::from(x[half]) * i32::from(factors[channel][half]);
                        acc[channel][pixel] =
                            acc[channel][pixel].wrapping_add(multiply(0) + multiply(1));
                    });
                });
            }
            let Some(requantize) = &params.requantize else {
                *output.cast() = acc;
                output = output.add(size_of_val(&acc));
                continue;
            };
            let [multiplier, offset, shifts, second_multiplier, second_offset] =
                *weights.cast::<[i32; 5]>();
            unroll!(pixel < PIXELS, {
                let (first, second) = (acc[0][pixel], acc[1][pixel]);
                let second = match params.format {
                    WeightFormat::Merged => second.wrapping_sub(first),
                    _ => second << FusedRequantize::INPUT_SHIFT,
                };
                let pixel = output.add(pixel * params.output_stride);
                *pixel = requantize
                    .apply(first << FusedRequantize::INPUT_SHIFT, [multiplier, offset, shifts]);
                if output.add(1) < output_end {
                    *pixel.add(1) =
                        requantize.apply(second, [second_multiplier, second_offset, shifts >> 8]);
                }
            });
            (weights, output) = (weights.add(5), output.wrapping_add(2));
        }
    }
}
