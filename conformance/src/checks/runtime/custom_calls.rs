//! The two extensions through which a host gives a plugin code to call.

use prost::Message;

use crate::array::Array;
use crate::checks::fixtures::{all_numbers, evaluate};
use crate::context::options_for;
use crate::execution::execute;
use crate::host::Code;
use crate::outcome::{Stop, same};
use crate::suite::Suite;

const SCALING: &str = r#"func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = stablehlo.custom_call @conformance_scale(%x)
    {api_version = 4 : i32, backend_config = {factor = 2.5 : f32}} : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}"#;

const SHARDED: &str = r#"module attributes {mhlo.num_partitions = 2 : i32} {
  func.func @main(%x: tensor<4xf32> {mhlo.sharding = "{devices=[2]0,1}"})
      -> (tensor<4xf32> {mhlo.sharding = "{devices=[2]0,1}"}) {
    %y = stablehlo.custom_call @conformance_flip(%x) : (tensor<4xf32>) -> tensor<4xf32>
    return %y : tensor<4xf32>
  }
}"#;

const FLIP_A_SHARD: &str = "func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = stablehlo.reverse %x, dims = [0] : tensor<2xf32>
  return %y : tensor<2xf32>
}";

pub fn register(suite: &mut Suite) {
    suite
        .header("handler", "An FFI handler gets its operand, attribute and result.")
        .optional()
        .run(|cx| {
            cx.api.register_scaling_handler("conformance_scale")?;
            let options = options_for(&[cx.device()?], 1)?.encode_to_vec();
            // A plugin for another device may look only among its own handlers.
            if let Err(error) = cx.client()?.compile("mlir", SCALING.as_bytes(), &options)
                && error.code() == Some(Code::NOT_FOUND)
            {
                return Err(Stop::Unsupported(
                    "it runs no handler that is registered for the CPU".into(),
                ));
            }
            same(
                "the result",
                evaluate(cx, SCALING, vec![Array::ramp(&[3], 1.0)])?,
                [2.5, 5.0, 7.5],
            )
        });
    suite
        .jax("partitioner", "Each partition runs what a custom partitioner answers.")
        .optional()
        .run(|cx| {
            let devices = cx.devices(2)?;
            cx.api.register_partitioner("conformance_flip", &FLIP_A_SHARD)?;
            let shards = [[1.0, 2.0], [3.0, 4.0]].map(|shard| vec![Array::f32(&[2], shard)]);
            same(
                "the shards",
                all_numbers(&execute(cx, SHARDED, &devices, 2, &shards)?),
                [2.0, 1.0, 4.0, 3.0],
            )
        });
}
