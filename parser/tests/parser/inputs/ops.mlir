// Every custom form, with the names that values get in it.
module @model attributes {vendor.version = 3 : i32} {
  tosa.variable @state = dense<1.0> : tensor<2xf32>
  tosa.variable @empty {vendor.note} : tensor<2x?xi8>
  func.func private @declared(tensor<2xf32> {vendor.name = "x"}) -> (tensor<2xf32> {vendor.id = 7})
  func.func @"two words"(%x: tensor<2xf32> loc("x"), %c: tensor<i1>, %image: tensor<1x2x2xf32>) -> (tensor<?xf32>, tensor<2xf32>) attributes {no_inline} {
    %old = tosa.variable_read @state : tensor<2xf32>
    %max = "tosa.maximum"(%x, %old) <{nan_mode = #tosa.nan_mode<IGNORE>}> {vendor.kept} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32> loc(#later)
    tosa.variable_write @state, %max : tensor<2xf32>
    %one = arith.constant dense<1.0> : tensor<2xf32>
    %two = arith.constant 2 : i32
    %shape = tosa.const_shape {values = dense<[1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %spectrum:2 = tosa.rfft2d %image {local_bound = false} : (tensor<1x2x2xf32>) -> (tensor<1x2x2xf32>, tensor<1x2x2xf32>)
    %branch = tosa.cond_if %c (%y = %max) : tensor<i1> (tensor<2xf32>) -> tensor<2xf32> {
    ^then(%y: tensor<2xf32>):
      %called = func.call @declared(%y) : (tensor<2xf32>) -> tensor<2xf32>
      tosa.yield %called : tensor<2xf32>
    } else {
    ^else(%y: tensor<2xf32>):
      %zero = arith.constant dense<0.0> : tensor<2xf32>
      tosa.yield %zero : tensor<2xf32>
    }
    %a, %b = tosa.while_loop (%i = %branch, %j = %one) : (tensor<2xf32>, tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
      tosa.yield %c : tensor<i1>
    } do {
    ^bb0(%i: tensor<2xf32>, %j: tensor<2xf32>):
      tosa.yield %j, %i : tensor<2xf32>, tensor<2xf32>
    } loc(fused["a", callsite("f"("m.py":1:2 to :9) at "main"), unknown])
    %vague = tensor.cast %a : tensor<2xf32> to tensor<?xf32>
    "vendor.probe"(%b) <{depth = 2}> ({ "vendor.end"() : () -> () }, {}) : (tensor<2xf32>) -> ()
    return %vague, %b : tensor<?xf32>, tensor<2xf32>
  }
}
#later = loc("model.py":9:1)
