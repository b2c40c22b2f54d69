//! Detects the int8 extensions of an AArch64 CPU.
//!
//! Only the operating system can read the feature registers. These queries go to its C library, which
//! every hosted program links, so they need no `std`.

/// Each field covers all the target features that its vector type enables.
pub struct ArmFeatures {
    pub dotprod: bool,
    pub i8mm: bool,
    /// Whether `usmmla` has twice the throughput of `sdot`, as in Arm's own cores. In Apple's and
    /// Qualcomm's it has at most the same.
    pub has_fast_i8mm: bool,
}

impl ArmFeatures {
    pub fn read() -> Self {
        let reported = query_system();
        let dotprod = cfg!(target_feature = "dotprod") || reported.dotprod;
        let i8mm = dotprod && (cfg!(target_feature = "i8mm") || reported.i8mm);
        Self { dotprod, i8mm, ..reported }
    }
}

#[cfg(any(target_os = "android", all(target_os = "linux", not(target_env = ""))))]
fn query_system() -> ArmFeatures {
    const AT_HWCAP: u64 = 16;
    const AT_HWCAP2: u64 = 26;
    const HWCAP_CPUID: u64 = 1 << 11;
    const HWCAP_ASIMDDP: u64 = 1 << 20;
    const HWCAP2_I8MM: u64 = 1 << 13;
    const IMPLEMENTER_QUALCOMM: u8 = b'Q';
    const IMPLEMENTER_APPLE: u8 = b'a';
    unsafe extern "C" {
        safe fn getauxval(key: u64) -> u64;
    }

    let (hwcap, i8mm) = (getauxval(AT_HWCAP), getauxval(AT_HWCAP2) & HWCAP2_I8MM != 0);
    let mut midr = 0_u64;
    if i8mm && hwcap & HWCAP_CPUID != 0 {
        // SAFETY: with `HWCAP_CPUID`, the kernel emulates this read.
        unsafe {
            core::arch::asm!("mrs {}, midr_el1", out(reg) midr, options(nomem, nostack, preserves_flags))
        };
    }
    let has_fast_i8mm = !matches!((midr >> 24) as u8, IMPLEMENTER_QUALCOMM | IMPLEMENTER_APPLE);
    ArmFeatures { dotprod: hwcap & HWCAP_ASIMDDP != 0, i8mm, has_fast_i8mm }
}

#[cfg(target_vendor = "apple")]
fn query_system() -> ArmFeatures {
    unsafe extern "C" {
        fn sysctlbyname(
            name: *const core::ffi::c_char,
            value: *mut core::ffi::c_void,
            value_bytes: *mut usize,
            new_value: *mut core::ffi::c_void,
            new_value_bytes: usize,
        ) -> i32;
    }

    let is_enabled = |name: &str| {
        let (mut value, mut value_bytes, null) = (0_i32, size_of::<i32>(), core::ptr::null_mut());
        // SAFETY: `name` ends with NUL, and `value` has `value_bytes` bytes.
        let status = unsafe {
            sysctlbyname(name.as_ptr().cast(), (&raw mut value).cast(), &mut value_bytes, null, 0)
        };
        status == 0 && value != 0
    };
    ArmFeatures {
        dotprod: is_enabled("hw.optional.arm.FEAT_DotProd\0"),
        i8mm: is_enabled("hw.optional.arm.FEAT_I8MM\0"),
        has_fast_i8mm: false,
    }
}

#[cfg(windows)]
fn query_system() -> ArmFeatures {
    const PF_ARM_V82_DP_INSTRUCTIONS_AVAILABLE: u32 = 43;
    const PF_ARM_V82_I8MM_INSTRUCTIONS_AVAILABLE: u32 = 66;
    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn IsProcessorFeaturePresent(feature: u32) -> i32;
    }

    ArmFeatures {
        dotprod: IsProcessorFeaturePresent(PF_ARM_V82_DP_INSTRUCTIONS_AVAILABLE) != 0,
        i8mm: IsProcessorFeaturePresent(PF_ARM_V82_I8MM_INSTRUCTIONS_AVAILABLE) != 0,
        // Most such machines have Qualcomm's cores.
        has_fast_i8mm: false,
    }
}

#[cfg(not(any(
    target_os = "android",
    all(target_os = "linux", not(target_env = "")),
    target_vendor = "apple",
    windows
)))]
fn query_system() -> ArmFeatures {
    ArmFeatures { dotprod: false, i8mm: false, has_fast_i8mm: true }
}
