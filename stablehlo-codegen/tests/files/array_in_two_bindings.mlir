// kernels for cramped
// The array is larger than a binding, and the grid is wider than a launch may be.
func.func @main(%x: tensor<100xi32>) -> tensor<100xi32> {
  %0 = stablehlo.not %x : tensor<100xi32>
  return %0 : tensor<100xi32>
}

// Expected:
// kernel of 4 x 4 groups of 8
//   b0 = argument 0[256..400], Write
//   b1 = argument 0[0..256], Write
//   b2 = argument 1[256..400], Read
//   b3 = argument 1[0..256], Read
//   v0 = GroupId(1)
//   v2 = Multiply v0, 4
//   v3 = GroupId(0)
//   v4 = Add v2, v3
//   v5 = LocalId
//   v7 = Less v4, 13
//   if v7
//     v10 = Multiply v4, 8
//     v13 = Add v5, v10
//     v15 = Less v13, 100
//     if v15
//       var r0 = 0
//       v17 = Divide v13, 64
//       v18 = Equal v17, 0
//       if v18
//         v19 = Remainder v13, 64
//         v20 = b3[v19 + 0]
//         r0 = v20
//       v21 = Equal v17, 1
//       if v21
//         v22 = Remainder v13, 64
//         v23 = b2[v22 + 0]
//         r0 = v23
//       v24 = r0
//       v26 = BitXor v24, 4294967295
//       if v18
//         v27 = Remainder v13, 64
//         b1[v27 + 0] = v26
//       if v21
//         v28 = Remainder v13, 64
//         b0[v28 + 0] = v26
