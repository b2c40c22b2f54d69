//! Materializes a value in another layout at the lowest cost.

use foldhash::HashMap;
use tosa_dialect::{DenseElements, Dims, Module, Name, OpId, OpKind, Value, ValueId};

use super::options::TransposeOptions;
use super::order::ElementOrder;
use crate::rewrite::permutation::{
    count_dynamic_dims, inverse, is_identity, keeps_order, permute, permute_type,
};
use crate::rewrite::{Rewriter, can_cast, erase_with_dead_producers, is_dead, substitute};

/// The maximum number of reshapes and transposes that are traced back from a value.
pub(super) const MAX_CHAIN_LENGTH: usize = 4;

/// A way to obtain the transpose of a value.
pub(super) enum Materialization {
    /// An existing value is the transpose.
    Existing(ValueId),
    /// By rearranging a constant.
    Constant,
    /// By reshaping this value.
    Reshape(ValueId),
    /// By transposing this value.
    Transpose(ValueId, Dims),
}

impl Materialization {
    pub fn find(value: Value<'_>, perms: &[i64]) -> Self {
        let inner = value.produced_by(OpKind::Transpose);
        let (source, composed) =
            match inner.filter(|inner| inner.ints_attr(Name::Perms).len() == perms.len()) {
                Some(inner) => (inner.operand(0), permute(inner.ints_attr(Name::Perms), perms)),
                None => (value, perms.into()),
            };
        if is_identity(&composed) && source.element() == value.element() {
            Self::Existing(source.id())
        } else if value.constant().is_some_and(|dense| can_rearrange(dense, perms)) {
            Self::Constant
        } else if let Some(source) = find_same_order_source(value, perms) {
            Self::Reshape(source.id())
        } else {
            Self::Transpose(source.id(), composed)
        }
    }

    /// Returns the value from which the transpose is computed.
    pub fn source(&self) -> Option<ValueId> {
        match *self {
            Self::Existing(source) | Self::Reshape(source) | Self::Transpose(source, _) => {
                Some(source)
            }
            Self::Constant => None,
        }
    }
}

fn can_rearrange(dense: &DenseElements, perms: &[i64]) -> bool {
    dense.is_available() || dense.ty().shape().is_some_and(|shape| keeps_order(shape, perms))
}

/// Returns the earliest value whose memory order equals that of `value` transposed by `perms`.
fn find_same_order_source<'m>(mut value: Value<'m>, perms: &[i64]) -> Option<Value<'m>> {
    let transposed_shape =
        permute(value.shape().filter(|shape| count_dynamic_dims(shape) < 2)?, perms);
    let mut order = ElementOrder::default().transposed(&transposed_shape, &inverse(perms))?;
    let mut earliest = order.is_unchanged().then_some(value);
    for _ in 0..MAX_CHAIN_LENGTH {
        let Some(op) = value.producer() else { break };
        let earlier = match (op.kind(), value.shape()) {
            (OpKind::Reshape, _) => Some(order),
            (OpKind::Transpose, Some(shape)) => {
                order.transposed(shape, &inverse(op.ints_attr(Name::Perms)))
            }
            _ => None,
        };
        let Some(earlier) = earlier else { break };
        (order, value) = (earlier, op.operand(0));
        if order.is_unchanged() {
            earliest = Some(value);
        }
    }
    earliest
}

/// Creates the ops of a [`Materialization`].
pub(super) struct Materializer {
    options: TransposeOptions,
    /// Each constant is rearranged, and each value reshaped, once for all its users.
    permuted: HashMap<(ValueId, Dims), ValueId>,
}

impl Materializer {
    pub fn new(options: TransposeOptions) -> Self {
        Self { options, permuted: HashMap::default() }
    }

