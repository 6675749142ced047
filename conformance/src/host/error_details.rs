//! What an error object holds besides its code and message, and the other way to read those.

use std::ffi::{c_char, c_void};

use super::call::ErrorObject;
use super::error::{Result, Status};
use super::reading::{lossy, read_prefix, required};

impl ErrorObject<'_> {
    /// The status as the error's own function table gives it.
    pub fn status_by_table(&self) -> Result<Status> {
        const NAME: &str = "the function table of PJRT_Error";
        // SAFETY: the caller has seen from the plugin's version that errors start with a table.
        let table = unsafe { (*self.raw).vtable };
        required("PJRT_Error", "function table", (!table.is_null()).then_some(()))?;
        // SAFETY: the table starts with its size.
        let table = unsafe { read_prefix(table) };
        required(NAME, "destroy", table.destroy)?;
        required(NAME, "for_each_payload", table.for_each_payload)?;
        let get_code = required(NAME, "get_code", table.get_code)?;
        let get_message = required(NAME, "message", table.message)?;
        // SAFETY: the functions belong to this live error, as does the message.
        self.api.outside_table(NAME, || unsafe {
            let (mut start, mut size) = (std::ptr::null(), 0);
            get_message(self.raw, &mut start, &mut size);
            Ok(Status { code: get_code(self.raw), message: lossy(NAME, start, size)? })
        })?
    }

    pub fn payloads(&self) -> Result<Vec<(String, String)>> {
        type Payloads = Vec<Result<(String, String)>>;
        unsafe extern "C" fn visit(
            key: *const c_char,
            key_size: usize,
            value: *const c_char,
            value_size: usize,
            payloads: *mut c_void,
        ) {
            const NAME: &str = "PJRT_Error_ForEachPayload";
            // SAFETY: the strings live during the visit, and `payloads` is the list below.
            unsafe {
                let pair = lossy(NAME, key, key_size)
                    .and_then(|key| Ok((key, lossy(NAME, value, value_size)?)));
                (*payloads.cast::<Payloads>()).push(pair);
            }
        }
        let mut payloads = Payloads::new();
        call!(
            self.api,
            PJRT_Error_ForEachPayload {
                error: self.raw,
                visitor: Some(visit),
                user_arg: (&raw mut payloads).cast(),
            }
        )?;
        payloads.into_iter().collect()
    }
}
