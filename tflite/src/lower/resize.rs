//! Resizing of images: by `tosa.resize` where its limits allow, and otherwise by gathers.

use tosa_dialect::{Name, ResizeMode};
use tosa_flatbuffer::Field;

use super::prelude::*;

/// The fraction bits of a coordinate in TFLite's signed integer kernel.
const FRACTION_BITS: i32 = 10;

/// The samples along one axis. Sample `index` lies at `(index * step + offset) / unit`.
#[derive(Clone, Copy)]
struct Grid {
    input_size: i64,
    output_size: i64,
    unit: i64,
    step: i64,
    offset: i64,
}

impl Grid {
    /// Returns the grid whose samples are `input_span / output_span` apart, in lowest terms.
    fn new([input_size, output_size]: [i64; 2], aligns_corners: bool) -> Self {
        let shortening = i64::from(aligns_corners && output_size > 1);
        let (step, unit) = (input_size - shortening, output_size - shortening);
        let (mut divisor, mut remainder) = (unit, step);
        while remainder > 0 {
            (divisor, remainder) = (remainder, divisor % remainder);
        }
        // Doubled, so that half of each is whole.
        Self {
            input_size,
            output_size,
            unit: 2 * unit / divisor,
            step: 2 * step / divisor,
            offset: 0,
        }
    }

    fn compute_border(self) -> i64 {
        self.step * (self.output_size - 1) + self.offset - self.unit * (self.input_size - 1)
    }

    /// Whether `tosa.resize` accepts the grid at level 8K.
    fn is_within_limits(self) -> bool {
        let Self { unit, step, offset, .. } = self;
        self.input_size.max(self.output_size) < 1 << 14
            && unit <= (256 * step).min(2048)
            && step < 16 * unit
            && (-unit..16 * unit).contains(&offset)
            && (-16 * unit..unit).contains(&self.compute_border())
    }

    /// Returns the coordinate of each sample, in multiples of `1 / unit`, clamped to the input.
    fn list_coordinates(self) -> Vec<i64> {
        let end = (self.input_size - 1) * self.unit;
        (0..self.output_size).map(|index| (index * self.step + self.offset).clamp(0, end)).collect()
    }

    /// Returns the elements of `x` before and after each sample along `axis`, and the distance from
    /// the first in multiples of `1 / unit`, as `element`.
    fn gather_neighbors(self, x: Node<'_>, axis: usize, element: Type) -> [Node<'_>; 3] {
        let coordinates = self.list_coordinates();
        let convert = |element, function: &dyn Fn(i64) -> i64| {
            x.graph.create_floats(
                element,
                &Vec::from_iter(coordinates.iter().map(|&coordinate| function(coordinate) as f64)),
            )
        };
        let mut shape = [1; 4];
        shape[axis] = self.output_size;
        [
            x.take(axis, convert(Type::I32, &|coordinate| coordinate / self.unit)),
            x.take(
                axis,
                convert(Type::I32, &|coordinate| (coordinate + self.unit - 1) / self.unit),
            ),
            convert(element, &|coordinate| coordinate % self.unit).reshape_static(&shape),
        ]
    }
}

/// Returns the input, and the grids of its height and width.
fn read_grids<'g>(op: &Operator<'g>, align_corners: Field) -> Result<(Node<'g>, [Grid; 2])> {
    let (x, sizes) = (op.get_node(0)?, op.get_ints(1)?);
    x.check_rank(4)?;
    let is_valid = sizes.len() == 2 && sizes.iter().all(|size| (1..1 << 24).contains(size));
    ensure!(op.graph, is_valid, "the size {sizes:?} must be two positive numbers below 2^24");
    op.graph.charge((sizes[0] + sizes[1]) as usize, 4 * size_of::<i64>())?;
    let pairs = [[x.get_static_size(1)?, sizes[0]], [x.get_static_size(2)?, sizes[1]]];
    Ok((x, pairs.map(|pair| Grid::new(pair, op.read_flag(align_corners)))))
}

/// Applies `tosa.resize`, if it accepts the grids.
fn resize(
    x: Node<'_>,
    [rows, columns]: [Grid; 2],
    mode: ResizeMode,
    element: Type,
) -> Option<Node<'_>> {
    (rows.is_within_limits() && columns.is_within_limits()).then(|| {
        let others = [
            x.graph.create_const_shape(&[rows.unit, rows.step, columns.unit, columns.step]),
            x.graph.create_const_shape(&[rows.offset, columns.offset]),
            x.graph.create_const_shape(&[rows.compute_border(), columns.compute_border()]),
        ];
        x.apply_as(OpKind::Resize, &others, &[(Name::Mode, mode.into())], element)
    })
}

