//! The wrapper around all that the SDK gives a host to store.
//!
//! | Bytes | Meaning |
//! |---|---|
//! | 8 | what it is: `PJRTSDKE` for an executable, `PJRTSDKT` for a topology |
//! | 4 | the format's version, little-endian |
//! | 8 | the XXH3 of the rest, little-endian |
//! | the rest | a protobuf message |
//!
//! A field may be added to a message without a new version if older readers can do without it.

use prost::Message;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::require;
use crate::{Code, Error, Result};

const HEAD_SIZE: usize = 20;

pub(super) struct Envelope {
    pub(super) what: &'static str,
    pub(super) magic: &'static [u8; 8],
    pub(super) version: u32,
}

impl Envelope {
    pub(super) fn seal(&self, message: &impl Message) -> Result<Vec<u8>> {
        let mut bytes = crate::host_memory::with_capacity(HEAD_SIZE + message.encoded_len())?;
        bytes.extend(self.magic.iter().chain(&self.version.to_le_bytes()).chain(&[0; 8]));
        message.encode(&mut bytes).map_err(Error::internal)?;
        let checksum = xxh3_64(&bytes[HEAD_SIZE..]);
        bytes[12..HEAD_SIZE].copy_from_slice(&checksum.to_le_bytes());
        Ok(bytes)
    }

    pub(super) fn open<M: Message + Default>(&self, bytes: &[u8]) -> Result<M> {
        let Self { what, magic, version: known } = *self;
        let damaged = |how: &str| {
            Error::new(Code::DataLoss, format_args!("the serialized {what} is damaged: {how}"))
        };
        let rest = bytes.strip_prefix(magic).ok_or_else(|| {
            Error::invalid_argument(format_args!(
                "these bytes are not a serialized {what} of this plugin"
            ))
        })?;
        let (version, rest) = rest.split_first_chunk().ok_or_else(|| damaged("it is cut short"))?;
        let version = u32::from_le_bytes(*version);
        require!(
            (1..=known).contains(&version),
            "the serialized {what} has format version {version}, but this plugin reads only up to \
             version {known}; upgrade the plugin"
        );
        let (checksum, body) =
            rest.split_first_chunk().ok_or_else(|| damaged("it is cut short"))?;
        if xxh3_64(body) != u64::from_le_bytes(*checksum) {
            return Err(damaged("its checksum is wrong"));
        }
        M::decode(body).map_err(|error| damaged(&error.to_string()))
    }
}
