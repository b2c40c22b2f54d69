//! Lays out the arena: first the variables, and then the other buffers and the scratch memory by their live
//! ranges.

use super::liveness::{Allocation, Liveness, analyze_liveness};
use super::placement::{Lifetime, assign_offsets, compute_peak_bytes};
use crate::collect::CollectVec;
use crate::lir::function::{Function, MemoryPlan, Storage};
use crate::storage::guard::{GuardPages, GuardedLayout};
use tosa_runtime::step::ALIGNMENT;

/// `scratch_sizes` has the scratch bytes of each step. Returns `None` if the sum of all sizes exceeds
/// `isize::MAX`. With `guard_pages`, only in-place outputs reuse memory.
pub(crate) fn plan_memory(
    function: &Function,
    scratch_sizes: &[usize],
    guard_pages: Option<GuardPages>,
) -> Option<MemoryPlan> {
    let Liveness { buffers, scratch, owners } = analyze_liveness(function, scratch_sizes);
    let allocations = [buffers, scratch].concat();
    let align =
        |allocation: &Allocation| allocation.byte_count.max(1).checked_next_multiple_of(ALIGNMENT);
    let sizes: Vec<_> = allocations.iter().map(align).collect::<Option<_>>()?;
    sizes.iter().try_fold(0_isize, |sum, &size| sum.checked_add_unsigned(size))?;

    let variables = (0..owners.len())
        .filter(|&index| function.buffers[index].storage == Storage::Variable)
        .collect_vec();
    let make_lifetime = |(index, allocation): (usize, &Allocation)| {
        let (first, last) = allocation.live_range.clone()?.into_inner();
        Some((index, Lifetime { bytes: sizes[index], first, last }))
    };
    let (temporaries, lifetimes): (Vec<_>, Vec<_>) =
        allocations.iter().enumerate().filter_map(make_lifetime).unzip();
    let mut offsets = vec![None; allocations.len()];
    let (mut state_bytes, mut guard_offsets) = (0, Vec::new());
    let arena_bytes = if let Some(side) = guard_pages {
        let mut layout = GuardedLayout::new(side);
        // Without what liveness adds for over-reads, which the guard pages are there to check.
        let get_size = |index: usize| {
            function
                .buffers
                .get(index)
                .map_or_else(|| scratch_sizes[index - owners.len()], |buffer| buffer.byte_count)
        };
        variables.iter().for_each(|&index| offsets[index] = Some(layout.append(get_size(index))));
        state_bytes = layout.bytes();
        temporaries.iter().for_each(|&index| offsets[index] = Some(layout.append(get_size(index))));
        let arena_bytes = layout.bytes();
        guard_offsets = layout.guard_offsets;
        arena_bytes
    } else {
        for &index in &variables {
            offsets[index] = Some(state_bytes);
            state_bytes += sizes[index];
        }
        let placement = assign_offsets(&lifetimes);
        temporaries
            .iter()
            .zip(placement.offsets)
            .for_each(|(&index, offset)| offsets[index] = Some(state_bytes + offset));
        state_bytes + placement.bytes
    };

    let tensor_count = temporaries.partition_point(|&index| index < owners.len());
    let get_scratch_range = |(step, size): (usize, &usize)| {
        let offset = offsets.get(owners.len() + step).copied().flatten().unwrap_or(0);
        offset..offset + size
    };
    Some(MemoryPlan {
        offsets: owners.iter().map(|&owner| offsets[owner]).collect_vec(),
        scratch_ranges: scratch_sizes.iter().enumerate().map(get_scratch_range).collect_vec(),
        arena_bytes,
        peak_live_bytes: state_bytes + compute_peak_bytes(&lifetimes[..tensor_count]),
        state_bytes,
        guard_offsets,
    })
}
