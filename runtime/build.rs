//! Lists the crate's source files for `source::FILES`.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src");
    let mut files = Vec::new();
    collect_files("", &mut files)?;
    files.sort();
    let root = r#"env!("CARGO_MANIFEST_DIR"), "/src/""#;
    let entry = |file| format!("({file:?}, include_str!(concat!({root}, {file:?}))),\n");
    let entries: String = files.iter().map(entry).collect();
    let output_directory = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    fs::write(output_directory.join("files.rs"), format!("&[\n{entries}]\n"))
}

fn collect_files(directory: &str, files: &mut Vec<String>) -> io::Result<()> {
    for entry in Path::new("src").join(directory).read_dir()? {
        let entry = entry?;
        let path = format!("{directory}{}", entry.file_name().to_string_lossy());
        if entry.file_type()?.is_dir() {
            collect_files(&format!("{path}/"), files)?;
        } else if path.ends_with(".rs") {
            files.push(path);
        }
    }
    Ok(())
}
