//! Models that a program loads at run time.

use std::fs;
use tosa_opt::Tensor;

/// Returns a model with a dynamic batch size that adds 1 MiB of weights: `first_weight`, then zeros.
fn format_model(first_weight: u8) -> String {
    let (zeros, ty) = ("00".repeat((1 << 20) - 1), "tensor<1x262144xi32>");
    format!(
        "func.func @main(%x: tensor<?x1xi32>) -> tensor<?x262144xi32> {{
           %w = \"tosa.const\"() <{{values = dense<\"0x{first_weight:02x}{zeros}\"> : {ty}}}> : () -> {ty}
           %y = tosa.add %x, %w : (tensor<?x1xi32>, {ty}) -> tensor<?x262144xi32>
           return %y : tensor<?x262144xi32>
         }}"
    )
}

#[test]
fn a_loaded_model_keeps_its_weights_when_its_file_is_rewritten() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, format_model(1)).unwrap();
    let model = tosa_opt::load(&file).unwrap();
    fs::write(&file, format_model(2)).unwrap();
    let outputs = model.session().unwrap().run(&[Tensor::new(&[1, 1], &[10]).unwrap()]).unwrap();
    assert_eq!(outputs[0].values::<i32>().unwrap()[..2], [11, 10]);
}
