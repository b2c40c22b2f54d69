//! Spelling suggestions for misspelled names.

/// Returns the name in `known` that is closest to `typed`, if it is within 1 to 3 edits, depending
/// on the length of `typed`.
pub fn find_closest_name<'k>(
    typed: &str,
    known: impl IntoIterator<Item = &'k str>,
) -> Option<&'k str> {
    let tolerance = (typed.len() / 4).clamp(1, 3);
    let candidates = known.into_iter().filter(|name| name.len().abs_diff(typed.len()) <= tolerance);
    let (distance, name) =
        candidates.map(|name| (strsim::osa_distance(typed, name), name)).min()?;
    (distance <= tolerance).then_some(name)
}

/// Returns the message suffix "; did you mean ...?", or an empty string if no name is close.
pub fn did_you_mean<'k>(typed: &str, known: impl IntoIterator<Item = &'k str>) -> String {
    find_closest_name(typed, known)
        .map(|name| format!("; did you mean '{name}'?"))
        .unwrap_or_default()
}
