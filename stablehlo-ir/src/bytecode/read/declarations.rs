//! Decodes the attributes of ops, and from them the headers of modules, meshes and functions.

use std::sync::Arc;

use super::cursor::{Cursor, corrupt, lookup};
use super::decoder::Decoder;
use super::tree::RawOp;
use super::unversioned;
use crate::attribute::{Attribute, Attributes};
use crate::bytecode::codes::dialect::{BUILTIN, VHLO};
use crate::bytecode::codes::{
    FUNCTION_PROPERTIES, OPAQUE_PROPERTIES, builtin_attribute, structure, vhlo_attribute,
};
use crate::error::{Error, ErrorKind, Result};
use crate::sdy::{Mesh, SdyAttribute};
use crate::sharding::attributes::SDY_SHARDING;
use crate::types::{FunctionType, Type};

/// What to do with an extra attribute whose encoding is not known.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unknown {
    Refuse,
    Drop,
}

/// The attributes of an op by name, not yet decoded.
pub type Indices = Vec<(Arc<str>, usize)>;

pub struct FunctionHeader {
    pub name: String,
    pub is_public: bool,
    pub ty: Arc<FunctionType>,
    pub param_attributes: Vec<Attributes>,
    pub result_attributes: Vec<Attributes>,
    pub attributes: Attributes,
}

