//! Outputs that are fed back to inputs, and the state that a failed inference leaves.

use crate::{create_sessions, create_vector, load_model_with};
use tosa_exec::{Backend, GuardPages, Input, Options, Session, Tensor};

/// Writes `%row` to the row `%position` of `%cache`. It fails afterwards if `%divisor` is 0.
const FIXED_CACHE: &str = r#"
func.func @main(%position: tensor<1x1xi32>, %row: tensor<1x1x2xi32>, %divisor: tensor<?xi32>, %cache: tensor<1x3x2xi32>) -> (tensor<1x3x2xi32>, tensor<?xi32>) {
  %new = tosa.scatter %cache, %position, %row : (tensor<1x3x2xi32>, tensor<1x1xi32>, tensor<1x1x2xi32>) -> tensor<1x3x2xi32>
  %quotient = tosa.intdiv %divisor, %divisor : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  return %new, %quotient : tensor<1x3x2xi32>, tensor<?xi32>
}"#;

/// Appends `%rows` to two caches, along the outer and along the inner axis, and counts the inferences.
const GROWING_CACHES: &str = r#"
func.func @main(%rows: tensor<2x?xi32>, %outer: tensor<?x2xi32>, %inner: tensor<2x?xi32>, %count: tensor<1xi32>) -> (tensor<?x2xi32>, tensor<2x?xi32>, tensor<1xi32>) {
  %one = "tosa.const"() <{values = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %columns = tosa.transpose %rows {perms = array<i32: 1, 0>} : (tensor<2x?xi32>) -> tensor<?x2xi32>
  %new_outer = tosa.concat %outer, %columns {axis = 0 : i32} : (tensor<?x2xi32>, tensor<?x2xi32>) -> tensor<?x2xi32>
  %new_inner = tosa.concat %inner, %rows {axis = 1 : i32} : (tensor<2x?xi32>, tensor<2x?xi32>) -> tensor<2x?xi32>
  %new_count = tosa.add %count, %one : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
  return %new_outer, %new_inner, %new_count : tensor<?x2xi32>, tensor<2x?xi32>, tensor<1xi32>
}"#;

/// Creates a session of each kind, with each `(output, input)` of `pairs` fed back. The first is the default one.
fn create_feedback_sessions(text: &str, pairs: &[(usize, usize)]) -> [Session; 3] {
    [
        (Backend::Direct, None),
        (Backend::Direct, Some(GuardPages::After)),
        (Backend::Reference, None),
    ]
    .map(|(backend, guard_pages)| {
        let options = Options { backend, guard_pages, ..Options::default() };
        let options = pairs
            .iter()
            .fold(options, |options, &(output, input)| options.with_feedback(output, input));
        load_model_with(text, options).unwrap().session().unwrap()
    })
}

fn list_kernels(session: &Session) -> Vec<&'static str> {
    session.plan().unwrap().all_steps().map(|step| step.info.kernel).collect()
}

fn write_row(
    session: &mut Session,
    position: i32,
    row: [i32; 2],
    divisors: &[i32],
) -> Option<Vec<i32>> {
    let (position, shape) = ([position], [divisors.len()]);
    let inputs = [
        Input::new(0, &[1, 1], &position),
        Input::new(1, &[1, 1, 2], &row),
        Input::new(2, &shape, divisors),
    ];
    Some(session.run_borrowed(&inputs).ok()?.values(0).unwrap().to_vec())
}

#[test]
fn a_fixed_cache_persists_across_inferences_and_plans() {
    for mut session in create_feedback_sessions(FIXED_CACHE, &[(0, 3)]) {
        assert_eq!(write_row(&mut session, 2, [5, 6], &[1]).unwrap(), [0, 0, 0, 0, 5, 6]);
        assert_eq!(write_row(&mut session, 0, [1, 2], &[1; 5000]).unwrap(), [1, 2, 0, 0, 5, 6]);
        session.set_input(3, &[9; 6]).unwrap();
        assert_eq!(write_row(&mut session, 1, [3, 4], &[1]).unwrap(), [9, 9, 3, 4, 9, 9]);
        session.reset().unwrap();
        assert_eq!(write_row(&mut session, 1, [3, 4], &[1]).unwrap(), [0, 0, 3, 4, 0, 0]);
    }
}

#[test]
fn a_fixed_cache_is_updated_without_a_copy_or_an_allocation() {
    let [mut session, ..] = create_feedback_sessions(FIXED_CACHE, &[(0, 3)]);
    write_row(&mut session, 0, [1, 2], &[1]).unwrap();
    assert_eq!(list_kernels(&session), ["scatter", "elementwise"]);
    assert_eq!(allocation_counter::measure(|| session.infer().unwrap()).count_total, 0);
}

