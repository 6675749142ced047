//! Sorts by keys of each type, which the engine does without calling the comparator.

use stablehlo_cpu::{Engine, LoneDevice, Options, Tensor};
use stablehlo_ir::ElementType::F32;

use super::kernels::agrees;

#[test]
fn a_sort_by_any_type_of_key_is_stable() {
    for element in ["i1", "i8", "ui8", "i16", "ui16", "i32", "bf16", "f32", "f64"] {
        for (length, direction) in [(9, "LT"), (40, "GT"), (300, "LT"), (1100, "GT")] {
            let of = |element| format!("tensor<2x{length}x{element}>");
            let (numbers, keys, scalar) = (of("i16"), of(element), format!("tensor<{element}>"));
            // The product gives many ties, and for floats zeros of both signs.
            agrees(&format!(
                "func.func @main(%x: {numbers}, %y: {numbers}) -> ({keys}, {numbers}) {{
                   %one = stablehlo.constant dense<1> : {numbers}
                   %bit = stablehlo.and %y, %one : {numbers}
                   %a = stablehlo.convert %x : ({numbers}) -> {keys}
                   %b = stablehlo.convert %bit : ({numbers}) -> {keys}
                   %keys = stablehlo.multiply %a, %b : {keys}
                   %s:2 = \"stablehlo.sort\"(%keys, %y) ({{
                     ^bb0(%p: {scalar}, %q: {scalar}, %r: tensor<i16>, %t: tensor<i16>):
                       %c = stablehlo.compare {direction}, %p, %q : ({scalar}, {scalar}) -> tensor<i1>
                       stablehlo.return %c : tensor<i1>
                   }}) {{dimension = 1 : i64, is_stable = true}} : ({keys}, {numbers}) -> ({keys}, {numbers})
                   return %s#0, %s#1 : {keys}, {numbers} }}"
            ));
        }
    }
}

#[test]
fn nan_of_either_sign_goes_last_in_either_direction() {
    for (direction, first) in [("LT", [-1.0, 2.0, 3.0]), ("GT", [3.0, 2.0, -1.0])] {
        let text = format!(
            "func.func @main(%x: tensor<5xf32>) -> tensor<5xf32> {{
               %s = \"stablehlo.sort\"(%x) ({{ ^bb0(%a: tensor<f32>, %b: tensor<f32>):
                 %c = stablehlo.compare {direction}, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
                 stablehlo.return %c : tensor<i1>
               }}) : (tensor<5xf32>) -> tensor<5xf32>
               return %s : tensor<5xf32> }}"
        );
        let module = stablehlo_ir::load(text.as_bytes()).unwrap();
        let engine = Engine::new(&module, &Options::default()).unwrap();
        let x = Tensor::from_slice(F32, &[5], &[f32::NAN, 2.0, -f32::NAN, -1.0, 3.0]).unwrap();
        let sorted = engine.run(vec![x.into()], &LoneDevice).unwrap().remove(0);
        assert_eq!(sorted.into_tensor().unwrap().as_slice::<f32>().unwrap()[..3], first);
    }
}
