use super::{Tensor, check, for_seeds, indices};
use fastrand::Rng;
use tosa_runtime::reference::*;
use tosa_runtime::types::ElementType::{F32, I4, I8, I16, I32, I64, U4, U8, U16};
use tosa_runtime::types::{ElementType, NanMode, ResizeMode};

/// Two spatial dimensions, padded by less than the kernel.
struct Case {
    input: Tensor,
    kernel: [usize; 2],
    pad: [i64; 4],
    stride: [i64; 2],
    dilation: [i64; 2],
}

impl Case {
    fn new(channels: usize, random: &mut Rng) -> Self {
        let kernel = [0, 1].map(|_| random.usize(1..4));
        Self {
            input: Tensor::random(
                I8,
                &[2, random.usize(5..7), random.usize(5..7), channels],
                random,
            ),
            kernel,
            pad: [0, 0, 1, 1].map(|axis| random.i64(0..kernel[axis] as i64)),
            stride: [0, 1].map(|_| random.i64(1..4)),
            dilation: [0, 1].map(|_| random.i64(1..3)),
        }
    }

    fn output_shape(&self, channels: usize) -> [usize; 4] {
        let size = |axis: usize| {
            let padded =
                self.input.shape[axis + 1] as i64 + self.pad[2 * axis] + self.pad[2 * axis + 1];
            let dilated_extent = (self.kernel[axis] as i64 - 1) * self.dilation[axis];
            ((padded - 1 - dilated_extent) / self.stride[axis] + 1) as usize
        };
        [2, size(0), size(1), channels]
    }

    /// The kernel position and the value of each tap that an output index has inside the input.
    fn taps(&self, output: &[usize], channel: usize) -> Vec<(Vec<usize>, i64)> {
        let tap = |k: Vec<usize>| {
            let [y, x] = [0, 1].map(|axis| {
                let origin = output[axis + 1] as i64 * self.stride[axis] - self.pad[2 * axis];
                (origin + k[axis] as i64 * self.dilation[axis]) as usize
            });
            let is_in_bounds = y < self.input.shape[1] && x < self.input.shape[2];
            is_in_bounds.then(|| (k, self.input.at(&[output[0], y, x, channel])))
        };
        indices(&self.kernel).into_iter().filter_map(tap).collect()
    }
}

/// Occasionally exceeds a kernel's block length.
fn random_channel_count(random: &mut Rng) -> usize {
    if random.u8(..8) == 0 { 131 } else { random.usize(1..3) }
}

fn zero_points() -> [Tensor; 2] {
    [3i64, -5].map(|zero| Tensor::vector(I8, &[zero]))
}

#[test]
fn conv2d() {
    for_seeds(24, |random| {
        let depth = random_channel_count(random);
        let (case, outputs) =
            (Case::new(depth, random), if depth > 2 { 2 } else { random_channel_count(random) });
        let weight = Tensor::random(I8, &[outputs, case.kernel[0], case.kernel[1], depth], random);
        let bias = Tensor::random(I32, &[if random.bool() { outputs } else { 1 }], random);
        let expected = Tensor::from_fn(I32, &case.output_shape(outputs), |at| {
            let taps =
                (0..depth).flat_map(|c| case.taps(at, c).into_iter().map(move |tap| (c, tap)));
            let terms =
                taps.map(|(c, (k, x))| (x - 3) * (weight.at::<i64>(&[at[3], k[0], k[1], c]) + 5));
            terms.sum::<i64>() + bias.at::<i64>(&at[3..])
        });
        let (Case { input, pad, stride, dilation, .. }, zero_point_tensors) = (case, zero_points());
        let operands = [&input, &weight, &bias, &zero_point_tensors[0], &zero_point_tensors[1]];
        check(RefConv { pad, stride, dilation }, &operands, &expected);
    });
}

#[test]
fn conv2d_is_exact_at_the_extremes_of_each_type() {
    let kernel = RefConv { pad: [0; 4], stride: [1; 2], dilation: [1; 2] };
    for (input, weight) in
        [(I16, I8), (I16, I16), (U16, I8), (U8, U8), (I8, I4), (U4, U4), (I32, I8)]
    {
        let get_extremes =
            |element: ElementType| [element.range().0 as i64, 0, element.range().1 as i64];
        for at in indices(&[3; 4]) {
            let [x, x_zero] = [0, 1].map(|index| get_extremes(input)[at[index]]);
            let [w, w_zero] = [2, 3].map(|index| get_extremes(weight)[at[index]]);
            let operands = [
                Tensor::new(input, &[1, 1, 1, 300], &[x; 300]),
                Tensor::new(weight, &[1, 1, 1, 300], &[w; 300]),
                Tensor::vector(I64, &[0i64]),
                Tensor::vector(input, &[x_zero]),
                Tensor::vector(weight, &[w_zero]),
            ];
            let sum = Tensor::new(I64, &[1; 4], &[300 * (x - x_zero) * (w - w_zero)]);
            check(kernel, &operands.each_ref(), &sum);
        }
    }
}

