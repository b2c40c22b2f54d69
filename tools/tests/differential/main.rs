//! Compares the planner and the optimized kernels with the reference back end, on seeded random
//! programs.
//!
//! `graph` builds programs, `rules` holds the random choices of ops, and `check` runs and compares.
//! `random_programs` combines all rules; `passes` tests the passes, and each other module
//! tests one kind of kernel.

mod attention;
mod check;
mod compressed;
mod elementwise;
mod few_channels;
mod fft;
mod graph;
mod in_place;
mod int16;
mod int8;
mod int8_avx2;
mod large_windows;
mod layers;
mod movement;
mod narrow_types;
mod passes;
mod random_programs;
mod rules;
mod scalar_core;
mod short_rows;
mod sliced_products;
mod sparsity;
mod strict;
mod tosa_1_1;
mod wide_types;
mod winograd;
