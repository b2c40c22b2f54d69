//! Parses attributes.

use std::sync::Arc;

use smallvec::SmallVec;
use tosa_dialect::suggest::did_you_mean;
use tosa_dialect::{Attr, Attrs, Extension, Level, Name, Profile, SpecVersion, TargetEnv, Type};

use super::grammar::{Pair, Pairs, Rule, first_child, next};
use super::reader::Reader;
use super::scalar_type;
use crate::result::Result;

/// Dictionary entries, each with the source text of its name, for diagnostics.
pub(super) type Entries<'s> = SmallVec<[(&'s str, Name, Attr); 4]>;

/// Returns each case of TOSA's enumerations as (enumeration name, keyword, value).
fn list_enum_cases() -> impl Iterator<Item = (&'static str, &'static str, Attr)> {
    Attr::enum_cases().filter_map(|case| case.as_enum_case().map(|(name, word)| (name, word, case)))
}

/// Returns the enumeration name and the value of the case `keyword`.
fn find_enum_case(keyword: &str) -> Option<(&'static str, Attr)> {
    list_enum_cases().find(|case| case.1 == keyword).map(|(name, _, value)| (name, value))
}

/// Returns true unless `text`, which follows `#tosa.`, is an attribute that is kept as opaque text.
fn is_unknown_tosa_attribute(text: &str) -> bool {
    let name = text.split('<').next().unwrap_or(text);
    !name.ends_with("_quant") && !["ext", "level", "prof", "specification_version"].contains(&name)
}

