//! Topologies, and compiling without a client.

use std::marker::PhantomData;

use pjrt_abi::*;

use super::api::Api;
use super::client::Client;
use super::description::Description;
use super::error::Result;
use super::executable::Executable;
use super::loaded::lend_program;
use super::reading::{list, non_null, required};
use super::values::{self, NamedValues};
use crate::array::Shape;

/// A topology: a client's, or one that is destroyed when dropped.
pub struct Topology<'c> {
    pub(super) api: &'static Api,
    pub(super) raw: *mut PJRT_TopologyDescription,
    owner: Option<&'c Client>,
}

impl Client {
    pub fn topology(&self) -> Result<Topology<'_>> {
        let raw = call_for_handle!(self.api, PJRT_Client_TopologyDescription { client: self.raw }
            => topology)?;
        Ok(Topology { api: self.api, raw, owner: Some(self) })
    }
}

impl Topology<'_> {
    pub fn create(api: &'static Api, name: &str) -> Result<Self> {
        let raw = call_for_handle!(api, PJRT_TopologyDescription_Create {
            topology_name: name.as_ptr().cast(),
            topology_name_size: name.len(),
        } => topology)?;
        Ok(Self { api, raw, owner: None })
    }

    pub fn deserialize(api: &'static Api, bytes: &[u8]) -> Result<Self> {
        let raw = call_for_handle!(api, PJRT_TopologyDescription_Deserialize {
            serialized_topology: bytes.as_ptr().cast(),
            serialized_topology_size: bytes.len(),
        } => topology)?;
        Ok(Self { api, raw, owner: None })
    }

    pub fn platform_name(&self) -> Result<String> {
        call_for_text!(self.api, PJRT_TopologyDescription_PlatformName { topology: self.raw }
            => platform_name, platform_name_size)
    }

    pub fn platform_version(&self) -> Result<String> {
        call_for_text!(self.api, PJRT_TopologyDescription_PlatformVersion { topology: self.raw }
            => platform_version, platform_version_size)
    }

    pub fn descriptions(&self) -> Result<Vec<Description<'_>>> {
        let list = call_for_list!(self.api, PJRT_TopologyDescription_GetDeviceDescriptions {
            topology: self.raw,
        }
            => descriptions, num_descriptions)?;
        let wrap = |raw| {
            let raw = non_null("a list of device descriptions", raw)?;
            Ok(Description { api: self.api, raw, owner: PhantomData })
        };
        list.into_iter().map(wrap).collect()
    }

    pub fn attributes(&self) -> Result<NamedValues> {
        let args = call!(self.api, PJRT_TopologyDescription_Attributes { topology: self.raw }
            => num_attributes)?;
        // SAFETY: the attributes live as long as the topology.
        unsafe { values::read(args.attributes, args.num_attributes) }
    }

    pub fn serialize(&self) -> Result<Vec<u8>> {
        call_for_bytes!(self.api, PJRT_TopologyDescription_Serialize { topology: self.raw }
            => serialized_topology, serialized_topology_deleter)
    }

    pub fn fingerprint(&self) -> Result<u64> {
        let args = call!(self.api, PJRT_TopologyDescription_Fingerprint { topology: self.raw }
            => fingerprint)?;
        Ok(args.fingerprint)
    }

    pub fn memory_kind_ids(&self) -> Result<Vec<i32>> {
        call_for_list!(self.api, PJRT_TopologyDescription_GetMemorySpaceKindIds {
            topology: self.raw,
        }
            => memory_space_kind_ids, num_memory_space_kind_ids)
    }

    /// The dimensions of the `ShapeProto` that `shape` becomes in a kind of memory.
    pub fn canonical_dims(&self, kind_id: i32, shape: &Shape) -> Result<Vec<i64>> {
        const SLOT: &str = "PJRT_TopologyDescription_MakeCanonicalShapeForMemorySpace";
        let args = call!(self.api, PJRT_TopologyDescription_MakeCanonicalShapeForMemorySpace {
            topology: self.raw,
            memory_space_kind_id: kind_id,
            dims: shape.dims.as_ptr(),
            num_dims: shape.dims.len(),
            element_type: shape.element.pjrt(),
        } => serialized_shape_size, serialized_shape_deleter)?;
        // SAFETY: the bytes live until the deleter is called.
        let bytes =
            unsafe { list(SLOT, args.serialized_shape.cast(), args.serialized_shape_size) }?;
        let deleter = required(SLOT, "deleter", args.serialized_shape_deleter)?;
        // SAFETY: this is the one call to the deleter, with its own bytes.
        self.api.outside_table("serialized_shape_deleter", || unsafe {
            deleter(args.serialized_shape)
        })?;
        super::proto::dims_of_shape(&bytes)
    }

    /// Compiles MLIR for this topology, with its client's help if it has one.
    pub fn compile(&self, code: &[u8], options: &[u8]) -> Result<Executable> {
        let raw = lend_program(self.api, ("mlir", code), options, |program, lent_options| {
            call_for_handle!(self.api, PJRT_Compile {
                topology: self.raw,
                program: program,
                compile_options: lent_options,
                compile_options_size: options.len(),
                client: self.owner.map_or(std::ptr::null_mut(), |client| client.raw),
            } => executable)
        })?;
        Ok(Executable { api: self.api, raw })
    }
}

impl Drop for Topology<'_> {
    fn drop(&mut self) {
        if self.owner.is_none() {
            _ = call!(self.api, PJRT_TopologyDescription_Destroy { topology: self.raw });
        }
    }
}
