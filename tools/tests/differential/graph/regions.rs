//! Adds control flow, calls and variables.

use super::data::format_literal;
use super::{Graph, Value, format_values, get_default_data};
use std::fmt::Write;
use tosa_opt::ElementType::Bool;

/// Adds the ops of a region with these arguments, and returns the values that it yields.
pub type RegionBuilder<'a> = &'a dyn Fn(&mut Graph, &[Value]) -> Vec<Value>;

impl Graph {
    fn create_values_like(&mut self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|value| self.create_value(value.element, &value.shape)).collect()
    }

    /// Adds a `cond_if` on `condition`, or without one a `while_loop`. Its results and the
    /// arguments of its regions have the types of `carried`.
    pub fn add_control_flow(
        &mut self,
        condition: Option<&Value>,
        carried: &[Value],
        regions: [RegionBuilder<'_>; 2],
    ) -> Vec<Value> {
        let name = if condition.is_some() { "cond_if" } else { "while_loop" };
        let results = self.create_values_like(carried);
        let [operand_names, operand_types, _] = format_values(condition.into_iter().chain(carried));
        let [result_names, result_types, _] = format_values(&results);
        writeln!(self.body, r#"{result_names} = "tosa.{name}"({operand_names}) ({{"#).unwrap();
        let endings = ["}, {".to_owned(), format!("}}) : ({operand_types}) -> ({result_types})")];
        for (build_region, ending) in regions.into_iter().zip(endings) {
            let (outer_scope, arguments) = (self.scope.clone(), self.create_values_like(carried));
            writeln!(self.body, "^bb0({}):", format_values(&arguments)[2]).unwrap();
            self.scope.depth += 1;
            let [names, types, _] = format_values(&build_region(self, &arguments));
            writeln!(self.body, "tosa.yield {names} : {types}\n{ending}").unwrap();
            self.scope = outer_scope;
        }
        results
    }

    /// Calls a new function, in which a branch applies `add_op` to `x`. The op preserves the shape.
    pub fn call_with_branch(&mut self, x: &Value, add_op: fn(&mut Self, &Value) -> Value) -> Value {
        let outer_body = std::mem::take(&mut self.body);
        self.scope.depth += 1;
        let Value { name: inner_name, ty: inner_type, .. } = add_op(self, x);
        self.scope.depth -= 1;
        let branch = std::mem::replace(&mut self.body, outer_body);
        let result = Value { ty: x.ty.clone(), ..self.create_value(x.element, &x.shape) };
        let (function, Value { name, ty, .. }) = (format!("@f{}", self.value_count), x);
        self.globals += &format!(
            "func.func private {function}({name}: {ty}, %c: tensor<i1>) -> {ty} {{\n\
             %r = \"tosa.cond_if\"(%c) ({{\n{branch}\
             %y = tensor.cast {inner_name} : {inner_type} to {ty}\ntosa.yield %y : {ty}\n\
             }}, {{ tosa.yield {name} : {ty} }}) : (tensor<i1>) -> {ty}\nreturn %r : {ty}\n}}\n"
        );
        let condition = self.add_constant_bits(Bool, &[], &[1]).name;
        let call = format!("call {function}({name}, {condition}) : ({ty}, tensor<i1>) -> {ty}");
        writeln!(self.body, "{} = {call}", result.name).unwrap();
        self.intermediates.push(result.clone());
        result
    }

    /// Declares a variable with the type of `x`, and random initial contents.
    pub fn add_variable(&mut self, x: &Value) {
        let bits = self.sample_bits(x.element, x.count_elements(), get_default_data(x.element));
        let (name, literal) =
            (format!("@state{}", self.variables.len()), format_literal(x.element, &x.shape, &bits));
        writeln!(self.globals, "tosa.variable {name} = dense<{literal}> : {}", x.ty).unwrap();
        self.variables.push(Value { name, ..x.clone() });
    }

    pub fn read_variable(&mut self, variable: &Value) -> Value {
        let result = self.create_value(variable.element, &variable.shape);
        let Value { name, ty, .. } = variable;
        writeln!(self.body, "{} = tosa.variable_read {name} : {ty}", result.name).unwrap();
        result
    }

    pub fn write_variable(&mut self, variable: &Value, x: &Value) {
        writeln!(self.body, "tosa.variable_write {}, {} : {}", variable.name, x.name, x.ty)
            .unwrap();
    }
}
