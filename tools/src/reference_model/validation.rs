//! Validates a graph for every profile and extension, and classifies its violations.

use tosa_dialect::validate::{Checks, get_full_target_of, validate};
use tosa_dialect::{
    Diagnostic, InsertionPoint, Level, Module, NewOp, OpKind, SpecVersion, TargetEnv, verify,
};

/// Returns the target without level limits for which `module` is valid: TOSA 1.0, or else the 1.1 draft. The errors
/// are those of the verifier, or else of the draft.
pub(super) fn find_conforming_target(module: &Module) -> Result<TargetEnv, Vec<Diagnostic>> {
    verify(module)?;
    let [released, draft] = [SpecVersion::V1_0, SpecVersion::V1_1Draft]
        .map(|version| TargetEnv { level: Level::None, ..get_full_target_of(version) });
    if validate(module.root(), &released, Checks::STRICT).is_ok() {
        return Ok(released);
    }
    // These ops' constants have `REQUIRE` conditions, which a run reports.
    let module = hide_constants(module, &|kind| matches!(kind, OpKind::Mul | OpKind::Scatter));
    validate(module.root(), &draft, Checks::STRICT).map(|()| draft)
}

/// Whether an invalid `module` would be valid if its constants had other values, such as other zero points or paddings.
pub(super) fn has_only_invalid_values(module: &Module) -> bool {
    let module = hide_constants(module, &|_| true);
    // Each `resize` now has one violation: its shape operands must be constant.
    let resize_count = module.root().walk().filter(|op| op.kind() == OpKind::Resize).count();
    verify(&module).is_ok()
        && find_conforming_target(&module).err().unwrap_or_default().len() <= resize_count
}

/// Returns a copy of `module` in which each selected op reads its constants through an op that returns its operand.
fn hide_constants(module: &Module, is_selected: &dyn Fn(OpKind) -> bool) -> Module {
    let mut result = module.clone();
    for op in module.root().walk().filter(|op| is_selected(op.kind())) {
        for (index, constant) in
            op.operands().enumerate().filter(|(_, value)| value.constant().is_some())
        {
            let kind =
                if constant.ty().is_tensor() { OpKind::Identity } else { OpKind::ConcatShape };
            let copy = NewOp::new(kind).operands([constant.id()]).result(constant.ty());
            let copy = result.insert_value(InsertionPoint::Before(op.id()), copy);
            result.set_operand(op.id(), index, copy);
        }
    }
    result
}
