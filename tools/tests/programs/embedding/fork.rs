//! Thread pools and sessions in a forked child.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Barrier;

use tosa_opt::{Options, Source, Tensor};
use tosa_runtime::threads::Workers;
use tosa_runtime::threads::pool::Pool;

use crate::subprocess::rerun_test_alone;

const TIMEOUT_SECONDS: u32 = 120;

/// Runs `check` on the child's copy of `state`, and asserts that the child exits normally.
#[track_caller]
fn assert_passes_in_child<T>(state: T, check: impl FnOnce(T)) -> T {
    let mut status = 0;
    // SAFETY: the test runs alone in its process, so no unrelated thread holds a lock. The child
    // leaves through `_exit` and never returns to the test harness.
    unsafe {
        let process_id = libc::fork();
        if process_id == 0 {
            libc::alarm(TIMEOUT_SECONDS);
            libc::_exit(catch_unwind(AssertUnwindSafe(|| check(state))).is_err().into());
        }
        assert_eq!(libc::waitpid(process_id, &mut status, 0), process_id);
    }
    assert_eq!(status, 0);
    state
}

/// Returns only once three threads run at the same time.
fn synchronize_three_workers(pool: &Pool) {
    let barrier = Barrier::new(3);
    pool.split(3, &|_, _| _ = barrier.wait());
}

#[test]
fn a_pool_runs_and_drops_in_a_forked_child() {
    if rerun_test_alone(|command, _| command) {
        return;
    }
    let pool = Pool::new(3);
    synchronize_three_workers(&pool);
    let pool = assert_passes_in_child(pool, drop);
    assert_passes_in_child(pool, |pool| {
        let task_sum = std::sync::Mutex::new(0);
        pool.split(100, &|task, _| *task_sum.lock().unwrap() += task);
        assert_eq!(task_sum.into_inner().unwrap(), 4950);
    });
}

#[test]
fn a_threaded_session_runs_and_drops_in_a_forked_child() {
    if rerun_test_alone(|command, _| command) {
        return;
    }
    const ELEMENT_COUNT: usize = 1 << 20;
    let ty = format!("tensor<{ELEMENT_COUNT}xi32>");
    let text = format!(
        "func.func @main(%x: {ty}) -> {ty} {{
           %y = tosa.add %x, %x : ({ty}, {ty}) -> {ty}
           return %y : {ty}
         }}"
    );
    let options = Options { threads: 2, ..Options::default() };
    let model = tosa_opt::load_source(&Source::new("double.mlir", text), options).unwrap();
    let assert_doubles = |session: &mut tosa_opt::Session, value: i32| {
        let input = Tensor::new(&[ELEMENT_COUNT], &vec![value; ELEMENT_COUNT]).unwrap();
        let outputs = session.run(&[input]).unwrap();
        assert!(outputs[0].values::<i32>().unwrap() == vec![2 * value; ELEMENT_COUNT]);
    };
    let mut session = model.session().unwrap();
    assert_doubles(&mut session, 1);
    let session = assert_passes_in_child(session, drop);
    let mut session =
        assert_passes_in_child(session, |mut session| assert_doubles(&mut session, 2));
    assert_doubles(&mut session, 3);
}
