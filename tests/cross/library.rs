//! The registry `models.rs` as a library that needs no operating system. `.ci/cross` builds it.

#![no_std]

pub mod models;
