//! Fourier transforms.

use crate::check::{check_results, create_plan, get_seeds};
use crate::graph::{Data, Graph};
use tosa_opt::ElementType::F32;

#[test]
fn transforms_of_any_size_and_layout() {
    for seed in get_seeds(24) {
        let mut graph = Graph::new(seed);
        let shape =
            [graph.choose(&[8, 19]), graph.choose(&[1, 2, 8]), graph.choose(&[1, 2, 4, 64])];
        let parts = [(); 2].map(|()| {
            let axes = graph.choose(&[[0, 1, 2], [0, 2, 1], [2, 1, 0]]);
            let mut bits =
                graph.sample_bits(F32, shape.iter().product(), Data::Multiples(-99, 99, 0.1));
            if seed % 4 == 0 {
                graph.insert_floats(&mut bits, &[f64::INFINITY]);
            }
            let x = graph.add_input_bits(F32, &axes.map(|axis| shape[axis]), &bits);
            graph.transpose(&x, &axes)
        });
        let [real, imaginary] = if seed % 3 == 0 {
            graph.add_op_with_results(
                "rfft2d",
                &[&parts[0]],
                "",
                F32,
                &[shape[0], shape[1], shape[2] / 2 + 1],
            )
        } else {
            let attributes = format!("inverse = {}", seed % 3 == 1);
            graph.add_op_with_results("fft2d", &parts.each_ref(), &attributes, F32, &shape)
        };
        let steps = check_results(&graph, &[&real, &imaginary], 1e-6);
        let plan = create_plan(&graph, &[&real, &imaginary]);
        let fft_count = plan.all_steps().filter(|step| step.info.kernel == "fft").count();
        assert_eq!(fft_count, shape[1..].iter().filter(|&&size| size > 1).count(), "{steps:?}");
    }
}
