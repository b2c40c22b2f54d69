//! Answers a prompt with SmolLM2, as `export.py` writes it: `text-generation MODEL_DIRECTORY PROMPT`.

use std::error::Error;
use std::io::Write;
use std::path::Path;
use std::time::Instant;
use tokenizers::Tokenizer;
use tosa_opt::{Input, Options};

/// A key cache and a value cache for each of the 30 layers.
const CACHE_COUNT: usize = 60;

fn main() -> Result<(), Box<dyn Error + Send + Sync>> {
    let [_, directory, prompt] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: text-generation MODEL_DIRECTORY PROMPT".into());
    };
    let directory = Path::new(directory);

    // The inputs are (token, position, caches...), and the outputs (logits, caches...). With feedback, the
    // caches stay in the session, and each step writes one row of each.
    let options = (0..CACHE_COUNT)
        .fold(Options::default(), |options, cache| options.with_feedback(1 + cache, 2 + cache));
    let model = tosa_opt::load_with(directory.join("model.mlir"), options)?;
    let cache_length = model.inputs()[2].fixed_shape().ok_or("the cache has no static shape")?[1];
    let mut session = model.session()?;

    let tokenizer = Tokenizer::from_file(directory.join("tokenizer.json"))?;
    let chat = format!("<|im_start|>user\n{prompt}<|im_end|>\n<|im_start|>assistant\n");
    let mut tokens = tokenizer.encode(chat, false)?.get_ids().to_vec();
    if tokens.len() > cache_length {
        let count = tokens.len();
        return Err(
            format!("the prompt has {count} tokens, but the limit is {cache_length}").into()
        );
    }
    let (end_token, mut decoder) =
        (tokenizer.token_to_id("<|im_end|>"), tokenizer.decode_stream(true));

    let start = Instant::now();
    for position in 0..cache_length {
        let (token, index) = ([i64::from(tokens[position])], [position as i64]);
        let outputs =
            session.run_borrowed(&[Input::new(0, &[1], &token), Input::new(1, &[1], &index)])?;
        if position + 1 < tokens.len() {
            continue;
        }
        let logits = outputs.values::<f32>(0)?.iter().zip(0..);
        let (_, next_token) =
            logits.max_by(|a, b| a.0.total_cmp(b.0)).ok_or("the logits are empty")?;
        if Some(next_token) == end_token {
            break;
        }
        tokens.push(next_token);
        print!("{}", decoder.step(next_token)?.unwrap_or_default());
        std::io::stdout().flush()?;
    }
    println!();
    eprintln!("{:.1} tokens/s", tokens.len() as f64 / start.elapsed().as_secs_f64());
    Ok(())
}
