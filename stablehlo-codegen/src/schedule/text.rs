//! A schedule as text, for dumps and tests.

use std::fmt::{self, Display, Formatter};

use super::steps::{Array, Block, Operand, Schedule, Step};

impl Display for Schedule {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_block(f, "main", &self.main, 0)
    }
}

impl Display for Array {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "a{}", self.index())
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_moved { "move " } else { "" }, self.array)
    }
}

fn list(items: &[impl Display]) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

fn write_block(f: &mut Formatter<'_>, name: &str, block: &Block, depth: usize) -> fmt::Result {
    writeln!(f, "{}{name}({})", "  ".repeat(depth), list(&block.params))?;
    let indent = "  ".repeat(depth + 1);
    for step in &block.steps {
        let (line, blocks) = match step {
            Step::Allocate(array, bytes) => (format!("{array} = allocate {bytes}"), Vec::new()),
            Step::Constant(array, position) => {
                (format!("{array} = constant {position}"), Vec::new())
            }
            Step::Alias(array, operand) => (format!("{array} = {operand}"), Vec::new()),
            Step::Own(array, operand, _) => (format!("{array} = own {operand}"), Vec::new()),
            Step::Free(array) => (format!("free {array}"), Vec::new()),
            Step::Launch { kernel, arguments, label } => (
                format!("launch k{kernel}({}) for {}", list(arguments), label.escape_debug()),
                Vec::new(),
            ),
            Step::Library { call, inputs, outputs } => (
                format!("library {}({}) into {}", call.op.name(), list(inputs), list(outputs)),
                Vec::new(),
            ),
            Step::Exchange { op, input, output } => {
                let input = input.map(|(array, _)| array);
                (
                    format!("exchange {}({}) into {output}", op.name(), list(input.as_slice())),
                    Vec::new(),
                )
            }
            Step::Repeat { count, inputs, body, outputs } => (
                format!("{} = repeat {count} times from {}", list(outputs), list(inputs)),
                vec![("body", body)],
            ),
            Step::While { inputs, condition, body, outputs } => (
                format!("{} = while from {}", list(outputs), list(inputs)),
                vec![("condition", condition), ("body", body)],
            ),
            Step::Branch { selector, branches, outputs } => (
                format!("{} = branch on {}", list(outputs), selector.0),
                branches.iter().map(|branch| ("case", branch)).collect(),
            ),
        };
        writeln!(f, "{indent}{line}")?;
        blocks.into_iter().try_for_each(|(name, block)| write_block(f, name, block, depth + 2))?;
    }
    writeln!(f, "{indent}return {}", list(&block.results))
}
