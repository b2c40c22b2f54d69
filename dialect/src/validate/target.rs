//! The targets that a program is validated for.

use crate::{Attr, BlockValue, Extension, Level, Name, Op, Profile, SpecVersion, TargetEnv, Type};

/// The target of a module that names none: TOSA 1.0, both profiles, no extension, level 8K.
pub fn default_target() -> TargetEnv {
    TargetEnv {
        version: SpecVersion::V1_0,
        level: Level::EightK,
        profiles: vec![Profile::Int, Profile::Fp],
        extensions: Vec::new(),
    }
}

/// [`default_target`] with every extension of TOSA 1.0.
pub fn full_target() -> TargetEnv {
    get_full_target_of(SpecVersion::V1_0)
}

/// [`default_target`] for `version`, with every extension that it has.
pub fn get_full_target_of(version: SpecVersion) -> TargetEnv {
    let is_defined = |extension: &Extension| get_first_version(*extension) <= version;
    let extensions = Extension::ALL.iter().copied().filter(is_defined).collect();
    TargetEnv { version, extensions, ..default_target() }
}

/// The `tosa.target_env` of `op`, or of the nearest op around it that has one.
pub fn find_attached_target(op: Op<'_>) -> Option<&TargetEnv> {
    std::iter::once(op).chain(op.ancestors()).find_map(|op| match op.attrs().get(Name::TargetEnv) {
        Some(Attr::TargetEnv(target)) => Some(&**target),
        _ => None,
    })
}

/// Returns an error if the target's version lacks one of its extensions.
pub fn check_target(target: &TargetEnv) -> Result<(), String> {
    match target.extensions.iter().find(|&&extension| get_first_version(extension) > target.version)
    {
        Some(&extension) => Err(format!(
            "targets version {}, but the extension '{extension}' needs {}",
            target.version,
            get_first_version(extension)
        )),
        None => Ok(()),
    }
}

/// Returns the profiles that `extension` can extend.
pub(super) fn get_base_profiles(extension: Extension) -> &'static [Profile] {
    use Extension::*;
    match extension {
        Int16 | Int4 | DoubleRound | InexactRound => &[Profile::Int],
        Bf16 | Fp8E4M3 | Fp8E5M2 | Fft | Mxfp | MxfpConv => &[Profile::Fp],
        MxCommon | MxFp4E2M1 | MxFp6E2M3 | MxFp6E3M2 | MxFp8E4M3 | MxFp8E5M2 | MxInt8 => {
            &[Profile::Fp]
        }
        None | Variable | ControlFlow | Dynamic | Int64 | Shape => &[Profile::Int, Profile::Fp],
    }
}

pub(super) fn get_first_version(extension: Extension) -> SpecVersion {
    // The extensions are declared in the order of their versions.
    if extension >= Extension::Mxfp { SpecVersion::V1_1Draft } else { SpecVersion::V1_0 }
}

/// Returns the extensions that a [`TypeSets`](crate::ops::TypeSets) needs for `element`.
pub(super) fn deduce_extensions(element: Type) -> &'static [Extension] {
    use Extension::*;
    match element {
        Type::I64 => &[Int64],
        Type::BF16 => &[Bf16],
        Type::F8E4M3 => &[Fp8E4M3],
        Type::F8E5M2 => &[Fp8E5M2],
        Type::BlockScaled(BlockValue::F4E2M1, _) => &[MxCommon, MxFp4E2M1],
        Type::BlockScaled(BlockValue::F6E2M3, _) => &[MxCommon, MxFp6E2M3],
        Type::BlockScaled(BlockValue::F6E3M2, _) => &[MxCommon, MxFp6E3M2],
        Type::BlockScaled(BlockValue::F8E4M3, _) => &[MxCommon, MxFp8E4M3],
        Type::BlockScaled(BlockValue::F8E5M2, _) => &[MxCommon, MxFp8E5M2],
        Type::BlockScaled(BlockValue::MxInt8, _) => &[MxCommon, MxInt8],
        _ => &[],
    }
}
