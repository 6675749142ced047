//! The loops around a turn.

use cranelift_codegen::cursor::{Cursor as _, FuncCursor};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{AbiParam, Function, InstBuilder, MemFlagsData};
use cranelift_codegen::isa::TargetFrontendConfig;

use super::select::Body;
use crate::compound::signature::{Cursor, Signature};
use crate::compound::turn::{self, Vectors};
use crate::elementwise::Formula;

pub(super) fn build(
    formula: &Formula,
    signature: &Signature,
    vectors: Vectors,
    target: TargetFrontendConfig,
) -> Function {
    let (word, flags) = (target.pointer_type(), MemFlagsData::trusted());
    let mut function = Function::new();
    function.signature.call_conv = target.default_call_conv;
    function.signature.params = vec![AbiParam::new(word); 3];
    let blocks = [(); 6].map(|()| function.dfg.make_block());
    blocks.iter().for_each(|&block| function.layout.append_block(block));
    let [entry, row, turn, last_turn, next_row, exit] = blocks;
    let [table, last, rows, rows_left, position] =
        [entry, entry, entry, row, turn].map(|block| function.dfg.append_block_param(block, word));
    let offset = |array: usize, field: usize| {
        (array * size_of::<Cursor>() + field * size_of::<usize>()) as i32
    };

    let mut code = FuncCursor::new(&mut function).at_bottom(entry);
    let [zero, one, step] = [0, 1, vectors.step() as i64].map(|n| code.ins().iconst(word, n));
    code.ins().jump(row, &[rows.into()]);

    code.goto_bottom(row);
    let arrays = 0..signature.array_count();
    let starts: Vec<_> =
        arrays.map(|n| code.ins().load(word, flags, table, offset(n, 0))).collect();
    code.ins().jump(turn, &[zero.into()]);

    code.goto_bottom(turn);
    let mut body = Body::new(code, vectors, [entry, row], &starts, position);
    turn::emit(formula, signature, vectors, &mut body);
    let mut code = body.code;
    let next = code.ins().iadd(position, step);
    let fits = code.ins().icmp(IntCC::UnsignedLessThanOrEqual, next, last);
    code.ins().brif(fits, turn, &[next.into()], last_turn, &[]);

    // The last turn is at the last position, and so may do some elements again.
    code.goto_bottom(last_turn);
    let is_short = code.ins().icmp(IntCC::UnsignedLessThan, position, last);
    code.ins().brif(is_short, turn, &[last.into()], next_row, &[]);

    code.goto_bottom(next_row);
    for (array, &start) in starts.iter().enumerate().filter(|_| signature.shape.has_rows) {
        let pitch = code.ins().load(word, flags, table, offset(array, 1));
        let moved = code.ins().iadd(start, pitch);
        code.ins().store(flags, moved, table, offset(array, 0));
    }
    let rows_left = code.ins().isub(rows_left, one);
    code.ins().brif(rows_left, row, &[rows_left.into()], exit, &[]);

    code.goto_bottom(exit);
    code.ins().return_(&[]);
    function
}
