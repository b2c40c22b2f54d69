//! Adds single ops, and derives the shapes of their results.

use super::{Data, Graph, Value, join};
use tosa_opt::ElementType::{self, I8, I32, I48};
use tosa_opt::exec::element_name;

impl Graph {
    /// An elementwise op whose result has the element type of its last operand.
    pub fn add_elementwise(&mut self, name: &str, operands: &[&Value], attributes: &str) -> Value {
        self.add_elementwise_as(name, operands, attributes, operands[operands.len() - 1].element)
    }

    pub fn add_elementwise_as(
        &mut self,
        name: &str,
        operands: &[&Value],
        attributes: &str,
        element: ElementType,
    ) -> Value {
        let mut shape = vec![1; operands.iter().map(|value| value.shape.len()).max().unwrap()];
        for operand in operands {
            let sizes = shape.iter_mut().rev().zip(operand.shape.iter().rev());
            sizes.for_each(|(size, &operand_size)| *size = operand_size.max(*size));
        }
        let shift = (name == "mul").then(|| self.add_scalar(I8, 0));
        let operands = Vec::from_iter(operands.iter().copied().chain(&shift));
        self.add_op(name, &operands, attributes, element, &shape)
    }

    /// A binary elementwise op, with its operands in random order.
    pub fn add_binary(&mut self, name: &str, left: &Value, right: &Value) -> Value {
        let operands = self.choose(&[[left, right], [right, left]]);
        self.add_elementwise(name, &operands, "")
    }

    /// Returns `x` itself if it has the type `element`.
    pub fn cast(&mut self, x: &Value, element: ElementType) -> Value {
        if x.element == element {
            return x.clone();
        }
        self.add_elementwise_as("cast", &[x], "", element)
    }

    pub fn transpose(&mut self, x: &Value, permutation: &[usize]) -> Value {
        let shape = Vec::from_iter(permutation.iter().map(|&axis| x.shape[axis]));
        let attributes = format!("perms = array<i32: {}>", join(permutation));
        let result = self.add_op("transpose", &[x], &attributes, x.element, &shape);
        Value { term_count: x.term_count, ..result }
    }

    /// The inverse of a transpose by `permutation`.
    pub fn add_inverse_transpose(&mut self, x: &Value, permutation: &[usize]) -> Value {
        let mut inverse = Vec::from_iter(0..permutation.len());
        inverse.sort_by_key(|&axis| permutation[axis]);
        self.transpose(x, &inverse)
    }

    pub fn reshape(&mut self, x: &Value, shape: &[usize]) -> Value {
        let sizes = self.add_shape(shape);
        let result = self.add_op("reshape", &[x, &sizes], "", x.element, shape);
        Value { term_count: x.term_count, ..result }
    }

    /// A slice of shape `shape`, at a random offset.
    pub fn slice(&mut self, x: &Value, shape: &[usize]) -> Value {
        let starts = Vec::from_iter(x.shape.iter().zip(shape).map(|(source_size, size)| {
            let any_start = self.random.usize(..=source_size - size);
            self.choose(&[0, source_size - size, any_start])
        }));
        let (starts, sizes) = (self.add_shape(&starts), self.add_shape(shape));
        self.add_op("slice", &[x, &starts, &sizes], "", x.element, shape)
    }

    pub fn pad(&mut self, x: &Value, amounts: &[usize], pad_value: &Value) -> Value {
        let sizes = x.shape.iter().zip(amounts.chunks(2));
        let shape = Vec::from_iter(sizes.map(|(size, ends)| size + ends[0] + ends[1]));
        let amounts = self.add_shape(amounts);
        self.add_op("pad", &[x, &amounts, pad_value], "", x.element, &shape)
    }

    pub fn tile(&mut self, x: &Value, multiples: &[usize]) -> Value {
        let shape = Vec::from_iter(x.shape.iter().zip(multiples).map(|(size, count)| size * count));
        let multiples = self.add_shape(multiples);
        self.add_op("tile", &[x, &multiples], "", x.element, &shape)
    }

    pub fn reverse(&mut self, x: &Value, axis: usize) -> Value {
        self.add_elementwise("reverse", &[x], &format!("axis = {axis} : i32"))
    }

    pub fn concat(&mut self, operands: &[&Value], axis: usize) -> Value {
        let mut shape = operands[0].shape.clone();
        shape[axis] = operands.iter().map(|operand| operand.shape[axis]).sum();
        let attributes = format!("axis = {axis} : i32");
        self.add_op("concat", operands, &attributes, operands[0].element, &shape)
    }

    /// The elements of `x` at the row-major `indices`, in the shape `shape`.
    pub fn gather_elements(&mut self, x: &Value, indices: &[u64], shape: &[usize]) -> Value {
        let flattened = self.reshape(x, &[1, x.count_elements(), 1]);
        let operand = self.add_constant_bits(I32, &[1, indices.len()], indices);
        let gathered =
            self.add_op("gather", &[&flattened, &operand], "", x.element, &[1, indices.len(), 1]);
        self.reshape(&gathered, shape)
    }

    /// `attributes` is empty, or ends in a comma.
    pub fn reduce(&mut self, name: &str, x: &Value, axis: usize, attributes: &str) -> Value {
        let mut shape = x.shape.clone();
        shape[axis] = 1;
        self.add_op(name, &[x], &format!("{attributes}axis = {axis} : i32"), x.element, &shape)
    }

