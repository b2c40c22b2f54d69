//! Long chains and widely used values, on a stack too small for a walk that recurses.

use std::fmt::Write;

use tosa_opt::dialect::OpKind;

use super::{PASSES, count_ops, parse, run_pass};

const LENGTH: usize = 3000;

/// Formats two transposes around `LENGTH` additions, which all use one constant.
fn format_chain() -> String {
    let mut text = String::from(
        "func.func @main(%v0: tensor<2x3xi32>) -> tensor<2x3xi32> {
         %one = \"tosa.const\"() {values = dense<1> : tensor<1x1xi32>} : () -> tensor<1x1xi32>\n",
    );
    let (wide, tall, swap) = ("tensor<2x3xi32>", "tensor<3x2xi32>", "{perms = array<i32: 1, 0>}");
    writeln!(text, "%t0 = tosa.transpose %v0 {swap} : ({wide}) -> {tall}").unwrap();
    for i in 0..LENGTH {
        writeln!(text, "%t{} = tosa.add %t{i}, %one : ({tall}, tensor<1x1xi32>) -> {tall}", i + 1)
            .unwrap();
    }
    text + &format!(
        "%r = tosa.transpose %t{LENGTH} {swap} : ({tall}) -> {wide}\nreturn %r : {wide}\n}}"
    )
}

#[test]
fn no_pass_recurses_along_a_chain() {
    let mut module = parse(&format_chain());
    let run_all = move || {
        PASSES.iter().for_each(|(flag, options)| run_pass(&mut module, flag, options));
        assert_eq!(
            (count_ops(&module, OpKind::Transpose), count_ops(&module, OpKind::Add)),
            (0, LENGTH)
        );
    };
    std::thread::Builder::new().stack_size(128 << 10).spawn(run_all).unwrap().join().unwrap();
}
