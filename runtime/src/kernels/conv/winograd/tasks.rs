//! The division of a Winograd step's tiles among its workers.

/// Returns the tiles of each block, at most `max_tiles`, such that the workers get about equal shares. Each block
/// has `channel_blocks` tasks. A result below `max_tiles` is a multiple of `granularity`.
#[inline]
pub(super) fn balance_tiles(
    tile_count: usize,
    max_tiles: usize,
    granularity: usize,
    channel_blocks: usize,
    worker_count: usize,
) -> usize {
    let tile_blocks = tile_count.div_ceil(max_tiles);
    if (tile_blocks * channel_blocks).is_multiple_of(worker_count) {
        return max_tiles;
    }
    let tile_blocks = tile_blocks.next_multiple_of(worker_count.div_ceil(channel_blocks));
    max_tiles.min(tile_count.div_ceil(tile_blocks).next_multiple_of(granularity))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_shrink_only_if_the_workers_have_unequal_shares() {
        assert_eq!(balance_tiles(48, 16, 4, 1, 1), 16);
        assert_eq!(balance_tiles(48, 16, 4, 2, 2), 16);
        assert_eq!(balance_tiles(48, 16, 4, 1, 2), 12);
        assert_eq!(balance_tiles(48, 16, 4, 1, 8), 8);
    }
}
