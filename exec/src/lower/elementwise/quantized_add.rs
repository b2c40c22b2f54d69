//! A quantized `add` is nearly always exactly a linear function of its two bytes, rounded and clamped. Both
//! are close to the same sum, so only the few pairs of bytes for which that is nearly an integer can differ.

use crate::analysis::scale::ChannelScale;
use crate::collect::CollectVec;
use tosa_runtime::kernels::elementwise::int8::QuantizedAddParams;
use tosa_runtime::microkernel::Requantize;

/// An offset of this magnitude leaves room for the products in 32 bits.
const MAX_OFFSET: i64 = 1 << 46;

/// Sums of scaled terms up to this magnitude fit `i64` with 36 fraction bits.
const MAX_SCALED_TERM: i64 = 1 << 23;

/// The high half of a factor is an `i16`.
const MAX_FACTOR: i64 = (i16::MAX as i64) << 16;

/// The changes of both slopes that are tried, each with both signs.
const SLOPE_STEPS: [[i64; 2]; 9] =
    [[0, 0], [1, 1], [1, 0], [0, 1], [1, -1], [3, 3], [3, 0], [0, 3], [3, -3]];

/// Returns the least-squares slope of 256 values.
fn fit_slope(values: &[i64]) -> f64 {
    // Twice each index's distance from the mean.
    let distances = (-255..=255_i64).step_by(2);
    let moment: i64 = distances.clone().zip(values).map(|(distance, value)| distance * value).sum();
    2.0 * moment as f64 / distances.map(|distance| distance * distance).sum::<i64>() as f64
}

