// opencl for cpu
// This target can store a byte.
func.func @main(%x: tensor<6xi8>) -> tensor<6xi8> {
  %0 = stablehlo.not %x : tensor<6xi8>
  return %0 : tensor<6xi8>
}
