//! wgpu's errors as the SDK's. Left alone, wgpu would panic on them.

use std::sync::Arc;

use pjrt_plugin_sdk::{Code, Error, Health, Result};
use wgpu::{Device, ErrorFilter};

/// An error outside [`checked`] means that queued work was not done, so it loses the device.
pub(crate) fn watch(device: &Device, name: &str) -> Health {
    let health = Health::new();
    let (watched, name) = (health.clone(), name.to_owned());
    let lose = Arc::new(move |cause: String| {
        watched.mark_lost(Error::new(Code::Unavailable, format!("{name} is lost: {cause}")))
    });
    let on_error = lose.clone();
    device.on_uncaptured_error(Arc::new(move |error| on_error(error.to_string())));
    device.set_device_lost_callback(move |_, cause| lose(cause));
    health
}

/// The result of `action`, or the first error that it caused.
pub(crate) fn checked<T>(device: &Device, action: impl FnOnce() -> T) -> Result<T> {
    let scopes = [ErrorFilter::Internal, ErrorFilter::Validation, ErrorFilter::OutOfMemory]
        .map(|filter| device.push_error_scope(filter));
    let value = action();
    let errors: Vec<_> =
        scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
    match errors.first() {
        None => Ok(value),
        Some(wgpu::Error::OutOfMemory { .. }) => {
            Err(Error::resource_exhausted("the GPU is out of memory"))
        }
        Some(error) => Err(Error::internal(error)),
    }
}
