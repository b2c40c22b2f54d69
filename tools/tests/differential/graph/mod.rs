//! Builds a program as text, together with its inputs.

mod data;
mod ops;
mod regions;

pub use data::{Data, SMALL_FLOATS, get_default_data};

use fastrand::Rng;
use std::collections::HashSet;
use std::fmt::Write;
use tosa_opt::exec::element_name;
use tosa_opt::{ElementType, Tensor, TensorSpec};

#[derive(Clone, PartialEq)]
pub struct Value {
    name: String,
    ty: String,
    pub element: ElementType,
    /// The shape at run time.
    pub shape: Vec<usize>,
    /// For accumulators, the number of products in each.
    pub term_count: usize,
}

impl Value {
    pub fn count_elements(&self) -> usize {
        self.shape.iter().product()
    }
}

/// Adds ops that use a value, and returns their result, or `None` if the rule does not apply.
pub type Rule = fn(&mut Graph, &Value) -> Option<Value>;

/// The parameters of the rules for one program.
pub struct Config {
    /// Each rule, and its relative probability.
    pub rules: Vec<(Rule, f64)>,
    pub channel_counts: &'static [usize],
    pub max_elements: usize,
    /// The maximum number of multiply-accumulate operations in one layer.
    pub max_macs: usize,
    /// Whether tensors should exceed the cache, so that the planner tiles and fuses depth-first.
    pub is_large: bool,
    pub has_extreme_scales: bool,
    /// Whether windows have no padding, so that a kernel reads a view without a copy.
    pub avoids_padding: bool,
    /// The probability that a dimension of an input or of an op's result is dynamic.
    pub dynamic_probability: f64,
    /// The probability that a constant is an `arith.constant`.
    pub arith_probability: f64,
}

/// The values that rules may use at the current position.
#[derive(Clone, Default)]
pub struct Scope {
    pub values: Vec<Value>,
    pub weights: Vec<Value>,
    /// The operands of the last concatenation along the channels.
    pub concat_operands: Vec<Value>,
    /// The number of enclosing regions.
    pub depth: usize,
}

pub struct Graph {
    pub random: Rng,
    pub config: Config,
    pub scope: Scope,
    pub inputs: Vec<Tensor>,
    pub variables: Vec<Value>,
    /// The results of all ops outside regions.
    pub intermediates: Vec<Value>,
    arguments: Vec<Value>,
    used_names: HashSet<String>,
    globals: String,
    body: String,
    value_count: usize,
}

pub fn join<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// Returns the comma-separated names of `values`, their types, and both as arguments.
fn format_values<'a>(values: impl IntoIterator<Item = &'a Value>) -> [String; 3] {
    let (names, types): (Vec<_>, Vec<_>) =
        values.into_iter().map(|value| (&value.name, &value.ty)).unzip();
    let arguments = join(names.iter().zip(&types).map(|(name, ty)| format!("{name}: {ty}")));
    [join(names), join(types), arguments]
}

impl Graph {
    pub fn new(seed: u64) -> Self {
        let config = Config {
            rules: Vec::new(),
            channel_counts: &[1, 2, 3, 4, 5, 7, 8, 15, 16, 17, 24, 31, 32, 33, 40, 64, 65, 83, 130],
            max_elements: 3_000_000,
            max_macs: 20_000_000,
            is_large: false,
            has_extreme_scales: false,
            avoids_padding: false,
            dynamic_probability: 0.0,
            arith_probability: 0.0,
        };
        Self {
            random: Rng::with_seed(seed),
            config,
            scope: Scope::default(),
            inputs: Vec::new(),
            variables: Vec::new(),
            intermediates: Vec::new(),
            arguments: Vec::new(),
            used_names: HashSet::new(),
            globals: String::new(),
            body: String::new(),
            value_count: 0,
        }
    }

    fn create_value(&mut self, element: ElementType, shape: &[usize]) -> Value {
        self.value_count += 1;
        let sizes = String::from_iter(shape.iter().map(|size| format!("{size}x")));
        let (name, ty) = (
            format!("%v{}", self.value_count),
            format!("tensor<{sizes}{}>", element_name(element)),
        );
        Value { name, ty, element, shape: shape.to_vec(), term_count: 1 }
    }

    /// As [`Graph::create_value`], but some dimensions of the type may be dynamic.
    fn create_dynamic_value(&mut self, element: ElementType, shape: &[usize]) -> Value {
        let probability = self.config.dynamic_probability;
        let sizes = String::from_iter(shape.iter().map(|size| {
            if probability > 0.0 && self.sample_bool(probability) {
                "?x".to_owned()
            } else {
                format!("{size}x")
            }
        }));
        Value {
            ty: format!("tensor<{sizes}{}>", element_name(element)),
            ..self.create_value(element, shape)
        }
    }

