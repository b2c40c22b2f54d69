//! The simplifications that precede execution planning.

use tosa_dialect::{Module, OpId};

use crate::arith_const::arith_const_to_tosa_const;
use crate::constant_fold::{FoldOptions, fold_constants};
use crate::cse::cse;
use crate::make_broadcastable::make_broadcastable;
use crate::reduce_transposes::{TransposeOptions, reduce_transposes};

/// Simplifies a function whose calls are inlined and whose shapes are inferred.
///
/// Afterwards operands have equal ranks, ops on constants are folded, and transposes that can
/// cancel are removed. The views and the dequantization of large weights are kept, so the weights
/// are not read.
pub fn simplify(module: &mut Module, function: OpId) {
    let folding =
        FoldOptions { allow_growth: true, keep_weight_views: true, allow_unpredictable: true };
    arith_const_to_tosa_const(module, function);
    make_broadcastable(module, function);
    fold_constants(module, function, folding);
    cse(module, function);
    reduce_transposes(module, function, TransposeOptions { keep_constants: true, sink: true });
    fold_constants(module, function, folding);
    cse(module, function);
}
