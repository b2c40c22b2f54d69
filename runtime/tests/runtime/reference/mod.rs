//! Checks the reference kernels against naive per-element definitions.

mod elementwise;
mod encoding;
mod layout;
mod math;
mod reduce;
mod windows;

use fastrand::Rng;
use tosa_runtime::reference::ReferenceKernel;
use tosa_runtime::types::{ElementType, FaultDetail, Number, View, ViewMut};

#[derive(Clone, Debug, PartialEq)]
struct Tensor {
    element: ElementType,
    shape: Vec<usize>,
    bytes: Vec<u8>,
}

impl Tensor {
    /// Filled with a byte pattern that reveals elements that a kernel did not write.
    fn poisoned(element: ElementType, shape: &[usize]) -> Self {
        let bytes = vec![0xa5; shape.iter().product::<usize>() * element.size()];
        Self { element, shape: shape.to_vec(), bytes }
    }

    fn new<N: Number>(element: ElementType, shape: &[usize], values: &[N]) -> Self {
        let mut tensor = Self::poisoned(element, shape);
        assert_eq!(tensor.view().count(), values.len());
        tensor.view_mut().store(0, values);
        tensor
    }

    fn vector<N: Number>(element: ElementType, values: &[N]) -> Self {
        Self::new(element, &[values.len()], values)
    }

    fn from_fn<N: Number>(
        element: ElementType,
        shape: &[usize],
        get_value: impl Fn(&[usize]) -> N,
    ) -> Self {
        let values: Vec<N> = indices(shape).iter().map(|index| get_value(index)).collect();
        Self::new(element, shape, &values)
    }

    /// Small integers, whose sums of products are exact in floats too.
    fn random(element: ElementType, shape: &[usize], random: &mut Rng) -> Self {
        let values: Vec<f64> = indices(shape).iter().map(|_| random.i8(..).into()).collect();
        Self::new(element, shape, &values)
    }

    fn view(&self) -> View<'_> {
        View { element: self.element, shape: &self.shape, bytes: &self.bytes }
    }

    fn view_mut(&mut self) -> ViewMut<'_> {
        ViewMut { element: self.element, shape: &self.shape, bytes: &mut self.bytes }
    }

    /// Returns the element at `index`. Dimensions of size 1 are broadcast.
    fn at<N: Number>(&self, index: &[usize]) -> N {
        let steps = self.shape.iter().zip(index);
        self.view().get(steps.fold(0, |offset, (&size, &step)| offset * size + step.min(size - 1)))
    }

    fn values<N: Number>(&self) -> Vec<N> {
        (0..self.view().count()).map(|position| self.view().get(position)).collect()
    }
}

/// Every index of a shape, in row-major order.
fn indices(shape: &[usize]) -> Vec<Vec<usize>> {
    shape.iter().fold(vec![Vec::new()], |prefixes, &size| {
        prefixes
            .iter()
            .flat_map(|prefix| (0..size).map(move |last| [prefix, &[last][..]].concat()))
            .collect()
    })
}

fn run(
    kernel: impl ReferenceKernel,
    operands: &[&Tensor],
    element: ElementType,
    shape: &[usize],
) -> Result<Tensor, FaultDetail> {
    let mut result = Tensor::poisoned(element, shape);
    let operands: Vec<View> = operands.iter().map(|operand| operand.view()).collect();
    kernel.run(&operands, &mut [result.view_mut()]).map(|()| result)
}

#[track_caller]
fn check(kernel: impl ReferenceKernel, operands: &[&Tensor], expected: &Tensor) {
    let shapes: Vec<_> = operands.iter().map(|operand| &operand.shape).collect();
    let description = format!("{kernel:?} of {shapes:?} into {:?}", expected.element);
    let result = run(kernel, operands, expected.element, &expected.shape).expect(&description);
    let (actual_values, expected_values) = (result.values::<f64>(), expected.values::<f64>());
    assert!(
        result == *expected,
        "{description}: expected {expected_values:?}, got {actual_values:?}"
    );
}

fn for_seeds(count: u64, test: impl Fn(&mut Rng)) {
    (0..count).for_each(|seed| test(&mut Rng::with_seed(seed)));
}

/// Returns small sizes, with occasionally one that exceeds a kernel's block length.
fn random_shape(rank: usize, random: &mut Rng) -> Vec<usize> {
    let long_axis = random.usize(..2 * rank.max(1));
    (0..rank).map(|axis| random.usize(if axis == long_axis { 30..300 } else { 1..4 })).collect()
}
