//! Startup and semihosting. On a real board, a crate such as `cortex-m-rt` has this job.

use core::arch::asm;

const WRITE_BYTE: usize = 0x03;
const EXIT: usize = 0x18;
const APPLICATION_EXIT: usize = 0x20026;
const RUN_TIME_ERROR: usize = 0x20023;

/// The handlers of reset, NMI and HardFault.
#[unsafe(link_section = ".vectors")]
#[used]
static VECTORS: [extern "C" fn() -> !; 3] = [handle_reset, handle_fault, handle_fault];

#[unsafe(no_mangle)]
extern "C" fn handle_reset() -> ! {
    if cfg!(target_abi = "eabihf") {
        const CPACR: *mut u32 = 0xe000_ed88 as *mut u32;
        // SAFETY: this enables the FPU, before `main` uses it.
        unsafe {
            CPACR.write_volatile(0xf << 20);
            asm!("dsb", "isb");
        }
    }
    crate::main();
    exit_emulator(APPLICATION_EXIT)
}

extern "C" fn handle_fault() -> ! {
    print_text("fault\n");
    exit_emulator(RUN_TIME_ERROR)
}

#[panic_handler]
fn handle_panic(_: &core::panic::PanicInfo<'_>) -> ! {
    print_text("panic\n");
    exit_emulator(RUN_TIME_ERROR)
}

fn call_semihosting(operation: usize, argument: usize) {
    // SAFETY: the emulator performs the operation, which changes only r0.
    unsafe { asm!("bkpt 0xab", inout("r0") operation => _, in("r1") argument) }
}

fn exit_emulator(reason: usize) -> ! {
    loop {
        call_semihosting(EXIT, reason);
    }
}

/// Writes `text` to the emulator's console.
pub fn print_text(text: &str) {
    for byte in text.as_bytes() {
        call_semihosting(WRITE_BYTE, core::ptr::from_ref(byte).expose_provenance());
    }
}