impl<'s> Reader<'_, 's> {
    /// Reads an optional `{name = value, ...}`. Ops with identical attribute text share one list.
    #[inline]
    pub(super) fn read_optional_attrs(&mut self) -> Result<Attrs> {
        if !self.cursor.peek("{") {
            return Ok(Attrs::default());
        }
        let (start, cache_key) = (self.cursor.position, self.cursor.peek_cache_key(b'}'));
        if let Some((cache_key, attrs)) =
            cache_key.and_then(|cache_key| self.attrs_cache.get_key_value(cache_key))
        {
            self.cursor.position += cache_key.len();
            return Ok(attrs.clone());
        }
        let attrs = self.read_attrs()?;
        if let Some(cache_key) =
            cache_key.filter(|cache_key| start + cache_key.len() == self.cursor.position)
        {
            self.attrs_cache.insert(cache_key, attrs.clone());
        }
        Ok(attrs)
    }

    /// Reads `attributes {...}` if that is next.
    pub(super) fn read_attrs_after_keyword(&mut self) -> Result<Attrs> {
        if self.cursor.eat_word("attributes") { self.read_attrs() } else { Ok(Attrs::default()) }
    }

    fn read_attrs(&mut self) -> Result<Attrs> {
        self.cursor.expect("{")?;
        let mut entries = Entries::new();
        while !self.cursor.eat("}") {
            if !entries.is_empty() && !self.cursor.eat(",") {
                return Err(self.cursor.expected_error("',' or '}'"));
            }
            entries.push(self.read_entry()?);
        }
        self.build_dictionary(entries)
    }

    fn read_entry(&mut self) -> Result<(&'s str, Name, Attr)> {
        // Fast path: most uncached dictionaries hold the elements of a constant.
        const CONSTANT: &str = "values = dense<";
        let text = self.cursor.rest();
        if self.cursor.eat(CONSTANT) {
            let start = &text[CONSTANT.len() - "dense<".len()..CONSTANT.len()];
            return Ok((text, Name::Values, self.read_dense(start)?));
        }
        let parts = self.cursor.parse_pairs(Rule::entry_start)?;
        if parts.len() == 1 && self.cursor.eat("=") {
            // The optional value did not match. Parsing it on its own produces the precise error.
            self.read_attribute()?;
        }
        self.convert_entry(parts)
    }

    pub(super) fn read_attribute(&mut self) -> Result<Attr> {
        let pair = self.cursor.parse_pair(Rule::attribute_start)?;
        self.convert_attribute(pair)
    }

    fn convert_entry(&mut self, mut parts: Pairs<'s>) -> Result<(&'s str, Name, Attr)> {
        let key = next(&mut parts);
        let (text, name) = (key.as_str(), self.convert_name(key.as_str())?);
        if name.is_empty() {
            return Err(self.cursor.error(text, "an attribute needs a name"));
        }
        let value = parts.next().map_or(Ok(Attr::Unit), |value| self.convert_attribute(value))?;
        Ok((text, Name::new(&name), value))
    }

    pub(super) fn build_dictionary(&self, mut entries: Entries<'s>) -> Result<Attrs> {
        // Equal names are ordered by their positions, so that the error points at the second.
        entries.sort_unstable_by_key(|(text, name, _)| (name.as_str(), text.as_ptr()));
        if let Some([_, (text, name, _)]) = entries.windows(2).find(|pair| pair[0].1 == pair[1].1) {
            return Err(self.cursor.error(text, format!("the attribute '{name}' is given twice")));
        }
        Ok(entries.into_iter().map(|(_, name, value)| (name, value)).collect())
    }

    /// Converts a [`Rule::dictionary`].
    pub(super) fn convert_dictionary(&mut self, pair: Pair<'s>) -> Result<Attrs> {
        let entries = pair.into_inner().map(|entry| self.convert_entry(entry.into_inner()));
        let entries = entries.collect::<Result<_>>()?;
        self.build_dictionary(entries)
    }

    /// Converts a [`Rule::attribute`], or reads the constant after a [`Rule::dense_start`].
    pub(super) fn convert_attribute(&mut self, pair: Pair<'s>) -> Result<Attr> {
        let text = pair.as_str();
        self.with_nesting(text, |reader| match pair.as_rule() {
            Rule::dense_start => reader.read_dense(text),
            _ => reader.convert_attribute_body(first_child(pair)),
        })
    }

    fn convert_attribute_body(&mut self, pair: Pair<'s>) -> Result<Attr> {
        let text = pair.as_str();
        let mut parts = pair.clone().into_inner();
        Ok(match pair.as_rule() {
            Rule::typed_number => self.convert_number(parts)?,
            Rule::keyword => self.convert_keyword(text)?,
            Rule::dense_array => self.convert_dense_array(text, parts)?,
            Rule::dense_resource => self.convert_dense_resource(parts)?,
            Rule::dense => {
                let start = next(&mut parts).as_str();
                let elements = self.cursor.offset_of(start) + start.len();
                let resume = std::mem::replace(&mut self.cursor.position, elements);
                let dense = self.read_dense(start)?;
                self.cursor.position = resume;
                dense
            }
            Rule::typed_string if parts.len() == 1 => {
                Attr::String(self.convert_string(text)?.into())
            }
            Rule::array => {
                Attr::Array(parts.map(|item| self.convert_attribute(item)).collect::<Result<_>>()?)
            }
            Rule::dictionary => self.convert_dictionary(pair)?.into(),
            Rule::symbol_path if parts.len() == 1 => Attr::Symbol(self.convert_name(text)?.into()),
            Rule::symbol_path => Attr::Opaque(text.into()),
            Rule::enum_attribute => {
                let (name, key) = (next(&mut parts).as_str(), next(&mut parts));
                let case = |word: &str| find_enum_case(word).filter(|case| case.0 == name);
                self.convert_enum_case(key, name, case)?.1
            }
            Rule::target_env => self.convert_target_env(parts)?,
            Rule::location => Attr::Loc(self.convert_location_body(next(&mut parts))?),
            Rule::alias => self.resolve_alias(text)?,
            Rule::ty => self.convert_type(pair)?.into(),
            _ if text.starts_with("#tosa.target_env<") => {
                return Err(self.cursor.explain_mismatch(text, Rule::target_env));
            }
            _ if text.strip_prefix("#tosa.").is_some_and(is_unknown_tosa_attribute) => {
                return Err(self
                    .cursor
                    .error(text, format!("unknown or malformed attribute {text}")));
            }
            _ => self.convert_opaque(next(&mut parts).as_str(), parts.next())?,
        })
    }

    /// Returns an opaque attribute with the source text `text` and the optional type `ty`.
    fn convert_opaque(&mut self, text: &str, ty: Option<Pair<'s>>) -> Result<Attr> {
        Ok(Attr::Opaque(match ty {
            Some(ty) => format!("{text} : {}", self.convert_type(ty)?).into(),
            None => text.into(),
        }))
    }

    fn convert_number(&mut self, mut parts: Pairs<'s>) -> Result<Attr> {
        let token = next(&mut parts).as_str();
        let ty = match parts.peek() {
            Some(ty) => self.convert_type(ty)?,
            None if token.contains('.') => Type::F64,
            None => Type::I64,
        };
        match ty {
            Type::Float(float) => Ok(Attr::Float(self.convert_number_bits(token, ty)?, float)),
            Type::Int(_) | Type::Opaque(_) if ty.element_size().is_none() => {
                self.convert_opaque(token, parts.next())
            }
            _ => Ok(Attr::int(self.convert_number_bits(token, ty)? as i64, ty)),
        }
    }

    pub(super) fn convert_keyword(&self, word: &str) -> Result<Attr> {
        let value = match word {
            "true" | "false" => Some(Attr::Bool(word == "true")),
            "unit" => Some(Attr::Unit),
            "loc" => return Err(self.cursor.explain_mismatch(word, Rule::location)),
            _ => scalar_type::parse_scalar_type(word)
                .map(Attr::Type)
                .or_else(|| Some(find_enum_case(word)?.1)),
        };
        value.ok_or_else(|| {
            let hint =
                did_you_mean(word, list_enum_cases().map(|case| case.1).chain(["true", "false"]));
            self.cursor.error(word, format!("unknown type or value '{word}'{hint}"))
        })
    }

    fn convert_dense_array(&mut self, text: &str, mut parts: Pairs<'s>) -> Result<Attr> {
        let word = next(&mut parts).as_str();
        let element = self.convert_scalar_type(word)?;
        let bits = parts.map(|item| self.convert_number_bits(item.as_str(), element));
        match element {
            Type::Float(float) => Ok(Attr::Floats(bits.collect::<Result<_>>()?, float)),
            Type::Int(int) if element != Type::int(int.width) => Ok(Attr::Opaque(text.into())),
            Type::Int(int) if matches!(int.width, 1 | 8 | 16 | 32 | 64) => {
                let values = bits.map(|bits| Ok(int.wrap(bits?)));
                Ok(Attr::Ints(values.collect::<Result<_>>()?, int.width))
            }
            _ => Err(self.cursor.error(word, format!("an array cannot hold {element}"))),
        }
    }

    /// Looks up `key` with `find`. `description` names the enumeration in the error message.
    fn convert_enum_case<T>(
        &self,
        key: Pair<'s>,
        description: &str,
        find: impl Fn(&str) -> Option<T>,
    ) -> Result<T> {
        let (text, name) = (key.as_str(), self.convert_name(key.as_str())?);
        find(&name)
            .ok_or_else(|| self.cursor.error(text, format!("unknown {description} '{name}'")))
    }

    fn convert_target_env(&self, mut parts: Pairs<'s>) -> Result<Attr> {
        let version =
            self.convert_enum_case(next(&mut parts), "version", SpecVersion::from_keyword)?;
        let level = self.convert_enum_case(next(&mut parts), "level", Level::from_keyword)?;
        let [profiles, extensions] = [(); 2].map(|()| next(&mut parts).into_inner());
        let profiles =
            profiles.map(|key| self.convert_enum_case(key, "profile", Profile::from_keyword));
        let extensions =
            extensions.map(|key| self.convert_enum_case(key, "extension", Extension::from_keyword));
        Ok(Attr::TargetEnv(Arc::new(TargetEnv {
            version,
            level,
            profiles: profiles.collect::<Result<_>>()?,
            extensions: extensions.collect::<Result<_>>()?,
        })))
    }
}
