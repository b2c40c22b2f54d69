//! Speculative parsing does not change the result.

use tosa_dialect::print;
use tosa_parser::{Options, Source};

/// Returns a long function that mixes speculatively parsable ops with ones that defeat speculation.
fn generate_long_program() -> String {
    let mut random = fastrand::Rng::with_seed(1);
    let mut text = "!t = tensor<2xi8>\nfunc.func @main(%v0: !t, %c: tensor<i1>) {\n".to_owned();
    for new in 1..9000 {
        let (old, size, ty) = (random.usize(..new), random.u8(1..), "tensor<2xi8>");
        let abs = format!("tosa.abs %v{old} : ({ty}) -> {ty}");
        let constant = |values: &str, ty: &str| {
            format!("\"tosa.const\"() <{{values = {values} : {ty}}}> : () -> {ty}")
        };
        let op = match random.u8(..100) {
            0 => format!("tosa.abs %v{old} : (!t) -> !t"),
            1 => constant(&format!("dense_resource<r{}>", size % 2), ty),
            2 => format!("tosa.add %v{old},\n%v0 : ({ty}, {ty}) -> {ty}"),
            3 => format!("{abs}\n{}\nloc(\"far\")", " ".repeat(2000)),
            4 => format!(
                "tosa.cond_if %c : tensor<i1> -> {ty} {{\n%a = {abs}\n%b = {abs}\n\
                 tosa.yield %b : {ty}\n}} else {{\ntosa.yield %v0 : {ty}\n}}"
            ),
            5..20 => format!("{abs} loc(#late)\n// %x = {abs}"),
            20..40 => {
                format!("{abs} %k{new} = {}", constant("dense<1>", &format!("tensor<{size}xi8>")))
            }
            40..60 => constant(&format!("dense<[{size}, 0]>"), ty),
            _ => abs,
        };
        text += &format!("%v{new} = {op}\n");
    }
    text + "return\n}\n#late = loc(\"a.py\":1:2)\n{-# dialect_resources: {builtin: \
            {r0: \"0x010000000102\", r1: \"0x010000000304\"}} #-}"
}

fn reprint(text: &str, use_threads: bool) -> Result<String, String> {
    let source = Source::new("in.mlir", text);
    let options = Options { use_threads, keep_locations: true, ..Options::default() };
    let module =
        tosa_parser::parse(&source, &options).map_err(|e| source.render(&e).to_string())?;
    let options = print::Options { debug_info: true, ..print::Options::default() };
    Ok(print::to_string(&module, &options))
}

#[test]
fn threads_do_not_change_the_module() {
    let text = generate_long_program();
    assert!(text.len() > 600_000, "too short for threads");
    assert!(reprint(&text, true).unwrap() == reprint(&text, false).unwrap());
}

#[test]
fn threads_do_not_change_the_first_error() {
    let text = generate_long_program().replace("%v8000 = ", "%v8000 = nonsense ");
    for invalid_text in ["%v1 = ", "%v500 = tosa.abs %v0 : (tensor<2x>) "] {
        let text = text.replace("%v500 = ", invalid_text);
        assert_eq!(reprint(&text, true).unwrap_err(), reprint(&text, false).unwrap_err());
    }
}
