//! The `tosa-opt` program.

fn main() -> std::process::ExitCode {
    tosa_opt::opt_main(tosa_opt::passes::PassRegistry::default())
}