pub fn lower_resize_nearest(op: &Operator<'_>) -> Result {
    use schema::resize_nearest::{ALIGN_CORNERS, HALF_PIXEL_CENTERS};
    let (x, mut grids) = read_grids(op, ALIGN_CORNERS)?;
    let (rounds, is_centered) = (op.read_flag(ALIGN_CORNERS), op.read_flag(HALF_PIXEL_CENTERS));
    let (mut gathered, mut is_resizable) =
        (x, x.element().bit_width() <= Some(16) || x.element() == Type::F32);
    for (axis, grid) in (1..).zip(&mut grids) {
        grid.offset = i64::from(is_centered) * grid.step / 2 - i64::from(!rounds) * grid.unit / 2;
        // TFLite computes the indices in `f32`, so some differ from the exact ones.
        let (scale, center) =
            (grid.step as f32 / grid.unit as f32, if is_centered { 0.5 } else { 0.0 });
        let compute_index = |index: i64| {
            let coordinate = (index as f32 + center) * scale;
            (if rounds { coordinate.round() } else { coordinate } as i64).min(grid.input_size - 1)
        };
        let indices = Vec::from_iter((0..grid.output_size).map(compute_index));
        let exact = grid
            .list_coordinates()
            .into_iter()
            .map(|coordinate| (coordinate + grid.unit / 2) / grid.unit);
        is_resizable &= exact.eq(indices.iter().copied());
        gathered = gathered.take(axis, op.graph.create_ints(Type::I32, &indices));
    }
    let resized = is_resizable.then(|| resize(x, grids, ResizeMode::NearestNeighbor, x.element()));
    op.bind(resized.flatten().unwrap_or(gathered))
}

pub fn lower_resize_bilinear(op: &Operator<'_>) -> Result {
    use schema::resize_bilinear::{ALIGN_CORNERS, HALF_PIXEL_CENTERS};
    let (x, mut grids) = read_grids(op, ALIGN_CORNERS)?;
    let is_signed = x.element().is_int() && op.get_output()?.get_offset() == 0;
    for grid in &mut grids {
        if is_signed {
            let step = ((grid.step << FRACTION_BITS) + grid.unit / 2) / grid.unit;
            (grid.unit, grid.step) = (1 << FRACTION_BITS, step);
        }
        grid.offset = i64::from(op.read_flag(HALF_PIXEL_CENTERS)) * (grid.step / 2 - grid.unit / 2);
    }
    op.bind(match x.element() {
        _ if is_signed => interpolate_integers(x, grids),
        Type::I8 => {
            (interpolate_floats(x.cast(Type::F32), grids) + 0.5).map(OpKind::Floor).cast(Type::I8)
        }
        _ => interpolate_floats(x, grids),
    })
}

fn interpolate_floats(x: Node<'_>, grids: [Grid; 2]) -> Node<'_> {
    resize(x, grids, ResizeMode::Bilinear, x.element()).unwrap_or_else(|| {
        (1..).zip(grids).fold(x, |x, (axis, grid)| {
            let [before, after, distance] = grid.gather_neighbors(x, axis, x.element());
            before + (after - before) * (distance * (1.0 / grid.unit as f64))
        })
    })
}

/// Rounds a tie away from zero.
fn interpolate_integers(x: Node<'_>, grids @ [rows, columns]: [Grid; 2]) -> Node<'_> {
    let resized =
        (x.element() == Type::I8).then(|| resize(x, grids, ResizeMode::Bilinear, Type::I32));
    if let Some(sums) = resized.flatten() {
        return (sums + (sums >> 31)).shift_right_rounding(2 * FRACTION_BITS).cast(Type::I8);
    }
    let interpolate = |x, axis, grid: Grid| {
        let [before, after, distance] = grid.gather_neighbors(x, axis, Type::I32);
        (before << FRACTION_BITS) + (after - before) * distance
    };
    // The sum of 16-bit elements needs 36 bits, so the second axis gets two halves.
    let vertical = interpolate(x.widen(), 1, rows);
    let high = interpolate(vertical >> FRACTION_BITS, 2, columns);
    let low = interpolate(vertical & ((1 << FRACTION_BITS) - 1), 2, columns);
    let sign = (high + (low >> FRACTION_BITS)) >> 31;
    (high + ((low + sign) >> FRACTION_BITS)).shift_right_rounding(FRACTION_BITS).cast(x.element())
}
