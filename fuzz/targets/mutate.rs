//! Mutates a program so that it often stays valid. Byte mutations rarely do, because a type appears
//! at a value's definition and at each use.

use fastrand::Rng;
use tosa_dialect::OpKind;

const ELEMENTS: &str = "i1 i4 i8 i16 i32 i48 i64 ui8 ui16 ui32 f16 bf16 f32 f64 f8E5M2 index \
    !quant.uniform<i8:f32,0.5:3> !quant.uniform<u8:f32:0,{0.5,0.25}>";
const NUMBERS: &str = "-1 0 1 2 3 4 7 16 17 33 64 255 65536 2147483647 4294967296 \
    9223372036854775807 -9223372036854775808";

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut random = Rng::with_seed(seed.into());
    let text = str::from_utf8(&data[..size]).ok().filter(|_| random.u8(..4) > 0);
    match text.and_then(|text| mutate_text(text, &mut random)).filter(|new| new.len() <= max_size) {
        Some(new) => {
            data[..new.len()].copy_from_slice(new.as_bytes());
            new.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(data, size, max_size),
    }
});

fn mutate_text(text: &str, random: &mut Rng) -> Option<String> {
    let (element, number) = (choose_word(ELEMENTS, random), choose_word(NUMBERS, random));
    match random.u8(..7) {
        0 => Some(text.replace(choose_word("i8 i16 i32 f16 f32", random), element)),
        1 => {
            let old = choose_token(text, "tensor<", |c| c != '>', random)?;
            let mut parts: Vec<_> = old.split('x').collect();
            let last = parts.len() - 1;
            match (random.u8(..5), random.usize(..=last)) {
                (0, _) => parts = vec!["*", parts[last]],
                (1, index) => parts.insert(index, "1"),
                (_, index) if index == last => parts[last] = element,
                (2, index) => parts[index] = "?",
                (_, index) => parts[index] = number,
            }
            Some(text.replace(&format!("<{old}>"), &format!("<{}>", parts.join("x"))))
        }
        2 => {
            let old = choose_token(text, "x", |c| c.is_ascii_digit(), random)?;
            Some(text.replace(&format!("{old}x"), &format!("{number}x")))
        }
        3 => {
            let old = choose_token(text, "tosa.", |c| c.is_alphanumeric() || c == '_', random)?;
            Some(splice(text, old, random.choice(OpKind::ALL)?.name().strip_prefix("tosa.")?))
        }
        4 => {
            let old = choose_token(text, "%", char::is_alphanumeric, random)?;
            Some(splice(text, old, choose_token(text, "%", char::is_alphanumeric, random)?))
        }
        _ => {
            let prefix = [" ", "[", "<"][random.usize(..3)];
            let old = choose_token(text, prefix, |c| c.is_ascii_digit() || c == '-', random)?;
            Some(splice(text, old, number))
        }
    }
}

fn choose_word(words: &'static str, random: &mut Rng) -> &'static str {
    random.choice(words.split(' ').collect::<Vec<_>>()).unwrap_or_default()
}

/// Returns a random token of `text` that follows `prefix`.
fn choose_token<'t>(
    text: &'t str,
    prefix: &str,
    is_token_character: fn(char) -> bool,
    random: &mut Rng,
) -> Option<&'t str> {
    let tokens =
        text.split(prefix).skip(1).filter_map(|rest| rest.split(|c| !is_token_character(c)).next());
    random.choice(tokens.filter(|token| !token.is_empty()).collect::<Vec<_>>())
}

/// Returns `text` with its subslice `old` replaced by `new`.
fn splice(text: &str, old: &str, new: &str) -> String {
    let start = old.as_ptr().addr() - text.as_ptr().addr();
    [&text[..start], new, &text[start + old.len()..]].concat()
}
