// schedule for cramped
// It is refused, and not cut short.
func.func @main(%x: tensor<1000xi32>) -> tensor<1000xi32> {
  %0 = stablehlo.not %x : tensor<1000xi32>
  return %0 : tensor<1000xi32>
}

// Expected:
// error: stablehlo.not at <text>:4:3: the device has no kernel for it with these types and sizes
