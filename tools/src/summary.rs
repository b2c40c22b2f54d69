//! The summary: the signature, parameters, cost, requirements and op counts of a model.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use tosa_dialect::sort::sort_by_key;

use tosa_dialect::validate::{Checks, infer_minimal_target, validate};
use tosa_dialect::{DenseElements, Module, Op, OpKind, QuantType, Traits};
use tosa_exec::{Error, Model, Options, Target, TensorInfo, find_entry_function};

/// Describes `function`, by default the entry function, and its module.
pub(crate) fn format_summary(module: &Module, function: Option<&str>, target: Target) -> String {
    let mut rows = Rows(Vec::new());
    let options =
        Options { function: function.map(Into::into), target: Some(target), ..Options::default() };
    let model = Model::new(module.clone(), options);
    match (&model, find_entry_function(module, function)) {
        (Ok(model), Ok(function)) => rows.add_ports(model, function),
        (Err(_), Ok(function)) => rows.add_signature(function),
        (_, Err(_)) => {}
    }
    rows.add_parameters(module);
    if let Err(error) = model.and_then(|model| rows.add_costs(&model)) {
        rows.add_costs_without_plan(module, &error);
    }
    rows.add_target(module);
    rows.add_op_counts(module);
    rows.0.iter().map(|(heading, text)| format!("{heading:<12}{text}\n")).collect()
}

struct Rows(Vec<(&'static str, String)>);

impl Rows {
    fn add(&mut self, heading: &'static str, text: impl Display) {
        self.add_lines(heading, [text]);
    }

    fn add_lines(&mut self, heading: &'static str, lines: impl IntoIterator<Item = impl Display>) {
        let headings = std::iter::once(heading).chain(std::iter::repeat(""));
        let printable = |line: String| line.replace(char::is_control, "\u{fffd}");
        self.0.extend(headings.zip(lines.into_iter().map(|line| printable(line.to_string()))));
    }

    fn add_ports(&mut self, model: &Model, function: Op<'_>) {
        self.add("function", format_args!("@{}", model.function()));
        let format_port = |(port, quantized_type): (&TensorInfo, Option<_>)| {
            format!(
                "{}: {port}{}",
                port.name,
                quantized_type.map(format_quantization).unwrap_or_default()
            )
        };
        for (heading, ports, quantized_types) in [
            ("inputs", model.inputs(), function.input_quantizations()),
            ("outputs", model.outputs(), function.output_quantizations()),
        ] {
            // The scales of block-scaled tensors follow the function's own inputs and outputs.
            let quantized_types = quantized_types.into_iter().chain(std::iter::repeat(None));
            self.add_lines(heading, ports.iter().zip(quantized_types).map(format_port));
        }
    }

    fn add_signature(&mut self, function: Op<'_>) {
        self.add("function", format_args!("@{}", function.symbol_name().unwrap_or_default()));
        self.add_lines("inputs", &function.function_type().inputs);
        self.add_lines("outputs", &function.function_type().results);
    }

    /// Counts the elements of the distinct constant tensors. A splat counts as one element.
    fn add_parameters(&mut self, module: &Module) {
        let tensors = module.root().walk().filter(|op| op.kind() != OpKind::ConstShape);
        #[allow(clippy::mutable_key_type, reason = "a resource hashes by its name")]
        let constants: HashSet<&DenseElements> = tensors.filter_map(Op::constant).collect();
        let (mut count, mut bytes) = (0u128, 0u128);
        for dense in constants {
            let stored =
                if dense.splat_bits().is_some() { 1 } else { dense.element_count() as u128 };
            count += stored;
            bytes += stored * dense.ty().element_size().unwrap_or(0) as u128;
        }
        self.add(
            "parameters",
            format_args!("{} in {} bytes", format_thousands(count), format_thousands(bytes)),
        );
    }

    fn add_costs(&mut self, model: &Model) -> Result<(), Error> {
        let sizes =
            |port: &TensorInfo| port.shape.iter().flatten().map(|size| size.unwrap_or(1)).collect();
        let plan = model.plan(&model.inputs().iter().map(sizes).collect::<Vec<Vec<_>>>())?;
        let is_fixed = model.inputs().iter().all(|port| port.fixed_shape().is_some());
        let caveat = if is_fixed { "" } else { ", with 1 for each ?" };
        let macs = plan.all_steps().map(|step| u128::from(step.info.macs)).sum();
        self.add("MACs", format_thousands(macs) + caveat);
        self.add(
            "arena",
            format_args!("{} bytes{caveat}", format_thousands(plan.arena_bytes as u128)),
        );
        Ok(())
    }

    fn add_costs_without_plan(&mut self, module: &Module, error: &Error) {
        let macs = module.root().walk().map(|op| tosa_passes::count_macs(op).map(u128::from));
        self.add("MACs", macs.sum::<Option<u128>>().map_or("unknown".into(), format_thousands));
        self.add("arena", format_args!("unknown: {error}"));
    }

    fn add_target(&mut self, module: &Module) {
        let target = infer_minimal_target(module.root());
        self.add("version", target.version);
        self.add("profiles", join_with_commas(&target.profiles));
        self.add("extensions", join_with_commas(&target.extensions));
        let errors = validate(module.root(), &target, Checks::STRICT).err().unwrap_or_default();
        match errors.first() {
            None => self.add("conforms", "yes, at level 8k"),
            Some(first) => {
                self.add("conforms", format_args!("no: {first} ({} in all)", errors.len()))
            }
        }
    }

    fn add_op_counts(&mut self, module: &Module) {
        let mut counts = HashMap::<&str, usize>::new();
        let is_structure =
            |op: &Op<'_>| op.has_traits(Traits::ISOLATED) || op.has_traits(Traits::TERMINATOR);
        for op in module.root().walk().filter(|op| !is_structure(op)) {
            *counts.entry(op.name()).or_default() += 1;
        }
        let mut counts: Vec<_> = counts.into_iter().collect();
        sort_by_key(&mut counts, |&(name, count)| (Reverse(count), name));
        counts.insert(0, ("in all", counts.iter().map(|(_, count)| count).sum()));
        let width = format_thousands(counts[0].1 as u128).len();
        let line = |&(name, count): &(&str, usize)| {
            format!("{:>width$} {name}", format_thousands(count as u128))
        };
        self.add_lines("ops", counts.iter().map(line));
    }
}

fn format_quantization(QuantType { axis, scale_bits, zero_points, .. }: &QuantType) -> String {
    let scales: Vec<_> = scale_bits.iter().map(|&bits| f64::from_bits(bits) as f32).collect();
    match (axis, &scales[..], &zero_points[..]) {
        (None, [scale], [zero_point]) => format!(", scale {scale}, zero point {zero_point}"),
        _ => format!(
            ", scales {scales:?}, zero points {zero_points:?} along axis {}",
            axis.unwrap_or(0)
        ),
    }
}

fn join_with_commas(items: &[impl Display]) -> String {
    let words: Vec<_> = items.iter().map(ToString::to_string).collect();
    if words.is_empty() { "none".into() } else { words.join(", ") }
}

/// Formats `number` with thousands separators.
fn format_thousands(number: u128) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", format_thousands(thousands), number % 1000),
    }
}
