// kernels for gpu
// No division is left of the two transposes and the reshapes.
func.func @main(%x: tensor<60xi32>) -> tensor<60xi32> {
  %0 = stablehlo.reshape %x : (tensor<60xi32>) -> tensor<6x10xi32>
  %1 = stablehlo.transpose %0, dims = [1, 0] : (tensor<6x10xi32>) -> tensor<10x6xi32>
  %2 = stablehlo.not %1 : tensor<10x6xi32>
  %3 = stablehlo.transpose %2, dims = [1, 0] : (tensor<10x6xi32>) -> tensor<6x10xi32>
  %4 = stablehlo.reshape %3 : (tensor<6x10xi32>) -> tensor<60xi32>
  return %4 : tensor<60xi32>
}

// Expected:
// kernel of 2 x 1 groups of 32
//   b0 = argument 0[0..240], Write
//   b1 = argument 1[0..240], Read
//   v2 = GroupId(0)
//   v3 = LocalId
//   v8 = Multiply v2, 32
//   v10 = Add v8, v3
//   v12 = Less v10, 60
//   if v12
//     v14 = b1[v10 + 0]
//     v16 = BitXor v14, 4294967295
//     b0[v10 + 0] = v16
