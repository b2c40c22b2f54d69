//! An inference allocates nothing.

use crate::{control, create_sessions, create_vector};
use std::hint::black_box;

#[test]
fn an_inference_allocates_nothing() {
    for mut session in create_sessions(control::FIBONACCI) {
        let inputs = [create_vector(&[20])];
        let allocations = allocation_counter::measure(|| {
            session.set_inputs(&inputs).unwrap();
            session.infer().unwrap();
            black_box(session.output(0));
        });
        assert_eq!(allocations.count_total, 0);
    }
}
