// schedule for cramped
// One invocation may not make so many turns, so partial sums come first.
func.func @main(%x: tensor<60xf32>) -> tensor<f32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %0 = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<60xf32>, tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// Expected:
// main(a0)
//   a1 = allocate 4
//   a2 = allocate 16
//   launch k0(a2, a0) for stablehlo.reduce at <text>:5:3
//   free a0
//   launch k1(a1, a2) for stablehlo.reduce at <text>:5:3
//   free a2
//   return move a1