impl<'a> Decoder<'_, 'a> {
    /// An op's attributes, whether it has them in its dictionary or as these properties.
    pub fn indices(&mut self, op: &RawOp, properties: &[(&str, bool)]) -> Result<Indices> {
        let mut indices =
            op.attributes.map_or(Ok(Vec::new()), |index| self.dictionary_indices(index))?;
        let Some(mut data) = self.properties(op)? else { return Ok(indices) };
        if !op.name.was_registered {
            indices.extend(self.dictionary_indices(data.index()?)?);
            return Ok(indices);
        }
        for &(name, is_optional) in properties {
            let index = match is_optional {
                // Shardy has added optional attributes since its first release.
                true if data.is_empty() => None,
                true => data.optional()?,
                false => Some(data.index()?),
            };
            indices.extend(index.map(|index| (name.into(), index)));
        }
        Ok(indices)
    }

    /// As [`indices`](Self::indices), for an op that is not VHLO's.
    pub fn unversioned_indices(&mut self, op: &RawOp) -> Result<Indices> {
        let stored = self.properties(op)?.filter(|_| op.name.was_registered);
        let names =
            stored.map(|stored| unversioned::properties(&op.name.name, stored)).transpose()?;
        self.indices(op, &names.unwrap_or_default())
    }

    fn properties(&self, op: &RawOp) -> Result<Option<Cursor<'a>>> {
        op.properties
            .map(|index| lookup(&self.container.properties, index, "set of properties").copied())
            .transpose()
    }

    fn dictionary_indices(&mut self, index: usize) -> Result<Indices> {
        match self.open(index)? {
            (BUILTIN, builtin_attribute::DICTIONARY, mut data)
            | (VHLO, vhlo_attribute::DICTIONARY, mut data) => {
                data.list(|data| Ok((self.next_name(data)?, data.index()?)))
            }
            _ => Err(corrupt("expected a dictionary")),
        }
    }

    pub fn decode_all(&mut self, indices: Indices, unknown: Unknown) -> Result<Attributes> {
        let mut attributes = Attributes::new();
        for (name, index) in indices {
            match self.attribute(index) {
                Ok(attribute) => drop(attributes.insert(name.to_string(), attribute)),
                Err(error)
                    if unknown == Unknown::Drop
                        && error.kind() == ErrorKind::Unsupported
                        && &*name != SDY_SHARDING => {}
                Err(error) => return Err(error),
            }
        }
        Ok(attributes)
    }

    /// The attributes of an op that is not in the table.
    pub fn opaque_attributes(&mut self, op: &RawOp) -> Result<Attributes> {
        let indices = self.indices(op, &[])?;
        let mut attributes = self.decode_all(indices, Unknown::Refuse)?;
        if let Some(mut data) = self.properties(op)?.filter(|_| op.name.was_registered) {
            // Only VHLO promises that each property is a plain attribute.
            if !op.name.name.starts_with("vhlo.") {
                return Err(Error::unsupported(
                    "the op is not known, and its attributes are in a form of its own",
                ));
            }
            let mut properties = Vec::new();
            while !data.is_empty() {
                properties.push(self.next_attribute(&mut data)?);
            }
            attributes.insert(OPAQUE_PROPERTIES.to_owned(), Attribute::array(properties));
        }
        Ok(attributes)
    }

    /// The name and attributes of a module.
    pub fn module_header(
        &mut self,
        op: &RawOp,
        unknown: Unknown,
    ) -> Result<(Option<String>, Attributes)> {
        let mut indices = self.indices(op, &[("sym_name", true), ("sym_visibility", true)])?;
        let name =
            remove(&mut indices, "sym_name").ok().map(|index| self.text(index)).transpose()?;
        Ok((name, self.decode_all(indices, unknown)?))
    }

    pub fn mesh(&mut self, op: &RawOp) -> Result<(String, Mesh)> {
        let mut indices = self.indices(op, &[("mesh", false), ("sym_name", false)])?;
        let name = self.text(remove(&mut indices, "sym_name")?)?;
        match self.attribute(remove(&mut indices, "mesh")?)?.as_sdy() {
            Some(SdyAttribute::Mesh(mesh)) => Ok((name, mesh.clone())),
            _ => Err(corrupt(format_args!("@{name} is not a mesh"))),
        }
    }

    fn function_indices(&mut self, op: &RawOp) -> Result<Indices> {
        if op.name.name == structure::UNVERSIONED_FUNCTION {
            return self.unversioned_indices(op);
        }
        self.indices(op, &FUNCTION_PROPERTIES.map(|name| (name, false)))
    }

    pub fn function_name(&mut self, op: &RawOp) -> Result<String> {
        let index = remove(&mut self.function_indices(op)?, "sym_name")?;
        self.text(index)
    }

    pub fn function_header(&mut self, op: &RawOp, unknown: Unknown) -> Result<FunctionHeader> {
        let mut indices = self.function_indices(op)?;
        let [params, ty, results, name, visibility] =
            FUNCTION_PROPERTIES.map(|name| remove(&mut indices, name));
        let Attribute::Type(Type::Function(ty)) = self.attribute(ty?)? else {
            return Err(corrupt("a function has no function type"));
        };
        Ok(FunctionHeader {
            name: self.text(name?)?,
            is_public: match visibility {
                Ok(index) => matches!(self.text(index)?.as_str(), "" | "public"),
                Err(_) => true,
            },
            param_attributes: self.dictionaries(params.ok(), ty.inputs.len(), unknown)?,
            result_attributes: self.dictionaries(results.ok(), ty.results.len(), unknown)?,
            attributes: self.decode_all(indices, unknown)?,
            ty,
        })
    }

    /// One dictionary for each parameter or result; no array, or an empty one, stands for empty ones.
    fn dictionaries(
        &mut self,
        index: Option<usize>,
        count: usize,
        unknown: Unknown,
    ) -> Result<Vec<Attributes>> {
        let mut list = match index.map(|index| self.open(index)).transpose()? {
            None => return Ok(vec![Attributes::new(); count]),
            Some(
                (VHLO, vhlo_attribute::ARRAY, list) | (BUILTIN, builtin_attribute::ARRAY, list),
            ) => list,
            Some(_) => return Err(corrupt("a function's attributes are not an array")),
        };
        let dictionaries = list.list(|data| {
            let indices = self.dictionary_indices(data.index()?)?;
            self.decode_all(indices, unknown)
        })?;
        match dictionaries.len() {
            0 => Ok(vec![Attributes::new(); count]),
            found if found == count => Ok(dictionaries),
            found => Err(corrupt(format_args!(
                "a function has attributes for {found} of {count} parameters or results"
            ))),
        }
    }

    fn text(&mut self, index: usize) -> Result<String> {
        self.attribute(index)?
            .as_str()
            .map(str::to_owned)
            .ok_or_else(|| corrupt("a name is not a string"))
    }
}

fn remove(indices: &mut Indices, name: &str) -> Result<usize> {
    let position = indices.iter().position(|(key, _)| &**key == name);
    Ok(indices
        .swap_remove(
            position.ok_or_else(|| corrupt(format_args!("attribute `{name}` is missing")))?,
        )
        .1)
}
