// schedule for gpu
// It is refused, and not demoted.
func.func @main(%x: tensor<4xf64>) -> tensor<4xf64> {
  %0 = stablehlo.negate %x : tensor<4xf64>
  return %0 : tensor<4xf64>
}

// Expected:
// error: stablehlo.negate at <text>:4:3: the device has no kernel for it with these types and sizes
