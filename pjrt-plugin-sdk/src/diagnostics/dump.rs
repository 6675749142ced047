//! `PJRT_SDK_DUMP`: each program as it was received, and as text.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{fs, io};

use once_cell::sync::Lazy;
use stablehlo_ir::bytecode;

use crate::Program;

const DUMP_VARIABLE: &str = "PJRT_SDK_DUMP";

/// `program` is `None` if not even its signature could be read. A failure here only warns.
pub(crate) fn dump(code: &[u8], compile_options: &[u8], program: Option<&Program>) {
    static FOLDER: Lazy<Option<PathBuf>> = Lazy::new(|| {
        std::env::var_os(DUMP_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from)
    });
    if let Some(folder) = &*FOLDER
        && let Err(error) = write_files(folder, code, compile_options, program)
    {
        tracing::warn!("{DUMP_VARIABLE}: cannot write to {}: {error}", folder.display());
    }
}

fn write_files(
    folder: &Path,
    code: &[u8],
    options: &[u8],
    program: Option<&Program>,
) -> io::Result<()> {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let name = program.map_or("unreadable", Program::name).chars().take(80);
    let name: String = name.map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    let stem = format!("{}-{:04}-{name}", std::process::id(), COUNT.fetch_add(1, Relaxed));
    let write = |ending: &str, contents: &[u8]| {
        fs::write(folder.join(format!("{stem}.{ending}")), contents)
    };

    fs::create_dir_all(folder)?;
    write(if bytecode::is_bytecode(code) { "mlirbc" } else { "received.mlir" }, code)?;
    write("options.pb", options)?;
    let Some(program) = program else { return Ok(()) };
    if let Ok(module) = program.module() {
        write("mlir", module.to_string().as_bytes())?;
    }
    if program.partition_count() > 1
        && let Ok(per_device) = program.per_device()
    {
        write("per-device.mlir", per_device.module().to_string().as_bytes())?;
    }
    Ok(())
}
