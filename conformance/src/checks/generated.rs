//! The checks that `generator/` makes.

use std::io::Read;
use std::sync::Arc;

use serde::Deserialize;

use crate::case::Case;
use crate::check::{Check, Isolation, Task};
use crate::level::Level;

const CASES: &[u8] = include_bytes!("../../cases.jsonl.gz");

pub fn checks() -> Vec<Check> {
    #[derive(Deserialize)]
    struct Entry {
        id: String,
        rule: String,
        essential: bool,
        case: Arc<Case>,
    }
    let mut lines = String::new();
    flate2::read::GzDecoder::new(CASES).read_to_string(&mut lines).expect("the cases are intact");
    let check = |line| {
        let Entry { id, rule, essential, case } =
            serde_json::from_str(line).expect("the cases are intact");
        let level =
            if case.partitions > 1 { Level::Host("JAX".into()) } else { Level::stablehlo() };
        let (optional, isolation) = (!essential, Isolation::Shared);
        Check { id, rule, level, optional, covers: &[], isolation, task: Task::Case(case) }
    };
    lines.lines().map(check).collect()
}
