//! Declarations of pass options.

/// The declaration of a pass option.
#[derive(Clone, Copy, Debug)]
pub struct OptionDef {
    /// The name.
    pub name: &'static str,
    /// The type of its value.
    pub kind: OptionKind,
    /// A one-line description for `--help`.
    pub summary: &'static str,
}

impl OptionDef {
    /// Declares an option named `name`.
    pub const fn new(name: &'static str, kind: OptionKind, summary: &'static str) -> Self {
        Self { name, kind, summary }
    }
}

/// The type of an option's value.
#[derive(Clone, Copy, Debug)]
pub enum OptionKind {
    /// `true` or `false`; the name alone means `true`.
    Flag,
    /// An integer.
    Int,
    /// One of the listed keywords. If this is the only option, `name=` may be omitted.
    Choice(&'static [&'static str]),
    /// Any text, which the pass checks.
    Text,
    /// The path of a file of [`SubgraphPatterns`](crate::SubgraphPatterns). If this is the only
    /// option, `name=` may be omitted.
    Path,
}

impl OptionKind {
    /// Returns a description of the expected values if `value` is invalid.
    pub(super) fn describe_mismatch(self, value: &str) -> Option<String> {
        match self {
            Self::Flag => parse_flag(value).is_none().then(|| "true or false".into()),
            Self::Int => value.parse::<i64>().is_err().then(|| "an integer".into()),
            Self::Choice(words) => (!words.contains(&value)).then(|| words.join(" or ")),
            Self::Text | Self::Path => None,
        }
    }
}

pub(super) fn parse_flag(value: &str) -> Option<bool> {
    match value {
        "" | "1" | "true" | "True" | "TRUE" => Some(true),
        "0" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}
