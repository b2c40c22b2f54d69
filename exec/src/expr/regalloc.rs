//! Compiles an expression graph to instructions, with a block size whose registers fit the L1 cache.
//!
//! A register is an area of scratch memory that holds one node's values for a block of rows and columns.

use super::blocks::{Operands, ReductionAxis, RegisterClass, RegisterShape, select_block_size};
use super::chains::{merge_chains, select_operation};
use super::conversions::{MIN_UNALIGNED_COLUMNS, merge_conversions};
use super::cost::estimate_instruction_cycles;
use super::graph::ExprGraph;
use super::liveness::{count_uses, find_last_uses, find_live_nodes};
use super::node::{Node, NodeId, NodeKind, OperationRef};
use super::short_reductions::select_row_reduction;
use crate::collect::CollectVec;
use crate::lir::op::ElementwiseCode;
use crate::target::Target;
use foldhash::HashMap;
use tosa_runtime::kernels::elementwise::chain::MIN_STRIP_VECTORS;
use tosa_runtime::kernels::elementwise::fused::FUSED_RANK;
use tosa_runtime::kernels::elementwise::instruction::{Op, Opcode, Operand, OperandAddress};
use tosa_runtime::kernels::elementwise::operations::*;
use tosa_runtime::simd::vector::{LANES, VECTOR_BYTES};

/// With fewer rows, it is not worth packing their per-row values into vectors.
const MIN_PACKED_ROWS: usize = 4;

// The memory areas that operands address.
const REGISTER_AREA: u32 = 0;
const LITERAL_AREA: u32 = 1;
const OUTPUT_AREA: u32 = 2;
const FIRST_INPUT_AREA: u32 = 3;

#[derive(Clone, Copy)]
enum Location {
    Memory(OperandAddress),
    Register(usize),
}

struct Instruction {
    operation: OperationRef,
    operands: Vec<(Opcode, Location)>,
    result: Location,
    traversal: Traversal,
}

/// How an instruction runs over a block.
#[derive(Clone, Copy, PartialEq)]
enum Traversal {
    Rows,
    /// On [`RegisterShape::Packed`] registers, as on a single row.
    Packed,
    /// On adjacent rows, as on a single one.
    Flat,
}

#[derive(Default)]
struct Allocator {
    instructions: Vec<Instruction>,
    /// The class of each register.
    classes: Vec<RegisterClass>,
    free_registers: Vec<usize>,
    /// An input or a per-row value can be in memory and in registers of several shapes at once.
    locations: HashMap<NodeId, Vec<Location>>,
    literals: Vec<u8>,
    /// Whether values of each element are computed by [`Traversal::Flat`].
    is_flat: bool,
}

impl Allocator {
    fn allocate_register(&mut self, node: NodeId, class: RegisterClass) -> Location {
        let reused =
            self.free_registers.iter().rposition(|&register| self.classes[register] == class);
        let register = reused.map(|index| self.free_registers.remove(index)).unwrap_or_else(|| {
            self.classes.push(class);
            self.classes.len() - 1
        });
        self.locations.entry(node).or_default().push(Location::Register(register));
        Location::Register(register)
    }

    fn release_registers(&mut self, node: NodeId) {
        for location in self.locations.remove(&node).into_iter().flatten() {
            if let Location::Register(register) = location {
                self.free_registers.push(register);
            }
        }
    }

    /// Returns a register of `class` that holds `node`, and copies it there if none does.
    fn materialize(&mut self, node: NodeId, class: RegisterClass, is_per_row: bool) -> Location {
        let has_class = |location: &Location| matches!(location, Location::Register(index) if self.classes[*index] == class);
        self.locations[&node].iter().copied().find(has_class).unwrap_or_else(|| {
            let operation = select_copy(class.lane_size, is_per_row);
            let operands = vec![(Opcode::Load, self.locations[&node][0])];
            let result = self.allocate_register(node, class);
            self.instructions.push(Instruction {
                operation,
                operands,
                result,
                traversal: Traversal::Rows,
            });
            result
        })
    }

    /// Returns the approximate cycles of the instructions for one block.
    fn estimate_cycles(&self, [row_count, column_count]: [usize; 2]) -> usize {
        let estimate = |Instruction { operation, operands, result, traversal }: &Instruction| {
            let is_per_row = match *result {
                Location::Memory(address) => address.vector_stride == 0,
                Location::Register(index) => self.classes[index].shape == RegisterShape::Broadcast,
            };
            let shape = match traversal {
                Traversal::Rows => [row_count, if is_per_row { 1 } else { column_count }],
                Traversal::Packed => [1, row_count],
                Traversal::Flat => [1, row_count * column_count],
            };
            estimate_instruction_cycles(
                *operation,
                operands.len(),
                shape,
                matches!(result, Location::Memory(_)),
            )
        };
        self.instructions.iter().map(estimate).sum()
    }

