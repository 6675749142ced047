//! tmp
use serde::{Deserialize, Serialize};
#[derive(Clone, Serialize, Deserialize)]
pub struct Source;
impl Source {
    pub fn run(&self, _: &crate::context::Context) -> crate::check::Outcome {
        Ok(())
    }
}
pub fn checks(_: &std::path::Path) -> anyhow::Result<Vec<crate::check::Check>> {
    anyhow::bail!("--corpus is not implemented")
}
