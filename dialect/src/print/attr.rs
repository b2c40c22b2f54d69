//! Prints attributes and locations.

use std::sync::Arc;

use super::writer::Writer;
use crate::{Attr, FloatType, Loc, Name, TargetEnv, Type};

impl Writer<'_> {
    pub fn write_attr(&mut self, attr: &Attr) {
        match self.aliases.get_alias(attr) {
            Some(alias) => write!(self, "{alias}"),
            None => self.write_attr_unaliased(attr),
        }
    }

    /// Prints an attribute itself, even if it has an alias.
    pub fn write_attr_unaliased(&mut self, attr: &Attr) {
        match attr {
            Attr::Unit => self.push("unit"),
            Attr::Bool(value) => self.write_number(u64::from(*value), Type::I1),
            Attr::Int(value, ty) => self.write_typed_number(*value as u64, *ty),
            Attr::Float(bits, float) => self.write_typed_number(*bits, Type::Float(*float)),
            Attr::String(bytes) => self.write_string(bytes),
            Attr::Type(ty) => self.write_ty(*ty),
            Attr::Array(items) => {
                self.push("[");
                self.write_list(items.iter(), Self::write_array_item);
                self.push("]");
            }
            Attr::Dict(entries) => self.write_dictionary(entries.iter()),
            Attr::Ints(values, width) => {
                self.write_dense_array(values.iter().map(|&value| value as u64), Type::int(*width));
            }
            Attr::Floats(bits, float) => {
                self.write_dense_array(bits.iter().copied(), Type::Float(*float));
            }
            Attr::Symbol(name) => self.write_symbol(name),
            Attr::Dense(dense) => self.write_dense(dense),
            Attr::Loc(loc) => {
                self.push("loc(");
                self.write_loc_unaliased(loc);
                self.push(")");
            }
            Attr::TargetEnv(target) => self.write_target_env(target),
            Attr::Opaque(text) => self.push(text),
            Attr::NanMode(_)
            | Attr::RoundingMode(_)
            | Attr::ResizeMode(_)
            | Attr::BlockSize(_)
            | Attr::BlockShape(_) => {
                let (mnemonic, keyword) = attr.as_enum_case().unwrap_or_default();
                write!(self, "#tosa.{mnemonic}<{keyword}>");
            }
        }
    }

    /// `{name = value, ...}`.
    pub fn write_dictionary<'e>(&mut self, entries: impl Iterator<Item = &'e (Name, Attr)>) {
        self.push("{");
        self.write_list(entries, |writer, (name, value)| {
            writer.flush_if_full();
            writer.write_name(name.as_str());
            if !matches!(value, Attr::Unit) {
                writer.push(" = ");
                writer.write_attr(value);
            }
        });
        self.push("}");
    }

    /// Prints `prefix` and a dictionary, unless `entries` is empty. Returns true if it printed
    /// them.
    pub fn write_optional_dictionary<'e>(
        &mut self,
        prefix: &str,
        entries: impl Iterator<Item = &'e (Name, Attr)>,
    ) -> bool {
        let mut entries = entries.peekable();
        let has_entries = entries.peek().is_some();
        if has_entries {
            self.push(prefix);
            self.write_dictionary(entries);
        }
        has_entries
    }

    /// Prints the number of type `ty` with the bit pattern `bits`.
    #[inline]
    pub fn write_number(&mut self, bits: u64, ty: Type) {
        match ty {
            Type::I1 => self.push(if bits == 0 { "false" } else { "true" }),
            Type::Int(int) if int.is_unsigned() => self.write_int(bits),
            Type::Int(int) => self.write_int(int.wrap(bits)),
            Type::Float(float) => _ = self.write_float(bits, float),
            Type::MxInt8 => write!(self, "\"0x{bits:02X}\""),
            _ => self.write_int(bits as i64),
        }
    }

    pub fn write_typed_number(&mut self, bits: u64, ty: Type) {
        self.write_number(bits, ty);
        self.push(" : ");
        self.write_type_uncached(ty);
    }

    /// Prints an array element. MLIR omits the default types `i64` and `f64` here.
    fn write_array_item(&mut self, item: &Attr) {
        self.flush_if_full();
        match *item {
            Attr::Int(value, Type::I64) => self.write_int(value),
            Attr::Float(bits, FloatType::F64) => {
                if self.write_float(bits, FloatType::F64).is_hex() {
                    self.push(" : f64");
                }
            }
            _ => self.write_attr(item),
        }
    }

    fn write_dense_array(&mut self, items: impl ExactSizeIterator<Item = u64>, element: Type) {
        self.push("array<");
        self.write_type_uncached(element);
        self.push(if items.len() > 0 { ": " } else { "" });
        self.write_list(items, |writer, bits| writer.write_number(bits, element));
        self.push(">");
    }

    fn write_target_env(&mut self, target: &TargetEnv) {
        let TargetEnv { version, level, profiles, extensions } = target;
        write!(self, "#tosa.target_env<specification_version = \"{version}\", level = ");
        self.write_name(level.keyword());
        self.push(", profiles = [");
        self.write_list(profiles, |writer, profile| writer.push(profile.keyword()));
        self.push("], extensions = [");
        self.write_list(extensions, |writer, extension| writer.push(extension.keyword()));
        self.push("]>");
    }

    /// Prints the contents of `loc(...)`, as an alias if there is one.
    pub fn write_loc(&mut self, loc: &Arc<Loc>) {
        match self.aliases.get_alias(&Attr::Loc(loc.clone())) {
            Some(alias) => write!(self, "{alias}"),
            None => self.write_loc_unaliased(loc),
        }
    }

    fn write_loc_unaliased(&mut self, loc: &Loc) {
        match loc {
            Loc::Unknown => self.push("unknown"),
            Loc::File { name, start, end } => {
                self.write_string(name);
                write!(self, ":{}:{}", start.0, start.1);
                if start.0 != end.0 {
                    write!(self, " to {}:{}", end.0, end.1);
                } else if start != end {
                    write!(self, " to :{}", end.1);
                }
            }
            Loc::Name(name, child) => {
                self.write_string(name);
                if let Some(child) = child {
                    self.push("(");
                    self.write_loc(child);
                    self.push(")");
                }
            }
            Loc::CallSite(callee, caller) => {
                self.push("callsite(");
                self.write_loc(callee);
                self.push(" at ");
                self.write_loc(caller);
                self.push(")");
            }
            Loc::Fused(metadata, parts) => {
                self.push("fused");
                if let Some(metadata) = metadata {
                    self.push("<");
                    self.write_attr(metadata);
                    self.push(">");
                }
                self.push("[");
                self.write_list(parts, Self::write_loc);
                self.push("]");
            }
        }
    }
}