/// Returns the parameters that requantize the sum of two `terms`, each listed for every `u8`, if any do.
pub(super) fn fit_quantized_add(
    terms: [&[i64]; 2],
    scale: ChannelScale,
    requantize: Requantize,
) -> Option<QuantizedAddParams> {
    let [a, b] = terms.map(|values| fit_slope(values) * scale.to_f64());
    let shift =
        (0..=20).rev().find(|&shift| a.abs().max(b.abs()) * f64::from(1 << shift) < 32767.0)?;
    let (fraction_bits, bounds) = (16 + shift, [requantize.min, requantize.max]);
    let factors = [a, b].map(|factor| (factor * (1_i64 << fraction_bits) as f64).round() as i64);
    let (unit, [min, max]) = (1_i64 << fraction_bits, bounds.map(i64::from));
    let to_fixed_point = |product: i128| (product << fraction_bits >> scale.shift) as i64;
    if terms.iter().any(|terms| terms.iter().any(|&term| scale.apply(term).abs() > MAX_SCALED_TERM))
    {
        return None;
    }
    let scaled = terms.map(|terms| {
        let scale_term = |&term| to_fixed_point(i128::from(term) * i128::from(scale.multiplier));
        terms.iter().map(scale_term).collect_vec()
    });

    // The fraction of each second term, with its byte in the low 8 bits.
    let mut keys =
        (0..).zip(&scaled[1]).map(|(b, term)| (term & (unit - 1)) << 8 | b).collect_vec();
    keys.sort_unstable();
    let center = unit / 2 + i64::from(requantize.zero_point) * unit;
    let tolerance = to_fixed_point(scale.rounding_offset().into()) + 3;
    // Before it is rounded down, each result is the linear function with an offset in this range.
    let bound_offsets = |factors: [i64; 2]| {
        let (mut min_offset, mut max_offset) = (center - tolerance, center + tolerance);
        for (scaled, factor) in scaled.iter().zip(factors) {
            let errors = (0..).zip(scaled).map(|(byte, term)| term - byte * factor);
            min_offset += errors.clone().fold(i64::MAX, i64::min);
            max_offset += errors.fold(i64::MIN, i64::max);
        }
        (min_offset, max_offset)
    };
    let find_offset = |factors: [i64; 2]| {
        let (mut min_offset, mut max_offset) = bound_offsets(factors);
        // With any such offset, a sum that is further than `margin` from an integer has the right result.
        let margin = max_offset - min_offset;
        (min_offset, max_offset) = (min_offset.max(-MAX_OFFSET), max_offset.min(MAX_OFFSET));
        for a in 0..256 {
            let min_fraction = (-scaled[0][a] - center - margin) & (unit - 1);
            let (below, above) = keys.split_at(keys.partition_point(|key| key >> 8 < min_fraction));
            let is_near = |key: &&i64| ((*key >> 8) - min_fraction) & (unit - 1) <= 2 * margin;
            for b in above.iter().chain(below).take_while(is_near).map(|key| key & 255) {
                let sum = terms[0][a] + terms[1][b as usize];
                let result = (scale.apply(sum) + i64::from(requantize.zero_point)).clamp(min, max);
                let offset = result * unit - a as i64 * factors[0] - b * factors[1];
                if result > min {
                    min_offset = min_offset.max(offset);
                }
                if result < max {
                    max_offset = max_offset.min(offset + unit - 1);
                }
            }
            if min_offset > max_offset {
                return None;
            }
        }
        Some(min_offset)
    };
    // Another slope can put the few sums that are nearly integers on the right side. A step changes the function by about
    // its margin.
    let (min_offset, max_offset) = bound_offsets(factors);
    let step = ((max_offset - min_offset) / 256).max(1);
    let (factors, offset) =
        SLOPE_STEPS.iter().flat_map(|&steps| [steps, steps.map(|count| -count)]).skip(1).find_map(
            |steps| {
                let factors = [0, 1].map(|index| factors[index] + steps[index] * step);
                factors.iter().all(|factor| factor.abs() <= MAX_FACTOR).then_some(())?;
                Some((factors, find_offset(factors)?))
            },
        )?;
    // A signed low half, and the high half that completes it.
    let split = |number: i64| [i32::from(number as i16), ((number + (1 << 15)) >> 16) as i32];
    let [a, b] = factors.map(split);
    Some(QuantizedAddParams {
        factors: [0, 1].map(|half| a[half] & 0xffff | b[half] << 16),
        offset: split(offset),
        shift,
        bounds: bounds.map(|bound| i32::from_ne_bytes([bound; 4])),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fit_is_exact_for_every_pair_of_bytes() {
        let (mut random, mut fit_count) = (fastrand::Rng::with_seed(0), 0);
        for _ in 0..100 {
            let input_shift = random.choice([4, 12, 20, 20]).unwrap();
            let mut create_scale = |shift| {
                let multiplier = if random.bool() { 1 << 30 } else { random.i32(1 << 30..) };
                ChannelScale {
                    multiplier,
                    shift: shift + random.i32(0..3),
                    double_round: random.bool(),
                }
            };
            let (scales, scale) = ([31, 31].map(&mut create_scale), create_scale(29 + input_shift));
            let terms = scales.map(|scale| {
                let (zero_point, sign) = (random.i64(0..256), random.choice([1, 1, -1]).unwrap());
                Vec::from_iter(
                    (0..256).map(|byte| sign * scale.apply((byte - zero_point) << input_shift)),
                )
            });
            let (zero_point, max) = (random.u8(..200), random.u8(200..));
            let min = if random.bool() { 0 } else { zero_point };
            let requantize = Requantize { zero_point, min, max, is_signed: false };
            let Some(params) = fit_quantized_add([&terms[0], &terms[1]], scale, requantize) else {
                continue;
            };
            fit_count += 1;
            let join = |[low, high]: [i32; 2]| i64::from(low) + (i64::from(high) << 16);
            let factors = [16, 0].map(|bits| join(params.factors.map(|pair| pair << bits >> 16)));
            let clamp = |result: i64| result.clamp(min.into(), max.into());
            for (a, b) in (0..1 << 16).map(|pair| (pair >> 8, pair & 255)) {
                let sum = a as i64 * factors[0] + b as i64 * factors[1] + join(params.offset);
                let expected = scale.apply(terms[0][a] + terms[1][b]) + i64::from(zero_point);
                assert_eq!(
                    clamp(sum >> (16 + params.shift)),
                    clamp(expected),
                    "{scale:?} at {a}, {b}"
                );
            }
        }
        assert!(fit_count > 65, "only {fit_count} sums have a fit");
    }
}
