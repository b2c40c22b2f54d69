//! The library's error type, and tensor access by name, by borrowed slice and by element type.

use std::error::Error as _;
use std::io;
use tosa_opt::dialect::verify;
use tosa_opt::passes::Pipeline;
use tosa_opt::{
    ElementType, Error, ErrorKind, Input, Model, Options, Session, Source, Tensor, TensorElement,
    TensorSpec, View, bf16, f16,
};

const SUBTRACT: &str = r#"
func.func @main(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32>
    attributes {tf.entry_function = {inputs = "left,right", outputs = "difference"}} {
  %0 = tosa.sub %a, %b : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}"#;

const CUSTOM: &str = r#"func.func private @negate(tensor<2xf16>) -> tensor<2xf16>
func.func @main(%x: tensor<2xf16>) -> tensor<2xf16> {
  %0 = func.call @negate(%x) : (tensor<2xf16>) -> tensor<2xf16>
  return %0 : tensor<2xf16>
}"#;

fn load_text(text: &str, options: Options) -> Result<Model, Error> {
    tosa_opt::load_source(&Source::new("test.mlir", text), options)
}

fn create_session(text: &str) -> Result<Session, Error> {
    load_text(text, Options::default())?.session()
}

#[test]
fn every_stage_converts_to_the_one_error_type() -> Result<(), Error> {
    fn assert_thread_safe<T: std::error::Error + Send + Sync + 'static>() {}
    assert_thread_safe::<Error>();

    let source = Source::new("test.mlir", SUBTRACT).copy_to_memory()?;
    let mut module = tosa_opt::parser::parse(&source, &Default::default())?;
    verify(&module)?;
    "builtin.module(canonicalize)".parse::<Pipeline>()?.run(&mut module)?;
    let mut session = Model::new(module, Options::default())?.session()?;
    let outputs = session.run(&[Tensor::new(&[1], &[5])?, Tensor::new(&[1], &[3])?])?;
    assert_eq!(outputs[0].values::<i32>(), Some(&[2][..]));
    Ok(())
}

#[test]
fn a_load_error_has_a_location_and_a_kind() {
    let error = create_session(&SUBTRACT.replace("%a, %b", "%a, %c")).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Program(diagnostics) if diagnostics.len() == 1));
    let message = error.to_string();
    assert!(message.starts_with("test.mlir:4:21: error: "), "{message}");
    assert!(message.contains("\n  %0 = tosa.sub %a, %c"), "{message}");

    let options = Options { function: Some("other".into()), ..Options::default() };
    let error = load_text(SUBTRACT, options).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::UnknownFunction { known, .. } if known == &["main"]));
    assert!(error.to_string().starts_with("test.mlir: error: no function is named"), "{error}");
}

#[test]
fn display_omits_the_source_unless_it_is_alternate() {
    let error = tosa_opt::load("missing.mlir").unwrap_err();
    let source = error.source().unwrap().downcast_ref::<io::Error>().unwrap();
    assert_eq!(source.kind(), io::ErrorKind::NotFound);
    assert_eq!(error.to_string(), "cannot read 'missing.mlir'");
    assert_eq!(format!("{error:#}"), format!("cannot read 'missing.mlir': {source}"));
    assert_eq!(format!("{error:?}"), format!("{error:#}"));
}

#[test]
fn a_kernel_error_is_the_source_and_can_be_located() -> Result<(), Error> {
    let options = Options::default().with_kernel("negate", |_| Err(io::Error::other("bad").into()));
    let error = load_text(CUSTOM, options)?.session()?.infer().unwrap_err();
    let error = tosa_opt::locate_error(&Source::new("test.mlir", CUSTOM), error);
    assert!(error.source().unwrap().is::<io::Error>());
    let message = "test.mlir:3:8: error: the kernel \"negate\" failed";
    assert_eq!(error.to_string().lines().next(), Some(message));
    assert_eq!(format!("{error:#}").lines().next(), Some(&*format!("{message}: bad")));
    Ok(())
}

#[test]
fn borrowed_inputs_bind_by_name_or_index_in_any_order() -> Result<(), Error> {
    let mut session = create_session(SUBTRACT)?;
    let inputs = [Input::new("right", &[2], &[1, 2]), Input::new(0, &[2], &[10, 20])];
    assert_eq!(session.run_borrowed(&inputs)?.values::<i32>("difference")?, [9, 18]);

    session.set_input("left", &[5, 5])?;
    session.input_mut("right").values_mut::<i32>().unwrap()[1] = 7;
    session.infer()?;
    assert_eq!(session.output("difference").values::<i32>().unwrap(), [4, -2]);

    let right = Tensor::new(&[3], &[1, 1, 1])?;
    let inputs = [Input::from_view("right", right.view()), Input::new("left", &[3], &[1, 2, 3])];
    let outputs = session.run_borrowed(&inputs)?;
    assert_eq!((outputs.view(0)?.shape, outputs.values::<i32>(0)?), (&[3][..], &[0, 1, 2][..]));
    Ok(())
}

#[test]
fn a_borrowed_run_does_not_allocate() -> Result<(), Error> {
    let mut session = create_session(SUBTRACT)?;
    let inputs = [Input::new("right", &[1], &[1]), Input::new("left", &[1], &[3])];
    session.run_borrowed(&inputs)?;
    let allocations = allocation_counter::measure(|| {
        let outputs = session.run_borrowed(&inputs).unwrap();
        assert_eq!(outputs.values::<i32>("difference").unwrap(), [2]);
    });
    assert_eq!(allocations.count_total, 0);
    Ok(())
}

