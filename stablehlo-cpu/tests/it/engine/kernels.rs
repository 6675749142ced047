//! Programs that take the engine's special paths, which random ones seldom reach.

use stablehlo_cpu::{Engine, LoneDevice, Options, Tensor, Value};
use stablehlo_ir::{ElementType, Module};

use super::{CAN_FLUSH, Coverage, agrees_with_the_evaluator};

fn noise(random: &mut fastrand::Rng, element: ElementType, dims: &[usize]) -> Value {
    let mut bytes = vec![0u8; dims.iter().product::<usize>() * element.byte_width()];
    random.fill(&mut bytes);
    Tensor::from_slice(element, dims, &bytes).unwrap().into()
}

/// Gives `@main` random integers, whose sums and products are exact in any order.
fn on_noise(text: &str) -> (Module, Vec<Value>) {
    let module: Module = stablehlo_ir::load(text.as_bytes()).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let signature = &text[..text.find("->").unwrap()];
    let argument = |ty: &str| -> Value {
        let (dims, element) = ty[..ty.find('>').unwrap()].rsplit_once('x').unwrap();
        let dims: Vec<usize> = dims.split('x').map(|size| size.parse().unwrap()).collect();
        noise(&mut random, ElementType::from_name(element).unwrap(), &dims)
    };
    (module, signature.split("tensor<").skip(1).map(argument).collect())
}

pub fn agrees(text: &str) -> Coverage {
    let mut coverage = Coverage::default();
    agrees_with_the_evaluator(0, &on_noise(text), false, &mut coverage);
    coverage
}

#[test]
fn integer_products_wrap_as_the_evaluators_do() {
    let types = [("i8", "i32"), ("ui8", "i32"), ("i8", "i8"), ("i16", "i32"), ("i32", "i32")];
    for (operand, result) in types.into_iter().chain([("ui32", "ui32"), ("i64", "i64")]) {
        for (m, k, n) in [(1, 1, 1), (3, 5, 2), (1, 301, 70), (70, 301, 1), (67, 531, 45)] {
            let (a, b) =
                (format!("tensor<{m}x{k}x{operand}>"), format!("tensor<{k}x{n}x{operand}>"));
            let c = format!("tensor<{m}x{n}x{result}>");
            agrees(&format!(
                "func.func @main(%a: {a}, %b: {b}) -> {c} {{
                   %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : ({a}, {b}) -> {c}
                   return %c : {c} }}"
            ));
        }
    }
}

#[test]
fn products_of_bytes_are_exact_for_each_sign_and_layout() {
    let signs = [("i8", "i8"), ("i8", "ui8"), ("ui8", "i8"), ("ui8", "ui8"), ("i8", "i16")];
    let shapes =
        [(1, 12, 4, 13), (3, 17, 24, 40), (1, 70, 300, 45), (1, 12, 4096, 12), (2, 20, 6, 20)];
    for ((left, right), (batch, m, k, n)) in signs.into_iter().flat_map(|x| shapes.map(|y| (x, y)))
    {
        let of = |dims: [usize; 2], element| {
            format!("tensor<{batch}x{}x{}x{element}>", dims[0], dims[1])
        };
        let (a, wide_a, c, flipped) =
            (of([m, k], left), of([m, k], "i32"), of([m, n], "i32"), of([n, m], "i32"));
        for (dims, depth) in [([k, n], 1), ([n, k], 2)] {
            let (b, wide_b) = (of(dims, right), of(dims, "i32"));
            let product = format!(
                "stablehlo.dot_general %x, %y, batching_dims = [0] x [0],
                   contracting_dims = [2] x [{depth}] : ({wide_a}, {wide_b}) -> {c}"
            );
            agrees(&format!(
                "func.func @main(%a: {a}, %b: {b}) -> ({c}, {flipped}) {{
                   %x = stablehlo.convert %a : ({a}) -> {wide_a}
                   %y = stablehlo.convert %b : ({b}) -> {wide_b}
                   %c = {product}
                   %d = {product}
                   %t = stablehlo.transpose %d, dims = [0, 2, 1] : ({c}) -> {flipped}
                   return %c, %t : {c}, {flipped} }}"
            ));
        }
    }
}

