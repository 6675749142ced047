//! The bytecode writer.

mod attributes;
mod body;
mod buffer;
mod downgrade;
mod family;
mod heads;
mod meshes;
mod tables;
mod types;

use self::body::{Block, BodyWriter};
use self::buffer::Buffer;
use self::tables::Tables;
use crate::error::{Error, Result};
use crate::module::Module;
use crate::version::Version;

/// Writes a portable artifact that any reader of StableHLO `target` or later accepts.
///
/// What the target lacks is rewritten where an equivalent exists: `tan`, `exp2` and `log2`,
/// composites, collectives of several operands, and groups by mesh axes. Anything else, such as
/// `fma` before 1.24.0, is an [unsupported](crate::ErrorKind::Unsupported) error that names the
/// version it needs. Shardy's ops and opaque ops are written as they are, for any target.
///
/// ```
/// use stablehlo_ir::{Version, bytecode, text};
///
/// let module = text::parse(
///     "func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
///        %0 = stablehlo.multiply %x, %x : tensor<4xf32>
///        return %0 : tensor<4xf32>
///      }",
/// )?;
/// let bytes = bytecode::write(&module, Version::new(1, 0, 0))?;
/// assert_eq!(bytecode::version(&bytes), Some(Version::new(1, 0, 0)));
/// assert_eq!(bytecode::read(&bytes)?.difference(&module), None);
/// # Ok::<(), stablehlo_ir::Error>(())
/// ```
pub fn write(module: &Module, target: Version) -> Result<Vec<u8>> {
    let (oldest, newest) = (Version::MINIMUM, Version::CURRENT);
    if !(oldest..=newest).contains(&target) {
        return Err(Error::unsupported(format!(
            "StableHLO {target} cannot be written, only {oldest} to {newest}"
        )));
    }
    let module = &*downgrade::downgrade(module, target)?;
    let (mut tables, mut contents) = (Tables::new(target), Block::default());
    for (name, mesh) in module.meshes() {
        contents.push(tables.mesh_head(name, mesh)?, &[], &[]);
    }
    for function in module.functions().map(|id| &module[id]) {
        let body = BodyWriter::function(module, &mut tables, function)
            .map_err(|error| error.at(&function.location))?;
        let head =
            tables.function_head(module, function).map_err(|error| error.at(&function.location))?;
        contents.push_isolated(tables.format, head, &body);
    }
    let (mut region, mut top, mut ir) = (Buffer::default(), Block::default(), Buffer::default());
    // One block, which defines no values.
    contents.write(region.index(1).index(0), None);
    top.push_isolated(tables.format, tables.module_head(module)?, &region);
    top.write(&mut ir, None);
    tables.finish(&ir)
}
