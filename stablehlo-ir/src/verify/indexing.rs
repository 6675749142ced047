//! Ops whose indices are operands.

use super::dims::{expect_length, expect_sorted, expect_within, other_dims, pick};
use super::shapes::expect_sizes;
use super::site::{Kinds, Site, common_shape, expect_type};
use crate::error::{Error, Result, require};
use crate::op;
use crate::types::TensorType;

pub(super) fn dynamic_slice(site: &Site, sizes: &[usize]) -> Result<()> {
    let operands = site.operands()?;
    start_indices(operands[0], &operands[1..])?;
    expect_within("slice_sizes", sizes, operands[0])?;
    site.expect_inferred()
}

pub(super) fn dynamic_update_slice(site: &Site) -> Result<()> {
    let operands = site.operands()?;
    let (operand, update) = (operands[0], operands[1]);
    start_indices(operand, &operands[2..])?;
    expect_within("the shape of the update", update.dims(), operand)?;
    expect_type("the update", update, operand.element(), update.dims())?;
    site.expect_inferred()
}

fn start_indices(operand: &TensorType, indices: &[&TensorType]) -> Result<()> {
    expect_length("the list of start indices", indices, operand.rank())?;
    indices.iter().try_for_each(|index| {
        Kinds::INTEGER.check("a start index", index)?;
        expect_type("a start index", index, indices[0].element(), &[])
    })
}

/// A list of dimensions with the name of its attribute.
type Named<'a> = (&'a str, &'a [usize]);

/// The dimension numbers of a gather or a scatter, which mirror each other.
struct Indexing<'a> {
    window: Named<'a>,
    dropped: Named<'a>,
    operand_batching: Named<'a>,
    indices_batching: Named<'a>,
    index_map: Named<'a>,
    index_vector_dim: usize,
}

/// What checked dimension numbers say about the gathered or scattered tensor.
struct Slices {
    /// The operand's dimensions that its window dimensions stand for.
    kept: Vec<usize>,
    /// Its other dimensions.
    batch: Vec<usize>,
    /// Their sizes.
    batch_sizes: Vec<usize>,
}

impl Indexing<'_> {
    fn check(&self, operand: &TensorType, indices: &TensorType) -> Result<Slices> {
        let Self {
            window,
            dropped,
            operand_batching,
            indices_batching,
            index_map,
            index_vector_dim,
        } = *self;
        let disjoint = |first: Named, second: Named, rank| {
            other_dims(&format!("{} and {}", first.0, second.0), &[first.1, second.1], rank)
        };
        Kinds::INTEGER.check("the tensor of indices", indices)?;
        require!(
            index_vector_dim <= indices.rank(),
            "index_vector_dim {index_vector_dim} is out of range for {indices}"
        );
        [window, dropped, operand_batching]
            .iter()
            .try_for_each(|(name, dims)| expect_sorted(name, dims))?;

        let kept = disjoint(dropped, operand_batching, operand.rank())?;
        expect_length(window.0, window.1, kept.len())?;
        disjoint(index_map, operand_batching, operand.rank())?;
        let mut batch_sizes = indices.dims().to_vec();
        let has_vectors = index_vector_dim < indices.rank();
        expect_length(
            index_map.0,
            index_map.1,
            if has_vectors { batch_sizes.remove(index_vector_dim) } else { 1 },
        )?;

        let vector_dim: &[usize] = if has_vectors { &[index_vector_dim] } else { &[] };
        disjoint(indices_batching, ("index_vector_dim", vector_dim), indices.rank())?;
        let sizes =
            (pick(operand.dims(), operand_batching.1), pick(indices.dims(), indices_batching.1));
        require!(
            sizes.0 == sizes.1,
            "{} have the sizes {:?}, but {} have {:?}",
            operand_batching.0,
            sizes.0,
            indices_batching.0,
            sizes.1
        );
        let batch = other_dims(window.0, &[window.1], batch_sizes.len() + kept.len())?;
        Ok(Slices { kept, batch, batch_sizes })
    }
}

impl Slices {
    /// The batch sizes, with the sizes of a window at `window_dims`.
    fn shape(&self, window_dims: &[usize], window_sizes: &[usize]) -> Vec<usize> {
        let mut dims = vec![0; self.batch.len() + window_dims.len()];
        for (&dim, &size) in
            self.batch.iter().zip(&self.batch_sizes).chain(window_dims.iter().zip(window_sizes))
        {
            dims[dim] = size;
        }
        dims
    }

