//! What the caller of a program must know about it.

use crate::attribute::{Attribute, Attributes};
use crate::error::Result;
use crate::module::Module;
use crate::sdy::Mesh;
use crate::sharding::Sharding;
use crate::types::Type;

/// A program's name and the parameters and results of its entry point, at their global shapes.
///
/// It comes from [`bytecode::read_signature`](crate::bytecode::read_signature), which does not
/// look at the ops, or from [`Module::signature`].
#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    pub(crate) name: Option<String>,
    pub(crate) attributes: Attributes,
    pub(crate) meshes: Vec<(String, Mesh)>,
    pub(crate) params: Vec<Port>,
    pub(crate) results: Vec<Port>,
}

/// A parameter or a result of the entry point.
#[derive(Clone, Debug, PartialEq)]
pub struct Port {
    ty: Type,
    attributes: Attributes,
}

impl Module {
    /// The signature of the [entry point](Self::main).
    pub fn signature(&self) -> Result<Signature> {
        let main = &self[self.main()?];
        Ok(Signature {
            name: self.name().map(str::to_owned),
            attributes: self.attributes().clone(),
            meshes: self.meshes().to_vec(),
            params: Port::list(&self.types(self[main.body()].params()), &main.param_attributes),
            results: Port::list(&main.result_types, &main.result_attributes),
        })
    }
}

impl Signature {
    /// The name of the module, such as `jit_f`.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The attributes of the module.
    pub fn attributes(&self) -> &Attributes {
        &self.attributes
    }

    /// The module's `mhlo.num_replicas`.
    pub fn replica_count(&self) -> Option<usize> {
        count(&self.attributes, "mhlo.num_replicas")
    }

    /// The module's `mhlo.num_partitions`.
    pub fn partition_count(&self) -> Option<usize> {
        count(&self.attributes, "mhlo.num_partitions")
    }

    /// The parameters.
    pub fn params(&self) -> &[Port] {
        &self.params
    }

    /// The results.
    pub fn results(&self) -> &[Port] {
        &self.results
    }

    /// The sharding that one of this signature's ports states, in Shardy's notation or GSPMD's.
    pub fn sharding(&self, port: &Port) -> Result<Option<Sharding>> {
        Sharding::from_attributes(&port.attributes, &self.meshes)
    }
}

impl Port {
    pub(crate) fn list(types: &[Type], attributes: &[Attributes]) -> Vec<Self> {
        let port = |(position, ty): (usize, &Type)| Self {
            ty: ty.clone(),
            attributes: attributes.get(position).cloned().unwrap_or_default(),
        };
        types.iter().enumerate().map(port).collect()
    }

    /// The type.
    pub fn ty(&self) -> &Type {
        &self.ty
    }

    /// All its attributes.
    pub fn attributes(&self) -> &Attributes {
        &self.attributes
    }

    /// The position of the result that may reuse this parameter's memory (`tf.aliasing_output`).
    pub fn aliased_result(&self) -> Option<usize> {
        count(&self.attributes, "tf.aliasing_output")
    }

    /// Whether the caller gives this parameter up, for a given result or for any (`jax.buffer_donor`).
    pub fn is_donated(&self) -> bool {
        self.aliased_result().is_some()
            || self.attributes.get("jax.buffer_donor").and_then(Attribute::as_bool) == Some(true)
    }

    /// The kind of memory that it lives in (`mhlo.memory_kind`), such as `pinned_host`.
    pub fn memory_kind(&self) -> Option<&str> {
        self.attributes.get("mhlo.memory_kind")?.as_str()
    }

    /// The layout that is asked for (`mhlo.layout_mode`): `default`, `auto`, or one such as `{1,0}`.
    pub fn layout_mode(&self) -> Option<&str> {
        self.attributes.get("mhlo.layout_mode")?.as_str()
    }
}

fn count(attributes: &Attributes, name: &str) -> Option<usize> {
    attributes.get(name)?.as_i64()?.try_into().ok()
}
