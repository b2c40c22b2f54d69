//! A file that is modified while in use gives its original content or an error.

use std::fs;
use std::io::{self, Read, Write};

use tosa_opt::{Options, Source, Tensor};
use tosa_parser::UnchangedFile;

use super::{WEIGHT_BYTES, assert_succeeds, create_model_directory, format_model, tosa_opt};

const MODIFIED: &str = "the file was modified after it was opened";

fn run_source(source: &Source) -> Result<Vec<i32>, Box<dyn std::error::Error>> {
    let model = tosa_opt::load_source(source, Options::default())?;
    let outputs = model.session()?.run(&[Tensor::new(&[1, 1], &[10])?])?;
    Ok(outputs[0].values::<i32>().unwrap().to_vec())
}

#[test]
fn modified_weights_are_an_error_in_both_formats() {
    let directory = create_model_directory();
    assert_succeeds(tosa_opt(directory.path(), &["--emit-tosa", "-o", "model.tosa"]));
    let mut expected = vec![11; WEIGHT_BYTES / 4];
    expected[0] = 10;
    for path in ["model.mlir", "model.tosa"].map(|name| directory.path().join(name)) {
        let (source, original) = (Source::open(&path).unwrap(), fs::read(&path).unwrap());
        let mut patched = original.clone();
        patched[original.len() / 2] ^= 1;
        for content in [&patched, &original[..original.len() / 2], &[]] {
            fs::write(&path, content).unwrap();
            let error = run_source(&source).unwrap_err().to_string();
            assert!(error.contains(MODIFIED), "{error}");
        }
        fs::write(&path, original).unwrap();
        assert!(run_source(&source).unwrap() == expected);
    }
}

#[test]
#[cfg(unix)]
fn a_model_that_is_replaced_by_a_rename_keeps_its_weights() {
    let directory = create_model_directory();
    let [path, other] = ["model.mlir", "other.mlir"].map(|name| directory.path().join(name));
    let source = Source::open(&path).unwrap();
    fs::write(&other, format_model(2)).unwrap();
    fs::rename(other, path).unwrap();
    assert_eq!(run_source(&source).unwrap()[WEIGHT_BYTES / 8], 11);
}

#[test]
fn printing_modified_weights_is_an_error() {
    let directory = create_model_directory();
    let path = directory.path().join("model.mlir");
    let module = tosa_parser::parse(&Source::open(&path).unwrap(), &Default::default()).unwrap();
    fs::write(path, format_model(2)).unwrap();
    let error = tosa_dialect::print::write(&module, &Default::default(), &mut io::sink());
    assert!(error.unwrap_err().to_string().contains(MODIFIED));
}

#[test]
#[cfg(unix)]
fn a_model_that_is_modified_while_tosa_run_waits_for_input_is_an_error() {
    use std::os::unix::ffi::OsStringExt;

    for content in [format_model(2), String::new()] {
        let directory = create_model_directory();
        let pipe_path = directory.path().join("pipe");
        let c_path = std::ffi::CString::new(pipe_path.clone().into_os_string().into_vec()).unwrap();
        // SAFETY: `c_path` is a C string that outlives the call.
        assert_eq!(unsafe { libc::mkfifo(c_path.as_ptr(), 0o600) }, 0);
        let mut command = super::tosa_run(directory.path(), &["--input=1x1xi32=@pipe"]);
        let child = command.stderr(std::process::Stdio::piped()).spawn().unwrap();
        let mut pipe = fs::File::options().write(true).open(pipe_path).unwrap();
        fs::write(directory.path().join("model.mlir"), content).unwrap();
        pipe.write_all(&[0; 4]).unwrap();
        drop(pipe);
        let output = child.wait_with_output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && errors.contains(MODIFIED), "{errors}");
    }
}

#[test]
fn a_file_that_is_rewritten_between_two_reads_is_an_error() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "aaaa").unwrap();
    file.as_file().set_modified(std::time::UNIX_EPOCH).unwrap();
    let mut reader = UnchangedFile::open(&file).unwrap();
    reader.read_exact(&mut [0; 2]).unwrap();
    fs::write(&file, "bbbb").unwrap();
    assert_eq!(reader.read_to_end(&mut Vec::new()).unwrap_err().to_string(), MODIFIED);
}

#[test]
fn long_hex_runs_outside_constants_read_as_from_memory() {
    let digits = "0123456789abcdef".repeat(WEIGHT_BYTES / 16);
    for attribute in [
        format!("\"0x{digits}\""),
        format!("dense<\"0x{digits}\"> : vector<{}xi8>", WEIGHT_BYTES / 2),
        format!("#other.data<\"0x{digits}\">"),
        format!("unit // {digits}\n"),
    ] {
        let text = format!("module attributes {{a.b = {attribute}}} {{}}");
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, &text).unwrap();
        let options = tosa_parser::Options { allow_unregistered: true, ..Default::default() };
        let print = |source| tosa_parser::parse(&source, &options).unwrap().to_string();
        assert!(Source::open(&file).unwrap().text() == text);
        assert!(print(Source::open(&file).unwrap()) == print(Source::new("memory", text)));
    }
}
