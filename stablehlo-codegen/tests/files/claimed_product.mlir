// library for gpu
// A library gets its operands in memory, and kernels do the rest.
func.func @main(%x: tensor<8x8xf32>, %w: tensor<8x8xf32>, %b: tensor<8xf32>) -> tensor<8x8xf32> {
  %0 = stablehlo.transpose %w, dims = [1, 0] : (tensor<8x8xf32>) -> tensor<8x8xf32>
  %1 = stablehlo.dot_general %x, %0, contracting_dims = [1] x [0] : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  %2 = stablehlo.broadcast_in_dim %b, dims = [1] : (tensor<8xf32>) -> tensor<8x8xf32>
  %3 = stablehlo.add %1, %2 : tensor<8x8xf32>
  return %3 : tensor<8x8xf32>
}

// Expected:
// main(a0, a1, a2)
//   a3 = allocate 256
//   launch k0(a3, a1) for stablehlo.transpose at <text>:4:3
//   free a1
//   a4 = allocate 256
//   library stablehlo.dot_general(a0, a3) into a4
//   free a3
//   free a0
//   a5 = allocate 256
//   launch k1(a5, a2, a4) for stablehlo.add at <text>:7:3
//   free a4
//   free a2
//   return move a5
