fn main() -> Result<(), tosa_opt::Error> {
    tosa_opt::compile_models("models")
}
