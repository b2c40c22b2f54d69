//! Anonymous memory mappings.

#[cfg(unix)]
use super::guard::GUARD_BYTES;
use crate::error::{Error, ErrorKind};
use memmap2::MmapMut;
use std::ops::{Deref, DerefMut, Range};

const HUGE_PAGE_BYTES: usize = 2 << 20;

/// The size from which a buffer gets huge pages, which also prevent conflict misses in L2.
pub(crate) const MIN_HUGE_PAGE_BYTES: usize = 256 << 10;

/// Zeroed, page-aligned memory. A page takes no physical memory until it is accessed.
#[derive(Debug)]
pub(crate) struct MappedBuffer {
    map: MmapMut,
    range: Range<usize>,
}

impl MappedBuffer {
    pub fn zeroed(bytes: usize) -> Result<Self, Error> {
        let uses_huge_pages = bytes >= MIN_HUGE_PAGE_BYTES;
        let mapped = if uses_huge_pages {
            (bytes / HUGE_PAGE_BYTES + 2).saturating_mul(HUGE_PAGE_BYTES)
        } else {
            bytes
        };
        let map = MmapMut::map_anon(mapped).map_err(|_| ErrorKind::OutOfMemory { bytes })?;
        let start =
            if uses_huge_pages { map.as_ptr().addr().wrapping_neg() % HUGE_PAGE_BYTES } else { 0 };
        #[cfg(target_os = "linux")]
        if uses_huge_pages {
            // Only a hint: a kernel without huge pages refuses it.
            let _ = map.advise(memmap2::Advice::HugePage);
        }
        Ok(Self { map, range: start..start + bytes })
    }

    /// Makes the [`GUARD_BYTES`] at each of `offsets` inaccessible, or accessible again.
    #[cfg_attr(not(unix), expect(unused_variables))]
    pub fn set_guarded(&mut self, offsets: impl IntoIterator<Item = usize>, is_guarded: bool) {
        #[cfg(unix)]
        for offset in offsets {
            let page = self[offset..][..GUARD_BYTES].as_mut_ptr();
            let access =
                if is_guarded { libc::PROT_NONE } else { libc::PROT_READ | libc::PROT_WRITE };
            // SAFETY: the range lies in this mapping, and holds no buffer of the current plan.
            let status = unsafe { libc::mprotect(page.cast(), GUARD_BYTES, access) };
            assert_eq!(status, 0, "mprotect failed: {}", std::io::Error::last_os_error());
        }
    }
}

impl Deref for MappedBuffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.map[self.range.clone()]
    }
}

impl DerefMut for MappedBuffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.map[self.range.clone()]
    }
}
