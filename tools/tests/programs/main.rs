//! Tests that run the two programs.

mod docs;
mod embedding;
mod files;
mod limits;
mod output;
mod run;
mod subprocess;
