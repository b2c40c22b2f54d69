//! The guard-page mode makes the bytes next to each buffer inaccessible.

use crate::{load_model_with, run_vectors};
use std::os::fd::AsRawFd;
use tosa_exec::{GuardPages, Options};
use tosa_runtime::step::OVERREAD_BYTES;

const ACCUMULATOR: &str = r#"
tosa.variable @total = dense<100> : tensor<1xi32>
func.func @main(%x: tensor<?xi32>) -> tensor<1xi32> {
  %old = tosa.variable_read @total : tensor<1xi32>
  %sum = tosa.reduce_sum %x {axis = 0 : i32} : (tensor<?xi32>) -> tensor<1xi32>
  %new = tosa.add %old, %sum : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
  tosa.variable_write @total, %new : tensor<1xi32>
  return %new : tensor<1xi32>
}"#;

fn is_readable(address: *const u8) -> bool {
    let (_reader, writer) = std::io::pipe().unwrap();
    // SAFETY: `write` only reads the byte, and fails with `EFAULT` if it is inaccessible.
    unsafe { libc::write(writer.as_raw_fd(), address.cast(), 1) == 1 }
}

#[test]
fn tensors_and_constants_adjoin_guard_pages() {
    for side in [GuardPages::Before, GuardPages::After] {
        let options = Options { guard_pages: Some(side), threads: 2, ..Options::default() };
        let mut session = load_model_with(ACCUMULATOR, options).unwrap().session().unwrap();
        let mut total = 100;
        // The arena grows once and is then reused, and the variable persists.
        for length in [3, 50_000, 16] {
            total += length as i32;
            assert_eq!(run_vectors(&mut session, &[&vec![1; length]]), [[total]]);
            let input = session.input_mut(0).bytes.as_ptr();
            let output = session.output(0).bytes.as_ptr();
            let constant = session.plan().unwrap().constants[0].bytes();
            for (start, size) in
                [(input, 4 * length), (output, 4), (constant.as_ptr(), constant.len())]
            {
                let end = start.wrapping_add(size.next_multiple_of(64) + OVERREAD_BYTES);
                assert!(is_readable(start) && is_readable(end.wrapping_sub(1)));
                let guard = if side == GuardPages::Before { start.wrapping_sub(1) } else { end };
                assert!(!is_readable(guard), "{side:?}, {size} bytes");
            }
        }
    }
}
