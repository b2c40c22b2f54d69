//! A runtime error names the op that failed, its source location and the offending values.

use crate::{create_sessions, create_vector, load_model_with};
use tosa_exec::{Error, Options, Tensor};

/// One fused step with three ops that can fail, of which two have the same name.
const FUSED: &str = "
!t = tensor<?xi32>
func.func @main(%first: !t, %amount: !t, %second: !t) -> !t {
  %0 = tosa.intdiv %second, %first : (!t, !t) -> !t
  %1 = tosa.add %0, %first : (!t, !t) -> !t
  %2 = tosa.logical_left_shift %1, %amount : (!t, !t) -> !t
  %3 = tosa.intdiv %2, %second : (!t, !t) -> !t
  return %3 : !t
}";

/// Returns the error's message, after the name of the value in whose line of `FUSED` it is located.
fn describe_error(error: Error) -> String {
    let offset = error.diagnostics()[0].offset.unwrap();
    let line = &FUSED[FUSED[..offset].rfind('\n').unwrap()..];
    format!("{}: {error}", line.split_whitespace().next().unwrap())
}

#[test]
fn the_earliest_failing_op_is_reported_on_every_back_end() {
    let cases = [
        ([0, -1, 0], "%0: tosa.intdiv failed: division by zero"),
        (
            [1, -3, 0],
            "%2: tosa.logical_left_shift failed: shift amount -3 is below the minimum of 0",
        ),
        ([1, 1, 0], "%3: tosa.intdiv failed: division by zero"),
    ];
    for mut session in create_sessions(FUSED) {
        for (values, expected) in cases {
            let inputs = values.map(|value| create_vector(&[1, value, 1]));
            assert_eq!(describe_error(session.run(&inputs).unwrap_err()), expected);
        }
    }
}

#[test]
fn the_reported_error_does_not_depend_on_the_thread_count() {
    const LENGTH: usize = 1 << 18;
    let (mut amounts, mut divisors) = (vec![1; LENGTH], vec![1; LENGTH]);
    divisors[0] = 0;
    for index in (LENGTH / 4 + 21..LENGTH).step_by(1000) {
        amounts[index] = -(index as i32);
    }
    let inputs: [Tensor; 3] = [&vec![1; LENGTH], &amounts, &divisors].map(|x| create_vector(x));
    for threads in [1, 4] {
        let model = load_model_with(FUSED, Options { threads, ..Options::default() }).unwrap();
        assert_eq!(
            describe_error(model.session().unwrap().run(&inputs).unwrap_err()),
            "%2: tosa.logical_left_shift failed: shift amount -65557 is below the minimum of 0"
        );
    }
}
