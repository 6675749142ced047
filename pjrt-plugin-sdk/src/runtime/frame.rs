//! A message between the devices of two processes.

use bytes::{Buf, BufMut, Bytes};

use super::switchboard::{MeetingKey, Series};
use crate::{Code, Error, Result, host_memory};

/// Five numbers and padding, so that the payload keeps the alignment of its allocation.
const HEAD_SIZE: usize = 48;
const DATA: u64 = 0;

pub(super) struct Frame {
    pub(super) meeting: MeetingKey,
    pub(super) from: usize,
    pub(super) to: usize,
    /// Data, or the news that `from` has failed.
    pub(super) content: Result<Bytes>,
}

impl Frame {
    pub(super) fn encode(&self) -> Result<Bytes> {
        let (code, payload) = match &self.content {
            Ok(data) => (DATA, &data[..]),
            Err(error) => (error.code() as u64, error.message().as_bytes()),
        };
        let (series, sequence) = self.meeting;
        let mut bytes = host_memory::with_capacity(HEAD_SIZE + payload.len())?;
        for number in [series.device_set, sequence, self.from as u64, self.to as u64, code, 0] {
            bytes.put_u64_le(number);
        }
        bytes.put_slice(payload);
        Ok(bytes.into())
    }

    pub(super) fn decode(mut bytes: Bytes) -> Result<Self> {
        if bytes.len() < HEAD_SIZE {
            return Err(Error::new(
                Code::DataLoss,
                "the transport delivered a message that is cut short",
            ));
        }
        let [device_set, sequence, from, to, code, _] = std::array::from_fn(|_| bytes.get_u64_le());
        let content = match code {
            DATA => Ok(bytes),
            _ => Err(Error::new(Code::from_number(code as u32), String::from_utf8_lossy(&bytes))),
        };
        let meeting = (Series { device_set, one_by_one: false }, sequence);
        Ok(Self { meeting, from: from as usize, to: to as usize, content })
    }
}
