//! Checks of conditions that planning, or the constructor of a model, has established.

/// Stops the program, because the invariant in `message` does not hold.
///
/// An optimized build for a microcontroller executes an undefined instruction, so that firmware links no
/// panic and no formatting code. All other builds panic.
#[cold]
#[allow(unreachable_code, unused_variables, reason = "only some targets panic")]
pub(crate) fn fail_invariant(message: &'static str) -> ! {
    // SAFETY: the instruction raises a fault, and execution does not continue after it.
    #[cfg(all(target_os = "none", target_arch = "arm", not(debug_assertions)))]
    unsafe {
        core::arch::asm!("udf #0", options(noreturn, nomem, nostack));
    }
    // SAFETY: the instruction raises a fault, and execution does not continue after it.
    #[cfg(all(target_os = "none", target_arch = "riscv32", not(debug_assertions)))]
    unsafe {
        core::arch::asm!("unimp", options(noreturn, nomem, nostack));
    }
    panic!("{}", message)
}
