use super::{Tensor, check, for_seeds, indices, random_shape};
use tosa_runtime::reference::*;
use tosa_runtime::types::{ElementType, FaultDetail, NanMode};

#[test]
fn reductions_support_every_axis() {
    for_seeds(100, |random| {
        let element = random.choice([ElementType::I32, ElementType::F32]).unwrap();
        let input = Tensor::random(element, &random_shape(random.usize(1..4), random), random);
        let (axis, nan_mode) = (random.usize(..input.shape.len()), NanMode::Propagate);
        let mut shape = input.shape.clone();
        shape[axis] = 1;
        let compute_expected = |element, fold: fn(Vec<f64>) -> f64| {
            Tensor::from_fn(element, &shape, |index| {
                let at = |step| input.at(&[&index[..axis], &[step], &index[axis + 1..]].concat());
                fold((0..input.shape[axis]).map(at).collect())
            })
        };
        let reduce = |reduction| RefReduce { reduction, axis, nan_mode };
        check(
            reduce(RefReduction::Sum),
            &[&input],
            &compute_expected(element, |line| line.iter().sum()),
        );
        let min = |line: Vec<f64>| line.into_iter().fold(f64::MAX, f64::min);
        check(reduce(RefReduction::Min), &[&input], &compute_expected(element, min));
        let find_argmax =
            |line: Vec<f64>| line.iter().position(|a| line.iter().all(|b| a >= b)).unwrap() as f64;
        check(
            RefArgMax { axis, nan_mode },
            &[&input],
            &compute_expected(ElementType::I32, find_argmax),
        );
    });
}

#[test]
fn argmax_propagates_or_ignores_nan() {
    let input = Tensor::vector(ElementType::F32, &[-0.0, f64::NAN, 0.0, f64::NAN]);
    for (nan_mode, index) in [(NanMode::Propagate, 1i64), (NanMode::Ignore, 0)] {
        check(
            RefArgMax { axis: 0, nan_mode },
            &[&input],
            &Tensor::vector(ElementType::I32, &[index]),
        );
    }
}

#[test]
fn matmul_subtracts_its_zero_points() {
    for_seeds(50, |random| {
        let [batch, height, depth, width] = random_shape(4, random)[..] else { unreachable!() };
        let left = Tensor::random(ElementType::I8, &[batch, height, depth], random);
        let right = Tensor::random(ElementType::I8, &[batch, depth, width], random);
        let zero_points = [3i64, -5].map(|zero| Tensor::vector(ElementType::I8, &[zero]));
        let product = Tensor::from_fn(ElementType::I32, &[batch, height, width], |at| {
            let term = |k| {
                (left.at::<i64>(&[at[0], at[1], k]) - 3) * (right.at::<i64>(&[at[0], k, at[2]]) + 5)
            };
            (0..depth).map(term).sum::<i64>()
        });
        check(RefMatMul, &[&left, &right, &zero_points[0], &zero_points[1]], &product);
    });
}

#[test]
fn an_fft_size_must_be_a_power_of_two() {
    let input = Tensor::new(ElementType::F32, &[1, 1, 6], &[0.0; 6]);
    let mut results = [0, 1].map(|_| Tensor::poisoned(ElementType::F32, &[1, 1, 4]));
    let result = RefRfft2d.run(&[input.view()], &mut results.each_mut().map(Tensor::view_mut));
    assert_eq!(result, Err(FaultDetail::NotPowerOfTwo { size: 6 }));
}

#[test]
fn ffts_match_the_naive_dft() {
    for_seeds(40, |random| {
        let shape = [2, 1 << random.u8(0..3), 1 << random.u8(0..5)];
        let (is_real, inverse) = (random.bool(), random.bool());
        let (element, tolerance) =
            [(ElementType::F32, 1e-3), (ElementType::F64, 1e-9)][random.usize(..2)];
        let parts = [0, 1].map(|_| Tensor::random(element, &shape, random));
        let width = if is_real { shape[2] / 2 + 1 } else { shape[2] };
        let mut results = [0, 1].map(|_| Tensor::poisoned(element, &[2, shape[1], width]));
        let kernel: &dyn ReferenceKernel = if is_real { &RefRfft2d } else { &RefFft2d { inverse } };
        let views = &mut results.each_mut().map(Tensor::view_mut);
        kernel.run(&parts.each_ref().map(Tensor::view), views).unwrap();
        let sign = if inverse && !is_real { 1.0 } else { -1.0 };
        for output_index in indices(&results[0].shape) {
            let mut sums = [0.0; 2];
            for input_index in
                indices(&shape).iter().filter(|input_index| input_index[0] == output_index[0])
            {
                let phase: f64 = (1..3)
                    .map(|axis| {
                        (input_index[axis] * output_index[axis]) as f64 / shape[axis] as f64
                    })
                    .sum();
                let (sin, cos) = (sign * std::f64::consts::TAU * phase).sin_cos();
                let (a, b): (f64, f64) = (
                    parts[0].at(input_index),
                    if is_real { 0.0 } else { parts[1].at(input_index) },
                );
                sums = [sums[0] + a * cos - b * sin, sums[1] + a * sin + b * cos];
            }
            for (result, sum) in results.iter().zip(sums) {
                assert!(
                    (result.at::<f64>(&output_index) - sum).abs() < tolerance,
                    "{kernel:?} {shape:?} {output_index:?}"
                );
            }
        }
    });
}
