//! Backs the start of the heap with huge pages. Page faults otherwise take up to a fifth of a short run.

/// Makes the next `byte_count` bytes of allocations use huge pages, where Linux and glibc allow it. No memory
/// is committed before it is used. `byte_count` must be from 8 to 60 MiB.
pub fn reserve_heap(byte_count: usize) {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        const HUGE_PAGE_BYTES: usize = 2 << 20;
        let allocate = |byte_count| {
            let mut block = Vec::<u8>::new();
            block.try_reserve_exact(byte_count).ok().map(|()| std::hint::black_box(block))
        };
        // Once glibc has unmapped a block, it serves smaller ones from the heap, and keeps twice that size
        // of free heap. Two such blocks therefore extend the heap, which stays extended.
        let block_bytes = byte_count / 2;
        drop(allocate(block_bytes + (1 << 20)));
        let (Some(mut first), Some(second)) = (allocate(block_bytes), allocate(block_bytes)) else {
            return;
        };
        let padding = first.as_ptr().addr().wrapping_neg() % HUGE_PAGE_BYTES;
        let start = first.as_mut_ptr().wrapping_add(padding);
        // SAFETY: this advice changes no content or access right, and fails for unmapped addresses.
        unsafe { libc::madvise(start.cast(), byte_count - padding, libc::MADV_HUGEPAGE) };
        drop(second);
        // The bytes before the first huge page stay allocated, and are never touched.
        first.shrink_to(padding);
        std::mem::forget(first);
    }
    #[cfg(not(all(target_os = "linux", target_env = "gnu")))]
    let _ = byte_count;
}
