//! `--view-op-graph`: the program in Graphviz's DOT language, formatted as by `mlir-opt`.

use std::io::{self, Write};

use foldhash::HashMap;
use tosa_dialect::print::value_namer;
use tosa_dialect::{Attr, Block, Diagnostic, Op, Value, ValueId};

use super::truncate_text;
use crate::manager::{Anchor, OptionDef, OptionKind, PassDef};

pub(crate) static PASS: PassDef = PassDef {
    flag: "view-op-graph",
    display_name: "ViewOpGraph",
    summary: "Write the program as a Graphviz graph to standard error",
    anchor: Anchor::Any,
    options: &[
        OptionDef::new(
            "max-label-len",
            OptionKind::Int,
            "Maximum length of a type or attribute [20]",
        ),
        OptionDef::new("print-attrs", OptionKind::Flag, "Show attributes [true]"),
        OptionDef::new("print-control-flow-edges", OptionKind::Flag, "Show program order"),
        OptionDef::new("print-data-flow-edges", OptionKind::Flag, "Show uses [true]"),
        OptionDef::new("print-result-types", OptionKind::Flag, "Show types [true]"),
    ],
    run: |module, root, options| {
        let default = GraphvizOptions::default();
        let label_length = options.int("max-label-len").and_then(|length| length.try_into().ok());
        let options = GraphvizOptions {
            label_length: label_length.unwrap_or(default.label_length),
            attributes: options.flag_or("print-attrs", default.attributes),
            program_order: options.flag_or("print-control-flow-edges", default.program_order),
            uses: options.flag_or("print-data-flow-edges", default.uses),
            types: options.flag_or("print-result-types", default.types),
        };
        let written = io::stderr().write_all(render_graphviz(module.op(root), options).as_bytes());
        Ok(written.map_err(|error| Diagnostic::new(format!("cannot write the graph: {error}")))?)
    },
};

/// A constant or an array with more elements than this is elided.
const MAX_ITEMS: usize = 16;

/// The options of [`render_graphviz`].
#[derive(Clone, Copy, Debug)]
pub struct GraphvizOptions {
    /// The maximum length of a type or an attribute, in characters.
    pub label_length: usize,
    /// The attributes of each op.
    pub attributes: bool,
    /// A dashed edge from each op to the next.
    pub program_order: bool,
    /// An edge for each use of a value.
    pub uses: bool,
    /// The type of each value.
    pub types: bool,
}

impl Default for GraphvizOptions {
    fn default() -> Self {
        Self { label_length: 20, attributes: true, program_order: false, uses: true, types: true }
    }
}

/// Renders `root` as a Graphviz graph, with a record for each op and a cluster for each region.
pub fn render_graphviz(root: Op<'_>, options: GraphvizOptions) -> String {
    let mut hues = HashMap::default();
    number_op_names(root, &mut hues);
    let mut graph = Graph {
        options,
        name: &value_namer(root),
        hues,
        text: String::new(),
        depth: 1,
        count: 0,
        definitions: HashMap::default(),
        order_edges: Vec::new(),
        use_edges: Vec::new(),
    };
    graph.write_line("compound = true;");
    graph.write_op(root);
    for edge in
        [std::mem::take(&mut graph.order_edges), std::mem::take(&mut graph.use_edges)].concat()
    {
        graph.write_line(&edge);
    }
    format!("digraph G {{\n{}}}\n", graph.text)
}

/// Numbers the names of ops, inner ops first.
fn number_op_names<'m>(op: Op<'m>, numbers: &mut HashMap<&'m str, usize>) {
    op.blocks().flat_map(Block::ops).for_each(|inner| number_op_names(inner, numbers));
    let next = numbers.len();
    numbers.entry(op.name()).or_insert(next);
}

/// A record, or the invisible node by which edges reach a cluster.
#[derive(Clone, Copy)]
struct Node {
    number: usize,
    cluster: Option<usize>,
}

struct Graph<'a> {
    options: GraphvizOptions,
    name: &'a dyn Fn(ValueId) -> String,
    hues: HashMap<&'a str, usize>,
    text: String,
    depth: usize,
    count: usize,
    definitions: HashMap<ValueId, Node>,
    order_edges: Vec<String>,
    use_edges: Vec<String>,
}

