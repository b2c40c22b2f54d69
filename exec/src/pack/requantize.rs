//! Finds the `f32` constants with which a requantization is exact. The module
//! [`tosa_runtime::microkernel::requantize`] describes the schemes.

use super::lattice::{FloorSequence, find_first_residue_below};
use crate::analysis::scale::ChannelScale;
use tosa_runtime::microkernel::{Epilogue, MAGIC_BIAS, RequantizationScheme, Requantize};

/// 2^23. From here to 2^24, the `f32` values are the integers.
const INTEGER_RANGE_START: i64 = 1 << 23;

/// The three floats of a [`RequantizationScheme`].
pub(crate) type SchemeFloats = [f32; 3];

/// Returns the cheapest scheme for which `fit(lane, scheme)` succeeds on all lanes, with their floats.
pub(crate) fn select_scheme(
    lane_count: usize,
    mut fit: impl FnMut(usize, RequantizationScheme) -> Option<SchemeFloats>,
) -> (RequantizationScheme, Vec<SchemeFloats>) {
    use RequantizationScheme::*;
    let fit_all = |scheme| {
        Some((scheme, (0..lane_count).map(|lane| fit(lane, scheme)).collect::<Option<_>>()?))
    };
    [OneFloat, TwoFloats, Integers]
        .into_iter()
        .find_map(fit_all)
        .expect("integers are always exact")
}

/// Returns the floats of `scheme`, if it is exact for all accumulators up to `max_magnitude`.
pub(crate) fn fit_scheme(
    scheme: RequantizationScheme,
    scale: ChannelScale,
    max_magnitude: u32,
    epilogue: Requantize,
) -> Option<SchemeFloats> {
    match scheme {
        RequantizationScheme::OneFloat => fit_one_float(scale, max_magnitude, epilogue),
        RequantizationScheme::TwoFloats => fit_two_floats(scale, max_magnitude),
        RequantizationScheme::Integers => Some([0.0; 3]),
    }
}

/// Returns one channel's lane of each parameter vector of [`Requantize`]. `initial` holds its initial
/// accumulator for each `Int8Dot`.
pub(crate) fn make_requantize_params(
    scale: ChannelScale,
    initial: [i32; 3],
    scheme: RequantizationScheme,
    floats: SchemeFloats,
) -> [i32; Requantize::CHANNEL_VECTORS] {
    let [a, b, c] = floats.map(|float| float.to_bits() as i32);
    let bias = if scheme == RequantizationScheme::OneFloat { c } else { 0 };
    let [unsigned, signed, magnitude] = initial.map(|accumulator| accumulator.wrapping_add(bias));
    [
        unsigned,
        signed,
        magnitude,
        a,
        b,
        c,
        scale.multiplier,
        scale.rounding_offset(),
        scale.shift,
        scheme as i32,
    ]
}

fn fit_two_floats(scale: ChannelScale, max_magnitude: u32) -> Option<SchemeFloats> {
    let parts = [scale.multiplier & !127, scale.multiplier & 127, scale.rounding_offset()];
    let has_high_product = max_magnitude < 1 << 29 && (31..=61).contains(&scale.shift);
    (has_high_product && (max_magnitude <= 1 << 23 || scale.apply(1 << 23) > 257))
        .then(|| parts.map(|part| part as f32 / (1_u64 << (scale.shift - 1)) as f32))
}

