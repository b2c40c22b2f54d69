//! Reads the values of `--input` and `--expected_output`.

use std::io::{BufReader, Read};
use std::rc::Rc;

use tosa_exec::{Tensor, TensorInfo, TensorSpec};
use tosa_parser::UnchangedFile;
use tosa_runtime::types::MAX_RANK;

use super::assign::{assign_values, create_unknown_name_error, match_members, split_name};
use super::raw::read_elements;
use super::scale_files::add_scale_files;
use super::{has_extension, literal, npy, npz};
use crate::error::ValueError;

/// The maximum number of characters of a flag's value that an error message quotes.
const MAX_QUOTED_LENGTH: usize = 120;

/// The command-line value of one tensor.
pub enum TensorArgument {
    Tensor(Tensor),
    /// Only a type: the value has no elements, or they were not read because the type is wrong.
    Spec(TensorSpec),
    /// `(ignored)`.
    Ignored,
}

/// A value that is not read until it is assigned to a tensor.
enum PendingValue<'a> {
    Text(&'a str),
    /// An archive, which is opened once for all its members, and a member index.
    Member(Rc<npz::Archive>, usize),
}

/// Reads all occurrences of one flag.
pub struct ArgumentReader<'a> {
    pub flag: &'a str,
    pub flag_values: &'a [String],
    /// The inputs or the outputs that the values are for.
    pub infos: &'a [TensorInfo],
    /// The maximum size of one tensor in bytes.
    pub memory_limit: usize,
}

impl ArgumentReader<'_> {
    /// Returns the value of each tensor in `infos`, followed by any excess values.
    pub fn read_all(&self) -> Result<Vec<Option<TensorArgument>>, ValueError> {
        let mut items = Vec::new();
        let flag_values = add_scale_files(self.flag_values, self.infos, true);
        for text in &flag_values {
            let values = self.expand_value(text).map_err(|error| self.add_context(text, &error))?;
            items.extend(values.into_iter().map(|(index, pending)| (index, (text, pending))));
        }
        let read_argument = |(index, entry): (usize, Option<(&String, PendingValue)>)| {
            let Some((text, pending)) = entry else { return Ok(None) };
            // An excess value is not read: the caller reports the wrong count.
            let argument = self
                .infos
                .get(index)
                .map_or(Ok(TensorArgument::Ignored), |info| self.read_value(pending, info));
            argument.map(Some).map_err(|error| self.add_context(text, &error))
        };
        assign_values(items, self.infos)?.into_iter().enumerate().map(read_argument).collect()
    }

    fn add_context(&self, text: &str, error: &ValueError) -> ValueError {
        let ellipsis = text.chars().nth(MAX_QUOTED_LENGTH).map_or("", |_| "...");
        format!("cannot read {}={text:.MAX_QUOTED_LENGTH$}{ellipsis}: {error}", self.flag).into()
    }

    /// Returns the values in one occurrence of the flag, each with its tensor index if it is named.
    fn expand_value<'a>(
        &self,
        text: &'a str,
    ) -> Result<Vec<(Option<usize>, PendingValue<'a>)>, ValueError> {
        let (index, value) = match split_name(text, self.infos) {
            // A tensor may be named `f32`.
            (_, rest) if looks_like_value(text) && !looks_like_value(rest) => (None, text),
            split => split,
        };
        if let Some((name, rest)) = value.split_once('=')
            && !looks_like_value(value)
            && looks_like_value(rest)
        {
            return Err(create_unknown_name_error(name, self.infos));
        }
        let Some(path) = value.strip_prefix('@').filter(|path| has_extension(path, "npz")) else {
            return Ok(vec![(index, PendingValue::Text(value))]);
        };
        let archive = npz::Archive::new(open_file(path)?)?;
        let members = match index {
            Some(_) => (0..archive.names.len()).map(|member| (index, member)).collect(),
            None => match_members(&archive.names, self.infos)?,
        };
        let archive = Rc::new(archive);
        let to_pending = |(index, member)| (index, PendingValue::Member(archive.clone(), member));
        Ok(members.into_iter().map(to_pending).collect())
    }

    fn read_value(
        &self,
        pending: PendingValue<'_>,
        info: &TensorInfo,
    ) -> Result<TensorArgument, ValueError> {
        let value = match pending {
            PendingValue::Text("(ignored)") => return Ok(TensorArgument::Ignored),
            PendingValue::Text(value) => value,
            PendingValue::Member(archive, member) => {
                return self.read_npy(&mut archive.open_member(member)?, info);
            }
        };
        if let Some(path) = value.strip_prefix('@') {
            return self.read_npy(&mut open_file(path)?, info);
        }
        if !looks_like_value(value)
            && ["npy", "npz"].iter().any(|extension| has_extension(value, extension))
        {
            Err(format!("a file name needs the prefix @: @{value}"))?;
        }
        let (spec, elements) = value.split_once('=').unwrap_or((value, ""));
        let spec = literal::parse_spec(spec)?;
        if !self.check_spec(&spec, info)? || elements.is_empty() {
            return Ok(TensorArgument::Spec(spec));
        }
        let tensor = match elements.strip_prefix('@') {
            Some(path) if has_extension(path, "npy") => {
                Err("an .npy file has its own type: omit the TYPE= prefix")?
            }
            Some(path) => read_elements(&mut open_file(path)?, spec, false)?,
            None => literal::parse_elements(spec, elements)?,
        };
        Ok(TensorArgument::Tensor(tensor))
    }

    /// Reads an `.npy` file for `info`.
    pub fn read_npy(
        &self,
        reader: &mut dyn Read,
        info: &TensorInfo,
    ) -> Result<TensorArgument, ValueError> {
        let header = npy::Header::read(reader, info.element)?;
        if self.check_spec(&header.spec, info)? {
            header.read_array(reader).map(TensorArgument::Tensor)
        } else {
            Ok(TensorArgument::Spec(header.spec))
        }
    }

    /// Returns whether `info` accepts `spec`. Fails if `spec` exceeds the rank or the memory limit.
    fn check_spec(&self, spec: &TensorSpec, info: &TensorInfo) -> Result<bool, ValueError> {
        if spec.shape.len() > MAX_RANK {
            Err(format!("the rank {} exceeds the limit of {MAX_RANK}", spec.shape.len()))?;
        }
        let is_accepted = info.accepts(spec);
        if is_accepted && spec.get_extent() > self.memory_limit {
            Err(format!("{spec} exceeds the memory limit of {} MiB", self.memory_limit >> 20))?;
        }
        Ok(is_accepted)
    }
}

fn looks_like_value(text: &str) -> bool {
    let head = text.split_once('=').map_or(text, |(head, _)| head);
    text.starts_with('@') || literal::parse_spec(head).is_ok()
}

fn open_file(path: &str) -> Result<BufReader<UnchangedFile>, ValueError> {
    Ok(BufReader::new(UnchangedFile::open(path)?))
}
