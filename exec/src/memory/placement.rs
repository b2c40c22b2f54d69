//! Gives each buffer an offset, so that buffers that are live at once do not overlap.

use crate::collect::CollectVec;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use tosa_dialect::sort::{sort, sort_by_key};

/// With more interfering pairs than this for each buffer, building the interference graph costs too much.
const MAX_INTERFERENCES_PER_BUFFER: usize = 64;
/// The number of interfering pairs that the search for a better order may visit.
const SEARCH_BUDGET: usize = 2_000_000;
const MAX_ROUNDS: usize = 32;

/// A buffer's size, and the first and last step that need it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lifetime {
    pub bytes: usize,
    pub first: usize,
    pub last: usize,
}

#[derive(Debug)]
pub(super) struct Placement {
    pub offsets: Vec<usize>,
    pub bytes: usize,
}

/// Returns the peak of the live bytes, which is a lower bound on the size of any placement.
pub(super) fn compute_peak_bytes(lifetimes: &[Lifetime]) -> usize {
    compute_interference(lifetimes, &list_events(lifetimes)).0
}

/// Returns the peak of the live bytes, and the number of pairs of buffers that are live together.
fn compute_interference(lifetimes: &[Lifetime], events: &[Event]) -> (usize, usize) {
    let (mut bytes, mut peak, mut live, mut pairs) = (0, 0, 0, 0);
    for event in events {
        match *event {
            Event::Allocate(buffer) => {
                bytes += lifetimes[buffer].bytes;
                peak = peak.max(bytes);
                pairs += live;
                live += 1;
            }
            Event::Free(buffer) => {
                bytes -= lifetimes[buffer].bytes;
                live -= 1;
            }
        }
    }
    (peak, pairs)
}

/// Offsets are sums of sizes, so they share the sizes' alignment. No size may be zero.
pub(super) fn assign_offsets(lifetimes: &[Lifetime]) -> Placement {
    let events = list_events(lifetimes);
    let (peak, pairs) = compute_interference(lifetimes, &events);
    let offsets = if pairs <= SEARCH_BUDGET + MAX_INTERFERENCES_PER_BUFFER * lifetimes.len() {
        let rounds = (SEARCH_BUDGET / (pairs + 1)).clamp(2, MAX_ROUNDS);
        assign_largest_first(lifetimes, &build_interference_graph(&events), peak, rounds)
    } else {
        assign_in_time_order(lifetimes, &events)
    };
    Placement { bytes: compute_extent(lifetimes, &offsets), offsets }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Allocate(usize),
    Free(usize),
}

/// Returns the events in time order. A step's outputs are allocated before its inputs are freed.
fn list_events(lifetimes: &[Lifetime]) -> Vec<Event> {
    let ends = |(buffer, lifetime): (usize, &Lifetime)| {
        [(lifetime.first, Event::Allocate(buffer)), (lifetime.last, Event::Free(buffer))]
    };
    let mut events: Vec<_> = lifetimes.iter().enumerate().flat_map(ends).collect_vec();
    sort(&mut events);
    events.into_iter().map(|(_, event)| event).collect_vec()
}

fn compute_extent(lifetimes: &[Lifetime], offsets: &[usize]) -> usize {
    lifetimes
        .iter()
        .zip(offsets)
        .map(|(lifetime, offset)| offset + lifetime.bytes)
        .max()
        .unwrap_or(0)
}

/// Returns, for each buffer, those that are live together with it.
fn build_interference_graph(events: &[Event]) -> Vec<Vec<usize>> {
    let mut interferences = vec![Vec::new(); events.len() / 2];
    let mut live: Vec<usize> = Vec::new();
    for event in events {
        match *event {
            Event::Allocate(buffer) => {
                live.iter().for_each(|&other| interferences[other].push(buffer));
                interferences[buffer].extend(&live);
                live.push(buffer);
            }
            Event::Free(buffer) => live.retain(|&other| other != buffer),
        }
    }
    interferences
}

/// Places the large buffers first, and moves those that end above the peak up the order for the
/// next round. Each gets the lowest free offset, which reuses the memory that is in the cache.
fn assign_largest_first(
    lifetimes: &[Lifetime],
    interferences: &[Vec<usize>],
    peak: usize,
    rounds: usize,
) -> Vec<usize> {
    let mut priorities: Vec<usize> = lifetimes.iter().map(|lifetime| lifetime.bytes).collect_vec();
    let mut order: Vec<usize> = (0..lifetimes.len()).collect_vec();
    let mut best = (usize::MAX, Vec::new());
    for _ in 0..rounds {
        sort_by_key(&mut order, |&buffer| (Reverse(priorities[buffer]), lifetimes[buffer].first));
        let offsets = assign_first_fit(lifetimes, interferences, &order);
        for (buffer, priority) in priorities.iter_mut().enumerate() {
            if offsets[buffer] + lifetimes[buffer].bytes > peak {
                *priority = priority.saturating_add(*priority / 2);
            }
        }
        let bytes = compute_extent(lifetimes, &offsets);
        if bytes < best.0 {
            best = (bytes, offsets);
        }
        if bytes <= peak + peak / 32 {
            break;
        }
    }
    best.1
}

