use super::{Tensor, check, for_seeds, random_shape, run};
use tosa_runtime::reference::*;
use tosa_runtime::types::ElementType::{self, Bool, F32, I8, I16, I32, I64, U8, U64};
use tosa_runtime::types::{FaultDetail, NanMode, RoundingMode};

fn ints(element: ElementType, values: &[i64]) -> Tensor {
    Tensor::vector(element, values)
}

fn floats(values: &[f64]) -> Tensor {
    Tensor::vector(F32, values)
}

#[test]
fn operands_broadcast_independently() {
    for_seeds(200, |random| {
        let shape = random_shape(random.usize(0..5), random);
        let [condition, on_true, on_false] = [Bool, I16, I16].map(|element| {
            let operand_shape: Vec<_> =
                shape.iter().map(|&size| if random.bool() { size } else { 1 }).collect();
            Tensor::random(element, &operand_shape, random)
        });
        let select = |index: &[usize]| {
            if condition.at::<i64>(index) != 0 { &on_true } else { &on_false }.at::<i64>(index)
        };
        check(RefSelect, &[&condition, &on_true, &on_false], &Tensor::from_fn(I16, &shape, select));
    });
}

#[test]
fn divisions_truncate_floor_or_ceil() {
    let operands = [&ints(I32, &[7, -7, 7, -7, -1 << 31]), &ints(I32, &[2, 2, -2, -2, -1])];
    check(RefBinary::IntDiv, &operands, &ints(I32, &[3, -3, -3, 3, -1 << 31]));
    check(RefBinary::DivFloor, &operands, &ints(I32, &[3, -4, -4, 3, -1 << 31]));
    check(RefBinary::DivCeil, &operands, &ints(I32, &[4, -3, -3, 4, -1 << 31]));
    let by_zero = run(RefBinary::IntDiv, &[operands[0], &ints(I32, &[0])], I32, &[5]);
    assert_eq!(by_zero, Err(FaultDetail::DivisionByZero));
}

#[test]
fn shifts_use_the_element_bit_width() {
    let operands = [&ints(I8, &[-128, -3, 3, 127]), &ints(I8, &[7, 1, 1, 0])];
    check(RefBinary::LeftShift, &operands, &ints(I8, &[0, -6, 6, 127]));
    check(RefBinary::LogicalRightShift, &operands, &ints(I8, &[1, 126, 1, 127]));
    check(RefBinary::ArithmeticRightShift, &operands, &ints(I8, &[-1, -2, 1, 127]));
    check(RefBinary::RoundingRightShift, &operands, &ints(I8, &[-1, -1, 2, 127]));
    for (amount, limit) in [(-1, 0), (8, 7)] {
        let shifted = run(RefBinary::LeftShift, &[operands[0], &ints(I8, &[amount])], I8, &[4]);
        assert_eq!(shifted, Err(FaultDetail::ShiftOutOfRange { amount, limit }));
    }
}

#[test]
fn lenient_shifts_by_the_width_or_more_give_the_mathematical_result() {
    for element in [I8, I16, I32, I64] {
        let (min, max) = (element.range().0 as i64, element.range().1 as i64);
        let values = ints(element, &[min, -1, 1, max]);
        for amount in [element.bits().into(), i64::from(element.bits()) + 1, max] {
            let operands = [&values, &ints(element, &[amount])];
            let zeros = ints(element, &[0; 4]);
            check(Lenient(RefBinary::LeftShift), &operands, &zeros);
            check(Lenient(RefBinary::LogicalRightShift), &operands, &zeros);
            check(Lenient(RefBinary::RoundingRightShift), &operands, &zeros);
            let signs = ints(element, &[-1, -1, 0, 0]);
            check(Lenient(RefBinary::ArithmeticRightShift), &operands, &signs);
        }
        let operands = [&values, &ints(element, &[-1])];
        let negative = run(Lenient(RefBinary::LeftShift), &operands, element, &[4]);
        assert_eq!(negative, Err(FaultDetail::ShiftOutOfRange { amount: -1, limit: 0 }));
    }
}

#[test]
fn only_a_lenient_scale_shifts_by_63_or_more() {
    let kernel = RefApplyScale { rounding_mode: RoundingMode::SingleRound };
    let operands =
        [&ints(I64, &[1 << 40]), &ints(I32, &[1 << 30]), &ints(I8, &[63, 64, 71, 72, 127])];
    check(Lenient(kernel), &operands, &ints(I32, &[128, 64, 1, 0, 0]));
    assert_eq!(
        run(kernel, &operands, I32, &[5]),
        Err(FaultDetail::ShiftOutOfRange { amount: 63, limit: 62 })
    );
}

#[test]
fn mul_widens_and_then_shifts() {
    let hundred = ints(I8, &[100]);
    check(RefMul, &[&hundred, &hundred, &ints(I8, &[0])], &ints(I32, &[10_000]));
    let large = ints(I32, &[1 << 30, 3]);
    check(RefMul, &[&large, &large, &ints(I8, &[31])], &ints(I32, &[1 << 29, 0]));
    let result = run(RefMul, &[&large, &large, &ints(I8, &[64])], I32, &[2]);
    assert_eq!(result, Err(FaultDetail::ShiftOutOfRange { amount: 64, limit: 63 }));
}

