// simplify for gpu
// The call is inlined, `log1p(2 + 3)` is folded, and the two products become one.
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %two = stablehlo.constant dense<2.0> : tensor<f32>
  %three = stablehlo.constant dense<3.0> : tensor<f32>
  %0 = stablehlo.add %two, %three : tensor<f32>
  %1 = stablehlo.log_plus_one %0 : tensor<f32>
  %2 = stablehlo.multiply %x, %1 : tensor<f32>
  %3 = func.call @times(%x, %1) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %4 = stablehlo.subtract %2, %3 : tensor<f32>
  return %4 : tensor<f32>
}
func.func private @times(%x: tensor<f32>, %y: tensor<f32>) -> tensor<f32> {
  %0 = stablehlo.multiply %x, %y : tensor<f32>
  return %0 : tensor<f32>
}

// Expected:
// module {
//   func.func public @main(%arg0: tensor<f32>) -> (tensor<f32>) {
//     %0 = stablehlo.constant dense<1.7917595> : tensor<f32>
//     %1 = stablehlo.multiply %arg0, %0 : tensor<f32>
//     %2 = stablehlo.subtract %1, %1 : tensor<f32>
//     return %2 : tensor<f32>
//   }
// }
