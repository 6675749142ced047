//! Safe bindings to `driver/npu.h`.

use std::ffi::{CStr, c_char, c_uint, c_void};
use std::ptr;
use std::sync::Arc;

use pjrt_plugin_sdk::{Error, HostDestination, Result};

type Status = c_uint;
type Handle = *mut c_void;

unsafe extern "C" {
    safe fn npu_version() -> *const c_char;
    safe fn npu_allocate(bytes: usize, buffer: &mut Handle) -> Status;
    fn npu_free(buffer: Handle);
    fn npu_write(buffer: Handle, from: *const u8, bytes: usize) -> Status;
    fn npu_read(buffer: Handle, to: *mut u8, bytes: usize) -> Status;
    fn npu_run(
        code: *const u8,
        code_bytes: usize,
        inputs: *const Handle,
        input_count: usize,
        outputs: *const Handle,
        output_count: usize,
        lanes: usize,
    ) -> Status;
}

/// An `npu_buffer`, which is live for as long as this is.
pub(crate) struct Memory(Handle);

// SAFETY: any thread may call the driver.
unsafe impl Send for Memory {}
// SAFETY: through a shared reference the buffer is only read.
unsafe impl Sync for Memory {}

impl Memory {
    pub(crate) fn new(bytes: usize) -> Result<Self> {
        let mut handle = ptr::null_mut();
        check(npu_allocate(bytes, &mut handle)).map(|()| Self(handle))
    }

    pub(crate) fn with_contents(bytes: &[u8]) -> Result<Self> {
        let memory = Self::new(bytes.len())?;
        // SAFETY: nothing else has the buffer yet, and the slice outlives the call.
        check(unsafe { npu_write(memory.0, bytes.as_ptr(), bytes.len()) }).map(|()| memory)
    }

    pub(crate) fn read(&self, to: HostDestination) -> Result<()> {
        let bytes = to.tensor_type().byte_size();
        // SAFETY: the address is good for `bytes` until the download's event ends, which is later.
        check(unsafe { npu_read(self.0, to.into_raw(), bytes) })
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and is not used again.
        unsafe { npu_free(self.0) }
    }
}

pub(crate) fn run(
    code: &[u8],
    inputs: &[Arc<Memory>],
    outputs: &mut [Memory],
    lanes: usize,
) -> Result<()> {
    let inputs: Vec<_> = inputs.iter().map(|memory| memory.0).collect();
    let outputs: Vec<_> = outputs.iter().map(|memory| memory.0).collect();
    // SAFETY: the lists and their buffers outlive the call. The driver checks the code against
    // them, and writes only to the outputs, which are borrowed exclusively.
    check(unsafe {
        npu_run(
            code.as_ptr(),
            code.len(),
            inputs.as_ptr(),
            inputs.len(),
            outputs.as_ptr(),
            outputs.len(),
            lanes,
        )
    })
}

pub(crate) fn version() -> String {
    // SAFETY: the driver gives a string literal.
    unsafe { CStr::from_ptr(npu_version()) }.to_string_lossy().into_owned()
}

/// The code decides what a user sees: JAX, for one, explains RESOURCE_EXHAUSTED.
fn check(status: Status) -> Result<()> {
    match status {
        0 => Ok(()),
        1 => Err(Error::resource_exhausted("the npu is out of memory")),
        2 => Err(Error::internal("the npu refused its code")),
        3 => Err(Error::internal("the npu was given a buffer of the wrong size")),
        other => Err(Error::internal(format_args!("the npu failed with status {other}"))),
    }
}
