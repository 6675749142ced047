//! Finding the plugin in what the user named, and explaining why it does not load.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use object::{Object, ObjectSymbol, ReadCache};
use tempfile::TempDir;
use walkdir::WalkDir;

const ELF_MAGIC: [u8; 4] = *b"\x7fELF";
const ZIP_MAGIC: [u8; 4] = *b"PK\x03\x04";

/// A plugin's shared library.
pub struct Located {
    pub library: PathBuf,
    /// Its path within the wheel or folder that was named.
    pub inner_path: Option<PathBuf>,
    _unpacked: Option<TempDir>,
}

/// Takes a shared library, a wheel or a folder.
pub fn locate(named: &Path) -> Result<Located> {
    let path = std::path::absolute(named)?;
    if path.metadata()?.is_dir() {
        return search(&path, None);
    }
    ensure!(path.is_file(), "it is neither a file nor a folder");
    match magic(&path)? {
        ELF_MAGIC => {
            ensure!(
                exports_api(&path)?,
                "it does not export GetPjrtApi, so it is not a PJRT plugin"
            );
            Ok(Located { library: path, inner_path: None, _unpacked: None })
        }
        ZIP_MAGIC => {
            // The whole wheel, since a plugin finds its own libraries and data by relative paths.
            let folder = tempfile::Builder::new().prefix("pjrt-wheel-").tempdir()?;
            zip::ZipArchive::new(File::open(&path)?)
                .and_then(|mut wheel| wheel.extract(&folder))
                .context("the wheel cannot be unpacked")?;
            let root = folder.path().to_owned();
            search(&root, Some(folder))
        }
        _ => bail!("it is not a Linux shared library, a wheel or a folder"),
    }
}

fn magic(path: &Path) -> Result<[u8; 4]> {
    let mut start = Vec::new();
    File::open(path)?.take(4).read_to_end(&mut start)?;
    Ok(start.try_into().unwrap_or_default())
}

fn exports_api(path: &Path) -> Result<bool> {
    let contents = ReadCache::new(File::open(path)?);
    let file = object::File::parse(&contents).context("the library is truncated or damaged")?;
    Ok(file
        .dynamic_symbols()
        .any(|symbol| !symbol.is_undefined() && symbol.name() == Ok("GetPjrtApi")))
}

fn search(root: &Path, unpacked: Option<TempDir>) -> Result<Located> {
    let is_plugin = |path: &PathBuf| {
        path.is_file() && magic(path).ok() == Some(ELF_MAGIC) && exports_api(path).unwrap_or(false)
    };
    let files = WalkDir::new(root).sort_by_file_name().into_iter().flatten();
    let mut found: Vec<_> = files.map(|entry| entry.into_path()).filter(is_plugin).collect();
    // Versioned names are often links to one file.
    let mut targets = BTreeSet::new();
    found.retain(|path| targets.insert(path.canonicalize().ok()));
    let inner = |path: &PathBuf| path.strip_prefix(root).unwrap_or(path).to_owned();
    match found.as_slice() {
        [] => bail!("no library in it exports GetPjrtApi"),
        [only] => Ok(Located {
            library: only.clone(),
            inner_path: Some(inner(only)),
            _unpacked: unpacked,
        }),
        several => {
            let names: Vec<_> =
                several.iter().map(|path| inner(path).display().to_string()).collect();
            bail!("it holds {} plugins; name one of them:\n  {}", names.len(), names.join("\n  "))
        }
    }
}

/// Adds what the loader's own message leaves out: it stops at the first thing that is missing.
pub fn explain_load_failure(library: &Path, reason: &str) -> String {
    if let Some(machine) = foreign_machine(library) {
        return format!(
            "it is built for {machine}, and this machine is {}",
            std::env::consts::ARCH
        );
    }
    let mut ldd = Command::new("ldd");
    let listing = ldd.arg(library).env("LC_ALL", "C").stdin(Stdio::null()).output();
    let listing = listing.map(|output| output.stdout).unwrap_or_default();
    let listing = String::from_utf8_lossy(&listing);
    let missing: BTreeSet<_> =
        listing.lines().filter_map(|line| line.trim().strip_suffix(" => not found")).collect();
    if missing.is_empty() {
        return reason.to_owned();
    }
    let names: String = missing.iter().map(|name| format!("\n  {name}")).collect();
    format!(
        "the loader cannot find {} of the libraries that it needs; install them, or add their \
         folder to LD_LIBRARY_PATH:{names}",
        missing.len()
    )
}

fn foreign_machine(library: &Path) -> Option<String> {
    let machine = |path: &Path| {
        Some(object::File::parse(&ReadCache::new(File::open(path).ok()?)).ok()?.architecture())
    };
    let theirs = machine(library)?;
    (theirs != machine(&std::env::current_exe().ok()?)?).then(|| format!("{theirs:?}"))
}
