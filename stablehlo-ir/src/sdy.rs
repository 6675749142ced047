//! Meshes and shardings as Shardy states them.
//!
//! Each type displays as it is written inside an `sdy` op, without the `#sdy.` prefix. Shardy keeps
//! adding fields, so a struct is made with `default` or `from`, and then changed.

use std::fmt;
use std::sync::Arc;

use crate::display::{joined, quoted, symbol};
use crate::error::{Error, Result};

/// Devices arranged along named axes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Mesh {
    /// The name and size of each axis, outermost first.
    pub axes: Vec<(String, usize)>,
    /// The partition at each position in row-major order; empty if they simply count up.
    /// A mesh with one id and no axes is *maximal*: it stands for that partition alone.
    pub device_ids: Vec<usize>,
}

/// A mesh, or the name of one of the module's.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MeshRef {
    /// `@name`.
    Named(Arc<str>),
    /// `mesh<...>`.
    Inline(Arc<Mesh>),
}

/// An axis of a mesh, or a factor of one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct AxisRef {
    /// The name of the axis.
    pub name: Arc<str>,
    /// For `"x":(2)4`, the product of the factors outside this one (2), and its own size (4).
    pub sub_axis: Option<(usize, usize)>,
}

/// How one dimension of a tensor is split.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct DimSharding {
    /// The axes that split it, outermost first.
    pub axes: Vec<AxisRef>,
    /// Whether the compiler may split it further.
    pub is_open: bool,
    /// The order in which to propagate it; lower goes first.
    pub priority: Option<u64>,
}

/// How the partial values along unreduced axes combine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reduction {
    /// They add up.
    #[default]
    Sum,
    /// The largest counts.
    Max,
    /// The smallest counts.
    Min,
}

/// How a tensor is spread over a mesh: `#sdy.sharding<@mesh, [{"x"}, {}]>`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct TensorSharding {
    /// The mesh.
    pub mesh: MeshRef,
    /// The split of each dimension.
    pub dims: Vec<DimSharding>,
    /// Axes that must not be used to split open dimensions.
    pub replicated: Vec<AxisRef>,
    /// Axes along which devices hold partial values.
    pub unreduced: Vec<AxisRef>,
    /// How the partial values combine.
    pub reduction: Reduction,
}

/// The groups of a collective by mesh axes: devices that differ only along `axes` form a group.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct MeshAxes {
    /// The mesh.
    pub mesh: MeshRef,
    /// The axes within a group, outermost first.
    pub axes: Vec<AxisRef>,
}

/// One step of `sdy.all_to_all`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct AxisMove {
    /// The axes that move.
    pub axes: Vec<AxisRef>,
    /// The dimension that they split before.
    pub source: usize,
    /// The dimension that they split afterwards.
    pub target: usize,
}

/// An attribute of the Shardy dialect. It displays in full, with its `#sdy` prefix.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SdyAttribute {
    /// `#sdy.mesh<["x"=2]>`.
    Mesh(Mesh),
    /// `#sdy.sharding<@mesh, [{"x"}]>`.
    Sharding(TensorSharding),
    /// `#sdy.sharding_per_value<[<@mesh, [{"x"}]>]>`.
    ShardingPerValue(Vec<TensorSharding>),
    /// `#sdy<manual_axes{"x"}>`.
    ManualAxes(Vec<String>),
    /// `#sdy<axis_ref_list{"x"}>`.
    AxisList(Vec<AxisRef>),
    /// `#sdy<list_of_axis_ref_lists[{"x"}, {}]>`.
    AxisLists(Vec<Vec<AxisRef>>),
    /// `#sdy<all_to_all_param_list[{"x"}: 0->1]>`.
    AxisMoves(Vec<AxisMove>),
}

/// The empty mesh.
impl Default for MeshRef {
    fn default() -> Self {
        Self::Inline(Arc::default())
    }
}

impl From<&str> for AxisRef {
    fn from(name: &str) -> Self {
        Self { name: name.into(), sub_axis: None }
    }
}

impl fmt::Display for Mesh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let axes = self.axes.iter().map(|(name, size)| format!("{}={size}", quoted(name)));
        write!(f, "<[{}]", joined(axes, ", "))?;
        if !self.device_ids.is_empty() {
            write!(f, ", device_ids=[{}]", joined(&self.device_ids, ", "))?;
        }
        f.write_str(">")
    }
}

impl fmt::Display for MeshRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(name) => write!(f, "{}", symbol(name)),
            Self::Inline(mesh) => write!(f, "mesh{mesh}"),
        }
    }
}

impl fmt::Display for AxisRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", quoted(&*self.name))?;
        self.sub_axis.map_or(Ok(()), |(outer, size)| write!(f, ":({outer}){size}"))
    }
}

impl fmt::Display for DimSharding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let items =
            self.axes.iter().map(AxisRef::to_string).chain(self.is_open.then(|| "?".to_owned()));
        write!(f, "{{{}}}", joined(items, ", "))?;
        self.priority.map_or(Ok(()), |priority| write!(f, "p{priority}"))
    }
}

fn braced(axes: &[AxisRef]) -> String {
    format!("{{{}}}", joined(axes, ", "))
}

impl fmt::Display for TensorSharding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{}, [{}]", self.mesh, joined(&self.dims, ", "))?;
        if !self.replicated.is_empty() {
            write!(f, ", replicated={}", braced(&self.replicated))?;
        }
        if !self.unreduced.is_empty() {
            let reduction = match self.reduction {
                Reduction::Sum => "",
                Reduction::Max => "max",
                Reduction::Min => "min",
            };
            write!(f, ", unreduced={reduction}{}", braced(&self.unreduced))?;
        }
        f.write_str(">")
    }
}

impl fmt::Display for AxisMove {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}->{}", braced(&self.axes), self.source, self.target)
    }
}

impl fmt::Display for SdyAttribute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Mesh(mesh) => write!(f, "#sdy.mesh{mesh}"),
            Self::Sharding(sharding) => write!(f, "#sdy.sharding{sharding}"),
            Self::ShardingPerValue(shardings) => {
                write!(f, "#sdy.sharding_per_value<[{}]>", joined(shardings, ", "))
            }
            Self::ManualAxes(names) => {
                write!(f, "#sdy<manual_axes{{{}}}>", joined(names.iter().map(quoted), ", "))
            }
            Self::AxisList(axes) => write!(f, "#sdy<axis_ref_list{}>", braced(axes)),
            Self::AxisLists(lists) => {
                let lists = lists.iter().map(|axes| braced(axes));
                write!(f, "#sdy<list_of_axis_ref_lists[{}]>", joined(lists, ", "))
            }
            Self::AxisMoves(moves) => {
                write!(f, "#sdy<all_to_all_param_list[{}]>", joined(moves, ", "))
            }
        }
    }
}

impl MeshRef {
    /// The mesh itself, given the declared ones.
    pub(crate) fn resolve<'a>(&'a self, meshes: &'a [(String, Mesh)]) -> Result<&'a Mesh> {
        match self {
            Self::Inline(mesh) => Ok(mesh),
            Self::Named(name) => {
                let found = meshes.iter().find(|(declared, _)| **declared == **name);
                found
                    .map(|(_, mesh)| mesh)
                    .ok_or_else(|| Error::invalid(format!("the module has no mesh {self}")))
            }
        }
    }
}
