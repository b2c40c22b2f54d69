//! Generates a crate that builds a static library, and its C header.

use crate::model::emit_registry_with_exports;
use crate::output::file::File;
use crate::output::header::format_header;
use crate::settings::{NamedPlan, Settings};
use crate::syntax::code::{Code, join_with_commas};
use crate::syntax::identifiers::{Scope, to_identifier};
use tosa_dialect::sort::sort;
use tosa_exec::plan::{Action, ArenaTensor, Plan, UserCall};
use tosa_runtime::step::ALIGNMENT;
use tosa_runtime::types::Quantization;

/// The runtime items that the C interface uses.
const EXPORTS: &[&str] = &[
    "plugin::CKernel",
    "plugin::CTensor",
    "plugin::list_c_kernels",
    "plugin::call_c_kernel",
    "plugin::get_c_type_name",
];

/// Bounds on the sizes of the template's `Model` without its message and its thread pool, of that pool, and of
/// `CTensor`, in pointers.
const MODEL_WORDS: usize = 24;
const POOL_WORDS: usize = 128;
const TENSOR_WORDS: usize = 4;

/// The size of the message in the template's `Model`.
const MESSAGE_BYTES: usize = 256;

/// Returns the files of a crate that contains `models`. `name`, in snake case, is the prefix of the
/// library, the header and every C symbol.
pub fn emit_c_crate(name: &str, models: &[NamedPlan], settings: &Settings) -> Vec<File> {
    // The plug-in header has the names `tosa_tensor` and `tosa_plugin.h`.
    let prefix =
        to_identifier(name, "tosa").filter(|prefix| !matches!(&**prefix, "tosa" | "tosa_plugin"));
    let prefix = prefix.unwrap_or_else(|| "tosa_models".to_owned());
    let model_words = MODEL_WORDS + if settings.threads { POOL_WORDS } else { 0 };
    let instantiate = |comment_prefix: &str, template: &str, suffix: &str| {
        let template = template
            .replace("$prefix", &prefix)
            .replace("$PREFIX", &prefix.to_uppercase())
            .replace("$MODEL_WORDS", &model_words.to_string())
            .replace("$TENSOR_WORDS", &TENSOR_WORDS.to_string())
            .replace("$MESSAGE_BYTES", &MESSAGE_BYTES.to_string());
        format!("{}\n{template}{suffix}", format_header(comment_prefix, models, settings))
    };
    let executor = if settings.threads {
        include_str!("templates/pool.rs.in")
    } else {
        include_str!("templates/single_threaded.rs.in")
    };
    let module = emit_registry_with_exports(
        models,
        &Settings { external_data_prefix: Some("models".to_owned()), ..settings.clone() },
        EXPORTS,
    );
    let mut files = vec![
        File::text("Cargo.toml", instantiate("#", include_str!("templates/Cargo.toml.in"), "")),
        File::text(
            format!("include/{prefix}.h"),
            instantiate(
                "//",
                include_str!("templates/header.h.in"),
                &format_model_list(&prefix, model_words, models),
            ),
        ),
        File::text(
            "include/tosa_plugin.h",
            instantiate("//", include_str!("../../include/tosa_plugin.h"), ""),
        ),
        File::text(
            "src/exports.rs",
            instantiate("//", include_str!("templates/exports.rs.in"), ""),
        ),
        File::text(
            "src/lib.rs",
            instantiate(
                "//",
                include_str!("templates/lib.rs.in"),
                &format!("\n{executor}{}", format_name_table(models)),
            ),
        ),
        File::text("src/models.rs", module.text),
    ];
    for mut file in module.external_data_files {
        file.name.insert_str(0, "src/");
        files.push(file);
    }
    files
}

/// Quotes `name` as a string literal. A C string cannot contain NUL, so that becomes the text `\0`.
fn quote_c_string(name: &str) -> String {
    format!("{:?}", name.replace('\0', "\\0"))
}

/// Returns each model's memory size, and C comments that list its tensors. No line ends in a name, because a
/// trailing backslash would continue the comment.
fn format_model_list(prefix: &str, model_words: usize, models: &[NamedPlan]) -> String {
    let mut code = Code::default();
    let quote = |name| quote_c_string(name).replace("??", "?\\?");
    let mut scope = Scope::default();
    for (index, NamedPlan { name, plan, .. }) in models.iter().enumerate() {
        code.add_paragraph(format_args!("// Model {}:", quote(name)));
        for (kind, tensors) in [("input", &plan.inputs), ("output", &plan.outputs)] {
            for ArenaTensor { name, spec, quantization, .. } in tensors {
                let suffix =
                    quantization.map_or(String::new(), |Quantization { scale, zero_point }| {
                        format!(", scale {scale}, zero point {zero_point}")
                    });
                code.add_lines(format_args!("//   {kind} {}: {spec}{suffix}", quote(name)));
            }
        }
        for kernel in &plan.user_kernels {
            code.add_lines(format_args!("//   user kernel {} (required)", quote(kernel)));
        }
        let constant = format!("{prefix}_{}_memory_bytes", scope.declare(name, "model", index));
        code.add_lines(format_args!(
            "#define {} ({} + {} * sizeof(void *))",
            constant.to_uppercase(),
            plan.arena_bytes + ALIGNMENT + MESSAGE_BYTES,
            model_words + TENSOR_WORDS * count_max_call_tensors(plan)
        ));
    }
    code.into_text()
}

fn format_name_table(models: &[NamedPlan]) -> String {
    let mut code = Code::default();
    code.add_paragraph("/// In the order of `models::NETWORKS`.\n#[rustfmt::skip]");
    code.add_wrapped_line(&format!(
        "static NAMES: &[Names] = &[{}];",
        join_with_commas(models.iter().map(format_names))
    ));
    code.into_text()
}

fn list_user_calls(plan: &Plan) -> impl Iterator<Item = &UserCall> {
    plan.all_steps().filter_map(|step| match &step.action {
        Action::Call(call) => Some(&**call),
        _ => None,
    })
}

fn count_max_call_tensors(plan: &Plan) -> usize {
    list_user_calls(plan).map(|call| call.operands.len() + call.results.len()).max().unwrap_or(0)
}

fn format_names(NamedPlan { name, plan, .. }: &NamedPlan) -> String {
    let format_literal = |text: &str| format!("c{}", quote_c_string(text));
    let [inputs, outputs] = [&plan.inputs, &plan.outputs]
        .map(|tensors| join_with_commas(tensors.iter().map(|tensor| format_literal(&tensor.name))));
    let mut domains =
        Vec::from_iter(list_user_calls(plan).map(|call| format_literal(&call.domain)));
    sort(&mut domains);
    domains.dedup();
    let max_call_tensors = count_max_call_tensors(plan);
    format!(
        "Names {{ model: {}, inputs: &[{inputs}], outputs: &[{outputs}], domains: &[{}], \
         max_call_tensors: {max_call_tensors} }}",
        format_literal(name),
        join_with_commas(domains)
    )
}
