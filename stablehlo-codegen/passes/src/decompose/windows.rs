//! Cumulative reductions, and `select_and_scatter`.

use stablehlo_ir::op::ComparisonDirection::{Eq, Lt};
use stablehlo_ir::op::{ReduceWindow, Reverse, Scatter, SelectAndScatter};
use stablehlo_ir::{ElementType, Module, Op, Operation, RegionId, TensorType};

use super::arrays::Array;

/// A scan of up to this length is done directly, with work that grows as its square.
const BLOCK: usize = 16;
/// If more windows than this can cover one element, their sources are scattered and not gathered.
const MOST_OVERLAPS: usize = 32;

/// Whether a region of scalars can be applied to whole arrays.
pub(super) fn is_liftable(module: &Module, region: RegionId) -> bool {
    module[region].ops().iter().map(|&id| &module[id]).all(|operation| {
        let is_simple = matches!(
            operation.op(),
            Op::BitcastConvert
                | Op::BroadcastInDim(_)
                | Op::Constant(_)
                | Op::Iota(_)
                | Op::Reshape
                | Op::Transpose(_)
        );
        let mut values = operation.operands().iter().chain(operation.results());
        (is_simple || operation.op().is_elementwise())
            && operation.regions().is_empty()
            && values.all(|&value| {
                module.ty(value).as_tensor().is_some_and(|ty| ty.element_count() == 1)
            })
    })
}

/// The axis of a long cumulative reduction, and whether it runs backwards.
pub(super) fn scanned_axis(
    module: &Module,
    operation: &Operation,
    window: &ReduceWindow,
) -> Option<(usize, bool)> {
    let dims = module.ty(operation.operands()[0]).as_tensor()?.dims();
    let axis = window.window_dimensions.iter().position(|&size| size > 2 * BLOCK)?;
    let is_reversed = window.padding[axis].0 == 0;
    let keeps_types = operation
        .results()
        .iter()
        .zip(operation.operands())
        .all(|(&to, &from)| module.ty(to) == module.ty(from));
    (*window == cumulative(dims, axis, is_reversed)
        && keeps_types
        && is_liftable(module, operation.regions()[0]))
    .then_some((axis, is_reversed))
}

fn cumulative(dims: &[usize], axis: usize, is_reversed: bool) -> ReduceWindow {
    let (ones, mut padding) = (vec![1; dims.len()], vec![(0, 0); dims.len()]);
    let (mut sizes, reach) = (ones.clone(), dims[axis] as i64 - 1);
    (sizes[axis], padding[axis]) = (dims[axis], if is_reversed { (0, reach) } else { (reach, 0) });
    ReduceWindow::default()
        .window_dimensions(sizes)
        .window_strides(ones.clone())
        .base_dilations(ones.clone())
        .window_dilations(ones)
        .padding(padding)
}

/// Scans blocks, scans their totals, and combines the two. The padding of the original already
/// takes the initial values for an identity.
pub(super) fn scan<'w>(
    operation: &Operation,
    window: &ReduceWindow,
    x: &[Array<'w>],
) -> Vec<Array<'w>> {
    let (sink, body, (operands, initial)) =
        (x[0].sink, operation.regions()[0], x.split_at(x.len() / 2));
    let (axis, is_reversed) = sink
        .with(|builder| scanned_axis(builder.module(), operation, window))
        .expect("the rule was chosen by it");
    let each = |arrays: &[Array<'w>], change: &dyn Fn(Array<'w>, Array<'w>) -> Array<'w>| {
        arrays
            .iter()
            .zip(initial)
            .map(|(&array, &initial)| change(array, initial))
            .collect::<Vec<_>>()
    };
    let scan = |arrays: Vec<Array<'w>>, axis| {
        let op = Op::ReduceWindow(cumulative(&arrays[0].dims(), axis, false));
        sink.push(
            op,
            &[&arrays, initial].concat(),
            &[sink.copy_of(body)],
            arrays.iter().map(|array| array.ty()).collect(),
        )
    };
    let forwards = |array: Array<'w>| {
        if is_reversed {
            array.apply(Op::Reverse(Reverse::default().dimensions(vec![axis])), &[])
        } else {
            array
        }
    };
    let length = operands[0].dims()[axis];
    let blocks = length.div_ceil(BLOCK);
    let (blocked, flat) = (
        operands[0].dims_with(axis, &[blocks, BLOCK]),
        operands[0].dims_with(axis, &[blocks * BLOCK]),
    );

    let within = scan(
        each(operands, &|array, initial| {
            forwards(array)
                .pad_axis(initial, axis, (0, (blocks * BLOCK - length) as i64))
                .reshape(&blocked)
        }),
        axis + 1,
    );
    let totals = scan(each(&within, &|array, _| array.slice(axis + 1, BLOCK - 1..BLOCK)), axis);
    let before =
        each(&totals, &|array, initial| array.pad_axis(initial, axis, (1, -1)).expand(&blocked));
    let combined =
        sink.lift(body, &if is_reversed { [within, before] } else { [before, within] }.concat());
    each(&combined, &|array, _| forwards(array.reshape(&flat).slice(axis, 0..length)))
}

