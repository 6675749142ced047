//! Decodes the attributes that speak of meshes: Shardy's, and VHLO's groups by mesh axes.

use std::sync::Arc;

use super::cursor::{Cursor, corrupt};
use super::decoder::{Decoder, unknown_code, utf8};
use crate::attribute::Attribute;
use crate::bytecode::codes::dialect::{BUILTIN, SDY, STABLEHLO, VHLO};
use crate::bytecode::codes::{
    builtin_attribute as builtin, sdy_attribute as sdy, stablehlo_attribute as stablehlo,
    vhlo_attribute as vhlo,
};
use crate::display::joined;
use crate::error::Result;
use crate::op::codec::{Codec, Plain};
use crate::sdy::{
    AxisMove, AxisRef, DimSharding, Mesh, MeshAxes, MeshRef, Reduction, SdyAttribute,
    TensorSharding,
};

impl<'a> Decoder<'_, 'a> {
    pub(super) fn sdy_attribute(&mut self, code: u64, data: &mut Cursor) -> Result<Attribute> {
        let attribute = match code {
            sdy::MANUAL_AXES => {
                SdyAttribute::ManualAxes(data.list(|data| Ok(self.next_name(data)?.to_string()))?)
            }
            sdy::MESH => SdyAttribute::Mesh(Mesh {
                axes: self.parts(data, SDY, sdy::MESH_AXIS, |decoder, axis| {
                    Ok((utf8(decoder.next_string(axis)?)?.to_owned(), axis.size()?))
                })?,
                device_ids: data.list(Cursor::size)?,
            }),
            sdy::SHARDING | sdy::UNREDUCED_SHARDING | sdy::REDUCTION_SHARDING => {
                SdyAttribute::Sharding(self.sharding(code, data)?)
            }
            sdy::PER_VALUE | sdy::UNREDUCED_PER_VALUE => {
                SdyAttribute::ShardingPerValue(data.list(|data| {
                    Plain::read(&self.next_attribute(data)?)
                        .ok_or_else(|| corrupt("expected a sharding"))
                })?)
            }
            sdy::AXIS_LIST => SdyAttribute::AxisList(self.axes(data)?),
            sdy::AXIS_LISTS => {
                SdyAttribute::AxisLists(self.parts(data, SDY, sdy::AXIS_LIST, Self::axes)?)
            }
            sdy::MOVES => {
                SdyAttribute::AxisMoves(self.parts(data, SDY, sdy::MOVE, |decoder, step| {
                    Ok(AxisMove {
                        axes: decoder.axes(step)?,
                        source: step.size()?,
                        target: step.size()?,
                    })
                })?)
            }
            sdy::RULE => return Ok(Attribute::Opaque(self.rule_text(data)?.into())),
            _ => return Err(unknown_code("attribute", SDY, code)),
        };
        Ok(attribute.into())
    }

    /// A list of attributes of one kind.
    fn parts<T>(
        &mut self,
        data: &mut Cursor,
        dialect: &str,
        code: u64,
        decode: impl Fn(&mut Self, &mut Cursor) -> Result<T>,
    ) -> Result<Vec<T>> {
        data.list(|data| {
            let mut part = self.part(data.index()?, dialect, code)?;
            decode(self, &mut part)
        })
    }

    fn sub_axis(
        &mut self,
        index: Option<usize>,
        dialect: &str,
        code: u64,
    ) -> Result<Option<(usize, usize)>> {
        let Some(index) = index else { return Ok(None) };
        let mut sizes = self.part(index, dialect, code)?;
        Ok(Some((sizes.size()?, sizes.size()?)))
    }

    fn axes(&mut self, data: &mut Cursor) -> Result<Vec<AxisRef>> {
        self.parts(data, SDY, sdy::AXIS, |decoder, axis| {
            let name = utf8(decoder.next_string(axis)?)?.into();
            Ok(AxisRef { name, sub_axis: decoder.sub_axis(axis.optional()?, SDY, sdy::SUB_AXIS)? })
        })
    }

    fn sharding(&mut self, code: u64, data: &mut Cursor) -> Result<TensorSharding> {
        let mesh = self.next_attribute(data)?;
        let mesh = match (&mesh, mesh.as_sdy()) {
            (Attribute::Symbol(name), _) => MeshRef::Named(Arc::clone(name)),
            (_, Some(SdyAttribute::Mesh(mesh))) => MeshRef::Inline(Arc::new(mesh.clone())),
            _ => return Err(corrupt("a sharding names no mesh")),
        };
        let dims = self.parts(data, SDY, sdy::DIM, |decoder, dim| {
            Ok(DimSharding {
                axes: decoder.axes(dim)?,
                is_open: dim.byte()? == 0,
                priority: dim.optional()?.map(|priority| priority as u64),
            })
        })?;
        let replicated = self.axes(data)?;
        let unreduced = if code == sdy::SHARDING { Vec::new() } else { self.axes(data)? };
        let reduction = match if code == sdy::REDUCTION_SHARDING { data.size()? } else { 0 } {
            0 => Reduction::Sum,
            1 => Reduction::Max,
            2 => Reduction::Min,
            other => return Err(unknown_code("reduction", SDY, other as u64)),
        };
        Ok(TensorSharding { mesh, dims, replicated, unreduced, reduction })
    }

    /// A custom call's sharding rule. It is kept as text, which the partitioner reads.
    fn rule_text(&mut self, data: &mut Cursor) -> Result<String> {
        let sizes = data.list(Cursor::signed)?;
        let mut text = format!(
            "#sdy.op_sharding_rule<({})->({})",
            self.mappings_text(data)?,
            self.mappings_text(data)?
        );
        if !sizes.is_empty() {
            let sizes = sizes
                .iter()
                .enumerate()
                .map(|(factor, size)| format!("{}={size}", factor_name(factor)));
            text += &format!(" {{{}}}", joined(sizes, ", "));
        }
        for role in ["reduction", "need_replication", "permutation", "blocked_propagation"] {
            let factors = factor_names(data)?;
            if !factors.is_empty() {
                text += &format!(" {role}={{{}}}", factors.join(", "));
            }
        }
        Ok(text + if data.byte()? != 0 { ", custom>" } else { ">" })
    }

    fn mappings_text(&mut self, data: &mut Cursor) -> Result<String> {
        let tensors = self.parts(data, SDY, sdy::TENSOR_MAPPING, |decoder, tensor| {
            let dims = decoder
                .parts(tensor, SDY, sdy::DIM_MAPPING, |_, dim| Ok(factor_names(dim)?.concat()))?;
            Ok(format!("[{}]", dims.join(", ")))
        })?;
        Ok(tensors.join(", "))
    }

    pub(super) fn mesh_axes(&mut self, data: &mut Cursor) -> Result<MeshAxes> {
        let mesh = match self.open(data.index()?)? {
            (VHLO, vhlo::STRING, mut name) => {
                MeshRef::Named(utf8(self.next_string(&mut name)?)?.into())
            }
            (VHLO, vhlo::MESH, mut mesh) => MeshRef::Inline(Arc::new(self.vhlo_mesh(&mut mesh)?)),
            _ => return Err(corrupt("replica groups name no mesh")),
        };
        let mut axes = self.part(data.index()?, VHLO, vhlo::ARRAY)?;
        let axes = self.parts(&mut axes, VHLO, vhlo::AXIS, |decoder, axis| {
            let name = decoder.next_name(axis)?;
            let sub_axis = (axis.varint()? != 0).then(|| axis.index()).transpose()?;
            Ok(AxisRef { name, sub_axis: decoder.sub_axis(sub_axis, VHLO, vhlo::SUB_AXIS)? })
        })?;
        Ok(MeshAxes { mesh, axes })
    }

    /// As [`mesh_axes`](Self::mesh_axes), in unversioned bytecode.
    pub(super) fn stablehlo_mesh_axes(&mut self, data: &mut Cursor) -> Result<MeshAxes> {
        let mesh = match self.open(data.index()?)? {
            (BUILTIN, builtin::SYMBOL, mut name) => MeshRef::Named(self.next_name(&mut name)?),
            (STABLEHLO, stablehlo::MESH, mut mesh) => {
                MeshRef::Inline(Arc::new(self.stablehlo_mesh(&mut mesh)?))
            }
            _ => return Err(corrupt("replica groups name no mesh")),
        };
        let axes = self.parts(data, STABLEHLO, stablehlo::AXIS, |decoder, axis| {
            let name = utf8(decoder.next_string(axis)?)?.into();
            let sub_axis = (axis.byte()? != 0).then(|| axis.index()).transpose()?;
            Ok(AxisRef {
                name,
                sub_axis: decoder.sub_axis(sub_axis, STABLEHLO, stablehlo::SUB_AXIS)?,
            })
        })?;
        Ok(MeshAxes { mesh, axes })
    }

    fn stablehlo_mesh(&mut self, data: &mut Cursor) -> Result<Mesh> {
        let mut axes = self.part(data.index()?, BUILTIN, builtin::ARRAY)?;
        let axes = self.parts(&mut axes, STABLEHLO, stablehlo::MESH_AXIS, |decoder, axis| {
            Ok((utf8(decoder.next_string(axis)?)?.to_owned(), axis.size()?))
        })?;
        let ids = (data.byte()? != 0).then(|| data.index()).transpose()?;
        Ok(Mesh { axes, device_ids: self.device_ids(ids)? })
    }

    fn vhlo_mesh(&mut self, data: &mut Cursor) -> Result<Mesh> {
        let mut axes = self.part(data.index()?, VHLO, vhlo::ARRAY)?;
        let axes = self.parts(&mut axes, VHLO, vhlo::MESH_AXIS, |decoder, axis| {
            Ok((decoder.next_name(axis)?.to_string(), axis.size()?))
        })?;
        Ok(Mesh { axes, device_ids: self.device_ids(data.optional()?)? })
    }

    fn device_ids(&mut self, index: Option<usize>) -> Result<Vec<usize>> {
        let Some(index) = index else { return Ok(Vec::new()) };
        Plain::read(&self.attribute(index)?).ok_or_else(|| corrupt("a mesh has bad device ids"))
    }
}

fn factor_names(data: &mut Cursor) -> Result<Vec<String>> {
    data.list(|data| data.size().map(factor_name))
}

/// `i` to `z`, then `z_1`, `z_2` and so on.
fn factor_name(factor: usize) -> String {
    const LAST_LETTER: usize = (b'z' - b'i') as usize;
    match factor {
        ..=LAST_LETTER => char::from(b'i' + factor as u8).to_string(),
        _ => format!("z_{}", factor - LAST_LETTER),
    }
}
