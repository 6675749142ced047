// wgsl for gpu
// An invocation makes four elements, and stores them as one word.
func.func @main(%x: tensor<6xi8>) -> tensor<6xi8> {
  %0 = stablehlo.not %x : tensor<6xi8>
  return %0 : tensor<6xi8>
}
