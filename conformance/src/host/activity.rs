//! Which calls are in progress, kept in a mapped file so that it outlives a crash.

use std::cell::Cell;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use memmap2::MmapMut;
use parking_lot::Mutex;

const LINE: usize = 128;
/// Line 0 holds the call that last returned; threads share out the others.
const LINES: usize = 64;

/// The writing end, in the process that loads the plugin.
pub struct Activity {
    page: Mutex<MmapMut>,
}

thread_local! {
    static OWN_LINE: usize = {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        1 + THREADS.fetch_add(1, Ordering::Relaxed) % (LINES - 1)
    };
    static CURRENT: Cell<Step> = const { Cell::new(Step::Call("")) };
}

/// Something that the plugin must finish for the host to go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Step {
    Call(&'static str),
    /// Waiting for the event that this slot returned.
    Wait(&'static str),
}

impl Step {
    fn words(self) -> [&'static str; 2] {
        match self {
            Self::Call(slot) => ["", slot],
            Self::Wait(slot) => ["the wait for the event of ", slot],
        }
    }

    pub(super) fn name(self) -> String {
        self.words().concat()
    }
}

impl Activity {
    /// Writes to `path`, or to nowhere.
    pub fn create(path: Option<&Path>) -> io::Result<Self> {
        let page = match path {
            Some(path) => {
                let file = File::create_new(path)?;
                file.set_len((LINE * LINES) as u64)?;
                // SAFETY: the file is new, and its reader neither writes nor truncates it.
                unsafe { MmapMut::map_mut(&file)? }
            }
            None => MmapMut::map_anon(LINE * LINES)?,
        };
        Ok(Self { page: Mutex::new(page) })
    }

    /// The calls that were in progress when the writer died, and the last one to return.
    pub fn read(path: &Path) -> (Vec<String>, Option<String>) {
        let page = fs::read(path).unwrap_or_default();
        let mut lines = page.chunks(LINE).map(|line| {
            let text = String::from_utf8_lossy(line).trim_end_matches('\0').to_owned();
            (!text.is_empty()).then_some(text)
        });
        let last = lines.next().flatten();
        let mut running: Vec<_> = lines.flatten().collect();
        running.sort();
        running.dedup();
        (running, last)
    }

    pub(super) fn during<T>(&self, step: Step, work: impl FnOnce() -> T) -> T {
        let line = OWN_LINE.with(|line| *line);
        let outer = CURRENT.replace(step);
        self.write(line, step);
        let result = work();
        CURRENT.set(outer);
        self.write(line, outer);
        self.write(0, step);
        result
    }

    fn write(&self, line: usize, step: Step) {
        let [prefix, name] = step.words();
        let mut page = self.page.lock();
        let line = &mut page[line * LINE..][..LINE];
        line.fill(0);
        line[..prefix.len()].copy_from_slice(prefix.as_bytes());
        line[prefix.len()..][..name.len()].copy_from_slice(name.as_bytes());
    }
}
