//! The types of handlers' state, and the states themselves.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ptr;

use parking_lot::Mutex;

use crate::{Code, Error, Result};

pub(super) type Deleter = unsafe extern "C" fn(object: *mut c_void);

/// XLA numbers its own from 1, and a library may register a type with it and with us.
const FIRST_ID: i64 = 1 << 32;

static TYPES: Mutex<BTreeMap<String, (i64, Option<Deleter>)>> = Mutex::new(BTreeMap::new());

/// Gives the id of the type: `id`, unless that is 0.
pub(crate) fn register_type(name: &str, id: i64, deleter: Option<Deleter>) -> Result<i64> {
    let mut types = TYPES.lock();
    let new_id = if id == 0 { FIRST_ID + types.len() as i64 } else { id };
    let (known, _) = *types.entry(name.to_owned()).or_insert((new_id, deleter));
    if id != 0 && id != known {
        let message = format!("the type {name} has the id {known} already, and not {id}");
        return Err(Error::new(Code::AlreadyExists, message));
    }
    Ok(known)
}

/// An object that a handler has left in our care.
pub(super) struct State {
    pub(super) type_id: i64,
    pub(super) address: usize,
    deleter: Option<Deleter>,
}

impl State {
    /// # Safety
    ///
    /// `deleter`, or else that of the registered type, may be called once on `object`.
    pub(super) unsafe fn new(type_id: i64, object: *mut c_void, deleter: Option<Deleter>) -> Self {
        let registered = || TYPES.lock().values().find(|(id, _)| *id == type_id)?.1;
        Self { type_id, address: object.expose_provenance(), deleter: deleter.or_else(registered) }
    }
}

impl Drop for State {
    fn drop(&mut self) {
        if let Some(delete) = self.deleter {
            // SAFETY: the caller of `new` vouched for it.
            unsafe { delete(ptr::with_exposed_provenance_mut(self.address)) };
        }
    }
}
