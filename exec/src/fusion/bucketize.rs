//! Matches bucketing: the sum of a scalar's comparisons with constants is its rank among them.

use super::scope::Scope;
use crate::analysis::ops::get_spec;
use tosa_dialect::sort::sort;
use tosa_dialect::{Op, OpKind, Value};
use tosa_runtime::kernels::bucketize::Bucketize;
use tosa_runtime::types::ElementType;

/// The number of thresholds that are less than a scalar.
pub(crate) struct BucketizeMatch<'m> {
    /// The comparison and the cast before the sum.
    pub ops: [Op<'m>; 2],
    pub input: Value<'m>,
    /// Sorted keys of [`Bucketize`].
    pub thresholds: Vec<i32>,
}

pub(super) fn match_bucketize<'m>(scope: &Scope<'m>, sum: Op<'m>) -> Option<BucketizeMatch<'m>> {
    let find_sole_producer = |value: Value<'m>, kind| {
        scope.find_producer(value, kind).filter(|_| value.use_count() == 1)
    };
    let is_scalar =
        |value, element| get_spec(value).element == element && get_spec(value).count() == 1;
    if sum.kind() != OpKind::ReduceSum || !is_scalar(sum.result(0), ElementType::I32) {
        return None;
    }
    let cast = find_sole_producer(sum.operand(0), OpKind::Cast)?;
    let comparison = [OpKind::Greater, OpKind::GreaterEqual]
        .into_iter()
        .find_map(|kind| find_sole_producer(cast.operand(0), kind))?;
    let input = Some(comparison.operand(0)).filter(|&input| is_scalar(input, ElementType::F32))?;
    let compute_threshold = |bits: i64| {
        let key = Bucketize::compute_key(bits as i32);
        (!f32::from_bits(bits as u32).is_nan())
            .then(|| key - i32::from(comparison.kind() == OpKind::GreaterEqual))
    };
    // Read as integers, floats give their bits.
    let constants = scope.constants.read_numbers::<i64>(comparison.operand(1))?;
    let mut thresholds: Vec<_> =
        constants.into_iter().map(compute_threshold).collect::<Option<_>>()?;
    sort(&mut thresholds);
    Some(BucketizeMatch { ops: [comparison, cast], input, thresholds })
}
