use rustc_apfloat::ieee::{BFloat, Double, Float8E4M3FN, Float8E5M2, Half};
use rustc_apfloat::{Float, FloatConvert};
use tosa_runtime::types::ElementType;

/// Checks every bit pattern, and the values at and around the midpoint to the next.
fn check<Narrow: Float + FloatConvert<Double>>(element: ElementType)
where
    Double: FloatConvert<Narrow>,
{
    let check_encoding = |value: f64| {
        let expected: Narrow = Double::from_bits(value.to_bits().into()).convert(&mut false).value;
        let actual = Narrow::from_bits(element.encode(value).into());
        assert!(actual.bitwise_eq(expected) || (actual.is_nan() && expected.is_nan()), "{value:e}");
    };
    for bits in 0..1u64 << element.bits() {
        let expected: Double = Narrow::from_bits(bits.into()).convert(&mut false).value;
        let value = element.decode(bits);
        assert_eq!(value.is_nan(), expected.is_nan());
        assert!(value.is_nan() || u128::from(value.to_bits()) == expected.to_bits(), "{bits:#x}");
        let next = element.decode(bits + 1);
        let step = if next.is_finite() { next - value } else { value - element.decode(bits - 1) };
        let midpoint = value + step / 2.0;
        [value, midpoint.next_down(), midpoint, midpoint.next_up()]
            .into_iter()
            .for_each(check_encoding);
    }
    [f64::MAX, f64::NEG_INFINITY, f64::MIN_POSITIVE, -5e-324].into_iter().for_each(check_encoding);
}

#[test]
fn narrow_floats_agree_with_apfloat() {
    check::<Float8E4M3FN>(ElementType::F8E4M3);
    check::<Float8E5M2>(ElementType::F8E5M2);
    check::<Half>(ElementType::F16);
    check::<BFloat>(ElementType::Bf16);
}

#[test]
fn sixteen_bit_floats_agree_with_half() {
    for bits in (0..=u32::MAX).step_by(65_521).filter(|&bits| !f32::from_bits(bits).is_nan()) {
        let value = f32::from_bits(bits);
        assert_eq!(
            ElementType::F16.encode(value.into()),
            half::f16::from_f32(value).to_bits().into()
        );
        assert_eq!(
            ElementType::Bf16.encode(value.into()),
            half::bf16::from_f32(value).to_bits().into()
        );
    }
}

#[test]
fn integers_round_to_even_and_saturate() {
    let encoded =
        |element: ElementType| [2.5, -3.5, 1e30, -1e30, f64::NAN].map(|x| element.encode(x) as i64);
    assert_eq!(encoded(ElementType::I4), [2, -4, 7, -8, 0]);
    assert_eq!(encoded(ElementType::U8), [2, 0, 255, 0, 0]);
    assert_eq!(encoded(ElementType::I48), [2, -4, (1 << 47) - 1, -(1 << 47), 0]);
    assert_eq!(encoded(ElementType::I64), [2, -4, i64::MAX, i64::MIN, 0]);
    assert_eq!(encoded(ElementType::U64), [2, 0, -1, 0, 0]);
}
