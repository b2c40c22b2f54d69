// TOSA has no sort op, so the model calls a user kernel, and then slices the middle element.
func.func private @sort(tensor<5xi32>) -> tensor<5xi32>

func.func @main(%values: tensor<5xi32>) -> tensor<1xi32> attributes {tf.entry_function = {inputs = "values", outputs = "median"}} {
  %start = tosa.const_shape {values = dense<2> : tensor<1xindex>} : () -> !tosa.shape<1>
  %size = tosa.const_shape {values = dense<1> : tensor<1xindex>} : () -> !tosa.shape<1>
  %sorted = call @sort(%values) : (tensor<5xi32>) -> tensor<5xi32>
  %median = tosa.slice %sorted, %start, %size : (tensor<5xi32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<1xi32>
  return %median : tensor<1xi32>
}
