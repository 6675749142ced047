//! Two clients that stand for the processes of a job, linked by a transport of their own.

use std::collections::BTreeMap;
use std::ffi::c_char;
use std::sync::{Arc, OnceLock};
use std::{ptr, slice, thread};

use parking_lot::{Condvar, Mutex};
use pjrt_conformance::host::{Api, Client, Result, Value};
use pjrt_plugin_sdk::abi::*;
use pjrt_plugin_sdk::api_table;
use pjrt_test_backends::{Fault, Observed, Probe, Synchronous};

use crate::rig::Rig;

type Create = unsafe extern "C" fn(*mut PJRT_Client_Create_Args) -> *mut PJRT_Error;

static CREATE: OnceLock<Create> = OnceLock::new();
static STORE: Mutex<BTreeMap<Vec<u8>, Vec<u8>>> = Mutex::new(BTreeMap::new());
static STORED: Condvar = Condvar::new();

/// The key without the count of clients in it, which real processes would agree on.
unsafe fn topic(key: *const c_char, size: usize) -> Vec<u8> {
    // SAFETY: the SDK passes a valid key.
    let key = unsafe { slice::from_raw_parts(key.cast::<u8>(), size) };
    key.splitn(3, |&byte| byte == b'/').last().unwrap().to_vec()
}

unsafe extern "C" fn put(args: *mut PJRT_KeyValuePutCallback_Args) -> *mut PJRT_Error {
    // SAFETY: the SDK passes valid arguments.
    unsafe {
        let value = slice::from_raw_parts((*args).value.cast(), (*args).value_size);
        STORE.lock().insert(topic((*args).key, (*args).key_size), value.to_vec());
    }
    STORED.notify_all();
    ptr::null_mut()
}

unsafe extern "C" fn get(args: *mut PJRT_KeyValueGetCallback_Args) -> *mut PJRT_Error {
    // SAFETY: the SDK passes valid arguments.
    let (args, key) = unsafe { (&mut *args, topic((*args).key, (*args).key_size)) };
    let mut store = STORE.lock();
    STORED.wait_while(&mut store, |store| !store.contains_key(&key));
    (args.value, args.value_size) = (store[&key].as_ptr().cast_mut().cast(), store[&key].len());
    ptr::null_mut()
}

unsafe extern "C" fn create_with_store(args: *mut PJRT_Client_Create_Args) -> *mut PJRT_Error {
    // SAFETY: the harness passes whole arguments.
    unsafe {
        (*args).kv_get_callback = Some(get);
        (*args).kv_put_callback = Some(put);
        CREATE.wait()(args)
    }
}

fn add_store(api: &mut PJRT_Api) {
    CREATE.set(api.PJRT_Client_Create.replace(create_with_store).unwrap()).unwrap();
}

extern "C" fn with_store() -> *const PJRT_Api {
    api_table!(Observed<Synchronous>, unsafe { add_store })
}

/// Runs `work` in two processes of one device each, with the index of the process.
pub fn job<T: Send>(
    options: &[(&str, i64)],
    fault_in_second: Option<(&str, Fault)>,
    work: impl Fn(&Rig, usize) -> Result<T> + Sync,
) -> [Result<T>; 2] {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _store_is_ours = ONE_AT_A_TIME.lock();
    STORE.lock().clear();
    // SAFETY: the table is the SDK's.
    let api = unsafe { Api::from_entry(with_store) };
    let probes = [Probe::register(), Probe::register()];
    fault_in_second.inspect(|&(method, fault)| probes[1].0.plant(method, fault));
    let process = |index: usize| {
        let (probe, id) = probes[index].clone();
        probe.peer.set(Arc::downgrade(&probes[1 - index].0)).unwrap();
        let own = [("probe", id), ("devices", 1), ("num_nodes", 2), ("node_id", index as i64)];
        let options =
            own.iter().chain(options).map(|&(name, number)| (name.into(), Value::Int(number)));
        work(&Rig { api, client: Client::create(api, &options.collect::<Vec<_>>())?, probe }, index)
    };
    thread::scope(|scope| {
        let process = &process;
        [0, 1].map(|index| scope.spawn(move || process(index))).map(|thread| thread.join().unwrap())
    })
}
