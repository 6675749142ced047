//! Sorts problems into likely causes, the most urgent first.

use super::record::{Record, family};
use super::status::Status;

/// Checks that probably fail for one reason. The first is the most basic of them.
pub type Cause<'a> = Vec<&'a Record>;

pub fn causes<'a>(problems: impl Iterator<Item = &'a Record>) -> Vec<Cause<'a>> {
    let mut causes: Vec<Cause> = Vec::new();
    for record in problems {
        match causes.iter_mut().find(|cause| share_a_cause(cause[0], record)) {
            Some(cause) => cause.push(record),
            None => causes.push(vec![record]),
        }
    }
    // The sorts are stable, and checks run from the most basic to the most special.
    for cause in causes.iter_mut().filter(|cause| cause[0].id.starts_with("op.")) {
        cause.sort_by_key(|record| !matches!(record.id.split('.').nth(2), Some("f32" | "i32")));
    }
    causes.sort_by_key(|cause| urgency(cause[0]));
    causes
}

fn share_a_cause(a: &Record, b: &Record) -> bool {
    let in_matrix = a.id.starts_with("op.") && a.call == b.call && family(&a.id) == family(&b.id);
    let same_words = a.message == b.message && a.actual == b.actual;
    a.status == b.status && (in_matrix || same_words)
}

/// Nothing works without the basics; then a crash or a hang takes its host down with it.
fn urgency(record: &Record) -> u8 {
    match record.status {
        _ if record.id.starts_with("program.basic.") => 0,
        Status::Crash | Status::Timeout => 1,
        _ => 2,
    }
}
