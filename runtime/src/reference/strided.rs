//! The strided copy that implements all data layout ops.

use crate::types::{MAX_RANK, ViewMut};

/// The side of a square tile, whose source and destination both stay in the cache.
const TILE_SIZE: usize = 16;

/// A byte offset or a byte stride in each of the two tensors.
#[derive(Clone, Copy, PartialEq)]
struct Offsets {
    source: isize,
    destination: isize,
}

impl Offsets {
    const ZERO: Self = Self { source: 0, destination: 0 };

    #[inline(always)]
    fn advance(self, count: usize, stride: Self) -> Self {
        Self {
            source: self.source + count as isize * stride.source,
            destination: self.destination + count as isize * stride.destination,
        }
    }
}

#[derive(Clone, Copy)]
struct Loop {
    count: usize,
    stride: Offsets,
}

const UNIT_LOOP: Loop = Loop { count: 1, stride: Offsets::ZERO };

/// A loop nest around a copy of `chunk_bytes` contiguous bytes.
pub(crate) struct CopyLoopNest {
    /// The innermost first.
    loops: [Loop; 2 * MAX_RANK],
    depth: usize,
    chunk_bytes: usize,
}

impl CopyLoopNest {
    /// Copies one element of `element_size` bytes.
    pub fn new(element_size: usize) -> Self {
        Self { loops: [UNIT_LOOP; 2 * MAX_RANK], depth: 0, chunk_bytes: element_size }
    }

    /// Wraps the nest in a loop of `count` iterations, which is merged with the next if contiguous.
    pub fn add_outer_loop(
        &mut self,
        count: usize,
        source_stride: isize,
        destination_stride: isize,
    ) {
        let stride = Offsets { source: source_stride, destination: destination_stride };
        let is_contiguous_with =
            |inner: Loop| Offsets::ZERO.advance(inner.count, inner.stride) == stride;
        let chunk = Loop { count: self.chunk_bytes, stride: Offsets { source: 1, destination: 1 } };
        match self.depth.checked_sub(1) {
            _ if count == 1 => {}
            None if is_contiguous_with(chunk) => self.chunk_bytes *= count,
            Some(last) if is_contiguous_with(self.loops[last]) => self.loops[last].count *= count,
            _ => {
                self.loops[self.depth] = Loop { count, stride };
                self.depth += 1;
            }
        }
    }

    /// Runs the loops from these byte offsets.
    pub fn run(
        mut self,
        source: &[u8],
        source_offset: usize,
        destination: &mut [u8],
        destination_offset: usize,
    ) {
        if source.is_empty() || destination.is_empty() {
            return;
        }
        // The two innermost loops become those with the smallest destination and source strides.
        let loops = &mut self.loops[..self.depth.max(2)];
        let min_stride_loop =
            (1..loops.len()).min_by_key(|&index| loops[index].stride.source.unsigned_abs());
        if let Some(index) = min_stride_loop.filter(|&index| loops[index].stride.source != 0) {
            loops[1..=index].rotate_right(1);
        }
        if loops[0].count < 8 && loops[0].count < loops[1].count {
            loops.swap(0, 1);
        }
        let start =
            Offsets { source: source_offset as isize, destination: destination_offset as isize };
        run_loops(loops, self.chunk_bytes, source, destination, start);
    }
}

fn run_loops(loops: &[Loop], bytes: usize, source: &[u8], destination: &mut [u8], start: Offsets) {
    match *loops {
        [columns, rows] => match bytes {
            1 => copy_tiles(columns, rows, 1, source, destination, start),
            2 => copy_tiles(columns, rows, 2, source, destination, start),
            4 => copy_tiles(columns, rows, 4, source, destination, start),
            8 => copy_tiles(columns, rows, 8, source, destination, start),
            _ => copy_tiles(columns, rows, bytes, source, destination, start),
        },
        [ref inner @ .., outer] => {
            for index in 0..outer.count {
                run_loops(inner, bytes, source, destination, start.advance(index, outer.stride));
            }
        }
        [] => {}
    }
}

/// Inlined, so that a small `chunk_bytes` becomes one load and one store.
#[inline(always)]
fn copy_tiles(
    columns: Loop,
    rows: Loop,
    chunk_bytes: usize,
    source: &[u8],
    destination: &mut [u8],
    start: Offsets,
) {
    for first_row in (0..rows.count).step_by(TILE_SIZE) {
        for first_column in (0..columns.count).step_by(TILE_SIZE) {
            for row in first_row..rows.count.min(first_row + TILE_SIZE) {
                let mut offsets =
                    start.advance(row, rows.stride).advance(first_column, columns.stride);
                for _ in 0..TILE_SIZE.min(columns.count - first_column) {
                    let chunk = &source[offsets.source as usize..][..chunk_bytes];
                    destination[offsets.destination as usize..][..chunk_bytes]
                        .copy_from_slice(chunk);
                    offsets = offsets.advance(1, columns.stride);
                }
            }
        }
    }
}

/// Fills `result` from a tensor with the given byte `strides`.
pub fn copy_from_strided(source: &[u8], strides: &[usize], result: &mut ViewMut) {
    let destination = compute_byte_strides(result.shape, result.element.size());
    let mut copy = CopyLoopNest::new(result.element.size());
    for (axis, &count) in result.shape.iter().enumerate().rev() {
        copy.add_outer_loop(count, strides[axis] as isize, destination[axis]);
    }
    copy.run(source, 0, result.bytes, 0);
}

/// Returns the byte strides of a contiguous row-major tensor.
pub(crate) fn compute_byte_strides(shape: &[usize], element_size: usize) -> [isize; MAX_RANK] {
    let mut strides = [0; MAX_RANK];
    shape.iter().enumerate().rfold(element_size, |stride, (axis, count)| {
        strides[axis] = stride as isize;
        stride * count
    });
    strides
}
