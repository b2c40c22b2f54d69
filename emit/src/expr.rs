//! Steps as constant Rust expressions.

use std::collections::BTreeSet;
use tosa_exec::plan::{Step, UserCall};
use tosa_runtime::step::Kernel;
use tosa_runtime::to_rust::{RustWriter, ToRust};

/// Formats expressions, and records the runtime types that they need in scope.
#[derive(Default)]
pub(crate) struct ExprWriter {
    values: RustWriter,
    step_type_paths: BTreeSet<&'static str>,
}

impl ExprWriter {
    pub fn format_value(&mut self, value: &dyn ToRust) -> String {
        self.values.format(value)
    }

    /// Returns an expression of the runtime's type `Step`.
    pub fn format_kernel_step(&mut self, step: &Step, kernel: &dyn Kernel) -> String {
        self.step_type_paths.insert("standalone::run::Step");
        let common_fields = format_common_fields(step, &step.info.label);
        format!("Step {{ {common_fields}, kernel: &{} }}", self.format_value(kernel))
    }

    /// Returns an expression of the runtime's type `UserStep`.
    pub fn format_user_step(&mut self, step: &Step, kernel_name: &str, call: &UserCall) -> String {
        self.step_type_paths.insert("standalone::run::UserStep");
        let UserCall { kernel: _, domain, attributes, operands, results } = call;
        let common_fields = format_common_fields(step, kernel_name);
        let attributes = attributes.escape_ascii();
        let (operands, results) = (self.format_value(operands), self.format_value(results));
        format!(
            "UserStep {{ {common_fields}, domain: {domain:?}, attributes: b\"{attributes}\", \
             operands: &{operands}, results: &{results} }}"
        )
    }

    /// Returns the paths, relative to the runtime's root, of the types in all expressions so far.
    pub fn type_paths(&self) -> impl Iterator<Item = &'static str> {
        self.values.type_paths().chain(self.step_type_paths.iter().copied())
    }
}

fn format_common_fields(step: &Step, name: &str) -> String {
    format!("index: {}, scratch: {}, name: {name:?}", step.info.index, step.scratch)
}
