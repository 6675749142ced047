//! Topologies, and compiling for one.

use prost::Message;

use crate::checks::fixtures::{doubles, doubling, is_text, sample, well_named};
use crate::context::options_for;
use crate::failure::Failure;
use crate::host::{self, Description, Device, Topology};
use crate::outcome::{Outcome, Stop, if_supported, require, same};
use crate::suite::Suite;

fn ids_and_kinds(descriptions: Vec<Description>) -> host::Result<Vec<(i32, String)>> {
    descriptions
        .into_iter()
        .map(|description| Ok((description.id()?, description.kind()?)))
        .collect()
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort();
    items
}

/// Once a plugin offers a topology, JAX aborts if it cannot ask this of it.
fn essential<T>(result: host::Result<T>) -> Outcome<T> {
    match result {
        Err(error) if error.is_unsupported() => {
            Err(Failure::new(format!("there is a topology, but {error}")).into())
        }
        result => Ok(result?),
    }
}

pub fn register(suite: &mut Suite) {
    suite
        .jax("platform", "The client's topology names the client's platform, and has attributes.")
        .covers(&[
            "Client_TopologyDescription",
            "TopologyDescription_PlatformName",
            "TopologyDescription_PlatformVersion",
            "TopologyDescription_Attributes",
        ])
        .optional()
        .run(|cx| {
            let client = cx.client()?;
            let topology = client.topology()?;
            same(
                "the platform name",
                essential(topology.platform_name())?,
                client.platform_name()?,
            )?;
            essential(topology.platform_version())?;
            well_named(&essential(topology.attributes())?)
        });
    suite
        .header("devices", "The topology describes the client's devices, in a stable order.")
        .covers(&["TopologyDescription_GetDeviceDescriptions"])
        .optional()
        .run(|cx| {
            let client = cx.client()?;
            let topology = client.topology()?;
            let own = client.all_devices()?.into_iter().map(Device::description);
            let own = ids_and_kinds(own.collect::<Result<_, _>>()?)?;
            let listed = ids_and_kinds(topology.descriptions()?)?;
            same("the second listing", &ids_and_kinds(topology.descriptions()?)?, &listed)?;
            same("the list of ids and kinds", sorted(listed), sorted(own))
        });
    suite
        .header("serialize", "A topology serializes to the same bytes each time.")
        .covers(&["TopologyDescription_Serialize"])
        .optional()
        .run(|cx| {
            let topology = cx.client()?.topology()?;
            let bytes = topology.serialize()?;
            require!(!bytes.is_empty(), "the serialized topology is empty");
            require!(topology.serialize()? == bytes, "two differ, so no cache key can match");
            Ok(())
        });
    suite
        .header("deserialize", "A deserialized topology has the devices of the original.")
        .covers(&["TopologyDescription_Deserialize", "TopologyDescription_Destroy"])
        .optional()
        .run(|cx| {
            let original = cx.client()?.topology()?;
            let copy = Topology::deserialize(cx.api, &original.serialize()?)?;
            let list = |topology: &Topology| ids_and_kinds(topology.descriptions()?).map(sorted);
            same("the list of ids and kinds", list(&copy)?, list(&original)?)
        });
    suite
        .header("fingerprint", "A topology's fingerprint is the same each time.")
        .covers(&["TopologyDescription_Fingerprint"])
        .optional()
        .run(|cx| {
            let topology = cx.client()?.topology()?;
            same("the second fingerprint", topology.fingerprint()?, topology.fingerprint()?)
        });
    suite
        .header("memory_kinds", "A topology lists the kind id of the default memory.")
        .covers(&["TopologyDescription_GetMemorySpaceKindIds"])
        .optional()
        .run(|cx| {
            let listed = cx.client()?.topology()?.memory_kind_ids()?;
            let default = cx.device()?.default_memory()?.kind_id()?;
            require!(listed.contains(&default), "{default} is not among {listed:?}");
            Ok(())
        });
    suite
        .header("canonical_shape", "A canonical shape keeps the dimensions that were given.")
        .covers(&["TopologyDescription_MakeCanonicalShapeForMemorySpace"])
        .optional()
        .run(|cx| {
            let (kind, shape) = (cx.device()?.default_memory()?.kind_id()?, sample().shape);
            same(
                "the list of dimensions",
                cx.client()?.topology()?.canonical_dims(kind, &shape)?,
                shape.dims,
            )
        });
    suite
        .advice("create", "A topology that is created without a client names its platform.")
        .covers(&["TopologyDescription_Create"])
        .run(|cx| {
            // The names are the plugin's own; these are the usual ways to ask for a small one.
            match Topology::create(cx.api, "").or_else(|_| Topology::create(cx.api, "1x1")) {
                Err(error @ host::Error::Plugin { .. }) => {
                    Err(Stop::Unsupported(error.to_string()))
                }
                topology => is_text("the platform name", &topology?.platform_name()?),
            }
        });
    suite
        .header("compile", "An executable that was compiled for the topology runs on the client.")
        .covers(&["Compile"])
        .optional()
        .run(|cx| {
            let (client, device) = (cx.client()?, cx.device()?);
            let options = options_for(&[device], 1)?.encode_to_vec();
            let executable =
                client.topology()?.compile(&cx.encode(&doubling(&sample().shape))?, &options)?;
            let loaded = match if_supported(client.load(&executable, &options))? {
                Some(loaded) => loaded,
                None => client.deserialize(&executable.serialize()?, None)?,
            };
            doubles(&loaded, device)
        });
}
