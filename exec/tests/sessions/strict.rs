//! The state and the shape ops of strict runs.

use crate::load_model_with;
use tosa_exec::{Input, Options, Session};

fn create_strict_session(text: &str) -> Session {
    let options = Options { strict: true, threads: 1, ..Options::default() };
    load_model_with(text, options).unwrap().session().unwrap()
}

const CONDITIONAL_WRITE: &str = r#"
tosa.variable @state : tensor<1xf32>
func.func @main(%writes: tensor<i1>, %unused: tensor<?xf32>) -> tensor<1xf32> {
  "tosa.cond_if"(%writes) ({
    %one = "tosa.const"() <{values = dense<1.0> : tensor<1xf32>}> : () -> tensor<1xf32>
    tosa.variable_write @state, %one : tensor<1xf32>
    tosa.yield
  }, {
    tosa.yield
  }) : (tensor<i1>) -> ()
  %0 = tosa.variable_read @state : tensor<1xf32>
  return %0 : tensor<1xf32>
}"#;

#[test]
fn a_variable_is_readable_from_its_first_write_until_a_reset() {
    let run = |session: &mut Session, writes: bool, length: usize| {
        let (writes, shape, zeros) = ([writes], [length], vec![0.0_f32; length]);
        let inputs = [Input::new(0, &[], &writes), Input::new(1, &shape, &zeros)];
        session.run_borrowed(&inputs).map(|_| ())
    };
    let session = &mut create_strict_session(CONDITIONAL_WRITE);
    let error = run(session, false, 1).unwrap_err();
    assert!(error.is_unpredictable());
    assert_eq!(
        error.to_string(),
        "tosa.variable_read failed: the variable has no initial value, and has not been written"
    );
    run(session, true, 1).unwrap();
    run(session, false, 2).unwrap();
    session.reset().unwrap();
    assert!(run(session, false, 2).unwrap_err().is_unpredictable());
}

const SHAPE_DIVISION: &str = r#"
func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %two = tosa.const_shape {values = dense<2> : tensor<1xindex>} : () -> !tosa.shape<1>
  %0 = tosa.dim %x {axis = 0 : i32} : (tensor<?xf32>) -> !tosa.shape<1>
  %1 = tosa.sub_shape %0, %two : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %2 = tosa.div_floor_shape %1, %two : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  return %x : tensor<?xf32>
}"#;

#[test]
fn a_shape_op_is_checked_although_it_is_folded() {
    let mut session = create_strict_session(SHAPE_DIVISION);
    session.run_borrowed(&[Input::new(0, &[2], &[0.0_f32; 2])]).unwrap();
    let error = session.run_borrowed(&[Input::new(0, &[1], &[0.0_f32])]).map(|_| ()).unwrap_err();
    assert!(error.is_unpredictable());
    assert!(
        error.to_string().starts_with("tosa.div_floor_shape failed: shape value -1 "),
        "{error}"
    );
}
