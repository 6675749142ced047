// schedule for gpu
// It is refused, and not demoted.
func.func @main(%x: tensor<4xf64>) -> tensor<4xf64> {
  %0 = stablehlo.negate %x : tensor<4xf64>
  return %0 : tensor<4xf64>
}
