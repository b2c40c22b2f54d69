//! The versions, profiles and extensions that an op requires.

use crate::sort::{sort, sort_by_key};
use std::fmt;
use std::ops::Range;

use super::OpValidator;
use super::target::{deduce_extensions, get_base_profiles, get_first_version};
use crate::ops::Requirements;
use crate::ops::rules::get_operand_name;
use crate::{Extension, Op, OpKind, Profile, RoundingMode, SpecVersion, TargetEnv, Traits, Type};

/// The reason for a requirement.
#[derive(Clone, Copy)]
enum Reason {
    Types,
    /// The op has this element type, in a combination of TOSA 1.1.
    Element(Type),
    Kind,
    Rounding(RoundingMode),
    /// This operand is not a constant.
    Operand(usize),
}

const ANY_PROFILE: Requirements = Requirements {
    version: SpecVersion::V1_0,
    profiles: &[Profile::Int, Profile::Fp],
    extensions: &[],
};

const VERSION_1_1: Requirements =
    Requirements { version: SpecVersion::V1_1Draft, profiles: &[], extensions: &[] };

/// Returns the extensions that each distinct element type of `op` needs.
fn deduce_requirements(op: Op<'_>) -> Vec<(Requirements, Reason)> {
    let mut elements = Vec::new();
    for element in op.operands().chain(op.results()).map(|value| value.element()) {
        if !elements.contains(&element) {
            elements.push(element);
        }
    }
    let deduce = |element| {
        let extensions = deduce_extensions(element);
        let requirements = Requirements { version: SpecVersion::V1_0, profiles: &[], extensions };
        (requirements, Reason::Element(element))
    };
    elements.into_iter().map(deduce).collect()
}

fn require_extension(extensions: &'static [Extension; 1]) -> Requirements {
    Requirements { version: get_first_version(extensions[0]), profiles: &[], extensions }
}

/// Returns the indices of the operands that must be constant without the `dynamic` extension.
fn get_constant_operands(kind: OpKind) -> Range<usize> {
    match kind {
        OpKind::Table => 1..2,
        OpKind::Mul | OpKind::Pad => 2..3,
        OpKind::AvgPool2d | OpKind::AvgPool2dAdaptive | OpKind::Negate | OpKind::SliceShape => 1..3,
        OpKind::MatMul | OpKind::MatMulT => 2..4,
        OpKind::RowGather => 2..3,
        OpKind::RowGatherBlockScaled => 3..4,
        OpKind::Conv2d | OpKind::Conv3d | OpKind::DepthwiseConv2d | OpKind::TransposeConv2d => 3..5,
        OpKind::Rescale => 1..5,
        _ => 0..0,
    }
}

fn collect_requirements(op: Op<'_>) -> impl Iterator<Item = (Requirements, Reason)> {
    let row = op.def().types.matching(op).map(|row| row.requirements);
    let sets = if row.is_none() { op.def().types.find_sets(op).next() } else { None };
    let by_types = row.or(sets.map(|sets| sets.requirements)).map(|needed| (needed, Reason::Types));
    let by_elements = sets.into_iter().flat_map(move |_| deduce_requirements(op));
    let by_version = op.kind().is_after_llvm22().then_some((VERSION_1_1, Reason::Kind));
    let by_profile = matches!(op.kind(), OpKind::ConstShape | OpKind::Custom)
        .then_some((ANY_PROFILE, Reason::Kind));
    let by_kind = match op.kind() {
        OpKind::CondIf | OpKind::WhileLoop => Some((&[Extension::ControlFlow], Reason::Kind)),
        OpKind::Rescale => match op.rounding_mode() {
            RoundingMode::Single => None,
            mode @ RoundingMode::Double => {
                Some((&[Extension::DoubleRound], Reason::Rounding(mode)))
            }
            mode => Some((&[Extension::InexactRound], Reason::Rounding(mode))),
        },
        OpKind::ConstShape => None,
        OpKind::AssertEqualShape => Some((&[Extension::Shape], Reason::Kind)),
        _ if op.has_traits(Traits::SHAPE) && by_types.is_none() => {
            Some((&[Extension::Shape], Reason::Kind))
        }
        _ => None,
    };
    let varying = get_constant_operands(op.kind())
        .filter(move |&index| op.operand(index).constant().is_none());
    let by_operands = varying.map(|index| (&[Extension::Dynamic], Reason::Operand(index)));
    let others = by_kind.into_iter().chain(by_operands);
    by_types
        .into_iter()
        .chain(by_elements)
        .chain(by_version)
        .chain(by_profile)
        .chain(others.map(|(expected, reason)| (require_extension(expected), reason)))
}