    pub fn is_used(&self, value: &Value) -> bool {
        self.used_names.contains(&value.name)
    }

    pub fn add_input_bits(&mut self, element: ElementType, shape: &[usize], bits: &[u64]) -> Value {
        let value = self.create_dynamic_value(element, shape);
        let spec = TensorSpec { element, shape: shape.to_vec() };
        let bytes = data::encode_bytes(element.size(), bits);
        self.inputs.push(Tensor::from_bytes(spec, &bytes).unwrap());
        self.arguments.push(value.clone());
        value
    }

    pub fn add_input(&mut self, element: ElementType, shape: &[usize], data: Data) -> Value {
        let bits = self.sample_bits(element, shape.iter().product(), data);
        self.add_input_bits(element, shape, &bits)
    }

    /// A single element in `bits` gives a splat.
    pub fn add_constant_bits(
        &mut self,
        element: ElementType,
        shape: &[usize],
        bits: &[u64],
    ) -> Value {
        let value = self.create_value(element, shape);
        let (Value { name, ty, .. }, literal) =
            (&value, data::format_literal(element, shape, bits));
        let attribute = format!("dense<{literal}> : {ty}");
        let probability = self.config.arith_probability;
        let op = match probability > 0.0 && self.sample_bool(probability) {
            true => format!("arith.constant {attribute}"),
            false => format!(r#""tosa.const"() <{{values = {attribute}}}> : () -> {ty}"#),
        };
        writeln!(self.body, "{name} = {op}").unwrap();
        value
    }

    pub fn add_constant(&mut self, element: ElementType, shape: &[usize], data: Data) -> Value {
        let bits = self.sample_bits(element, shape.iter().product(), data);
        self.add_constant_bits(element, shape, &bits)
    }

    /// A constant of shape `[1]`.
    pub fn add_scalar(&mut self, element: ElementType, value: i64) -> Value {
        self.add_constant(element, &[1], Data::Multiples(value, value, 1.0))
    }

    /// A constant with one element that broadcasts with `x`.
    pub fn add_scalar_like(&mut self, x: &Value, value: f64) -> Value {
        let bits = data::encode_number(x.element, value);
        self.add_constant_bits(x.element, &vec![1; x.shape.len()], &[bits])
    }

    pub fn add_shape<T: ToString + Copy>(&mut self, sizes: &[T]) -> Value {
        let (rank, sizes) = (sizes.len(), join(sizes.iter().copied()));
        let ty = format!("!tosa.shape<{rank}>");
        let value = Value { ty, ..self.create_value(ElementType::I64, &[rank]) };
        let Value { name, ty, .. } = &value;
        let literal = if rank == 0 { sizes } else { format!("[{sizes}]") };
        let attribute = format!("dense<{literal}> : tensor<{rank}xindex>");
        writeln!(self.body, "{name} = tosa.const_shape {{values = {attribute}}} : () -> {ty}")
            .unwrap();
        value
    }

    pub fn add_op(
        &mut self,
        name: &str,
        operands: &[&Value],
        attributes: &str,
        element: ElementType,
        shape: &[usize],
    ) -> Value {
        let [result] = self.add_op_with_results(name, operands, attributes, element, shape);
        result
    }

    pub fn add_op_with_results<const N: usize>(
        &mut self,
        name: &str,
        operands: &[&Value],
        attributes: &str,
        element: ElementType,
        shape: &[usize],
    ) -> [Value; N] {
        self.add_op_with_types(name, operands, attributes, [(element, shape); N])
    }

    pub fn add_op_with_types<const N: usize>(
        &mut self,
        name: &str,
        operands: &[&Value],
        attributes: &str,
        types: [(ElementType, &[usize]); N],
    ) -> [Value; N] {
        let results = types.map(|(element, shape)| self.create_dynamic_value(element, shape));
        let [operand_names, operand_types, _] = format_values(operands.iter().copied());
        let [result_names, result_types, _] = format_values(&results);
        let signature = format!("({operand_types}) -> ({result_types})");
        writeln!(
            self.body,
            "{result_names} = tosa.{name} {operand_names} {{{attributes}}} : {signature}"
        )
        .unwrap();
        self.used_names.extend(operands.iter().map(|operand| operand.name.clone()));
        if self.scope.depth == 0 {
            self.intermediates.extend(results.clone());
        }
        results
    }

    pub fn format_module(&self, results: &[&Value]) -> String {
        let [_, _, arguments] = format_values(&self.arguments);
        let [names, types, _] = format_values(results.iter().copied());
        let Self { globals, body, .. } = self;
        format!(
            "{globals}func.func @main({arguments}) -> ({types}) {{\n{body}return {names} : {types}\n}}\n"
        )
    }
}