    /// Returns the transpose of `value`, defined immediately after it.
    pub fn transpose(&mut self, module: &mut Module, value: ValueId, perms: &[i64]) -> ValueId {
        let materialization = Materialization::find(module.value(value), perms);
        let ty = permute_type(module.value(value).ty(), perms);
        let rewriter = &mut Rewriter::after(module, value);
        let key = (value, Dims::from_slice(perms));
        let previous = self.permuted.get(&key).map(|&permuted| rewriter.value(permuted));
        let previous = previous.filter(|permuted| permuted.use_count() > 0);
        let permuted = match materialization {
            Materialization::Existing(source) if rewriter.ty(source).rank().is_some() => {
                return source;
            }
            Materialization::Existing(source) => return rewriter.cast_shape(source, ty),
            Materialization::Transpose(source, composed) => {
                return rewriter.transpose(source, &composed);
            }
            Materialization::Reshape(source) => {
                // Layouts may have changed since the previous reshape, and other ops may precede it.
                let is_current = |previous: &Value<'_>| {
                    previous.produced_by(OpKind::Reshape).is_some_and(|op| {
                        let before_shape = op.previous().and_then(|shape| shape.previous());
                        (op.operand(0).id(), previous.ty()) == (source, ty)
                            && before_shape == rewriter.value(value).producer()
                    })
                };
                let previous = previous.filter(is_current).map(Value::id);
                previous.unwrap_or_else(|| rewriter.reshape(source, ty.shape().unwrap_or_default()))
            }
            Materialization::Constant => {
                previous.map(Value::id).unwrap_or_else(|| self.rearrange(rewriter, value, perms))
            }
        };
        self.permuted.insert(key, permuted);
        permuted
    }

    fn rearrange(&self, rewriter: &mut Rewriter<'_>, constant: ValueId, perms: &[i64]) -> ValueId {
        let ty = rewriter.ty(constant);
        if let Some(dense) = rewriter.value(constant).constant()
            && (dense.splat_bits().is_some()
                || ty.shape().is_some_and(|shape| keeps_order(shape, perms)))
        {
            return rewriter.constant(dense.with_type(permute_type(dense.ty(), perms)), ty);
        }
        let transposed = rewriter.transpose(constant, perms);
        let transpose = rewriter.value(transposed).producer().map(|op| op.id());
        let folded = transpose.filter(|_| !self.options.keep_constants).and_then(|op| {
            let folded = rewriter.fold(op)?;
            rewriter.module.erase(op);
            Some(folded)
        });
        folded.unwrap_or(transposed)
    }

    /// Replaces `transpose` if that removes it or an earlier transpose. Returns true if it was
    /// replaced.
    pub fn simplify_transpose(&mut self, module: &mut Module, transpose: OpId) -> bool {
        let op = module.op(transpose);
        let (input, perms) = (op.operand(0), Dims::from_slice(op.ints_attr(Name::Perms)));
        let is_profitable = match Materialization::find(input, &perms) {
            Materialization::Constant => !self.options.keep_constants,
            Materialization::Existing(source) | Materialization::Reshape(source) => {
                source != input.id()
            }
            Materialization::Transpose(source, _) => source != input.id() && input.use_count() == 1,
        };
        is_profitable && self.replace(module, transpose)
    }

    /// Replaces `transpose` with the cheapest materialization. Returns false if the types are
    /// incompatible.
    pub fn replace(&mut self, module: &mut Module, transpose: OpId) -> bool {
        let op = module.op(transpose);
        let (input, result) = (op.operand(0).id(), op.result(0).id());
        let (perms, ty) = (Dims::from_slice(op.ints_attr(Name::Perms)), op.result(0).ty());
        let new = self.transpose(module, input, &perms);
        let fits = can_cast(module.value(new).ty(), ty);
        if fits {
            substitute(module, result, new);
        }
        erase_if_unused(module, if fits { result } else { new });
        fits
    }
}

pub(super) fn erase_if_unused(module: &mut Module, value: ValueId) {
    if let Some(op) = module.value(value).producer().filter(|&op| is_dead(op)) {
        erase_with_dead_producers(module, op.id());
    }
}