    /// Gives each register its offset, and encodes the instructions.
    fn finish(self, operands: &Operands<'_>, target: &Target) -> (ElementwiseCode, Vec<u8>) {
        let (block_rows, block_columns) =
            select_block_size(&self.classes, self.is_flat, operands, target);
        let mut register_bytes = 0;
        let place_register = |&RegisterClass { lane_size, shape }: &RegisterClass| {
            // Each row writes a whole vector of a packed register, of which the next row keeps one lane.
            let (row_lanes, spare_lanes, vector_lanes) = match shape {
                RegisterShape::Block => (block_columns.next_multiple_of(LANES), 0, LANES),
                RegisterShape::Flat => (block_columns, LANES, LANES),
                RegisterShape::Broadcast => (LANES, 0, 0),
                RegisterShape::Packed => (1, LANES, 0),
            };
            let offset = register_bytes as u32;
            register_bytes +=
                (lane_size * (block_rows * row_lanes + spare_lanes)).next_multiple_of(VECTOR_BYTES);
            let (row_stride, vector_stride) =
                (lane_size * row_lanes, (lane_size * vector_lanes) as u32);
            OperandAddress { area: REGISTER_AREA, offset, row_stride, vector_stride }
        };
        let addresses = self.classes.iter().map(place_register).collect_vec();
        let mut instructions = Vec::new();
        for Instruction { operation, operands, result, traversal } in self.instructions {
            let store = match traversal {
                Traversal::Rows => Opcode::Store(Op(operation)),
                Traversal::Packed => Opcode::StorePerRow(Op(operation)),
                Traversal::Flat => Opcode::StoreFlat(Op(operation)),
            };
            let encode = |(opcode, location)| {
                let address = match location {
                    Location::Memory(address) => address,
                    Location::Register(index) if traversal == Traversal::Packed => {
                        view_as_row(addresses[index])
                    }
                    Location::Register(index) => addresses[index],
                };
                Operand { opcode, address }
            };
            instructions.extend(operands.into_iter().chain([(store, result)]).map(encode));
        }
        (ElementwiseCode { instructions, block_rows, block_columns, register_bytes }, self.literals)
    }
}

/// Returns the address of adjacent per-row values as that of a single row.
fn view_as_row(address: OperandAddress) -> OperandAddress {
    OperandAddress { row_stride: 0, vector_stride: (LANES * address.row_stride) as u32, ..address }
}

