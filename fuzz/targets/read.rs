//! Any file, text or binary, gives a diagnostic, or prints as a program that parses again.

#![no_main]

mod reread;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| reread::check_file(bytes));
