//! Sorts a block's operators, which the format allows in any order.

use foldhash::HashMap;
use tosa_flatbuffer::Table;

use super::tensors::Declarations;
use crate::formats::tosa_flatbuffer::schema::{block, operator};
use crate::result::Result;

pub(super) struct Operator<'b> {
    pub table: Table<'b>,
    pub inputs: Vec<&'b str>,
    pub outputs: Vec<&'b str>,
}

/// Returns the operators of `block` in file order, except that each follows its operands'
/// producers.
pub(super) fn sort_topologically<'b>(
    block: Table<'b>,
    declarations: &Declarations<'b>,
) -> Result<Vec<Operator<'b>>> {
    let (mut unvisited, mut producers) = (Vec::new(), HashMap::default());
    for table in block.read_tables(block::OPERATORS)? {
        let (inputs, outputs) =
            (table.read_strings(operator::INPUTS)?, table.read_strings(operator::OUTPUTS)?);
        for &name in &outputs {
            if declarations.require(name)?.variable.is_none() {
                producers.insert(name, unvisited.len());
            }
        }
        unvisited.push(Some(Operator { table, inputs, outputs }));
    }
    let mut ordered = Vec::with_capacity(unvisited.len());
    // The depth-first search stack: each operator, and the index of its next operand to visit.
    let mut stack: Vec<(Operator<'b>, usize)> = Vec::new();
    for next in 0..unvisited.len() {
        stack.extend(unvisited[next].take().map(|operator| (operator, 0)));
        while let Some((operator, operand_index)) = stack.pop() {
            let Some(&input) = operator.inputs.get(operand_index) else {
                ordered.push(operator);
                continue;
            };
            stack.push((operator, operand_index + 1));
            let producer = producers.get(input).and_then(|&index| unvisited[index].take());
            stack.extend(producer.map(|producer| (producer, 0)));
        }
    }
    Ok(ordered)
}
