//! The backend's compiled pieces, as one artifact.
//!
//! Each is filed under a hash of its piece, since other settings or hardware split a program
//! otherwise. The SDK checks that the artifact is whole and that this build of the plugin wrote it.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hasher};

use pjrt_plugin_sdk::{Code, Error, Program, Result};

#[derive(Default)]
pub(crate) struct Artifacts(BTreeMap<u64, Vec<u8>>);

impl Artifacts {
    pub(crate) fn insert(&mut self, piece: &Program, artifact: Option<Vec<u8>>) {
        self.0.extend(artifact.map(|artifact| (key(piece), artifact)));
    }

    pub(crate) fn get(&self, piece: &Program) -> Option<&[u8]> {
        self.0.get(&key(piece)).map(Vec::as_slice)
    }

    /// For each piece its hash, its length and its bytes. `None` if there is no piece.
    pub(crate) fn encode(&self) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        for (key, artifact) in &self.0 {
            bytes.extend(key.to_le_bytes());
            bytes.extend((artifact.len() as u64).to_le_bytes());
            bytes.extend(artifact);
        }
        (!bytes.is_empty()).then_some(bytes)
    }

    pub(crate) fn decode(mut bytes: &[u8]) -> Result<Self> {
        let mut artifacts = Self::default();
        while !bytes.is_empty() {
            let entry = bytes.split_first_chunk().and_then(|(key, rest)| {
                let (length, rest) = rest.split_first_chunk()?;
                Some((key, rest.split_at_checked(u64::from_le_bytes(*length) as usize)?))
            });
            let (key, (artifact, rest)) =
                entry.ok_or_else(|| Error::new(Code::DataLoss, "a stored piece is cut short"))?;
            artifacts.0.insert(u64::from_le_bytes(*key), artifact.into());
            bytes = rest;
        }
        Ok(artifacts)
    }
}

fn key(piece: &Program) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(piece.bytes());
    hasher.finish()
}
