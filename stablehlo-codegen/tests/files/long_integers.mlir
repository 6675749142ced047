// kernels for gpu
// The low word lends to the high one.
func.func @main(%x: tensor<4xi64>) -> tensor<4xi64> {
  %0 = stablehlo.negate %x : tensor<4xi64>
  return %0 : tensor<4xi64>
}
