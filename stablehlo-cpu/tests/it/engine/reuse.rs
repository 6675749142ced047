//! Memory that nothing else needs is updated where it is.

use stablehlo_cpu::{Engine, LoneDevice, Options, Tensor};
use stablehlo_ir::ElementType::F32;

const T: &str = "tensor<4096xf32>";

/// Runs `body`, from `%x` to `%y`, on ones. It must write into its argument only if that is donated.
#[track_caller]
fn assert_in_place(body: &str, first_three: [f32; 3]) {
    let text = format!(
        "func.func @main(%x: {T}) -> {T} {{
           %one = stablehlo.constant dense<1> : tensor<i32>
           {body}
           return %y : {T}
         }}"
    );
    let engine =
        Engine::new(&stablehlo_ir::load(text.as_bytes()).unwrap(), &Options::default()).unwrap();
    let run = |x: Tensor| {
        engine.run(vec![x.into()], &LoneDevice).unwrap().remove(0).into_tensor().unwrap()
    };
    let x = Tensor::from_slice(F32, &[4096], &[1f32; 4096]).unwrap();
    let (address, apart) = (x.bytes().as_ptr(), run(x.clone()));
    assert_eq!(x.as_slice(), Some(&[1f32; 4096][..]));
    let in_place = run(x);
    assert_eq!(in_place.as_slice::<f32>().unwrap()[..3], first_three);
    assert_eq!((in_place.bytes().as_ptr(), &in_place), (address, &apart));
}

#[test]
fn elementwise_ops_overwrite_a_donated_argument() {
    assert_in_place(
        &format!("%s = stablehlo.add %x, %x : {T} %y = stablehlo.multiply %s, %s : {T}"),
        [4.0; 3],
    );
}

#[test]
fn scatter_updates_in_place() {
    let body = format!(
        "%u = stablehlo.constant dense<5.0> : tensor<f32>
         %y = \"stablehlo.scatter\"(%x, %one, %u) ({{ ^bb0(%a: tensor<f32>, %b: tensor<f32>):
           %c = stablehlo.add %a, %b : tensor<f32> stablehlo.return %c : tensor<f32>
         }}) {{scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}}
         : ({T}, tensor<i32>, tensor<f32>) -> {T}"
    );
    assert_in_place(&body, [1.0, 6.0, 1.0]);
}

/// The slice is used after the update, so reading it lazily would force a copy in each iteration.
#[test]
fn loop_state_is_updated_in_place_before_and_after_the_loop_is_hot() {
    for iterations in [2, 20_000] {
        let body = format!(
            "%start = stablehlo.constant dense<0.0> : tensor<1xf32>
             %n, %y, %sum = stablehlo.while(%i = %one, %state = %x, %total = %start) : tensor<i32>, {T}, tensor<1xf32>
             cond {{
               %limit = stablehlo.constant dense<{iterations}> : tensor<i32>
               %more = stablehlo.compare LE, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
               stablehlo.return %more : tensor<i1>
             }} do {{
               %old = stablehlo.slice %state [1:2] : ({T}) -> tensor<1xf32>
               %new = stablehlo.dynamic_update_slice %state, %total, %one : ({T}, tensor<1xf32>, tensor<i32>) -> {T}
               %next = stablehlo.add %i, %one : tensor<i32>
               %swapped = stablehlo.abs %old : tensor<1xf32>
               stablehlo.return %next, %new, %swapped : tensor<i32>, {T}, tensor<1xf32>
             }}"
        );
        assert_in_place(&body, [1.0; 3]);
    }
}
