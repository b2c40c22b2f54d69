!t = tensor<?x?xf32>

func.func @swish(%x: !t) -> !t {
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.sigmoid %x : (!t) -> !t
  %1 = tosa.mul %x, %0, %shift : (!t, !t, tensor<1xi8>) -> !t
  return %1 : !t
}

func.func @log_and_next(%x: tensor<?x4xf32>) -> (tensor<?x4xf32>, tensor<?x4xf32>) {
  %one = "tosa.const"() <{values = dense<1.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %0 = tosa.log %x : (tensor<?x4xf32>) -> tensor<?x4xf32>
  %1 = tosa.add %0, %one : (tensor<?x4xf32>, tensor<1x1xf32>) -> tensor<?x4xf32>
  return %0, %1 : tensor<?x4xf32>, tensor<?x4xf32>
}
