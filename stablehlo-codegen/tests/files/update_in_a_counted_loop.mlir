// schedule for gpu
// Nothing is read back, and each turn takes the array over and changes it in place.
func.func @main(%x: tensor<100xf32>, %y: tensor<1xf32>) -> tensor<100xf32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %end = stablehlo.constant dense<100> : tensor<i32>
  %0:2 = stablehlo.while(%i = %zero, %all = %x) : tensor<i32>, tensor<100xf32>
  cond {
    %more = stablehlo.compare LT, %i, %end : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %new = stablehlo.dynamic_update_slice %all, %y, %i : (tensor<100xf32>, tensor<1xf32>, tensor<i32>) -> tensor<100xf32>
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next, %new : tensor<i32>, tensor<100xf32>
  }
  return %0#1 : tensor<100xf32>
}

// Expected:
// main(a0, a1)
//   a2 = constant 0
//   a3, a4 = repeat 100 times from move a2, move a0
//     body(a5, a6)
//       a7 = own move a6
//       launch k0(a7, a1, a5) for stablehlo.dynamic_update_slice at <text>:12:5
//       a8 = allocate 4
//       launch k1(a8, a5) for stablehlo.add at <text>:13:5
//       free a5
//       return move a8, move a7
//   free a1
//   free a3
//   return move a4
