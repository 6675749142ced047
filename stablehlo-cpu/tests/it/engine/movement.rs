//! Stacks, repetitions, gathers and scatters whose sizes take the engine's special paths.

use stablehlo_cpu::{Engine, Options};

use super::kernels::agrees;

fn temporary_bytes(text: &str) -> usize {
    let module = stablehlo_ir::load(text.as_bytes()).unwrap();
    Engine::new(&module, &Options::default()).unwrap().footprint().temporary_bytes
}

#[test]
fn columns_are_stacked() {
    for (element, count) in [("i8", 2), ("i16", 4), ("i32", 3), ("i64", 5)] {
        let of = |rows, columns| format!("tensor<{rows}x{columns}x{element}>");
        let (whole, column, result) = (of(50_010, 1), of(50_001, 1), of(50_001, count));
        let slices = (0..count).map(|n| {
            format!("%{n} = stablehlo.slice %x [{n}:{}, 0:1] : ({whole}) -> {column}\n", n + 50_001)
        });
        let names: Vec<_> = (0..count).map(|n| format!("%{n}")).collect();
        agrees(&format!(
            "func.func @main(%x: {whole}) -> {result} {{
               {}
               %y = stablehlo.concatenate {}, dim = 1 : ({}) -> {result}
               return %y : {result} }}",
            slices.collect::<String>(),
            names.join(", "),
            vec![column.as_str(); count].join(", "),
        ));
    }
}

/// Beside a broadcast of rows, in short planes and in long ones.
#[test]
fn elements_that_are_apart_are_read_where_they_are() {
    for (element, step) in [("i32", 2), ("i32", 3), ("i64", 3), ("i32", 4), ("i16", 2), ("i32", 5)]
    {
        for (rows, columns, spare) in [(70, 48, 0), (3, 2500, 0), (3, 2500, 1), (9, 300, 1)] {
            let whole = format!("tensor<{rows}x{}x{element}>", columns * step + spare);
            let (part, row) = (
                format!("tensor<{rows}x{columns}x{element}>"),
                format!("tensor<{columns}x{element}>"),
            );
            let (last, end) = (step - 1, columns * step);
            agrees(&format!(
                "func.func @main(%x: {whole}, %w: {row}) -> {part} {{
                   %a = stablehlo.slice %x [0:{rows}, 0:{end}:{step}] : ({whole}) -> {part}
                   %b = stablehlo.slice %x [0:{rows}, {last}:{end}:{step}] : ({whole}) -> {part}
                   %c = stablehlo.broadcast_in_dim %w, dims = [1] : ({row}) -> {part}
                   %d = stablehlo.multiply %a, %c : {part}
                   %y = stablehlo.subtract %d, %b : {part}
                   return %y : {part} }}"
            ));
        }
    }
}

#[test]
fn columns_are_gathered() {
    let (table, result) = ("tensor<7x30x100xi32>", "tensor<7x30x90xi32>");
    agrees(&format!(
        "func.func @main(%x: {table}, %at: tensor<90x1xi8>) -> {result} {{
           %y = \"stablehlo.gather\"(%x, %at) {{slice_sizes = array<i64: 7, 30, 1>,
             dimension_numbers = #stablehlo.gather<offset_dims = [0, 1], collapsed_slice_dims = [2],
               start_index_map = [2], index_vector_dim = 1>}} : ({table}, tensor<90x1xi8>) -> {result}
           return %y : {result} }}"
    ));
}

#[test]
fn narrow_elements_and_few_rows_are_transposed() {
    for (element, rows) in [("i8", 75), ("i16", 75), ("i8", 4), ("i32", 3), ("i64", 2)] {
        let (x, y) =
            (format!("tensor<{rows}x131x{element}>"), format!("tensor<131x{rows}x{element}>"));
        agrees(&format!(
            "func.func @main(%x: {x}) -> {y} {{
               %y = stablehlo.transpose %x, dims = [1, 0] : ({x}) -> {y}
               return %y : {y} }}"
        ));
    }
}

