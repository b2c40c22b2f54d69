//! The cache sizes of this machine.

use std::sync::LazyLock;

/// The sizes in bytes of one core's L1 data cache and L2 cache, if the machine reports them.
pub(super) static HOST_CACHES: LazyLock<Option<[usize; 2]>> =
    LazyLock::new(|| Some([read_cache_bytes(1)?, read_cache_bytes(2)?]));

/// Reads the deterministic cache parameters: leaf 4 on Intel, and leaf 0x8000001D on AMD.
#[cfg(target_arch = "x86_64")]
fn read_cache_bytes(level: u32) -> Option<usize> {
    use std::arch::x86_64::{__cpuid, __cpuid_count};
    const INSTRUCTION_CACHE: u32 = 2;

    let leaves = [0x8000_001d, 4].into_iter().filter(|&leaf| __cpuid(leaf & 1 << 31).eax >= leaf);
    let mut caches = leaves.flat_map(|leaf| {
        (0..8).map(move |index| __cpuid_count(leaf, index)).take_while(|cache| cache.eax & 31 != 0)
    });
    let cache =
        caches.find(|cache| cache.eax >> 5 & 7 == level && cache.eax & 31 != INSTRUCTION_CACHE)?;
    // The ways, partitions, line size and sets, each minus one.
    let factors = [cache.ebx >> 22, cache.ebx >> 12 & 0x3ff, cache.ebx & 0xfff, cache.ecx];
    factors.into_iter().try_fold(1_usize, |bytes, factor| bytes.checked_mul(factor as usize + 1))
}

/// Reads Linux's description of the first core.
#[cfg(not(target_arch = "x86_64"))]
fn read_cache_bytes(level: u32) -> Option<usize> {
    (0..4).find_map(|index| {
        let read = |name| {
            std::fs::read_to_string(format!(
                "/sys/devices/system/cpu/cpu0/cache/index{index}/{name}"
            ))
            .ok()
        };
        let is_match =
            read("level")?.trim().parse() == Ok(level) && read("type")? != "Instruction\n";
        let kibibytes: usize = read("size")?.trim().strip_suffix('K')?.parse().ok()?;
        is_match.then_some(kibibytes << 10)
    })
}
