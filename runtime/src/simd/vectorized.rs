//! The interface between a kernel and the dispatch to an instruction set.

use crate::simd::vector::Vector;

/// Code that is written once for every vector type.
#[allow(dead_code, reason = "each architecture reads only some of the constants")]
pub(crate) trait Vectorized {
    /// Whether the code gains from a dot product instruction. If not, instruction sets that differ only
    /// in that share one instantiation.
    const USES_INT8_DOT: bool;
    /// Whether only plans for CPUs without a dot product instruction use the code. Wider instruction
    /// sets then get no instantiation of their own.
    const REPLACES_INT8_DOT: bool = false;
    /// Whether only plans for Arm use the code. On x86-64 it then gets only the portable instantiation.
    const IS_FOR_ARM: bool = false;

    fn run<V: Vector>(self);
}
