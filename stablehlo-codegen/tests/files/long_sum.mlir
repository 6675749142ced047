// schedule for cramped
// One invocation may not make so many turns, so partial sums come first.
func.func @main(%x: tensor<60xf32>) -> tensor<f32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %0 = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<60xf32>, tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