fn assign_first_fit(
    lifetimes: &[Lifetime],
    interferences: &[Vec<usize>],
    order: &[usize],
) -> Vec<usize> {
    let mut offsets: Vec<Option<usize>> = vec![None; lifetimes.len()];
    let mut occupied = Vec::new();
    for &buffer in order {
        let placed = |&other: &usize| Some((offsets[other]?, lifetimes[other].bytes));
        occupied.extend(interferences[buffer].iter().filter_map(placed));
        occupied.sort_unstable();
        let mut offset = 0;
        for (start, bytes) in occupied.drain(..) {
            if offset + lifetimes[buffer].bytes <= start {
                break;
            }
            offset = offset.max(start + bytes);
        }
        offsets[buffer] = Some(offset);
    }
    offsets.into_iter().flatten().collect_vec()
}

/// Allocates as `malloc` would, with a best-fit free list. With thousands of buffers live at
/// once, the fragmentation is small relative to their total size.
fn assign_in_time_order(lifetimes: &[Lifetime], events: &[Event]) -> Vec<usize> {
    let mut free_list = FreeList::default();
    free_list.insert(0, usize::MAX);
    let mut offsets = vec![0; lifetimes.len()];
    for event in events {
        match *event {
            Event::Allocate(buffer) => {
                offsets[buffer] = free_list.allocate(lifetimes[buffer].bytes)
            }
            Event::Free(buffer) => free_list.free(offsets[buffer], lifetimes[buffer].bytes),
        }
    }
    offsets
}

#[derive(Default)]
struct FreeList {
    ends: BTreeMap<usize, usize>,
    by_size: BTreeSet<(usize, usize)>,
}

impl FreeList {
    fn insert(&mut self, start: usize, end: usize) {
        if start < end {
            self.ends.insert(start, end);
            self.by_size.insert((end - start, start));
        }
    }

    fn remove(&mut self, start: usize) -> Option<usize> {
        let end = self.ends.remove(&start)?;
        self.by_size.remove(&(end - start, start));
        Some(end)
    }

    fn allocate(&mut self, bytes: usize) -> usize {
        let (size, start) =
            *self.by_size.range((bytes, 0)..).next().expect("the last free range is unbounded");
        self.remove(start);
        self.insert(start + bytes, start + size);
        start
    }

    fn free(&mut self, offset: usize, bytes: usize) {
        let end = self.remove(offset + bytes).unwrap_or(offset + bytes);
        let before = self.ends.range(..offset).next_back().filter(|&(_, &end)| end == offset);
        let start = before.map_or(offset, |(&start, _)| start);
        self.remove(start);
        self.insert(start, end);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn generate_lifetimes(seed: u64, count: usize, max_duration: usize) -> Vec<Lifetime> {
        let mut random = fastrand::Rng::with_seed(seed);
        let lifetime = |first| Lifetime {
            bytes: (64 * random.usize(1..4)) << random.usize(0..6),
            first,
            last: first + if random.bool() { 1 } else { random.usize(1..=max_duration) },
        };
        (0..count).map(lifetime).collect()
    }

    fn assert_compact_and_disjoint(lifetimes: &[Lifetime]) {
        let (Placement { offsets, bytes }, peak) =
            (assign_offsets(lifetimes), compute_peak_bytes(lifetimes));
        assert!(peak <= bytes && bytes * 5 <= peak * 6, "{bytes} bytes for a peak of {peak}");
        let mut live = BTreeMap::new();
        for event in list_events(lifetimes) {
            match event {
                Event::Allocate(buffer) => {
                    let (start, end) = (offsets[buffer], offsets[buffer] + lifetimes[buffer].bytes);
                    assert!(live.range(..end).next_back().is_none_or(|(_, &other)| other <= start));
                    live.insert(start, end);
                }
                Event::Free(buffer) => _ = live.remove(&offsets[buffer]),
            }
        }
    }

    #[test]
    fn short_lifetimes_are_packed_compactly() {
        for seed in 0..60 {
            assert_compact_and_disjoint(&generate_lifetimes(
                seed,
                2 + 3 * seed as usize,
                1 + seed as usize % 12,
            ));
        }
    }

    #[test]
    fn thousands_of_live_buffers_are_packed_compactly() {
        assert_compact_and_disjoint(&generate_lifetimes(1, 10_000, 5000));
    }
}
