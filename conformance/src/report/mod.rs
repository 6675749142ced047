//! The results of a run, and the forms in which they are read and written.

mod baseline;
mod causes;
mod diff;
mod html;
mod json;
mod junit;
mod plugin;
mod record;
mod run;
mod status;
mod terminal;
mod text;

pub use self::baseline::Baseline;
pub use self::diff::Diff;
pub use self::plugin::{Plugin, Unusable};
pub use self::record::{Record, family};
pub use self::run::Report;
pub use self::status::Status;
pub use self::text::printable;