/// Returns, for each node, whether it has one value per row.
fn find_per_row_nodes(nodes: &[Node<'_>], is_live: &[bool], operands: &Operands<'_>) -> Vec<bool> {
    let (mut is_per_row, mut inputs) = (Vec::<bool>::new(), operands.inputs.iter());
    for (node, &is_live) in nodes.iter().zip(is_live) {
        is_per_row.push(match node.kind {
            NodeKind::Input(_) => {
                is_live && inputs.next().is_some_and(|view| operands.has_one_value_per_row(view))
            }
            NodeKind::Reduce(..) => true,
            _ => node.operands().iter().all(|&operand| is_per_row[operand]),
        });
    }
    is_per_row
}

/// Returns the code that stores `result` to the output, and the bytes of its literals.
pub(crate) fn compile_graph(
    graph: &ExprGraph<'_>,
    result: NodeId,
    operands: &Operands<'_>,
    target: &Target,
) -> (ElementwiseCode, Vec<u8>) {
    let (output, shape) = (operands.output, [operands.row_count(), operands.column_count()]);
    let can_flatten = (2..MIN_UNALIGNED_COLUMNS).contains(&shape[1])
        && shape[0] * shape[1] >= MIN_UNALIGNED_COLUMNS
        && (operands.reduction == Some(ReductionAxis::Rows)
            || operands.has_one_value_per_row(output)
            || output.layout.has_adjacent_rows());
    let padded = allocate_registers(graph, result, operands, target, false);
    let flat = can_flatten.then(|| allocate_registers(graph, result, operands, target, true));
    let flat = flat.filter(|flat| flat.estimate_cycles(shape) < padded.estimate_cycles(shape));
    flat.unwrap_or(padded).finish(operands, target)
}

/// If `is_flat`, each input that is broadcast or has gaps between its rows is copied to a register, one block at a time.
/// The other instructions then have no idle lanes and no overhead for each row.
fn allocate_registers(
    graph: &ExprGraph<'_>,
    result: NodeId,
    operands: &Operands<'_>,
    target: &Target,
    is_flat: bool,
) -> Allocator {
    let (nodes, is_live) = (&graph.nodes, find_live_nodes(graph, result));
    let is_per_row = find_per_row_nodes(nodes, &is_live, operands);
    let use_counts = count_uses(nodes, &is_live);
    let mut chains = merge_chains(graph, &is_live, &use_counts, &is_per_row, None);
    // Small tiles call a function for so few vectors that further passes cost less.
    if !target.has_wide_tiles && (is_flat || operands.column_count() >= MIN_STRIP_VECTORS * LANES) {
        chains = merge_chains(graph, &is_live, &use_counts, &is_per_row, Some(&chains));
    }
    merge_conversions(
        graph,
        &use_counts,
        &is_per_row,
        operands.column_count(),
        is_flat,
        &mut chains,
    );
    let last_uses = find_last_uses(nodes, result, &chains);
    let can_pack = operands.row_count() >= MIN_PACKED_ROWS;
    let has_packed_output = operands.has_one_value_per_row(operands.output)
        && operands.output.layout.strides[FUSED_RANK - 2] == nodes[result].lane_size;
    let can_pack_node =
        |id: NodeId| can_pack && is_per_row[id] && (id != result || has_packed_output);
    let (mut allocator, mut inputs) = (
        Allocator { is_flat, ..Allocator::default() },
        operands.inputs.iter().zip(FIRST_INPUT_AREA..),
    );
    let (mut literal_offsets, mut is_dense_input) = (HashMap::default(), vec![false; nodes.len()]);
    for (id, node) in nodes.iter().enumerate().filter(|&(id, _)| last_uses[id].is_some()) {
        let (operation, operand_ids, opcodes) = match (&node.kind, &chains[id]) {
            (_, Some(chain)) => (select_operation(chain), &chain.operands[..], &chain.opcodes[..]),
            (NodeKind::Reduce(operation, ids), _)
                if operands.reduction == Some(ReductionAxis::Columns) && !is_per_row[ids[0]] =>
            {
                let column_count = operands.column_count();
                let row_count = operands.output.layout.element_count() / column_count;
                (select_row_reduction(*operation, row_count, column_count), &ids[..], &[][..])
            }
            (NodeKind::Map(operation, ids) | NodeKind::Reduce(operation, ids), _) => {
                (*operation, &ids[..], &[][..])
            }
            (leaf, _) => {
                let address = if let NodeKind::Literal(bytes) = leaf {
                    let offset = *literal_offsets
                        .entry(bytes)
                        .or_insert_with(|| append_literal(&mut allocator.literals, bytes));
                    OperandAddress { area: LITERAL_AREA, offset, row_stride: 0, vector_stride: 0 }
                } else {
                    let (view, area) = inputs.next().expect("each live input has a view");
                    is_dense_input[id] = view.layout.has_adjacent_rows() && !is_per_row[id];
                    operands.make_address(area, view, node.lane_size)
                };
                allocator.locations.insert(id, vec![Location::Memory(address)]);
                if id != result {
                    continue;
                }
                (select_copy(node.lane_size, false), &[result][..], &[][..])
            }
        };
        let is_reduction = matches!(node.kind, NodeKind::Reduce(..));
        let is_packed = can_pack_node(id) && !is_reduction;
        let row_shape = if is_packed { RegisterShape::Packed } else { RegisterShape::Broadcast };
        let traversal = match is_per_row[id] {
            true if is_packed => Traversal::Packed,
            false if is_flat => Traversal::Flat,
            _ => Traversal::Rows,
        };
        let locate = |&operand: &NodeId| {
            let shape = match nodes[operand].kind {
                NodeKind::Literal(_) => None,
                _ if traversal == Traversal::Flat => {
                    (!is_dense_input[operand]).then_some(RegisterShape::Flat)
                }
                _ => is_per_row[operand].then_some(row_shape),
            };
            let Some(shape) = shape else { return allocator.locations[&operand][0] };
            let class = RegisterClass { lane_size: nodes[operand].lane_size, shape };
            allocator.materialize(operand, class, is_per_row[operand])
        };
        let opcodes = opcodes.iter().copied().chain(std::iter::repeat(Opcode::Load));
        let located = opcodes.zip(operand_ids.iter().map(locate)).collect_vec();
        // The result may take the register of an operand that dies here.
        let dead_operands = operand_ids.iter().filter(|&&operand| last_uses[operand] == Some(id));
        dead_operands.for_each(|&operand| allocator.release_registers(operand));
        let location = if id == result {
            let address = operands.make_address(OUTPUT_AREA, operands.output, node.lane_size);
            Location::Memory(if is_packed { view_as_row(address) } else { address })
        } else {
            // A flat instruction reads a copy of a per-row value in any case.
            let has_packed_user = is_flat || last_uses[id].is_some_and(can_pack_node);
            let shape = match is_per_row[id] {
                false if is_flat => RegisterShape::Flat,
                false => RegisterShape::Block,
                true if is_reduction && has_packed_user => RegisterShape::Packed,
                true => row_shape,
            };
            allocator.allocate_register(id, RegisterClass { lane_size: node.lane_size, shape })
        };
        allocator.instructions.push(Instruction {
            operation,
            operands: located,
            result: location,
            traversal,
        });
    }
    allocator
}

/// Returns the operation that copies lanes of 1, 2, 4 or 8 bytes. If `is_per_row`, it reads one for each row.
fn select_copy(lane_size: usize, is_per_row: bool) -> OperationRef {
    let operations: [OperationRef; 4] = match is_per_row {
        true => [&Broadcast8, &Broadcast16, &Broadcast32, &Broadcast64],
        false => [&Move8, &Move16, &Move32, &Move64],
    };
    operations[lane_size.ilog2() as usize]
}

/// Appends `bytes` at the next vector boundary, and returns that offset.
fn append_literal(literals: &mut Vec<u8>, bytes: &[u8]) -> u32 {
    literals.resize(literals.len().next_multiple_of(VECTOR_BYTES), 0);
    literals.extend(bytes);
    (literals.len() - bytes.len()) as u32
}
