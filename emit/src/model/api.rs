//! A model's public items: its `Network` descriptor and its typed API.

use crate::settings::{NamedPlan, Settings};
use crate::syntax::code::{Code, join_with_commas};
use crate::syntax::identifiers::{Scope, quote_for_docs};
use tosa_dialect::sort::sort_by_key;
use tosa_exec::plan::{ArenaTensor, Plan};
use tosa_runtime::to_rust::RustWriter;
use tosa_runtime::types::Quantization;
use tosa_runtime::types::scalar::storage;

/// The runtime items that the API uses, in addition to the module's re-exports.
pub(crate) const IMPORTS: &[&str] = &[
    "standalone::instance::array",
    "standalone::instance::take_array",
    "standalone::network::Parts",
];

pub(crate) fn write(model: &NamedPlan, settings: &Settings, code: &mut Code) {
    let plan = &*model.plan;
    write_descriptor(model, settings, code);
    let (inputs, outputs) =
        (declare_fields(&plan.inputs, "input"), declare_fields(&plan.outputs, "output"));
    code.add_paragraph(
        "/// The inputs, in row-major order. They keep their contents between inferences.\n#[derive(Debug)]",
    );
    write_tensor_struct("Inputs", "&'a mut", &inputs, code);
    code.add_paragraph(
        "/// The outputs of the last inference, in row-major order.\n#[derive(Clone, Copy, Debug)]",
    );
    write_tensor_struct("Outputs", "&'a", &outputs, code);
    let methods = write_kernel_trait(plan, code);

    code.add_paragraph(include_str!("templates/model.rs.in"));
    code.add_blank_line();
    code.add_block("impl<A: Arena, W: Workers> Model<A, W>", |code| {
        code.add_lines(include_str!("templates/with_workers.rs.in"));
        write_inputs_method(inputs, code);
        write_run_method(plan, &methods, code);
        write_outputs_method(&outputs, code);
    });
}

fn write_descriptor(model: &NamedPlan, settings: &Settings, code: &mut Code) {
    let Plan { inputs, outputs, arena_bytes, live_bytes, scratch_bytes, .. } = &*model.plan;
    let spec = |ArenaTensor { name, spec, quantization, offset }: &ArenaTensor| {
        let (element, shape) = (RustWriter::default().format(&spec.element), &spec.shape);
        let quantization = quantization.map_or("None".into(), |quantization| {
            format!("Some({})", format_quantization(quantization))
        });
        format!(
            "Spec {{ name: {name:?}, element: {element}, shape: &{shape:?}, offset: {offset}, \
             quantization: {quantization} }}"
        )
    };
    code.add_paragraph(include_str!("templates/network.rs.in"));
    code.add_blank_line();
    code.add_delimited("const PARTS: Parts = Parts {", "};", |code| {
        code.add_lines(format_args!("name: {:?},", model.name));
        for (field, tensors) in [("inputs", inputs), ("outputs", outputs)] {
            code.add_wrapped_line(&format!(
                "{field}: &[{}],",
                join_with_commas(tensors.iter().map(spec))
            ));
        }
        code.add_lines("constants: weights::CONSTANTS,");
        code.add_lines(format_args!(
            "tensor_bytes: {arena_bytes}, // peak live bytes: {live_bytes}"
        ));
        code.add_lines(format_args!("scratch_bytes: {scratch_bytes},"));
        code.add_lines(format_args!("loop_limit: {},", settings.loop_limit));
        code.add_lines("reset: steps::reset,\ninfer: steps::infer,");
    });
}

fn format_quantization(Quantization { scale, zero_point }: Quantization) -> String {
    format!("Quantization {{ scale: {scale:?}, zero_point: {zero_point} }}")
}

/// Pairs each tensor with a unique field name.
fn declare_fields<'a>(tensors: &'a [ArenaTensor], kind: &str) -> Vec<(String, &'a ArenaTensor)> {
    let mut scope = Scope::default();
    let field = |(index, tensor): (usize, &'a ArenaTensor)| {
        (scope.declare(&tensor.name, kind, index), tensor)
    };
    tensors.iter().enumerate().map(field).collect()
}

