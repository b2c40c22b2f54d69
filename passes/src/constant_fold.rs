//! `--tosa-layerwise-constant-fold`: evaluates ops on constants with their reference kernels.

use foldhash::HashMap;
use smallvec::SmallVec;
use tosa_dialect::{DenseElements, Module, Name, Op, OpId, OpKind, Traits, Type, Value, ValueId};

use crate::canonicalize::apply_canonical_patterns;
use crate::cost::count_reduction_terms;
use crate::manager::{Anchor, OptionDef, OptionKind, PassDef};
use crate::rewrite::{Rewriter, Values, get_constant, rewrite, skip_operand_casts};
use crate::weight_ops::only_computes_weights;

pub(crate) static PASS: PassDef = PassDef {
    flag: "tosa-layerwise-constant-fold",
    display_name: "TosaLayerwiseConstantFoldPass",
    summary: "Replace each op on constants by its result",
    anchor: Anchor::Function,
    options: &[OptionDef::new(
        "aggressive-reduce-constant",
        OptionKind::Flag,
        "Fold even if the constant data grows",
    )],
    run: |module, function, options| {
        let allow_growth = options.flag("aggressive-reduce-constant");
        fold_constants(module, function, FoldOptions { allow_growth, ..FoldOptions::default() });
        Ok(())
    },
};

/// The maximum size that one fold may create by expanding a splat or by broadcasting.
const MAX_EXPANSION_BITS: u64 = 8 * (16 << 20);

/// The maximum ratio of result width to operand width, as from `i8` to `f64`.
const MAX_WIDENING: u64 = 8;

/// The maximum size that all folds of a function may create by expansion.
const MAX_GROWTH_BITS: u64 = 4 * MAX_EXPANSION_BITS;

/// The maximum number of reduction terms in one fold: a few seconds in a reference kernel.
const MAX_TERMS: u64 = 1 << 30;

/// The size above which [`FoldOptions::keep_weight_views`] applies.
const LARGE_WEIGHT_BITS: u64 = 8 * (16 << 10);

/// The options of [`fold_constants`].
#[derive(Clone, Copy, Debug, Default)]
pub struct FoldOptions {
    /// Whether a result may be larger than the constants that become dead.
    pub allow_growth: bool,
    /// Whether to keep the views and the dequantization between large weights and their
    /// convolution, matmul or gather, for a back end that applies them while it packs the weights.
    pub keep_weight_views: bool,
    /// Whether to fold an op that violates a `REQUIRE` condition, for a back end that checks those separately.
    pub allow_unpredictable: bool,
}

/// Replaces each op within `root` whose operands are constant with its results. An op is kept if
/// its kernel fails, for example on division by zero. Like upstream's pass, this also
/// canonicalizes.
pub fn fold_constants(module: &mut Module, root: OpId, options: FoldOptions) {
    let growth_budget = if options.allow_growth {
        let constants = module.op(root).walk().filter_map(Op::constant);
        constants.map(count_widened_bits).fold(MAX_GROWTH_BITS, u64::saturating_add)
    } else {
        0
    };
    let mut folder = ConstantFolder { options, growth_budget, resource_users: None };
    rewrite(module, root, |rewriter, op| {
        folder
            .fold(rewriter, op)
            .or_else(|| Some(Values::from_elem(apply_canonical_patterns(rewriter, op)?, 1)))
    });
}

struct ConstantFolder {
    options: FoldOptions,
    /// The number of bits by which the constants may still grow.
    growth_budget: u64,
    /// The number of constants in the module that reference each resource; computed lazily.
    resource_users: Option<HashMap<String, usize>>,
}

impl ConstantFolder {
    fn fold(&mut self, rewriter: &mut Rewriter<'_>, id: OpId) -> Option<Values> {
        let op = rewriter.op(id);
        if op.kind() == OpKind::Dim {
            let size = Some(op.operand(0).dim(op.axis())).filter(|&size| size >= 0)?;
            return Some(Values::from_elem(rewriter.const_shape(&[size]), 1));
        }
        let is_foldable =
            op.kind().is_tosa() && op.has_traits(Traits::PURE) && op.result_count() > 0;
        if !is_foldable
            || op.operand_count() == 0
            || op.operands().any(|value| get_constant(value).is_none())
        {
            return None;
        }
        // Skip the casts first, because they hide the operand shapes that determine the result
        // size.
        if let Some(new) = skip_operand_casts(op).filter(|_| op.result_count() == 1) {
            return Some(Values::from_elem(rewriter.insert(new), 1));
        }

        let (types, freed) = (op.infer_result_types()?, self.count_freed_bits(op));
        let available = self.growth_budget.saturating_add(freed);
        let budget = available.min(compute_max_result_bits(op));
        let required_bits =
            types.iter().try_fold(0u64, |sum, &ty| sum.checked_add(count_expanded_bits(ty)?))?;
        let results = self
            .is_profitable(op, required_bits, budget)
            .then(|| rewriter.evaluate(id, self.options.allow_unpredictable))??;
        if !matches!(types[0], Type::Shape(_)) {
            let result_bits: u64 = results.iter().map(count_stored_bits).sum();
            if result_bits > budget {
                return None;
            }
            self.growth_budget =
                if self.options.allow_growth { available - result_bits } else { 0 };
        }
        Some(
            results
                .into_iter()
                .zip(types)
                .map(|(values, ty)| rewriter.constant(values, ty))
                .collect(),
        )
    }

