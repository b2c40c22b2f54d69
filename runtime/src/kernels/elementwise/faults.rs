//! Selects the one runtime error that a fused step reports: that of its earliest failing op, in the
//! lowest task. The choice therefore does not depend on the number of threads.

use crate::types::{FaultDetail, KernelFault};
use core::cell::Cell;

/// The error of one task.
#[derive(Default)]
pub(crate) struct TaskFaults {
    /// The number of check instructions that have run on the current block.
    check_count: Cell<usize>,
    first: Cell<Option<KernelFault>>,
}

impl TaskFaults {
    #[inline(always)]
    pub fn begin_block(&self) {
        self.check_count.set(0);
    }

    /// Returns the [`KernelFault::op_index`] of the check instruction that is starting.
    #[inline(always)]
    pub fn begin_check(&self) -> usize {
        self.check_count.replace(self.check_count.get() + 1)
    }

    #[cold]
    pub fn report(&self, op_index: usize, detail: FaultDetail) {
        if self.first.get().is_none_or(|first| op_index < first.op_index) {
            self.first.set(Some(KernelFault { detail, op_index }));
        }
    }

    #[inline(always)]
    pub fn first(&self) -> Option<KernelFault> {
        self.first.get()
    }
}

/// The error of a step, which its tasks share.
#[derive(Default)]
pub(crate) struct StepFaults {
    #[cfg(target_has_atomic = "8")]
    is_locked: core::sync::atomic::AtomicBool,
    first: Cell<Option<KernelFault>>,
    first_task: Cell<usize>,
}

impl StepFaults {
    /// False on CPUs that have no atomic swap to build a lock from, such as Cortex-M0.
    pub const IS_THREAD_SAFE: bool = cfg!(target_has_atomic = "8");

    /// # Safety
    ///
    /// Unless [`Self::IS_THREAD_SAFE`], calls must not be concurrent.
    #[cold]
    pub unsafe fn report(&self, task: usize, fault: KernelFault) {
        #[cfg(target_has_atomic = "8")]
        while self.is_locked.swap(true, core::sync::atomic::Ordering::Acquire) {
            core::hint::spin_loop();
        }
        let key = (fault.op_index, task);
        if self.first.get().is_none_or(|first| key < (first.op_index, self.first_task.get())) {
            self.first.set(Some(fault));
            self.first_task.set(task);
        }
        #[cfg(target_has_atomic = "8")]
        self.is_locked.store(false, core::sync::atomic::Ordering::Release);
    }

    #[inline(always)]
    pub fn into_result(self) -> Result<(), KernelFault> {
        self.first.get().map_or(Ok(()), Err)
    }
}
