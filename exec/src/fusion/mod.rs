//! Partitions the ops of a block into groups, each of which is lowered as a whole at its last op.
//! This stage adds no step and chooses no layout.

pub(crate) mod bucketize;
pub(crate) mod depth_first;
pub(crate) mod elementwise;
pub(crate) mod epilogue;
mod group_sum;
pub(crate) mod interpolation;
pub(crate) mod partition;
pub(crate) mod row_update;
pub(crate) mod scope;
pub(crate) mod slp;
pub(crate) mod unary_function;
pub(crate) mod window;
