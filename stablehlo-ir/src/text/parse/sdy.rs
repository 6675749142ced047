//! Shardy's attributes, and the usual form of its ops.

use std::sync::Arc;

use super::regions::Draft;
use super::state::Parser;
use crate::attribute::Attribute;
use crate::error::Result;
use crate::sdy::{
    AxisMove, AxisRef, DimSharding, Mesh, MeshAxes, MeshRef, Reduction, SdyAttribute,
    TensorSharding,
};

impl Parser<'_> {
    /// The rest of an attribute whose name has been read, if it is one that the IR has a type for.
    pub(super) fn sdy_attribute(&mut self, name: &str) -> Result<Option<SdyAttribute>> {
        Ok(Some(match name {
            "#sdy.mesh" => SdyAttribute::Mesh(self.mesh()?),
            "#sdy.sharding" => SdyAttribute::Sharding(self.sharding()?),
            "#sdy.sharding_per_value" => self.within("<>", Self::shardings)?,
            "#sdy" => {
                let start = self.position;
                self.expect("<")?;
                let attribute = match self.word("the name of an attribute")? {
                    "manual_axes" => self.manual_axes()?,
                    "axis_ref_list" => SdyAttribute::AxisList(self.axes()?),
                    "list_of_axis_ref_lists" => self.axis_lists()?,
                    "all_to_all_param_list" => self.axis_moves()?,
                    _ => {
                        self.position = start;
                        return Ok(None);
                    }
                };
                self.expect(">")?;
                attribute
            }
            _ => return Ok(None),
        }))
    }

    /// `<["x"=2], device_ids=[1, 0]>`.
    pub(super) fn mesh(&mut self) -> Result<Mesh> {
        self.within("<>", |p| {
            let axes = p.list("[]", |p| {
                let name = p.string()?;
                p.expect("=")?;
                Ok((name, p.integer()?))
            })?;
            let has_ids = p.eat(",") && p.eat_key("device_ids")?;
            Ok(Mesh {
                axes,
                device_ids: if has_ids { p.list("[]", Self::integer)? } else { Vec::new() },
            })
        })
    }

    fn mesh_ref(&mut self) -> Result<MeshRef> {
        Ok(if self.eat_word("mesh") || self.eat("#sdy.mesh") {
            MeshRef::Inline(Arc::new(self.mesh()?))
        } else if self.eat("#stablehlo.mesh") {
            MeshRef::Inline(Arc::new(self.within("<>", Self::stablehlo_mesh)?))
        } else {
            MeshRef::Named(self.symbol()?.into())
        })
    }

    /// `axes = [#stablehlo.mesh_axis<name = "x", size = 2>], device_ids = dense<...>`.
    fn stablehlo_mesh(&mut self) -> Result<Mesh> {
        self.expect_key("axes")?;
        let axes = self.list("[]", |p| {
            p.eat("#stablehlo.mesh_axis");
            p.within("<>", |p| {
                p.expect_key("name")?;
                let name = p.string()?;
                p.expect(",")?;
                p.expect_key("size")?;
                Ok((name, p.integer()?))
            })
        })?;
        if !(self.eat(",") && self.eat_key("device_ids")?) {
            return Ok(Mesh { axes, device_ids: Vec::new() });
        }
        let (start, ids) = (self.position, self.attribute()?.to_integers());
        let ids = ids.and_then(|ids| ids.into_iter().map(|id| id.try_into().ok()).collect());
        Ok(Mesh {
            axes,
            device_ids: ids.ok_or_else(|| self.error_at(start, "expected device ids"))?,
        })
    }

    /// `mesh = @mesh, axes = [#stablehlo.axis_ref<name = "x", sub_axis_info = (1)2>]`.
    pub(super) fn mesh_axes(&mut self) -> Result<MeshAxes> {
        self.expect_key("mesh")?;
        let mesh = self.mesh_ref()?;
        self.expect(",")?;
        self.expect_key("axes")?;
        let axes = self.list("[]", |p| {
            p.expect("#stablehlo.axis_ref")?;
            p.within("<>", |p| {
                p.expect_key("name")?;
                let name = p.string()?.into();
                let is_part = p.eat(",") && p.eat_key("sub_axis_info")?;
                Ok(AxisRef { name, sub_axis: is_part.then(|| p.sub_axis()).transpose()? })
            })
        })?;
        Ok(MeshAxes { mesh, axes })
    }

    fn sub_axis(&mut self) -> Result<(usize, usize)> {
        Ok((self.within("()", Self::integer)?, self.integer()?))
    }

    fn axis(&mut self) -> Result<AxisRef> {
        let name = self.string()?.into();
        Ok(AxisRef { name, sub_axis: self.eat(":").then(|| self.sub_axis()).transpose()? })
    }

    fn axes(&mut self) -> Result<Vec<AxisRef>> {
        self.list("{}", Self::axis)
    }

    fn axis_lists(&mut self) -> Result<SdyAttribute> {
        self.list("[]", Self::axes).map(SdyAttribute::AxisLists)
    }

    fn manual_axes(&mut self) -> Result<SdyAttribute> {
        self.list("{}", Self::string).map(SdyAttribute::ManualAxes)
    }

    fn axis_moves(&mut self) -> Result<SdyAttribute> {
        let moves = self.list("[]", |p| {
            let axes = p.axes()?;
            p.expect(":")?;
            let source = p.integer()?;
            p.expect("->")?;
            Ok(AxisMove { axes, source, target: p.integer()? })
        });
        moves.map(SdyAttribute::AxisMoves)
    }

    /// `{"x", ?}p1`.
    fn dim_sharding(&mut self) -> Result<DimSharding> {
        let items = self.list("{}", |p| if p.eat("?") { Ok(None) } else { p.axis().map(Some) })?;
        Ok(DimSharding {
            is_open: items.contains(&None),
            axes: items.into_iter().flatten().collect(),
            priority: self.eat("p").then(|| self.integer()).transpose()?,
        })
    }

    fn sharding(&mut self) -> Result<TensorSharding> {
        self.within("<>", |p| {
            let mut sharding = TensorSharding { mesh: p.mesh_ref()?, ..TensorSharding::default() };
            p.expect(",")?;
            sharding.dims = p.list("[]", Self::dim_sharding)?;
            while p.eat(",") {
                if p.eat_key("replicated")? {
                    sharding.replicated = p.axes()?;
                } else {
                    p.expect_key("unreduced")?;
                    let named =
                        [("sum", Reduction::Sum), ("max", Reduction::Max), ("min", Reduction::Min)];
                    let reduction = named.into_iter().find(|(name, _)| p.eat_word(name));
                    sharding.reduction =
                        reduction.map_or(Reduction::Sum, |(_, reduction)| reduction);
                    sharding.unreduced = p.axes()?;
                }
            }
            Ok(sharding)
        })
    }

    fn shardings(&mut self) -> Result<SdyAttribute> {
        let sharding = |p: &mut Self| {
            p.eat("#sdy.sharding");
            p.sharding()
        };
        self.list("[]", sharding).map(SdyAttribute::ShardingPerValue)
    }

    /// What an `sdy` op has between its name and its attribute dictionary.
    pub(super) fn sdy_op(&mut self, draft: &mut Draft) -> Result<()> {
        let name = &draft.name["sdy.".len()..];
        if matches!(name, "manual_computation" | "named_computation") {
            return self.sdy_computation(draft);
        }
        if let reduction @ ("sum" | "max" | "min") = self.peek_word() {
            self.advance(reduction.len());
            if reduction != "sum" {
                let text = format!("#sdy<reduction_op {reduction}>");
                draft.set("reduction_op", Attribute::Opaque(text.into()));
            }
        }
        match name {
            "all_gather" => draft.set("gathering_axes", self.axis_lists()?),
            "all_reduce" => draft.set("reduction_axes", SdyAttribute::AxisList(self.axes()?)),
            "all_slice" => draft.set("slicing_axes", self.axis_lists()?),
            "all_to_all" => draft.set("params", self.axis_moves()?),
            "reduce_scatter" => draft.set("reduce_scatter_axes", self.axis_lists()?),
            "replicated_to_unreduced" => draft.set("axes", SdyAttribute::AxisList(self.axes()?)),
            "sharded_to_unreduced" => draft.set("axes", self.axis_lists()?),
            _ => {}
        }
        draft.operands.push(self.operand()?);
        if self.at("<") || self.eat_key("sharding")? {
            draft.set("sharding", SdyAttribute::Sharding(self.sharding()?));
        } else if self.eat_key("out_sharding")? {
            draft.set("out_sharding", SdyAttribute::Sharding(self.sharding()?));
        } else if self.eat_key("group_id")? {
            draft.set("group_id", self.integer::<i64>()?);
        } else if self.eat_key("allowed_direction")? {
            let direction =
                (0i32..).zip(["NONE", "FORWARD", "BACKWARD"]).find(|(_, name)| self.eat_word(name));
            let (direction, _) =
                direction.ok_or_else(|| self.expected("NONE, FORWARD or BACKWARD"))?;
            draft.set("allowed_direction", direction);
        }
        Ok(())
    }

    fn sdy_computation(&mut self, draft: &mut Draft) -> Result<()> {
        if self.at("<") {
            draft.set("name", self.within("<>", Self::string)?);
        }
        draft.operands = self.list("()", Self::operand)?;
        for key in ["in_shardings", "out_shardings"] {
            if self.eat_key(key)? {
                draft.set(key, self.shardings()?);
            }
        }
        if self.eat_key("manual_axes")? {
            draft.set("manual_axes", self.manual_axes()?);
        }
        let params = self.list("()", Self::param)?;
        draft.regions.push(self.region(Some(params))?);
        Ok(())
    }
}
