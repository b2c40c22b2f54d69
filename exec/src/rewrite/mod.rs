//! The planner's TOSA-to-TOSA rewrites, which prepare a function for the optimized kernels.

mod bytes;
mod chain_concats;
mod collapse_ranks;
mod compose_gathers;
mod constants;
mod decompose_int16;
mod decompose_matvec;
mod decompose_pools;
mod decompose_transposed;
mod distribute_epilogues;
mod empty_tensors;
mod hoist_rescales;
mod narrow_to_slices;
mod passes;
mod pipeline;
mod preconditions;
mod prune_dead_channels;
mod reductions;
mod regroup_convolutions;
mod reorder_pool_reductions;
mod replace;
mod simplify_gather_indices;
mod split_long_reductions;
mod tile_attention;
mod unroll_short_reductions;
mod widen_int8;

pub use passes::PLANNER_PASSES;
pub(crate) use pipeline::PreparedFunction;
