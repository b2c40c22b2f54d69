// RUN: tosa-opt %s --split-input-file --verify-diagnostics=only-expected

func.func @f(%x: tensor<2xf32>) -> tensor<3xf32> {
  // expected-error @+1 {{has tensor<2xf32> among its operands where the function has tensor<3xf32>}}
  return %x : tensor<2xf32>
}

// -----

func.func @f(%x: tensor<f32>) {
  // expected-error @+1 {{is last in a block, which must end in a return}}
  %0 = tosa.abs %x : (tensor<f32>) -> tensor<f32>
}

// -----

func.func @f(%c: tensor<i1>) {
  tosa.cond_if %c : tensor<i1> {
    // expected-error @+1 {{is last in 'then_graph', which must end in a 'tosa.yield'}}
    %0 = tosa.logical_not %c : (tensor<i1>) -> tensor<i1>
  } else {
    tosa.yield
  }
  return
}

// -----

// expected-error @+1 {{has no body, and so must be private}}
func.func @f()

// -----

// expected-error @+1 {{has the visibility 'odd', not public, private or nested}}
tosa.variable @v {sym_visibility = "odd"} : tensor<2xf32>

// -----

func.func private @f()
// expected-error @+1 {{defines '@f' a second time}}
func.func private @f()

// -----

// The first error of each function is reported.
func.func @f() {
  // expected-error @+1 {{no 'func.func' has that name}}
  call @lost() : () -> ()
  return
}
func.func @g(%x: tensor<f32>) {
  // expected-error @+1 {{has 1 operands, but the callee lists 0}}
  call @f(%x) : (tensor<f32>) -> ()
  return
}

// -----

tosa.variable @state : tensor<2xf32>
func.func @f() {
  // expected-error @+1 {{has a tensor<3xf32>, but the variable is a tensor<2xf32>}}
  %0 = tosa.variable_read @state : tensor<3xf32>
  return
}

// -----

func.func @f(%c: tensor<2xi1>) {
  // expected-error @+1 {{needs one i1 as its condition}}
  %0 = "tosa.cond_if"(%c) ({ tosa.yield %c : tensor<2xi1> }, { tosa.yield %c : tensor<2xi1> }) : (tensor<2xi1>) -> tensor<2xi1>
  return
}

// -----

func.func @f(%c: tensor<i1>, %x: tensor<f32>) {
  // expected-error @+1 {{has tensor<i1> among the values that 'body_graph' yields, but tensor<f32> among the inputs}}
  %0 = tosa.while_loop (%y = %x) : (tensor<f32>) -> tensor<f32> {
    tosa.yield %c : tensor<i1>
  } do {
  ^bb0(%y: tensor<f32>):
    tosa.yield %c : tensor<i1>
  }
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @+1 {{cannot be a tensor<3xf32>}}
  %0 = tensor.cast %x : tensor<2xf32> to tensor<3xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{the limit is 1024 sizes}}
  %0 = tosa.const_shape {values = dense<1> : tensor<2000000000xindex>} : () -> !tosa.shape<2000000000>
  return
}

// -----

// expected-error @+1 {{'initial_value' must be a constant tensor}}
"tosa.variable"() <{sym_name = "state", var_shape = dense<2> : tensor<1xindex>, type = i32, initial_value = 3 : i32}> : () -> ()
