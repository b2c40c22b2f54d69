//! Lowers fusion groups and single ops to the LIR.
//!
//! A TOSA value is a strided view of a buffer, so ops that only rearrange it cost nothing, and a step
//! writes its result where its users need it. An op that no optimized kernel takes gets its reference kernel.

mod block;
mod context;
mod control;
mod copy;
mod destination;
mod elementwise;
mod feedback;
pub(crate) mod function;
mod movement;
mod packed_gather;
mod padding;
mod reference;
mod scalar;
mod shuffle;
mod special;
mod window;
