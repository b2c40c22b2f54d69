//! The body of a model: functions that list its steps, and a constant for each step.

use crate::expr::ExprWriter;
use crate::syntax::code::Code;
use crate::syntax::identifiers::to_identifier;
use crate::tree_shake::TreeShaker;
use tosa_exec::plan::{Action, Plan, Step};
use tosa_runtime::step::BufferRef;

/// Limits the size of a function, because `rustc`'s compile time is superlinear in it.
const MAX_STEPS_PER_FUNCTION: usize = 256;

/// Writes the contents of `mod steps`, which has the functions `infer` and `reset`.
pub(crate) fn write(plan: &Plan, tree_shaker: &mut TreeShaker, code: &mut Code) {
    let mut writer = Writer {
        plan,
        parts: Vec::new(),
        constants: code.new_fragment(),
        expressions: ExprWriter::default(),
    };
    let mut functions = code.new_fragment();
    writer.write_function("/// Runs one inference.\npub fn infer", &plan.steps, &mut functions);
    writer.write_function(
        "/// Resets the variables to their initial values.\npub fn reset",
        &plan.reset,
        &mut functions,
    );
    let mut written_count = 0;
    while let Some(&steps) = writer.parts.get(written_count) {
        written_count += 1;
        writer.write_function(
            &format!("#[inline(never)]\nfn part_{written_count}"),
            steps,
            &mut functions,
        );
    }

    code.add_lines("use super::runtime;");
    let signature_types = ["standalone::run::Error", "standalone::run::RunContext"];
    let type_paths = Vec::from_iter(writer.expressions.type_paths().chain(signature_types));
    tree_shaker.import("use", &type_paths, code);
    code.append(&functions);
    code.append(&writer.constants);
}

struct Writer<'a> {
    plan: &'a Plan,
    /// The step sequences that are outlined into functions `part_N`.
    parts: Vec<&'a [Step]>,
    constants: Code,
    expressions: ExprWriter,
}

impl<'a> Writer<'a> {
    fn write_function(&mut self, header: &str, steps: &'a [Step], code: &mut Code) {
        let parameter = if steps.is_empty() { "_" } else { "run" };
        code.add_blank_line();
        code.add_block(
            format_args!("{header}({parameter}: &mut RunContext<'_>) -> Result<(), Error>"),
            |code| {
                self.write_steps(steps, code);
                code.add_lines("Ok(())");
            },
        );
    }

    fn write_steps(&mut self, steps: &'a [Step], code: &mut Code) {
        if steps.len() <= MAX_STEPS_PER_FUNCTION {
            return steps.iter().for_each(|step| self.write_step(step, code));
        }
        for part in
            steps.chunks(MAX_STEPS_PER_FUNCTION.max(steps.len().div_ceil(MAX_STEPS_PER_FUNCTION)))
        {
            self.parts.push(part);
            code.add_lines(format_args!("part_{}(run)?;", self.parts.len()));
        }
    }

    fn write_step(&mut self, step: &'a Step, code: &mut Code) {
        let (index, label) = (step.info.index, &step.info.label);
        let mut ops_argument = String::new();
        let (method, type_name, expression) = match &step.action {
            Action::Kernel(kernel) => {
                let ops = Vec::from_iter(step.info.checked_ops.iter().map(|op| &op.name));
                if !ops.is_empty() {
                    ops_argument = format!(", &{ops:?}");
                }
                (
                    if ops.is_empty() { "step" } else { "checked_step" },
                    "Step",
                    self.expressions.format_kernel_step(step, &**kernel),
                )
            }
            Action::Call(call) => {
                let name = &self.plan.user_kernels[call.kernel];
                ("call", "UserStep", self.expressions.format_user_step(step, name, call))
            }
            Action::If(control) => {
                let [then_steps, else_steps] = &control.regions;
                let condition = self.format_condition(control.condition);
                code.add_delimited(format_args!("if {condition} {{"), "} else {", |code| {
                    self.write_steps(then_steps, code)
                });
                code.add_indented(|code| self.write_steps(else_steps, code));
                return code.add_lines("}");
            }
            Action::While(control) => {
                let [condition_steps, body] = &control.regions;
                return code.add_block("loop", |code| {
                    self.write_steps(condition_steps, code);
                    code.add_block(
                        format_args!("if !{}", self.format_condition(control.condition)),
                        |code| code.add_lines("break;"),
                    );
                    code.add_lines(format_args!("run.count_iteration({index})?;"));
                    self.write_steps(body, code);
                });
            }
        };
        let words = to_identifier(label, "step").unwrap_or_else(|| "step".to_owned());
        let name = format!("{}_{index}", words.to_uppercase());
        code.add_lines(format_args!(
            "run.{method}(&{name}{ops_argument})?; // {}",
            step.info.shapes
        ));
        self.constants.add_blank_line();
        self.constants.add_wrapped_line(&format!("const {name}: {type_name} = {expression};"));
    }

    fn format_condition(&mut self, condition: BufferRef) -> String {
        format!("run.read_condition({})", self.expressions.format_value(&condition))
    }
}
