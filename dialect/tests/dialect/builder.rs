//! The builder produces verified functions that compute the expected results.

use tosa_dialect::{
    Builder, Conv, Diagnostic, Module, OpKind, Pool, ResizeMode, RoundingMode, Type, ValueId,
    verify,
};
use tosa_exec::{Model, Options, Tensor};

type Values = Result<Vec<ValueId>, Diagnostic>;

fn build(body: impl FnOnce(&mut Builder<'_>) -> Values) -> Module {
    let mut module = Module::new();
    let mut b = Builder::new(&mut module, "main");
    let results = body(&mut b).unwrap();
    b.finish(&results).unwrap();
    verify(&module).unwrap();
    module
}

fn run(module: Module, inputs: &[Tensor]) -> Vec<Tensor> {
    Model::new(module, Options::default()).unwrap().session().unwrap().run(inputs).unwrap()
}

fn f32_tensor(shape: &[i64]) -> Type {
    Type::tensor(shape, Type::F32)
}

#[test]
fn result_types_are_inferred() {
    let module = build(|b| {
        let x = b.input(f32_tensor(&[-1, 4, 6, 2]));
        let (w, bias) = (b.splat(f32_tensor(&[8, 3, 3, 2]), 1.0)?, b.splat(f32_tensor(&[8]), 0.0)?);
        let (volume, planes) =
            (b.input(f32_tensor(&[1, 2, 4, 6, 2])), b.input(f32_tensor(&[2, 4, 8])));
        let (w3, indices) =
            (b.reshape(w, [8, 1, 3, 3, -1])?, b.input(Type::tensor(&[2, 3], Type::I32)));
        let (taps, rows) = (b.splat(f32_tensor(&[1, 1, 2, 4]), 1.0)?, b.gather(planes, indices)?);
        let (batch, rest) = (b.dim(x, 0)?, b.const_shape([48])?);
        let (flat, transposed) = (b.concat_shape(&[batch, rest])?, b.transpose(planes, [0, 2, 1])?);
        Ok(vec![
            b.conv2d(x, w, bias, Conv { pad: [[1, 1]; 2], ..Conv::default() })?,
            b.conv3d(volume, w3, bias, Conv::default())?,
            b.depthwise_conv2d(x, taps, bias, Conv::default())?,
            b.transpose_conv2d(x, w, bias, [[0, 0]; 2], [2, 2])?,
            b.avg_pool2d(x, Pool::non_overlapping([2, 3]))?,
            b.resize(x, [2, 1, 2, 1], [0, 0], [1, 1], ResizeMode::Bilinear)?,
            b.matmul(planes, transposed)?,
            b.rfft2d(planes)?[1],
            b.argmax(planes, 1)?,
            b.greater(planes, bias)?,
            b.scatter(planes, indices, rows)?,
            b.concat(&[planes, rows], 1)?,
            b.pad(bias, [[1, 2]])?,
            b.slice(planes, [1, 0, 2], [1, -1, -1])?,
            b.tile(bias, [3])?,
            b.reshape_to(x, flat)?,
        ])
    });
    let results = &module.function("main").unwrap().function_type().results;
    let results: Vec<_> = results.iter().map(Type::to_string).collect();
    let expected = "?x4x6x8xf32 1x2x2x4x8xf32 ?x4x6x8xf32 ?x9x13x8xf32 ?x2x2x2xf32 ?x8x12x2xf32 \
        2x4x4xf32 2x4x5xf32 2x8xi32 2x4x8xi1 2x4x8xf32 2x7x8xf32 11xf32 1x4x6xf32 24xf32 ?x?xf32";
    assert_eq!(results, expected.split(' ').map(|ty| format!("tensor<{ty}>")).collect::<Vec<_>>());
}

#[test]
fn quantized_types_give_zero_points_and_accumulators() {
    let module = build(|b| {
        let x = b.input(Type::tensor(&[1, 1, 1, 2], Type::quantized(Type::I8, 0.5, -10)));
        let x = b.pad(x, [[0, 0], [0, 0], [0, 1], [0, 0]])?;
        let weights = Type::tensor(&[1, 1, 1, 2], Type::quantized(Type::I8, 0.25, 1));
        let (w, bias) = (b.typed_constant(weights, &[3_i8, 5])?, b.constant([1], &[8])?);
        let sum = b.conv2d(x, w, bias, Conv::default())?;
        assert_eq!(b.ty(sum).element(), Type::I32);
        let output = Type::quantized(Type::U8, 1.0, 200);
        Ok(vec![b.rescale(sum, &[0.5 * 0.25], output, RoundingMode::Single)?])
    });
    // (10 * 2 + 15 * 4 + 8) / 8 is 11, and the padding leaves 8 / 8.
    let outputs = run(module, &[Tensor::new(&[1, 1, 1, 2], &[0_i8, 5]).unwrap()]);
    assert_eq!(outputs[0].values::<u8>(), Some(&[211, 201][..]));
}

#[test]
fn closures_build_regions() {
    // The number of steps in which 6 reaches 1, by halving or by tripling and adding one.
    let module = build(|b| {
        let start = b.input(Type::tensor(&[], Type::I32));
        let [zero, one, three] = [0, 1, 3].map(|value| b.constant([], &[value]).unwrap());
        b.while_loop(
            &[start, zero],
            |b, carried| b.greater(carried[0], one),
            |b, carried| {
                let low_bit = b.bitwise_and(carried[0], one)?;
                let is_odd = b.equal(low_bit, one)?;
                let next = b.cond_if(
                    is_odd,
                    &carried[..1],
                    |b, n| b.mul(n[0], three).and_then(|n| Ok(vec![b.add(n, one)?])),
                    |b, n| Ok(vec![b.logical_right_shift(n[0], one)?]),
                )?;
                Ok(vec![next[0], b.add(carried[1], one)?])
            },
        )
    });
    let outputs = run(module, &[Tensor::new(&[], &[6]).unwrap()]);
    assert_eq!(outputs[1].values::<i32>(), Some(&[8][..]));
}

#[test]
fn variables_keep_their_values_across_calls() {
    let mut module = Module::new();
    let mut b = Builder::new(&mut module, "double");
    let start = b.constant([1], &[3]).unwrap();
    b.variable("state", start).unwrap();
    let old = b.variable_read("state").unwrap();
    let new = b.add(old, old).unwrap();
    b.variable_write("state", new).unwrap();
    b.finish(&[new]).unwrap();
    let mut b = Builder::new(&mut module, "main");
    b.call("double", &[]).unwrap();
    let results = b.call("double", &[]).unwrap();
    b.finish(&results).unwrap();
    assert_eq!(run(module, &[])[0].values::<i32>(), Some(&[12][..]));
}

#[test]
fn rejected_op_is_not_inserted() {
    let module = build(|b| {
        let (x, y) = (b.input(f32_tensor(&[2, 3])), b.input(f32_tensor(&[2, 4])));
        let (image, bytes) = (b.input(f32_tensor(&[1, 5, 5, 1])), b.constant([1], &[1_i8])?);
        let failures = [
            (b.add(x, y), "cannot broadcast the shapes [2, 3] and [2, 4]"),
            (b.reshape(x, [4, -1]), "cannot reshape 6 elements"),
            (b.slice(x, [1, 1], [2, 2]), "stay inside the operand"),
            (b.max_pool2d(image, Pool::non_overlapping([2, 2])), "not a multiple of the stride 2"),
            (b.reduce_sum(x, 2), "not an axis"),
            (b.concat(&[], 0), "at least one operand"),
            (b.clamp(bytes, 0.0, 200.0), "200 is not a value of type i8"),
            (b.constant([3], &[1, 2]), "8 bytes of data"),
            (b.variable_read("state"), "no 'tosa.variable'"),
        ];
        for (result, expected) in failures {
            let message = result.unwrap_err().message;
            assert!(message.contains(expected), "{message}");
        }
        Ok(vec![x])
    });
    let kinds: Vec<_> =
        module.function("main").unwrap().body(0).ops().map(|op| op.kind()).collect();
    assert_eq!(kinds, [OpKind::Return]);
}
