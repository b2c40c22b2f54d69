//! Input that exceeds a limit is rejected, even on the small stack of a test thread.

use tosa_dialect::limits::MAX_NESTING;

use crate::reprint;

fn assert_rejected(text: String, reason: &str) {
    let error = reprint(text).unwrap_err();
    assert!(error.contains(reason), "{error}");
}

#[test]
fn nesting_depth_is_limited() {
    let cases = [
        ("", "module {", "", "}"),
        ("", "\"a.b\"() ({", "", "}) : () -> ()"),
        ("#a = ", "[", "1", "]"),
        ("#a = ", "{a = ", "1", "}"),
        ("!a = ", "() -> (", "i1", ")"),
        ("#a = loc(", "\"a\"(", "unknown", ")"),
    ];
    for (start, open, innermost, close) in cases {
        let end = if start.ends_with('(') { ")" } else { "" };
        let format_nested =
            |depth| format!("{start}{}{innermost}{}{end}", open.repeat(depth), close.repeat(depth));
        reprint(format_nested(MAX_NESTING / 2)).unwrap();
        assert_rejected(format_nested(MAX_NESTING + 2), "levels deep");
        assert_rejected(format_nested(100_000), "levels deep");
    }
}

#[test]
fn alias_expansion_is_limited() {
    let chain = |link: fn(usize) -> String| (0..200).map(link).collect::<String>();
    let deep = chain(|n| format!("#a{} = [#a{n}]\n", n + 1));
    assert_rejected(format!("#a0 = 1\n{deep}"), "levels deep");
    let doubling = chain(|n| format!("#a{} = [#a{n}, #a{n}]\n", n + 1));
    assert_rejected(format!("#a0 = 1\n{doubling}"), "expands to more than");
}

#[test]
fn rank_is_limited() {
    assert_rejected(format!("!a = tensor<{}f32>", "1x".repeat(1000)), "dimensions");
}

#[test]
fn huge_type_allocates_no_memory() {
    let ty = "tensor<9999999999x9999999999xi8>";
    let splat = reprint(format!("module attributes {{a.b = dense<1> : {ty}}} {{}}")).unwrap();
    assert!(splat.contains("dense<1>"));
    assert_rejected(format!("#a = dense<[[1]]> : {ty}"), "needs a list of 9999999999");
    assert_rejected(format!("#a = dense<\"0x0102\"> : {ty}"), "over the limit");
}
