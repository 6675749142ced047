//! Random meshes and shardings, in both notations.

use stablehlo_ir::sdy::{AxisRef, DimSharding, Mesh, MeshRef, SdyAttribute, TensorSharding};
use stablehlo_ir::{Attributes, Sharding};

use crate::random::Random;

pub fn mesh(random: &mut Random, partitions: usize) -> Mesh {
    let (mut axes, mut left) = (Vec::new(), partitions);
    while left > 1 {
        let divisors: Vec<_> = (1..=left).filter(|&size| left.is_multiple_of(size)).collect();
        let size = random.pick(&divisors);
        axes.push((format!("axis{}", axes.len()), size));
        left /= size;
    }
    let order = random.permutation(partitions);
    let is_permuted = random.one_in(3) && !order.is_sorted();
    let mut mesh = Mesh::default();
    (mesh.axes, mesh.device_ids) = (axes, if is_permuted { order } else { Vec::new() });
    mesh
}

/// A sharding of rank `rank` that uses none of the axes in `taken`.
pub fn sdy(
    random: &mut Random,
    (name, mesh): &(String, Mesh),
    rank: usize,
    taken: &[String],
    may_be_unreduced: bool,
) -> TensorSharding {
    let mut axes = Vec::new();
    for (name, size) in mesh.axes.iter().filter(|(name, _)| !taken.contains(name)) {
        let part = |sub_axis| {
            let mut part = AxisRef::from(name.as_str());
            part.sub_axis = sub_axis;
            part
        };
        match (2..*size).find(|&factor| size.is_multiple_of(factor)).filter(|_| random.one_in(3)) {
            Some(factor) => {
                axes.extend([part(Some((1, size / factor))), part(Some((size / factor, factor)))])
            }
            None => axes.push(part(None)),
        }
    }
    let mut sharding = TensorSharding::default();
    sharding.mesh = MeshRef::Named(name.as_str().into());
    sharding.dims = vec![DimSharding::default(); rank];
    sharding.dims.iter_mut().for_each(|dim| dim.is_open = random.one_in(3));
    for axis in random.permutation(axes.len()).into_iter().map(|position| axes[position].clone()) {
        match random.below(10) {
            0 if may_be_unreduced => sharding.unreduced.push(axis),
            1 => sharding.replicated.push(axis),
            3.. if rank > 0 => sharding.dims[random.below(rank)].axes.push(axis),
            _ => {}
        }
    }
    sharding
}

/// The attributes of a parameter or result.
pub fn port(
    random: &mut Random,
    meshes: &[(String, Mesh)],
    rank: usize,
    is_result: bool,
) -> Attributes {
    let mesh = &meshes[random.below(meshes.len())];
    let sharding = sdy(random, mesh, rank, &[], is_result);
    let (name, value) = match random.below(8) {
        0 | 1 => return Attributes::new(),
        2 if random.one_in(4) => ("mhlo.sharding", Sharding::Maximal(1).to_string().into()),
        2 | 3 => {
            ("mhlo.sharding", Sharding::from_sdy(&sharding, &mesh.1).unwrap().to_string().into())
        }
        _ => ("sdy.sharding", SdyAttribute::Sharding(sharding).into()),
    };
    Attributes::from([(name.to_owned(), value)])
}
