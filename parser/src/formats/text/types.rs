//! Parses types.

use tosa_dialect::limits::MAX_RANK;
use tosa_dialect::{DYNAMIC, Dims, TensorType, Type};

use super::block_scaled::BLOCK_SCALED_PREFIX;
use super::grammar::{Pair, Pairs, Rule, first_child, next, next_pair_if};
use super::reader::Reader;
use super::scalar_type::parse_scalar_type;
use crate::formats::type_rules::{QuantParts, check_rank, create_tensor_type};
use crate::result::Result;

/// Splits `tensor<2x?xf32>` into `2x?x` and `f32>`, if the element type is a single keyword.
fn split_sizes(text: &str) -> Option<(&str, &str)> {
    let body = text.strip_prefix("tensor<")?;
    let is_size =
        |size: &[u8]| size == b"?" || !size.is_empty() && size.iter().all(u8::is_ascii_digit);
    let sizes = body.as_bytes().split(|&byte| byte == b'x').take_while(|size| is_size(size));
    let (sizes, rest) = body.split_at_checked(sizes.map(|size| size.len() + 1).sum())?;
    let word = rest.strip_suffix('>')?;
    word.bytes().all(|byte| byte.is_ascii_alphanumeric()).then_some((sizes, rest))
}

impl<'s> Reader<'_, 's> {
    /// Reads the next type. A module has few distinct types, so they are cached by source text.
    #[inline]
    pub(super) fn read_type(&mut self) -> Result<Type> {
        let cache_key = self.cursor.peek_type_key();
        if let Some((cache_key, &ty)) =
            cache_key.and_then(|cache_key| self.type_cache.get_key_value(cache_key))
        {
            self.cursor.position += cache_key.len();
            return Ok(ty);
        }
        self.read_uncached_type(cache_key.unwrap_or_default())
    }

    /// Most uncached types differ from a cached one only in their dimensions.
    fn read_uncached_type(&mut self, cache_key: &'s str) -> Result<Type> {
        let parts = split_sizes(cache_key);
        if let Some((sizes, rest)) = parts
            && let Some(&element) = self.element_type_cache.get(rest)
        {
            let ty =
                TensorType { shape: Some(self.convert_shape(sizes)?), element, encoding: None }
                    .into();
            self.type_cache.insert(cache_key.into(), ty);
            self.cursor.position += cache_key.len();
            return Ok(ty);
        }
        let pair = self.cursor.parse_pair(Rule::ty)?;
        let ty = self.convert_type(pair)?;
        self.element_type_cache.extend(parts.map(|(_, rest)| (rest, ty.element())));
        Ok(ty)
    }

    /// Reads one or more types with commas between them.
    #[inline]
    pub(super) fn read_types(&mut self, mut add: impl FnMut(Type)) -> Result<()> {
        loop {
            add(self.read_type()?);
            if !self.cursor.eat(",") {
                return Ok(());
            }
        }
    }

    /// Reads `(types)`.
    #[inline]
    pub(super) fn read_type_list(&mut self, add: impl FnMut(Type)) -> Result<()> {
        self.cursor.expect("(")?;
        if !self.cursor.peek(")") {
            self.read_types(add)?;
        }
        self.cursor.expect(")")
    }

    /// Reads `-> type` or `-> (types)`.
    #[inline]
    pub(super) fn read_arrow(&mut self, add: impl FnMut(Type)) -> Result<()> {
        self.cursor.expect("->")?;
        if self.cursor.peek("(") { self.read_type_list(add) } else { self.read_type().map(add) }
    }

    /// Converts a [`Rule::ty`].
    pub(super) fn convert_type(&mut self, pair: Pair<'s>) -> Result<Type> {
        let text = pair.as_str();
        if !text.ends_with('>') {
            return self.with_nesting(text, |reader| reader.convert_type_body(first_child(pair)));
        }
        if let Some(&ty) = self.type_cache.get(text) {
            return Ok(ty);
        }
        let ty = self.with_nesting(text, |reader| reader.convert_type_body(first_child(pair)))?;
        self.type_cache.insert(text.into(), ty);
        Ok(ty)
    }

    fn convert_type_body(&mut self, pair: Pair<'s>) -> Result<Type> {
        let (text, rule) = (pair.as_str(), pair.as_rule());
        let mut parts = pair.into_inner();
        match rule {
            Rule::tensor_type => self.convert_tensor_type(parts),
            Rule::scalar_type => self.convert_scalar_type(text),
            Rule::shape_type => self.convert_integer(next(&mut parts).as_str()).map(Type::Shape),
            Rule::quant_type => self.convert_quant_type(text, parts),
            Rule::function_type => {
                let inputs = self.convert_type_list(next(&mut parts))?;
                Ok(Type::function(inputs, self.convert_type_list(next(&mut parts))?))
            }
            Rule::alias_type => self
                .resolve_alias(text)
                .map(|attr| attr.as_type().expect("a '!' alias names a type")),
            _ if text == "!tosa.mxint8" => Ok(Type::MxInt8),
            _ if text.starts_with(BLOCK_SCALED_PREFIX) => self.convert_block_scaled_type(text),
            _ if text.starts_with("!tosa.shape") => {
                Err(self.cursor.explain_mismatch(text, Rule::shape_type))
            }
            _ if text.starts_with("!tosa.") => {
                Err(self.cursor.error(text, format!("unknown type '{text}'")))
            }
            // Block-wise quantized types are valid, but are kept as opaque types.
            _ if text.starts_with("!quant.uniform<") && !text.contains(":{") => {
                Err(self.cursor.explain_mismatch(text, Rule::quant_type))
            }
            _ => Ok(Type::opaque(text)),
        }
    }

    pub(super) fn convert_scalar_type(&self, word: &str) -> Result<Type> {
        parse_scalar_type(word).ok_or_else(|| match word {
            // A malformed type or attribute matches as a bare keyword. Its own rule gives the
            // precise error.
            "tensor" => self.cursor.explain_mismatch(word, Rule::tensor_type),
            "memref" | "vector" | "tuple" | "complex" => {
                self.cursor.explain_mismatch(word, Rule::builtin_type)
            }
            "array" => self.cursor.explain_mismatch(word, Rule::dense_array),
            "dense" if self.cursor.text[self.cursor.offset_of(word)..].starts_with("dense_r") => {
                self.cursor.explain_mismatch(word, Rule::dense_resource)
            }
            "dense" => self.cursor.explain_mismatch(word, Rule::dense),
            _ => self.cursor.error(word, format!("unknown type '{word}'")),
        })
    }

    fn convert_type_list(&mut self, pair: Pair<'s>) -> Result<Vec<Type>> {
        match pair.as_rule() {
            Rule::type_list => pair.into_inner().map(|item| self.convert_type(item)).collect(),
            _ => Ok(vec![self.convert_type(pair)?]),
        }
    }

    fn convert_tensor_type(&mut self, mut parts: Pairs<'s>) -> Result<Type> {
        let dimensions = next(&mut parts).as_str();
        let shape =
            if dimensions.starts_with('*') { None } else { Some(self.convert_shape(dimensions)?) };
        let element_text = parts.peek().map_or(dimensions, |pair| pair.as_str());
        let element = self.convert_type(next(&mut parts))?;
        let encoding = parts.next().map(|pair| self.convert_attribute(pair)).transpose()?;
        if shape.is_none() && encoding.is_some() {
            return Err(self
                .cursor
                .error(dimensions, "an unranked tensor cannot have an encoding"));
        }
        create_tensor_type(shape, element, encoding)
            .map_err(|error| self.cursor.error(element_text, error))
    }

    fn convert_shape(&self, dimensions: &str) -> Result<Dims> {
        let sizes = dimensions.split('x').map(str::trim_ascii).filter(|size| !size.is_empty());
        let sizes =
            sizes.map(|size| if size == "?" { Ok(DYNAMIC) } else { self.convert_integer(size) });
        let shape: Dims = sizes.take(MAX_RANK + 1).collect::<Result<_>>()?;
        check_rank(shape.len()).map_err(|error| self.cursor.error(dimensions, error))?;
        Ok(shape)
    }

    fn convert_quant_type(&mut self, text: &str, mut parts: Pairs<'s>) -> Result<Type> {
        let word = next(&mut parts).as_str();
        let storage = match word.strip_prefix('u').and_then(|width| width.parse().ok()) {
            Some(width) => Type::unsigned(width),
            None => self.convert_scalar_type(word)?,
        };
        let mut range = None;
        if let Some(mut bounds) = next_pair_if(&mut parts, Rule::quant_range).map(Pair::into_inner)
        {
            let mut bound = || self.convert_integer::<i64>(next(&mut bounds).as_str());
            range = Some((bound()?, bound()?));
        }
        let mut quant =
            QuantParts::new(storage, self.convert_scalar_type(next(&mut parts).as_str())?);
        let axis =
            next_pair_if(&mut parts, Rule::number).map(|axis| self.convert_integer(axis.as_str()));
        (quant.range, quant.axis) = (range, axis.transpose()?);
        for mut numbers in parts.map(Pair::into_inner) {
            quant
                .scale_bits
                .push(self.convert_number_bits(next(&mut numbers).as_str(), Type::F64)?);
            quant
                .zero_points
                .push(numbers.next().map_or(Ok(0), |zero| self.convert_integer(zero.as_str()))?);
        }
        quant.build().map_err(|error| self.cursor.error(text, error))
    }
}
