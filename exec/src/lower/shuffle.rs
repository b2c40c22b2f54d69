//! Plans a copy of short runs as byte shuffles: divides the output into tiles that rearrange their input
//! alike, and lists the shuffles of one tile.

use crate::analysis::layout::Layout;
use crate::collect::CollectVec;
use crate::lir::builder::Builder;
use crate::lir::op::{LirKind, ShuffledCopyOp};
use crate::lir::view::View;
use tosa_runtime::kernels::movement::shuffle::{
    MAX_SHUFFLED_INPUTS, NO_BYTE, Shuffle, TILES_PER_VECTOR,
};
use tosa_runtime::simd::vector::{BLOCK_BYTES, VECTOR_BYTES};

/// A smaller copy takes too little time to justify the tables.
pub(super) const MIN_SHUFFLED_BYTES: usize = 2048;

/// The preferred size of a tile, and the limit for one whose offsets have no shorter period.
const TILE_BYTES: usize = 384;
const MAX_TILE_BYTES: usize = 8192;

/// The approximate bytes that one task copies.
const TASK_BYTES: usize = 1 << 15;

/// The fewest input shuffles of a block that count as many.
const MIN_SCATTERED_SOURCES: usize = 4;

const EMPTY_SHUFFLE: Shuffle = Shuffle { offset: 0, indices: [NO_BYTE; BLOCK_BYTES] };

/// The input offset of a byte of padding.
const NO_SOURCE: usize = usize::MAX;

/// The distance between the inputs of an interleaving copy, while it is planned as if they were one.
const INPUT_STRIDE: usize = 1 << 29;

/// The input's byte offsets along one axis of a copy.
#[derive(Clone, Copy)]
pub(super) enum AxisOffsets<'a> {
    Strided(usize),
    Listed(&'a [usize]),
    /// `count` elements after `before` indices of padding, and more padding after them. Padding is zero bytes.
    Padded {
        stride: usize,
        before: usize,
        count: usize,
    },
}

#[derive(Clone, Copy)]
struct Axis<'a> {
    size: usize,
    input: AxisOffsets<'a>,
    output_stride: usize,
}

impl Axis<'_> {
    fn get_input_offset(self, index: usize) -> usize {
        match self.input {
            AxisOffsets::Strided(stride) => index * stride,
            AxisOffsets::Listed(offsets) => offsets[index],
            AxisOffsets::Padded { stride, before, count } => {
                let position = index.checked_sub(before).filter(|&position| position < count);
                position.map_or(NO_SOURCE, |position| position * stride)
            }
        }
    }

    /// Returns the first index of each tile of `length` indices. The last may overlap the one before it.
    fn list_tile_starts(self, length: usize) -> impl Iterator<Item = usize> {
        (0..self.size).step_by(length).map(move |start| start.min(self.size - length))
    }

    /// Returns the smallest input offset of the tile at `start`.
    fn find_base(self, start: usize, length: usize) -> usize {
        match self.input {
            AxisOffsets::Strided(stride) => start * stride,
            // Each tile has the whole axis.
            AxisOffsets::Padded { .. } => 0,
            AxisOffsets::Listed(offsets) => {
                offsets[start..][..length].iter().fold(usize::MAX, |a, &b| a.min(b))
            }
        }
    }

    /// Returns true if all tiles of `length` indices have the same relative offsets.
    fn has_period(self, length: usize) -> bool {
        let AxisOffsets::Listed(offsets) = self.input else { return true };
        self.list_tile_starts(length).all(|start| {
            (0..length)
                .all(|index| offsets[start + index] + offsets[0] == offsets[start] + offsets[index])
        })
    }
}

/// The tiles of a copy, and the shuffles that each of them applies.
pub(super) struct ShufflePlan<'a> {
    /// Outermost in the output first, each with the number of its indices in a tile.
    axes: Vec<(Axis<'a>, usize)>,
    /// For each block of a tile, the shuffle of the output and then those of the input.
    blocks: Vec<Vec<Shuffle>>,
    tile_bytes: usize,
}

