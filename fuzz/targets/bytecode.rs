//! As `read`, but every input is MLIR bytecode, so that no time goes into the other formats.

#![no_main]

mod reread;

const MAGIC: &[u8] = b"ML\xEFR";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    reread::check_file(&[MAGIC, bytes.get(MAGIC.len()..).unwrap_or_default()].concat());
});
