//! Assembles a generated Rust file: the header, one model or a registry of models, and the runtime.

mod api;
mod steps;
pub(crate) mod weights;

use crate::output::file::File;
use crate::output::header::format_header;
use crate::settings::{NamedPlan, Settings};
use crate::syntax::code::{Code, join_with_commas};
use crate::syntax::identifiers::{Scope, quote_for_docs};
use crate::tree_shake::TreeShaker;

/// A generated Rust module.
#[derive(Debug)]
pub struct RustFile {
    /// The source text.
    pub text: String,
    /// The weights files that `text` includes. They must be written to the same directory.
    pub external_data_files: Vec<File>,
}

/// The runtime items that each model module and each registry re-exports.
const EXPORTS: &[&str] = &[
    "types::CheckedOperation",
    "types::CheckedQuantity",
    "types::ElementType",
    "types::Fault",
    "types::FaultDetail",
    "types::Quantization",
    "types::QuantizedInteger",
    "types::View",
    "types::ViewMut",
    "types::Violation",
    "simd::Level",
    "standalone::instance::Arena",
    "standalone::instance::Instance",
    "standalone::network::Network",
    "standalone::network::Spec",
    "standalone::run::Error",
    "threads::SingleThreaded",
    "threads::Workers",
    "types::Call",
    "types::Scalar",
];

/// The names that a model's module must not shadow or duplicate.
const RESERVED_MODULE_NAMES: [&str; 10] = [
    "alloc",
    "clippy",
    "core",
    "runtime",
    "rustdoc",
    "rustfmt",
    "std",
    "steps",
    "tosa_model",
    "weights",
];

/// Writes one model as a module, for `mod` or `include!`.
pub fn emit_module(model: &NamedPlan, settings: &Settings) -> RustFile {
    emit_module_with_exports(model, settings, &[])
}

/// Also re-exports the runtime items at the paths in `exports`.
pub(crate) fn emit_module_with_exports(
    model: &NamedPlan,
    settings: &Settings,
    exports: &[&str],
) -> RustFile {
    let weights_file_name =
        settings.external_data_prefix.as_ref().map(|prefix| format!("{prefix}.weights"));
    Writer::write_file(std::slice::from_ref(model), settings, |writer, code| {
        writer.write_model(model, weights_file_name, exports, code);
    })
}

/// Writes a module with a submodule for each model, and a function that finds a model by name.
/// The models share one copy of the kernels.
pub fn emit_registry(models: &[NamedPlan], settings: &Settings) -> RustFile {
    emit_registry_with_exports(models, settings, &[])
}

/// Also re-exports the runtime items at the paths in `exports`.
pub(crate) fn emit_registry_with_exports(
    models: &[NamedPlan],
    settings: &Settings,
    exports: &[&str],
) -> RustFile {
    let mut scope = Scope::with_reserved(&RESERVED_MODULE_NAMES);
    let declare_module =
        |(index, model): (usize, &NamedPlan)| scope.declare(&model.name, "model", index);
    let modules: Vec<_> = models.iter().enumerate().map(declare_module).collect();
    let networks = join_with_commas(modules.iter().map(|module| format!("&{module}::NETWORK")));

    Writer::write_file(models, settings, |writer, code| {
        writer.write_exports(&[exports, &["standalone::network::UnknownModel"]].concat(), code);
        code.add_paragraph("/// All models of this registry.");
        code.add_wrapped_line(&format!("pub static NETWORKS: &[&Network] = &[{networks}];"));
        code.add_paragraph(include_str!("templates/find.rs.in"));
        for (model, module) in models.iter().zip(&modules) {
            let weights_file_name = settings
                .external_data_prefix
                .as_ref()
                .map(|prefix| format!("{prefix}.{module}.weights"));
            code.add_paragraph(format_args!("/// The model {}.", quote_for_docs(&model.name)));
            code.add_block(format_args!("pub mod {module}"), |code| {
                code.add_lines("use super::runtime;");
                writer.write_model(model, weights_file_name, &[], code);
            });
        }
    })
}

struct Writer<'a> {
    settings: &'a Settings,
    tree_shaker: TreeShaker,
    external_data_files: Vec<File>,
}

impl<'a> Writer<'a> {
    /// Writes the header, then the models' code through `body`, then the runtime.
    fn write_file(
        models: &[NamedPlan],
        settings: &'a Settings,
        body: impl FnOnce(&mut Self, &mut Code),
    ) -> RustFile {
        let mut writer =
            Self { settings, tree_shaker: TreeShaker::default(), external_data_files: Vec::new() };
        let mut code = Code::default();
        code.add_lines(format_header("//", models, settings));
        code.add_lines(include_str!("templates/preamble.rs.in"));
        code.add_blank_line();
        write_outer_module("tosa_model", &mut code, |code| body(&mut writer, code));
        code.add_paragraph("/// The items of tosa-opt's runtime that the steps above reach.");
        write_outer_module("tosa_kernels", &mut code, |code| {
            writer.tree_shaker.write(settings.target.instruction_sets(), code)
        });
        RustFile { text: code.into_text(), external_data_files: writer.external_data_files }
    }

    fn write_exports(&mut self, extra_exports: &[&str], code: &mut Code) {
        let mut exports = [EXPORTS, extra_exports].concat();
        exports.extend(self.settings.threads.then_some("threads::pool::Pool"));
        code.add_blank_line();
        self.tree_shaker.import("pub use", &exports, code);
    }

    fn write_model(
        &mut self,
        model: &NamedPlan,
        weights_file_name: Option<String>,
        exports: &[&str],
        code: &mut Code,
    ) {
        self.tree_shaker.import("use", api::IMPORTS, code);
        self.write_exports(exports, code);
        api::write(model, self.settings, code);
        code.add_paragraph(
            "/// The steps in execution order, followed by the parameters of each step.",
        );
        code.add_block("mod steps", |code| steps::write(&model.plan, &mut self.tree_shaker, code));
        code.add_paragraph("/// The constants, packed in the kernels' formats.");
        code.add_block("mod weights", |code| {
            code.add_lines("use super::runtime;");
            self.tree_shaker.import("use", &["standalone::network::WeightBlob"], code);
            self.external_data_files.extend(weights::write(&model.plan, weights_file_name, code));
        });
    }
}

fn write_outer_module(name: &str, code: &mut Code, body: impl FnOnce(&mut Code)) {
    code.add_lines(include_str!("templates/attributes.rs.in"));
    code.add_block(format_args!("mod {name}"), |code| {
        code.add_lines("use super::tosa_kernels as runtime;");
        body(code);
    });
}
