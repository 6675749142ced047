//! What hosts are told is in a form that they survive.

use pjrt_conformance::host::{Result, Value};
use pjrt_plugin_sdk::NamedValues;

use crate::scripted::Script;

#[test]
fn a_device_has_no_attribute_that_makes_a_host_abort() -> Result<()> {
    let attributes = NamedValues::new().with("ecc", true).with("ghz", 1.5);
    let (rig, _) = Script { attributes, ..Script::default() }.start();
    let expected = [("ecc".into(), Value::Int(1)), ("ghz".into(), Value::Text("1.5".into()))];
    let device = rig.client.first_device()?;
    assert_eq!(device.attributes()?, expected);
    assert_eq!(device.description()?.attributes()?, expected);
    assert_eq!(rig.client.topology()?.descriptions()?[0].attributes()?, expected);
    Ok(())
}

#[test]
fn the_plugin_names_the_version_of_shardy_that_it_reads() -> Result<()> {
    let attributes = Script::default().start().0.api.attributes()?;
    assert!(attributes.contains(&("sdy_current_version".into(), Value::List(vec![0, 0, 2]))));
    Ok(())
}

#[test]
fn memory_always_has_a_limit() -> Result<()> {
    let limit =
        |(rig, _): (crate::rig::Rig, _)| Ok(rig.client.first_device()?.memory_stats()?.limit);
    let unknown: Result<_> = limit(Script::default().start());
    assert_eq!(unknown?, Some(i64::MAX));
    let physical = limit(Script::default().start_sharing_host_memory())?;
    assert!(physical.is_some_and(|bytes| (1 << 28..1 << 50).contains(&bytes)), "{physical:?}");
    Ok(())
}