    fn is_profitable(&self, op: Op<'_>, required_bits: u64, budget: u64) -> bool {
        let is_splat =
            |value| get_constant(value).is_some_and(|dense| dense.splat_bits().is_some());
        if is_splat(op.operand(0)) && op.has_traits(Traits::DATA_MOVEMENT) {
            return true;
        }
        let is_elementwise =
            op.has_traits(Traits::ELEMENTWISE) && op.attr(Name::PerChannel) != Some(&true.into());
        if is_elementwise && op.operands().take(op.def().data_operands).all(is_splat) {
            return true;
        }
        if self.options.keep_weight_views
            && get_constant(op.operand(0)).map(count_stored_bits) > Some(LARGE_WEIGHT_BITS)
            && only_computes_weights(op)
        {
            return false;
        }
        // Splat operands often produce a splat, which needs no storage.
        let tensors = op.operands().filter(|value| value.ty().is_tensor());
        let growth_budget = if tensors.clone().all(is_splat) { MAX_EXPANSION_BITS } else { budget };
        let can_expand = |value: Value<'_>| {
            count_expanded_bits(value.ty()).is_some_and(|bits| bits <= MAX_EXPANSION_BITS)
        };
        required_bits <= growth_budget
            && (is_elementwise || tensors.filter(|&value| is_splat(value)).all(can_expand))
            && count_reduction_terms(op).is_none_or(|count| count <= MAX_TERMS)
    }

    /// Returns the size of the constants that only `op` uses.
    fn count_freed_bits(&mut self, op: Op<'_>) -> u64 {
        let mut operands: SmallVec<[ValueId; 6]> = op.operand_ids().collect();
        operands.sort_unstable();
        let mut freed = 0u64;
        for uses in operands.chunk_by(|first, second| first == second) {
            let value = op.module().value(uses[0]);
            let Some(dense) = value.constant().filter(|_| value.ty().is_tensor()) else { continue };
            if value.use_count() == uses.len() && !self.is_shared(op.module(), dense) {
                freed = freed.saturating_add(count_stored_bits(dense));
            }
        }
        freed
    }

    fn is_shared(&mut self, module: &Module, dense: &DenseElements) -> bool {
        let Some(resource) = dense.resource() else { return false };
        let users = self.resource_users.get_or_insert_with(|| {
            let mut users = HashMap::default();
            for resource in module.root().walk().filter_map(|op| op.constant()?.resource()) {
                *users.entry(resource.name.clone()).or_default() += 1;
            }
            users
        });
        users.get(&resource.name).is_some_and(|&count| count > 1)
    }
}

/// Returns the size of a non-splat constant of type `ty`. A single element or a shape counts as 0.
fn count_expanded_bits(ty: Type) -> Option<u64> {
    match ty {
        Type::Shape(_) => Some(0),
        _ if ty.element_count()? == 1 => Some(0),
        _ => (ty.element_count()? as u64).checked_mul(ty.bit_width()?.into()),
    }
}

fn count_stored_bits(dense: &DenseElements) -> u64 {
    if dense.splat_bits().is_some() { 0 } else { count_expanded_bits(dense.ty()).unwrap_or(0) }
}

fn count_widened_bits(dense: &DenseElements) -> u64 {
    count_stored_bits(dense).saturating_mul(MAX_WIDENING)
}

/// Returns the maximum size of the results of `op`, regardless of the remaining budget.
fn compute_max_result_bits(op: Op<'_>) -> u64 {
    op.operands()
        .filter_map(Value::constant)
        .map(count_widened_bits)
        .fold(MAX_EXPANSION_BITS, u64::saturating_add)
}
