//! The name and attributes under which an op, a function or a mesh is written.

use std::sync::Arc;

use super::family::Family;
use super::tables::Tables;
use crate::attribute::{Attribute, Attributes};
use crate::bytecode::codes::{FUNCTION_PROPERTIES, OPAQUE_PROPERTIES, format, structure};
use crate::bytecode::vhlo_ops::{self, vhlo_name};
use crate::error::{Error, Result};
use crate::location::Location;
use crate::module::{Function, Module, Operation};
use crate::op::codec::{Codec, Form, Plain};
use crate::op::generic::{RESULT_ACCURACY, accuracy};
use crate::op::{Op, OpInfo, ResultAccuracyMode};
use crate::sdy::Mesh;
use crate::types::{FunctionType, Type};
use crate::version::Version;

/// The part of an encoded op that comes before its operands, as indices into the tables.
pub struct Head {
    pub name: usize,
    pub location: usize,
    pub attributes: Option<usize>,
    pub properties: Option<usize>,
}

type Entries<'a> = Vec<(&'a str, usize)>;

impl Tables {
    /// Only VHLO ops get `properties`. Other dialects may change how they store theirs, but any
    /// reader finds them among the ordinary attributes.
    fn head<'a>(
        &mut self,
        name: &str,
        is_known: bool,
        location: &Location,
        mut attributes: Entries<'a>,
        mut properties: Entries<'a>,
    ) -> Result<Head> {
        if self.format < format::PROPERTIES {
            attributes.append(&mut properties);
        }
        let properties: Vec<usize> = properties.into_iter().map(|(_, value)| value).collect();
        Ok(Head {
            name: self.op_name(name, is_known)?,
            location: self.location(location),
            attributes: (!attributes.is_empty())
                .then(|| self.dictionary(attributes, Family::Builtin)),
            properties: (!properties.is_empty()).then(|| self.add_properties(&properties)),
        })
    }

    pub fn bare_head(&mut self, name: &str, location: &Location) -> Result<Head> {
        self.head(name, true, location, Vec::new(), Vec::new())
    }

    pub fn module_head(&mut self, module: &Module) -> Result<Head> {
        let mut attributes = self.entries(module.attributes(), Family::Builtin)?;
        attributes.extend(
            module
                .name()
                .map(|name| ("sym_name", self.text_attribute(name.as_bytes(), Family::Builtin))),
        );
        self.head(structure::MODULE, true, &Location::unknown(), attributes, Vec::new())
    }

    pub fn mesh_head(&mut self, name: &str, mesh: &Mesh) -> Result<Head> {
        // StableHLO cannot read Shardy's mesh, and resolves groups by mesh axes through this copy.
        let axis = |(name, size): &(String, usize)| {
            Attributes::from([
                ("name".into(), name.as_str().into()),
                ("size".into(), (*size as i64).into()),
            ])
        };
        let mut copy =
            Attributes::from([("axes".into(), Attribute::array(mesh.axes.iter().map(axis)))]);
        if !mesh.device_ids.is_empty() {
            copy.insert("device_ids".into(), Plain::write(&mesh.device_ids, Form::Vhlo));
        }
        let attributes = vec![
            ("mesh", self.sdy_mesh(mesh)),
            ("stablehlo.mesh", self.attribute(&copy.into(), Family::Builtin)?),
            ("sym_name", self.text_attribute(name.as_bytes(), Family::Builtin)),
        ];
        self.head(structure::MESH, true, &Location::unknown(), attributes, Vec::new())
    }

    pub fn function_head(&mut self, module: &Module, function: &Function) -> Result<Head> {
        let dictionaries = |each: &[Attributes]| {
            Attribute::array(
                each.iter().filter(|_| !each.iter().all(Attributes::is_empty)).cloned(),
            )
        };
        let ty = FunctionType {
            inputs: module.types(module[function.body()].params()),
            results: function.result_types.clone(),
        };
        let values = [
            dictionaries(&function.param_attributes),
            Type::Function(Arc::new(ty)).into(),
            dictionaries(&function.result_attributes),
            function.name().into(),
            if function.is_public { "public" } else { "private" }.into(),
        ];
        let properties =
            Attributes::from_iter(FUNCTION_PROPERTIES.map(String::from).into_iter().zip(values));
        let (attributes, properties) = (
            self.entries(&function.attributes, Family::Vhlo)?,
            self.entries(&properties, Family::Vhlo)?,
        );
        self.head(structure::FUNCTION, true, &function.location, attributes, properties)
    }

    pub fn operation_head(&mut self, module: &Module, operation: &Operation) -> Result<Head> {
        let (op, family) = (operation.op(), Family::of(operation.op()));
        if matches!(op, Op::Opaque(name) if is_reserved(name)) {
            return Err(Error::invalid("an unknown op has a name that means more in bytecode"));
        }
        let mut extra = operation.attributes().clone();
        let (name, properties) = match (op.info(), family) {
            (Some(info), Family::Vhlo) => {
                self.check_features(module, operation)?;
                self.vhlo_form(info, op, &mut extra)?
            }
            (None, Family::Vhlo) => {
                let properties = extra.remove(OPAQUE_PROPERTIES);
                let properties =
                    properties.as_ref().and_then(Attribute::as_array).unwrap_or_default();
                self.require(
                    if properties.is_empty() { Version::MINIMUM } else { Version::new(0, 15, 0) },
                    "an unknown op",
                )?;
                (op.name().to_owned(), properties.iter().map(|value| ("", value.clone())).collect())
            }
            (_, Family::Builtin) => {
                extra.append(&mut op.to_attributes());
                (op.name().to_owned(), Vec::new())
            }
        };
        let properties = properties
            .iter()
            .map(|(name, value)| Ok((*name, self.attribute(value, family)?)))
            .collect::<Result<_>>()?;
        let (attributes, is_known) =
            (self.entries(&extra, family)?, op.info().is_some() || family == Family::Vhlo);
        self.head(&name, is_known, operation.location(), attributes, properties)
    }

    /// The newest revision of an op that the target has, and its properties in order.
    fn vhlo_form(
        &self,
        info: &OpInfo,
        op: &Op,
        extra: &mut Attributes,
    ) -> Result<(String, Vec<(&'static str, Attribute)>)> {
        self.require(info.revisions[0].since, "the op")?;
        let position =
            info.revisions.iter().take_while(|revision| revision.since <= self.target).count() - 1;
        let (revision, newer) = (&info.revisions[position], &info.revisions[position + 1..]);
        let mut values = Attributes::new();
        for (field, value) in info.fields.iter().zip(op.field_values(Form::Vhlo)) {
            if let Some(adds_it) = newer.iter().find(|newer| !newer.lacks.contains(&field.name))
                && revision.lacks.contains(&field.name)
                && !value.is_default
            {
                self.require(adds_it.since, format_args!("attribute `{}`", field.name))?;
            }
            values.insert(field.name.to_owned(), value.attribute);
        }
        if let Some(adds_it) = info.revisions.iter().find(|revision| revision.has_accuracy) {
            let stated = extra.remove(RESULT_ACCURACY);
            self.require(
                if stated.is_some() { adds_it.since } else { Version::MINIMUM },
                "attribute `result_accuracy`",
            )?;
            values.insert(
                RESULT_ACCURACY.to_owned(),
                stated.unwrap_or_else(|| accuracy(0.0, 0.0, 0, ResultAccuracyMode::Default.into())),
            );
        }
        let name = vhlo_name(info, position);
        let order = &vhlo_ops::find(&name).expect("every revision has a name").properties;
        Ok((name, order.iter().map(|&(name, _)| (name, values[name].clone())).collect()))
    }

    /// Refuses what later versions allowed without giving the op new attributes.
    fn check_features(&self, module: &Module, operation: &Operation) -> Result<()> {
        let element =
            |value: Option<&crate::Value>| Some(module.ty(*value?).as_tensor()?.element());
        let values = || operation.operands().iter().chain(operation.results());
        let (feature, major, minor) = match operation.op() {
            Op::AllReduce(_)
            | Op::Reduce(_)
            | Op::ReduceScatter(_)
            | Op::ReduceWindow(_)
            | Op::Scatter(_)
            | Op::SelectAndScatter(_)
                if element(operation.operands().first())
                    != element(operation.results().first()) =>
            {
                ("a reduction into a wider type", 0, 17)
            }
            Op::CustomCall(_)
                if values().any(|&value| matches!(module.ty(value), Type::Future(_))) =>
            {
                ("a custom call on futures", 1, 17)
            }
            Op::CustomCall(call) if call.backend_config.as_dictionary().is_some() => {
                ("a dictionary as `backend_config`", 1, 3)
            }
            Op::Composite(_) if !operation.regions().is_empty() => {
                ("a composite with regions", 1, 14)
            }
            _ => return Ok(()),
        };
        self.require(Version::new(major, minor, 0), feature)
    }
}

/// Whether a reader would take an op of this name for something other than an unknown op.
fn is_reserved(name: &str) -> bool {
    use structure::*;
    [MODULE, CAST, FUNCTION, RETURN, MESH, SDY_RETURN, UNVERSIONED_FUNCTION].contains(&name)
        || vhlo_ops::find(name).is_some()
}
