//! The declarative custom form of a neighbouring op, which the parser, the printer and the verifier
//! all interpret.

use super::rules::{CheckResult, ensure};
use crate::{Attr, Name, Op, Type};

/// The custom form of an op, after its name.
#[derive(Debug)]
pub struct OpFormat {
    /// The parts of the text, in order.
    pub directives: &'static [Directive],
    /// The type of each operand for which the text has none.
    pub operand_type: Implied,
    /// The type of the result, if the text has none.
    pub result_type: Implied,
    /// The name of the result, instead of a number.
    pub result_name: Option<&'static str>,
}

/// One part of a custom form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Directive {
    /// Punctuation or a keyword, with the spaces that are printed around it.
    Token(&'static str),
    /// The first operand.
    FirstOperand,
    /// The remaining operands.
    Operands,
    /// The dictionary of discardable attributes.
    AttrDict,
    /// `: type`, of the first operand.
    FirstOperandType,
    /// `: types`, of all operands, if there are any.
    OperandTypes,
    /// The types of all results.
    ResultTypes,
    /// `: type` of the result, or `: type, type` of a shaped condition and the result.
    SelectTypes,
    /// `: (types) -> types`.
    Signature,
    /// The value of an attribute.
    Attr(Name),
    /// `(value)` of an optional attribute.
    OptionalAttr(Name),
    /// `@name`, for a symbol reference or a `sym_name`.
    Symbol(Name),
    /// `public`, `private` or `nested`.
    Visibility,
    /// A keyword that is present if a unit attribute is.
    Keyword(Name, &'static str),
    /// One of the keywords, whose index is an attribute of the integer type.
    Enum(Name, Type, &'static [&'static str]),
    /// `keyword<flags>` for the attribute `#arith.keyword<flags>`, unless that is the default.
    Flags {
        /// The attribute's name.
        name: Name,
        /// `fastmath` or `overflow`.
        keyword: &'static str,
        /// Whether an op that omits the attribute stores `#arith.keyword<none>`.
        is_default_stored: bool,
    },
    /// `output_shape [%size, 2]`: the attribute `static_output_shape`, with one of the remaining
    /// operands for each [`Directive::DYNAMIC_SIZE`].
    OutputShape,
}

impl Directive {
    /// MLIR's encoding of a dynamic size.
    pub const DYNAMIC_SIZE: i64 = i64::MIN;

    /// Creates the attribute `#arith.keyword<flags>`.
    pub fn create_flags(keyword: &str, flags: &str) -> Attr {
        Attr::Opaque(format!("#arith.{keyword}<{flags}>").into())
    }

    /// Returns the `flags` of the attribute `#arith.keyword<flags>`.
    pub(crate) fn get_flags<'a>(attr: &'a Attr, keyword: &str) -> Option<&'a str> {
        let Attr::Opaque(text) = attr else { return None };
        text.strip_prefix("#arith.")?.strip_prefix(keyword)?.strip_prefix('<')?.strip_suffix('>')
    }
}

/// How a type follows from the last type in the text of an op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Implied {
    /// It is that type.
    Same,
    /// It is `index`.
    Index,
    /// It is the element type.
    Element,
    /// It has that shape, and `i1` elements.
    Bools,
}

impl Implied {
    /// Returns the type that follows from `written`.
    pub fn derive_type(self, written: Type) -> Type {
        match (self, written) {
            (Self::Same, _) => written,
            (Self::Index, _) => Type::Index,
            (Self::Element, _) => written.element(),
            (Self::Bools, Type::Opaque(text)) if text.starts_with("vector<") => {
                let is_size = |c: char| c.is_ascii_digit() || "x[] ".contains(c);
                let element = text["vector<".len()..].trim_start_matches(is_size);
                Type::opaque(&format!("{}i1>", &text[..text.len() - element.len()]))
            }
            (Self::Bools, _) => written.with_element(Type::I1),
        }
    }
}

impl OpFormat {
    /// Checks that the custom form represents `op`, which has the operands, results and attributes
    /// of its definition.
    pub(crate) fn check(&self, op: Op<'_>) -> CheckResult {
        let (mut written, mut typed_operand_count, mut has_result_types) = (None, 0, false);
        for &directive in self.directives {
            match directive {
                Directive::FirstOperandType => {
                    (written, typed_operand_count) = (Some(op.operand(0).ty()), 1);
                }
                Directive::OperandTypes => typed_operand_count = op.operand_count(),
                Directive::ResultTypes | Directive::SelectTypes => {
                    written = op.results().last().map(|result| result.ty());
                    typed_operand_count += usize::from(directive == Directive::SelectTypes);
                    has_result_types = true;
                }
                Directive::Signature => return Ok(()),
                _ => check_attr(op, directive)?,
            }
        }
        let Some(written) = written else { return Ok(()) };
        let expected = self.operand_type.derive_type(written);
        for (index, operand) in op.operands().enumerate().skip(typed_operand_count) {
            let actual = operand.ty();
            ensure!(op[index], actual == expected, "needs an operand of {expected}, not {actual}");
        }
        let expected = self.result_type.derive_type(written);
        for actual in op.results().filter(|_| !has_result_types).map(|result| result.ty()) {
            ensure!(op, actual == expected, "needs a result of {expected}, not {actual}");
        }
        Ok(())
    }
}

/// Checks the attribute that `directive` represents, if `op` has it.
fn check_attr(op: Op<'_>, directive: Directive) -> CheckResult {
    match directive {
        Directive::Enum(name, ty, keywords) => {
            let count = keywords.len();
            let is_case = |attr: &Attr| matches!(*attr, Attr::Int(case, actual) if actual == ty && (case as usize) < count);
            ensure!(
                op,
                op.attr(name).is_none_or(is_case),
                "'{name}' must be an {ty} below {count}"
            );
        }
        Directive::Flags { name, keyword, .. } => {
            let is_valid =
                op.attr(name).is_none_or(|attr| Directive::get_flags(attr, keyword).is_some());
            ensure!(op, is_valid, "'{name}' must be an #arith.{keyword}<...>");
        }
        Directive::OutputShape => {
            let sizes =
                op.attr(Name::StaticOutputShape).and_then(Attr::as_ints).unwrap_or_default();
            let expected = sizes.iter().filter(|&&size| size == Directive::DYNAMIC_SIZE).count();
            let actual = op.operand_count() - 1;
            ensure!(op, actual == expected, "has {actual} sizes for {expected} dynamic dimensions");
        }
        _ => {}
    }
    Ok(())
}
