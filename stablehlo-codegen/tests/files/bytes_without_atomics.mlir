// schedule for plain
// Two invocations could change one word, so it is refused.
func.func @main(%x: tensor<6xi8>) -> tensor<6xi8> {
  %0 = stablehlo.not %x : tensor<6xi8>
  return %0 : tensor<6xi8>
}

// Expected:
// error: stablehlo.not at <text>:4:3: the device has no kernel for it with these types and sizes