#[test]
fn an_infinite_weight_is_not_multiplied_by_padding() {
    let [input, weight] = [&[2.0][..], &[f64::INFINITY, 3.0]]
        .map(|values| Tensor::new(F32, &[1, 1, values.len(), 1], values));
    let (kernel, zero) = (
        RefConv { pad: [0, 0, 1, 0], stride: [1; 2], dilation: [1; 2] },
        Tensor::vector(F32, &[0.0]),
    );
    check(kernel, &[&input, &weight, &zero, &zero, &zero], &Tensor::new(F32, &[1; 4], &[6.0]));
}

#[test]
fn depthwise_conv2d() {
    for_seeds(24, |random| {
        let (depth, multiplier) = (random_channel_count(random), random.usize(1..4));
        let case = Case::new(depth, random);
        let weight =
            Tensor::random(I8, &[case.kernel[0], case.kernel[1], depth, multiplier], random);
        let bias = Tensor::random(I32, &[depth * multiplier], random);
        let expected = Tensor::from_fn(I32, &case.output_shape(depth * multiplier), |at| {
            let (c, m) = (at[3] / multiplier, at[3] % multiplier);
            let term =
                |(k, x): (Vec<usize>, i64)| (x - 3) * (weight.at::<i64>(&[k[0], k[1], c, m]) + 5);
            case.taps(at, c).into_iter().map(term).sum::<i64>() + bias.at::<i64>(&at[3..])
        });
        let (Case { input, pad, stride, dilation, .. }, zero_point_tensors) = (case, zero_points());
        let operands = [&input, &weight, &bias, &zero_point_tensors[0], &zero_point_tensors[1]];
        check(RefDepthwiseConv2d(RefConv { pad, stride, dilation }), &operands, &expected);
    });
}

#[test]
fn transpose_conv2d() {
    for_seeds(24, |random| {
        let Case { input, kernel, stride, .. } = Case::new(1, random);
        let out_pad = [0, 0, 1, 1].map(|axis| random.i64(1 - kernel[axis] as i64..3));
        let weight = Tensor::random(I8, &[1, kernel[0], kernel[1], 1], random);
        let [height, width] = [0, 1].map(|axis| {
            let unpadded_size =
                (input.shape[axis + 1] as i64 - 1) * stride[axis] + kernel[axis] as i64;
            (unpadded_size + out_pad[2 * axis] + out_pad[2 * axis + 1]) as usize
        });
        let mut sums = vec![0; 2 * height * width];
        for (input_index, k) in indices(&input.shape).iter().flat_map(|input_index| {
            indices(&weight.shape).into_iter().map(move |k| (input_index, k))
        }) {
            let [y, x] = [0, 1].map(|axis| {
                (input_index[axis + 1] as i64 * stride[axis]
                    + out_pad[2 * axis]
                    + k[axis + 1] as i64) as usize
            });
            if y < height && x < width {
                sums[(input_index[0] * height + y) * width + x] +=
                    (input.at::<i64>(input_index) - 3) * (weight.at::<i64>(&k) + 5);
            }
        }
        let (bias, zero_point_tensors) = (Tensor::vector(I32, &[0i64]), zero_points());
        let operands = [&input, &weight, &bias, &zero_point_tensors[0], &zero_point_tensors[1]];
        let expected = Tensor::new(I32, &[2, height, width, 1], &sums);
        check(RefTransposeConv2d { out_pad, stride }, &operands, &expected);
    });
}

#[test]
fn pools_exclude_the_padding() {
    for_seeds(24, |random| {
        let depth = random_channel_count(random);
        let case = Case { dilation: [1, 1], ..Case::new(depth, random) };
        let compute_expected = |pool: fn(Vec<i64>) -> i64| {
            Tensor::from_fn(I8, &case.output_shape(depth), |at| {
                pool(case.taps(at, at[3]).into_iter().map(|tap| tap.1).collect())
            })
        };
        let (kernel, stride, pad) = (case.kernel.map(|size| size as i64), case.stride, case.pad);
        let max_pool = RefMaxPool2d { kernel, stride, pad, nan_mode: NanMode::Propagate };
        check(
            max_pool,
            &[&case.input],
            &compute_expected(|values| values.into_iter().max().unwrap()),
        );
        let mean = |values: Vec<i64>| {
            let centered = values.iter().sum::<i64>() as f64 / values.len() as f64 - 3.0;
            (centered.round() as i64 - 5).max(-128)
        };
        let zero_point_tensors = zero_points();
        check(
            RefAvgPool2d { kernel, stride, pad },
            &[&case.input, &zero_point_tensors[0], &zero_point_tensors[1]],
            &compute_expected(mean),
        );
    });
}

#[test]
fn resize_clamps_at_the_edges() {
    let row = |element, values: &[f64]| Tensor::new(element, &[1, 1, values.len(), 1], values);
    let (scale, offset) = (Tensor::vector(I64, &[1i64, 1, 4, 2]), Tensor::vector(I64, &[0i64, -1]));
    let check_resize = |mode, element, expected: Tensor| {
        check(RefResize { mode }, &[&row(element, &[4.0, 8.0]), &scale, &offset], &expected);
    };
    check_resize(ResizeMode::NearestNeighbor, I8, row(I8, &[4.0, 4.0, 8.0, 8.0]));
    check_resize(ResizeMode::Bilinear, F32, row(F32, &[4.0, 5.0, 7.0, 8.0]));
    check_resize(ResizeMode::Bilinear, I8, row(I32, &[16.0, 20.0, 28.0, 32.0]));
}
