// schedule for cramped
// It is refused, and not cut short.
func.func @main(%x: tensor<1000xi32>) -> tensor<1000xi32> {
  %0 = stablehlo.not %x : tensor<1000xi32>
  return %0 : tensor<1000xi32>
}
