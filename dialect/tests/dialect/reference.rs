//! The tables of `docs/ops.md`, which are generated from the op definitions.

use std::fmt::Write;
use std::path::Path;

use tosa_dialect::ops::{OpDef, OperandDef, Presence, TypeTable};
use tosa_dialect::{OpKind, Type};

/// All that follows this line of the page is generated.
const MARKER: &str =
    "<!-- Generated from the op definitions by `UPDATE_DOCS=1 cargo test -p tosa-dialect`. -->\n";

fn format_section(def: &OpDef) -> String {
    let mut rows = Vec::new();
    for (role, operand_defs) in [("operand", def.operands), ("result", def.results)] {
        rows.extend(operand_defs.iter().map(|OperandDef { name, constraint, variadic }| {
            format!("`{name}` | {role}{} | {constraint}", if *variadic { "s" } else { "" })
        }));
    }
    rows.extend(def.attrs.iter().map(|attr| {
        let presence = match attr.presence {
            Presence::Required => String::new(),
            Presence::Optional => "; optional".into(),
            Presence::DefaultStored(value) | Presence::DefaultImplied(value) => {
                format!("; by default `{value}`")
            }
        };
        format!("`{}` | attribute | {}{presence}", attr.name, attr.kind)
    }));
    rows.extend(def.regions.iter().map(|name| format!("`{name}` | region |")));

    let mut text = format!(
        "\n### `{}`\n\n{}\n\n| Name | Role | Type |\n| --- | --- | --- |\n",
        def.name, def.summary
    );
    rows.iter().for_each(|row| writeln!(text, "| {row} |").unwrap());
    text + &format_type_table(&def.types)
}

/// Lists `types`. A table has either all block-scaled types or none, so they get one name.
fn format_types(types: &[Type]) -> String {
    let get_name = |ty: &Type| match ty {
        Type::BlockScaled(..) => "!tosa.block_scaled".to_owned(),
        _ => ty.to_string(),
    };
    let mut names: Vec<_> = types.iter().map(get_name).collect();
    names.dedup_by(|name, previous| name == previous && name == "!tosa.block_scaled");
    names.join(", ")
}

fn format_type_table(table: &TypeTable) -> String {
    let mut groups: Vec<(String, Vec<String>)> = Vec::new();
    let rows = table.rows().map(|row| (row.requirements.to_string(), format_types(row.types)));
    let sets = table.sets.iter().map(|sets| {
        let columns = sets.types.iter().map(|types| format!("{{{}}}", format_types(types)));
        let requirements = format!("{}, and the types' extensions", sets.requirements);
        (requirements, columns.collect::<Vec<_>>().join(", "))
    });
    for (requirements, types) in rows.chain(sets) {
        let types = format!("`{types}`");
        match groups.iter_mut().find(|group| group.0 == requirements) {
            Some(group) => group.1.push(types),
            None => groups.push((requirements, vec![types])),
        }
    }
    if groups.is_empty() {
        return String::new();
    }
    let columns: Vec<_> = table.columns.iter().map(|names| names.join(" = ")).collect();
    let heading =
        if columns.is_empty() { "Elements".into() } else { format!("`{}`", columns.join(", ")) };
    let rows = groups
        .iter()
        .map(|(requirements, types)| format!("| {requirements} | {} |\n", types.join("; ")));
    format!("\n| Requires | {heading} |\n| --- | --- |\n{}", rows.collect::<String>())
}

#[test]
fn the_page_is_current() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/ops.md");
    let page = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    let (introduction, _) = page.split_once(MARKER).unwrap();
    let mut kinds: Vec<_> = OpKind::ALL
        .iter()
        .filter(|&&kind| kind != OpKind::Unregistered && !kind.is_neighbor())
        .collect();
    kinds.sort_by_key(|kind| (!kind.is_tosa(), kind.name()));
    let sections: String = kinds.iter().map(|kind| format_section(kind.def())).collect();
    let current = [introduction, MARKER, &sections].concat();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, current).unwrap();
    } else {
        assert!(page == current, "docs/ops.md is out of date: run this test with UPDATE_DOCS=1");
    }
}

#[test]
fn type_table_columns_name_parts_of_their_op() {
    assert_eq!(OpKind::ALL.iter().filter(|kind| kind.is_tosa()).count(), 105);
    for def in OpKind::ALL.iter().map(|kind| kind.def()) {
        let operand_defs =
            def.operands.iter().chain(def.results).map(|operand_def| operand_def.name);
        let names: Vec<_> =
            operand_defs.chain(def.attrs.iter().map(|attr| attr.name.as_str())).collect();
        let columns = def.types.columns;
        assert!(columns.iter().copied().flatten().all(|name| names.contains(name)), "{}", def.name);
        assert!(
            def.types.rows().all(|row| row.types.len() == columns.len().max(1)),
            "{}",
            def.name
        );
    }
}
