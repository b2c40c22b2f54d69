//! Blocks, branches and loops.

use tosa_dialect::{BlockId, InsertionPoint, NewOp, OpKind, Type};

use super::{Graph, Node, Result};

/// Builds a block from its arguments, and returns the operands of its terminator.
pub type BlockBuilder<'a, 'g> = &'a dyn Fn(&[Node<'g>]) -> Result<Vec<Node<'g>>>;

fn get_types(nodes: &[Node<'_>]) -> Vec<Type> {
    nodes.iter().map(|node| node.ty()).collect()
}

impl Graph {
    /// Builds a block that has arguments of these `types`. Returns it with the types of the
    /// operands of its `terminator`.
    pub fn build_block<'g>(
        &'g self,
        types: &[Type],
        terminator: OpKind,
        build: BlockBuilder<'_, 'g>,
    ) -> Result<(BlockId, Vec<Type>)> {
        let block = self.module.borrow_mut().create_block(types.iter().copied());
        let arguments = Vec::from_iter(
            self.module.borrow().block(block).arguments().map(|value| self.get_node(value.id())),
        );
        let outer_block = self.block.replace(block);
        let results = build(&arguments)?;
        let ids = Vec::from_iter(results.iter().map(|node| self.copy_outer_constant(node.id)));
        self.check_status()?;
        // The builder would verify the terminator against a parent that does not exist yet.
        let end = InsertionPoint::End(block);
        self.module.borrow_mut().insert(end, NewOp::new(terminator).operands(ids));
        self.block.set(outer_block);
        Ok((block, get_types(&results)))
    }

    /// Erases the ops of a `block` that no op owns. Returns true if none had side effects.
    pub fn erase_block(&self, block: BlockId) -> bool {
        let (module, mut is_pure) = (&mut *self.module.borrow_mut(), true);
        for id in module.block(block).op_ids().into_iter().rev() {
            is_pure &= module.op(id).is_pure();
            module.erase(id);
        }
        is_pure
    }

    /// Appends `new` with these `operands` and results of these `types`.
    pub fn insert_variadic<'g>(
        &'g self,
        new: NewOp,
        operands: &[Node<'g>],
        types: Vec<Type>,
    ) -> Result<Vec<Node<'g>>> {
        let results = self.insert(new.operands(operands.iter().map(|node| node.id)).results(types));
        Ok(results?.into_iter().map(|id| self.get_node(id)).collect())
    }

    pub fn build_if<'g>(
        &'g self,
        condition: Node<'g>,
        inputs: &[Node<'g>],
        build_then: BlockBuilder<'_, 'g>,
        build_else: BlockBuilder<'_, 'g>,
    ) -> Result<Vec<Node<'g>>> {
        let types = get_types(inputs);
        let (then_block, mut results) = self.build_block(&types, OpKind::Yield, build_then)?;
        let (else_block, others) = self.build_block(&types, OpKind::Yield, build_else)?;
        results.iter_mut().zip(others).for_each(|(ty, other)| *ty = ty.join_shape(other));
        let new = NewOp::new(OpKind::CondIf).body(then_block).body(else_block);
        self.insert_variadic(new, &[&[condition], inputs].concat(), results)
    }

    pub fn build_while<'g>(
        &'g self,
        inputs: &[Node<'g>],
        build_condition: BlockBuilder<'_, 'g>,
        build_body: BlockBuilder<'_, 'g>,
    ) -> Result<Vec<Node<'g>>> {
        let types = get_types(inputs);
        let (condition, _) = self.build_block(&types, OpKind::Yield, build_condition)?;
        let (body, _) = self.build_block(&types, OpKind::Yield, build_body)?;
        self.insert_variadic(
            NewOp::new(OpKind::WhileLoop).body(condition).body(body),
            inputs,
            types,
        )
    }

    /// Runs `step` for each index along the first axis of `sequence`. It receives that part of
    /// `sequence` and then the `states`, and returns the next states.
    ///
    /// Returns the first state after each step, stacked, and then the last states.
    pub fn scan<'g>(
        &'g self,
        sequence: Node<'g>,
        states: &[Node<'g>],
        step: BlockBuilder<'_, 'g>,
    ) -> Result<Vec<Node<'g>>> {
        let count = sequence.get_size(0);
        if count.get_static() == Some(1) {
            let next = step(&[&[sequence.reshape_axis(0, &[])], states].concat())?;
            return Ok([vec![next[0].insert_axis(0)], next].concat());
        }
        let one = self.create_splat(&[1], Type::I32, 1.0);
        let limit = match count.get_static() {
            Some(count) => one.create_scalar(count as f64),
            // TOSA has no op that converts a shape to a tensor.
            None => one.tile(&[count]).apply_along(OpKind::ReduceSum, 0),
        };
        let history =
            states[0].create_scalar(0.0).broadcast(&[vec![count], states[0].get_sizes()].concat());
        let results = self.build_while(
            &[&[one.create_scalar(0.0), limit, sequence, history], states].concat(),
            &|carried| Ok(vec![carried[0].less(carried[1])]),
            &|carried| {
                let (index, limit, sequence) = (carried[0], carried[1], carried[2]);
                let part = sequence.take(0, index).reshape_axis(0, &[]);
                let next = step(&[&[part], &carried[4..]].concat())?;
                let history = carried[3].put(0, index, next[0].insert_axis(0));
                Ok([vec![index + 1, limit, sequence, history], next].concat())
            },
        )?;
        Ok(results[3..].to_vec())
    }
}