#[test]
fn a_failed_inference_leaves_whole_updates() {
    let [mut session, ..] = create_feedback_sessions(FIXED_CACHE, &[(0, 3)]);
    assert_eq!(write_row(&mut session, 3, [7, 7], &[1]), None);
    assert_eq!(write_row(&mut session, 0, [1, 2], &[0]), None);
    assert_eq!(write_row(&mut session, 2, [5, 6], &[1]).unwrap(), [1, 2, 0, 0, 5, 6]);
}

#[test]
fn a_failed_inference_leaves_no_intermediate_result_in_a_variable() {
    let text = r#"
tosa.variable @state = dense<[[[60], [60]]]> : tensor<1x2x1xi32>
func.func @main(%indices: tensor<1x2xi32>, %divisors: tensor<1x2x1xi32>) -> tensor<1x2x1xi32> {
  %old = tosa.variable_read @state : tensor<1x2x1xi32>
  %quotients = tosa.intdiv %old, %divisors : (tensor<1x2x1xi32>, tensor<1x2x1xi32>) -> tensor<1x2x1xi32>
  tosa.variable_write @state, %quotients : tensor<1x2x1xi32>
  %read = tosa.variable_read @state : tensor<1x2x1xi32>
  %rows = tosa.add %read, %divisors : (tensor<1x2x1xi32>, tensor<1x2x1xi32>) -> tensor<1x2x1xi32>
  %new = tosa.scatter %read, %indices, %rows : (tensor<1x2x1xi32>, tensor<1x2xi32>, tensor<1x2x1xi32>) -> tensor<1x2x1xi32>
  tosa.variable_write @state, %new : tensor<1x2x1xi32>
  return %new : tensor<1x2x1xi32>
}"#;
    for mut session in create_sessions(text) {
        let mut run = |indices: [i32; 2], divisors: [i32; 2]| {
            let inputs = [Input::new(0, &[1, 2], &indices), Input::new(1, &[1, 2, 1], &divisors)];
            Some(session.run_borrowed(&inputs).ok()?.values::<i32>(0).unwrap().to_vec())
        };
        assert_eq!(run([0, 1], [2, 0]), None);
        assert_eq!(run([0, 2], [2, 3]), None);
        assert_eq!(run([0, 1], [1, 1]).unwrap(), [31, 21]);
        session.reset().unwrap();
        assert_eq!(session.outputs().unwrap().values::<i32>(0).unwrap(), [31, 21]);
    }
}

#[test]
fn caches_grow_from_empty() {
    for mut session in create_feedback_sessions(GROWING_CACHES, &[(0, 1), (1, 2), (2, 3)]) {
        for _ in 0..2 {
            let (mut upper, mut lower) = (Vec::new(), Vec::new());
            for step in 0..40 {
                // Every third inference keeps its input, also when the plan changes.
                let count = if step < 3 { 5 } else { 1 };
                let rows = [vec![step / 3; count], vec![-(step / 3); count]];
                if step % 3 == 0 {
                    session
                        .set_inputs(&[Tensor::new(&[2, count], &rows.concat()).unwrap()])
                        .unwrap();
                }
                session.infer().unwrap();
                upper.extend(&rows[0]);
                lower.extend(&rows[1]);
                let outputs = session.outputs().unwrap();
                let pairs = Vec::from_iter(
                    upper.iter().zip(&lower).flat_map(|(&upper, &lower)| [upper, lower]),
                );
                assert_eq!(outputs.values::<i32>(0).unwrap(), pairs);
                assert_eq!(outputs.values::<i32>(1).unwrap(), [&upper[..], &lower].concat());
                assert_eq!(outputs.values::<i32>(2).unwrap(), [step + 1]);
            }
            session.reset().unwrap();
        }
    }
}

#[test]
fn a_growing_cache_is_extended_in_place() {
    let [mut session, ..] = create_feedback_sessions(GROWING_CACHES, &[(0, 1), (1, 2), (2, 3)]);
    session.set_shapes(&[&[2, 1][..], &[9, 2], &[2, 9], &[1]]).unwrap();
    assert_eq!(list_kernels(&session), ["strided_copy", "spread", "strided_copy", "elementwise"]);
}

