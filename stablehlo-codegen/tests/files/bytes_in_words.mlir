// wgsl for gpu
// An invocation makes four elements, and stores them as one word.
func.func @main(%x: tensor<6xi8>) -> tensor<6xi8> {
  %0 = stablehlo.not %x : tensor<6xi8>
  return %0 : tensor<6xi8>
}

// Expected:
// @group(0) @binding(0) var<storage, read_write> b0: array<u32>;
// @group(0) @binding(1) var<storage, read> b1: array<u32>;
// @compute @workgroup_size(2)
// fn run(@builtin(workgroup_id) group_id: vec3<u32>, @builtin(local_invocation_id) local_id: vec3<u32>) {
//   let v3 = local_id.x;
//   let v10 = v3 * 4u;
//   let v11 = 0u - v10;
//   let v13 = v11 + 6u;
//   let v14 = min(v13, 4u);
//   var r0 = 0u;
//   let v19 = b1[v3 + 0u];
//   for (var v15 = 0u; v15 < v14; v15++) {
//     let v16 = r0;
//     let v18 = v15 * 8u;
//     let v20 = v19 >> v18;
//     let v22 = v20 & 255u;
//     let v24 = v22 ^ 4294967295u;
//     let v25 = v24 & 255u;
//     let v26 = v15 % 4u;
//     let v28 = v26 == 3u;
//     let v29 = v15 + 1u;
//     let v30 = v29 == v14;
//     let v31 = v28 | v30;
//     let v32 = v25 << v18;
//     let v33 = v16 | v32;
//     if (v31) {
//       b0[v3 + 0u] = v33;
//     }
//     let v34 = select(v33, 0u, v31);
//     r0 = v34;
//   }
// }
