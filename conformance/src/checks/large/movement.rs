//! Elementwise ops, ops that move data, sorts and loops.

use super::case::{ADD, LONG, Large, ZERO, array, declare, floats, integers, noise};
use crate::array::ElementType::{F32, I8};
use crate::suite::Suite;

/// More operands than any driver binds at once.
const MANY: usize = 70;

/// Each position below [`LONG`] once.
fn shuffled(position: usize) -> usize {
    position * 7919 % LONG
}

fn listed(form: &str, separator: &str) -> String {
    (0..MANY).map(|n| form.replace('_', &n.to_string())).collect::<Vec<_>>().join(separator)
}

pub fn register(suite: &mut Suite) {
    elementwise(suite);
    layout(suite);
    indexing(suite);
    declare(suite, "while.turns", "A loop of 70,001 turns", || {
        let body = "%first = stablehlo.constant dense<0> : tensor<i32>
%count, %r0 = stablehlo.while(%i = %first, %x = %a0) : tensor<i32>, !a0 cond {
  %turns = stablehlo.constant dense<70001> : tensor<i32>
  %more = stablehlo.compare LT, %i, %turns : (tensor<i32>, tensor<i32>) -> tensor<i1>
  stablehlo.return %more : tensor<i1>
} do {
  %one = stablehlo.constant dense<1> : tensor<i32>
  %next = stablehlo.add %i, %one : tensor<i32>
  %sum = stablehlo.add %x, %a0 : !a0
  stablehlo.return %next, %sum : tensor<i32>, !a0
}";
        Large::new(body, vec![floats(&[3], noise)], vec![floats(&[3], |i| 70_002 * noise(i))])
    });
}

fn elementwise(suite: &mut Suite) {
    for (name, element, count, what) in [
        ("f32", F32, 17_000_003, "A product of 17 million floats"),
        ("i8", I8, 17_000_003, "A product of 17 million bytes"),
        ("past_128_mib", F32, 34_000_003, "A product of arrays of 136 MB"),
    ] {
        declare(suite, &format!("multiply.{name}"), what, move || {
            let square = array(element, &[count], |i| noise(i).pow(2));
            Large::new(
                "%r0 = stablehlo.multiply %a0, %a0 : !a0",
                vec![array(element, &[count], noise)],
                vec![square],
            )
        });
    }
    let arguments = || (0..MANY).map(|n| floats(&[100], |i| noise(100 * n + i))).collect();
    declare(suite, "add.many_operands", "A sum of 70 arguments", move || {
        let sums = (1..MANY).map(|n| format!("%s{n} = stablehlo.add %s{}, %a{n} : !a0\n", n - 1));
        let body = format!(
            "%s0 = stablehlo.negate %a0 : !a0\n{}%r0 = stablehlo.negate %s{} : !a0",
            sums.collect::<String>(),
            MANY - 1
        );
        let sum = |i| noise(i) - (1..MANY).map(|n| noise(100 * n + i)).sum::<i32>();
        Large::new(body, arguments(), vec![floats(&[100], sum)])
    });
    declare(suite, "multiply.many_results", "A program of 70 results", move || {
        let results = (0..MANY).map(|n| floats(&[100], |i| noise(i) * noise(100 * n + i)));
        Large::new(
            listed("%r_ = stablehlo.multiply %a0, %a_ : !a0", "\n"),
            arguments(),
            results.collect(),
        )
    });
    declare(suite, "concatenate.many_operands", "A concatenation of 70 arguments", move || {
        let body = format!(
            "%r0 = stablehlo.concatenate {}, dim = 0 : ({}) -> !r0",
            listed("%a_", ", "),
            listed("!a_", ", ")
        );
        Large::new(body, arguments(), vec![floats(&[100 * MANY], noise)])
    });
}

