func.func @main() -> tensor<2xf32> {
  %x = call @inputs() : () -> tensor<2xf32>
  %expected = call @expected() : () -> tensor<2xf32>
  %y = chlo.square %x : tensor<2xf32> -> tensor<2xf32>
  stablehlo.custom_call @check.expect_close(%y, %expected) {has_side_effect = true}
    : (tensor<2xf32>, tensor<2xf32>) -> ()
  return %y : tensor<2xf32>
}
func.func private @inputs() -> tensor<2xf32> {
  %c = stablehlo.constant dense<[3.0, -0.5]> : tensor<2xf32>
  return %c : tensor<2xf32>
}
func.func private @expected() -> tensor<2xf32> {
  %c = stablehlo.constant dense<[9.0, 0.25]> : tensor<2xf32>
  return %c : tensor<2xf32>
}

// -----

func.func @own_id() -> tensor<ui32> {
  %id = stablehlo.replica_id : tensor<ui32>
  return %id : tensor<ui32>
}
func.func @main() {
  %ids:2 = "interpreter.run_parallel"() {programs = [[@own_id], [@own_id]]}
    : () -> (tensor<ui32>, tensor<ui32>)
  check.expect_eq_const %ids#1, dense<1> : tensor<ui32>
  func.return
}