#[test]
fn invalid_feedback_is_rejected() {
    let text = r#"
func.func @main(%a: tensor<2xi32>, %b: tensor<?xi32>) -> (tensor<?xi32>, tensor<2xf32>) {
  %joined = tosa.concat %a, %b {axis = 0 : i32} : (tensor<2xi32>, tensor<?xi32>) -> tensor<?xi32>
  %floats = tosa.cast %a : (tensor<2xi32>) -> tensor<2xf32>
  return %joined, %floats : tensor<?xi32>, tensor<2xf32>
}"#;
    let get_error = |options| {
        let run = || {
            load_model_with(text, options)?
                .session()?
                .run(&[create_vector(&[1, 2]), create_vector(&[3])])
        };
        run().unwrap_err().to_string()
    };
    let feed = |output: usize, input: usize| Options::default().with_feedback(output, input);
    assert_eq!(
        get_error(feed(0, 0)),
        r#"cannot feed output "output_0" back to input "input_0": the output is 3xi32, but the input must be 2xi32"#
    );
    assert!(get_error(feed(1, 0)).ends_with("the output is 2xf32, but the input must be 2xi32"));
    assert!(get_error(feed(0, 1).with_feedback(0, 0)).ends_with("the output is already fed back"));
    assert!(
        get_error(feed(0, 1).with_feedback(1, 1)).ends_with("the input already receives an output")
    );
    assert!(
        get_error(Options::default().with_feedback("keys", 0))
            .starts_with(r#"the model has no output "keys""#)
    );

    let mut session = load_model_with(text, feed(0, 1)).unwrap().session().unwrap();
    let error = session.run_borrowed(&[Input::new(1, &[1], &[3])]).unwrap_err();
    assert_eq!(error.to_string(), "the function takes 2 inputs, but got 1");
}

#[test]
fn attention_reads_a_cache_that_grows_in_place() {
    let text = r#"
func.func @main(%x: tensor<3x1x64xf32>, %past: tensor<3x?x64xf32>) -> (tensor<3x1x64xf32>, tensor<3x?x64xf32>) {
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %shift = arith.constant dense<0> : tensor<1xi8>
  %present = tosa.concat %past, %x {axis = 1 : i32} : (tensor<3x?x64xf32>, tensor<3x1x64xf32>) -> tensor<3x?x64xf32>
  %keys = tosa.transpose %present {perms = array<i32: 0, 2, 1>} : (tensor<3x?x64xf32>) -> tensor<3x64x?xf32>
  %scores = tosa.matmul %x, %keys, %zero, %zero : (tensor<3x1x64xf32>, tensor<3x64x?xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<3x1x?xf32>
  %max = tosa.reduce_max %scores {axis = 2 : i32} : (tensor<3x1x?xf32>) -> tensor<3x1x1xf32>
  %centered = tosa.sub %scores, %max : (tensor<3x1x?xf32>, tensor<3x1x1xf32>) -> tensor<3x1x?xf32>
  %powers = tosa.exp %centered : (tensor<3x1x?xf32>) -> tensor<3x1x?xf32>
  %sum = tosa.reduce_sum %powers {axis = 2 : i32} : (tensor<3x1x?xf32>) -> tensor<3x1x1xf32>
  %scale = tosa.reciprocal %sum : (tensor<3x1x1xf32>) -> tensor<3x1x1xf32>
  %weights = tosa.mul %powers, %scale, %shift : (tensor<3x1x?xf32>, tensor<3x1x1xf32>, tensor<1xi8>) -> tensor<3x1x?xf32>
  %y = tosa.matmul %weights, %present, %zero, %zero : (tensor<3x1x?xf32>, tensor<3x?x64xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<3x1x64xf32>
  return %y, %present : tensor<3x1x64xf32>, tensor<3x?x64xf32>
}"#;
    let (mut sessions, mut random) =
        (create_feedback_sessions(text, &[(1, 1)]), fastrand::Rng::with_seed(0));
    for _ in 0..40 {
        let x = Vec::from_iter((0..3 * 64).map(|_| random.f32() - 0.5));
        let inputs = [Tensor::new(&[3, 1, 64], &x).unwrap()];
        let [actual, guarded, expected] =
            sessions.each_mut().map(|session| session.run(&inputs).unwrap());
        assert_eq!((&actual, &actual[1]), (&guarded, &expected[1]));
        let mut pairs =
            actual[0].values::<f32>().unwrap().iter().zip(expected[0].values::<f32>().unwrap());
        assert!(pairs.all(|(actual, expected)| (actual - expected).abs() < 1e-5));
    }
    let kernels = list_kernels(&sessions[0]);
    assert!(
        matches!(kernels[..], ["spread", "strided_copy", last] if last.contains("attention")),
        "{kernels:?}"
    );
}