/// Joins parts of these widths, each a different function of `%x`, and returns `also` too.
fn joined(element: &str, widths: &[usize], is_transposed: bool, also: &str) -> String {
    const ROWS: usize = 20_011;
    let of = |columns: usize| format!("tensor<{ROWS}x{columns}x{element}>");
    let flipped = |rows: usize| format!("tensor<{rows}x{ROWS}x{element}>");
    let (total, mut body) = (widths.iter().sum(), String::new());
    for (n, &width) in widths.iter().enumerate() {
        body += &format!(
            "%a{n} = stablehlo.slice %x [0:{ROWS}, {n}:{}] : ({}) -> {part}
             %b{n} = stablehlo.slice %x [0:{ROWS}, 0:{width}] : ({1}) -> {part}
             %c{n} = stablehlo.multiply %a{n}, %b{n} : {part}
             %t{n} = stablehlo.transpose %c{n}, dims = [1, 0] : ({part}) -> {}\n",
            n + width,
            of(50),
            flipped(width),
            part = of(width),
        );
    }
    let list =
        |item: &dyn Fn(usize) -> String| (0..widths.len()).map(item).collect::<Vec<_>>().join(", ");
    body += &match is_transposed {
        true => format!(
            "%rows = stablehlo.concatenate {}, dim = 0 : ({}) -> {rows}
             %y = stablehlo.transpose %rows, dims = [1, 0] : ({rows}) -> {}",
            list(&|n| format!("%t{n}")),
            list(&|n| flipped(widths[n])),
            of(total),
            rows = flipped(total),
        ),
        false => format!(
            "%y = stablehlo.concatenate {}, dim = 1 : ({}) -> {}",
            list(&|n| format!("%c{n}")),
            list(&|n| of(widths[n])),
            of(total),
        ),
    };
    let types = format!("{}, {}", of(total), of(if also == "%y" { total } else { widths[0] }));
    format!("func.func @main(%x: {}) -> ({types}) {{ {body} return %y, {also} : {types} }}", of(50))
}

#[test]
fn computed_columns_are_stacked_without_being_stored() {
    for is_transposed in [false, true] {
        for (element, count, also) in
            [("i8", 4, "%y"), ("i16", 2, "%c0"), ("i32", 3, "%a0"), ("i64", 4, "%c0")]
        {
            agrees(&joined(element, &vec![1; count], is_transposed, also));
        }
        assert_eq!(temporary_bytes(&joined("i32", &[1; 3], is_transposed, "%y")), 0);
    }
}

#[test]
fn a_planned_loop_may_stack_the_columns_of_its_state() {
    for rows in [2100, 30_000] {
        let (all, one) = (format!("tensor<{rows}x4xi32>"), format!("tensor<{rows}x1xi32>"));
        let column =
            |n| format!("%{n} = stablehlo.slice %s [0:{rows}, {n}:{}] : ({all}) -> {one}\n", n + 1);
        let coverage = agrees(&format!(
            "func.func @main(%x: {all}) -> {all} {{
               %end = stablehlo.constant dense<12> : tensor<i32>
               %one = stablehlo.constant dense<1> : tensor<i32>
               %r:2 = stablehlo.while(%n = %one, %s = %x) : tensor<i32>, {all} cond {{
                 %more = stablehlo.compare LT, %n, %end : (tensor<i32>, tensor<i32>) -> tensor<i1>
                 stablehlo.return %more : tensor<i1>
               }} do {{
                 {}
                 %sum = stablehlo.add %1, %3 : {one}
                 %mixed = stablehlo.xor %sum, %0 : {one}
                 %next = stablehlo.concatenate %mixed, %2, %sum, %1, dim = 1
                   : ({one}, {one}, {one}, {one}) -> {all}
                 %m = stablehlo.add %n, %one : tensor<i32>
                 stablehlo.return %m, %next : tensor<i32>, {all}
               }}
               return %r#1 : {all} }}",
            (0..4).map(column).collect::<String>()
        ));
        assert_eq!(coverage.with_planned_loops, 1);
    }
}

#[test]
fn parts_of_short_rows_are_joined() {
    for widths in [&[3, 3, 3][..], &[1, 2, 7, 8, 1], &[16, 17, 33], &[1; 6], &[1, 2]] {
        agrees(&joined("i32", widths, false, "%y"));
        agrees(&joined("i16", widths, true, "%c0"));
    }
}

