//! Attributes in the forms that hosts can read. XLA's client trusts their types, and aborts or
//! reads past a list if one is other than it expects.

use std::ops::RangeInclusive;

use stablehlo_ir::Version;

use crate::{Error, NamedValues, Result, Value};

/// The Shardy dialect that `stablehlo-ir` reads. Unless told, a host sends a newer one in time.
const SHARDY_VERSION: [i64; 3] = [0, 0, 2];

/// The attributes of every plugin.
pub(super) fn of_sdk(stablehlo: &RangeInclusive<Version>) -> NamedValues {
    let numbers = |version: &Version| version.parts().map(i64::from).to_vec();
    NamedValues::new()
        .with("xla_version", 2)
        .with("stablehlo_minimum_version", numbers(stablehlo.start()))
        .with("stablehlo_current_version", numbers(stablehlo.end()))
        .with("sdy_current_version", SHARDY_VERSION.to_vec())
}

/// A vendor may replace one of the SDK's attributes, but only with a value of the same form.
pub(super) fn add_vendors(attributes: &mut NamedValues, vendors: &NamedValues) -> Result<()> {
    for (name, value) in vendors.iter() {
        match (attributes.get(name), value) {
            (None, _) | (Some(Value::Int(_)), Value::Int(_)) => {}
            (Some(Value::IntList(ours)), Value::IntList(theirs)) if ours.len() == theirs.len() => {}
            (Some(ours), _) => {
                return Err(Error::internal(format_args!(
                    "the plugin's attribute {name} must have the form of {ours}, not of {value}"
                )));
            }
        }
        attributes.set(name, value.clone());
    }
    Ok(())
}

/// For a device, hosts take only strings, integers and lists of integers.
pub(super) fn of_device(attributes: &NamedValues) -> NamedValues {
    let mut readable = NamedValues::new();
    readable.extend(attributes.iter().map(|(name, value)| match value {
        Value::Bool(on) => (name, Value::Int(i64::from(*on))),
        Value::Float(_) => (name, Value::String(value.to_string())),
        other => (name, other.clone()),
    }));
    readable
}
