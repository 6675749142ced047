//! The printer: modules, functions and regions.

mod attributes;
mod ops;

use std::fmt::{self, Display, Formatter};

use self::attributes::dictionary;
use crate::attribute::Attributes;
use crate::display::{joined, quoted, symbol};
use crate::location::Location;
use crate::module::{Function, Module, RegionId, Value};
use crate::types::Type;

/// StableHLO text without locations, which [`text::parse`](crate::text::parse) and MLIR read.
impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Printer::new(self, f, false).module()
    }
}

/// The module as it displays, with a `loc(...)` on everything whose location is known.
pub fn print_with_locations(module: &Module) -> String {
    fmt::from_fn(|f| Printer::new(module, f, true).module()).to_string()
}

struct Printer<'p, 'f> {
    module: &'p Module,
    out: &'p mut Formatter<'f>,
    has_locations: bool,
    indent: usize,
    /// The name of each value that has been defined, by its index.
    names: Vec<String>,
    param_count: usize,
    op_count: usize,
}

impl<'p, 'f> Printer<'p, 'f> {
    fn new(module: &'p Module, out: &'p mut Formatter<'f>, has_locations: bool) -> Self {
        let names = vec![String::new(); module.value_count()];
        Self { module, out, has_locations, indent: 0, names, param_count: 0, op_count: 0 }
    }

    fn write_fmt(&mut self, arguments: fmt::Arguments) -> fmt::Result {
        self.out.write_fmt(arguments)
    }

    fn new_line(&mut self) -> fmt::Result {
        write!(self.out, "\n{:1$}", "", 2 * self.indent)
    }

    fn module(&mut self) -> fmt::Result {
        let module = self.module;
        write!(self, "module")?;
        if let Some(name) = module.name() {
            write!(self, " {}", symbol(name))?;
        }
        write!(self, "{} {{", optional(" attributes ", module.attributes()))?;
        self.indent += 1;
        for (name, mesh) in module.meshes() {
            self.new_line()?;
            write!(self, "sdy.mesh {} = {mesh}", symbol(name))?;
        }
        module.functions().try_for_each(|id| self.function(&module[id]))?;
        writeln!(self, "\n}}")
    }

    fn function(&mut self, function: &Function) -> fmt::Result {
        (self.param_count, self.op_count) = (0, 0);
        let attributed = |items: Vec<String>, attributes: &[Attributes]| {
            let suffixes = attributes.iter().map(|entries| optional(" ", entries));
            let suffixes = suffixes.chain(std::iter::repeat(String::new()));
            items
                .into_iter()
                .zip(suffixes)
                .map(|(item, suffix)| item + &suffix)
                .collect::<Vec<_>>()
                .join(", ")
        };
        let params = if function.is_declaration {
            let params = &self.module[function.body].params;
            params.iter().map(|&param| self.module.ty(param).to_string()).collect()
        } else {
            self.declare_params(function.body)
        };
        let params = attributed(params, &function.param_attributes);
        let visibility = if function.is_public { "public" } else { "private" };
        self.new_line()?;
        write!(self, "func.func {visibility} {}({params})", symbol(&function.name))?;
        if !function.result_types.is_empty() {
            let types = function.result_types.iter().map(Type::to_string).collect();
            write!(self, " -> ({})", attributed(types, &function.result_attributes))?;
        }
        write!(self, "{}", optional(" attributes ", &function.attributes))?;
        if !function.is_declaration {
            write!(self, " {{")?;
            self.body(function.body, "return")?;
        }
        self.location(&function.location)
    }

    /// Names the parameters of a region, and gives each as `%arg0: type`.
    fn declare_params(&mut self, region: RegionId) -> Vec<String> {
        let module = self.module;
        let declare = |&param: &Value| {
            let name = format!("%arg{}", self.param_count);
            self.param_count += 1;
            self.names[param.index()].clone_from(&name);
            format!("{name}: {}", module.ty(param))
        };
        module[region].params.iter().map(declare).collect()
    }

    /// Names the results of an op, and writes `%0 = `.
    fn declare_results(&mut self, results: &[Value]) -> fmt::Result {
        let name = format!("%{}", self.op_count);
        match results {
            [] => return Ok(()),
            [result] => {
                write!(self, "{name} = ")?;
                self.names[result.index()] = name;
            }
            _ => {
                write!(self, "{name}:{} = ", results.len())?;
                for (position, result) in results.iter().enumerate() {
                    self.names[result.index()] = format!("{name}#{position}");
                }
            }
        }
        self.op_count += 1;
        Ok(())
    }

    fn values(&self, values: &[Value]) -> String {
        joined(values.iter().map(|value| &self.names[value.index()]), ", ").to_string()
    }

    fn types(&self, values: &[Value]) -> String {
        joined(values.iter().map(|&value| self.module.ty(value)), ", ").to_string()
    }

    /// What follows the opening brace of a region whose parameters have been declared.
    fn body(&mut self, region: RegionId, return_op: &str) -> fmt::Result {
        let module = self.module;
        let region = &module[region];
        self.indent += 1;
        for &id in &region.ops {
            self.new_line()?;
            self.operation(&module[id])?;
        }
        self.new_line()?;
        write!(self, "{return_op}")?;
        if !region.results.is_empty() {
            let (values, types) = (self.values(&region.results), self.types(&region.results));
            write!(self, " {values} : {types}")?;
        }
        self.location(&region.return_location)?;
        self.indent -= 1;
        self.new_line()?;
        write!(self, "}}")
    }

    fn location(&mut self, location: &Location) -> fmt::Result {
        if !self.has_locations {
            return Ok(());
        }
        let (line, column) = (location.line(), location.column());
        match (location.name().map(quoted), location.file().map(quoted)) {
            (Some(name), Some(file)) => write!(self, " loc({name}({file}:{line}:{column}))"),
            (Some(name), None) => write!(self, " loc({name})"),
            (None, Some(file)) => write!(self, " loc({file}:{line}:{column})"),
            (None, None) => Ok(()),
        }
    }
}

/// A dictionary after a prefix, or nothing if it is empty.
fn optional(prefix: &str, entries: &Attributes) -> String {
    if entries.is_empty() { String::new() } else { format!("{prefix}{}", dictionary(entries)) }
}