/// Small whole numbers are exact in `bf16`, and so are their sums in `f32`, in any order.
#[test]
fn large_products_of_bf16_are_right_in_each_layout() {
    for (m, k, n) in [(96, 2, 97), (100, 530, 131), (97, 31, 96), (8, 300, 700), (13, 77, 1100)] {
        for (rows, columns, depth) in [(k, n, 0), (n, k, 1)] {
            let factor = |name: &str, rows: usize, columns: usize| {
                let of = |element| format!("tensor<{rows}x{columns}x{element}>");
                let (bytes, floats) = (of("i8"), of("bf16"));
                let text = format!("%{name} = stablehlo.convert %{name}0 : ({bytes}) -> {floats}");
                (format!("%{name}0: {bytes}"), text, floats)
            };
            let (a, b, c) =
                (factor("a", m, k), factor("b", rows, columns), format!("tensor<{m}x{n}xf32>"));
            let text = format!(
                "func.func @main({}, {}) -> {c} {{
                   {}
                   {}
                   %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [{depth}] : ({}, {}) -> {c}
                   return %c : {c} }}",
                a.0, b.0, a.1, b.1, a.2, b.2
            );
            agrees_with_the_evaluator(0, &on_noise(&text), CAN_FLUSH, &mut Coverage::default());
        }
    }
}

#[test]
fn a_convolution_of_a_dilated_input_is_right_in_every_phase() {
    let paddings = [[0, 0], [2, 1], [3, 3], [1, 6], [-2, 1], [7, -3]];
    for ([low, high], (dilation, taps)) in
        paddings.into_iter().flat_map(|x| [(2, 2), (2, 3), (3, 5), (4, 4), (3, 2)].map(|y| (x, y)))
    {
        let (input, kernel) = ("tensor<2x5x7x4xi32>", format!("tensor<{taps}x{taps}x2x6xi32>"));
        let [rows, columns] = [5, 7].map(|n| (n - 1) * dilation + 2 + low + high - taps);
        let result = format!("tensor<2x{rows}x{columns}x6xi32>");
        agrees(&format!(
            "func.func @main(%x: {input}, %k: {kernel}) -> {result} {{
               %y = stablehlo.convolution(%x, %k) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
                 window = {{pad = [[{low}, {high}], [{low}, {high}]], lhs_dilate = [{dilation}, {dilation}]}}
                 {{batch_group_count = 1 : i64, feature_group_count = 2 : i64}}
                 : ({input}, {kernel}) -> {result}
               return %y : {result} }}"
        ));
    }
}

#[test]
fn a_long_batch_of_tiny_products_is_right_in_any_layout() {
    for (m, k, n) in [(3, 3, 3), (4, 2, 1), (1, 4, 1), (2, 3, 4)] {
        let (a, c) = (format!("tensor<20x{m}x{k}x30xi32>"), format!("tensor<20x30x{m}x{n}xi32>"));
        let b = format!("tensor<30x20x{n}x{k}xi32>");
        agrees(&format!(
            "func.func @main(%a: {a}, %b: {b}) -> {c} {{
               %c = stablehlo.dot_general %a, %b, batching_dims = [0, 3] x [1, 0],
                 contracting_dims = [2] x [3] : ({a}, {b}) -> {c}
               return %c : {c} }}"
        ));
    }
}

#[test]
fn evenly_spaced_tiny_products_are_right() {
    for (m, k, n) in [(2, 2, 2), (3, 3, 3), (3, 5, 7), (4, 4, 4), (9, 2, 5)] {
        let of = |rows, columns| format!("tensor<2001x{rows}x{columns}xi32>");
        let (a, b, c) = (of(m, k), of(k, n), of(m, n));
        agrees(&format!(
            "func.func @main(%a: {a}, %b: {b}) -> {c} {{
               %c = stablehlo.dot_general %a, %b, batching_dims = [0] x [0],
                 contracting_dims = [2] x [1] : ({a}, {b}) -> {c}
               return %c : {c} }}"
        ));
    }
}

