//! Branches, loops, calls and variables.

use crate::{create_sessions, create_vector, load_model_with, run_vectors};
use tosa_exec::{ErrorKind, Options};
use tosa_runtime::types::Fault;

/// The loop yields the argument `%b` as the next `%a`, and its condition captures `%end`.
pub const FIBONACCI: &str = r#"
func.func @main(%n: tensor<1xi32>) -> (tensor<1xi32>, tensor<1xi32>) {
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %one = "tosa.const"() <{values = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %end = tosa.abs %n : (tensor<1xi32>) -> tensor<1xi32>
  %r:3 = tosa.while_loop (%i = %zero, %b = %one, %a = %zero) : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) {
    %more = tosa.greater %end, %i : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi1>
    tosa.yield %more : tensor<1xi1>
  } do {
  ^bb0(%i: tensor<1xi32>, %b: tensor<1xi32>, %a: tensor<1xi32>):
    %next = tosa.add %i, %one : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
    %sum = tosa.add %a, %b : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
    tosa.yield %next, %sum, %b : tensor<1xi32>, tensor<1xi32>, tensor<1xi32>
  }
  return %r#2, %n : tensor<1xi32>, tensor<1xi32>
}"#;

#[test]
fn loop_carried_values_are_updated_in_parallel() {
    for mut session in create_sessions(FIBONACCI) {
        assert_eq!(run_vectors(&mut session, &[&[10]]), [[55], [10]]);
        assert_eq!(run_vectors(&mut session, &[&[0]]), [[0], [0]]);
    }
}

#[test]
fn a_loop_fails_at_the_iteration_limit() {
    let model =
        load_model_with(FIBONACCI, Options { loop_limit: 5, ..Options::default() }).unwrap();
    let mut session = model.session().unwrap();
    let error = session.run(&[create_vector(&[6])]).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Fault { fault: Fault::LoopLimit, .. }), "{error}");
    assert_eq!(run_vectors(&mut session, &[&[5]])[0], [5]);
}

#[test]
fn a_failed_interrupt_check_stops_a_long_loop() {
    let options = Options { loop_limit: u64::MAX, ..Options::default() };
    let options = options.with_interrupt_check(|| Err("cancelled".into()));
    let mut session = load_model_with(FIBONACCI, options).unwrap().session().unwrap();
    let error = session.run(&[create_vector(&[i32::MAX])]).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Interrupted { .. }), "{error}");
    assert_eq!(format!("{error:#}"), "the inference was interrupted: cancelled");
    assert_eq!(run_vectors(&mut session, &[&[1]])[0], [1]);
}

#[test]
fn a_branch_runs_one_arm() {
    let text = r#"
func.func private @divide(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> attributes {no_inline} {
  %q = tosa.intdiv %a, %b : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  return %q : tensor<?xi32>
}
func.func @main(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %min = tosa.reduce_min %b {axis = 0 : i32} : (tensor<?xi32>) -> tensor<1xi32>
  %safe = tosa.greater %min, %zero : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi1>
  %r = tosa.cond_if %safe : tensor<1xi1> -> tensor<?xi32> {
    %q = func.call @divide(%a, %b) : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
    tosa.yield %q : tensor<?xi32>
  } else {
    tosa.yield %a : tensor<?xi32>
  }
  return %r : tensor<?xi32>
}"#;
    for mut session in create_sessions(text) {
        assert_eq!(run_vectors(&mut session, &[&[8, 9], &[2, 3]]), [[4, 3]]);
        assert_eq!(run_vectors(&mut session, &[&[8], &[0]]), [[8]]);
    }
}

#[test]
fn variables_persist_across_inferences_and_shapes() {
    let text = r#"
tosa.variable @total = dense<100> : tensor<1xi32>
func.func @main(%x: tensor<?xi32>) -> tensor<1xi32> {
  %old = tosa.variable_read @total : tensor<1xi32>
  %sum = tosa.reduce_sum %x {axis = 0 : i32} : (tensor<?xi32>) -> tensor<1xi32>
  %new = tosa.add %old, %sum : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
  tosa.variable_write @total, %new : tensor<1xi32>
  return %old : tensor<1xi32>
}"#;
    for mut session in create_sessions(text) {
        assert_eq!(run_vectors(&mut session, &[&[1]]), [[100]]);
        assert_eq!(run_vectors(&mut session, &[&[1; 5000]]), [[101]]);
        assert_eq!(run_vectors(&mut session, &[&[2]]), [[5101]]);
        assert_eq!(run_vectors(&mut session.model().session().unwrap(), &[&[2]]), [[100]]);
        session.reset().unwrap();
        assert_eq!(run_vectors(&mut session, &[&[2]]), [[100]]);
    }
}
