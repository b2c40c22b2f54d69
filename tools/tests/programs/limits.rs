//! Small inputs that describe huge computations, run with limits on memory and CPU time.

#![cfg(target_os = "linux")]

use std::fs;
use std::process::{Command, Output};

/// Allows 1 GiB of address space and 60 s of CPU time. Each test needs far less, and would need far
/// more without the limit that it checks.
const ULIMIT_SCRIPT: &str = "ulimit -v 1048576 && ulimit -t 60 && exec \"$@\"";

const OPT: &[&str] = &[env!("CARGO_BIN_EXE_tosa-opt")];
const RUN: &[&str] = &[env!("CARGO_BIN_EXE_tosa-run"), "--threads=1", "--random-inputs"];

fn run_with_limits(program: &[&str], flags: &[&str], text: &str) -> Output {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, format!("!b = tensor<i1>\n{text}")).unwrap();
    let mut shell = Command::new("sh");
    shell
        .args(["-c", ULIMIT_SCRIPT, "sh"])
        .args(program)
        .args(flags)
        .arg(file.path())
        .output()
        .unwrap()
}

#[track_caller]
fn get_stdout(program: &[&str], flags: &[&str], text: &str) -> String {
    let output = run_with_limits(program, flags, text);
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{}: {errors}", output.status);
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn assert_rejected(program: &[&str], flags: &[&str], text: &str, message: &str) {
    let output = run_with_limits(program, flags, text);
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(1) && errors.contains(message),
        "{}: {errors}",
        output.status
    );
}

/// Formats a function with the body `ops`, which returns `%r` of the type `ty`.
fn format_main(ty: &str, ops: &str) -> String {
    format!("func.func @main() -> {ty} {{\n{ops}\nreturn %r : {ty}\n}}")
}

fn format_constant(name: &str, values: &str, ty: &str) -> String {
    format!("{name} = \"tosa.const\"() <{{values = dense<{values}> : {ty}}}> : () -> {ty}\n")
}

/// Formats `count` functions. In each, `body` computes `%r` from `%x`, and `@next` names the next one.
fn format_call_chain(count: usize, body: &str) -> String {
    let format_function = |name: &str, body: &str| {
        format!("func.func {name}(%x: !b) -> !b {{\n{body}\nreturn %r : !b\n}}\n")
    };
    let format_caller = |n: usize| {
        let name = if n == 0 { "@main".to_owned() } else { format!("private @f{n}") };
        format_function(&name, &body.replace("@next", &format!("@f{}", n + 1)))
    };
    let last =
        format_function(&format!("private @f{count}"), "%r = tosa.logical_not %x : (!b) -> !b");
    (0..count).map(format_caller).chain([last]).collect()
}

#[test]
fn nesting_depth_and_rank_are_limited() {
    for program in [OPT, RUN] {
        assert_rejected(program, &[], &"module {".repeat(1 << 20), "more than 128 levels");
        assert_rejected(
            program,
            &[],
            &format!("#a = {}", "[".repeat(1 << 20)),
            "more than 128 levels",
        );
        let rank = format!("!a = tensor<{}i1>", "1x".repeat(1 << 16));
        assert_rejected(program, &[], &rank, "at most 32 dimensions");
    }
}

#[test]
fn a_splat_is_not_expanded() {
    let ty = "tensor<1000000x1000000xf32>";
    let square = format!("%r = tosa.pow %c, %c : ({ty}, {ty}) -> {ty}");
    let text = format_main(ty, &(format_constant("%c", "2.0", ty) + &square));
    assert!(get_stdout(OPT, &["--tosa-layerwise-constant-fold"], &text).contains("dense<4.0"));
    assert!(get_stdout(OPT, &["--summary"], &text).contains("1 in 4 bytes"));
    assert_rejected(OPT, &["--emit-tosa"], &text, "limit of 2 GB");
    assert_rejected(OPT, &["--emit-rust"], &text, "limit");
    assert_rejected(RUN, &[], &text, "limit");
}

#[test]
fn overflowing_element_counts_are_rejected() {
    let ty = "tensor<4294967296x4294967296xi8>";
    assert_rejected(
        OPT,
        &[],
        &format_main(ty, &format_constant("%r", "\"0x0102\"", ty)),
        "over the limit",
    );
    assert_rejected(RUN, &[], &format_main(ty, &format_constant("%r", "1", ty)), "limit");
    let dynamic = "func.func @main(%x: tensor<?x?xi8>) { return }";
    assert_rejected(RUN, &["--input=4294967296x4294967296xi8=1"], dynamic, "memory limit");
}

