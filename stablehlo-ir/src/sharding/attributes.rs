//! Reads shardings from the attributes of parameters, results and ops.

use super::Sharding;
use super::gspmd::{self, Gspmd};
use crate::attribute::{Attribute, Attributes};
use crate::error::{Error, Result};
use crate::sdy::{Mesh, SdyAttribute, TensorSharding};

/// The attribute that holds a sharding in Shardy's notation.
pub(crate) const SDY_SHARDING: &str = "sdy.sharding";

impl Sharding {
    /// The sharding that the attributes of a parameter or result state, if any.
    pub(crate) fn from_attributes(
        attributes: &Attributes,
        meshes: &[(String, Mesh)],
    ) -> Result<Option<Self>> {
        if let Some(sharding) = sdy_shardings(attributes)?.first() {
            return Self::from_sdy(sharding, sharding.mesh.resolve(meshes)?).map(Some);
        }
        match gspmd::from_attributes(attributes)?.as_slice() {
            [] | [Gspmd::Unknown] => Ok(None),
            [Gspmd::Plain(sharding), others @ ..]
                if others.iter().all(|other| other.is(sharding)) =>
            {
                Ok(Some(sharding.clone()))
            }
            _ => Err(Error::unsupported(
                "a parameter or result has a manual sharding, or a tuple of different ones",
            )),
        }
    }
}

/// What `sdy.sharding` states: one sharding for a parameter, or one for each result of an op.
pub(crate) fn sdy_shardings(attributes: &Attributes) -> Result<&[TensorSharding]> {
    match attributes.get(SDY_SHARDING).map(Attribute::as_sdy) {
        None => Ok(&[]),
        Some(Some(SdyAttribute::Sharding(sharding))) => Ok(std::slice::from_ref(sharding)),
        Some(Some(SdyAttribute::ShardingPerValue(shardings))) => Ok(shardings),
        Some(_) => Err(Error::invalid(format!("attribute `{SDY_SHARDING}` must be a sharding"))),
    }
}
