//! Decodes the inherent attributes of an op.
//!
//! An op writes the index of each of them in the alphabetical order of their names, but not the
//! names. The layout therefore depends on the producer's release. Snapshots between releases are
//! common, so each known layout is tried, and the first whose attributes have the right kinds is used.

use smallvec::SmallVec;
use tosa_dialect::ops::{AttrKind, Presence};
use tosa_dialect::{Attr, Attrs, Name, OpKind};

use super::cursor::Cursor;
use super::decoder::Decoder;
use crate::result::Result;

const CONVOLUTIONS: &str = "tosa.conv2d tosa.conv3d tosa.depthwise_conv2d";

/// The layouts that differ from the op's definition: the op names, the last LLVM release that has the
/// layout, and the attribute names, with `?` before each optional one. Optional attributes at the
/// end of a layout may be missing, so a release that only lacks those needs no row.
const OTHER_LAYOUTS: &[(&str, u32, &str)] = &[
    (CONVOLUTIONS, 17, "dilation pad ?quantization_info stride"),
    ("tosa.custom", 17, "config identifier implementation_attrs"),
    ("tosa.transpose_conv2d", 17, "out_pad out_shape ?quantization_info stride"),
    ("tensor.expand_shape", 18, "reassociation"),
    (CONVOLUTIONS, 19, "dilation ?local_bound pad ?quantization_info stride"),
    ("func.call", 19, "callee"),
    ("tosa.max_pool2d", 19, "kernel pad stride"),
    ("tosa.rescale", 19, "double_round input_zp multiplier output_zp per_channel scale32 shift"),
    ("tosa.transpose_conv2d", 19, "?local_bound out_pad out_shape ?quantization_info stride"),
    (CONVOLUTIONS, 20, "acc_type dilation ?local_bound pad ?quantization_info stride"),
    ("func.call", 20, "callee ?no_inline"),
    ("func.func", 20, "?arg_attrs function_type ?res_attrs sym_name ?sym_visibility"),
    ("tosa.apply_scale", 20, "double_round"),
    ("tosa.avg_pool2d", 20, "acc_type kernel pad ?quantization_info stride"),
    ("tosa.clamp", 20, "max_fp max_int min_fp min_int ?nan_mode"),
    ("tosa.const tosa.const_shape", 20, "value"),
    ("tosa.fully_connected tosa.matmul tosa.negate tosa.pad", 20, "?quantization_info"),
    ("tosa.mul", 20, "shift"),
    (
        "tosa.rescale",
        20,
        "double_round ?input_unsigned input_zp multiplier ?output_unsigned output_zp per_channel scale32 shift",
    ),
    ("tosa.reshape", 20, "new_shape"),
    ("tosa.resize", 20, "border mode offset scale"),
    ("tosa.slice", 20, "size start"),
    ("tosa.tile", 20, "multiples"),
    (
        "tosa.transpose_conv2d",
        20,
        "acc_type ?local_bound out_pad out_shape ?quantization_info stride",
    ),
    ("tosa.variable", 20, "?initial_value name type"),
    ("func.call", 21, "?arg_attrs callee ?res_attrs"),
    ("tensor.expand_shape", u32::MAX, "reassociation static_output_shape"),
    ("tosa.cast", u32::MAX, "?input_unsigned"),
    ("tosa.variable", u32::MAX, "?initial_value sym_name ?sym_visibility type var_shape"),
];

/// No layout has more attributes.
const MAX_ATTR_COUNT: usize = 16;

/// The name of each attribute, and whether it is optional.
type Layout = Vec<(Name, bool)>;

/// The possible layouts of one op, the most likely first.
pub(super) struct Layouts {
    kind: OpKind,
    layouts: Vec<Layout>,
}

impl Layouts {
    /// `producer` is the name of the program that wrote the op called `op_name`.
    pub fn new(op_name: &str, kind: OpKind, producer: &str) -> Self {
        let major = producer.strip_prefix("MLIR").and_then(|rest| rest.split('.').next());
        let release = major.and_then(|major| major.parse().ok()).unwrap_or(u32::MAX);
        let attr_defs = kind.def().attrs.iter();
        let current = attr_defs.map(|def| (def.name, !matches!(def.presence, Presence::Required)));
        // `Attrs` sorts by name.
        let sorted = Attrs::new(current.map(|(name, is_optional)| (name, is_optional.into())));
        let current = sorted.iter().map(|(name, flag)| (*name, *flag == true.into())).collect();
        let (mut layouts, mut earlier_layouts) = (Vec::new(), Vec::new());
        for &(op_names, last_release, names) in OTHER_LAYOUTS {
            if op_names.split(' ').any(|name| name == op_name) {
                let parse =
                    |name: &str| (Name::new(name.trim_start_matches('?')), name.starts_with('?'));
                let list =
                    if last_release >= release { &mut layouts } else { &mut earlier_layouts };
                list.push(names.split(' ').map(parse).collect());
            }
        }
        layouts.push(current);
        layouts.extend(earlier_layouts);
        Self { kind, layouts }
    }

    /// Decodes the properties at `cursor`. Returns `None` if they have none of the layouts.
    pub fn decode(
        &self,
        decoder: &mut Decoder<'_, '_>,
        mut cursor: Cursor<'_>,
    ) -> Result<Option<Attrs>> {
        let mut numbers = SmallVec::<[usize; MAX_ATTR_COUNT]>::new();
        while !cursor.rest().is_empty() {
            if numbers.len() == MAX_ATTR_COUNT {
                return Ok(None);
            }
            numbers.push(cursor.read_index()?);
        }
        'layouts: for layout in &self.layouts {
            // LLVM 24 ends the properties of a symbol with an attribute that is always absent.
            if numbers.iter().skip(layout.len()).any(|&number| number != 0) {
                continue;
            }
            let mut attrs = SmallVec::<[(Name, Attr); 8]>::new();
            for (position, &(name, is_optional)) in layout.iter().enumerate() {
                let index = match (numbers.get(position), is_optional) {
                    (None | Some(0), true) => continue,
                    (Some(&number), true) if number & 1 != 0 => number >> 1,
                    (Some(&number), false) => number,
                    _ => continue 'layouts,
                };
                let is_in_range = index < decoder.tables.attr_count;
                match is_in_range.then(|| decoder.get_attr(index, &cursor)).transpose()? {
                    Some(attr) if self.allows(name, &attr) => attrs.push((name, attr)),
                    _ => continue 'layouts,
                }
            }
            return Ok(Some(Attrs::new(attrs)));
        }
        Ok(None)
    }

    /// Returns true if the attribute `name` has the kind of `attr` in some release.
    fn allows(&self, name: Name, attr: &Attr) -> bool {
        use AttrKind::{I32, NanMode, ResizeMode, RoundingMode};
        match (self.kind.def().attr(name).map(|def| def.kind), attr) {
            (Some(NanMode | ResizeMode | RoundingMode), Attr::String(_)) => true,
            (Some(I32), Attr::Int(..)) | (Some(AttrKind::BlockSize), Attr::BlockSize(_)) => true,
            (Some(kind), _) => kind.allows(attr),
            (None, _) => match name.as_str() {
                "quantization_info" => matches!(attr, Attr::Opaque(_)),
                "double_round" | "input_unsigned" | "output_unsigned" => attr.as_bool().is_some(),
                "sym_visibility" => attr.as_str().is_some(),
                _ => true,
            },
        }
    }
}
