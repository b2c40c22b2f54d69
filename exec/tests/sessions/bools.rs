//! Any nonzero byte that a user writes into an `i1` tensor is true.

use crate::{create_sessions, load_model_with};
use tosa_exec::Options;

const BYTES: [u8; 4] = [0, 1, 2, 255];

#[test]
fn nonzero_input_bytes_are_true_and_stay_unchanged() {
    let text = r#"
func.func @main(%mask: tensor<4xi1>) -> (tensor<4xi1>, tensor<4xi1>, tensor<4xi8>, tensor<4xi1>) {
  %not = tosa.logical_not %mask : (tensor<4xi1>) -> tensor<4xi1>
  %cast = tosa.cast %mask : (tensor<4xi1>) -> tensor<4xi8>
  %reversed = tosa.reverse %mask {axis = 0 : i32} : (tensor<4xi1>) -> tensor<4xi1>
  %and = tosa.logical_and %mask, %reversed : (tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>
  return %mask, %not, %cast, %and : tensor<4xi1>, tensor<4xi1>, tensor<4xi8>, tensor<4xi1>
}"#;
    for mut session in create_sessions(text) {
        session.input_mut(0).bytes.copy_from_slice(&BYTES);
        session.infer().unwrap();
        let outputs = [0, 1, 2, 3].map(|index| session.output(index).bytes);
        assert_eq!(outputs, [[0, 1, 1, 1], [1, 0, 0, 0], [0, 1, 1, 1], [0, 1, 1, 0]]);
        assert_eq!(session.input_mut(0).bytes, BYTES);
    }
}

#[test]
fn nonzero_bytes_from_a_user_kernel_are_true() {
    let text = r#"
func.func private @create_mask() -> tensor<4xi1>
func.func @main() -> tensor<4xi1> {
  %mask = func.call @create_mask() : () -> tensor<4xi1>
  %not = tosa.logical_not %mask : (tensor<4xi1>) -> tensor<4xi1>
  return %not : tensor<4xi1>
}"#;
    let options = Options::default().with_kernel("create_mask", |call| {
        call.results[0].bytes.copy_from_slice(&BYTES);
        Ok(())
    });
    let mut session = load_model_with(text, options).unwrap().session().unwrap();
    assert_eq!(session.run(&[]).unwrap()[0].bytes(), [1, 0, 0, 0]);
}
