//! The plan cache: one plan for each input shape, with shared constants.

use crate::{create_sessions, create_vector, load_model, load_model_with, run_vectors};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use tosa_dialect::{Blob, DataError, HexSpan, Payload, SourceText};
use tosa_exec::{Backend, Model, Options, Tensor};
use tosa_parser::Source;

const GATHER: &str = r#"
func.func @main(%indices: tensor<?xi32>) -> tensor<?xi32> {
  %table = "tosa.const"() <{values = dense<[[[10], [20], [30]]]> : tensor<1x3x1xi32>}> : () -> tensor<1x3x1xi32>
  %row = tosa.const_shape {values = dense<[1, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %flat = tosa.const_shape {values = dense<-1> : tensor<1xindex>} : () -> !tosa.shape<1>
  %positive = tosa.abs %indices : (tensor<?xi32>) -> tensor<?xi32>
  %batch = tosa.reshape %positive, %row : (tensor<?xi32>, !tosa.shape<2>) -> tensor<1x?xi32>
  %found = tosa.gather %table, %batch : (tensor<1x3x1xi32>, tensor<1x?xi32>) -> tensor<1x?x1xi32>
  %values = tosa.reshape %found, %flat : (tensor<1x?x1xi32>, !tosa.shape<1>) -> tensor<?xi32>
  return %values : tensor<?xi32>
}"#;

#[test]
fn a_session_accepts_changing_batch_sizes() {
    for mut session in create_sessions(GATHER) {
        assert_eq!(run_vectors(&mut session, &[&[2]]), [[30]]);
        assert_eq!(run_vectors(&mut session, &[&[0, 1, 2, -1]]), [[10, 20, 30, 20]]);
        assert_eq!(run_vectors(&mut session, &[&[1]]), [[20]]);
    }
}

#[test]
fn plans_are_cached_and_share_their_constants() {
    let model = load_model(GATHER);
    let [one, eight, again] = [1, 8, 1].map(|batch| model.plan(&[[batch]]).unwrap());
    assert!(Arc::ptr_eq(&one, &again));
    assert_eq!(eight.outputs[0].spec.shape, [8]);
    assert_eq!(one.constants[0].bytes().as_ptr(), eight.constants[0].bytes().as_ptr());
}

/// Counts the bytes that the model reads of its source.
struct CountingSource(String, AtomicUsize);

impl SourceText for CountingSource {
    fn read<'a>(&'a self, range: Range<usize>, _: &'a mut Vec<u8>) -> Result<&'a [u8], DataError> {
        self.1.fetch_add(range.len(), Ordering::Relaxed);
        Ok(&self.0.as_bytes()[range])
    }
}

#[test]
fn a_new_shape_does_not_read_the_weights_again() {
    let text = r#"
func.func @main(%tokens: tensor<1x?xi32>) -> tensor<1x?x128xf32> {
  %table = "tosa.const"() <{values = dense_resource<table> : tensor<1x64x128xf32>}> : () -> tensor<1x64x128xf32>
  %stored = "tosa.const"() <{values = dense_resource<weights> : tensor<1x128x128xbf16>}> : () -> tensor<1x128x128xbf16>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %weights = tosa.cast %stored : (tensor<1x128x128xbf16>) -> tensor<1x128x128xf32>
  %transposed = tosa.transpose %weights {perms = array<i32: 0, 2, 1>} : (tensor<1x128x128xf32>) -> tensor<1x128x128xf32>
  %rows = tosa.gather %table, %tokens : (tensor<1x64x128xf32>, tensor<1x?xi32>) -> tensor<1x?x128xf32>
  %hidden = tosa.matmul %rows, %weights, %zero, %zero : (tensor<1x?x128xf32>, tensor<1x128x128xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x?x128xf32>
  %y = tosa.matmul %hidden, %transposed, %zero, %zero : (tensor<1x?x128xf32>, tensor<1x128x128xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x?x128xf32>
  return %y : tensor<1x?x128xf32>
}"#;
    // The numbers 0, 1 and 2, whose sums of products are exact.
    let mut random = fastrand::Rng::with_seed(0);
    let table =
        String::from_iter((0..64 * 128).map(|_| ["00000000", "0000803F"][random.usize(..2)]));
    let weights =
        String::from_iter((0..128 * 128).map(|_| ["0000", "803F", "0040"][random.usize(..3)]));
    let ranges = [0..table.len(), table.len()..table.len() + weights.len()];
    let source = Arc::new(CountingSource(table + &weights, AtomicUsize::new(0)));
    let module = tosa_parser::parse(&Source::new("test", text), &Default::default()).unwrap();
    for (resource, range) in
        module.root().walk().filter_map(|op| op.constant()?.resource()).zip(ranges)
    {
        let payload = Payload::Hex(HexSpan { source: source.clone(), range });
        resource.blob.set(Blob { alignment: 4, payload }).unwrap();
    }
    let [mut direct, mut reference] = [Backend::Direct, Backend::Reference].map(|backend| {
        let options = Options { backend, plan_limit: 1, ..Options::default() };
        Model::new(module.clone(), options).unwrap().session().unwrap()
    });
    for length in [1, 2, 30, 1] {
        let inputs = [Tensor::new(&[1, length], &Vec::from_iter(0..length as i32)).unwrap()];
        let is_first = direct.plan().is_none();
        let expected = reference.run(&inputs).unwrap();
        source.1.store(0, Ordering::Relaxed);
        assert_eq!(direct.run(&inputs).unwrap(), expected);
        assert_eq!(source.1.load(Ordering::Relaxed) > 0, is_first);
    }
}

#[test]
fn the_least_recently_used_plan_is_evicted() {
    let model = load_model_with(GATHER, Options { plan_limit: 2, ..Options::default() }).unwrap();
    let mut session = model.session().unwrap();
    assert_eq!(run_vectors(&mut session, &[&[2]]), [[30]]);
    let plans = [2, 3, 2, 4].map(|batch| Arc::downgrade(&model.plan(&[[batch]]).unwrap()));
    assert_eq!(plans.map(|plan| plan.upgrade().is_some()), [true, false, true, true]);
    // A session keeps its current plan after the cache evicts it.
    assert_eq!(run_vectors(&mut session, &[&[1]]), [[20]]);
    assert_eq!(run_vectors(&mut session, &[&[0, 1, 2]]), [[10, 20, 30]]);
}

#[test]
fn constants_of_other_plans_do_not_exhaust_the_memory_limit() {
    let positions: String =
        (0..4096_u32).map(|index| format!("{:08X}", index.swap_bytes())).collect();
    let text = format!(
        r#"func.func @main(%x: tensor<?xi32>) -> tensor<?xi32> {{
          %all = "tosa.const"() <{{values = dense<"0x{positions}"> : tensor<4096xi32>}}> : () -> tensor<4096xi32>
          %length = tosa.dim %x {{axis = 0 : i32}} : (tensor<?xi32>) -> !tosa.shape<1>
          %used = tosa.slice %all, %length, %length : (tensor<4096xi32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<?xi32>
          %sum = tosa.add %x, %used : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
          return %sum : tensor<?xi32>
        }}"#
    );
    let options = Options { memory_limit: 64 << 10, threads: 1, ..Options::default() };
    let mut session = load_model_with(&text, options).unwrap().session().unwrap();
    for length in 1000..1040 {
        let sums = run_vectors(&mut session, &[&vec![1; length as usize]]);
        assert!(sums[0].iter().copied().eq(length + 1..=2 * length));
        assert!(
            (4000..8000).contains(&session.plan().unwrap().constant_bytes()),
            "the slice is not folded"
        );
    }
}

#[test]
fn an_inference_preserves_its_inputs() {
    for mut session in create_sessions(GATHER) {
        session.set_inputs(&[create_vector(&[-2, -1])]).unwrap();
        session.infer().unwrap();
        assert_eq!(session.input_mut(0).values_mut::<i32>().unwrap(), [-2, -1]);
    }
}

#[test]
fn threads_share_one_model() {
    let model = &load_model(GATHER);
    std::thread::scope(|scope| {
        for batch in [1, 2, 2, 3] {
            scope.spawn(move || {
                assert_eq!(
                    run_vectors(&mut model.session().unwrap(), &[&vec![1; batch]]),
                    [vec![20; batch]]
                )
            });
        }
    });
}
