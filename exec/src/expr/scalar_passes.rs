//! Orders the nodes of a scalar graph in passes over a row, and gives them registers.

use super::node::NodeId;
use super::scalar_nodes::{ScalarGraph, ScalarNode};
use crate::collect::CollectVec;
use tosa_runtime::scalar_core::program::{
    BLOCK_COLUMNS, ScalarInstruction, ScalarOpcode, ScalarValue,
};
use tosa_runtime::scalar_core::scalar_op::ScalarOp;

const UNUSED: ScalarValue = ScalarValue::Literal(0);

struct Compiler<'a> {
    nodes: &'a [ScalarNode],
    /// The location of each node that is computed once for a row.
    uniform_values: Vec<Option<ScalarValue>>,
    instructions: Vec<ScalarInstruction>,
    free_blocks: Vec<u32>,
    register_count: u32,
}

/// Returns the instructions of `graph`, and the words of scratch that they use. `is_varying` says for the
/// output and then each input whether its elements differ along a row.
pub(crate) fn compile_passes(
    graph: &ScalarGraph,
    is_varying: &[bool],
    output_size: usize,
) -> (Vec<ScalarInstruction>, usize) {
    let (uniform_values, instructions, free_blocks) = Default::default();
    let mut compiler = Compiler {
        nodes: &graph.nodes,
        uniform_values,
        instructions,
        free_blocks,
        register_count: 0,
    };
    for node in &graph.nodes {
        let value = compiler.add_uniform_node(node, &is_varying[1..]);
        compiler.uniform_values.push(value);
    }
    let store = |value| {
        ScalarInstruction(
            ScalarOpcode::Store(0, output_size as u8),
            [value, UNUSED, UNUSED],
            UNUSED,
        )
    };
    match compiler.uniform_values[graph.result] {
        Some(value) if !is_varying[0] => compiler.instructions.push(store(value)),
        _ => compiler.add_pass(graph.result, &store),
    }
    (compiler.instructions, compiler.register_count as usize)
}

fn get_operands(node: &ScalarNode) -> &[NodeId] {
    if let ScalarNode::Map(_, operands) = node { operands } else { &[] }
}

impl Compiler<'_> {
    fn allocate_words(&mut self, count: usize) -> u32 {
        self.register_count += count as u32;
        self.register_count - count as u32
    }

    /// Adds the instruction of an input or a map, whose operands have `values`.
    fn add_instruction(&mut self, node: &ScalarNode, values: &[ScalarValue], result: ScalarValue) {
        let opcode = match *node {
            ScalarNode::Input(index, size) => ScalarOpcode::Load(index as u8 + 1, size as u8),
            ScalarNode::Map(opcode, _) => opcode,
            _ => unreachable!("literals and reductions are uniform"),
        };
        let operands = std::array::from_fn(|index| values.get(index).copied().unwrap_or(UNUSED));
        self.instructions.push(ScalarInstruction(opcode, operands, result));
    }

    /// Computes `node` and returns its location, if it has one value for a row.
    fn add_uniform_node(&mut self, node: &ScalarNode, is_varying: &[bool]) -> Option<ScalarValue> {
        let values = match *node {
            ScalarNode::Literal(value) => return Some(ScalarValue::Literal(value)),
            ScalarNode::Input(index, _) if is_varying[index] => return None,
            _ => get_operands(node)
                .iter()
                .map(|&id| self.uniform_values[id])
                .collect::<Option<Vec<_>>>()?,
        };
        let result = ScalarValue::Uniform(self.allocate_words(1));
        if let ScalarNode::Reduce(operation, identity, operand) = *node {
            let compute = |operation, a, b| {
                ScalarInstruction(ScalarOpcode::Compute(operation), [a, b, UNUSED], result)
            };
            self.instructions.push(compute(ScalarOp::Move, ScalarValue::Literal(identity), UNUSED));
            self.add_pass(operand, &|value| compute(operation, result, value));
        } else {
            self.add_instruction(node, &values, result);
        }
        Some(result)
    }

    /// Adds a loop that computes `target`, and ends with the instruction that `consume` makes of it.
    fn add_pass(&mut self, target: NodeId, consume: &dyn Fn(ScalarValue) -> ScalarInstruction) {
        let (nodes, start) = (self.nodes, self.instructions.len());
        let mut values = self.uniform_values[..=target].to_vec();
        let mut last_uses = vec![None; target + 1];
        last_uses[target] = Some(usize::MAX);
        for id in (0..=target).rev().filter(|&id| values[id].is_none()) {
            if last_uses[id].is_some() {
                get_operands(&nodes[id])
                    .iter()
                    .for_each(|&operand| _ = last_uses[operand].get_or_insert(id));
            }
        }
        for id in 0..=target {
            if values[id].is_some() || last_uses[id].is_none() {
                continue;
            }
            let operands = get_operands(&nodes[id])
                .iter()
                .filter_map(|&operand| values[operand])
                .collect_vec();
            for &operand in get_operands(&nodes[id]) {
                if last_uses[operand].take_if(|user| *user == id).is_some() {
                    self.release_block(values[operand]);
                }
            }
            let block =
                self.free_blocks.pop().unwrap_or_else(|| self.allocate_words(BLOCK_COLUMNS));
            values[id] = Some(ScalarValue::Varying(block));
            self.add_instruction(&nodes[id], &operands, ScalarValue::Varying(block));
        }
        self.instructions.extend(values[target].map(consume));
        self.release_block(values[target]);
        let length = (self.instructions.len() - start) as u16;
        self.instructions
            .insert(start, ScalarInstruction(ScalarOpcode::Loop(length), [UNUSED; 3], UNUSED));
    }

    fn release_block(&mut self, value: Option<ScalarValue>) {
        if let Some(ScalarValue::Varying(block)) = value {
            self.free_blocks.push(block);
        }
    }
}
