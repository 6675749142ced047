//! Rust functions for the targets of `stablehlo.custom_call`.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use pjrt_plugin_sdk::ir::Attribute;
use pjrt_plugin_sdk::{Error, LaunchContext, Result};
use stablehlo_cpu::{ExternalCall, Value};

use crate::{HostBuffer, HostValue, buffer_type};

type Function = dyn Fn(&mut CustomCall) -> Result<()> + Send + Sync;

/// Functions by the name of their target, which is the first argument of `jax.ffi.ffi_call`.
///
/// ```
/// use pjrt_cpu_backend::CustomCalls;
///
/// let calls = CustomCalls::new().with("mychip_reverse_bytes", |call| {
///     let reversed = call.operands[0].bytes().iter().rev();
///     call.results[0].bytes_mut()?.iter_mut().zip(reversed).for_each(|(to, from)| *to = *from);
///     Ok(())
/// });
/// ```
#[derive(Clone, Default)]
pub struct CustomCalls(BTreeMap<String, Arc<Function>>);

/// One call of a function in [`CustomCalls`].
pub struct CustomCall<'a> {
    /// The operands, of whatever count and types the program gives.
    pub operands: Vec<HostBuffer>,
    /// Zeros of the types that the program expects, to be filled or replaced.
    pub results: Vec<HostBuffer>,
    call: &'a ExternalCall,
    pub(crate) context: &'a LaunchContext,
}

impl CustomCalls {
    /// No functions.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds `function` for `target`, in place of a built-in one or a host's handler. It runs on whichever thread runs
    /// the program, perhaps on several at once. Its error or panic fails the launch.
    #[must_use]
    pub fn with(
        mut self,
        target: impl Into<String>,
        function: impl Fn(&mut CustomCall) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        self.0.insert(target.into(), Arc::new(function));
        self
    }

    pub(crate) fn targets(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub(crate) fn find(&self, target: &str) -> Option<&Function> {
        self.0.get(target).map(Arc::as_ref)
    }
}

impl CustomCall<'_> {
    /// Gives `function` the operands and zeroed results, and gives back what it made of those.
    pub(crate) fn run(
        call: &ExternalCall,
        operands: Vec<Value>,
        context: &LaunchContext,
        function: impl FnOnce(&mut CustomCall) -> Result<()>,
    ) -> Result<Vec<Value>> {
        let types = call.result_types();
        let operands = operands.into_iter().map(|value| HostValue(value).into_buffer());
        let results = types.iter().map(|ty| HostBuffer::zeros(&buffer_type(ty)?));
        let mut state = CustomCall {
            operands: operands.collect::<Result<_>>()?,
            results: results.collect::<Result<_>>()?,
            call,
            context,
        };
        let target = call.target();
        function(&mut state)
            .map_err(|error| error.context(format_args!("custom call @{target}")))?;
        if state.results.len() != types.len() {
            return Err(Error::internal(format_args!(
                "custom call @{target} changed the count of its results"
            )));
        }
        Ok(state
            .results
            .into_iter()
            .zip(types)
            .map(|(buffer, ty)| HostValue::from(buffer).typed(ty))
            .collect())
    }

    /// A keyword argument of the `ffi_call`.
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.call.op().setting(self.call.attributes(), name)
    }

    /// The opaque configuration of a call that has no keyword arguments.
    pub fn backend_config(&self) -> Option<&[u8]> {
        self.call.op().backend_config.as_bytes()
    }

    /// The device that the program runs for.
    pub fn context(&self) -> &LaunchContext {
        self.context
    }
}

impl fmt::Debug for CustomCalls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.targets()).finish()
    }
}
