//! Programs past the limits that drivers have: 65,535 turns of a loop or groups of a launch, 2^24
//! invocations, 128 MiB in a binding, and 8 to 32 bindings.
//!
//! The elements are small integers, so most results are exact in any order of summing.

mod case;
mod movement;
mod products;
mod reductions;

use crate::check::Check;
use crate::suite::Suite;

pub fn register(checks: &mut Vec<Check>) {
    let suite = &mut Suite::new("large", checks);
    movement::register(suite);
    reductions::register(suite);
    products::register(suite);
}
