//! `--tosa-infer-shapes`: refines result types by each op's shape rule, in program order.

mod shape_values;
pub(crate) mod type_changes;

use foldhash::HashMap;
use tosa_dialect::ops::KnownShapes;
use tosa_dialect::{BlockId, Dims, Module, Op, OpId, OpKind, TensorType, Traits, Type, Value};

use crate::manager::{Anchor, OptionDef, OptionKind, PassDef};
use type_changes::TypeChanges;

pub(crate) static PASS: PassDef = PassDef {
    flag: "tosa-infer-shapes",
    display_name: "TosaInferShapesPass",
    summary: "Propagate shapes from the arguments and constants to every TOSA op",
    anchor: Anchor::Function,
    options: &[
        OptionDef::new(
            "convert-function-boundaries",
            OptionKind::Flag,
            "Also refine the function's results, tensor.cast and variable reads",
        ),
        OptionDef::new(
            "fold-shape-expressions",
            OptionKind::Flag,
            "Replace each shape op whose value is known by a constant",
        ),
    ],
    run: |module, function, options| {
        let options = InferShapesOptions {
            convert_function_boundaries: options.flag("convert-function-boundaries"),
            fold_shape_expressions: options.flag("fold-shape-expressions"),
        };
        infer_shapes(module, function, options);
        Ok(())
    },
};

/// The options of [`infer_shapes`].
#[derive(Clone, Copy, Debug, Default)]
pub struct InferShapesOptions {
    /// Also refines the function's result types, `tensor.cast` and `tosa.variable_read`.
    pub convert_function_boundaries: bool,
    /// Replaces each shape op whose value is known by a `tosa.const_shape`.
    pub fold_shape_expressions: bool,
}

impl InferShapesOptions {
    /// Enables both options, as execution requires.
    pub const ALL: Self = Self { convert_function_boundaries: true, fold_shape_expressions: true };
}

/// Refines the types in `function`. A user that needs a value's old type gets a `tensor.cast`.
///
/// The inferred shapes may be inconsistent, so verify the module afterwards.
pub fn infer_shapes(module: &mut Module, function: OpId, options: InferShapesOptions) {
    infer_shapes_with(module, function, options, &|_, _, _| {});
}

/// As [`infer_shapes`], and `adjust` can change the shape that each op's rule gives.
pub fn infer_shapes_with(
    module: &mut Module,
    function: OpId,
    options: InferShapesOptions,
    adjust: &dyn Fn(Op<'_>, &KnownShapes, &mut Dims),
) {
    let blocks: Vec<_> = module.op(function).blocks().map(|block| block.id()).collect();
    let mut inference = Inference {
        module,
        options,
        adjust,
        changes: TypeChanges::default(),
        shape_values: KnownShapes::default(),
        loop_carried_types: HashMap::default(),
    };
    blocks.into_iter().for_each(|block| inference.infer_block(block));
    let Inference { changes, shape_values, .. } = inference;
    changes.commit(module, function, options.convert_function_boundaries);
    if options.fold_shape_expressions && !shape_values.is_empty() {
        shape_values::fold_shape_ops(module, function, &shape_values);
    }
}

struct Inference<'m> {
    module: &'m mut Module,
    options: InferShapesOptions,
    adjust: &'m dyn Fn(Op<'_>, &KnownShapes, &mut Dims),
    changes: TypeChanges,
    shape_values: KnownShapes,
    /// The loop-carried types from the last visit of each loop. An inner loop starts from them,
    /// which keeps the run time from doubling with each nesting level.
    loop_carried_types: HashMap<OpId, Vec<Type>>,
}

impl Inference<'_> {
    fn infer_block(&mut self, block: BlockId) {
        let mut next = self.module.block(block).first().map(Op::id);
        while let Some(op) = next {
            self.infer_op(op);
            next = self.module.op(op).next().map(Op::id);
        }
    }

    fn infer_op(&mut self, id: OpId) {
        let op = self.module.op(id);
        match op.kind() {
            _ if op.has_traits(Traits::CONSTANT) => return,
            _ if op.has_traits(Traits::SHAPE) => {
                return shape_values::update_shape_value(op, &mut self.shape_values);
            }
            OpKind::CondIf => self.infer_branches(id),
            OpKind::WhileLoop => self.infer_loop(id),
            OpKind::TensorCast | OpKind::VariableRead
                if !self.options.convert_function_boundaries =>
            {
                return;
            }
            OpKind::VariableRead => return self.infer_variable_read(id),
            _ => {}
        }
        for (index, result) in self.module.op(id).result_ids().enumerate() {
            let op = self.module.op(id);
            let mut shape = op.inferred_shape(index, &self.shape_values);
            shape.iter_mut().for_each(|shape| (self.adjust)(op, &self.shape_values, shape));
            if let Some(ty) =
                shape.and_then(|shape| drop_encoding(op.result(index).ty()).refine_shape(&shape))
            {
                self.changes.set(self.module, result, ty);
            }
        }
    }

    fn infer_variable_read(&mut self, id: OpId) {
        let op = self.module.op(id);
        let (result, shape) = (op.result(0), op.variable().map(Op::variable_type));
        if let Some(ty) = shape.and_then(|ty| result.ty().refine_shape(ty.shape()?)) {
            self.changes.set(self.module, result.id(), ty);
        }
    }

    fn infer_branches(&mut self, id: OpId) {
        for region in 0..2 {
            let op = self.module.op(id);
            let (block, inputs) = (op.body(region), op.operands().skip(1));
            let types: Vec<_> = (block.arguments().zip(inputs))
                .map(|(argument, input)| if input.rank().is_some() { input } else { argument })
                .map(Value::ty)
                .collect();
            self.infer_region(block.id(), &types);
        }
    }

    /// Widens the loop-carried types until a fixed point.
    fn infer_loop(&mut self, id: OpId) {
        let op = self.module.op(id);
        let (condition, body) = (op.body(0).id(), op.body(1).id());
        let mut types: Vec<_> = op.operands().map(Value::ty).collect();
        widen(&mut types, self.loop_carried_types.remove(&id).unwrap_or_default());
        loop {
            let checkpoint = self.changes.checkpoint();
            self.infer_region(body, &types);
            let yielded = self.module.block(body).terminator().into_iter().flat_map(Op::operands);
            if !widen(&mut types, yielded.map(Value::ty)) {
                break;
            }
            self.changes.roll_back(self.module, checkpoint);
        }
        self.infer_region(condition, &types);
        self.loop_carried_types.insert(id, types);
    }

    /// Infers `block`, with arguments of `types`.
    fn infer_region(&mut self, block: BlockId, types: &[Type]) {
        for (index, &ty) in types.iter().enumerate() {
            let argument = self.module.block(block).argument(index).id();
            self.changes.set(self.module, argument, ty);
        }
        self.infer_block(block);
    }
}

/// Drops the encoding of `ty`, as `mlir-opt` does: it may be invalid for another shape.
fn drop_encoding(ty: Type) -> Type {
    match ty.as_tensor() {
        Some(TensorType { shape: Some(shape), element, encoding: Some(_) }) => {
            Type::tensor(shape, *element)
        }
        _ => ty,
    }
}

/// Widens each of `types` to include the corresponding one of `others`. Returns true if any
/// changed.
fn widen(types: &mut [Type], others: impl IntoIterator<Item = Type>) -> bool {
    let mut changed = false;
    for (ty, other) in types.iter_mut().zip(others) {
        let wider = ty.join_shape(other);
        changed |= std::mem::replace(ty, wider) != wider;
    }
    changed
}