fn fit_one_float(
    scale: ChannelScale,
    max_magnitude: u32,
    epilogue: Requantize,
) -> Option<SchemeFloats> {
    let (max_magnitude, zero_point) = (i64::from(max_magnitude), i64::from(epilogue.zero_point));
    let [min, max] = [i64::from(epilogue.min) - zero_point, i64::from(epilogue.max) - zero_point];
    // The rounding offset changes with the sign, which no linear function follows. The other limits keep
    // all products below within `i64`.
    if min < 0 && scale.rounding_offset() != 0
        || !(1e-9..0.5).contains(&scale.to_f64())
        || max_magnitude >> 28 > 0
    {
        return None;
    }
    let lowest = scale.apply(-max_magnitude).clamp(min, max);
    let highest = scale.apply(max_magnitude).clamp(min, max);
    // The smallest accumulator that gives each result in `lowest + 1..=highest`.
    let thresholds = (lowest < highest).then(|| FloorSequence {
        count: highest - lowest,
        step: 1 << scale.shift,
        start: ((2 * lowest + 1) << (scale.shift - 1)) + i64::from(scale.multiplier)
            - i64::from(scale.rounding_offset() + 1),
        divisor: scale.multiplier.into(),
    });
    // From `first` to `last`, the clamp does not decide the result, so the float must be exact.
    let first =
        thresholds.filter(|_| lowest == min).map_or(-max_magnitude, |all| all.get_term(0) - 1);
    let last = thresholds
        .filter(|_| highest == max)
        .map_or(max_magnitude, |all| all.get_term(all.count - 1));
    let min_initial = INTEGER_RANGE_START - first.min(0);

    let nearest = (scale.to_f64() as f32).to_bits();
    [nearest, nearest + 1, nearest - 1, nearest + 2, nearest - 2].into_iter().find_map(|bits| {
        // The factor is `slope / unit`. For `low < c < high`, `floor((slope * accumulator + c) / unit)` is
        // the result, and no rounding is a tie.
        let (slope, fraction_bits) = (i64::from(bits & 0x7f_ffff | 1 << 23), 150 - (bits >> 23));
        let unit = 1_i64 << fraction_bits;
        let mut low =
            if lowest > min { lowest * unit + slope * max_magnitude } else { -256 * unit };
        let mut high =
            if highest < max { (highest + 1) * unit - slope * max_magnitude } else { 256 * unit };
        if let Some(thresholds) = thresholds {
            let [min_gap, max_gap] = thresholds.find_extremes(unit, -slope);
            low = low.max((lowest + 1) * unit + max_gap);
            high = high.min((lowest + 1) * unit + min_gap + slope);
        }
        let width = Some(high - low - 1).filter(|&width| width > 0)? as u64;
        // The kernel's `c` is `slope * initial + unit / 2 - unit * integer`.
        let get_excess = |initial: i64| slope * initial + unit / 2 - low - 1;
        let start = (get_excess(min_initial) & (unit - 1)) as u64;
        let distance = find_first_residue_below(slope as u64, start, unit as u64, width)?;
        let initial = Some(min_initial + distance as i64)
            .filter(|initial| initial + last.max(0) < 2 * INTEGER_RANGE_START)?;
        let addend = MAGIC_BIAS as i64 + zero_point - (get_excess(initial) >> fraction_bits);
        Some([f32::from_bits(bits), addend as f32, initial as f32])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Both functions are monotone, so they are equal if they agree at both ends and around each threshold.
    #[test]
    fn one_float_is_exact_for_every_accumulator() {
        let (mut random, mut fit_count) = (fastrand::Rng::with_seed(0), 0);
        for _ in 0..2000 {
            let multiplier = random.i32(1 << 30..) & -1 << random.choice([0, 0, 0, 8, 28]).unwrap();
            let dropped_bits = random.choice([0, 0, 16]).unwrap();
            let scale = ChannelScale {
                multiplier: multiplier >> dropped_bits,
                shift: random.choice([32..46, 32..62]).map(|range| random.i32(range)).unwrap()
                    - dropped_bits,
                double_round: random.bool(),
            };
            let (zero_point, other) = (random.u8(..), random.u8(..));
            let min = random.choice([0, zero_point, other]).unwrap();
            let max = if random.bool() { u8::MAX } else { random.u8(min..) };
            let epilogue = Requantize { zero_point, min, max, is_signed: false };
            let limit = random.i64(1 << 27..1 << 28) >> random.u32(..28);
            let Some([factor, addend, initial]) = fit_one_float(scale, limit as u32, epilogue)
            else {
                continue;
            };
            fit_count += 1;
            let clamp = |result: i64| result.clamp(min.into(), max.into());
            let check = |accumulator: i64| {
                let float = f32::from_bits((i64::from(initial.to_bits()) + accumulator) as u32);
                let actual = i64::from(float.mul_add(factor, addend).to_bits())
                    - i64::from(MAGIC_BIAS.to_bits());
                let expected = scale.apply(accumulator) + i64::from(zero_point);
                assert_eq!(clamp(actual), clamp(expected), "{scale:?} at {accumulator}");
            };
            for result in -256..=256 {
                let offset = f64::from(scale.rounding_offset()) / f64::from(scale.multiplier);
                let threshold = ((f64::from(result) - 0.5) / scale.to_f64() - offset) as i64;
                (threshold - 2..threshold + 3).for_each(|near| check(near.clamp(-limit, limit)));
            }
            [-limit, limit].into_iter().for_each(check);
        }
        assert!(fit_count > 1000, "only {fit_count} scales have a fit");
    }
}
