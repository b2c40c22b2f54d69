//! Arm's tools store the scales of the block-scaled tensor `x.npy` in `x_scale.npy`.

use std::path::Path;

use tosa_exec::TensorInfo;
use tosa_runtime::types::ElementType;

/// Returns `flag_values`, and a file for the scales of each block-scaled tensor if they have one value in
/// order for each other tensor in `infos`. With `must_exist`, a missing file is left out.
pub fn add_scale_files(
    flag_values: &[String],
    infos: &[TensorInfo],
    must_exist: bool,
) -> Vec<String> {
    let (assigned, remaining) = infos.split_at(flag_values.len().min(infos.len()));
    let find_file = |scales: &TensorInfo| {
        let name =
            scales.name.strip_suffix("_scale").filter(|_| scales.element == ElementType::F8E8M0)?;
        let index = assigned.iter().position(|info| info.name == name)?;
        let path =
            format!("{}_scale.npy", flag_values[index].strip_prefix('@')?.strip_suffix(".npy")?);
        (!must_exist || Path::new(&path).exists()).then(|| format!("@{path}"))
    };
    let is_positional =
        flag_values.iter().all(|value| super::assign::split_name(value, infos).0.is_none());
    let files = remaining.iter().map_while(find_file).filter(|_| is_positional);
    flag_values.iter().cloned().chain(files).collect()
}
