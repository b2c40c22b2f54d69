//! Detects which vector instructions an x86-64 CPU and its operating system support.

use core::arch::x86_64::{__cpuid, __cpuid_count, _xgetbv};

/// Each field covers all the target features that its vector type enables.
#[derive(Default)]
pub struct Features {
    pub avx2: bool,
    pub avx2_vnni: bool,
    pub avx512: bool,
    pub avx512_vnni: bool,
}

impl Features {
    pub fn read() -> Self {
        let has_bits =
            |register: u32, bits: &[u32]| bits.iter().all(|bit| register >> bit & 1 == 1);
        // FMA, POPCNT, XSAVE, OSXSAVE, AVX and F16C.
        if __cpuid(0).eax < 7 || !has_bits(__cpuid(1).ecx, &[12, 23, 26, 27, 28, 29]) {
            return Self::default();
        }
        // SAFETY: OSXSAVE is set, so `xgetbv` is enabled.
        let xcr0 = unsafe { _xgetbv(0) } as u32;
        let extended = __cpuid_count(7, 0);
        // BMI1 and AVX2, and the OS saves the YMM state.
        let avx2 = has_bits(xcr0, &[1, 2]) && has_bits(extended.ebx, &[3, 5]);
        // F, DQ, BW and VL, and the OS saves the opmask and ZMM state.
        let avx512 =
            avx2 && has_bits(xcr0, &[5, 6, 7]) && has_bits(extended.ebx, &[16, 17, 30, 31]);
        Self {
            avx2,
            avx2_vnni: avx2 && extended.eax >= 1 && has_bits(__cpuid_count(7, 1).eax, &[4]),
            avx512,
            avx512_vnni: avx512 && has_bits(extended.ecx, &[11]),
        }
    }
}
