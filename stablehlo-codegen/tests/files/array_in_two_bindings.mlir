// kernels for cramped
// The array is larger than a binding, and the grid is wider than a launch may be.
func.func @main(%x: tensor<100xi32>) -> tensor<100xi32> {
  %0 = stablehlo.not %x : tensor<100xi32>
  return %0 : tensor<100xi32>
}
