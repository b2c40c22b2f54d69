//! Loops that stay loops. For a Cortex-M the optimizer unrolls every small loop four times, which costs
//! more flash than it saves time in all but the innermost kernels.

use core::ops::Range;

/// Calls `body` for each of `indices`, from one copy of its code.
#[inline(always)]
pub(crate) fn for_each_rolled(indices: Range<usize>, mut body: impl FnMut(usize)) {
    for index in indices {
        // SAFETY: the assembly is empty. The optimizer takes it for a call, and unrolls no loop around one.
        #[cfg(all(target_arch = "arm", target_os = "none"))]
        unsafe {
            core::arch::asm!("", options(nomem, nostack, preserves_flags));
        }
        body(index);
    }
}