    /// `attributes` is empty, or ends in a comma.
    pub fn clamp(&mut self, x: &Value, min: i64, max: i64, attributes: &str) -> Value {
        let fraction = if x.element.is_float() { ".0" } else { "" };
        let suffix = format!("{fraction} : {}", element_name(x.element));
        let attributes = format!("{attributes}min_val = {min}{suffix}, max_val = {max}{suffix}");
        self.add_elementwise("clamp", &[x], &attributes)
    }

    /// A negation with random zero points.
    pub fn negate(&mut self, x: &Value) -> Value {
        let [input_zero, output_zero] = [(); 2].map(|()| self.add_zero_point(x.element));
        self.add_op("negate", &[x, &input_zero, &output_zero], "", x.element, &x.shape)
    }

    /// A lookup of the `i8` or `i16` value `x` in a random table.
    pub fn add_table(&mut self, x: &Value) -> Value {
        let (length, element) = if x.element == I8 { (256, I8) } else { (513, I32) };
        let table = self.add_constant(x.element, &[length], Data::SpecialValues);
        self.add_op("table", &[x, &table], "", element, &x.shape)
    }

    /// A matrix product with random zero points.
    pub fn multiply_matrices(&mut self, left: &Value, right: &Value) -> Value {
        let [left_zero, right_zero] = [(); 2].map(|()| self.add_zero_point(left.element));
        let element = match left.element {
            I8 => I32,
            ElementType::I16 => I48,
            ElementType::Bf16 => ElementType::F32,
            element => element,
        };
        let shape = [left.shape[0], left.shape[1], right.shape[2]];
        let result =
            self.add_op("matmul", &[left, right, &left_zero, &right_zero], "", element, &shape);
        Value { term_count: left.shape[2], ..result }
    }

    /// A rescale by about `2^-shift`, with random zero points and rounding.
    pub fn rescale(&mut self, x: &Value, element: ElementType, shift: i64) -> Value {
        let channel_count = x
            .shape
            .last()
            .copied()
            .filter(|&count| count < 1000 && !x.ty.contains('?'))
            .unwrap_or(1);
        let shape = [self.choose(&[1, channel_count])];
        let is_extreme = self.config.has_extreme_scales && self.random.bool();
        let is_16_bit = x.element == I48 || is_extreme && self.sample_bool(0.2);
        let (multiplier_type, bits) = if is_16_bit { (ElementType::I16, 14) } else { (I32, 30) };
        let max = self.choose(&[1 << bits, (2 << bits) - 1, (2 << bits) - 1]);
        let mut multipliers =
            self.sample_bits(multiplier_type, shape[0], Data::Multiples(1 << bits, max, 1.0));
        let mut shifts =
            self.sample_bits(I8, shape[0], Data::Multiples(bits + shift, bits + shift + 2, 1.0));
        for (multiplier, shift) in multipliers.iter_mut().zip(&mut shifts) {
            *shift = (*shift as i64).clamp(2, 62) as u64;
            match if is_extreme && shape[0] > 1 { self.random.u8(..30) } else { u8::MAX } {
                0 => *multiplier = 0,
                1..10 => *shift = self.random.u64(bits as u64 - 5..=62),
                _ => {}
            }
        }
        let multipliers = self.add_constant_bits(multiplier_type, &shape, &multipliers);
        let shifts = self.add_constant_bits(I8, &shape, &shifts);
        self.rescale_by(x, [&multipliers, &shifts], element)
    }

    /// Subtracts a random zero point from `x`, and multiplies by exactly `2^shift`.
    pub fn shift_left(&mut self, x: &Value, element: ElementType, shift: i64) -> Value {
        let (multiplier, shift) = (self.add_scalar(I32, 1 << 30), self.add_scalar(I8, 30 - shift));
        self.rescale_by(x, [&multiplier, &shift], element)
    }

    pub fn rescale_by(
        &mut self,
        x: &Value,
        [multipliers, shifts]: [&Value; 2],
        element: ElementType,
    ) -> Value {
        let [input_zero, output_zero] =
            [x.element, element].map(|element| self.add_zero_point(element));
        let (scale32, per_channel) = (multipliers.element == I32, multipliers.shape[0] > 1);
        let mode = if scale32 && self.random.bool() { "DOUBLE_ROUND" } else { "SINGLE_ROUND" };
        let attributes = format!(
            "scale32 = {scale32}, rounding_mode = {mode}, per_channel = {per_channel}, \
             input_unsigned = false, output_unsigned = false"
        );
        let operands = [x, multipliers, shifts, &input_zero, &output_zero];
        self.add_op("rescale", &operands, &attributes, element, &x.shape)
    }

    pub fn sample_zero_point(&mut self, element: ElementType) -> i64 {
        let [any, small] = [self.random.i64(-128..128), self.random.i64(-20..=20)];
        if element == I8 { self.choose(&[-128, 0, any, any, small]) } else { 0 }
    }

    pub fn add_zero_point(&mut self, element: ElementType) -> Value {
        let zero_point = self.sample_zero_point(element);
        self.add_scalar(element, zero_point)
    }

    /// An attribute list that is empty or ends in a comma.
    pub fn sample_nan_mode(&mut self, element: ElementType) -> &'static str {
        if element.is_float() && self.random.bool() { "nan_mode = IGNORE, " } else { "" }
    }
}
