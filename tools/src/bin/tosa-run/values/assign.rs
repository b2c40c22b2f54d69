//! Assigns flag values to a function's inputs or outputs, by name or in order.

use tosa_dialect::sort::sort;
use tosa_exec::TensorInfo;

use crate::error::ValueError;

/// Splits `NAME=REST` at the longest name in `infos`, and returns its index and `REST`.
pub fn split_name<'a>(text: &'a str, infos: &[TensorInfo]) -> (Option<usize>, &'a str) {
    let strip_name = |info: &TensorInfo| text.strip_prefix(info.name.as_str())?.strip_prefix('=');
    let named =
        infos.iter().enumerate().filter_map(|(index, info)| Some((Some(index), strip_name(info)?)));
    named.min_by_key(|(_, rest)| rest.len()).unwrap_or((None, text))
}

/// Returns the error for a `name` that is not in `infos`.
pub fn create_unknown_name_error(name: &str, infos: &[TensorInfo]) -> ValueError {
    let names: Vec<&str> = infos.iter().map(|info| info.name.as_str()).collect();
    format!("no tensor is named {name:?}; the names are {names:?}").into()
}

/// Returns the tensor index and the member index of each `.npz` member, for [`assign_values`].
///
/// `numpy.savez` calls its positional arrays `arr_0`, `arr_1` and so on. Such a sequence is ordered
/// by number and has no tensor indices, like positional flags. If it has gaps, `arr_N` is tensor N.
pub fn match_members(
    names: &[String],
    infos: &[TensorInfo],
) -> Result<Vec<(Option<usize>, usize)>, ValueError> {
    let (mut members, mut numbered) = (Vec::new(), Vec::new());
    for (member, name) in names.iter().enumerate() {
        let number = name.strip_prefix("arr_").and_then(|digits| digits.parse::<usize>().ok());
        match (infos.iter().position(|info| info.name == *name), number) {
            (Some(index), _) => members.push((Some(index), member)),
            (None, Some(number)) => numbered.push((number, member)),
            (None, None) => return Err(create_unknown_name_error(name, infos)),
        }
    }
    sort(&mut numbered);
    let is_sequence = numbered.iter().map(|&(number, _)| number).eq(0..numbered.len());
    for (number, member) in numbered {
        if !is_sequence && number >= infos.len() {
            Err(format!("arr_{number} is out of range for {} tensors", infos.len()))?;
        }
        members.push(((!is_sequence).then_some(number), member));
    }
    Ok(members)
}

/// Assigns each item that has an index to that tensor, and the others in order to the remaining
/// tensors. Excess items are appended, so the result can be longer than `infos`.
pub fn assign_values<T>(
    items: Vec<(Option<usize>, T)>,
    infos: &[TensorInfo],
) -> Result<Vec<Option<T>>, ValueError> {
    let mut assigned: Vec<Option<T>> = infos.iter().map(|_| None).collect();
    let mut unnamed = Vec::new();
    for (index, item) in items {
        match index {
            None => unnamed.push(item),
            Some(index) if assigned[index].is_none() => assigned[index] = Some(item),
            Some(index) => Err(format!("{:?} is set twice", infos[index].name))?,
        }
    }
    let mut unnamed = unnamed.into_iter();
    assigned.iter_mut().filter(|entry| entry.is_none()).for_each(|entry| *entry = unnamed.next());
    assigned.extend(unnamed.map(Some));
    Ok(assigned)
}