#[test]
fn u64_values_with_the_top_bit_set_are_positive() {
    let operands = [&ints(U64, &[-1, 1]), &ints(U64, &[2, -2])];
    check(RefCompare::Greater, &operands, &ints(Bool, &[1, 0]));
    check(RefBinary::IntDiv, &operands, &ints(U64, &[i64::MAX, 0]));
    check(RefCast, &operands[..1], &floats(&[2f64.powi(64), 1.0]));
}

#[test]
fn min_and_max_are_commutative_for_nan_and_zero() {
    let nan = f64::NAN;
    let operands = [&floats(&[nan, 1.0, 0.0, -0.0]), &floats(&[1.0, nan, -0.0, 0.0])];
    let (propagate, ignore) = (NanMode::Propagate, NanMode::Ignore);
    check(RefMaximum { nan_mode: propagate }, &operands, &floats(&[nan, nan, 0.0, 0.0]));
    check(RefMaximum { nan_mode: ignore }, &operands, &floats(&[1.0, 1.0, 0.0, 0.0]));
    check(RefMinimum { nan_mode: propagate }, &operands, &floats(&[nan, nan, -0.0, -0.0]));
    check(RefMinimum { nan_mode: ignore }, &operands, &floats(&[1.0, 1.0, -0.0, -0.0]));
    check(RefCompare::GreaterEqual, &operands, &ints(Bool, &[0, 0, 1, 1]));
    let clamp = RefClamp { min: F32.encode(0.5), max: F32.encode(0.75), nan_mode: ignore };
    check(clamp, &operands[..1], &floats(&[0.5, 0.75, 0.5, 0.5]));
}

#[test]
fn casts_round_once() {
    // An f64 would round this down to a tie between two f32s.
    let above_tie = (1 << 60) + (1 << 36) + 1;
    check(RefCast, &[&ints(I64, &[above_tie])], &floats(&[2f64.powi(60) + 2f64.powi(37)]));
    check(RefCast, &[&ints(I32, &[256, -129])], &ints(I8, &[0, 127]));
    check(RefCast, &[&ints(I32, &[256, 0])], &ints(Bool, &[1, 0]));
    check(RefCast, &[&ints(Bool, &[1, 0])], &floats(&[1.0, 0.0]));
    check(RefCast, &[&ints(U8, &[200])], &ints(I32, &[200]));
}

#[test]
fn rescale_follows_its_rounding_mode() {
    let (zero, half) = (ints(I32, &[0]), ints(I32, &[1 << 30]));
    let operands = [&ints(I32, &[1, -3, 2000]), &half, &ints(I8, &[32]), &zero, &ints(I8, &[1])];
    let rescale =
        |rounding_mode| RefRescale { rounding_mode, input_unsigned: false, output_unsigned: false };
    check(rescale(RoundingMode::SingleRound), &operands, &ints(I8, &[1, 0, 127]));
    check(rescale(RoundingMode::DoubleRound), &operands, &ints(I8, &[2, 0, 127]));
    let operands =
        [&ints(I8, &[-1, 0]), &half, &ints(I8, &[30]), &ints(I8, &[-128]), &ints(I16, &[0])];
    let unsigned = RefRescale { input_unsigned: true, ..rescale(RoundingMode::SingleRound) };
    check(unsigned, &operands, &ints(I16, &[127, -128]));
}

#[test]
fn i16_tables_interpolate() {
    let table = Tensor::from_fn(I16, &[513], |index| 10 * index[0] as i64);
    let input = ints(I16, &[-32768, 64, 32767]);
    check(RefTable, &[&input, &table], &ints(I32, &[0, 2565 * 128, 5120 * 128 - 10]));
    assert_eq!(
        run(RefTable, &[&input, &input], I32, &[3]),
        Err(FaultDetail::IndexOutOfRange { index: 512, size: 3 })
    );
}

#[test]
fn shape_functions_report_values_outside_their_domain() {
    for (kernel, value, limit) in [
        (RefUnary::Exp2, 63, 62),
        (RefUnary::Exp2, -1, 0),
        (RefUnary::Log2Ceil, 0, 1),
        (RefUnary::Log2Floor, -4, 1),
    ] {
        let result = run(kernel, &[&ints(I64, &[value])], I64, &[1]);
        assert_eq!(result, Err(FaultDetail::ShapeOutOfRange { value, limit }));
    }
}

#[test]
fn unary_integer_ops() {
    let input = [&ints(I32, &[1, 5, 8])];
    check(RefUnary::Clz, &[&ints(I32, &[0, 1, -1])], &ints(I32, &[32, 31, 0]));
    check(RefUnary::Log2Ceil, &input, &ints(I32, &[0, 3, 3]));
    check(RefUnary::Log2Floor, &input, &ints(I32, &[0, 2, 3]));
    check(RefUnary::Exp2, &input, &ints(I32, &[2, 32, 256]));
    check(RefUnary::LogicalNot, &[&ints(Bool, &[0, 1])], &ints(Bool, &[1, 0]));
    let zero = ints(I8, &[0]);
    check(RefNegate, &[&ints(I8, &[-128, 5]), &zero, &ints(I8, &[1])], &ints(I8, &[127, -4]));
}
