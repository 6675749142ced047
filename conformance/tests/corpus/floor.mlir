func.func @floor_of_halves() {
  %x = stablehlo.constant dense<[-1.5, 0.5, 2.0]> : tensor<3xf32>
  %y = stablehlo.floor %x : tensor<3xf32>
  check.expect_eq_const %y, dense<[-2.0, 0.0, 2.0]> : tensor<3xf32>
  func.return
}
