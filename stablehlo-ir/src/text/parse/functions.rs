//! The module and what it declares: functions and meshes.

use super::regions::{Draft, Param};
use super::state::{Located, Parser};
use crate::attribute::{Attribute, Attributes};
use crate::error::{Error, Result};
use crate::module::{FunctionId, RegionId};
use crate::sdy::SdyAttribute;
use crate::types::Type;

/// What a function states besides its body.
#[derive(Default)]
struct Header {
    name: String,
    is_private: bool,
    is_declaration: bool,
    result_types: Vec<Type>,
    param_attributes: Vec<Attributes>,
    result_attributes: Vec<Attributes>,
    attributes: Attributes,
}

impl Parser<'_> {
    pub(super) fn at_module(&self) -> bool {
        matches!(self.peek_word(), "module" | "builtin.module") || self.at("\"builtin.module\"")
    }

    pub(super) fn module_op(&mut self) -> Result<()> {
        let mut draft = Draft::new("builtin.module");
        if self.eat("\"builtin.module\"") {
            self.generic_op_with(&mut draft, |p, _| p.module_body())?;
        } else {
            self.word("`module`")?;
            if self.at("@") {
                draft.set("sym_name", self.symbol()?);
            }
            self.keyword_dictionary(&mut draft.attributes)?;
            self.module_body()?;
        }
        if let Ok(name) = take_string(&mut draft.attributes, "sym_name") {
            self.module.set_name(name);
        }
        *self.module.attributes_mut() = draft.attributes;
        self.trailing_location(Located::Nothing)
    }

    fn module_body(&mut self) -> Result<()> {
        self.expect("{")?;
        while !self.eat("}") {
            self.declaration()?;
        }
        Ok(())
    }

    pub(super) fn declaration(&mut self) -> Result<()> {
        let location = self.location_at(self.position);
        let function = if self.eat_word("func.func") {
            self.function().map(Some)
        } else if self.eat("\"func.func\"") {
            self.generic_function().map(Some)
        } else if self.eat_word("sdy.mesh") {
            self.mesh_op().map(|()| None)
        } else if self.eat("\"sdy.mesh\"") {
            self.generic_mesh_op().map(|()| None)
        } else {
            Err(self.expected("`func.func` or `sdy.mesh`"))
        };
        let Some(id) = function.map_err(|error| error.at(&location))? else {
            return self.trailing_location(Located::Nothing);
        };
        self.module[id].location = location;
        self.trailing_location(Located::Function(id))
    }

    fn function(&mut self) -> Result<FunctionId> {
        let visibility =
            ["public", "private", "nested"].into_iter().find(|word| self.eat_word(word));
        let is_private = visibility.is_some_and(|word| word != "public");
        let mut header = Header { name: self.symbol()?, is_private, ..Header::default() };
        let params = self.list("()", |p| {
            // A declaration need not name its parameters.
            let name = if p.at("%") { p.value_name()? } else { "" };
            if !name.is_empty() {
                p.expect(":")?;
            }
            let ty = p.attributed_type(&mut header.param_attributes)?;
            p.trailing_location(Located::Nothing)?;
            Ok(Param { name, ty })
        })?;
        if self.eat("->") {
            header.result_types = if self.at("(") {
                self.list("()", |p| p.attributed_type(&mut header.result_attributes))?
            } else {
                vec![self.ty()?]
            };
        }
        self.keyword_dictionary(&mut header.attributes)?;
        header.is_declaration = is_private && !self.at("{");
        let body = if header.is_declaration {
            self.module.add_region(params.into_iter().map(|param| param.ty))
        } else if params.iter().any(|param| param.name.is_empty()) {
            return Err(self.error("the parameters of a function with a body need names"));
        } else {
            self.region(Some(params))?
        };
        self.add_function(header, body)
    }

    fn attributed_type(&mut self, all_attributes: &mut Vec<Attributes>) -> Result<Type> {
        let ty = self.ty()?;
        all_attributes.push(if self.at("{") { self.entries("{}")? } else { Attributes::new() });
        Ok(ty)
    }

    fn generic_function(&mut self) -> Result<FunctionId> {
        let mut draft = Draft::new("func.func");
        self.generic_op_with(&mut draft, |p, draft| {
            if p.revisit(p.position, |p| Ok(p.eat("{") && p.at("}")))? {
                return p.within("{}", |_| Ok(()));
            }
            p.region(None).map(|body| draft.regions.push(body))
        })?;
        let mut attributes = draft.attributes;
        let Some(Attribute::Type(Type::Function(ty))) = attributes.remove("function_type") else {
            return Err(Error::invalid("attribute `function_type` must be a function type"));
        };
        let body = match draft.regions[..] {
            [] => self.module.add_region(ty.inputs.clone()),
            [body] => body,
            _ => return Err(Error::invalid("a function has only one region")),
        };
        if self.module.types(self.module[body].params()) != ty.inputs {
            return Err(Error::invalid(format!("the parameters of the body do not match {ty}")));
        }
        let header = Header {
            name: take_string(&mut attributes, "sym_name")?,
            is_private: take_string(&mut attributes, "sym_visibility")
                .is_ok_and(|word| word != "public"),
            is_declaration: draft.regions.is_empty(),
            result_types: ty.results.clone(),
            param_attributes: take_dictionaries(&mut attributes, "arg_attrs", ty.inputs.len())?,
            result_attributes: take_dictionaries(&mut attributes, "res_attrs", ty.results.len())?,
            attributes,
        };
        self.add_function(header, body)
    }

    fn add_function(&mut self, header: Header, body: RegionId) -> Result<FunctionId> {
        let id = self.module.add_function(header.name, body)?;
        let param_count = self.module[body].params.len();
        let function = &mut self.module[id];
        function.is_public = !header.is_private;
        function.is_declaration = header.is_declaration;
        function.param_attributes = header.param_attributes;
        function.param_attributes.resize(param_count, Attributes::new());
        function.result_attributes = header.result_attributes;
        function.result_attributes.resize(header.result_types.len(), Attributes::new());
        function.result_types = header.result_types;
        function.attributes = header.attributes;
        Ok(id)
    }

    /// `@name = <["x"=2]>`. Its attributes only repeat the mesh for other dialects.
    fn mesh_op(&mut self) -> Result<()> {
        let name = self.symbol()?;
        self.expect("=")?;
        self.eat("#sdy.mesh");
        let mesh = self.mesh()?;
        self.module.meshes_mut().push((name, mesh));
        self.optional_dictionary(&mut Attributes::new())
    }

    fn generic_mesh_op(&mut self) -> Result<()> {
        let mut draft = Draft::new("sdy.mesh");
        self.generic_op(&mut draft)?;
        let name = take_string(&mut draft.attributes, "sym_name")?;
        let Some(SdyAttribute::Mesh(mesh)) =
            draft.attributes.get("mesh").and_then(Attribute::as_sdy)
        else {
            return Err(Error::invalid("attribute `mesh` must be a #sdy.mesh"));
        };
        self.module.meshes_mut().push((name, mesh.clone()));
        Ok(())
    }
}

fn take_string(attributes: &mut Attributes, name: &str) -> Result<String> {
    let text = attributes.remove(name).and_then(|value| value.as_str().map(str::to_owned));
    text.ok_or_else(|| Error::invalid(format!("attribute `{name}` must be a string")))
}

fn take_dictionaries(
    attributes: &mut Attributes,
    name: &str,
    count: usize,
) -> Result<Vec<Attributes>> {
    let Some(list) = attributes.remove(name) else { return Ok(Vec::new()) };
    let items = list.as_array().filter(|items| items.is_empty() || items.len() == count);
    items
        .and_then(|items| items.iter().map(|item| item.as_dictionary().cloned()).collect())
        .ok_or_else(|| Error::invalid(format!("attribute `{name}` must be {count} dictionaries")))
}
