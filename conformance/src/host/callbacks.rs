//! The host's side of `send` and `recv`.

use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering};

use pjrt_abi::*;

use super::api::Api;
use super::error::{Result, Status};
use super::event::Event;
use super::reading::list;

type OnSend = dyn Fn(Result<Vec<u8>>) -> Result<(), Status> + Send + Sync;
type OnReceive = dyn Fn(Stream) + Send + Sync;

/// What the host does when a program sends on channel 1 or receives on channel 2.
pub struct Callbacks {
    pub api: &'static Api,
    pub on_send: Option<Box<OnSend>>,
    pub on_receive: Option<Box<OnReceive>>,
}

impl Callbacks {
    /// Callbacks must outlive an execution whose end the host may never see.
    pub fn leak(self) -> &'static Self {
        Box::leak(Box::new(self))
    }

    pub(super) fn infos(&'static self) -> (Vec<PJRT_SendCallbackInfo>, Vec<PJRT_RecvCallbackInfo>) {
        let user_arg = std::ptr::from_ref(self).cast_mut().cast();
        let send = PJRT_SendCallbackInfo { channel_id: 1, user_arg, send_callback: Some(sent) };
        let receive =
            PJRT_RecvCallbackInfo { channel_id: 2, user_arg, recv_callback: Some(wanted) };
        (
            self.on_send.iter().map(|_| send).collect(),
            self.on_receive.iter().map(|_| receive).collect(),
        )
    }
}

unsafe extern "C" fn sent(
    chunk: *mut PJRT_Chunk,
    make_error: *mut PJRT_CallbackError,
    _total_size: usize,
    _done: bool,
    callbacks: *mut c_void,
) -> *mut PJRT_Error {
    // SAFETY: the last argument is our leaked `Callbacks`; the plugin lends the others for this
    // call, and the chunk's data until its deleter is called.
    unsafe {
        let (callbacks, chunk) = (&*callbacks.cast::<Callbacks>(), *chunk);
        let bytes = list("a sent chunk", chunk.data.cast::<u8>(), chunk.size);
        if let Some(deleter) = chunk.deleter {
            deleter(chunk.data, chunk.deleter_arg);
        }
        match (callbacks.on_send.as_ref().map(|on_send| on_send(bytes)), *make_error) {
            (Some(Err(failure)), Some(make_error)) => {
                let (code, message, size) = Status::fields(Some(&failure));
                make_error(code, message, size)
            }
            _ => std::ptr::null_mut(),
        }
    }
}

unsafe extern "C" fn wanted(raw: *mut PJRT_CopyToDeviceStream, callbacks: *mut c_void) {
    // SAFETY: the argument is our leaked `Callbacks`.
    let callbacks = unsafe { &*callbacks.cast::<Callbacks>() };
    if let Some(on_receive) = &callbacks.on_receive {
        on_receive(Stream { api: callbacks.api, raw });
    }
}

/// The way to a waiting `recv`, destroyed when dropped.
pub struct Stream {
    api: &'static Api,
    raw: *mut PJRT_CopyToDeviceStream,
}

thread_safe!(Stream);

impl Stream {
    pub fn total_bytes(&self) -> Result<i64> {
        let args = call!(self.api, PJRT_CopyToDeviceStream_TotalBytes { stream: self.raw }
            => total_bytes)?;
        Ok(args.total_bytes)
    }

    pub fn granule_size(&self) -> Result<i64> {
        let args = call!(self.api, PJRT_CopyToDeviceStream_GranuleSize { stream: self.raw }
            => granule_size_in_bytes)?;
        Ok(args.granule_size_in_bytes)
    }

    pub fn current_bytes(&self) -> Result<i64> {
        let args = call!(self.api, PJRT_CopyToDeviceStream_CurrentBytes { stream: self.raw }
            => current_bytes)?;
        Ok(args.current_bytes)
    }

    /// Hands the plugin a chunk, whose deleter adds one to `freed`.
    pub fn add_chunk(&self, bytes: &[u8], freed: &'static AtomicUsize) -> Result<Event> {
        unsafe extern "C" fn count(_: *mut c_void, freed: *mut c_void) {
            // SAFETY: the argument is the counter below, which lives for ever.
            unsafe { &*freed.cast::<AtomicUsize>() }.fetch_add(1, Ordering::SeqCst);
        }
        // The data is leaked, so that a second call of the deleter is counted rather than fatal.
        let mut chunk = PJRT_Chunk {
            data: bytes.to_vec().leak().as_mut_ptr().cast(),
            size: bytes.len(),
            deleter: Some(count),
            deleter_arg: freed.as_ptr().cast(),
        };
        let args = call!(self.api, PJRT_CopyToDeviceStream_AddChunk {
            stream: self.raw,
            chunk: &raw mut chunk,
        }
            => transfer_complete)?;
        Event::new(self.api, "PJRT_CopyToDeviceStream_AddChunk", args.transfer_complete)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        _ = call!(self.api, PJRT_CopyToDeviceStream_Destroy { stream: self.raw });
    }
}
