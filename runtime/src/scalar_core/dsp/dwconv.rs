//! The 3x3 depthwise microkernel. It slides along one output row for one channel at a time, with that
//! channel's weights in registers, and so loads each input once.
//!
//! The weights of a channel are eight words. The first five are ten `i16`: the upper two taps of each column,
//! the first two taps of the bottom row, the shift, and the last tap. The others are the bias, the multiplier
//! and the offset. Taps and bias are shifted left by [`FusedRequantize::INPUT_SHIFT`].

#[allow(unused_imports, reason = "only assembly uses it")]
use crate::scalar_core::dsp::assembly::define_requantize;
use crate::scalar_core::dsp::assembly::return_dsp_assembly;
use crate::scalar_core::requantize::FusedRequantize;
use crate::simd::unroll;

/// The constants of a microkernel.
#[derive(Clone, Copy)]
pub struct DwconvRowParams {
    /// The input pixels of a row.
    pub input_width: usize,
    /// The output pixels of a row. The last window has at most one column of padding after the input.
    pub output_width: usize,
    /// The horizontal stride, 1 or 2.
    pub stride: usize,
    /// The columns of padding before the input, 0 or 1.
    pub pad_before: usize,
    /// The bytes between input pixels, at most [`DwconvRowParams::MAX_STEP`].
    pub input_step: usize,
    /// The bytes between output pixels, likewise.
    pub output_step: usize,
    /// The value of the padding.
    pub zero_point: i32,
    /// The epilogue.
    pub requantize: FusedRequantize,
}

impl DwconvRowParams {
    /// Two steps fit the 12-bit offset of a load.
    pub const MAX_STEP: usize = 2047;
}

/// The addresses of one row, in the order in which the assembly loads them.
#[repr(C)]
pub(crate) struct DwconvRowArguments {
    pub inputs: [*const u8; 3],
    pub output: *mut u8,
    pub weights: *const [i32; 8],
    pub weights_end: *const [i32; 8],
}

/// The microkernel of one layer.
#[derive(Clone, Copy)]
pub struct Dwconv3x3Row {
    params: DwconvRowParams,
    function: unsafe fn(&DwconvRowArguments, &DwconvRowParams),
}

/// Written as a call of [`Dwconv3x3Row::specialize`].
#[cfg(feature = "to-rust")]
impl crate::to_rust::ToRust for Dwconv3x3Row {
    fn write_rust(&self, writer: &mut crate::to_rust::RustWriter) {
        let DwconvRowParams {
            input_width,
            output_width,
            stride,
            pad_before,
            input_step,
            output_step,
            zero_point,
            requantize: FusedRequantize { has_sign_term, min, max },
        } = &self.params;
        writer.write_specialization(
            concat!(module_path!(), "::Dwconv3x3Row"),
            &[
                input_width,
                output_width,
                stride,
                pad_before,
                input_step,
                output_step,
                zero_point,
                has_sign_term,
                min,
                max,
            ],
        );
    }
}

impl_to_rust!(@debug [] Dwconv3x3Row);

impl Dwconv3x3Row {
    /// The portable microkernel.
    pub const fn new(params: DwconvRowParams) -> Self {
        Self { params, function: convolve_portably }
    }

    /// The fastest microkernel for the [`DwconvRowParams`] with these values.
    pub const fn specialize<
        const INPUTS: usize,
        const OUTPUTS: usize,
        const STRIDE: usize,
        const PAD: usize,
        const IN_STEP: usize,
        const OUT_STEP: usize,
        const ZERO: i32,
        const SIGN_TERM: bool,
        const MIN: i32,
        const MAX: i32,
    >() -> Self {
        let params = DwconvRowParams {
            input_width: INPUTS,
            output_width: OUTPUTS,
            stride: STRIDE,
            pad_before: PAD,
            input_step: IN_STEP,
            output_step: OUT_STEP,
            zero_point: ZERO,
            requantize: FusedRequantize { has_sign_term: SIGN_TERM, min: MIN, max: MAX },
        };
        let function =
            convolve::<INPUTS, OUTPUTS, STRIDE, PAD, IN_STEP, OUT_STEP, ZERO, SIGN_TERM, MIN, MAX>;
        Self { params, function }
    }

