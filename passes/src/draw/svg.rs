//! The program as an SVG image: a box for each op, and each value's shape on its edge.

use foldhash::HashMap;
use tosa_dialect::sort::sort;
use tosa_dialect::{Attr, Block, Module, Op, OpKind, Traits, Type, Value, ValueId};

use super::layout::lay_out;
use super::truncate_text;
use crate::cost::count_macs;

const BOX_WIDTH: usize = 210;
const LANE_WIDTH: usize = 240;
const LINE_HEIGHT: usize = 14;
/// The vertical gap between rows, which holds a shape label and the lane changes of edges.
const GAP: usize = 40;
const MARGIN: usize = 24;
/// The maximum line length in a box.
const MAX_CHARACTERS: usize = 29;
const MAX_DETAILS: usize = 8;

const STYLE: &str = "text{font:11px 'DejaVu Sans Mono',Menlo,Consolas,monospace;fill:#1f2933}\
    .panel{font-size:15px;font-weight:bold}.op{font-size:12px;font-weight:bold}.shape{fill:#52606d}\
    path{fill:none;stroke:#7b8794;stroke-width:1.3;marker-end:url(#arrow)}\
    marker path{fill:#7b8794;stroke:none;marker-end:none}g rect{stroke:#616e7c}";

/// Renders each function, branch and loop of `module` as a panel of one SVG image. Constants are
/// listed in the boxes of the ops that use them.
pub fn render_svg(module: &Module) -> String {
    let mut canvas = Canvas { body: String::new(), width: LANE_WIDTH, height: MARGIN };
    for op in module.functions().flat_map(Op::walk) {
        for (index, block) in op.blocks().enumerate() {
            let title = match op.symbol_name() {
                Some(name) => format!("@{name}"),
                None => {
                    format!(
                        "{}: {}",
                        format_name(op),
                        op.def().regions.get(index).unwrap_or(&"region")
                    )
                }
            };
            canvas.draw_panel(&title, &Panel::from_block(block));
        }
    }
    let (width, height) = (canvas.width + 2 * MARGIN, canvas.height);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {width} {height}\">\n<style>{STYLE}</style>\n\
         <marker id=\"arrow\" markerWidth=\"6\" markerHeight=\"6\" refX=\"6\" refY=\"3\" orient=\"auto\">\
         <path d=\"M0 0L6 3L0 6z\"/></marker>\n\
         <rect width=\"{width}\" height=\"{height}\" fill=\"#fff\"/>\n{}</svg>\n",
        canvas.body
    )
}

struct Node {
    title: String,
    details: Vec<String>,
    /// The label of the outgoing edge.
    shapes: String,
    color: &'static str,
}

impl Node {
    fn height(&self) -> usize {
        10 + LINE_HEIGHT * (1 + self.details.len())
    }
}

/// The graph of one block.
#[derive(Default)]
struct Panel {
    nodes: Vec<Node>,
    inputs: Vec<Vec<usize>>,
    node_of: HashMap<ValueId, usize>,
}

impl Panel {
    fn from_block(block: Block<'_>) -> Self {
        let mut panel = Self::default();
        for argument in block.arguments() {
            panel.get_or_add_node(argument, &format!("input {}", argument.position()));
        }
        for op in block.ops().filter(|op| !op.has_traits(Traits::CONSTANT)) {
            // A value that a region captures from this block counts as an operand.
            let inner = op.walk().skip(1).flat_map(Op::operands);
            let captured =
                inner.filter(|value| value.block().is_some_and(|owner| owner.id() == block.id()));
            let used = op.operands().chain(captured).filter(|value| value.constant().is_none());
            let mut inputs: Vec<_> =
                used.map(|value| panel.get_or_add_node(value, "from outside")).collect();
            sort(&mut inputs);
            inputs.dedup();
            let shapes: Vec<_> = op.results().map(|result| format_shape(result.ty())).collect();
            let node = Node {
                title: format_name(op).into(),
                details: format_details(op),
                shapes: shapes.join(", "),
                color: select_color(op),
            };
            panel.node_of.extend(op.result_ids().map(|result| (result, panel.nodes.len())));
            panel.nodes.push(node);
            panel.inputs.push(inputs);
        }
        panel
    }

    /// Returns the node that defines `value`. Adds one named `title` if no op of the block defines
    /// it.
    fn get_or_add_node(&mut self, value: Value<'_>, title: &str) -> usize {
        *self.node_of.entry(value.id()).or_insert_with(|| {
            let shapes = format_shape(value.ty());
            self.nodes.push(Node {
                title: title.into(),
                details: Vec::new(),
                shapes,
                color: "#fff",
            });
            self.inputs.push(Vec::new());
            self.nodes.len() - 1
        })
    }
}

fn format_name(op: Op<'_>) -> &str {
    op.name().strip_prefix("tosa.").or(op.name().strip_prefix("func.")).unwrap_or(op.name())
}

fn format_shape(ty: Type) -> String {
    let sizes = match ty.shape() {
        _ if !ty.is_tensor() => return ty.to_string(),
        Some(sizes) => sizes
            .iter()
            .map(|&size| if size < 0 { "?x".into() } else { format!("{size}x") })
            .collect(),
        None => String::from("*x"),
    };
    format!("{sizes}{}", ty.storage())
}

