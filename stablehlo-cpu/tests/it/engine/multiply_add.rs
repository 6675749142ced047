//! Where a product and a sum are rounded together.

use std::time::Duration;

use stablehlo_cpu::{Engine, LoneDevice, Options, Tensor};
use stablehlo_ir::ElementType::F32;

/// The square of this is 1 + 2^-11 + 2^-24, and rounding drops the last term.
const FACTOR: f32 = 1.0 + 1.0 / 4096.0;
const ROUNDED_SQUARE: f32 = 1.0 + 1.0 / 2048.0;
const DROPPED: f32 = 1.0 / (1 << 24) as f32;

/// `%y` of the ops, which read the product `%p`, its rounded value `%r` and that negated, `%m`.
/// It is computed in a loop, and then outside it.
fn results(ops: &str, count: usize, options: &Options) -> Vec<Vec<f32>> {
    let ty = format!("tensor<{count}xf32>");
    let ops = ops.replace(';', &format!(" : {ty}\n"));
    let types = [ty.as_str(); 3].join(", ");
    let text = format!(
        "func.func @main(%x: {ty}, %r: {ty}, %m: {ty}) -> ({ty}, {ty}) {{
           %zero = stablehlo.constant dense<0> : tensor<i32>
           %loop:2 = stablehlo.while(%n = %zero, %last = %x) : tensor<i32>, {ty} cond {{
             %end = stablehlo.constant dense<100> : tensor<i32>
             %go = stablehlo.compare LT, %n, %end : (tensor<i32>, tensor<i32>) -> tensor<i1>
             stablehlo.return %go : tensor<i1>
           }} do {{
             %one = stablehlo.constant dense<1> : tensor<i32>
             %next = stablehlo.add %n, %one : tensor<i32>
             %y = func.call @f(%x, %r, %m) : ({types}) -> {ty}
             stablehlo.return %next, %y : tensor<i32>, {ty}
           }}
           %outside = func.call @f(%x, %r, %m) : ({types}) -> {ty}
           return %loop#1, %outside : {ty}, {ty} }}
         func.func private @f(%x: {ty}, %r: {ty}, %m: {ty}) -> {ty} {{
           %p = stablehlo.multiply %x, %x : {ty}
           {ops}
           return %y : {ty} }}"
    );
    let engine = Engine::new(&stablehlo_ir::load(text.as_bytes()).unwrap(), options).unwrap();
    let arguments = [FACTOR, ROUNDED_SQUARE, -ROUNDED_SQUARE]
        .map(|x| Tensor::from_slice(F32, &[count], &vec![x; count]).unwrap().into());
    let results = engine.run(arguments.into(), &LoneDevice).unwrap().into_iter();
    results.map(|value| value.into_tensor().unwrap().as_slice().unwrap().to_vec()).collect()
}

#[test]
fn only_a_lone_product_in_a_loop_is_fused_and_only_on_request() {
    let can_fuse = super::compiles_fusions() || cfg!(target_arch = "aarch64");
    for (ops, if_fused) in [
        ("%y = stablehlo.add %p, %m;", DROPPED),
        ("%y = stablehlo.add %m, %p;", DROPPED),
        ("%y = stablehlo.subtract %p, %r;", DROPPED),
        ("%y = stablehlo.subtract %r, %p;", -DROPPED),
        ("%q = stablehlo.maximum %p, %m; %y = stablehlo.subtract %p, %q;", 0.0),
    ] {
        for (count, hot_after) in [(1, Duration::ZERO), (24, Duration::MAX), (999, Duration::ZERO)]
        {
            for fuse in [false, true] {
                let options =
                    Options::default().hot_after(hot_after).fuse_multiply_add_in_loops(fuse);
                let in_loop = if fuse && can_fuse { if_fused } else { 0.0 };
                assert_eq!(
                    results(ops, count, &options),
                    [vec![in_loop; count], vec![0.0; count]],
                    "{ops}"
                );
            }
        }
    }
}
