//! Fixed-point scales, as `rescale` applies them.

/// The scale `multiplier / 2^shift` of one channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ChannelScale {
    /// Not negative.
    pub multiplier: i32,
    /// From 2 to 62.
    pub shift: i32,
    pub double_round: bool,
}

impl ChannelScale {
    /// The specification's fixed-point form of `1 / count`.
    pub fn reciprocal(count: usize) -> Self {
        let bits = count.next_power_of_two().ilog2();
        let multiplier = (((1_u64 << 30) + 1) << bits) / count as u64;
        Self { multiplier: multiplier as i32, shift: 30 + bits as i32, double_round: false }
    }

    /// What double rounding adds to a non-negative product, and subtracts from a negative one.
    pub fn rounding_offset(self) -> i32 {
        if self.double_round && self.shift > 31 { 1 << 30 } else { 0 }
    }

    pub fn to_f64(self) -> f64 {
        f64::from(self.multiplier) / (1_u64 << self.shift) as f64
    }

    pub fn apply(self, value: i64) -> i64 {
        let offset = i64::from(self.rounding_offset()) * if value < 0 { -1 } else { 1 };
        (value * i64::from(self.multiplier) + offset + (1 << (self.shift - 1))) >> self.shift
    }

    /// Returns true if twice the scaled value fits `i32` for all values up to `max_magnitude`.
    pub fn fits_i32(self, max_magnitude: u32) -> bool {
        self.apply(max_magnitude.into()) < 1 << 29
    }
}

/// A `rescale` of `i32` accumulators to `i8`.
#[derive(Clone)]
pub(crate) struct OutputRescale {
    /// One for each channel.
    pub scales: Vec<ChannelScale>,
    pub zero_point: i8,
}
