//! The names that exporters give to a function's inputs and outputs.

use foldhash::HashSet;

use super::Op;
use crate::{Attr, Attrs, Name};

impl Op<'_> {
    /// A distinct name for each argument of a function: from `tosa.tensor_name`,
    /// `tf_saved_model.index_path` or `tf.entry_function`, or else such as `input_0`.
    pub fn input_names(self) -> Vec<String> {
        collect_names(self, "input", Name::ArgAttrs, self.function_type().inputs.len())
    }

    /// As [`Op::input_names`], for the results.
    pub fn output_names(self) -> Vec<String> {
        collect_names(self, "output", Name::ResAttrs, self.function_type().results.len())
    }
}

fn collect_names(function: Op<'_>, direction: &str, attrs: Name, count: usize) -> Vec<String> {
    let listed =
        find_entry_function_names(function, direction).filter(|names| names.len() == count);
    let lists = function.attr(attrs).and_then(Attr::as_array).unwrap_or_default();
    let mut used_names = HashSet::default();
    let name = |index: usize| {
        let tensor_name = lists.get(index).and_then(Attr::as_dict).and_then(find_tensor_name);
        let explicit = tensor_name.or_else(|| Some(listed.as_ref()?[index].to_owned()));
        let explicit = explicit.filter(|name| !name.is_empty());
        let mut name = explicit.unwrap_or_else(|| format!("{direction}_{index}"));
        while !used_names.insert(name.clone()) {
            name = format!("{name}_{index}");
        }
        name
    };
    (0..count).map(name).collect()
}

/// Returns the names in `tf.entry_function = {inputs = "a,b"}`.
fn find_entry_function_names<'m>(function: Op<'m>, direction: &str) -> Option<Vec<&'m str>> {
    let lists = function.attrs().get(Name::new("tf.entry_function"))?.as_dict()?;
    Some(lists.get(Name::new(&format!("{direction}s")))?.as_str()?.split(',').collect())
}

/// Returns `a` for `tosa.tensor_name = "a"`, or `a.0` for `tf_saved_model.index_path = ["a", 0]`. A
/// path of only integers is not a name.
fn find_tensor_name(attrs: &Attrs) -> Option<String> {
    if let Some(name) = attrs.get(Name::TensorName) {
        return name.as_str().map(str::to_owned);
    }
    let path = attrs.get(Name::new("tf_saved_model.index_path"))?.as_array()?;
    let part =
        |part: &Attr| part.as_str().map(str::to_owned).or_else(|| Some(part.as_int()?.to_string()));
    let parts: Vec<_> = path.iter().map(part).collect::<Option<_>>()?;
    path.iter().any(|part| part.as_str().is_some()).then(|| parts.join("."))
}