    /// Checks a tensor whose windows may have any shape that fits in the operand.
    fn check_windows(
        &self,
        what: &str,
        ty: &TensorType,
        window_dims: &[usize],
        operand: &TensorType,
    ) -> Result<()> {
        let rank = self.batch.len() + window_dims.len();
        require!(ty.rank() == rank, "{what} must have rank {rank}, but is {ty}");
        let sizes = pick(ty.dims(), window_dims);
        require!(
            sizes.iter().zip(&self.kept).all(|(&size, &dim)| size <= operand.dims()[dim]),
            "the windows of {what}, of shape {sizes:?}, do not fit in {operand}"
        );
        expect_type(what, ty, operand.element(), &self.shape(window_dims, &sizes))
    }
}

fn gathered(site: &Site, gather: &op::Gather) -> Result<Slices> {
    let indexing = Indexing {
        window: ("offset_dims", &gather.offset_dims),
        dropped: ("collapsed_slice_dims", &gather.collapsed_slice_dims),
        operand_batching: ("operand_batching_dims", &gather.operand_batching_dims),
        indices_batching: ("start_indices_batching_dims", &gather.start_indices_batching_dims),
        index_map: ("start_index_map", &gather.start_index_map),
        index_vector_dim: gather.index_vector_dim,
    };
    indexing.check(site.operand(0)?, site.operand(1)?)
}

pub(super) fn gather(site: &Site, gather: &op::Gather) -> Result<()> {
    let (operand, slices, sizes) = (site.operand(0)?, gathered(site, gather)?, &gather.slice_sizes);
    expect_within("slice_sizes", sizes, operand)?;
    require!(
        gather
            .collapsed_slice_dims
            .iter()
            .chain(&gather.operand_batching_dims)
            .all(|&dim| sizes[dim] <= 1),
        "slice_sizes {sizes:?} must be at most 1 along collapsed and batching dimensions"
    );
    site.expect_result(
        operand.element(),
        slices.shape(&gather.offset_dims, &pick(sizes, &slices.kept)),
    )
}

pub(super) fn dynamic_gather(site: &Site, gather: &op::Gather) -> Result<()> {
    let operand = site.operand(0)?;
    expect_sizes(site.operand(2)?, &[operand.rank()])?;
    gathered(site, gather)?.check_windows(
        "the result",
        site.result(0)?,
        &gather.offset_dims,
        operand,
    )
}

pub(super) fn scatter(site: &Site, scatter: &op::Scatter) -> Result<()> {
    let operands = site.operands()?;
    require!(operands.len() % 2 == 1, "it needs as many updates as inputs");
    let (inputs, rest) = operands.split_at(operands.len() / 2);
    let (indices, updates) = (rest[0], &rest[1..]);
    common_shape("the inputs", inputs)?;
    common_shape("the updates", updates)?;
    let indexing = Indexing {
        window: ("update_window_dims", &scatter.update_window_dims),
        dropped: ("inserted_window_dims", &scatter.inserted_window_dims),
        operand_batching: ("input_batching_dims", &scatter.input_batching_dims),
        indices_batching: ("scatter_indices_batching_dims", &scatter.scatter_indices_batching_dims),
        index_map: ("scatter_dims_to_operand_dims", &scatter.scatter_dims_to_operand_dims),
        index_vector_dim: scatter.index_vector_dim,
    };
    let slices = indexing.check(inputs[0], indices)?;
    for (input, update) in inputs.iter().zip(updates) {
        slices.check_windows("an update", update, &scatter.update_window_dims, input)?;
    }
    site.combiner(0, inputs)?;
    site.expect_inferred()
}

pub(super) fn torch_index_select(site: &Site, select: &op::TorchIndexSelect) -> Result<()> {
    let (operand, index) = (site.operand(0)?, site.operand(1)?);
    Kinds::INTEGER.check("the index", index)?;
    let from_end = |dim: i64, ty: &TensorType| {
        usize::try_from(if dim < 0 { dim + ty.rank() as i64 } else { dim }).ok()
    };
    let shape = || {
        let (dim, batch) = (from_end(select.dim, operand)?, from_end(select.batch_dims, index)?);
        let (before, after) = (operand.dims().get(..dim)?, operand.dims().get(dim + 1..)?);
        let indexed = index.dims().strip_prefix(before.get(..batch)?)?;
        Some([before, indexed, after].concat())
    };
    let dims = shape().ok_or_else(|| {
        Error::invalid(format!("dim and batch_dims do not fit {operand} and {index}"))
    })?;
    site.expect_result(operand.element(), dims)
}
