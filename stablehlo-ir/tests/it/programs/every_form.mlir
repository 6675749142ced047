// One use of each piece of syntax. The tests print it, read it back and mutate it.
!matrix = tensor<2x3xf32>
#sum = {note = "a \"quoted\"\0A name", flag, nested = [1, -2 : i8, 2.5 : bf16, @callee, f32, unit]}
module @forms attributes {mhlo.num_partitions = 4 : i32, my.other = #other.thing<"a>b" -> [c]>} {
  sdy.mesh @mesh = <["x"=4], device_ids=[3, 2, 1, 0]>
  func.func private @outside(tensor<?x4xf32, #stablehlo.bounds<8, ?>>, tensor<*xi1>)
      -> tensor<2x!quant.uniform<i8:f32:0, {0.5:3, 2.0}>>
  func.func private @callee(%x: !matrix loc("x")) -> !matrix {
    return %x : !matrix loc(unknown)
  }
  func.func public @main(%x: !matrix {jax.arg_info = "x"}, %i: tensor<i32>) -> (!matrix {jax.result_info = ""}) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %ints = stablehlo.constant dense<[[1, -2], [0x7F, 255]]> : tensor<2x2xi8>
    %bytes = stablehlo.constant dense<"0x0000803F00000040"> : tensor<2xf32>
    %pair = stablehlo.constant dense<(1.0, 0xFF800000)> : tensor<4xcomplex<f32>>
    %none = stablehlo.constant dense<> : tensor<0x3xf8E5M2>
    %0 = stablehlo.add %x, %x {extra = #sum} : !matrix loc(#here)
    %1 = call @callee(%0) : (!matrix) -> !matrix loc(fused["a", #here])
    %2 = stablehlo.compare LT, %0, %1, FLOAT : (!matrix, !matrix) -> tensor<2x3xi1>
    %3 = stablehlo.select %2, %0, %1 : tensor<2x3xi1>, !matrix
    %4 = stablehlo.slice %3 [0:2, 0:3:2] : (!matrix) -> tensor<2x2xf32>
    %5 = stablehlo.pad %4, %zero, low = [0, -1], high = [0, 1], interior = [0, 1] : (tensor<2x2xf32>, tensor<f32>) -> !matrix
    %6 = stablehlo.dot_general %5, %x, batching_dims = [0] x [0], contracting_dims = [1] x [1],
        precision = [HIGH, DEFAULT] : (!matrix, !matrix) -> tensor<2xf32>
    %7 = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1] : (!matrix, tensor<f32>) -> tensor<2xf32>
    %8:2 = stablehlo.reduce(%6 init: %zero), (%7 init: %zero) across dimensions = [0]
        : (tensor<2xf32>, tensor<2xf32>, tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>)
      reducer(%a: tensor<f32>, %b: tensor<f32>) (%c: tensor<f32>, %d: tensor<f32>) {
        stablehlo.return %b, %c : tensor<f32>, tensor<f32>
      }
    %count, %last = stablehlo.while(%n = %i, %v = %8#1) : tensor<i32>, tensor<f32> cond {
      %go = stablehlo.compare GT, %n, %i : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %go : tensor<i1>
    } do {
      stablehlo.return %n, %v : tensor<i32>, tensor<f32>
    }
    %9 = stablehlo.reshape %x : (!matrix) -> tensor<1x2x3xf32>
    %10 = stablehlo.convolution(%9, %9) dim_numbers = [b, f, 0]x[o, i, 0]->[b, 0, f],
        window = {stride = [2], pad = [[1, 1]], reverse = [true]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
        : (tensor<1x2x3xf32>, tensor<1x2x3xf32>) -> tensor<1x2x1xf32>
    %11 = "stablehlo.gather"(%x, %ints) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0, 1],
        start_index_map = [0, 1], index_vector_dim = 1>, slice_sizes = array<i64: 1, 1>}> : (!matrix, tensor<2x2xi8>) -> tensor<2xf32>
    %12 = stablehlo.tuple %11, %last : tuple<tensor<2xf32>, tensor<f32>>
    %13 = stablehlo.get_tuple_element %12[1] : (tuple<tensor<2xf32>, tensor<f32>>) -> tensor<f32>
    %14 = stablehlo.reduce_precision %13, format = e5m10 : tensor<f32>
    %15 = stablehlo.fft %pair, type = IFFT, length = [4] : (tensor<4xcomplex<f32>>) -> tensor<4xcomplex<f32>>
    %16 = stablehlo.composite "my.copy" %x {decomposition = @callee} : (!matrix) -> !matrix
    %17 = stablehlo.custom_call @"odd name"(%16) {backend_config = "\FF"} : (!matrix) -> !matrix
    %18 = sdy.sharding_constraint %17 <@mesh, [{"x":(1)2, ?}p1, {}], replicated={"x":(2)2}> : !matrix
    %19 = sdy.manual_computation(%pair) in_shardings=[<@mesh, [{"x"}]>] out_shardings=[<@mesh, [{}]>]
        manual_axes={"x"} (%part: tensor<1xcomplex<f32>>) {
      %all = "stablehlo.all_gather"(%part) {all_gather_dim = 0 : i64, use_global_device_ids,
          replica_groups = #stablehlo.replica_group_mesh_axes<mesh = @mesh, axes = [#stablehlo.axis_ref<name = "x">]>,
          channel_handle = #stablehlo.channel_handle<handle = 1, type = 0>} : (tensor<1xcomplex<f32>>) -> tensor<4xcomplex<f32>>
      sdy.return %all : tensor<4xcomplex<f32>>
    } : (tensor<4xcomplex<f32>>) -> tensor<4xcomplex<f32>>
    %top, %where = chlo.top_k(%x, k = 2) : !matrix -> (tensor<2x2xf32>, tensor<2x2xi32>)
    %20 = chlo.broadcast_add %18, %bytes {broadcast_dimensions = array<i64: 0>} : (!matrix, tensor<2xf32>) -> !matrix
    %21 = chlo.atanh %20 : !matrix -> !matrix
    %shape = stablehlo.constant dense<[2, 3]> : tensor<2xi64>
    %22 = stablehlo.dynamic_reshape %21, %shape : (!matrix, tensor<2xi64>) -> !matrix
    return %22 : !matrix
  }
}
#here = loc("jit(f)/add"(callsite("model.py":12:4 to :9 at "main.py":1:1)))
