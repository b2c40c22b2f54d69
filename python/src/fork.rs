//! Delays `fork` while another thread may hold a lock of the library, which the child could never acquire.

use pyo3::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering};

static GUARD_COUNT: AtomicUsize = AtomicUsize::new(0);

/// `fork` waits until no guard exists. Parsing and planning need one; an inference takes no shared lock.
///
/// The forking thread holds the GIL. So no guard is created while it waits, and a thread must drop its guard
/// before it acquires the GIL.
pub struct ForkGuard(());

impl ForkGuard {
    pub fn new(_: Python<'_>) -> Self {
        GUARD_COUNT.fetch_add(1, Ordering::Relaxed);
        Self(())
    }
}

impl Drop for ForkGuard {
    fn drop(&mut self) {
        GUARD_COUNT.fetch_sub(1, Ordering::Release);
    }
}

/// Runs `body` without the GIL and with a [`ForkGuard`]. It may acquire the GIL only through [`attach_unguarded`].
pub fn detach_guarded<T: Send>(py: Python<'_>, body: impl FnOnce() -> T + Send) -> T {
    let guard = ForkGuard::new(py);
    py.detach(move || {
        let _guard = guard;
        body()
    })
}

/// Runs `body` with the GIL and without this thread's guard, from within [`detach_guarded`].
pub fn attach_unguarded<T>(body: impl FnOnce(Python<'_>) -> T) -> T {
    drop(ForkGuard(()));
    Python::attach(|py| {
        let result = body(py);
        std::mem::forget(ForkGuard::new(py));
        result
    })
}

pub fn install_handler() {
    #[cfg(unix)]
    {
        extern "C" fn wait_for_guards() {
            while GUARD_COUNT.load(Ordering::Acquire) > 0 {
                std::thread::sleep(std::time::Duration::from_micros(100));
            }
        }
        // SAFETY: the handler stays valid, because Python never unloads an extension module.
        unsafe { libc::pthread_atfork(Some(wait_for_guards), None, None) };
    }
}
