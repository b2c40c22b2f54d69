// Programs on flat blocks, extrema of short rows, stored exponentials, and a transpose in stages.
func.func @main(%floats: tensor<70x17xf32>, %halves: tensor<70x17xf16>, %column: tensor<70x1xf16>, %mask: tensor<70x17xi1>, %integers: tensor<37x5xi32>, %planes: tensor<21x200xf32>, %bytes: tensor<5x3x4x70xi8>)
    -> (tensor<70x17xf32>, tensor<70x17xi1>, tensor<70x17xf16>, tensor<37x1xi32>, tensor<37x1xi32>, tensor<21x200xf32>, tensor<70x4x3x5xi8>) {
  %max = tosa.reduce_max %floats {axis = 1 : i32} : (tensor<70x17xf32>) -> tensor<70x1xf32>
  %centered = tosa.sub %floats, %max : (tensor<70x17xf32>, tensor<70x1xf32>) -> tensor<70x17xf32>
  %powers = tosa.exp %centered : (tensor<70x17xf32>) -> tensor<70x17xf32>
  %greater = tosa.greater %halves, %column : (tensor<70x17xf16>, tensor<70x1xf16>) -> tensor<70x17xi1>
  %selected = tosa.select %mask, %halves, %column : (tensor<70x17xi1>, tensor<70x17xf16>, tensor<70x1xf16>) -> tensor<70x17xf16>
  %integer_max = tosa.reduce_max %integers {axis = 1 : i32} : (tensor<37x5xi32>) -> tensor<37x1xi32>
  %integer_min = tosa.reduce_min %integers {axis = 1 : i32} : (tensor<37x5xi32>) -> tensor<37x1xi32>
  %stored = tosa.exp %planes : (tensor<21x200xf32>) -> tensor<21x200xf32>
  %sums = tosa.reduce_sum %stored {axis = 0 : i32} : (tensor<21x200xf32>) -> tensor<1x200xf32>
  %differences = tosa.sub %stored, %sums : (tensor<21x200xf32>, tensor<1x200xf32>) -> tensor<21x200xf32>
  %staged = tosa.transpose %bytes {perms = array<i32: 3, 2, 1, 0>} : (tensor<5x3x4x70xi8>) -> tensor<70x4x3x5xi8>
  return %powers, %greater, %selected, %integer_max, %integer_min, %differences, %staged
    : tensor<70x17xf32>, tensor<70x17xi1>, tensor<70x17xf16>, tensor<37x1xi32>, tensor<37x1xi32>, tensor<21x200xf32>, tensor<70x4x3x5xi8>
}
