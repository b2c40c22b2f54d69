//! Validates a verified module against the TOSA specification, for one target.
//!
//! The verifier accepts everything that can run. Validation also rejects what a conforming
//! implementation need not run: types outside the target's profiles and extensions, sizes above its
//! level, and the specification's `ERROR_IF` conditions.
//!
//! The default [`Checks`] are those of `mlir-opt`, which omit profiles, extensions and error
//! conditions. [`Checks::STRICT`] applies all of the specification.

mod error_conditions;
mod level;
mod requirements;
mod target;
mod types;

use std::fmt::Display;

pub use requirements::infer_minimal_target;
pub use target::{
    check_target, default_target, find_attached_target, full_target, get_full_target_of,
};

use crate::{Diagnostic, Level, Op, SpecVersion, TargetEnv};

/// Which checks apply.
#[derive(Clone, Copy, Debug, Default)]
pub struct Checks {
    /// Check the specification's error conditions, and reject what only MLIR allows: unsigned types
    /// on `rescale`, a size of -1, and regions that capture outer values.
    pub strict: bool,
    /// Check that the target has the version, profile and extensions that each op's kind and types
    /// require.
    pub profiles: bool,
    /// Accept combinations of types that no profile or extension has.
    pub allow_invalid_types: bool,
}

impl Checks {
    /// Every check.
    pub const STRICT: Self = Self { strict: true, profiles: true, allow_invalid_types: false };
}

/// Reports every violation among the TOSA ops within `root`, in program order.
pub fn validate(root: Op<'_>, target: &TargetEnv, checks: Checks) -> Result<(), Vec<Diagnostic>> {
    check_target(target).map_err(|message| root.error(message))?;

    let mut violations = Vec::new();
    for op in root.walk().filter(|op| op.kind().is_tosa()) {
        let mut validator = OpValidator { op, target, checks, violations: &mut violations };
        validator.check_types();
        validator.check_requirements();
        validator.check_equal_ranks();
        if target.level == Level::EightK {
            validator.check_level();
        }
        validator.check_variable();
        if checks.strict {
            validator.check_error_conditions();
        }
    }
    if violations.is_empty() { Ok(()) } else { Err(violations) }
}

/// Collects the violations of one op.
struct OpValidator<'a, 'm> {
    op: Op<'m>,
    target: &'a TargetEnv,
    checks: Checks,
    violations: &'a mut Vec<Diagnostic>,
}

impl OpValidator<'_, '_> {
    fn is_draft(&self) -> bool {
        self.target.version == SpecVersion::V1_1Draft
    }

    fn report(&mut self, message: impl Display) {
        self.violations.push(self.op.error(message));
    }

    fn report_operand(&mut self, operand: usize, message: impl Display) {
        self.violations.push(self.op.operand_error(operand, message));
    }
}
