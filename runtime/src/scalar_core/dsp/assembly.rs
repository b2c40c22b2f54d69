//! Runs assembly on the cores that have the DSP extension.
//!
//! Stable Rust has no `cfg` for the extension. The M profile is recognized as bare-metal Arm with 32-bit
//! but no 64-bit atomics, which also excludes the Cortex-M0.

/// Returns true if the core has the DSP extension. A core with an FPU is taken to have it.
#[cfg(all(
    target_arch = "arm",
    target_os = "none",
    target_has_atomic = "32",
    not(target_has_atomic = "64")
))]
#[inline(always)]
pub(crate) fn has_dsp_extension() -> bool {
    const ID_ISAR3: *const u32 = 0xe000_ed6c as *const u32;
    if cfg!(target_abi = "eabihf") {
        return true;
    }
    let control: u32;
    // SAFETY: all code may read CONTROL, and privileged code may read ID_ISAR3.
    unsafe {
        core::arch::asm!("mrs {}, control", out(reg) control, options(nomem, nostack, preserves_flags));
        control & 1 == 0 && ID_ISAR3.read_volatile() >> 4 & 15 == 3
    }
}

/// If the core has the DSP extension, runs assembly with these operands, and returns from the calling
/// function. The assembly must preserve the registers that it does not declare.
#[cfg(all(
    target_arch = "arm",
    target_os = "none",
    target_has_atomic = "32",
    not(target_has_atomic = "64")
))]
macro_rules! return_dsp_assembly {
    ($($arguments:tt)+) => {
        if crate::scalar_core::dsp::assembly::has_dsp_extension() {
            return core::arch::asm!(".arch armv7e-m", $($arguments)+);
        }
    };
}

#[cfg(not(all(
    target_arch = "arm",
    target_os = "none",
    target_has_atomic = "32",
    not(target_has_atomic = "64")
)))]
macro_rules! return_dsp_assembly {
    ($($arguments:tt)+) => {};
}
pub(crate) use return_dsp_assembly;

/// Defines the assembler macro `requantize`, the counterpart of `FusedRequantize::apply` without the sign
/// term. It needs the operands `min` and `max`.
#[allow(unused_macros, reason = "only assembly uses it")]
macro_rules! define_requantize {
    () => {
        r"
        .macro requantize value, multiplier, offset, shift
            smmla \value, \value, \multiplier, \offset
            asr \value, \value, \shift
            ssat \value, #8, \value
            .if {min} > -128
                cmp \value, #{min}
                it lt
                movlt \value, #{min}
            .endif
            .if {max} < 127
                cmp \value, #{max}
                it gt
                movgt \value, #{max}
            .endif
        .endm"
    };
}
#[allow(unused_imports, reason = "only assembly uses it")]
pub(crate) use define_requantize;
