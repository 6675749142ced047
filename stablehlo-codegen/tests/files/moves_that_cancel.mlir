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