/// The operands are made of small whole numbers, whose sums every type holds exactly.
#[test]
fn narrow_and_complex_elements_are_scattered_and_summed() {
    let cases = [
        ("bf16", "add"),
        ("f16", "maximum"),
        ("ui8", "maximum"),
        ("i16", "multiply"),
        ("ui8", "subtract"),
        ("complex<f32>", "add"),
    ];
    for (element, op) in cases {
        let (scalar, table, rows) = (
            format!("tensor<{element}>"),
            format!("tensor<100x5x{element}>"),
            format!("tensor<300x5x{element}>"),
        );
        let small = |name: &str, rows: usize| {
            let of = |element| format!("tensor<{rows}x5x{element}>");
            let (bytes, floats, result) = (of("i8"), of("f32"), of(element));
            let last = match element {
                "complex<f32>" => format!("stablehlo.complex %{name}2, %{name}3 : {result}"),
                _ => format!("stablehlo.convert %{name}2 : ({floats}) -> {result}"),
            };
            format!(
                "%{name}0 = stablehlo.popcnt %{name} : {bytes}
                 %{name}2 = stablehlo.convert %{name}0 : ({bytes}) -> {floats}
                 %{name}3 = stablehlo.multiply %{name}2, %{name}2 : {floats}
                 %{name}4 = {last}"
            )
        };
        let body = format!(
            "({{ ^bb0(%a: {scalar}, %b: {scalar}):
               %c = stablehlo.{op} %a, %b : {scalar}
               stablehlo.return %c : {scalar} }})"
        );
        let (x, u, totals) = (small("x", 100), small("u", 300), format!("tensor<100x{element}>"));
        agrees(&format!(
            "func.func @main(%x: tensor<100x5xi8>, %at: tensor<300x1xi8>, %u: tensor<300x5xi8>) -> ({table}, {totals}) {{
               {x}
               {u}
               %y = \"stablehlo.scatter\"(%x4, %at, %u4) {body} {{scatter_dimension_numbers =
                 #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0],
                   scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}}
                 : ({table}, tensor<300x1xi8>, {rows}) -> {table}
               %one = stablehlo.constant dense<1> : tensor<i8>
               %first = stablehlo.convert %one : (tensor<i8>) -> {scalar}
               %sums = \"stablehlo.reduce\"(%x4, %first) {body} {{dimensions = array<i64: 1>}}
                 : ({table}, {scalar}) -> {totals}
               return %y, %sums : {table}, {totals} }}"
        ));
    }
}

#[test]
fn large_pooling_is_right_at_every_edge() {
    let (input, size) = ("tensor<101x90xi32>", [101, 90]);
    let paddings = [[1, 1], [0, 1], [2, 0], [7, 9], [-3, 2], [1, -4]];
    for ([low, high], (taps, spacing, stride)) in
        paddings.into_iter().flat_map(|x| [(3, 1, 2), (2, 3, 3), (8, 1, 4)].map(|y| (x, y)))
    {
        let [rows, columns] =
            size.map(|n| (n + low + high - (taps - 1) * spacing - 1) / stride + 1);
        let result = format!("tensor<{rows}x{columns}xi32>");
        agrees(&format!(
            "func.func @main(%x: {input}) -> {result} {{
               %zero = stablehlo.constant dense<0> : tensor<i32>
               %0 = \"stablehlo.reduce_window\"(%x, %zero) ({{ ^bb0(%a: tensor<i32>, %b: tensor<i32>):
                 %sum = stablehlo.add %a, %b : tensor<i32>
                 stablehlo.return %sum : tensor<i32>
               }}) {{window_dimensions = array<i64: {taps}, {taps}>, window_strides = array<i64: {stride}, {stride}>,
                 window_dilations = array<i64: {spacing}, {spacing}>,
                 padding = dense<[[{low}, {high}], [{low}, {high}]]> : tensor<2x2xi64>}}
                 : ({input}, tensor<i32>) -> {result}
               return %0 : {result} }}"
        ));
    }
}

#[test]
fn a_sum_of_padded_arrays_is_right_whether_or_not_they_overlap() {
    for (low, high, fill) in [(1, 0, 0), (0, 1, 0), (1, 0, 7), (2, -1, 0)] {
        let (part, whole) = ("tensor<9x40xi32>", "tensor<9x80xi32>");
        agrees(&format!(
            "func.func @main(%a: {part}, %b: {part}) -> {whole} {{
               %fill = stablehlo.constant dense<{fill}> : tensor<i32>
               %p = stablehlo.pad %a, %fill, low = [0, 0], high = [0, 1], interior = [0, 1]
                 : ({part}, tensor<i32>) -> {whole}
               %q = stablehlo.pad %b, %fill, low = [0, {low}], high = [0, {high}], interior = [0, 1]
                 : ({part}, tensor<i32>) -> {whole}
               %sum = stablehlo.add %p, %q : {whole}
               return %sum : {whole} }}"
        ));
    }
}

