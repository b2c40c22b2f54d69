//! Parses the custom forms of `module` and `func.func`.

use tosa_dialect::{Attr, Attrs, Diagnostic, Name, NewOp, OpKind, Type};

use super::grammar::{Rule, next, next_pair_if};
use super::reader::Reader;
use super::region::Parameter;
use crate::result::Result;

/// Returns `arg_attrs` or `res_attrs` for `parameters`, or `None` if none has attributes.
fn collect_parameter_attrs(parameters: &[Parameter<'_>]) -> Option<Attr> {
    let has_attrs = parameters.iter().any(|parameter| !parameter.attrs.is_empty());
    has_attrs.then(|| {
        Attr::Array(parameters.iter().map(|parameter| parameter.attrs.clone().into()).collect())
    })
}

impl<'s> Reader<'_, 's> {
    pub(super) fn read_module(&mut self, op: &mut NewOp) -> Result<()> {
        if self.cursor.peek("@") {
            op.attrs = op.attrs.with(Name::SymName, Attr::string(&self.read_symbol()?));
        }
        op.attrs = Attrs::merge(self.read_attrs_after_keyword()?, op.attrs.clone());
        let mut region = self.read_region(OpKind::Module, &[])?;
        if region.is_empty() {
            region.push(self.module.create_block([]));
        }
        op.regions.push(region);
        Ok(())
    }

    pub(super) fn read_function(&mut self, op: &mut NewOp) -> Result<()> {
        let mut parts = self.cursor.parse_pairs(Rule::function_start)?;
        let visibility = next_pair_if(&mut parts, Rule::keyword).map(|word| word.as_str());
        if let Some(word) =
            visibility.filter(|word| !["public", "private", "nested"].contains(word))
        {
            return Err(self.cursor.error(word, "expected 'public', 'private', 'nested' or '@'"));
        }
        let name = self.convert_name(next(&mut parts).as_str())?;
        let arguments = next(&mut parts).into_inner().map(|pair| self.convert_parameter(pair));
        let (arguments, results) = (arguments.collect::<Result<Vec<_>>>()?, self.read_results()?);
        let types = |parameters: &[Parameter<'_>]| {
            parameters.iter().map(|parameter| parameter.ty).collect()
        };
        let inherent = [
            (Name::SymName, Some(Attr::string(&name))),
            (Name::SymVisibility, visibility.map(Attr::string)),
            (Name::FunctionType, Some(Type::function(types(&arguments), types(&results)).into())),
            (Name::ArgAttrs, collect_parameter_attrs(&arguments)),
            (Name::ResAttrs, collect_parameter_attrs(&results)),
        ];
        let inherent: Attrs =
            inherent.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
        op.attrs = Attrs::merge(self.read_attrs_after_keyword()?, inherent);

        if !self.cursor.peek("{") || self.cursor.peek("{-#") {
            op.regions.push(Default::default());
            return Ok(());
        }
        let start = self.cursor.position;
        let is_named = arguments.first().is_some_and(|first| first.text.starts_with('%'));
        let body = self.read_region(OpKind::Func, if is_named { &arguments } else { &[] })?;
        if body.is_empty() {
            return Err(Diagnostic::at(start, "the body of a function cannot be empty"));
        }
        op.regions.push(body);
        Ok(())
    }

    /// Reads `-> type` or `-> (type {attributes} loc(...), ...)`, if that is next.
    fn read_results(&mut self) -> Result<Vec<Parameter<'s>>> {
        let mut parameters = Vec::new();
        if !self.cursor.eat("->") {
            return Ok(parameters);
        }
        let is_list = self.cursor.eat("(");
        if is_list && self.cursor.eat(")") {
            return Ok(parameters);
        }
        loop {
            let (text, ty) = (self.cursor.rest(), self.read_type()?);
            if !is_list {
                return Ok(vec![Parameter { text, ty, attrs: Attrs::default() }]);
            }
            parameters.push(Parameter { text, ty, attrs: self.read_optional_attrs()? });
            let location = self.read_optional_location()?;
            self.pending_locations
                .extend(location.map(|location| (self.cursor.offset_of(text), location)));
            if !self.cursor.eat(",") {
                return self.cursor.expect(")").map(|()| parameters);
            }
        }
    }
}