impl<'a> ShufflePlan<'a> {
    /// Plans the copy to `output`, in whose elements `offsets` has an entry for each axis. Returns `None`
    /// if shuffles do not apply, or are estimated to take more than `max_cycles`.
    pub fn new(offsets: &[AxisOffsets<'a>], output: &Layout, max_cycles: usize) -> Option<Self> {
        if output.byte_count() < MIN_SHUFFLED_BYTES || output.element_size >= VECTOR_BYTES {
            return None;
        }
        // Four tiles fill a vector, so a small copy has smaller tiles.
        let preferred_bytes = TILE_BYTES.min(output.byte_count() / (2 * TILES_PER_VECTOR));
        let (mut axes, mut tile_bytes, mut is_split) = (Vec::new(), output.element_size, false);
        for index in output.axis_order().into_iter().rev() {
            let (size, output_stride) = (output.shape[index], output.strides[index]);
            let axis = Axis { size, input: offsets[index], output_stride };
            let min_length = preferred_bytes.div_ceil(tile_bytes);
            let is_aligned = |length: &usize| (length * tile_bytes).is_multiple_of(BLOCK_BYTES);
            let length = match is_split || min_length == 1 {
                true => 1,
                // Up to three tiles would overlap too much.
                false if size < 4 * min_length && size * tile_bytes <= MAX_TILE_BYTES => size,
                false => (min_length..size.min(min_length + 4 * BLOCK_BYTES))
                    .filter(is_aligned)
                    .find(|&length| axis.has_period(length))
                    .unwrap_or(size),
            };
            if length < size && matches!(axis.input, AxisOffsets::Padded { .. }) {
                return None;
            }
            (tile_bytes, is_split) = (tile_bytes * length, is_split || length < size);
            axes.insert(0, (axis, length));
        }
        let bytes =
            (tile_bytes <= MAX_TILE_BYTES).then(|| list_tile_bytes(&axes, output.element_size))?;
        let plan = Self { axes, blocks: list_shuffles(&bytes)?, tile_bytes };
        (plan.estimate_cycles() < max_cycles).then_some(plan)
    }

    /// As [`Self::new`], for a copy in which each index along the last axis of `output` is another input. All have the
    /// `layout`, which lacks that axis.
    pub fn interleave(layout: &Layout, output: &Layout, max_cycles: usize) -> Option<Self> {
        let input_count = output.row_length();
        (input_count <= MAX_SHUFFLED_INPUTS && layout.extent() + BLOCK_BYTES < INPUT_STRIDE)
            .then_some(())?;
        let mut offsets = layout.strides.iter().copied().map(AxisOffsets::Strided).collect_vec();
        offsets.push(AxisOffsets::Strided(INPUT_STRIDE));
        let mut plan = Self::new(&offsets, output, max_cycles)?;
        let is_split = |&(axis, length): &(Axis<'_>, usize)| {
            matches!(axis.input, AxisOffsets::Strided(INPUT_STRIDE)) && length < axis.size
        };
        (!plan.axes.iter().any(is_split)).then_some(())?;
        for shuffles in &mut plan.blocks {
            let mut by_input = vec![EMPTY_SHUFFLE; input_count];
            for Shuffle { offset, indices } in shuffles.drain(1..).filter(selects_bytes) {
                let entry = &mut by_input[offset as usize / INPUT_STRIDE];
                (!selects_bytes(entry)).then_some(())?;
                *entry = Shuffle { offset: offset % INPUT_STRIDE as u32, indices };
            }
            shuffles.extend(by_input);
        }
        (plan.estimate_cycles() < max_cycles).then_some(plan)
    }

    fn count_tiles(&self) -> usize {
        self.axes.iter().map(|(axis, length)| axis.size.div_ceil(*length)).product()
    }

    fn has_gaps(&self) -> bool {
        self.blocks.iter().any(|shuffles| selects_bytes(&shuffles[0]))
    }

    fn estimate_cycles(&self) -> usize {
        let shuffle_count = self.blocks[0].len() - usize::from(!self.has_gaps());
        self.count_tiles().div_ceil(TILES_PER_VECTOR) * self.blocks.len() * (3 * shuffle_count + 4)
    }

    /// The estimate for a transpose. If each block of it has many sources, those also miss the L1 cache.
    pub fn estimate_uncached_cycles(&self) -> usize {
        self.estimate_cycles() * if self.blocks[0].len() > MIN_SCATTERED_SOURCES { 2 } else { 1 }
    }

    /// Returns the input and output offsets of each tile.
    fn list_tiles(&self) -> Vec<[usize; 2]> {
        self.axes.iter().fold(vec![[0, 0]], |outer, &(axis, length)| {
            let expand = |[input, output]: [usize; 2]| {
                axis.list_tile_starts(length).map(move |start| {
                    [input + axis.find_base(start, length), output + start * axis.output_stride]
                })
            };
            outer.into_iter().flat_map(expand).collect::<Vec<_>>()
        })
    }

    /// Returns the step that copies from the byte `start` of `inputs` to `output`, if 32-bit offsets reach
    /// both.
    pub fn build_step(
        &self,
        builder: &mut Builder<'_>,
        inputs: &[View],
        start: usize,
        output: &View,
    ) -> Option<LirKind> {
        // The gaps of the output, and the over-read of the input, could be elements of the other.
        if inputs.iter().any(|input| input.buffer == output.buffer)
            || u32::try_from(inputs[0].layout.extent().max(output.layout.extent())).is_err()
        {
            return None;
        }
        let (tiles, has_gaps) = (self.list_tiles(), self.has_gaps());
        let find_max = |offsets: &mut dyn Iterator<Item = usize>| offsets.max().unwrap_or(0);
        let input_shuffles = self.blocks.iter().flat_map(|shuffles| &shuffles[1..]);
        let input_span = find_max(&mut input_shuffles.map(|shuffle| shuffle.offset as usize));
        let output_span = self.blocks[self.blocks.len() - 1][0].offset as usize + BLOCK_BYTES;
        let spans = [
            start + find_max(&mut tiles.iter().map(|tile| tile[0])) + input_span + BLOCK_BYTES,
            tiles[tiles.len() - 1][1] + output_span,
        ];
        let separates_overlap = |count: usize| {
            let mut firsts = (count..tiles.len()).step_by(count);
            firsts.any(|first| tiles[first][1] < tiles[first - 1][1] + output_span)
        };
        let min_count = (TASK_BYTES / self.tile_bytes).next_multiple_of(TILES_PER_VECTOR);
        let tiles_per_task =
            (min_count..).step_by(TILES_PER_VECTOR).find(|&count| !separates_overlap(count))?;

        let offsets =
            tiles.iter().map(|tile| [(start + tile[0]) as u32, tile[1] as u32]).collect::<Vec<_>>();
        let encode =
            |shuffle: &Shuffle| shuffle.offset.to_le_bytes().into_iter().chain(shuffle.indices);
        let shuffles = self.blocks.iter().flatten().flat_map(encode).collect::<Vec<_>>();
        let table_shape = [self.blocks.len(), self.blocks[0].len()];
        let whole = Layout::dense(&[output.layout.extent()], 1).with_offset(output.layout.offset);
        let op = ShuffledCopyOp {
            inputs: inputs.to_vec(),
            output: if has_gaps { output.with_layout(whole) } else { output.clone() },
            tiles: builder
                .store_constant(&offsets)
                .with_layout(Layout::dense(&[tiles.len()], size_of::<[u32; 2]>())),
            tiles_per_task,
            shuffles: builder
                .store_constant(&shuffles)
                .with_layout(Layout::dense(&table_shape, size_of::<Shuffle>())),
            has_gaps,
            spans,
        };
        Some(LirKind::ShuffledCopy(Box::new(op)))
    }
}

fn selects_bytes(shuffle: &Shuffle) -> bool {
    shuffle.indices != EMPTY_SHUFFLE.indices
}

/// Returns the input and output offsets of each byte of a tile, in the order of the output.
fn list_tile_bytes(axes: &[(Axis<'_>, usize)], element_size: usize) -> Vec<[usize; 2]> {
    let element = (0..element_size).map(|byte| [byte; 2]).collect_vec();
    axes.iter().rev().fold(element, |inner, &(axis, length)| {
        let base = axis.find_base(0, length);
        let shift = |index: usize| {
            let offsets = [axis.get_input_offset(index) - base, index * axis.output_stride];
            inner.iter().map(move |byte| [byte[0].saturating_add(offsets[0]), byte[1] + offsets[1]])
        };
        (0..length).flat_map(shift).collect_vec()
    })
}

/// Covers the output of `bytes` with blocks, and the input of each block with equally many shuffles.
fn list_shuffles(bytes: &[[usize; 2]]) -> Option<Vec<Vec<Shuffle>>> {
    let last_start = (bytes.last()?[1] + 1).checked_sub(BLOCK_BYTES)?;
    let (mut blocks, mut end) = (Vec::new(), 0);
    while let Some(&[_, first]) = bytes.get(end) {
        let start = first.min(last_start);
        let count_below = |offset: usize| bytes.partition_point(|byte| byte[1] < offset);
        end = count_below(start + BLOCK_BYTES);
        let mut pending = bytes[count_below(start)..end].to_vec();
        let mut shuffles = vec![Shuffle {
            offset: start as u32,
            indices: std::array::from_fn(|index| index as u8),
        }];
        for [_, output] in pending.extract_if(.., |byte| byte[0] == NO_SOURCE) {
            shuffles[0].indices[output - start] = NO_BYTE;
        }
        while let Some(offset) = pending.iter().map(|byte| byte[0]).min() {
            let mut indices = [NO_BYTE; BLOCK_BYTES];
            for [input, output] in pending.extract_if(.., |byte| byte[0] < offset + BLOCK_BYTES) {
                indices[output - start] = (input - offset) as u8;
                shuffles[0].indices[output - start] = NO_BYTE;
            }
            shuffles.push(Shuffle { offset: offset as u32, indices });
        }
        blocks.push(shuffles);
    }
    let length = blocks.iter().map(Vec::len).max()?;
    for shuffles in &mut blocks {
        shuffles.resize(length, EMPTY_SHUFFLE);
    }
    Some(blocks)
}