impl Graph<'_> {
    fn write_line(&mut self, line: &str) {
        self.text.extend(std::iter::repeat_n("  ", self.depth).chain([line, "\n"]));
    }

    fn write_node(&mut self, attributes: &str) -> Node {
        self.count += 1;
        self.write_line(&format!("v{} [{attributes}];", self.count));
        Node { number: self.count, cluster: None }
    }

    fn write_cluster(&mut self, label: &str, content: impl FnOnce(&mut Self)) -> Node {
        self.count += 1;
        let cluster = self.count;
        self.write_line(&format!("subgraph cluster_{cluster} {{"));
        self.depth += 1;
        let anchor = self.write_node(r#"label = " ", shape = plain"#);
        self.write_line(&format!("label = \"{label}\";"));
        content(self);
        self.depth -= 1;
        self.write_line("}");
        Node { cluster: Some(cluster), ..anchor }
    }

    fn write_block(&mut self, block: Block<'_>) {
        self.write_cluster("", |graph| {
            for argument in block.arguments() {
                let label = graph.format_result_field(argument);
                let node = graph.write_node(&format!("label = \"{label}\", shape = Mrecord"));
                graph.definitions.insert(argument.id(), node);
            }
            let mut previous = None;
            for op in block.ops() {
                let node = graph.write_op(op);
                if let Some(from) = previous.replace(node).filter(|_| graph.options.program_order) {
                    graph.order_edges.push(format_edge(from, node, None, "dashed"));
                }
            }
        });
    }

    fn write_op(&mut self, op: Op<'_>) -> Node {
        let node = if op.regions().is_empty() {
            let hue = self.hues[op.name()] as f64 / self.hues.len() as f64;
            let label = self.format_record_label(op);
            self.write_node(&format!(
                "fillcolor = \"{hue:.6} 0.3 0.95\", label = \"{label}\", shape = Mrecord, style = filled"
            ))
        } else {
            let label = self.format_cluster_label(op);
            self.write_cluster(&label, |graph| {
                op.blocks().for_each(|block| graph.write_block(block))
            })
        };
        for operand in op.operand_ids().filter(|_| self.options.uses) {
            if let Some(&from) = self.definitions.get(&operand) {
                self.use_edges.push(format_edge(
                    from,
                    node,
                    Some(&self.format_port(operand)),
                    "solid",
                ));
            }
        }
        self.definitions.extend(op.result_ids().map(|result| (result, node)));
        node
    }

    fn format_cluster_label(&self, op: Op<'_>) -> String {
        let mut label = escape(op.name());
        if self.options.types {
            let types: Vec<_> = op.results().map(|result| result.ty().to_string()).collect();
            label += &format!(
                " : ({})",
                quote(&truncate_text(&types.join(", "), self.options.label_length))
            );
        }
        label + &self.format_attributes(op).unwrap_or_default()
    }

    fn format_record_label(&self, op: Op<'_>) -> String {
        let group =
            |fields: Vec<String>| (!fields.is_empty()).then(|| format!("{{{}}}", fields.join("|")));
        let operands = op
            .operand_ids()
            .map(|id| format!("<arg_{}> {}", self.format_port(id), (self.name)(id)));
        let attributes = self.format_attributes(op).filter(|_| !op.attrs().is_empty());
        let parts = [
            group(operands.collect()),
            Some(format!("{}\\l{}", escape(op.name()), attributes.unwrap_or_default())),
            group(op.results().map(|result| self.format_result_field(result)).collect()),
        ];
        group(parts.into_iter().flatten().collect()).unwrap_or_default()
    }

    fn format_result_field(&self, value: Value<'_>) -> String {
        let field = format!("<res_{}> {}", self.format_port(value.id()), (self.name)(value.id()));
        let ty = || escape(&truncate_text(&value.ty().to_string(), self.options.label_length));
        if self.options.types { format!("{field} {}", ty()) } else { field }
    }

    fn format_port(&self, value: ValueId) -> String {
        (self.name)(value)[1..].replace(|c: char| !c.is_ascii_alphanumeric(), "_")
    }

    fn format_attributes(&self, op: Op<'_>) -> Option<String> {
        let lines = op
            .attrs()
            .iter()
            .map(|(name, attr)| escape(&format!("{name}: {}", self.abbreviate(attr))) + "\\l");
        self.options.attributes.then(|| format!("\\l{}", lines.collect::<String>()))
    }

    fn abbreviate(&self, attr: &Attr) -> String {
        match attr {
            Attr::Dense(dense) if dense.splat_bits().is_some() => attr.to_string(),
            Attr::Dense(dense) if dense.element_count() > MAX_ITEMS => {
                let rank = dense.ty().rank().unwrap_or(0);
                format!("{}...{} : {}", "[".repeat(rank), "]".repeat(rank), dense.ty())
            }
            Attr::Array(items) if items.len() > MAX_ITEMS => "[...]".into(),
            _ => truncate_text(&attr.to_string(), self.options.label_length),
        }
    }
}

fn format_edge(from: Node, to: Node, port: Option<&str>, style: &str) -> String {
    let end = |node: Node, side: &str, compass: &str| match port.filter(|_| node.cluster.is_none())
    {
        Some(port) => format!("v{}:{side}_{port}:{compass}", node.number),
        None => format!("v{}", node.number),
    };
    let clip = |key: &str, node: Node| {
        node.cluster.map(|cluster| format!("{key} = cluster_{cluster}, ")).unwrap_or_default()
    };
    let (head, tail) = (clip("lhead", to), clip("ltail", from));
    format!("{} -> {}[{head}{tail}style = {style}];", end(from, "res", "s"), end(to, "arg", "n"))
}

/// Escapes `text` for a quoted string.
fn quote(text: &str) -> String {
    text.replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;")
        .replace(char::is_control, " ")
}

/// Escapes `text` for a record label, in which brackets and bars are syntax.
fn escape(text: &str) -> String {
    let escaped = |c| "{|}<>".contains(c).then_some('\\').into_iter().chain([c]);
    quote(text).chars().flat_map(escaped).collect()
}