fn write_tensor_struct(
    name: &str,
    reference: &str,
    fields: &[(String, &ArenaTensor)],
    code: &mut Code,
) {
    code.add_block(format_args!("pub struct {name}<'a>"), |code| {
        for (field, ArenaTensor { name, spec, .. }) in fields {
            let scalar_type = tosa_exec::element_name(storage(spec.element)).replace("ui", "u");
            code.add_lines(format_args!("/// `{spec}`, named {}.", quote_for_docs(name)));
            code.add_lines(format_args!(
                "pub {field}: {reference} [{scalar_type}; {}],",
                spec.count()
            ));
        }
        if fields.is_empty() {
            code.add_lines("none: core::marker::PhantomData<&'a ()>,");
        }
    });
    if fields.iter().all(|(_, tensor)| tensor.quantization.is_none()) {
        return;
    }
    code.add_blank_line();
    code.add_block(format_args!("impl {name}<'_>"), |code| {
        for (field, tensor) in fields {
            let Some(quantization) = tensor.quantization else { continue };
            code.add_lines(format_args!("/// The scale and zero point of `{field}`."));
            code.add_lines(format_args!(
                "pub const {}_QUANTIZATION: Quantization = {};",
                field.to_uppercase(),
                format_quantization(quantization)
            ));
        }
    });
}

/// Writes the trait `Kernels` if the model has user kernels, and returns its method names.
fn write_kernel_trait(plan: &Plan, code: &mut Code) -> Vec<String> {
    let mut scope = Scope::default();
    let method = |(index, name): (usize, &String)| scope.declare(name, "kernel", index);
    let methods: Vec<_> = plan.user_kernels.iter().enumerate().map(method).collect();
    if !methods.is_empty() {
        code.add_paragraph(
            "/// The user kernels that the model calls. `run` propagates their errors.",
        );
        code.add_lines("#[allow(clippy::style, reason = \"the model names the methods\")]");
        code.add_block("pub trait Kernels", |code| {
            for (name, method) in plan.user_kernels.iter().zip(&methods) {
                code.add_lines(format_args!("/// Computes {}.", quote_for_docs(name)));
                code.add_lines(format_args!(
                    "fn {method}(&mut self, call: Call<'_, '_>) -> Result<(), &'static str>;"
                ));
            }
        });
    }
    methods
}

fn write_inputs_method(mut fields: Vec<(String, &ArenaTensor)>, code: &mut Code) {
    sort_by_key(&mut fields, |(_, tensor)| tensor.offset);
    code.add_paragraph("/// The inputs, to be filled before [`Model::run`].\n#[inline]");
    code.add_block("pub fn inputs(&mut self) -> Inputs<'_>", |code| {
        if fields.is_empty() {
            return code.add_lines("Inputs { none: core::marker::PhantomData }");
        }
        code.add_lines("let rest = &mut self.0.tensors_mut();");
        let mut end = 0;
        let values = fields.iter().map(|(field, tensor)| {
            let gap = tensor.offset - end;
            end = tensor.offset + tensor.spec.bytes();
            format!("{field}: take_array(rest, {gap})")
        });
        code.add_wrapped_line(&format!("Inputs {{ {} }}", join_with_commas(values)));
    });
}

fn write_run_method(plan: &Plan, methods: &[String], code: &mut Code) {
    code.add_paragraph(
        "/// Computes the outputs. Fails if an op's result is undefined for the data.\n#[inline]",
    );
    let kernels = if methods.is_empty() { "" } else { ", kernels: &mut impl Kernels" };
    code.add_block(
        format_args!("pub fn run(&mut self{kernels}) -> Result<Outputs<'_>, Error>"),
        |code| {
            if methods.is_empty() {
                code.add_lines("self.0.run()?;");
            } else {
                code.add_delimited(
                    "self.0.run_with(&mut |name, call| match name {",
                    "})?;",
                    |code| {
                        for (name, method) in plan.user_kernels.iter().zip(methods) {
                            code.add_lines(format_args!(
                                "{name:?} => Kernels::{method}(kernels, call),"
                            ));
                        }
                        code.add_lines("_ => Err(\"the model has no kernel of that name\"),");
                    },
                );
            }
            code.add_lines("Ok(self.outputs())");
        },
    );
}

fn write_outputs_method(fields: &[(String, &ArenaTensor)], code: &mut Code) {
    code.add_paragraph("/// The outputs of the last inference.\n#[inline]");
    code.add_block("pub fn outputs(&self) -> Outputs<'_>", |code| {
        if fields.is_empty() {
            return code.add_lines("Outputs { none: core::marker::PhantomData }");
        }
        code.add_lines("let tensors = self.0.tensors();");
        let values = fields
            .iter()
            .map(|(field, tensor)| format!("{field}: array(tensors, {})", tensor.offset));
        code.add_wrapped_line(&format!("Outputs {{ {} }}", join_with_commas(values)));
    });
}