pub(super) fn select_and_scatter<'w>(
    operation: &Operation,
    window: &SelectAndScatter,
    x: &[Array<'w>],
) -> Array<'w> {
    let (sink, [operand, source, initial], combine) =
        (x[0].sink, [x[0], x[1], x[2]], operation.regions()[1]);
    let (dims, count) = (operand.dims(), operand.ty().element_count());
    let (positions, nowhere) = (
        sink.iota(ElementType::I32, &[count], 0).reshape(&dims),
        sink.scalar(ElementType::I32, -1.0),
    );
    let choose = sink.body(&[operand.element(), ElementType::I32].repeat(2), |pair| {
        let is_padding = |position: Array<'w>| position.compare(Lt, position.like(0.0));
        let prefers_first = sink.lift(operation.regions()[0], &[pair[0], pair[2]])[0];
        let keeps =
            is_padding(pair[1]).select(is_padding(pair[3]), is_padding(pair[3]) | prefers_first);
        vec![keeps.select(pair[0], pair[2]), keeps.select(pair[1], pair[3])]
    });
    let ones = vec![1; dims.len()];
    let reduce = ReduceWindow::default()
        .window_dimensions(window.window_dimensions.clone())
        .window_strides(window.window_strides.clone());
    let reduce =
        reduce.base_dilations(ones.clone()).window_dilations(ones).padding(window.padding.clone());
    let types = [operand.element(), ElementType::I32]
        .map(|element| TensorType::new(element, source.dims()));
    let chosen = sink.push(
        Op::ReduceWindow(reduce),
        &[operand, positions, operand.like(0.0), nowhere],
        &[choose],
        types.into(),
    )[1];

    let element = sink.arrays(operation.results())[0].element();
    let (source, start) = (source.convert(element), initial.convert(element).expand(&dims));
    let overlaps: Vec<_> = window
        .window_dimensions
        .iter()
        .zip(&window.window_strides)
        .map(|(size, &step)| size.div_ceil(step))
        .collect();
    let candidates =
        overlaps.iter().fold(1, |product: usize, &overlap| product.saturating_mul(overlap));
    // Looking at windows repeats each for a whole stride, which may be far longer than the array.
    let strides_beyond = window.window_strides.iter().zip(&dims).any(|(step, size)| step > size);
    if candidates > MOST_OVERLAPS || strides_beyond || source.ty().element_count() == 0 {
        let scatter = Scatter::default()
            .inserted_window_dims(vec![0])
            .scatter_dims_to_operand_dims(vec![0])
            .index_vector_dim(dims.len());
        let flat = start.reshape(&[count]);
        return sink.push(
            Op::Scatter(scatter),
            &[flat, chosen, source],
            &[sink.copy_of(combine)],
            vec![flat.ty()],
        )[0];
    }
    // Each element looks at the windows that can cover it, the earliest first.
    (0..candidates).rev().fold(start, |sum, mut candidate| {
        let mut back = vec![0; dims.len()];
        back.iter_mut().zip(&overlaps).rev().for_each(|(back, overlap)| {
            (*back, candidate) = (candidate % overlap, candidate / overlap)
        });
        let spread = |array, filler| over_elements(array, filler, window, &dims, &back);
        spread(chosen, nowhere)
            .compare(Eq, positions)
            .select(sink.lift(combine, &[sum, spread(source, source.like(0.0))])[0], sum)
    })
}

/// For each element of an array of `dims`, the entry for the window that starts so many strides
/// before the last one that starts at or before the element.
fn over_elements<'w>(
    entries: Array<'w>,
    filler: Array<'w>,
    window: &SelectAndScatter,
    dims: &[usize],
    back: &[usize],
) -> Array<'w> {
    let pairs = || entries.dims().into_iter().zip(window.window_strides.iter().copied());
    let (split, joined): (Vec<_>, Vec<_>) = (
        pairs().flat_map(|(size, step)| [size, step]).collect(),
        pairs().map(|(size, step)| size * step).collect(),
    );
    let repeated = entries
        .broadcast(&split, &(0..dims.len()).map(|axis| 2 * axis).collect::<Vec<_>>())
        .reshape(&joined);
    let edges = (0..dims.len()).map(|axis| {
        let low = (back[axis] * window.window_strides[axis]) as i64 - window.padding[axis].0;
        (low, dims[axis] as i64 - joined[axis] as i64 - low)
    });
    repeated.pad(filler, &edges.collect::<Vec<_>>())
}
