//! Encodes the attributes that speak of meshes: Shardy's, and VHLO's groups by mesh axes.

use super::buffer::{Buffer, code};
use super::family::Family;
use super::tables::Tables;
use crate::bytecode::codes::dialect::{SDY, VHLO};
use crate::bytecode::codes::{sdy_attribute as sdy, vhlo_attribute as vhlo};
use crate::error::Result;
use crate::op::codec::{Codec, Form, Plain};
use crate::sdy::{AxisRef, Mesh, MeshAxes, MeshRef, Reduction, SdyAttribute, TensorSharding};
use crate::version::Version;

/// The version that introduced groups by mesh axes.
pub const MESH_AXES_SINCE: Version = Version::new(1, 16, 0);

impl Tables {
    pub fn sdy(&mut self, attribute: &SdyAttribute) -> usize {
        let (kind, parts): (u64, Vec<usize>) = match attribute {
            SdyAttribute::Mesh(mesh) => return self.sdy_mesh(mesh),
            SdyAttribute::Sharding(sharding) => return self.sharding(sharding),
            SdyAttribute::ShardingPerValue(shardings) => {
                let is_reduced = shardings.iter().all(|sharding| sharding.unreduced.is_empty());
                let kind = if is_reduced { sdy::PER_VALUE } else { sdy::UNREDUCED_PER_VALUE };
                (kind, shardings.iter().map(|sharding| self.sharding(sharding)).collect())
            }
            SdyAttribute::ManualAxes(names) => (
                sdy::MANUAL_AXES,
                names
                    .iter()
                    .map(|name| self.text_attribute(name.as_bytes(), Family::Builtin))
                    .collect(),
            ),
            SdyAttribute::AxisList(axes) => (sdy::AXIS_LIST, self.axes(axes)),
            SdyAttribute::AxisLists(lists) => (
                sdy::AXIS_LISTS,
                lists.iter().map(|axes| self.sdy(&SdyAttribute::AxisList(axes.clone()))).collect(),
            ),
            SdyAttribute::AxisMoves(moves) => {
                let moves = moves.iter().map(|step| {
                    let axes = self.axes(&step.axes);
                    self.add_attribute(
                        SDY,
                        code(sdy::MOVE).indices(&axes).size(step.source).size(step.target),
                    )
                });
                (sdy::MOVES, moves.collect())
            }
        };
        self.add_attribute(SDY, code(kind).indices(&parts))
    }

    pub fn sdy_mesh(&mut self, mesh: &Mesh) -> usize {
        let axes = mesh.axes.iter().map(|(name, size)| {
            let name = self.string(name);
            self.add_attribute(SDY, code(sdy::MESH_AXIS).index(name).size(*size))
        });
        let axes: Vec<_> = axes.collect();
        self.add_attribute(SDY, code(sdy::MESH).indices(&axes).list(&mesh.device_ids, Buffer::size))
    }

    fn sub_axis(&mut self, axis: &AxisRef, dialect: &str, kind: u64) -> Option<usize> {
        axis.sub_axis
            .map(|(outer, size)| self.add_attribute(dialect, code(kind).size(outer).size(size)))
    }

    fn axes(&mut self, axes: &[AxisRef]) -> Vec<usize> {
        let axis = |axis: &AxisRef| {
            let (name, sub_axis) =
                (self.string(&*axis.name), self.sub_axis(axis, SDY, sdy::SUB_AXIS));
            self.add_attribute(SDY, code(sdy::AXIS).index(name).optional(sub_axis))
        };
        axes.iter().map(axis).collect()
    }

    fn sharding(&mut self, sharding: &TensorSharding) -> usize {
        let mesh = match &sharding.mesh {
            MeshRef::Named(name) => self.symbol(name),
            MeshRef::Inline(mesh) => self.sdy_mesh(mesh),
        };
        let dims = sharding.dims.iter().map(|dim| {
            let (axes, priority) =
                (self.axes(&dim.axes), dim.priority.map(|priority| priority as usize));
            self.add_attribute(
                SDY,
                code(sdy::DIM).indices(&axes).byte((!dim.is_open).into()).optional(priority),
            )
        });
        let dims: Vec<_> = dims.collect();
        let kind = match (sharding.unreduced.is_empty(), sharding.reduction) {
            (true, _) => sdy::SHARDING,
            (false, Reduction::Sum) => sdy::UNREDUCED_SHARDING,
            (false, _) => sdy::REDUCTION_SHARDING,
        };
        let mut data = code(kind);
        data.index(mesh).indices(&dims).indices(&self.axes(&sharding.replicated));
        if kind != sdy::SHARDING {
            data.indices(&self.axes(&sharding.unreduced));
        }
        if kind == sdy::REDUCTION_SHARDING {
            data.size(sharding.reduction as usize);
        }
        self.add_attribute(SDY, &mut data)
    }

    pub fn mesh_axes(&mut self, groups: &MeshAxes) -> Result<usize> {
        self.require(MESH_AXES_SINCE, "an attribute that lists mesh axes")?;
        let mesh = match &groups.mesh {
            MeshRef::Named(name) => self.text_attribute(name.as_bytes(), Family::Vhlo),
            MeshRef::Inline(mesh) => self.vhlo_mesh(mesh)?,
        };
        let axes = groups.axes.iter().map(|axis| {
            let (name, sub_axis) = (
                self.text_attribute(axis.name.as_bytes(), Family::Vhlo),
                self.sub_axis(axis, VHLO, vhlo::SUB_AXIS),
            );
            self.add_attribute(VHLO, code(vhlo::AXIS).index(name).indices(sub_axis.as_slice()))
        });
        let axes: Vec<_> = axes.collect();
        let axes = self.array(&axes, Family::Vhlo);
        Ok(self.add_attribute(VHLO, code(vhlo::MESH_AXES).index(mesh).index(axes)))
    }

    fn vhlo_mesh(&mut self, mesh: &Mesh) -> Result<usize> {
        let axes = mesh.axes.iter().map(|(name, size)| {
            let name = self.text_attribute(name.as_bytes(), Family::Vhlo);
            self.add_attribute(VHLO, code(vhlo::MESH_AXIS).index(name).size(*size))
        });
        let axes: Vec<_> = axes.collect();
        let axes = self.array(&axes, Family::Vhlo);
        let ids = (!mesh.device_ids.is_empty())
            .then(|| self.attribute(&Plain::write(&mesh.device_ids, Form::Vhlo), Family::Vhlo));
        Ok(self.add_attribute(VHLO, code(vhlo::MESH).index(axes).optional(ids.transpose()?)))
    }
}
