//! The errors of invalid models and inputs.

use crate::{create_vector, load_model, load_model_with, run_vectors};
use tosa_exec::{Options, Tensor};

fn get_load_error(text: &str, options: Options) -> String {
    let session = load_model_with(text, options).and_then(|model| model.session());
    session.expect_err("the model must be rejected").to_string()
}

const DIVIDE: &str = r#"
func.func @main(%a: tensor<?xi32>, %b: tensor<?xi32> {tf_saved_model.index_path = ["divisor"]}) -> tensor<?xi32> {
  %q = tosa.intdiv %a, %b : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  return %q : tensor<?xi32>
}"#;

#[test]
fn only_a_strict_model_rejects_empty_inputs() {
    assert_eq!(run_vectors(&mut load_model(DIVIDE).session().unwrap(), &[&[], &[]]), [[0; 0]]);
    let model = load_model_with(DIVIDE, Options { strict: true, ..Options::default() }).unwrap();
    let error =
        model.session().unwrap().run(&[create_vector(&[]), create_vector(&[])]).unwrap_err();
    assert!(error.to_string().ends_with("0xi32; TOSA has no empty tensors"), "{error}");
}

#[test]
fn a_session_is_usable_after_invalid_inputs() {
    let mut session = load_model(DIVIDE).session().unwrap();
    assert!(session.infer().unwrap_err().to_string().contains("set all inputs"));
    let mut get_error = |inputs: &[Tensor]| session.run(inputs).unwrap_err();
    assert_eq!(
        get_error(&[create_vector(&[1])]).to_string(),
        "the function takes 2 inputs, but got 1"
    );
    assert_eq!(
        get_error(&[create_vector(&[1]), Tensor::new(&[1], &[1.0_f32]).unwrap()]).to_string(),
        r#"input 1 ("divisor") must be ?xi32, but is 1xf32"#
    );
    for inputs in [
        [create_vector(&[1, 2]), create_vector(&[1, 2, 3])],
        [create_vector(&[1]), create_vector(&[0])],
    ] {
        let offset = get_error(&inputs).diagnostics()[0].offset.unwrap();
        assert!(DIVIDE[offset..].starts_with("tosa.intdiv"), "{}", &DIVIDE[offset..]);
    }
    assert_eq!(run_vectors(&mut session, &[&[6], &[3]]), [[2]]);
}

#[test]
fn recursion_is_rejected() {
    let text = "
func.func @main(%x: tensor<1xi32>) -> tensor<1xi32> {
  %y = call @other(%x) : (tensor<1xi32>) -> tensor<1xi32>
  return %y : tensor<1xi32>
}
func.func private @other(%x: tensor<1xi32>) -> tensor<1xi32> {
  %y = call @main(%x) : (tensor<1xi32>) -> tensor<1xi32>
  return %y : tensor<1xi32>
}";
    assert!(get_load_error(text, Options::default()).contains("is recursive"));
}

#[test]
fn region_depth_is_limited_across_calls() {
    let format_function = |name: &str, callee: usize| {
        format!(
            "func.func @{name}(%c: tensor<1xi1>) {{
               tosa.cond_if %c : tensor<1xi1> {{
                 func.call @level{callee}(%c) : (tensor<1xi1>) -> ()
                 tosa.yield
               }} else {{
                 tosa.yield
               }}
               return
             }}\n"
        )
    };
    let format_nested_calls = |depth| {
        let levels: String =
            (1..depth).map(|index| format_function(&format!("level{index}"), index + 1)).collect();
        format!(
            "{}{levels}func.func private @level{depth}(tensor<1xi1>)",
            format_function("main", 1)
        )
    };
    assert!(load_model_with(&format_nested_calls(120), Options::default()).is_ok());
    assert!(
        get_load_error(&format_nested_calls(130), Options::default()).contains("over 128 deep")
    );
}

#[test]
fn a_loop_may_not_change_shapes() {
    let text = "
func.func @main(%x: tensor<1xi32>, %go: tensor<1xi1>) -> tensor<?xi32> {
  %r = tosa.while_loop (%v = %x) : (tensor<1xi32>) -> tensor<?xi32> {
    tosa.yield %go : tensor<1xi1>
  } do {
  ^bb0(%v: tensor<?xi32>):
    %twice = tosa.concat %v, %v {axis = 0 : i32} : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
    tosa.yield %twice : tensor<?xi32>
  }
  return %r : tensor<?xi32>
}";
    assert!(get_load_error(text, Options::default()).contains("changes its shape in the loop"));
}

#[test]
fn the_memory_limit_is_checked_before_allocation() {
    let format_add = |size: u64| {
        let ty = format!("tensor<{size}x{size}xi32>");
        format!(
            "func.func @main(%x: {ty}) -> {ty} {{\n %y = tosa.add %x, %x : ({ty}, {ty}) -> {ty}\n return %y : {ty}\n}}"
        )
    };
    for size in [1 << 20, 1 << 40] {
        assert!(get_load_error(&format_add(size), Options::default()).contains("over the limit"));
    }
    assert!(
        get_load_error(&format_add(100), Options { memory_limit: 50_000, ..Options::default() })
            .contains("over the limit")
    );
    assert!(
        load_model_with(&format_add(100), Options { memory_limit: 90_000, ..Options::default() })
            .is_ok()
    );
}

#[test]
fn errors_name_a_missing_or_failing_kernel() {
    let text = r#"
func.func @main(%x: tensor<1xi32>) -> tensor<1xi32> {
  %y = tosa.custom %x {operator_name = "failing_op", domain_name = "example", implementation_attrs = "bad mode"} : (tensor<1xi32>) -> tensor<1xi32>
  return %y : tensor<1xi32>
}"#;
    assert!(
        get_load_error(text, Options::default()).contains(r#"needs a kernel named "failing_op""#)
    );
    let options = Options::default().with_kernel("failing_op", |call| {
        Err(format!("{}, {}", call.attributes.escape_ascii(), call.domain).into())
    });
    let error = load_model_with(text, options)
        .unwrap()
        .session()
        .unwrap()
        .run(&[create_vector(&[1])])
        .unwrap_err();
    assert_eq!(format!("{error:#}"), r#"the kernel "failing_op" failed: bad mode, example"#);
}
