//! The slots that concern the plugin as a whole.

use super::api::Api;
use super::error::Result;
use super::values::{self, NamedValues};

impl Api {
    pub fn initialize(&self) -> Result<()> {
        call!(self, PJRT_Plugin_Initialize {}).map(drop)
    }

    pub fn attributes(&self) -> Result<NamedValues> {
        let args = call!(self, PJRT_Plugin_Attributes {} => num_attributes)?;
        // SAFETY: plugin attributes live as long as the process.
        unsafe { values::read(args.attributes, args.num_attributes) }
    }
}
