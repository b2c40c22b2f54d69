//! Tests of the dialect through its public interface.

mod builder;
mod changes;
mod dense;
mod graph;
mod insertion;
mod invalid_ir;
mod kernels;
mod reference;