/// Formats the constant operands and the attributes, omitting default values.
fn format_details(op: Op<'_>) -> Vec<String> {
    let constants = op.operands().enumerate().filter_map(|(index, operand)| {
        let (dense, slots) = (operand.constant()?, op.def().operands);
        let slot = slots.get(index).or(slots.last())?.name;
        let number =
            dense.splat_float().map(abbreviate).or(dense.splat_int().map(|int| int.to_string()));
        let is_default = slot.ends_with("_zp") || ["shift", "bias"].contains(&slot);
        match number {
            _ if !operand.ty().is_tensor() => {
                Some(format!("{slot} {}", format_list(&dense.to_ints()?)))
            }
            Some(number) if is_default && number == "0" => None,
            Some(number) => Some(format!("{slot} {number}")),
            None => Some(format!("{slot} {}", format_shape(operand.ty()))),
        }
    });
    let attrs = op.def().attrs.iter().filter_map(|def| {
        let text = match op.attr(def.name).filter(|&attr| Some(attr) != def.default())? {
            Attr::Bool(false) | Attr::Type(_) => return None,
            Attr::Ints(values, _) => format_list(values),
            Attr::Int(value, _) => value.to_string(),
            attr => match (attr.as_enum_case(), attr.as_float()) {
                (Some((_, keyword)), _) => keyword.to_owned(),
                (_, number) => number.map_or_else(|| attr.to_string(), abbreviate),
            },
        };
        Some(format!("{} {text}", def.name))
    });
    constants.chain(attrs).take(MAX_DETAILS).collect()
}

fn format_list(values: &[i64]) -> String {
    values.iter().map(i64::to_string).collect::<Vec<_>>().join(",")
}

fn abbreviate(number: f64) -> String {
    let is_ordinary = number == 0.0 || (1e-3..1e6).contains(&number.abs());
    if is_ordinary { (number as f32).to_string() } else { format!("{number:.3e}") }
}

fn select_color(op: Op<'_>) -> &'static str {
    use OpKind::{AvgPool2d, Concat, Gather, MaxPool2d, Pad, Scatter};
    match op.kind() {
        _ if op.has_traits(Traits::TERMINATOR) => "#fff",
        _ if count_macs(op) != Some(0) => "#bcd9f7",
        _ if op.has_traits(Traits::ELEMENTWISE) => "#fdf1c7",
        _ if op.has_traits(Traits::REDUCTION) || matches!(op.kind(), AvgPool2d | MaxPool2d) => {
            "#c9ecd0"
        }
        _ if op.has_traits(Traits::DATA_MOVEMENT)
            || matches!(op.kind(), Concat | Gather | Pad | Scatter) =>
        {
            "#e4e7eb"
        }
        _ => "#ecd6f5",
    }
}

struct Canvas {
    body: String,
    width: usize,
    height: usize,
}

impl Canvas {
    fn draw_panel(&mut self, title: &str, panel: &Panel) {
        self.draw_text(MARGIN, self.height + LINE_HEIGHT, "panel", title);
        let cells = lay_out(&panel.inputs);
        let mut heights = vec![0; cells.iter().map(|cell| cell.row + 1).max().unwrap_or(0)];
        for (cell, node) in cells.iter().zip(&panel.nodes) {
            heights[cell.row] = heights[cell.row].max(node.height());
            self.width = self.width.max((cell.lane + 1) * LANE_WIDTH);
        }
        self.height += 2 * LINE_HEIGHT;
        let mut tops = Vec::new();
        for height in heights {
            tops.push(self.height);
            self.height += height + GAP;
        }
        let corner = |node: usize| (MARGIN + cells[node].lane * LANE_WIDTH, tops[cells[node].row]);

        for (index, node) in panel.nodes.iter().enumerate() {
            let (x, y) = corner(index);
            for &input in &panel.inputs[index] {
                let (from_x, from_y) = corner(input);
                self.draw_edge((from_x, from_y + panel.nodes[input].height()), (x, y));
            }
            let (height, color) = (node.height(), node.color);
            self.body += &format!(
                "<g><rect x=\"{x}\" y=\"{y}\" width=\"{BOX_WIDTH}\" height=\"{height}\" rx=\"5\" fill=\"{color}\"/>\n"
            );
            self.draw_text(x + 8, y + LINE_HEIGHT + 2, "op", &node.title);
            for (line, detail) in (2..).zip(&node.details) {
                self.draw_text(x + 8, y + line * LINE_HEIGHT + 2, "detail", detail);
            }
            self.draw_text(x + Self::EDGE_INSET + 6, y + height + 12, "shape", &node.shapes);
            self.body += "</g>\n";
        }
    }

    /// The horizontal offset of edges from the left of a box, which leaves space for the shape
    /// label.
    const EDGE_INSET: usize = 24;

    /// Draws an edge down the source lane, and across to the target lane in the last gap.
    fn draw_edge(&mut self, from: (usize, usize), to: (usize, usize)) {
        let (x, y) = (from.0 + Self::EDGE_INSET, from.1);
        self.body += &if from.0 == to.0 {
            format!("<path d=\"M{x} {y}V{}\"/>\n", to.1)
        } else {
            let (end_x, turn) = (to.0 + if from.0 < to.0 { 8 } else { BOX_WIDTH - 24 }, to.1 - 16);
            let (leave, arrive) = if x < end_x { (x + 6, end_x - 6) } else { (x - 6, end_x + 6) };
            format!(
                "<path d=\"M{x} {y}V{}Q{x} {turn} {leave} {turn}H{arrive}Q{end_x} {turn} {end_x} {}V{}\"/>\n",
                turn - 6,
                turn + 6,
                to.1
            )
        };
    }

    fn draw_text(&mut self, x: usize, y: usize, class: &str, text: &str) {
        // XML has no way to write most control characters, or the two non-characters.
        let text = truncate_text(text, MAX_CHARACTERS)
            .replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), "\u{fffd}")
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;");
        if !text.is_empty() {
            self.body += &format!("<text x=\"{x}\" y=\"{y}\" class=\"{class}\">{text}</text>\n");
        }
    }
}
