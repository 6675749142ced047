//! Host memory whose size an input decides, so that running out is an error.

use crate::Result;

/// An empty vector with room for `size` bytes, or RESOURCE_EXHAUSTED.
pub(crate) fn with_capacity(size: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size).map_err(|_| {
        crate::Error::resource_exhausted(format_args!("out of host memory for {size} bytes"))
    })?;
    Ok(bytes)
}

/// `size` zeros, or RESOURCE_EXHAUSTED.
pub(crate) fn zeroed(size: usize) -> Result<Vec<u8>> {
    let mut bytes = with_capacity(size)?;
    bytes.resize(size, 0);
    Ok(bytes)
}
