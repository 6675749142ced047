// opencl for cpu
// This target can store a byte.
func.func @main(%x: tensor<6xi8>) -> tensor<6xi8> {
  %0 = stablehlo.not %x : tensor<6xi8>
  return %0 : tensor<6xi8>
}

// Expected:
// #pragma OPENCL FP_CONTRACT OFF
// kernel void run(global uint *restrict b0, global const uint *restrict b1) {
//   uint v2 = get_group_id(0);
//   uint v8 = ((global uchar *)b1 + v2)[0u];
//   uint v10 = v8 ^ 4294967295u;
//   uint v12 = v10 & 255u;
//   ((global uchar *)b0 + v2)[0u] = v12;
// }
