//! Whatever passes the verifier is prepared by the engine and, if it is small, run.

use std::time::Duration;

use fastrand::Rng;
use stablehlo_cpu::{Engine, Evaluator, LoneDevice, Options, Tensor, Value};
use stablehlo_ir::op::ComparisonDirection;
use stablehlo_ir::{BinaryOp, Builder, ElementKind, Literal, Module, Op, OpId, Result, Type};

use crate::programs::per_device;

const MOST_ELEMENTS: usize = 4096;
const MOST_OPS: usize = 2000;
const MOST_TURNS: i32 = 4;

pub fn run(input: &[u8]) -> bool {
    let loaded = stablehlo_ir::load(input).ok();
    let Some(mut module) = loaded.as_ref().and_then(per_device) else { return false };
    module.rewrite(bound_loop).expect("a counter fits any loop");
    let options = Options::default().threads(1).hot_after(Duration::ZERO);
    let (Ok(engine), Ok(evaluator)) =
        (Engine::new(&module, &options), Evaluator::new(&module, &options))
    else {
        return false;
    };
    if !is_small(&module) {
        return true;
    }
    let main = &module[module[module.main().expect("it was partitioned")].body()];
    let random = &mut Rng::with_seed(input.len() as u64);
    let arguments: Vec<_> =
        module.types(main.params()).iter().map(|ty| argument(ty, random)).collect();
    let quick = engine.run(arguments.clone(), &LoneDevice);
    if let (Ok(quick), Ok(plain)) = (quick, evaluator.run(arguments, &LoneDevice))
        && has_one_answer(&module)
    {
        assert_eq!(quick, plain, "{module}");
    }
    true
}

/// Ends a `while` after a few turns, since a mutant's may never end.
fn bound_loop(b: &mut Builder, id: OpId) -> Result<Option<Vec<stablehlo_ir::Value>>> {
    let operation = b.module()[id].clone();
    let (Op::While, &[condition, body]) = (operation.op(), operation.regions()) else {
        return Ok(None);
    };
    let state = [&[b.constant(Literal::scalar(0))], operation.operands()].concat();
    let types = b.module().types(&state);
    let condition = b.region(types.clone(), |b, state| {
        let (most, goes_on) =
            (b.constant(Literal::scalar(MOST_TURNS)), b.inline(condition, &state[1..])?);
        let has_turns = b.compare(ComparisonDirection::Lt, state[0], most)?;
        Ok(vec![b.binary(BinaryOp::And, has_turns, goes_on[0])?])
    })?;
    let body = b.region(types.clone(), |b, state| {
        let one = b.constant(Literal::scalar(1));
        Ok([vec![b.binary(BinaryOp::Add, state[0], one)?], b.inline(body, &state[1..])?].concat())
    })?;
    let bounded = b.push(Op::While, &state, &[condition, body], types);
    Ok(Some(b.module()[bounded].results()[1..].to_vec()))
}

fn all_types(module: &Module) -> impl Iterator<Item = &Type> {
    let params = module.functions().flat_map(|function| module[module[function].body()].params());
    params.chain(module.walk().flat_map(|id| module[id].results())).map(|&value| module.ty(value))
}

fn elements(ty: &Type) -> usize {
    match ty {
        Type::Tuple(parts) => parts.iter().map(elements).fold(0, usize::saturating_add),
        _ => ty.as_tensor().map_or(0, |tensor| tensor.element_count()),
    }
}

fn is_small(module: &Module) -> bool {
    // Padding lets a window be far larger than any tensor, and each of its cells takes time.
    let window = |id: OpId| match module[id].op() {
        Op::ReduceWindow(op) => op.window_dimensions.clone(),
        Op::SelectAndScatter(op) => op.window_dimensions.clone(),
        _ => Vec::new(),
    };
    let cells = module.walk().map(|id| window(id).into_iter().fold(1, usize::saturating_mul));
    module.main().is_ok_and(|main| module.inlined_op_count(main) <= MOST_OPS)
        && all_types(module).map(elements).chain(cells).all(|count| count <= MOST_ELEMENTS)
}

/// Not so with rounding, nor where an op may apply its body in any order.
fn has_one_answer(module: &Module) -> bool {
    let rounds = |ty: &Type| match ty {
        Type::Tensor(ty) => {
            matches!(ty.element().kind(), ElementKind::Float | ElementKind::Complex)
        }
        _ => *ty != Type::Token,
    };
    let is_ordered = |id: OpId| {
        module[id].regions().is_empty()
            || matches!(module[id].op(), Op::While | Op::If | Op::Case | Op::Map(_))
    };
    !all_types(module).any(rounds) && module.walk().all(is_ordered)
}

fn argument(ty: &Type, random: &mut Rng) -> Value {
    match ty {
        Type::Tuple(parts) => {
            Value::Tuple(parts.iter().map(|part| argument(part, random)).collect())
        }
        Type::Tensor(ty) => {
            // Mostly small numbers, which as indices are near the bounds.
            let mut bytes = vec![0; ty.byte_size()];
            for element in bytes.chunks_mut(ty.element().byte_width()) {
                if random.u8(..4) == 0 { random.fill(element) } else { element[0] = random.u8(..6) }
            }
            let literal = Literal::new(ty.clone(), bytes).expect("the bytes fill it");
            let bytes: Vec<u8> = literal.elements().flatten().copied().collect();
            Tensor::from_bytes(ty.element(), ty.dims(), bytes.into())
                .expect("the bytes fill it")
                .into()
        }
        _ => Value::Token,
    }
}
