//! Programs whose shardings the plugin must choose or report.

use prost::Message;
use stablehlo_ir::Sharding;

use crate::array::{Array, Tolerance};
use crate::context::{Context, options_for};
use crate::execution::run_on;
use crate::failure::Failure;
use crate::host::{self, Executable, HloWithConfig, Loaded, OpSharding};
use crate::outcome::{Outcome, if_supported, same};
use crate::suite::Suite;

/// The program of `pmap(lambda x: x + psum(x))` over `count` devices, as current JAX sends it.
pub fn partition_psum(count: usize) -> String {
    let all: Vec<_> = (0..count).collect();
    let split = r#"<@mesh, [{"i"}]>"#;
    let (ty, annotation) =
        (format!("tensor<{count}xi32>"), format!("{{sdy.sharding = #sdy.sharding{split}}}"));
    format!(
        r#"module @psum attributes {{mhlo.num_partitions = {count} : i32}} {{
  sdy.mesh @mesh = <["i"={count}]>
  func.func @main(%x: {ty} {annotation}) -> ({ty} {annotation}) {{
    %y = sdy.manual_computation(%x) in_shardings=[{split}] out_shardings=[{split}]
        manual_axes={{"i"}} (%own: tensor<1xi32>) {{
      %sum = "stablehlo.all_reduce"(%own) ({{
      ^bb0(%a: tensor<i32>, %b: tensor<i32>):
        %c = stablehlo.add %a, %b : tensor<i32>
        stablehlo.return %c : tensor<i32>
      }}) {{
        channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>,
        replica_groups = dense<[{all:?}]> : tensor<1x{count}xi64>, use_global_device_ids
      }} : (tensor<1xi32>) -> tensor<1xi32>
      %both = stablehlo.add %own, %sum : tensor<1xi32>
      sdy.return %both : tensor<1xi32>
    }} : ({ty}) -> {ty}
    return %y : {ty}
  }}
}}"#
    )
}

/// `x + x` on 8 elements that are split over 2 devices, with the result's sharding left open.
fn open_result(cx: &Context, shardy: bool) -> Outcome<Loaded<'static>> {
    let (mesh, annotation) = match shardy {
        true => {
            (r#"sdy.mesh @mesh = <["i"=2]>"#, r#"sdy.sharding = #sdy.sharding<@mesh, [{"i"}]>"#)
        }
        false => ("", r#"mhlo.sharding = "{devices=[2]<=[2]}""#),
    };
    let program = format!(
        "module @open attributes {{mhlo.num_partitions = 2 : i32, mhlo.num_replicas = 1 : i32}} {{
  {mesh}
  func.func @main(%x: tensor<8xi32> {{{annotation}}}) -> tensor<8xi32> {{
    %y = stablehlo.add %x, %x : tensor<8xi32>
    return %y : tensor<8xi32>
  }}
}}"
    );
    let mut options = options_for(&cx.devices(2)?, 2)?;
    options.build.plugin_shards_outputs = vec![true];
    cx.compile_with(cx.client()?, &program, &options)
}

/// The partitions that hold the first and second half of a vector; `None` if both hold all of it.
type Halves = Option<Vec<usize>>;

fn unexpected(sharding: impl std::fmt::Debug) -> Outcome<Halves> {
    Err(Failure::new(format!("{sharding:?} is no sharding of a vector over 2 devices")).into())
}

fn halves_of_proto(sharding: &OpSharding) -> Outcome<Halves> {
    match (sharding.kind, sharding.tile_dims.as_slice()) {
        (OpSharding::REPLICATED, _) | (OpSharding::TILED, [1, 2]) => Ok(None),
        (OpSharding::TILED, [2] | [2, 1]) if sharding.devices.is_empty() => Ok(Some(vec![0, 1])),
        (OpSharding::TILED, [2] | [2, 1]) => {
            Ok(Some(sharding.devices.iter().map(|&id| id as usize).collect()))
        }
        _ => unexpected(sharding),
    }
}

/// The output sharding as old JAX finds it.
fn halves_in_optimized_program(executable: &Executable) -> Outcome<Halves> {
    const ATTRIBUTE: &str = "mhlo.spmd_output_sharding";
    let (format, code) = executable.optimized_program()?;
    let absent =
        || Failure::new(format!("the optimized program ({format}) has no output sharding"));
    if format != "mlir" {
        let hlo = HloWithConfig::decode(&code[..]).map_err(host::Error::from)?;
        return halves_of_proto(&hlo.module.output_sharding.ok_or_else(absent)?);
    }
    let module = stablehlo_ir::read(&code).map_err(Failure::new)?;
    let text =
        module.attributes().get(ATTRIBUTE).and_then(|text| text.as_str()).ok_or_else(absent)?;
    match text.parse().map_err(Failure::new)? {
        Sharding::Tiled(tiling) if tiling.tiles() == [2] => Ok(Some(tiling.partitions().to_vec())),
        Sharding::Replicated => Ok(None),
        _ => unexpected(text),
    }
}

/// Fails unless the outputs of [`open_result`] are cut as `halves` says.
fn outputs_are(cx: &Context, loaded: &Loaded, halves: Halves) -> Outcome {
    let arguments = [vec![Array::i32(&[4], 0..)], vec![Array::i32(&[4], 4..)]];
    let results = run_on(loaded, &cx.devices(2)?, &arguments)?;
    for (partition, result) in results.iter().flatten().enumerate() {
        let half =
            halves.as_ref().and_then(|owners| owners.iter().position(|&owner| owner == partition));
        let (length, first) = half.map_or((8, 0), |half| (4, 4 * half as i32));
        let expected = Array::i32(&[length], (first..).map(|x| 2 * x));
        let subject = format!("partition {partition}, by the reported sharding");
        result.matches(&expected, Tolerance::Bits).map_err(|failure| failure.about(subject))?;
    }
    Ok(())
}

pub fn register(suite: &mut Suite) {
    for (notation, shardy) in [("gspmd", false), ("shardy", true)] {
        let rule = "The plugin reports the sharding that it chose, and the outputs follow it.";
        suite.jax(format!("open_result.{notation}"), rule).run(move |cx| {
            let loaded = open_result(cx, shardy)?;
            let executable = loaded.executable()?;
            let halves = match if_supported(executable.output_shardings())?.as_deref() {
                Some([sharding]) => halves_of_proto(sharding)?,
                Some(list) => return same("the number of output shardings", list.len(), 1),
                None => halves_in_optimized_program(&executable)?,
            };
            outputs_are(cx, &loaded, halves)
        });
    }
    suite
        .host(
            "JAX 0.4.38 and 0.6.2",
            "optimized_program",
            "The optimized program has the sharding.",
        )
        .run(|cx| {
            let loaded = open_result(cx, false)?;
            outputs_are(cx, &loaded, halves_in_optimized_program(&loaded.executable()?)?)
        });
    suite.jax("parameter_shardings", "The extension gives each annotation.").optional().run(|cx| {
        let shardings = open_result(cx, false)?.executable()?.parameter_shardings()?;
        let halves = shardings.iter().map(halves_of_proto).collect::<Outcome<Vec<_>>>()?;
        same("the owners of each parameter's halves", halves, [Some(vec![0, 1])])
    });
}
