//! The back end that emits a plan as Rust, compiles it with `rustc`, and loads it.

#[allow(dead_code, reason = "only the compiled library calls `open` and `run`")]
mod bridge;
mod error;
mod library;

use crate::model::emit_module_with_exports;
use crate::settings::{NamedPlan, Settings};
use crate::temporary::TemporaryDirectory;
use error::JitError;
use std::env::consts::DLL_EXTENSION;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::{env, fs, io};
use tosa_exec::plan::Plan;
use tosa_exec::{Backend, Compiled, Compiler, Error, ErrorKind, Target};
use tosa_runtime::simd::Level;

/// Runs each plan as emitted Rust. It needs `rustc` on `PATH`, or in the environment variable `RUSTC`.
pub fn rust_backend() -> Backend {
    Backend::Compiled(Arc::new(RustcCompiler))
}

#[derive(Debug)]
struct RustcCompiler;

impl Compiler for RustcCompiler {
    unsafe fn compile(
        &self,
        plan: &Arc<Plan>,
        level: Level,
        loop_limit: u64,
    ) -> Result<Box<dyn Compiled>, Error> {
        let load = || {
            let directory = TemporaryDirectory::create_in(&env::temp_dir())?;
            let library = build_library(
                &write_source(plan, level, loop_limit, directory.path())?,
                &directory,
            )?;
            library::LoadedPlan::open(&library, plan, level)
        };
        Ok(Box::new(load().map_err(|error| ErrorKind::Compiler(error.into()))?))
    }
}

/// Writes the file that `--emit-rust` would, plus the bridge and two entry points.
fn write_source(
    plan: &Arc<Plan>,
    level: Level,
    loop_limit: u64,
    directory: &Path,
) -> io::Result<PathBuf> {
    let settings = Settings {
        external_data_prefix: Some("model".into()),
        loop_limit,
        target: Target::detect_host(level),
        ..Settings::default()
    };
    let (bridge, entry_points) = (include_str!("bridge.rs"), include_str!("entry_points.rs.in"));
    let model = NamedPlan::from_plan(&plan.function, Arc::clone(plan));
    let file = emit_module_with_exports(
        &model,
        &settings,
        &["step::Context", "step::OVERREAD_BYTES", "standalone::run::RunContext"],
    );
    for weights_file in &file.external_data_files {
        weights_file.write_to(fs::File::create(directory.join(&weights_file.name))?)?;
    }
    let source = directory.join("model.rs");
    fs::write(
        &source,
        format!(
            "{}mod bridge {{\n{bridge}use super::tosa_kernels as tosa_runtime;\n}}\n{entry_points}",
            file.text
        ),
    )?;
    Ok(source)
}

fn build_library(source: &Path, directory: &TemporaryDirectory) -> Result<PathBuf, JitError> {
    let library = source.with_extension(DLL_EXTENSION);
    let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
    let mut command = Command::new(&rustc);
    command
        .args(["--edition=2024", "--crate-type=cdylib", "--cap-lints=allow"])
        .args(["-Copt-level=3", "-Cpanic=abort", "-Cstrip=debuginfo", "-o"])
        .args([&library, source]);
    let (status, messages) =
        directory.run_command(&mut command).map_err(|error| JitError::Start(rustc, error))?;
    if !status.success() {
        return Err(JitError::Compile(String::from_utf8_lossy(&messages).trim_end().to_owned()));
    }
    Ok(library)
}
