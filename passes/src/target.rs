//! `--tosa-attach-target` and `--tosa-validate`: records a target, and validates against it.

use std::sync::Arc;

use tosa_dialect::validate::{
    Checks, check_target, default_target, find_attached_target, full_target, validate,
};
use tosa_dialect::{
    Attr, Diagnostic, Extension, Level, Module, Name, OpId, Profile, SpecVersion, TargetEnv,
};

use crate::manager::{Anchor, OptionDef, OptionKind, PassDef, PassOptions, PassResult};

const LEVEL: OptionDef =
    OptionDef::new("level", OptionKind::Choice(&["8k", "none"]), "The limits on sizes [8k]");

pub(crate) static ATTACH_PASS: PassDef = PassDef {
    flag: "tosa-attach-target",
    display_name: "TosaAttachTarget",
    summary: "Record the version, level, profiles and extensions that the module is for",
    anchor: Anchor::Module,
    options: &[
        OptionDef::new(
            "specification_version",
            OptionKind::Choice(&["1.0", "1.1.draft"]),
            "The version of TOSA [1.0]",
        ),
        LEVEL,
        OptionDef::new("profiles", OptionKind::Text, "A list such as pro_int,pro_fp"),
        OptionDef::new("extensions", OptionKind::Text, "A list such as int16,bf16,controlflow"),
    ],
    run: attach_target,
};

pub(crate) static VALIDATE_PASS: PassDef = PassDef {
    flag: "tosa-validate",
    display_name: "TosaValidation",
    summary: "Check the module against the specification, for its target",
    anchor: Anchor::Any,
    options: &[
        OptionDef::new(
            "strict-op-spec-alignment",
            OptionKind::Flag,
            "Also check profiles, extensions and the specification's error conditions",
        ),
        OptionDef::new(
            "allow-invalid-op-datatype-combinations",
            OptionKind::Flag,
            "Accept types that no profile has",
        ),
        OptionDef::new(
            "profile",
            OptionKind::Text,
            "Override the target's profiles; also accepts bi, mi or mt",
        ),
        OptionDef::new("extension", OptionKind::Text, "Override the target's extensions"),
        LEVEL,
    ],
    run: validate_module,
};

fn attach_target(module: &mut Module, root: OpId, options: &PassOptions) -> PassResult {
    let version = options.text("specification_version").and_then(SpecVersion::from_keyword);
    let target = TargetEnv {
        version: version.unwrap_or(SpecVersion::V1_0),
        level: parse_level(options).unwrap_or(Level::EightK),
        profiles: parse_keywords(
            options.list("profiles"),
            "profile",
            Profile::ALL,
            Profile::keyword,
        )?,
        extensions: parse_extensions(options.list("extensions"))?,
    };
    check_target(&target).map_err(|message| module.op(root).error(message))?;
    module.set_attr(root, Name::TargetEnv, Attr::TargetEnv(Arc::new(target)));
    Ok(())
}

fn validate_module(module: &mut Module, root: OpId, options: &PassOptions) -> PassResult {
    let root = module.op(root);
    let mut target = find_attached_target(root).cloned().unwrap_or_else(default_target);
    target.level = parse_level(options).unwrap_or(target.level);
    // Before TOSA 1.0, each profile included the ones below it, had no extensions to name, and was
    // always checked.
    let has_old_profile = options.list("profile").any(|name| Profile::from_keyword(name).is_none());
    if options.text("profile").is_some() {
        let names = options.list("profile").flat_map(|name| match name {
            "bi" => vec!["pro_int"],
            "mi" | "mt" | "undefined" => vec!["pro_int", "pro_fp"],
            _ => vec![name],
        });
        target.profiles = parse_keywords(names, "profile", Profile::ALL, Profile::keyword)?;
        if has_old_profile {
            target.extensions = full_target().extensions;
        }
    }
    if options.text("extension").is_some() {
        target.extensions = parse_extensions(options.list("extension"))?;
    }
    let strict = options.is_strict || options.flag("strict-op-spec-alignment");
    let checks = Checks {
        strict,
        profiles: strict || has_old_profile,
        allow_invalid_types: options.flag("allow-invalid-op-datatype-combinations"),
    };
    Ok(validate(root, &target, checks)?)
}

fn parse_level(options: &PassOptions) -> Option<Level> {
    options.text("level").and_then(Level::from_keyword)
}

fn parse_extensions<'a>(
    names: impl Iterator<Item = &'a str>,
) -> Result<Vec<Extension>, Diagnostic> {
    parse_keywords(names, "extension", Extension::ALL, Extension::keyword)
}

fn parse_keywords<'a, T: Copy>(
    names: impl Iterator<Item = &'a str>,
    noun: &str,
    cases: &[T],
    keyword: fn(T) -> &'static str,
) -> Result<Vec<T>, Diagnostic> {
    let find = |name| {
        cases.iter().copied().find(|&case| keyword(case) == name).ok_or_else(|| {
            let valid_names: Vec<_> = cases.iter().map(|&case| keyword(case)).collect();
            Diagnostic::new(format!(
                "unknown {noun} '{name}'; valid values: {}",
                valid_names.join(", ")
            ))
        })
    };
    names.map(find).collect()
}
