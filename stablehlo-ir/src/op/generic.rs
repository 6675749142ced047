//! Conversion between typed ops and the generic form, `"name"(...) {attributes}`.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock};

use super::attributes::CHANNEL;
use super::codec::Form;
use super::enums::ResultAccuracyMode;
use super::schema::Field;
use super::table::{Op, OpInfo};
use crate::attribute::{Attribute, Attributes};
use crate::error::{Error, Result};

/// The name of the attribute by which some unary ops ask for an accuracy.
pub(crate) const RESULT_ACCURACY: &str = "result_accuracy";
/// The name of the record that it holds.
pub(crate) const ACCURACY_RECORD: &str = "stablehlo.result_accuracy";

impl OpInfo {
    pub(crate) fn find(name: &str) -> Option<&'static Self> {
        static BY_NAME: LazyLock<HashMap<&str, &OpInfo>> =
            LazyLock::new(|| OpInfo::all().map(|info| (info.name, info)).collect());
        BY_NAME.get(name).copied()
    }

    /// Makes the op from attributes named as its fields, and leaves only the extra ones.
    pub(crate) fn take_op(&self, attributes: &mut Attributes) -> Result<Op> {
        if attributes.get(RESULT_ACCURACY).is_some_and(is_default_accuracy) {
            attributes.remove(RESULT_ACCURACY);
        }
        (self.take)(attributes).map_err(|error| error.in_op(self.name))
    }

    /// Replaces each record by its fields.
    fn flatten_records(&self, attributes: &mut Attributes) -> Result<()> {
        for record in self.fields.iter().filter_map(|field| field.record) {
            let Some(attribute) = attributes.remove(record.attribute) else { continue };
            let Some(entries) = attribute.as_dictionary() else {
                return Err(Error::invalid(format!(
                    "attribute `{}` must be a #{}",
                    record.attribute, record.name
                )));
            };
            for (key, value) in entries {
                match self.fields.iter().find(|field| field.record.is_some() && field.key() == key)
                {
                    Some(field) => drop(attributes.insert(field.name.to_owned(), value.clone())),
                    // Only send and recv keep the type of their channel.
                    None if record.name == CHANNEL.name && key == "type" => {}
                    None => {
                        return Err(Error::invalid(format!(
                            "#{} has no field `{key}`",
                            record.name
                        )));
                    }
                }
            }
        }
        Ok(())
    }
}

impl Field {
    /// The name in text.
    fn key(&self) -> &'static str {
        match self.name {
            "channel_id" => "handle",
            "channel_type" => "type",
            name => name,
        }
    }
}

/// A value for [`RESULT_ACCURACY`].
pub(crate) fn accuracy(atol: f64, rtol: f64, ulps: i64, mode: Attribute) -> Attribute {
    let fields =
        [("atol", atol.into()), ("rtol", rtol.into()), ("ulps", ulps.into()), ("mode", mode)];
    Attribute::record(ACCURACY_RECORD, fields)
}

fn is_default_accuracy(accuracy: &Attribute) -> bool {
    let is_default = |value: &Attribute| {
        value.as_f64() == Some(0.0)
            || value.as_i64() == Some(0)
            || *value == ResultAccuracyMode::Default.into()
    };
    accuracy.as_dictionary().is_some_and(|fields| fields.values().all(is_default))
}

impl Op {
    /// The op with this name, such as `stablehlo.add`; an unknown name gives [`Op::Opaque`].
    ///
    /// The op's own attributes are checked and removed from `attributes`, which leaves the extra
    /// ones. Those that text bundles, such as `dimension_numbers`, may be given as an
    /// [`Attribute::Record`] or one by one, under the names of the typed fields.
    pub fn from_attributes(name: &str, attributes: &mut Attributes) -> Result<Self> {
        let Some(info) = OpInfo::find(name) else { return Ok(Self::Opaque(name.to_owned())) };
        info.flatten_records(attributes).map_err(|error| error.in_op(name))?;
        info.take_op(attributes)
    }

    /// The op's own attributes as its generic text form has them, without those at their default.
    pub fn to_attributes(&self) -> Attributes {
        let Some(info) = self.info() else { return Attributes::new() };
        let retired = info.revisions.last().map_or(&[][..], |revision| revision.lacks);
        let mut attributes = Attributes::new();
        let mut records = BTreeMap::new();
        for (field, value) in info.fields.iter().zip(self.field_values(Form::Generic)) {
            let is_written =
                (!value.is_default || self.needs_default(field)) && !retired.contains(&field.name);
            let entries = match field.record {
                Some(record) if is_written || !record.is_optional => {
                    records.entry((record.attribute, record.name)).or_insert_with(Attributes::new)
                }
                _ => &mut attributes,
            };
            if is_written {
                entries.insert(field.key().to_owned(), value.attribute);
            }
        }
        for ((attribute, name), mut entries) in records {
            if name == CHANNEL.name {
                entries.entry("type".to_owned()).or_insert(0i64.into());
            }
            attributes
                .insert(attribute.to_owned(), Attribute::Record(name.into(), Arc::new(entries)));
        }
        attributes
    }

    /// Whether MLIR insists on this attribute although it has its default value.
    fn needs_default(&self, field: &Field) -> bool {
        match (self, field.name) {
            (Self::CustomCall(call), "operand_layouts" | "result_layouts") => {
                !call.operand_layouts.is_empty() || !call.result_layouts.is_empty()
            }
            (Self::Gather(_), "slice_sizes") => true,
            _ => false,
        }
    }
}
