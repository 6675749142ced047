//! The checks of the script that runs in real JAX.

use crate::check::{Check, Isolation, Task};
use crate::level::Level;

pub const SCRIPT: &str = include_str!("../../jax_checks.py");

pub fn checks() -> Vec<Check> {
    let check = |definition: &'static str| {
        let (name, rest) = definition.split_once('(')?;
        Some(Check {
            id: format!("jax.{name}"),
            rule: rest.split("\"\"\"").nth(1)?.to_owned(),
            level: Level::Host("JAX".into()),
            optional: false,
            covers: &[],
            isolation: Isolation::Own,
            task: Task::Jax(name),
        })
    };
    SCRIPT.split("\ndef check_").skip(1).filter_map(check).collect()
}
