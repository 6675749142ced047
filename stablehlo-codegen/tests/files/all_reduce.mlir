// decompose for gpu
// Only bytes are exchanged, and each device adds them in the same order.
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "stablehlo.all_reduce"(%x) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %sum = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %sum : tensor<f32>
  }) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// Expected:
// module {
//   func.func public @main(%arg0: tensor<4xf32>) -> (tensor<4xf32>) {
//     %0 = stablehlo.reshape %arg0 : (tensor<4xf32>) -> tensor<1x4xf32>
//     %1 = "stablehlo.all_gather"(%0) {all_gather_dim = 0 : i64, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (tensor<1x4xf32>) -> tensor<2x4xf32>
//     %2 = stablehlo.slice %1 [0:1, 0:4] : (tensor<2x4xf32>) -> tensor<1x4xf32>
//     %3 = stablehlo.slice %1 [1:2, 0:4] : (tensor<2x4xf32>) -> tensor<1x4xf32>
//     %4 = stablehlo.add %2, %3 : tensor<1x4xf32>
//     %5 = stablehlo.reshape %4 : (tensor<1x4xf32>) -> tensor<4xf32>
//     return %5 : tensor<4xf32>
//   }
// }
