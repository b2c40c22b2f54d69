//! Removes temporary files when a signal terminates the program.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static IS_ALLOWED: AtomicBool = AtomicBool::new(false);

/// Enables [`install_signal_cleanup`]. Only a program's `main` calls this: passes that write files also run in
/// other processes, such as a Python interpreter, whose signal handlers must stay unchanged.
pub fn allow_signal_cleanup() {
    IS_ALLOWED.store(true, Relaxed);
}

/// Makes SIGINT, SIGTERM and SIGHUP remove the temporary files before they terminate the process.
/// A signal that is inherited as ignored, as under `nohup`, stays ignored.
#[cfg(unix)]
pub fn install_signal_cleanup() {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    use signal_hook::iterator::Signals;
    use signal_hook::low_level::emulate_default_handler;

    if !IS_ALLOWED.load(Relaxed) {
        return;
    }
    static INSTALLED: std::sync::Once = std::sync::Once::new();
    INSTALLED.call_once(|| {
        let Ok(mut signals) = Signals::new([0; 0]) else { return };
        let handle = signals.handle();
        let wait_for_signal = move || {
            for signal in signals.forever() {
                _ = tosa_emit::temporary::clean_up_and(|| emulate_default_handler(signal));
            }
        };
        // Without the thread, the signals keep their default action.
        if std::thread::Builder::new().name("tosa-signals".into()).spawn(wait_for_signal).is_ok() {
            for signal in [SIGHUP, SIGINT, SIGTERM].into_iter().filter(|&s| !is_ignored(s)) {
                _ = handle.add_signal(signal);
            }
        }
    });
}

/// Does nothing on this platform.
#[cfg(not(unix))]
pub fn install_signal_cleanup() {}

#[cfg(unix)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: `sigaction` is a C struct for which zero bytes are valid. With a null new action, the
    // call only writes the current one to it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
