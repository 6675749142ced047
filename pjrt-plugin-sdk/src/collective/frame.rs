//! A message between the devices of two processes.

use bytes::{Buf, BufMut, Bytes};

use super::identity::{LaunchIdentity, LaunchKey, ProgramIdentity, Series};
use crate::{Code, Error, Result, host_memory};

/// Ten numbers, so that the payload keeps the alignment of its allocation. The program's name
/// comes after the payload.
const HEAD_SIZE: usize = 80;

const DATA: u64 = 0;
const FAILED: u64 = 1;
const REFUSED: u64 = 2;
const OUT_OF_STEP: u64 = 3;

pub(super) struct Frame {
    pub(super) launch: LaunchKey,
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) identity: LaunchIdentity,
    pub(super) content: Content,
}

#[derive(Clone)]
pub(super) enum Content {
    Data(Bytes),
    /// The sender's launch has failed.
    Failed(Error),
    /// The host's call that would have been this launch was refused.
    Refused,
    /// The sender has found that the series is out of step from this launch on.
    OutOfStep(Error),
}

impl Frame {
    pub(super) fn encode(&self) -> Result<Bytes> {
        let (kind, code, payload) = match &self.content {
            Content::Data(data) => (DATA, 0, &data[..]),
            Content::Failed(error) => (FAILED, error.code() as u64, error.message().as_bytes()),
            Content::Refused => (REFUSED, 0, &[][..]),
            Content::OutOfStep(error) => {
                (OUT_OF_STEP, error.code() as u64, error.message().as_bytes())
            }
        };
        let (series, sequence) = self.launch;
        let ProgramIdentity { name, collectives, whole } = &self.identity.program;
        let mut bytes = host_memory::with_capacity(HEAD_SIZE + payload.len() + name.len())?;
        let route = [series.device_set, sequence, self.from as u64, self.to as u64];
        let identity = [*collectives, *whole, self.identity.refusals];
        for number in route.into_iter().chain(identity).chain([kind, code, payload.len() as u64]) {
            bytes.put_u64_le(number);
        }
        bytes.put_slice(payload);
        bytes.put_slice(name.as_bytes());
        Ok(bytes.into())
    }

    pub(super) fn decode(mut bytes: Bytes) -> Result<Self> {
        let damaged = || {
            Error::new(
                Code::DataLoss,
                "the transport delivered a message that is cut short or damaged",
            )
        };
        if bytes.len() < HEAD_SIZE {
            return Err(damaged());
        }
        let [device_set, sequence, from, to] = std::array::from_fn(|_| bytes.get_u64_le());
        let [collectives, whole, refusals] = std::array::from_fn(|_| bytes.get_u64_le());
        let [kind, code, payload_size] = std::array::from_fn(|_| bytes.get_u64_le());
        if payload_size > bytes.len() as u64 {
            return Err(damaged());
        }
        let payload = bytes.split_to(payload_size as usize);
        let error =
            || Error::new(Code::from_number(code as u32), String::from_utf8_lossy(&payload));
        let content = match kind {
            DATA => Content::Data(payload),
            FAILED => Content::Failed(error()),
            REFUSED => Content::Refused,
            OUT_OF_STEP => Content::OutOfStep(error()),
            _ => return Err(damaged()),
        };
        let program =
            ProgramIdentity { name: String::from_utf8_lossy(&bytes).into(), collectives, whole };
        Ok(Self {
            launch: (Series { device_set, one_by_one: false }, sequence),
            from: from as usize,
            to: to as usize,
            identity: LaunchIdentity { program, refusals },
            content,
        })
    }
}
