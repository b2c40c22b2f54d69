use super::for_seeds;
use tosa_runtime::math;

const SPECIAL_MAGNITUDES: [f64; 12] = [
    0.0,
    0.5,
    1.0,
    2.0,
    2.5,
    3.0,
    std::f64::consts::PI,
    5e-324,
    4_503_599_627_370_497.0,
    f64::MAX,
    f64::INFINITY,
    f64::NAN,
];

fn list_special_inputs() -> impl Iterator<Item = f64> {
    SPECIAL_MAGNITUDES.into_iter().flat_map(|x| [x, -x])
}

fn is_within_ulps(ulps: u64, actual: f64, expected: f64) -> bool {
    (actual.is_nan() && expected.is_nan()) || actual.to_bits().abs_diff(expected.to_bits()) <= ulps
}

#[track_caller]
fn check(actual: fn(f64) -> f64, expected: fn(f64) -> f64, ulps: u64) {
    let assert_close =
        |x: f64| assert!(is_within_ulps(ulps, actual(x), expected(x)), "at {x:e}: {:e}", actual(x));
    list_special_inputs().for_each(assert_close);
    for_seeds(5000, |random| {
        assert_close(f64::from_bits(random.u64(..)));
        assert_close((random.f64() - 0.5) * 16.0);
        assert_close((random.f64() - 0.5) * 1600.0);
    });
}

#[test]
fn roundings_and_roots_are_exact() {
    check(math::floor, f64::floor, 0);
    check(math::ceil, f64::ceil, 0);
    check(math::round_even, f64::round_ties_even, 0);
    check(math::sqrt, f64::sqrt, 0);
}

#[test]
fn transcendental_functions_are_within_a_few_ulp() {
    check(math::exp, f64::exp, 2);
    check(math::log, f64::ln, 4);
    check(math::sin, f64::sin, 4);
    check(math::cos, f64::cos, 4);
    check(math::tanh, f64::tanh, 6);
    check(math::erf, libm::erf, 32);
    check(|x| math::sigmoid(x.max(-700.0)), |x| 1.0 / (1.0 + (-x.max(-700.0)).exp()), 4);
}

#[test]
fn pow_agrees_with_c() {
    let assert_close = |x: f64, y: f64| {
        assert!(
            is_within_ulps(1, math::pow(x, y), x.powf(y)),
            "{x:e} ^ {y:e}: {:e}",
            math::pow(x, y)
        );
    };
    list_special_inputs().for_each(|x| list_special_inputs().for_each(|y| assert_close(x, y)));
    for_seeds(5000, |random| {
        assert_close(random.f64() * 100.0, (random.f64() - 0.5) * 50.0);
        assert_close((random.f64() - 0.5) * 100.0, random.i8(-20..20).into());
        let base = 0.5 + random.f64();
        assert_close(base, (random.f64() - 0.5) * 1500.0 / base.ln());
    });
}

#[test]
fn pow_is_exact_where_the_result_is_representable() {
    let mut expected = 5e-324;
    for exponent in -1074..1024 {
        assert_eq!(math::pow(2.0, exponent.into()), expected);
        expected *= 2.0;
    }
    for base in 3..2000_u64 {
        let powers = (1..).map_while(|n| Some((n, base.checked_pow(n).filter(|&p| p < 1 << 53)?)));
        for (exponent, power) in powers {
            assert_eq!(math::pow(base as f64, exponent.into()), power as f64);
            assert_eq!(math::pow((base * base) as f64, f64::from(exponent) / 2.0), power as f64);
        }
    }
}
