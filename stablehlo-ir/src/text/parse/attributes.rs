//! Attributes.

use std::sync::Arc;

use super::state::Parser;
use crate::attribute::{Attribute, Attributes};
use crate::enum_case::EnumCase;
use crate::error::Result;
use crate::op::ResultAccuracyMode;

/// The attributes that are written `#name<field = value, ...>`.
const RECORDS: &[&str] = &[
    "#chlo.ragged_dot",
    "#stablehlo.channel_handle",
    "#stablehlo.dot",
    "#stablehlo.dot_algorithm",
    "#stablehlo.gather",
    "#stablehlo.output_operand_alias",
    "#stablehlo.scatter",
];

impl Parser<'_> {
    pub(super) fn attribute(&mut self) -> Result<Attribute> {
        self.nested(|p| {
            Ok(match p.peek() {
                Some(b'"') => Attribute::from_bytes(&p.bytes()?),
                Some(b'@') => Attribute::Symbol(p.symbol()?.into()),
                Some(b'[') => Attribute::array(p.list("[]", Self::attribute)?),
                Some(b'{') => p.entries("{}")?.into(),
                Some(b'#') => p.dialect_attribute()?,
                Some(b'-' | b'0'..=b'9') => p.number_attribute()?,
                Some(b'(' | b'!') => p.ty()?.into(),
                _ => p.keyword_attribute()?,
            })
        })
    }

    fn keyword_attribute(&mut self) -> Result<Attribute> {
        let start = self.position;
        Ok(match self.word("an attribute")? {
            "true" => true.into(),
            "false" => false.into(),
            "unit" => Attribute::Unit,
            "array" => Attribute::DenseArray(self.dense_array()?),
            "dense" => self.dense()?.into(),
            "dense_resource" => self.dense_resource()?.into(),
            "affine_map" | "affine_set" => Attribute::Opaque(self.opaque_text(start)?),
            _ => {
                self.position = start;
                self.ty()?.into()
            }
        })
    }

    /// The name of an entry, bare or quoted.
    pub(super) fn key(&mut self) -> Result<String> {
        if self.at("\"") { self.string() } else { self.word("a name").map(str::to_owned) }
    }

    /// `name = value, flag` between brackets.
    pub(super) fn entries(&mut self, brackets: &str) -> Result<Attributes> {
        let mut entries = Attributes::new();
        self.list(brackets, |p| p.entry(&mut entries))?;
        Ok(entries)
    }

    pub(super) fn entry(&mut self, entries: &mut Attributes) -> Result<()> {
        let (start, name) = (self.position, self.key()?);
        let value = if self.eat("=") { self.attribute()? } else { Attribute::Unit };
        if entries.contains_key(&name) {
            return Err(self.error_at(start, format!("attribute `{name}` is given twice")));
        }
        entries.insert(name, value);
        Ok(())
    }

    /// Adds the entries of a dictionary, if one is next.
    pub(super) fn optional_dictionary(&mut self, entries: &mut Attributes) -> Result<()> {
        if self.at("{") {
            self.list("{}", |p| p.entry(entries))?;
        }
        Ok(())
    }

    /// Adds the entries of `attributes {...}`, if that is next.
    pub(super) fn keyword_dictionary(&mut self, entries: &mut Attributes) -> Result<()> {
        if self.eat_word("attributes") {
            self.list("{}", |p| p.entry(entries))?;
        }
        Ok(())
    }

    /// The bare name of a case of an enum.
    pub(super) fn enum_case(&mut self, kind: &str) -> Result<Attribute> {
        let case = EnumCase::new(kind, self.peek_word()).ok_or_else(|| {
            let cases = EnumCase::all().filter(|case| case.kind() == kind);
            let names: Vec<_> = cases.map(EnumCase::name).collect();
            self.expected(&format!("a {kind} ({})", names.join(", ")))
        })?;
        self.advance(case.name().len());
        Ok(Attribute::Enum(case))
    }

    fn dialect_attribute(&mut self) -> Result<Attribute> {
        let start = self.position;
        let name = self.name("#", "an attribute")?;
        if let Some(attribute) = self.alias(name, start)? {
            return Ok(attribute);
        }
        if let Some(attribute) = self.sdy_attribute(name)? {
            return Ok(attribute.into());
        }
        let renamed = name.strip_prefix("#mhlo").map(|rest| format!("#stablehlo{rest}"));
        let name = renamed.as_deref().unwrap_or(name);
        match name {
            "#stablehlo" if renamed.is_some() && !self.is_at_enum_case() => {
                self.opaque_text(start).map(Attribute::Opaque)
            }
            "#stablehlo" => self.within("<>", |p| {
                let kind = p.word("the name of an enum")?;
                p.enum_case(kind)
            }),
            "#stablehlo.conv" => self.within("<>", Self::convolution_dimensions),
            "#stablehlo.replica_group_mesh_axes" => {
                Ok(Attribute::MeshAxes(Arc::new(self.within("<>", Self::mesh_axes)?)))
            }
            "#stablehlo.result_accuracy" => self.result_accuracy(),
            "#stablehlo.result_accuracy_mode" => {
                self.within("<>", |p| p.enum_case("result_accuracy_mode"))
            }
            _ if RECORDS.contains(&name) => self.record(&name[1..]),
            _ => self.opaque_text(start).map(Attribute::Opaque),
        }
    }

    /// Whether `<kind` is next, for one of StableHLO's enums.
    fn is_at_enum_case(&mut self) -> bool {
        let start = self.position;
        let is_case = self.eat("<") && EnumCase::all().any(|case| case.kind() == self.peek_word());
        self.position = start;
        is_case
    }

    /// `<field = value, ...>`.
    pub(super) fn record(&mut self, name: &str) -> Result<Attribute> {
        Ok(Attribute::Record(name.into(), Arc::new(self.entries("<>")?)))
    }

    /// A record that always gets all four of its fields.
    fn result_accuracy(&mut self) -> Result<Attribute> {
        let mut fields = self.entries("<>")?;
        let defaults = [
            ("atol", 0f64.into()),
            ("rtol", 0f64.into()),
            ("ulps", 0i64.into()),
            ("mode", ResultAccuracyMode::Default.into()),
        ];
        for (name, default) in defaults {
            fields.entry(name.to_owned()).or_insert(default);
        }
        Ok(Attribute::Record("stablehlo.result_accuracy".into(), Arc::new(fields)))
    }
}