/// Returns the profile lists from each of which a target needs one, including each extension's base
/// profiles.
fn list_profile_choices(requirements: Requirements) -> impl Iterator<Item = &'static [Profile]> {
    let base_profiles =
        requirements.extensions.iter().map(|&extension| get_base_profiles(extension));
    std::iter::once(requirements.profiles).chain(base_profiles).filter(|choice| !choice.is_empty())
}

/// Returns the earliest version and the fewest profiles and extensions that the ops within `root`
/// require, at level 8K. Types that no target supports are left to [`validate`](super::validate).
pub fn infer_minimal_target(root: Op<'_>) -> TargetEnv {
    let mut target = TargetEnv { profiles: Vec::new(), ..super::default_target() };
    let mut choices = Vec::new();
    for (requirements, _) in
        root.walk().filter(|op| op.kind().is_tosa()).flat_map(collect_requirements)
    {
        target.version = target.version.max(requirements.version);
        target.extensions.extend(requirements.extensions);
        choices.extend(list_profile_choices(requirements));
    }
    sort_by_key(&mut choices, |choice| choice.len());
    for choice in choices {
        if !choice.iter().any(|profile| target.profiles.contains(profile)) {
            target.profiles.push(choice[0]);
        }
    }
    sort(&mut target.profiles);
    sort(&mut target.extensions);
    target.extensions.dedup();
    target
}

impl OpValidator<'_, '_> {
    pub(super) fn check_requirements(&mut self) {
        let op = self.op;
        for (requirements, reason) in collect_requirements(op) {
            let is_optional = matches!(reason, Reason::Types | Reason::Element(_) | Reason::Kind);
            if is_optional && !self.checks.profiles {
                continue;
            }
            let Some(missing) = self.describe_missing(requirements) else { continue };
            match reason {
                Reason::Kind => self.report(format_args!("needs {missing}")),
                Reason::Types if self.supports_type_sets() => {}
                Reason::Types => {
                    let (table, list) =
                        (op.def().types, |types| DisplayList(types, ", ").to_string());
                    let types = table
                        .matching(op)
                        .map_or_else(|| table.describe(op), |row| list(row.types));
                    self.report(format_args!("needs {missing} for {types}"));
                }
                Reason::Element(ty) => self.report(format_args!("needs {missing} for {ty}")),
                Reason::Rounding(mode) => self.report(format_args!("needs {missing} for {mode}")),
                Reason::Operand(index) => {
                    let name = get_operand_name(op, index);
                    self.report_operand(
                        index,
                        format_args!("needs {missing}, or a constant '{name}'"),
                    );
                }
            }
        }
    }

    /// Returns true if the target has the op's types through a set, which may overlap a row.
    fn supports_type_sets(&self) -> bool {
        let is_met = |requirements| self.describe_missing(requirements).is_none();
        self.op.def().types.find_sets(self.op).any(|sets| is_met(sets.requirements))
            && deduce_requirements(self.op)
                .into_iter()
                .all(|(requirements, _)| is_met(requirements))
    }

    /// Describes the requirements that the target does not meet.
    fn describe_missing(&self, requirements: Requirements) -> Option<String> {
        let TargetEnv { version, profiles, extensions, .. } = self.target;
        let mut missing = Vec::new();
        if requirements.version > *version {
            missing.push(format!("version {}", requirements.version));
        }
        let is_unmet =
            |choice: &&[Profile]| !choice.iter().any(|profile| profiles.contains(profile));
        if let Some(choice) =
            list_profile_choices(requirements).find(is_unmet).filter(|_| self.checks.profiles)
        {
            missing.push(format!("the profile {}", DisplayList(choice, " or ")));
        }
        let absent =
            requirements.extensions.iter().filter(|extension| !extensions.contains(extension));
        missing.extend(absent.map(|extension| format!("the extension {extension}")));
        (!missing.is_empty()).then(|| missing.join(" and "))
    }
}

/// Displays items with a separator between them.
struct DisplayList<'a, T>(&'a [T], &'static str);

impl<T: fmt::Display> fmt::Display for DisplayList<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(T::to_string).collect::<Vec<_>>().join(self.1))
    }
}
