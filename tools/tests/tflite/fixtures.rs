//! Signatures, quantization parameters, custom operators and errors.

use tosa_opt::{Input, Model, Options, Quantization};

use crate::get_path;

fn load_signature(name: &str, options: Options) -> Model {
    let options = Options { function: Some(name.into()), ..options };
    tosa_opt::load_with(get_path("fixtures/signatures.tflite"), options).unwrap()
}

#[test]
fn real_values_pass_through_a_quantized_signature() {
    let model = load_signature("shift", Options::default());
    let [input, output] =
        [model.inputs(), model.outputs()].map(|tensors| tensors[0].quantization.unwrap());
    assert_eq!(input, Quantization { scale: 0.5, zero_point: -3 });
    let (mut integers, mut sums) = ([0_i8; 8], [0.0; 8]);
    input.quantize_slice(&[1.0, -1.0, 0.25, -0.25, f32::NAN, 1e30, -1e30, 7.4], &mut integers);
    assert_eq!(integers, [-1, -5, -2, -4, -3, 127, -128, 12]);

    let mut session = model.session().unwrap();
    let outputs = session.run_borrowed(&[Input::new("x", &[2, 4], &integers)]).unwrap();
    output.dequantize_slice(outputs.values::<i8>("sum").unwrap(), &mut sums);
    assert_eq!(sums, [1.0, 0.0, 2.5, 2.5, 0.0, 29.25, -34.5, 10.5]);
}

#[test]
fn a_custom_operator_calls_a_user_kernel() {
    let options = Options::default().with_kernel("Multiply", |call| {
        assert_eq!((call.domain, call.attributes), ("TFL", &[2, 255][..]));
        for (result, operand) in call.results[0].bytes.iter_mut().zip(call.operands[0].bytes) {
            *result = operand * call.attributes[0];
        }
        Ok(())
    });
    let model = load_signature("scale", options);
    assert_eq!(
        model.inputs()[0].quantization,
        Some(Quantization { scale: 0.125, zero_point: 128 })
    );
    assert_eq!(model.outputs()[0].quantization, None);
    let mut session = model.session().unwrap();
    let outputs = session.run_borrowed(&[Input::new("pixels", &[2], &[3_u8, 100])]).unwrap();
    assert_eq!(outputs.values::<u8>(0).unwrap(), [6, 200]);
}

#[test]
fn a_dead_channel_has_a_predictable_result() {
    let options = Options { strict: true, ..Options::default() };
    let model = tosa_opt::load_with(get_path("fixtures/dead_channel.tflite"), options).unwrap();
    let mut session = model.session().unwrap();
    let outputs = session.run_borrowed(&[Input::new(0, &[1, 1, 1, 1], &[100_i8])]).unwrap();
    assert_eq!(outputs.values::<i8>(0).unwrap(), [100, 0]);
}

#[test]
fn errors_name_their_cause() {
    for (name, expected) in [
        ("unsupported", "unsupported TFLite operators: WHERE, UNIQUE, HASHTABLE"),
        ("recursive", "STABLEHLO_COMPOSITE '' (operator 0 of subgraph 0): subgraphs are recursive"),
    ] {
        let error = tosa_opt::load(get_path(&format!("fixtures/{name}.tflite"))).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}
