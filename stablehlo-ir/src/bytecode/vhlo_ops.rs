//! How the rows of the op table appear in bytecode.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::op::OpInfo;
use crate::op::generic::RESULT_ACCURACY;

/// An op as bytecode names it.
pub struct EncodedOp {
    pub info: &'static OpInfo,
    /// The attributes in the order in which properties store them, and whether each may be absent.
    pub properties: Vec<(&'static str, bool)>,
}

/// The VHLO name of the revision at this position in an op's row.
pub fn vhlo_name(info: &OpInfo, revision: usize) -> String {
    let mnemonic = info.name.split_once('.').map_or(info.name, |(_, mnemonic)| mnemonic);
    format!("vhlo.{mnemonic}_v{}", revision + 1)
}

/// The op with this VHLO or Shardy name.
pub fn find(name: &str) -> Option<&'static EncodedOp> {
    static BY_NAME: LazyLock<HashMap<String, EncodedOp>> = LazyLock::new(|| {
        let mut by_name = HashMap::new();
        let mut add = |name, info, mut properties: Vec<_>| {
            properties.sort_unstable();
            by_name.insert(name, EncodedOp { info, properties });
        };
        for info in OpInfo::all() {
            if info.revisions.is_empty() {
                add(
                    info.name.to_owned(),
                    info,
                    info.fields.iter().map(|field| (field.name, field.is_optional)).collect(),
                );
            }
            for (position, revision) in info.revisions.iter().enumerate() {
                let names = info
                    .fields
                    .iter()
                    .map(|field| field.name)
                    .filter(|name| !revision.lacks.contains(name));
                let names = names.chain(revision.has_accuracy.then_some(RESULT_ACCURACY));
                add(vhlo_name(info, position), info, names.map(|name| (name, false)).collect());
            }
        }
        by_name
    });
    BY_NAME.get(name)
}
