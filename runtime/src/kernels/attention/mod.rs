//! Attention, `softmax(queries * keys^T) * values`, in memory that is linear in the sequence length.
//!
//! `online` computes 16 queries in the lanes of each vector, and `two_pass` the few that remain. Which
//! of them computes a query depends only on the shapes and the data, and never on the tasks.

mod blocks;
mod gemm;
mod gemv;
mod head;
mod kernel;
mod masks;
mod online;
pub mod params;
mod two_pass;
