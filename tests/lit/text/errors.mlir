// RUN: tosa-opt %s --split-input-file --verify-diagnostics

// expected-error@+1 {{expected ',' or '>', found ')'}}
func.func private @unclosed(tensor<2xf32)

// -----

// expected-error@+1 {{unknown type 'f3'}}
func.func private @element(tensor<2xf3>)

// -----

func.func @op(%a: tensor<f32>) {
  // expected-error@+1 {{unknown op 'tosa.sigmod'; did you mean 'tosa.sigmoid'?}}
  %0 = tosa.sigmod %a : (tensor<f32>) -> tensor<f32>
}

// -----

func.func @attribute(%a: tensor<2xf32>) {
  // expected-error@+1 {{has no attribute 'axsi'; did you mean 'axis'?}}
  %0 = tosa.reverse %a {axsi = 0 : i32} : (tensor<2xf32>) -> tensor<2xf32>
}

// -----

// expected-error@+1 {{unknown type or value 'IGNOR'; did you mean 'IGNORE'?}}
#mode = IGNOR

// -----

// expected-note@+1 {{it is defined here}}
func.func @operand_type(%a: tensor<f32>) {
  // expected-error@below {{'%a' is used as tensor<i32>, but is tensor<f32>}}
  %0 = tosa.abs %a : (tensor<i32>) -> tensor<i32>
}

// -----

func.func @undefined(%input: tensor<f32>) {
  return %inptu : tensor<f32> // expected-error-re {{'%{{[a-z]+}}' is not defined before this use; did you mean '%input'?}}
}

// -----

func.func @twice(%a: tensor<f32>) {
  %a = tosa.abs %a : (tensor<f32>) -> tensor<f32>
  // expected-error@above {{'%a' is defined twice}}
}

// -----

func.func @results(%a: tensor<f32>) {
  // expected-error@+1 {{the op has 1 results, but names for 2}}
  %0:2 = tosa.abs %a : (tensor<f32>) -> tensor<f32>
}

// -----

// expected-error@+1 {{'linalg.fill' is not a TOSA op, and can be read only in the generic form}}
linalg.fill ins(%zero : f32)

// -----

// expected-error@+1 {{--allow-unregistered-dialect accepts it}}
"vendor.marker"() : () -> ()

// -----

// expected-error@+1 {{tensor<2x2xi8> needs a list of 2, not of 3, here}}
#ragged = dense<[[1, 2], [3, 4, 5]]> : tensor<2x2xi8>

// -----

// expected-error@+1 {{300 is out of the range of i8}}
#range = dense<300> : tensor<2xi8>

// -----

// expected-error@+1 {{an f32 needs a decimal point, and '1' has none}}
#point = dense<1> : tensor<2xf32>

// -----

// expected-error@+1 {{expected a hex digit}}
#digit = dense<"0x0G"> : tensor<1xi8>

// -----

// expected-error@+1 {{the constant has 2 bytes of data, but its type needs 3}}
#short = dense<"0x0102"> : tensor<3xi8>

// -----

// expected-error@+1 {{the attribute 'a' is given twice}}
#twice = {a, a}

// -----

// expected-error@+1 {{'#nowhere' is not defined}}
module {} loc(#nowhere)

// -----

// expected-error@+1 {{a resource must begin with its alignment}}
{-# dialect_resources: { builtin: { w: "0x0300000000" } } #-}
