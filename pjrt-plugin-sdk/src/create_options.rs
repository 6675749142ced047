//! What a host asks for when it creates a client.

use std::ops::Deref;

use crate::{Cluster, NamedValues};

/// The argument of [`Client::create`](crate::Client::create).
///
/// It dereferences to the host's options. Ignore names that you do not know: hosts and the SDK
/// have options of their own.
#[derive(Debug, Default)]
pub struct CreateOptions {
    values: NamedValues,
    cluster: Option<Cluster>,
}

impl CreateOptions {
    /// Options as a host would give them, for tests and for wrappers.
    pub fn new(values: NamedValues) -> Self {
        Self { values, cluster: None }
    }

    pub(crate) fn with_cluster(values: NamedValues, cluster: Option<Cluster>) -> Self {
        Self { values, cluster }
    }

    /// The other processes, if the job has any. The SDK makes one list of all their devices.
    pub fn cluster(&self) -> Option<&Cluster> {
        self.cluster.as_ref()
    }

    /// Reads the option `name`, or else the environment variable `variable`, with a getter of
    /// [`NamedValues`]. An error names whichever of the two was wrong.
    ///
    /// ```
    /// # use pjrt_plugin_sdk::{CreateOptions, NamedValues};
    /// let options = CreateOptions::new(NamedValues::new().with("chips", 2));
    /// let chips = options.setting("chips", "MYCHIP_CHIPS", NamedValues::int)?.unwrap_or(1);
    /// assert_eq!(chips, 2);
    /// # Ok::<(), pjrt_plugin_sdk::Error>(())
    /// ```
    pub fn setting<T>(
        &self,
        name: &str,
        variable: &str,
        read: impl Fn(&NamedValues, &str) -> crate::Result<Option<T>>,
    ) -> crate::Result<Option<T>> {
        if let Some(value) = read(&self.values, name)? {
            return Ok(Some(value));
        }
        match std::env::var_os(variable).filter(|text| !text.is_empty()) {
            Some(text) => {
                read(&NamedValues::new().with(variable, &*text.to_string_lossy()), variable)
            }
            None => Ok(None),
        }
    }
}

impl Deref for CreateOptions {
    type Target = NamedValues;

    fn deref(&self) -> &NamedValues {
        &self.values
    }
}
