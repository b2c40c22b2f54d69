//! Searches over the integer points along a line. Like Euclid's algorithm, they take logarithmic time.

/// The sequence `floor((step * index + start) / divisor)`, for `index` in `0..count`.
#[derive(Clone, Copy, Debug)]
pub(super) struct FloorSequence {
    /// Positive.
    pub count: i64,
    /// Not negative.
    pub step: i64,
    pub start: i64,
    /// Positive.
    pub divisor: i64,
}

impl FloorSequence {
    pub fn get_term(self, index: i64) -> i64 {
        (self.step * index + self.start).div_euclid(self.divisor)
    }

    /// Returns the minimum and the maximum of `index_factor * index + term_factor * term`.
    pub fn find_extremes(self, index_factor: i64, term_factor: i64) -> [i64; 2] {
        let Self { count, step, start, divisor } = self;
        let first_term = start.div_euclid(divisor);
        let first = term_factor * first_term;
        if count == 1 {
            return [first; 2];
        }
        // What remains of the terms starts at 0, and increases by at most 1 for each index.
        let index_factor = index_factor + term_factor * (step / divisor);
        let (step, start) = (step % divisor, start - first_term * divisor);
        let last_term = (step * (count - 1) + start) / divisor;
        let last = index_factor * (count - 1) + term_factor * last_term;
        let (mut min, mut max) = (last.min(0), last.max(0));
        if last_term > 0 {
            // Any other extreme is at an index at which the term increases, or at the one before it.
            let increases = Self {
                count: last_term,
                step: divisor,
                start: divisor - start + step - 1,
                divisor: step,
            };
            let [low, high] = increases.find_extremes(term_factor, index_factor);
            min = min.min(low + term_factor.min(-index_factor));
            max = max.max(high + term_factor.max(-index_factor));
        }
        [first + min, first + max]
    }
}

/// Returns the smallest `index` for which `(step * index + start) % modulus < width`, unless `step * index`
/// overflows. `step` and `start` must be less than `modulus`, and `width` must be positive.
pub(super) fn find_first_residue_below(
    step: u64,
    start: u64,
    modulus: u64,
    width: u64,
) -> Option<u64> {
    if start < width {
        return Some(0);
    }
    // The first residues after each wrap-around, subtracted from `width - 1`, are such a sequence too.
    let next_step = modulus.checked_rem(step)?;
    let next_start = (modulus - start + width - 1) % step;
    let wrap_count = 1 + find_first_residue_below(next_step, next_start, step, width)?;
    Some((wrap_count.checked_mul(modulus)? - start).div_ceil(step))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extremes_equal_those_of_an_enumeration() {
        let mut random = fastrand::Rng::with_seed(0);
        for _ in 0..5000 {
            let limit = 1 << random.u32(1..20);
            let sequence = FloorSequence {
                count: random.i64(1..100),
                step: random.i64(0..limit),
                start: random.i64(-limit..limit),
                divisor: random.i64(1..limit),
            };
            let term_factor = random.i64(-1000..1000);
            // Factors that nearly cancel put the extremes between the ends.
            let index_factor = random.i64(-3..4) - term_factor * sequence.step / sequence.divisor;
            let values = (0..sequence.count)
                .map(|index| index_factor * index + term_factor * sequence.get_term(index));
            let expected = [values.clone().min().unwrap(), values.max().unwrap()];
            assert_eq!(sequence.find_extremes(index_factor, term_factor), expected, "{sequence:?}");
        }
    }

    #[test]
    fn the_first_residue_equals_that_of_an_enumeration() {
        let mut random = fastrand::Rng::with_seed(0);
        for _ in 0..5000 {
            let modulus = random.u64(1..300);
            let (step, start) = (random.u64(..modulus), random.u64(..modulus));
            let width = random.u64(1..20);
            let expected = (0..modulus).find(|index| (step * index + start) % modulus < width);
            assert_eq!(find_first_residue_below(step, start, modulus, width), expected);
        }
    }
}
