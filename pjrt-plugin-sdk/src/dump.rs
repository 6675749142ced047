//! `PJRT_SDK_DUMP`: a folder for what a developer wants to read.

use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use once_cell::sync::Lazy;

const DUMP_VARIABLE: &str = "PJRT_SDK_DUMP";

/// Files about one program, in the folder that `PJRT_SDK_DUMP` names. A backend can put its own
/// listings beside the SDK's.
#[derive(Debug)]
pub struct Dump {
    folder: &'static PathBuf,
    stem: String,
}

impl Dump {
    /// `None` unless the variable is set. The files' names start with the process, a count and `name`.
    pub fn start(name: &str) -> Option<Self> {
        static FOLDER: Lazy<Option<PathBuf>> = Lazy::new(|| {
            std::env::var_os(DUMP_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from)
        });
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let folder = FOLDER.as_ref()?;
        let name = name.chars().take(80);
        let name: String = name.map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        let stem = format!("{}-{:04}-{name}", std::process::id(), COUNT.fetch_add(1, Relaxed));
        Some(Self { folder, stem })
    }

    /// Writes the file whose name ends in a dot and `ending`. A failure only warns.
    pub fn write(&self, ending: &str, contents: impl AsRef<[u8]>) {
        let Self { folder, stem } = self;
        let path = folder.join(format!("{stem}.{ending}"));
        if let Err(error) = fs::create_dir_all(folder).and_then(|()| fs::write(path, contents)) {
            tracing::warn!("{DUMP_VARIABLE}: cannot write to {}: {error}", folder.display());
        }
    }
}