#[test]
fn a_huge_window_is_not_folded() {
    let (image, pooled) = ("tensor<1x2048x2048x1xi8>", "tensor<1x1025x1025x1xi8>");
    let window = "kernel = array<i64: 1024, 1024>, stride = array<i64: 1, 1>";
    let pool = format!(
        "%r = tosa.max_pool2d %c {{{window}, pad = array<i64: 0, 0, 0, 0>}} : ({image}) -> {pooled}"
    );
    let text = format_main(pooled, &(format_constant("%c", "1", image) + &pool));
    assert!(get_stdout(OPT, &["--tosa-layerwise-constant-fold"], &text).contains("max_pool2d"));
}

#[test]
fn constant_folding_has_a_memory_budget() {
    let (pair, long) = ("tensor<2xf64>", "tensor<2000000xf64>");
    let mut text = format!(
        "func.func @main(%x0: {long}) -> {long} {{
         %n = tosa.const_shape {{values = dense<1000000> : tensor<1xindex>}} : () -> !tosa.shape<1>\n"
    );
    for n in 1..=100 {
        text += &format_constant(&format!("%c{n}"), &format!("[0.5, {n}.0]"), pair);
        text += &format!("%t{n} = tosa.tile %c{n}, %n : ({pair}, !tosa.shape<1>) -> {long}\n");
        text += &format!("%x{n} = tosa.add %x{}, %t{n} : ({long}, {long}) -> {long}\n", n - 1);
    }
    text += &format!("return %x100 : {long}\n}}");
    let flags = [
        "--tosa-layerwise-constant-fold=aggressive-reduce-constant",
        "--mlir-elide-elementsattrs-if-larger=2",
    ];
    assert_eq!(get_stdout(OPT, &flags, &text).matches("tosa.tile").count(), 96);
}

#[test]
fn exponential_inlining_is_rejected() {
    let twice = "%y = call @next(%x) : (!b) -> !b\n%r = call @next(%y) : (!b) -> !b";
    let text = format_call_chain(100, twice);
    assert_rejected(RUN, &[], &text, "limit of 4194304 inlined ops");
    assert_rejected(OPT, &["--emit-tosa"], &text, "limit of 4194304 inlined ops");
}

#[test]
fn inlining_respects_the_region_depth_limit() {
    let branch = "%r = \"tosa.cond_if\"(%x) ({ %y = func.call @next(%x) : (!b) -> !b
        tosa.yield %y : !b }, { tosa.yield %x : !b }) : (!b) -> !b";
    let text = format_call_chain(140, branch);
    assert_rejected(RUN, &[], &text, "over 128 deep");
    let inlined = get_stdout(OPT, &["--inline"], &text);
    assert_eq!(inlined.matches("call @").count(), 1);
    assert_eq!(get_stdout(OPT, &[], &inlined), inlined);
}

#[test]
fn a_long_call_chain_is_inlined() {
    let text = format_call_chain(
        3000,
        "%y = tosa.logical_not %x : (!b) -> !b\n%r = call @next(%y) : (!b) -> !b",
    );
    assert!(get_stdout(RUN, &["--input=i1=0"], &text).ends_with("i1=1\n"));
    let text = format_call_chain(3000, "%r = call @next(%x) : (!b) -> !b");
    let inlined = get_stdout(OPT, &["--inline", "--mlir-print-debuginfo"], &text);
    assert_eq!(inlined.matches("callsite(").count(), 63);
}

#[test]
fn recursion_and_an_infinite_loop_are_rejected() {
    assert_rejected(
        RUN,
        &[],
        &format_call_chain(1, "%r = call @main(%x) : (!b) -> !b"),
        "is recursive",
    );
    let infinite_loop = "%r = tosa.while_loop (%a = %c) : (!b) -> !b { tosa.yield %a : !b }
        do { ^bb0(%a: !b): tosa.yield %a : !b }";
    let text = format_main("!b", &(format_constant("%c", "true", "!b") + infinite_loop));
    assert_rejected(RUN, &["--loop-limit=1000"], &text, "limit");
}
