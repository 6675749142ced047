// kernels for gpu
// The low word lends to the high one.
func.func @main(%x: tensor<4xi64>) -> tensor<4xi64> {
  %0 = stablehlo.negate %x : tensor<4xi64>
  return %0 : tensor<4xi64>
}

// Expected:
// kernel of 1 x 1 groups of 4
//   b0 = argument 0[0..32], Write
//   b1 = argument 1[0..32], Read
//   v3 = LocalId
//   v10 = Multiply v3, 2
//   v11 = b1[v10 + 0]
//   v12 = b1[v10 + 1]
//   v13 = Subtract 0, v11
//   v14 = Subtract 0, v12
//   v15 = Less 0, v11
//   v16 = Select v15, 1, 0
//   v17 = Subtract v14, v16
//   b0[v10 + 0] = v13
//   b0[v10 + 1] = v17
