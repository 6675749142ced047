//! A loaded plugin and its table.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::ptr;

use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use parking_lot::Mutex;
use pjrt_abi::*;

use super::activity::{Activity, Step};
use super::probe::Probe;
use super::values::{self, NamedValues};
use super::{Error, Result};

macro_rules! slot_names {
    ($($slot:ident: $args:ident,)*) => {
        /// The slots of PJRT 0.120, in table order.
        pub const SLOTS: &[&str] =
            &["PJRT_Error_Destroy", "PJRT_Error_Message", $(stringify!($slot)),*];
    };
}
for_each_fallible_slot!(slot_names);

const HEAD_SIZE: usize = std::mem::offset_of!(PJRT_Api, PJRT_Error_Destroy);

/// A plugin in this process. It is never unloaded, since no host unloads one.
pub struct Api {
    /// A copy of the plugin's table, in which the slots that it lacks are null.
    pub(super) table: PJRT_Api,
    pub(super) probe: Probe,
    original: *const PJRT_Api,
    get_api: PJRT_GetPjrtApi,
    activity: Activity,
    steps: Mutex<Steps>,
}

#[derive(Default)]
struct Steps {
    avoided: BTreeMap<String, String>,
    finished: HashSet<Step>,
}

// SAFETY: the table is constant, and every slot may be called from any thread.
unsafe impl Send for Api {}
// SAFETY: as above.
unsafe impl Sync for Api {}

impl Api {
    /// Loads the library with immediate binding and takes its table.
    pub fn load(path: &Path, activity: Activity) -> Result<&'static Self, String> {
        // SAFETY: running a foreign library's initialisers is what this process is for.
        let open = || unsafe { Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) };
        let library = activity
            .during(Step::Call("dlopen"), open)
            .map_err(|error| format!("{:#}", anyhow::Error::new(error)))?;
        // SAFETY: this is the type that the header gives the symbol.
        let get_api = *unsafe { library.get::<PJRT_GetPjrtApi>(c"GetPjrtApi") }
            .map_err(|_| "it does not export GetPjrtApi, so it is not a PJRT plugin")?;
        std::mem::forget(library);
        // SAFETY: the library stays loaded.
        unsafe { Self::enter(get_api, activity) }
    }

    /// Takes the table of a plugin that is linked into this program.
    ///
    /// # Safety
    /// `get_api` must behave as the header says of `GetPjrtApi`.
    pub unsafe fn from_entry(get_api: PJRT_GetPjrtApi) -> &'static Self {
        let activity = Activity::create(None).expect("out of host memory");
        // SAFETY: passed on to the caller.
        unsafe { Self::enter(get_api, activity) }.expect("the plugin has a table")
    }

    /// # Safety
    /// `get_api` must stay callable for ever.
    unsafe fn enter(get_api: PJRT_GetPjrtApi, activity: Activity) -> Result<&'static Self, String> {
        // SAFETY: the function takes nothing.
        let original = activity.during(Step::Call("GetPjrtApi"), || unsafe { get_api() });
        if original.is_null() {
            return Err("GetPjrtApi returned null".into());
        }
        // SAFETY: a table starts with its size and lives as long as the library.
        let table = unsafe { read_prefix(original) };
        if table.struct_size < HEAD_SIZE {
            let size = table.struct_size;
            return Err(format!(
                "its PJRT_Api has struct_size {size}, too small to hold a version"
            ));
        }
        let (probe, steps) = Default::default();
        Ok(Box::leak(Box::new(Self { table, probe, original, get_api, activity, steps })))
    }

    /// The major and minor version that the plugin reports.
    pub fn version(&self) -> (i32, i32) {
        (self.table.pjrt_api_version.major_version, self.table.pjrt_api_version.minor_version)
    }

    /// The `struct_size` of the table, and of the version inside it.
    pub fn declared_sizes(&self) -> (usize, usize) {
        (self.table.struct_size, self.table.pjrt_api_version.struct_size)
    }

    /// How many slots the table claims to have.
    pub fn slot_count(&self) -> usize {
        (self.table.struct_size - HEAD_SIZE) / size_of::<usize>()
    }

    /// The null slots among those that the table claims and we know.
    pub fn null_slots(&self) -> Vec<&'static str> {
        let first = (&raw const self.table).wrapping_byte_add(HEAD_SIZE).cast::<usize>();
        // SAFETY: our copy holds one pointer for each name in `SLOTS`.
        let entries = unsafe { std::slice::from_raw_parts(first, SLOTS.len()) };
        let claimed = SLOTS.iter().zip(entries).take(self.slot_count());
        claimed.filter(|(_, entry)| **entry == 0).map(|(name, _)| *name).collect()
    }

    /// Whether calling `GetPjrtApi` again gives the same table.
    pub fn table_is_stable(&self) -> bool {
        // SAFETY: as in `load`.
        let again = self.activity.during(Step::Call("GetPjrtApi"), || unsafe { (self.get_api)() });
        again == self.original
    }

    pub fn initialize(&self) -> Result<()> {
        call!(self, PJRT_Plugin_Initialize {}).map(drop)
    }

    pub fn attributes(&self) -> Result<NamedValues> {
        let args = call!(self, PJRT_Plugin_Attributes {} => num_attributes)?;
        // SAFETY: plugin attributes live as long as the process.
        unsafe { values::read(args.attributes, args.num_attributes) }
    }

    /// Makes these calls fail, each for its reason, without reaching the plugin.
    pub fn avoid(&self, calls: BTreeMap<String, String>) {
        self.steps.lock().avoided = calls;
    }

    /// The calls that returned since this was last asked.
    pub fn take_finished(&self) -> Vec<String> {
        self.steps.lock().finished.drain().map(Step::name).collect()
    }

    /// Runs plugin code, or waits for it, on the record.
    pub(super) fn step<T>(&self, step: Step, work: impl FnOnce() -> T) -> Result<T> {
        let steps = self.steps.lock();
        if let Some((_, reason)) = steps.avoided.iter().find(|(name, _)| **name == step.name()) {
            return Err(Error::Avoided(reason.clone()));
        }
        drop(steps);
        let result = self.activity.during(step, work);
        self.steps.lock().finished.insert(step);
        Ok(result)
    }
}

/// Copies as much of a struct as both sides know, and leaves the rest zero.
///
/// # Safety
/// `source` must be readable for as many bytes as its first word says.
pub(super) unsafe fn read_prefix<T: Versioned>(source: *const T) -> T {
    let mut copy = T::new();
    // SAFETY: the caller vouches for the source, and whole words keep pointers whole.
    unsafe {
        let size = source.cast::<usize>().read().clamp(size_of::<usize>(), size_of::<T>());
        ptr::copy_nonoverlapping(source.cast::<usize>(), (&raw mut copy).cast(), size / 8);
    }
    copy
}
