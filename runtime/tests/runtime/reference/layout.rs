use super::{Tensor, check, for_seeds, random_shape, run};
use fastrand::Rng;
use tosa_runtime::reference::*;
use tosa_runtime::types::{ElementType, FaultDetail};

fn for_tensors(test: impl Fn(&Tensor, &mut Rng)) {
    for_seeds(100, |random| {
        let element = random
            .choice([ElementType::I8, ElementType::F16, ElementType::F32, ElementType::I64])
            .unwrap();
        let shape = random_shape(random.usize(1..5), random);
        test(&Tensor::random(element, &shape, random), random);
    });
}

/// The tensor whose element at each index is `input`'s at `source(axis, index)`.
fn remap_indices(
    input: &Tensor,
    shape: &[usize],
    source: impl Fn(usize, &[usize]) -> usize,
) -> Tensor {
    Tensor::from_fn(input.element, shape, |index| {
        input.at::<i64>(&(0..shape.len()).map(|axis| source(axis, index)).collect::<Vec<_>>())
    })
}

fn create_shape_tensor(values: &[usize]) -> Tensor {
    Tensor::from_fn(ElementType::I64, &[values.len()], |index| values[index[0]] as i64)
}

#[test]
fn transpose() {
    for_tensors(|input, random| {
        let mut perms: Vec<usize> = (0..input.shape.len()).collect();
        random.shuffle(&mut perms);
        let shape: Vec<usize> = perms.iter().map(|&axis| input.shape[axis]).collect();
        let source = |axis, index: &[usize]| index[perms.iter().position(|&p| p == axis).unwrap()];
        check(RefTranspose::new(&perms), &[input], &remap_indices(input, &shape, source));
    });
    assert_eq!(format!("{:?}", RefTranspose::new(&[1, 0])), "RefTranspose::new(&[1, 0])");
}

#[test]
fn reverse() {
    for_tensors(|input, random| {
        let axis = random.usize(..input.shape.len());
        let source = |current_axis: usize, index: &[usize]| {
            if current_axis == axis {
                input.shape[axis] - 1 - index[axis]
            } else {
                index[current_axis]
            }
        };
        check(RefReverse { axis }, &[input], &remap_indices(input, &input.shape, source));
    });
}

#[test]
fn tile() {
    for_tensors(|input, random| {
        let shape: Vec<usize> = input.shape.iter().map(|size| size * random.usize(1..3)).collect();
        let source = |axis: usize, index: &[usize]| index[axis] % input.shape[axis];
        check(RefTile, &[input], &remap_indices(input, &shape, source));
    });
}

#[test]
fn slice_and_pad_are_inverses() {
    for_tensors(|input, random| {
        let start: Vec<usize> = input.shape.iter().map(|&size| random.usize(..size)).collect();
        let bounds = input.shape.iter().zip(&start);
        let shape: Vec<usize> =
            bounds.map(|(size, start)| random.usize(1..=size - start)).collect();
        let slice = remap_indices(input, &shape, |axis, index| start[axis] + index[axis]);
        check(RefSlice, &[input, &create_shape_tensor(&start)], &slice);

        let amounts = |axis: usize| [start[axis], input.shape[axis] - start[axis] - shape[axis]];
        let padding = create_shape_tensor(&(0..shape.len()).flat_map(amounts).collect::<Vec<_>>());
        let padded = Tensor::from_fn(input.element, &input.shape, |index| {
            let is_in_slice = |axis: usize| index[axis].wrapping_sub(start[axis]) < shape[axis];
            if (0..shape.len()).all(is_in_slice) { input.at(index) } else { 1.5 }
        });
        check(RefPad, &[&slice, &padding, &Tensor::vector(input.element, &[1.5])], &padded);
    });
}

#[test]
fn an_out_of_bounds_slice_fails() {
    let input = create_shape_tensor(&[1, 2, 3]);
    for start in [-1, 2, i64::MAX] {
        let starts = Tensor::vector(ElementType::I64, &[start]);
        assert_eq!(
            run(RefSlice, &[&input, &starts], ElementType::I64, &[2]),
            Err(FaultDetail::RangeOutOfBounds { start, length: 2, size: 3 })
        );
    }
}

#[test]
fn an_incompatible_result_size_fails() {
    let input = create_shape_tensor(&[1, 2, 3]);
    let expected = Err(FaultDetail::SizeMismatch { input_size: 3, result_size: 4 });
    assert_eq!(run(RefCopy, &[&input], ElementType::I64, &[4]), expected);
    assert_eq!(run(RefTile, &[&input], ElementType::I64, &[4]), expected);
}

#[test]
fn concat() {
    for_tensors(|expected, random| {
        let axis = random.usize(..expected.shape.len());
        let split_index = random.usize(..=expected.shape[axis]);
        let [first, second] = [0..split_index, split_index..expected.shape[axis]].map(|range| {
            let mut shape = expected.shape.clone();
            shape[axis] = range.len();
            remap_indices(expected, &shape, |current_axis, index| {
                index[current_axis] + usize::from(current_axis == axis) * range.start
            })
        });
        check(RefConcat { axis }, &[&first, &second], expected);
    });
}

#[test]
fn gather_and_scatter_check_their_indices() {
    let values = Tensor::new(ElementType::I16, &[2, 3, 1], &[1i64, 2, 3, 4, 5, 6]);
    let indices = |last: i64| Tensor::new(ElementType::I32, &[2, 1], &[2, last]);
    let rows = |values: &[i64]| Tensor::new(ElementType::I16, &[2, values.len() / 2, 1], values);
    check(RefGather, &[&values, &indices(0)], &rows(&[3, 4]));
    check(RefScatter, &[&values, &indices(0), &rows(&[8, 9])], &rows(&[1, 2, 8, 9, 5, 6]));
    for invalid_index in [-1, 3] {
        let gathered =
            run(RefGather, &[&values, &indices(invalid_index)], ElementType::I16, &[2, 1, 1]);
        assert_eq!(gathered, Err(FaultDetail::IndexOutOfRange { index: invalid_index, size: 3 }));
    }
}