#[test]
fn a_short_last_axis_may_be_computed_first() {
    for last in [2, 3, 5] {
        let (points, pairs) =
            (format!("tensor<90x{last}xi32>"), format!("tensor<90x90x{last}xi32>"));
        agrees(&format!(
            "func.func @main(%x: {points}) -> ({pairs}, {points}) {{
               %a = stablehlo.broadcast_in_dim %x, dims = [0, 2] : ({points}) -> {pairs}
               %b = stablehlo.broadcast_in_dim %x, dims = [1, 2] : ({points}) -> {pairs}
               %d = stablehlo.subtract %a, %b : {pairs}
               %p = stablehlo.multiply %d, %b : {pairs}
               %zero = stablehlo.constant dense<0> : tensor<i32>
               %s = stablehlo.reduce(%p init: %zero) applies stablehlo.add across dimensions = [1]
                 : ({pairs}, tensor<i32>) -> {points}
               return %d, %s : {pairs}, {points} }}"
        ));
    }
}

#[test]
fn a_loop_over_vectors_is_planned_and_may_swap_its_state() {
    let ty = "tensor<300xi32>";
    let coverage = agrees(&format!(
        "func.func @main(%x: {ty}, %y: {ty}) -> ({ty}, {ty}) {{
           %zero = stablehlo.constant dense<0> : tensor<i32>
           %r:3 = stablehlo.while(%n = %zero, %a = %x, %b = %y) : tensor<i32>, {ty}, {ty} cond {{
             %end = stablehlo.constant dense<101> : tensor<i32>
             %go = stablehlo.compare LT, %n, %end : (tensor<i32>, tensor<i32>) -> tensor<i1>
             stablehlo.return %go : tensor<i1>
           }} do {{
             %one = stablehlo.constant dense<1> : tensor<i32>
             %next = stablehlo.add %n, %one : tensor<i32>
             %back = stablehlo.reverse %a, dims = [0] : {ty}
             %sum = stablehlo.add %back, %b : {ty}
             stablehlo.return %next, %sum, %a : tensor<i32>, {ty}, {ty}
           }}
           return %r#1, %r#2 : {ty}, {ty} }}"
    ));
    assert_eq!(coverage.with_planned_loops, 1);
}

#[test]
fn a_planned_loop_may_keep_a_row_that_it_read_for_the_next_turn() {
    let (table, row) = ("tensor<40x300xi32>", "tensor<1x300xi32>");
    let coverage = agrees(&format!(
        "func.func @main(%table: {table}, %x: {row}) -> ({row}, {row}) {{
           %zero = stablehlo.constant dense<0> : tensor<i32>
           %r:3 = stablehlo.while(%n = %zero, %last = %x, %sum = %x) : tensor<i32>, {row}, {row} cond {{
             %end = stablehlo.constant dense<45> : tensor<i32>
             %go = stablehlo.compare LT, %n, %end : (tensor<i32>, tensor<i32>) -> tensor<i1>
             stablehlo.return %go : tensor<i1>
           }} do {{
             %one = stablehlo.constant dense<1> : tensor<i32>
             %next = stablehlo.add %n, %one : tensor<i32>
             %row = stablehlo.dynamic_slice %table, %n, %zero, sizes = [1, 300]
               : ({table}, tensor<i32>, tensor<i32>) -> {row}
             %step = stablehlo.multiply %row, %last : {row}
             %more = stablehlo.add %sum, %step : {row}
             stablehlo.return %next, %row, %more : tensor<i32>, {row}, {row}
           }}
           return %r#1, %r#2 : {row}, {row} }}"
    ));
    assert_eq!(coverage.with_planned_loops, 1);
}

