//! User-defined rewrite patterns, which create ops with the typed builder.

use tosa_dialect::{Builder, Diagnostic, InPlace, InsertionPoint, Module, Op, OpId, ValueId};

use super::driver::{Convergence, GreedyConfig, Values, iter_inserted_ops, rewrite_with_config};
use super::substitute::can_cast;

/// One replacement value for each result of the matched op, or `None` if the pattern does not match.
pub type PatternResult = Result<Option<Vec<ValueId>>, Diagnostic>;

/// A rewrite of one op, for [`apply_patterns_greedily`]. Functions with the signature of
/// [`match_and_rewrite`](Self::match_and_rewrite) implement this trait.
pub trait RewritePattern {
    /// Tries to replace `op`. `builder` inserts before `op`, and [`Builder::module`] reads the IR.
    /// Unless the pattern returns a replacement, the driver erases the ops that it inserted.
    ///
    /// # Errors
    ///
    /// After an error, the driver applies no further patterns.
    fn match_and_rewrite(&self, builder: &mut Builder<'_, InPlace>, op: OpId) -> PatternResult;
}

impl<F: Fn(&mut Builder<'_, InPlace>, OpId) -> PatternResult> RewritePattern for F {
    fn match_and_rewrite(&self, builder: &mut Builder<'_, InPlace>, op: OpId) -> PatternResult {
        self(builder, op)
    }
}

/// Applies `patterns` to the ops nested in `root` until a fixed point. For each op, the first
/// pattern that matches is applied. The driver also erases dead ops, merges equal constants, moves
/// the constant operand of a commutative op to the right, and applies the built-in folds.
///
/// A replacement may have more or less shape information than the result that it replaces: users
/// that need the original type get a `tensor.cast`.
///
/// # Errors
///
/// Fails if a pattern fails, or returns values that cannot replace the results of its op. That
/// rewrite is undone, and earlier rewrites are kept.
pub fn apply_patterns_greedily(
    module: &mut Module,
    root: OpId,
    patterns: &[&dyn RewritePattern],
    config: GreedyConfig,
) -> Result<Convergence, Diagnostic> {
    let mut error = None;
    let convergence = rewrite_with_config(module, root, config, |rewriter, op| {
        if error.is_some() {
            return None;
        }
        let mut results = patterns.iter().map(|&pattern| try_pattern(rewriter.module, op, pattern));
        let replacement = results.find_map(Result::transpose)?;
        replacement.map(Values::from_vec).map_err(|cause| error = Some(cause)).ok()
    });
    error.map_or(Ok(convergence), Err)
}

/// Runs `pattern`, and erases the ops that it inserted unless it returns a valid replacement.
fn try_pattern(module: &mut Module, op: OpId, pattern: &dyn RewritePattern) -> PatternResult {
    let previous = module.op(op).previous().map(Op::id);
    let mut result =
        pattern.match_and_rewrite(&mut Builder::at(module, InsertionPoint::Before(op)), op);
    if let Ok(Some(values)) = &result
        && let Err(error) = check_replacement(module.op(op), values)
    {
        result = Err(error);
    }
    if !matches!(result, Ok(Some(_))) {
        let inserted = Vec::from_iter(iter_inserted_ops(module.op(op), previous).map(Op::id));
        inserted.into_iter().for_each(|inserted| module.erase(inserted));
    }
    // An error of the builder has a source location only if it is about an inserted op.
    let offset = module.op(op).location().offset;
    result.map_err(|error| Diagnostic { offset: error.offset.or(offset), ..error })
}

fn check_replacement(op: Op<'_>, values: &[ValueId]) -> Result<(), Diagnostic> {
    let (expected, actual) = (op.result_count(), values.len());
    if expected != actual {
        return Err(
            op.error(format!("has {expected} results, but a pattern returned {actual} values"))
        );
    }
    for (index, (result, &value)) in op.results().zip(values).enumerate() {
        let value = op.module().value(value);
        if value.producer() == Some(op) {
            return Err(op.error("cannot be replaced by its own result"));
        }
        let (expected, actual) = (result.ty(), value.ty());
        if !can_cast(actual, expected) {
            let message =
                format!("result {index} has type {expected}, but a pattern returned {actual}");
            return Err(op.error(message));
        }
    }
    Ok(())
}