#[test]
fn a_repetition_of_a_repetition_is_one_copy() {
    for (width, down, across) in [(1, 2, 2), (3, 3, 2), (16, 2, 5), (40, 2, 3)] {
        let of = |dims: &[usize]| {
            format!(
                "tensor<{}{width}xi32>",
                dims.iter().map(|n| format!("{n}x")).collect::<String>()
            )
        };
        let [x, rows, tall, columns, y] = [
            &[30, 21][..],
            &[30, down, 21],
            &[30 * down, 21],
            &[30 * down, 21, across],
            &[30 * down, 21 * across],
        ]
        .map(of);
        let text = format!(
            "func.func @main(%x: {x}) -> {y} {{
               %0 = stablehlo.broadcast_in_dim %x, dims = [0, 2, 3] : ({x}) -> {rows}
               %1 = stablehlo.reshape %0 : ({rows}) -> {tall}
               %2 = stablehlo.broadcast_in_dim %1, dims = [0, 1, 3] : ({tall}) -> {columns}
               %y = stablehlo.reshape %2 : ({columns}) -> {y}
               return %y : {y} }}"
        );
        agrees(&text);
        assert_eq!(temporary_bytes(&text), 0);
    }
}

#[test]
fn a_gather_along_a_middle_axis_is_right_wherever_the_result_has_it() {
    for (width, taken) in [(1, 1), (3, 3), (5, 2), (8, 8), (21, 21), (40, 40)] {
        let (table, at) = (format!("tensor<3x4x100x{width}xi16>"), "tensor<5x6x1xi8>");
        for (offset_dims, shape) in [
            ("0, 1, 4", format!("3x4x5x6x{taken}")),
            ("0, 3, 4", format!("3x5x6x4x{taken}")),
            ("1, 2, 4", format!("5x3x4x6x{taken}")),
            ("0, 1, 3", format!("3x4x5x{taken}x6")),
        ] {
            let result = format!("tensor<{shape}xi16>");
            agrees(&format!(
                "func.func @main(%x: {table}, %at: {at}) -> {result} {{
                   %y = \"stablehlo.gather\"(%x, %at) {{slice_sizes = array<i64: 3, 4, 1, {taken}>,
                     dimension_numbers = #stablehlo.gather<offset_dims = [{offset_dims}],
                       collapsed_slice_dims = [2], start_index_map = [2], index_vector_dim = 2>}}
                     : ({table}, {at}) -> {result}
                   return %y : {result} }}"
            ));
        }
    }
}

#[test]
fn each_term_of_a_short_row_is_scattered_once() {
    for width in 1..26 {
        let (totals, rows) =
            (format!("tensor<100x{width}xi32>"), format!("tensor<300x{width}xi32>"));
        agrees(&format!(
            "func.func @main(%x: {totals}, %at: tensor<300x1xi8>, %rows: {rows}) -> {totals} {{
               %y = \"stablehlo.scatter\"(%x, %at, %rows) ({{
                 ^bb0(%old: tensor<i32>, %new: tensor<i32>):
                   %sum = stablehlo.add %old, %new : tensor<i32>
                   stablehlo.return %sum : tensor<i32>
               }}) {{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1],
                 inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}}
                 : ({totals}, tensor<300x1xi8>, {rows}) -> {totals}
               return %y : {totals} }}"
        ));
    }
}

#[test]
fn a_scatter_of_half_precision_rounds_after_each_update() {
    for (element, op) in
        [("bf16", "add"), ("f16", "add"), ("bf16", "multiply"), ("f16", "multiply")]
    {
        for width in [1, 5, 40] {
            let of = |rows: usize, element: &str| format!("tensor<{rows}x{width}x{element}>");
            let (totals, rows, scalar) =
                (of(100, element), of(900, element), format!("tensor<{element}>"));
            let (old, new) = (of(100, "i8"), of(900, "i8"));
            agrees(&format!(
                "func.func @main(%x: {old}, %at: tensor<900x1xi8>, %u: {new}) -> {totals} {{
                   %totals = stablehlo.convert %x : ({old}) -> {totals}
                   %whole = stablehlo.convert %u : ({new}) -> {rows}
                   %scale = stablehlo.constant dense<0.0171> : {rows}
                   %rows = stablehlo.multiply %whole, %scale : {rows}
                   %y = \"stablehlo.scatter\"(%totals, %at, %rows) ({{
                     ^bb0(%a: {scalar}, %b: {scalar}):
                       %c = stablehlo.{op} %a, %b : {scalar}
                       stablehlo.return %c : {scalar}
                   }}) {{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1],
                     inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}}
                     : ({totals}, tensor<900x1xi8>, {rows}) -> {totals}
                   return %y : {totals} }}"
            ));
        }
    }
}