#[test]
fn threads_change_no_bit_of_a_factorisation() {
    for (batch, n) in [(1, 300), (3, 70), (400, 5)] {
        let ty = format!("tensor<{batch}x{n}x{n}xf64>");
        let text = format!(
            "func.func @main(%a: {ty}) -> ({ty}, {ty}) {{
               %l = stablehlo.cholesky %a, lower = true : {ty}
               %x = \"stablehlo.triangular_solve\"(%l, %a) {{left_side = true, lower = true,
                 unit_diagonal = false, transpose_a = #stablehlo<transpose TRANSPOSE>}}
                 : ({ty}, {ty}) -> {ty}
               return %l, %x : {ty}, {ty} }}"
        );
        let module = stablehlo_ir::load(text.as_bytes()).unwrap();
        let mut random = fastrand::Rng::with_seed(1);
        let element = |at: usize| if at / n % n == at % n { n as f64 } else { random.f64() };
        let elements: Vec<_> = (0..batch * n * n).map(element).collect();
        let a = Tensor::from_slice(ElementType::F64, &[batch, n, n], &elements).unwrap();
        let [one, several] = [1, 5].map(|threads| {
            let engine = Engine::new(&module, &Options::default().threads(threads)).unwrap();
            engine.run(vec![a.clone().into()], &LoneDevice).unwrap()
        });
        assert!(one.iter().flat_map(super::bits).all(|bits| f64::from_bits(bits).is_finite()));
        super::assert_same(0, &module, &several, &one);
    }
}

#[test]
fn large_rolls_and_paddings_are_read_a_tile_at_a_time() {
    for (element, rows, columns) in [("i8", 200, 301), ("i32", 3, 9001), ("i64", 700, 130)] {
        let of = |rows: usize, columns: usize| format!("tensor<{rows}x{columns}x{element}>");
        let (whole, last_row, last_column) = (of(rows, columns), rows - 1, columns - 1);
        let (upper, row) = (of(last_row, columns), of(1, columns));
        let (left, column) = (of(rows, last_column), of(rows, 1));
        agrees(&format!(
            "func.func @main(%x: {whole}) -> ({whole}, {whole}) {{
               %upper = stablehlo.slice %x [0:{last_row}, 0:{columns}] : ({whole}) -> {upper}
               %row = stablehlo.slice %x [{last_row}:{rows}, 0:{columns}] : ({whole}) -> {row}
               %down = stablehlo.concatenate %row, %upper, dim = 0 : ({row}, {upper}) -> {whole}
               %left = stablehlo.slice %x [0:{rows}, 0:{last_column}] : ({whole}) -> {left}
               %column = stablehlo.slice %x [0:{rows}, {last_column}:{columns}] : ({whole}) -> {column}
               %mirror = stablehlo.reverse %left, dims = [1] : {left}
               %right = stablehlo.concatenate %column, %mirror, dim = 1 : ({column}, {left}) -> {whole}
               %fill = stablehlo.constant dense<7> : tensor<{element}>
               %spread = stablehlo.pad %x, %fill, low = [1, 1], high = [-1, -{columns}], interior = [0, 1]
                 : ({whole}, tensor<{element}>) -> {whole}
               %sum = stablehlo.add %down, %right : {whole}
               %all = stablehlo.xor %sum, %spread : {whole}
               %again = stablehlo.subtract %right, %x : {whole}
               return %all, %again : {whole}, {whole} }}"
        ));
    }
}

/// Scatters rows that are computed from gathered ones, and returns `also` beside the result.
fn message_passing(edges: usize, width: usize, adds: bool, also: &str) -> String {
    let (nodes, rows) = (format!("tensor<50x{width}xi32>"), format!("tensor<{edges}x{width}xi32>"));
    let (ends, weights) = (format!("tensor<{edges}x1xi8>"), format!("tensor<{edges}xi32>"));
    let body = match adds {
        true => "%sum = stablehlo.add %old, %new : tensor<i32>\n stablehlo.return %sum",
        false => "stablehlo.return %new",
    };
    let other = if also == "%x" { &nodes } else { &rows };
    format!(
        "func.func @main(%x: {nodes}, %into: {nodes}, %from: {ends}, %to: {ends}, %w: {weights})
             -> ({nodes}, {other}) {{
           %sent = \"stablehlo.gather\"(%x, %from) {{slice_sizes = array<i64: 1, {width}>,
             dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0],
               start_index_map = [0], index_vector_dim = 1>}} : ({nodes}, {ends}) -> {rows}
           %weights = stablehlo.broadcast_in_dim %w, dims = [0] : ({weights}) -> {rows}
           %scaled = stablehlo.multiply %sent, %weights : {rows}
           %updates = stablehlo.xor %scaled, %sent : {rows}
           %0 = \"stablehlo.scatter\"(%into, %to, %updates) ({{
             ^bb0(%old: tensor<i32>, %new: tensor<i32>):
               {body} : tensor<i32>
           }}) {{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1],
             inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}}
             : ({nodes}, {ends}, {rows}) -> {nodes}
           return %0, {also} : {nodes}, {other} }}"
    )
}

