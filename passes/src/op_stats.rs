//! `--print-op-stats`: writes the number of ops of each name to standard error.

use std::io::Write;

use tosa_dialect::Op;

use crate::manager::{Anchor, OptionDef, OptionKind, PassDef};

pub(crate) static PASS: PassDef = PassDef {
    flag: "print-op-stats",
    display_name: "PrintOpStats",
    summary: "Print the number of ops of each name to standard error",
    anchor: Anchor::Any,
    options: &[OptionDef::new("json", OptionKind::Flag, "Print a JSON object")],
    run: |module, root, options| {
        let counts = count_ops(module.op(root));
        let text = if options.flag("json") { format_json(&counts) } else { format_table(&counts) };
        // A failure to write to standard error cannot be reported.
        _ = std::io::stderr().write_all(text.as_bytes());
        Ok(())
    },
};

/// Returns each op name within `root` with its count, sorted by name.
fn count_ops(root: Op<'_>) -> Vec<(&str, usize)> {
    let mut counts: Vec<(&str, usize)> = Vec::new();
    for name in root.walk().map(Op::name) {
        match counts.binary_search_by_key(&name, |entry| entry.0) {
            Ok(index) => counts[index].1 += 1,
            Err(index) => counts.insert(index, (name, 1)),
        }
    }
    counts
}

fn format_json(counts: &[(&str, usize)]) -> String {
    let escape = |c: char| match c {
        '"' | '\\' | '\0'..' ' => format!("\\u{:04x}", u32::from(c)),
        _ => c.into(),
    };
    let entries = counts.iter().map(|(name, count)| {
        format!("  \"{}\" : {count}", name.chars().map(escape).collect::<String>())
    });
    format!("{{\n{}\n}}\n", entries.collect::<Vec<_>>().join(",\n"))
}

/// Aligns the names at the dot after their dialect, as `mlir-opt` does.
fn format_table(counts: &[(&str, usize)]) -> String {
    let rows = counts
        .iter()
        .map(|&(name, count)| (name.split_at(name.find('.').map_or(0, |dot| dot + 1)), count));
    let dialect_width = rows.clone().map(|((dialect, _), _)| dialect.len()).max().unwrap_or(0) + 2;
    let name_width = rows.clone().map(|((_, name), _)| name.len()).max().unwrap_or(0);
    let lines = rows.map(|((dialect, name), count)| {
        format!("{dialect:>dialect_width$}{name:name_width$} , {count}\n")
    });
    format!("Operations encountered:\n{:-<23}\n{}", "", lines.collect::<String>())
}