#[test]
fn invalid_bindings_are_errors_that_leave_the_inputs_unchanged() -> Result<(), Error> {
    let mut session = create_session(SUBTRACT)?;
    assert!(matches!(session.outputs().unwrap_err().kind(), ErrorKind::ShapesUnknown));
    assert!(matches!(session.set_input(0, &[1]).unwrap_err().kind(), ErrorKind::ShapesUnknown));
    session.run_borrowed(&[Input::new(0, &[1], &[3]), Input::new(1, &[1], &[1])])?;

    let left = Input::new("left", &[1], &[100]);
    let mut get_message = |inputs: &[Input]| session.run_borrowed(inputs).unwrap_err().to_string();
    assert_eq!(get_message(&[left]), "the function takes 2 inputs, but got 1");
    for (second, expected) in [
        (left, r#"input 0 ("left") is set twice"#),
        (
            Input::new("x", &[1], &[1]),
            r#"the model has no input "x"; its inputs are ["left", "right"]"#,
        ),
        (
            Input::new(2, &[1], &[1]),
            r#"the model has no input 2; its inputs are ["left", "right"]"#,
        ),
        (Input::new(1, &[1], &[1, 2]), "a tensor 1xi32 has 1 elements, but got 2"),
        (Input::new(1, &[1], &[1_f32]), r#"input 1 ("right") must be ?xi32, but is 1xf32"#),
    ] {
        assert_eq!(get_message(&[left, second]), expected);
    }
    let error = session.set_input("left", &[1, 2]).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::TensorLength { actual: 2, .. }));
    let error = session.set_input("left", &[1_f32]).unwrap_err();
    assert_eq!(error.to_string(), r#"tensor "left" has i32 elements, but was accessed as f32"#);

    session.infer()?;
    let outputs = session.outputs()?;
    assert_eq!(outputs.values::<i32>(0)?, [2]);
    assert!(matches!(outputs.values::<u32>(0).unwrap_err().kind(), ErrorKind::ElementType { .. }));
    assert!(matches!(outputs.view("sum").unwrap_err().kind(), ErrorKind::UnknownTensor { .. }));
    Ok(())
}

#[test]
fn bool_and_half_tensors_run() -> Result<(), Error> {
    let text = "
func.func @main(%mask: tensor<2xi1>, %x: tensor<2xf16>, %y: tensor<2xbf16>)
    -> (tensor<2xi1>, tensor<2xf16>, tensor<2xbf16>) {
  %0 = tosa.logical_not %mask : (tensor<2xi1>) -> tensor<2xi1>
  %1 = tosa.abs %x : (tensor<2xf16>) -> tensor<2xf16>
  %2 = tosa.add %y, %y : (tensor<2xbf16>, tensor<2xbf16>) -> tensor<2xbf16>
  return %0, %1, %2 : tensor<2xi1>, tensor<2xf16>, tensor<2xbf16>
}";
    let outputs = create_session(text)?.run(&[
        Tensor::new(&[2], &[true, false])?,
        Tensor::new(&[2], &[-1.5, 2.0].map(f16::from_f32))?,
        Tensor::new(&[2], &[-1.5, 2.0].map(bf16::from_f32))?,
    ])?;
    assert_eq!(outputs[0].values::<bool>().unwrap(), [false, true]);
    assert_eq!(outputs[1].values::<f16>().unwrap(), [1.5, 2.0].map(f16::from_f32));
    assert_eq!(outputs[2].values::<bf16>().unwrap(), [-3.0, 4.0].map(bf16::from_f32));
    assert_eq!(outputs[1].values::<u16>().unwrap(), [0x3e00, 0x4000]);
    assert_eq!(outputs[1].values::<bf16>(), None);
    Ok(())
}

#[test]
fn a_user_kernel_accesses_half_floats() -> Result<(), Error> {
    let options = Options::default().with_kernel("negate", |call| {
        let operand = f16::cast_view(call.operands[0]).ok_or("expected f16")?;
        let result = f16::cast_view_mut(&mut call.results[0]).ok_or("expected f16")?;
        result.iter_mut().zip(operand).for_each(|(result, operand)| *result = -*operand);
        Ok(())
    });
    let mut session = load_text(CUSTOM, options)?.session()?;
    let outputs = session.run_borrowed(&[Input::new(0, &[2], &[f16::ONE, f16::MAX])])?;
    assert_eq!(outputs.values::<f16>(0)?, [f16::NEG_ONE, f16::MIN]);
    Ok(())
}

#[test]
fn no_stored_byte_becomes_an_invalid_bool() -> Result<(), Error> {
    let spec = TensorSpec { element: ElementType::Bool, shape: vec![1] };
    for byte in 0..=u8::MAX {
        let mut tensor = Tensor::from_bytes(spec.clone(), &[byte])?;
        assert_eq!(tensor.values::<bool>().is_some(), byte <= 1);
        assert_eq!(tensor.values_mut::<bool>().unwrap(), [byte != 0]);
    }
    assert_eq!(Tensor::new(&[1], &[1_u8])?.values::<bool>(), None);

    let text = "func.func @main(%x: tensor<3xi1>) -> tensor<3xi1> { return %x : tensor<3xi1> }";
    let view = View { element: ElementType::Bool, shape: &[3], bytes: &[0, 2, 255] };
    let mut session = create_session(text)?;
    let outputs = session.run_borrowed(&[Input::from_view(0, view)])?;
    assert_eq!(outputs.values::<bool>(0)?, [false, true, true]);
    Ok(())
}