fn layout(suite: &mut Suite) {
    declare(suite, "transpose.tall", "A transpose of 200,003 rows", || {
        let result = floats(&[7, LONG], |i| noise(i % LONG * 7 + i / LONG));
        Large::new(
            "%r0 = stablehlo.transpose %a0, dims = [1, 0] : (!a0) -> !r0",
            vec![floats(&[LONG, 7], noise)],
            vec![result],
        )
    });
    declare(suite, "iota.past_2_to_the_24", "An iota of 17 million integers", || {
        Large::new(
            "%r0 = stablehlo.iota dim = 0 : !r0",
            Vec::new(),
            vec![integers(&[17_000_003], |i| i as i32)],
        )
    });
    declare(suite, "pad.long", "The padded reverse of 200,003 elements", || {
        let body = format!(
            "{ZERO}
%reversed = stablehlo.reverse %a0, dims = [0] : !a0
%r0 = stablehlo.pad %reversed, %zero, low = [1], high = [0], interior = [1] : (!a0, tensor<f32>) -> !r0"
        );
        let result = floats(&[2 * LONG], |i| (i % 2) as i32 * noise(LONG - 1 - i / 2));
        Large::new(body, vec![floats(&[LONG], noise)], vec![result])
    });
    declare(
        suite,
        "dynamic_update_slice.long",
        "An update of 200,003 bytes at an odd place",
        || {
            let arguments = vec![
                array(I8, &[2 * LONG], |_| 9),
                array(I8, &[LONG], noise),
                integers(&[], |_| 70_001),
            ];
            let result = array(I8, &[2 * LONG], |i| {
                if (70_001..70_001 + LONG).contains(&i) { noise(i - 70_001) } else { 9 }
            });
            Large::new(
                "%r0 = stablehlo.dynamic_update_slice %a0, %a1, %a2 : (!a0, !a1, !a2) -> !r0",
                arguments,
                vec![result],
            )
        },
    );
}

fn indexing(suite: &mut Suite) {
    declare(suite, "gather.long", "A gather of 200,003 elements", || {
        let body = r#"%r0 = "stablehlo.gather"(%a0, %a1) {slice_sizes = array<i64: 1>, dimension_numbers =
  #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>} : (!a0, !a1) -> !r0"#;
        let arguments = vec![floats(&[LONG], noise), integers(&[LONG, 1], |i| shuffled(i) as i32)];
        Large::new(body, arguments, vec![floats(&[LONG], |i| noise(shuffled(i)))])
    });
    for (name, places, what) in [
        ("colliding", 3, "A sum of 200,003 updates into three places"),
        ("spread", LONG, "A scatter to 200,003 places"),
    ] {
        declare(suite, &format!("scatter.{name}"), what, move || {
            let body = format!(
                r#"%r0 = "stablehlo.scatter"(%a0, %a1, %a2) ({ADD}) {{scatter_dimension_numbers =
  #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}} : (!a0, !a1, !a2) -> !r0"#
            );
            let mut sums = vec![1; places];
            (0..LONG).for_each(|i| sums[shuffled(i) % places] += noise(i));
            let indices = integers(&[LONG, 1], |i| (shuffled(i) % places) as i32);
            Large::new(
                body,
                vec![floats(&[places], |_| 1), indices, floats(&[LONG], noise)],
                vec![floats(&[places], |i| sums[i])],
            )
        });
    }
    for (name, rows, length, what) in [
        ("long", 1, LONG, "A stable sort of 200,003 pairs"),
        ("many_rows", 70_001, 5, "A stable sort of 70,001 rows"),
    ] {
        declare(suite, &format!("sort.{name}"), what, move || {
            let body = r#"%r0, %r1 = "stablehlo.sort"(%a0, %a1) ({
^bb0(%x: tensor<f32>, %y: tensor<f32>, %i: tensor<i32>, %j: tensor<i32>):
  %less = stablehlo.compare LT, %x, %y : (tensor<f32>, tensor<f32>) -> tensor<i1>
  stablehlo.return %less : tensor<i1>
}) {dimension = 1 : i64, is_stable = true} : (!a0, !a1) -> (!r0, !r1)"#;
            let (dims, mut order) = ([rows, length], (0..rows * length).collect::<Vec<_>>());
            order.sort_by_key(|&i| (i / length, noise(i)));
            let results =
                vec![floats(&dims, |i| noise(order[i])), integers(&dims, |i| order[i] as i32)];
            Large::new(body, vec![floats(&dims, noise), integers(&dims, |i| i as i32)], results)
        });
    }
}
