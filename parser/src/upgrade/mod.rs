//! Converts the syntax of LLVM 15 to 21 and of 24 to LLVM 22, which is all that later stages see.
//!
//! Real files mix releases, so each op is upgraded according to its own name, operands and
//! attributes. Upgrades that depend on inferred shapes run after the whole file is parsed; see
//! [`deferred`].

mod arithmetic;
mod attrs;
mod deferred;
mod layers;
mod layout;
mod llvm24;
mod rescale;
mod resize;
mod rewrite;
mod state;
mod structure;

use tosa_dialect::{Attr, BlockId, InsertionPoint, Module, Name, NewOp, OpId, OpKind};

use crate::result::Result;
pub use llvm24::Syntax;
pub(crate) use llvm24::{decode_hex_constant, get_clause_kind};
use rewrite::OpRewriter;
pub(crate) use state::Upgrader;

type UpgradeRule = fn(&mut OpRewriter<'_>) -> Result;

/// Obsolete op names, each with its replacement op and its upgrade rule.
const OBSOLETE_NAMES: &[(&str, OpKind, UpgradeRule)] = &[
    ("arith.maxf", OpKind::ArithMaximumF, arithmetic::add_default_flags),
    ("arith.minf", OpKind::ArithMinimumF, arithmetic::add_default_flags),
    ("tosa.div", OpKind::IntDiv, |_| Ok(())),
    ("tosa.int_div", OpKind::IntDiv, |_| Ok(())),
    ("tosa.fully_connected", OpKind::Conv2d, layers::upgrade_fully_connected),
    ("tosa.reduce_prod", OpKind::ReduceProduct, layout::upgrade_reduce),
    ("tosa.reluN", OpKind::Clamp, arithmetic::upgrade_relu),
    ("tosa.variable.read", OpKind::VariableRead, |_| Ok(())),
    ("tosa.variable.write", OpKind::VariableWrite, |_| Ok(())),
];

/// Attributes that some exporters still wrote after operands had replaced them.
const OBSOLETE_ATTRIBUTES: &[&str] = &[
    "quantization_info",
    "new_shape",
    "double_round",
    "min_int",
    "max_int",
    "min_fp",
    "max_fp",
    "out_shape",
];

/// Returns the upgrade rule for an op whose name is unchanged. No rule modifies an LLVM 22 op.
fn find_rule(kind: OpKind) -> Option<UpgradeRule> {
    use OpKind::*;
    Some(match kind {
        Const | ConstShape => structure::upgrade_constant,
        Custom => structure::upgrade_custom,
        CondIf => structure::upgrade_cond_if,
        Variable => structure::upgrade_variable,
        Mul => arithmetic::upgrade_mul,
        Clamp => arithmetic::upgrade_clamp,
        Negate => arithmetic::upgrade_negate,
        Cast => llvm24::upgrade_cast,
        Gather => llvm24::upgrade_gather,
        Scatter => llvm24::upgrade_scatter,
        ReshapeBlockScaled | RowGatherBlockScaled => llvm24::upgrade_unit_blocks,
        Rescale => rescale::upgrade_rescale,
        ApplyScale => rescale::upgrade_rounding_mode,
        Reshape => layout::upgrade_reshape,
        Slice => layout::upgrade_slice,
        Tile => layout::upgrade_tile,
        Reverse => layout::upgrade_reverse,
        Pad => layout::upgrade_pad,
        Transpose => layout::upgrade_transpose,
        ReduceAll | ReduceAny | ReduceMax | ReduceMin | ReduceSum => layout::upgrade_reduce,
        Conv2d | Conv3d | DepthwiseConv2d => layers::upgrade_convolution,
        TransposeConv2d => layers::upgrade_transpose_conv2d,
        AvgPool2d => layers::upgrade_avg_pool2d,
        MaxPool2d => layers::upgrade_max_pool2d,
        MatMul => layers::upgrade_matmul,
        Resize => resize::upgrade_resize,
        _ if kind.is_neighbor() => arithmetic::add_default_flags,
        _ => return None,
    })
}

/// A resolved op name.
#[derive(Clone, Copy)]
pub(crate) struct OpName {
    pub kind: OpKind,
    /// The upgrade rule, if the name is obsolete.
    obsolete_rule: Option<UpgradeRule>,
}

impl From<OpKind> for OpName {
    fn from(kind: OpKind) -> Self {
        Self { kind, obsolete_rule: None }
    }
}

#[inline]
pub(crate) fn resolve_op_name(name: &str) -> Option<OpName> {
    OpKind::from_name(name).map(OpName::from).or_else(|| {
        let &(_, kind, rule) = OBSOLETE_NAMES.iter().find(|entry| entry.0 == name)?;
        Some(OpName { kind, obsolete_rule: Some(rule) })
    })
}

/// Returns true if `op` has a form that LLVM 19 and older do not accept.
fn has_current_form(op: &NewOp) -> bool {
    use OpKind::*;
    match op.kind {
        Const | ConstShape => op.attrs.get(Name::Values).is_some(),
        Clamp => op.attrs.get(Name::MinVal).is_some(),
        Transpose => op.attrs.get(Name::Perms).is_some(),
        AvgPool2d | Conv2d | Conv3d | DepthwiseConv2d | MatMul | Mul | Negate | Rescale
        | Reshape | Resize | Slice | Tile | TransposeConv2d => {
            op.operands.len() == op.kind.def().operands.len()
        }
        IntDiv | ReduceProduct | VariableRead | VariableWrite => true,
        _ => matches!(op.attrs.get(Name::NanMode), Some(Attr::NanMode(_))),
    }
}

impl Upgrader {
    /// Appends `op` to `block` as one or more LLVM 22 ops. Returns the last, which has the results.
    #[inline]
    pub fn append(
        &mut self,
        module: &mut Module,
        block: BlockId,
        op_name: OpName,
        op: NewOp,
    ) -> Result<OpId> {
        self.saw_old_syntax |= op_name.obsolete_rule.is_some();
        self.has_current_form = self.has_current_form || has_current_form(&op);
        let mut rewriter = OpRewriter::new(module, InsertionPoint::End(block), op, self);
        if rewriter.op.kind.is_tosa() {
            attrs::upgrade_attr_types(&mut rewriter);
        }
        if let Some(rule) = op_name.obsolete_rule.or_else(|| find_rule(op_name.kind)) {
            rule(&mut rewriter)?;
            if rewriter.upgrader.saw_old_syntax {
                OBSOLETE_ATTRIBUTES.iter().for_each(|name| _ = rewriter.take_attr(name));
            }
        }
        Ok(rewriter.finish())
    }

    /// Selects the root op, and runs the deferred upgrades. If `is_strict`, windows that do not fit are left for the
    /// verifier.
    pub fn finish(mut self, module: &mut Module, is_strict: bool) -> Result {
        // If the file consists of one `module` op, that op is the root.
        let body = module.body();
        if let Some(only) = body.first().filter(|&op| Some(op) == body.last())
            && only.kind() == OpKind::Module
            && only.blocks().count() == 1
        {
            module.set_root(only.id());
        }
        structure::hoist_variables(module, &mut self);
        if let Some(error) = self.error_if_current.take().filter(|_| self.is_current_release()) {
            return Err(error);
        }
        deferred::run(module, &mut self, is_strict)?;
        for constant in self.inlined_constants {
            if module.contains(constant) && module.op(constant).is_unused() {
                module.erase(constant);
            }
        }
        Ok(())
    }
}
