//! Memory use stays bounded in a process that keeps loading new models and shapes.

use std::ops::Range;

use tosa_opt::{Model, Options, Source, Tensor, load_source};

/// Loads a model whose tensor type, quantized type and attribute name depend on `size`.
fn load_model(size: usize, batch: &str) -> Model {
    let ty = format!("tensor<{batch}x{size}xf32>");
    let text = format!(
        "func.func @main(%x: {ty}) -> {ty} attributes {{
           test.name_{size} = !quant.uniform<i8:f32, {size}.0>, test.opaque = vector<{size}xf32>
         }} {{
           %y = tosa.abs %x : ({ty}) -> {ty}
           return %y : {ty}
         }}"
    );
    let options = Options { threads: 1, plan_limit: 4, ..Options::default() };
    load_source(&Source::new("test", text), options).unwrap()
}

fn assert_runs(model: &Model, shape: [usize; 2]) {
    let count = shape[0] * shape[1];
    let input = Tensor::new(&shape, &vec![-2.0_f32; count]).unwrap();
    let outputs = model.session().unwrap().run(&[input]).unwrap();
    assert_eq!(outputs[0].values::<f32>().unwrap(), vec![2.0; count]);
}

/// Returns how many more allocations are live after `step` has run on each of `sizes`.
fn count_retained_allocations(sizes: Range<usize>, step: impl FnMut(usize)) -> i64 {
    allocation_counter::measure(|| sizes.for_each(step)).count_current
}

#[test]
fn dropped_models_free_their_types_and_names() {
    for batch in ["1", "?"] {
        let step = |size| assert_runs(&load_model(size, batch), [1, size]);
        (100..110).for_each(step);
        assert_eq!(count_retained_allocations(110..160, step), 0);
    }
}

#[test]
fn evicted_plans_free_their_types() {
    let model = load_model(3, "?");
    let step = |batch| assert_runs(&model, [batch, 3]);
    (100..110).for_each(step);
    assert_eq!(count_retained_allocations(110..160, step), 0);
}

#[test]
fn model_plans_on_another_thread_after_its_types_are_interned_globally() {
    use tosa_opt::dialect::{DYNAMIC, Type};
    let model = load_model(7, "?");
    Type::tensor(&[DYNAMIC, 7], Type::F32);
    Type::tensor(&[2, 7], Type::F32);
    std::thread::spawn(move || assert_runs(&model, [2, 7])).join().unwrap();
}

#[test]
fn compressed_weights_are_packed_straight_from_the_file() {
    const WEIGHT_BYTES: usize = 2048 * 1024;
    let digits = "01FF02FE".repeat(WEIGHT_BYTES / 4);
    let text = format!(
        r#"func.func @main(%x: tensor<1x1x2048xf32>) -> tensor<1x1x1024xf32> {{
           %stored = "tosa.const"() <{{values = dense<"0x{digits}"> : tensor<1x2048x1024xi8>}}> : () -> tensor<1x2048x1024xi8>
           %zero = "tosa.const"() <{{values = dense<0.0> : tensor<1xf32>}}> : () -> tensor<1xf32>
           %weights = tosa.cast %stored : (tensor<1x2048x1024xi8>) -> tensor<1x2048x1024xf32>
           %y = tosa.matmul %x, %weights, %zero, %zero
             : (tensor<1x1x2048xf32>, tensor<1x2048x1024xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1024xf32>
           return %y : tensor<1x1x1024xf32>
         }}"#
    );
    let module = tosa_opt::parse(&Source::new("test", text.clone())).unwrap();
    let flatbuffer = tosa_parser::to_flatbuffer(module.functions().next().unwrap()).unwrap();
    for content in [text.as_bytes(), &flatbuffer] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, content).unwrap();
        let mut model = None;
        // The packed weights are in a mapping, which is not counted.
        let heap = allocation_counter::measure(|| model = Some(tosa_opt::load(&file).unwrap()));
        assert!(heap.bytes_max < WEIGHT_BYTES as u64 / 2, "{heap:?}");
        let mut session = model.unwrap().session().unwrap();
        assert!(session.plan().unwrap().constant_bytes() < WEIGHT_BYTES / 100 * 101);
        let outputs =
            session.run(&[Tensor::new(&[1, 1, 2048], &[1.0_f32; 2048]).unwrap()]).unwrap();
        assert_eq!(
            outputs[0].values::<f32>().unwrap(),
            [2048.0, -2048.0, 4096.0, -4096.0].repeat(256)
        );
    }
}