#[test]
fn a_loop_that_scatters_in_batches_is_planned() {
    let (nodes, ends) = ("tensor<50x65xi32>", "tensor<4201x1xi8>");
    let (weights, step) = ("tensor<4201xi32>", message_passing(4_201, 65, true, "%x"));
    let step = step.replace("@main", "private @step");
    let coverage = agrees(&format!(
        "func.func @main(%x: {nodes}, %from: {ends}, %to: {ends}, %w: {weights}) -> {nodes} {{
           %one = stablehlo.constant dense<1> : tensor<i32>
           %end = stablehlo.constant dense<300> : tensor<i32>
           %last:2 = stablehlo.while(%turn = %one, %y = %x) : tensor<i32>, {nodes} cond {{
             %more = stablehlo.compare LT, %turn, %end : (tensor<i32>, tensor<i32>) -> tensor<i1>
             stablehlo.return %more : tensor<i1>
           }} do {{
             %z:2 = func.call @step(%x, %y, %from, %to, %w)
               : ({nodes}, {nodes}, {ends}, {ends}, {weights}) -> ({nodes}, {nodes})
             %next = stablehlo.shift_left %turn, %turn : tensor<i32>
             stablehlo.return %next, %z#0 : tensor<i32>, {nodes}
           }}
           return %last#1 : {nodes} }}
         {step}"
    ));
    assert_eq!(coverage.with_planned_loops, 1);
}

#[test]
fn a_scatter_computes_large_updates_a_batch_at_a_time() {
    for (edges, width, adds, also) in [
        (270_001, 1, true, "%x"),
        (40_001, 7, true, "%scaled"),
        (4_201, 65, false, "%x"),
        (29, 10_007, true, "%x"),
        (4_201, 64, true, "%updates"),
    ] {
        agrees(&message_passing(edges, width, adds, also));
    }
    let module = stablehlo_ir::load(message_passing(1 << 16, 64, true, "%x").as_bytes()).unwrap();
    let held = Engine::new(&module, &Options::default()).unwrap().footprint().temporary_bytes;
    let (offsets, batch) = (2 * (4 << 16), (512 << 10) + 4 * 64);
    assert_eq!(held, offsets + batch, "the updates would take 16 MiB");
}

#[test]
fn an_argmax_of_given_positions_keeps_the_first_nan_and_the_last_zero() {
    let (x, at) = ("tensor<3x40xf32>", "tensor<3x40xi8>");
    let (best, chosen) = ("tensor<3xf32>", "tensor<3xi8>");
    let text = format!(
        "func.func @main(%x: {x}, %at: {at}) -> ({best}, {chosen}) {{
           %lowest = stablehlo.constant dense<0xFF800000> : tensor<f32>
           %zero = stablehlo.constant dense<0> : tensor<i8>
           %0:2 = \"stablehlo.reduce\"(%x, %at, %lowest, %zero) ({{
             ^bb0(%a: tensor<f32>, %i: tensor<i8>, %b: tensor<f32>, %j: tensor<i8>):
               %more = stablehlo.compare GT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
               %nan = stablehlo.compare NE, %a, %a : (tensor<f32>, tensor<f32>) -> tensor<i1>
               %same = stablehlo.compare EQ, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
               %lower = stablehlo.compare LT, %i, %j : (tensor<i8>, tensor<i8>) -> tensor<i1>
               %wins = stablehlo.or %more, %nan : tensor<i1>
               %ties = stablehlo.and %same, %lower : tensor<i1>
               %stays = stablehlo.or %wins, %ties : tensor<i1>
               %value = stablehlo.select %wins, %a, %b : tensor<i1>, tensor<f32>
               %position = stablehlo.select %stays, %i, %j : tensor<i1>, tensor<i8>
               stablehlo.return %value, %position : tensor<f32>, tensor<i8>
           }}) {{dimensions = array<i64: 1>}} : ({x}, {at}, tensor<f32>, tensor<i8>) -> ({best}, {chosen})
           return %0#0, %0#1 : {best}, {chosen} }}"
    );
    let (mut values, nan) = ([[-1f32; 40]; 3], f32::from_bits(0x7fc0_0001));
    [values[0][3], values[0][9]] = [0.0, -0.0];
    [values[1][1], values[1][5], values[1][30]] = [7.0, nan, f32::NAN];
    [values[2][0], values[2][39]] = [2.0, 2.0];
    let positions: Vec<u8> = (0..120).map(|at| 100 - at % 40).collect();
    let arguments = [
        Tensor::from_slice(ElementType::F32, &[3, 40], values.as_flattened()),
        Tensor::from_slice(ElementType::I8, &[3, 40], &positions),
    ];
    let engine = Engine::new(&stablehlo_ir::load(text.as_bytes()).unwrap(), &Options::default());
    let results = engine.unwrap().run(arguments.map(|x| x.unwrap().into()).into(), &LoneDevice);
    let results: Vec<_> = results.unwrap().into_iter().map(|x| x.into_tensor().unwrap()).collect();
    assert_eq!(results[0].bytes(), [-0.0, nan, 2.0].map(f32::to_ne_bytes).concat());
    assert_eq!(results[1].bytes(), [91, 95, 61]);
}