    /// The constants.
    pub fn params(&self) -> &DwconvRowParams {
        &self.params
    }

    /// # Safety
    ///
    /// `arguments` must address the aligned weights of one or more channels, and three readable input rows and
    /// a writable output row with as many. The output must overlap no input.
    #[inline(always)]
    pub(crate) unsafe fn run(&self, arguments: &DwconvRowArguments) {
        // SAFETY: the function is that for these parameters.
        unsafe { (self.function)(arguments, &self.params) }
    }
}

/// With stride 1, an output takes 16 instructions and 21 cycles.
///
/// # Safety
///
/// As for [`Dwconv3x3Row::run`], with `params` that equal the constants.
#[inline(never)]
unsafe fn convolve<
    const INPUTS: usize,
    const OUTPUTS: usize,
    const STRIDE: usize,
    const PAD: usize,
    const IN_STEP: usize,
    const OUT_STEP: usize,
    const ZERO: i32,
    const SIGN_TERM: bool,
    const MIN: i32,
    const MAX: i32,
>(
    arguments: &DwconvRowArguments,
    params: &DwconvRowParams,
) {
    // SAFETY: the assembly makes the same accesses as its twin, and restores r4 to r11 and lr.
    unsafe {
        return_dsp_assembly!(
            define_requantize!(),
            r"
            @ r0-r2: input rows, r3: output, r4-r8: weights, r9-r11: the sums of one, two and three columns.
            @ The stack has the bias, `weights`, the multiplier, the offset, `weights_end`, a loop counter,
            @ and r0-r3. The symbols track the position at assembly time.
            .set .Lcolumn, 0
            .set .Lremaining, {outputs}
            .set .Linput_offset, 0
            .set .Loutput_offset, 0
            .set .Lloops, ({outputs} - 1) / 6
            .set .Lmoves, (.Lloops > 1) || ({inputs} * {in_step} > 2047) || ({outputs} * {out_step} > 2047)

            .macro advance_pointers
                .irp row, r0, r1, r2
                    addw \row, \row, #.Linput_offset
                .endr
                addw r3, r3, #.Loutput_offset
                .set .Linput_offset, 0
                .set .Loutput_offset, 0
            .endm

            @ Adds the next column to the windows of which it is the last, the middle or the first.
            .macro add_column is_last, is_middle, is_first
                .if (.Linput_offset > 2047) || (.Loutput_offset > 2047)
                    advance_pointers
                .endif
                .if (.Lcolumn < {pad}) || (.Lcolumn >= {pad} + {inputs})
                    mov lr, #{zero}
                    pkhbt r12, lr, lr, lsl #16
                .else
                    ldrsb r12, [r0, #.Linput_offset]
                    ldrsb r11, [r1, #.Linput_offset]
                    ldrsb lr, [r2, #.Linput_offset]
                    pkhbt r12, r12, r11, lsl #16
                    .set .Linput_offset, .Linput_offset + {in_step}
                .endif
                .set .Lcolumn, .Lcolumn + 1
                .if \is_last
                    smlad r11, r12, r6, r10
                    smlabt r11, lr, r8, r11
                .endif
                .if \is_middle
                    smlad r10, r12, r5, r9
                    smlabt r10, lr, r7, r10
                .endif
                .if \is_first
                    .if .Lcolumn > 1
                        ldr r9, [sp]
                    .endif
                    smlad r9, r12, r4, r9
                    smlabb r9, lr, r7, r9
                .endif
            .endm

            .macro compute_output
                .set .Lremaining, .Lremaining - 1
                .if {stride} == 1
                    add_column 1, (.Lremaining>0), (.Lremaining>1)
                .else
                    add_column 0, 1, 0
                    add_column 1, 0, (.Lremaining>0)
                .endif
                ldrd r12, lr, [sp, #8]
                .if {sign_term}
                    cmp r11, #0
                    it lt
                    sublt lr, lr, #128
                .endif
                requantize r11, r12, lr, r8
                strb r11, [r3, #.Loutput_offset]
                .set .Loutput_offset, .Loutput_offset + {out_step}
            .endm

            push {{r4-r11, lr}}
            sub sp, #40
            ldm r0, {{r0-r3, r11, r12}}
            str r12, [sp, #16]
        2:
            ldm r11!, {{r4-r9, r12, lr}}
            stm sp, {{r9, r11, r12, lr}}
            .if .Lmoves
                strd r0, r1, [sp, #24]
                strd r2, r3, [sp, #32]
            .endif
            add_column 0, 0, 1
            .if {stride} == 1
                add_column 0, 1, ({outputs}>1)
            .endif
            .if .Lloops > 1
                advance_pointers
                movw r12, #.Lloops
        3:
                str r12, [sp, #20]
                .rept 6
                    compute_output
                .endr
                advance_pointers
                ldr r12, [sp, #20]
                subs r12, r12, #1
                bne 3b
                .set .Lremaining, .Lremaining - 6 * (.Lloops - 1)
                .set .Lcolumn, .Lcolumn + 6 * {stride} * (.Lloops - 1)
            .endif
            .rept .Lremaining
                compute_output
            .endr
            .if .Lmoves
                ldrd r0, r1, [sp, #24]
                ldrd r2, r3, [sp, #32]
            .endif
            .irp pointer, r0, r1, r2, r3
                adds \pointer, #1
            .endr
            ldr r11, [sp, #4]
            ldr r12, [sp, #16]
            cmp r11, r12
            bne 2b
            add sp, #40
            pop {{r4-r11, lr}}

            .irp name, requantize, advance_pointers, add_column, compute_output
                .purgem \name
            .endr",
            inputs = const INPUTS, outputs = const OUTPUTS, stride = const STRIDE, pad = const PAD,
            in_step = const IN_STEP, out_step = const OUT_STEP, zero = const ZERO,
            sign_term = const SIGN_TERM as u8, min = const MIN, max = const MAX,
            inout("r0") arguments => _, out("r1") _, out("r2") _, out("r3") _, out("r12") _,
        );
        convolve_portably(arguments, params)
    }
}

/// # Safety
///
/// As for [`Dwconv3x3Row::run`].
#[inline(never)]
unsafe fn convolve_portably(arguments: &DwconvRowArguments, params: &DwconvRowParams) {
    let DwconvRowArguments { inputs, output, weights, weights_end } = *arguments;
    // SAFETY: each access is at an existing channel of a column inside its row.
    unsafe {
        for channel in 0..weights_end.offset_from_unsigned(weights) {
            let [.., bias, multiplier, offset] = *weights.add(channel);
            let [a, d, b, e, c, f, g, h, shift, i] = *weights.add(channel).cast::<[i16; 10]>();
            for column in 0..params.output_width {
                let mut sum = bias;
                unroll!(x < 3, {
                    let index = (column * params.stride + x).wrapping_sub(params.pad_before);
                    unroll!(y < 3, {
                        let value = match index < params.input_width {
                            true => {
                                (*inputs[y].add(index * params.input_step + channel) as i8).into()
                            }
                            false => params.zero_point,
                        };
                        sum = sum.wrapping_add(
                            value * i32::from([[a, b, c], [d, e, f], [g, h, i]][y][x]),
                        );
                    });
                });
                *output.add(column * params.output_step + channel) =
                    params.requantize.apply(sum, [multiplier, offset, shift.into()]);
            }
        }
    }
}
