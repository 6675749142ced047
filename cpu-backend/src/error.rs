//! The engine's errors as the SDK's.

use pjrt_plugin_sdk::{Code, Error};
use stablehlo_cpu::ErrorKind;

pub(crate) fn from_cpu(error: stablehlo_cpu::Error) -> Error {
    let code = match error.kind() {
        ErrorKind::Invalid => Code::InvalidArgument,
        ErrorKind::Unsupported => Code::Unimplemented,
        ErrorKind::OutOfMemory => Code::ResourceExhausted,
        _ => Code::Internal,
    };
    match error.into_environment_error() {
        Ok(cause) => cause.downcast().map_or_else(Error::internal, |ours| *ours),
        Err(error) => Error::new(code, error),
    }
}