/// Pads, shifts, updates twice and trims an array, at places that depend on `%at`.
fn halo_exchange(rows: usize, element: &str, interior: usize) -> String {
    let ty = |rows: usize, columns: usize| format!("tensor<{rows}x{columns}x{element}>");
    let (x, part, shifted, result) = (ty(rows, 90), ty(40, 7), ty(rows + 30, 95), ty(rows, 88));
    let (turned, padded) = (ty(7, 40), ty(rows + (rows - 1) * interior + 157, 190));
    let starts = (0..6).map(|n| {
        format!(
            "%one{n} = stablehlo.slice %at [{n}:{}] : (tensor<6xi8>) -> tensor<1xi8>
             %s{n} = stablehlo.reshape %one{n} : (tensor<1xi8>) -> tensor<i8>\n",
            n + 1
        )
    });
    let (starts, corner) = (starts.collect::<String>(), "tensor<i8>, tensor<i8>");
    format!(
        "func.func @main(%x: {x}, %part: {part}, %at: tensor<6xi8>) -> {result} {{
           {starts}
           %zero = stablehlo.constant dense<0> : tensor<{element}>
           %0 = stablehlo.pad %x, %zero, low = [160, 60], high = [-3, 40], interior = [{interior}, 0]
             : ({x}, tensor<{element}>) -> {padded}
           %1 = stablehlo.dynamic_slice %0, %s0, %s1, sizes = [{}, 95] : ({padded}, {corner}) -> {shifted}
           %2 = stablehlo.dynamic_update_slice %1, %part, %s2, %s3 : ({shifted}, {part}, {corner}) -> {shifted}
           %turned = stablehlo.transpose %part, dims = [1, 0] : ({part}) -> {turned}
           %3 = stablehlo.dynamic_update_slice %2, %turned, %s4, %s5 : ({shifted}, {turned}, {corner}) -> {shifted}
           %4 = stablehlo.slice %3 [20:{}, 7:95] : ({shifted}) -> {result}
           return %4 : {result} }}",
        rows + 30,
        rows + 20,
    )
}

#[test]
fn a_halo_exchange_copies_each_part_once() {
    let mut random = fastrand::Rng::with_seed(1);
    for (element, interior) in [("i8", 0), ("i32", 0), ("i64", 0), ("i32", 1)] {
        let module = stablehlo_ir::load(halo_exchange(400, element, interior).as_bytes()).unwrap();
        let element = ElementType::from_name(element).unwrap();
        for _ in 0..8 {
            let shapes = [(element, &[400, 90][..]), (element, &[40, 7]), (ElementType::I8, &[6])];
            let arguments = shapes.map(|(element, dims)| noise(&mut random, element, dims));
            let program = (module.clone(), arguments.into());
            agrees_with_the_evaluator(0, &program, false, &mut Coverage::default());
        }
    }
    let module = stablehlo_ir::load(halo_exchange(4000, "i32", 0).as_bytes()).unwrap();
    let held = Engine::new(&module, &Options::default()).unwrap().footprint().temporary_bytes;
    assert!(held < 1000, "{held} bytes are held beside the arguments and the result");
}
