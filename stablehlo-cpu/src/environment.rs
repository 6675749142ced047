//! What a running program needs from outside itself.

use bytes::Bytes;
use stablehlo_ir::op::CustomCall;
use stablehlo_ir::{Attributes, BinaryOp, TensorType, Type};

use crate::error::BoxError;
use crate::tensor::Tensor;
use crate::value::Value;

/// One device's view of the other devices and of the host, for one run.
///
/// The defaults describe a [`LoneDevice`]. An error ends the run, and
/// [`Error::into_environment_error`](crate::Error::into_environment_error) gives it back.
pub trait Environment {
    /// Which replica this device runs.
    fn replica_id(&self) -> usize {
        0
    }

    /// The number of replicas.
    fn replica_count(&self) -> usize {
        1
    }

    /// Which partition this device runs.
    fn partition_id(&self) -> usize {
        0
    }

    /// The number of partitions.
    fn partition_count(&self) -> usize {
        1
    }

    /// Queues a message for another device, without waiting for it to be received.
    ///
    /// A peer is `replica_id * partition_count + partition_id`, and is never this device. Messages
    /// between two devices must arrive in the order in which they were sent.
    fn send_to(&self, peer: usize, _message: Bytes) -> Result<(), BoxError> {
        Err(format!("there is no connection to device {peer}").into())
    }

    /// Waits for the next message from another device.
    fn receive_from(&self, peer: usize) -> Result<Bytes, BoxError> {
        Err(format!("there is no connection to device {peer}").into())
    }

    /// The process of a device, this one included. Devices of one process combine their data before
    /// any of it goes to another. By default each device is alone.
    fn process_of(&self, peer: usize) -> usize {
        peer
    }

    /// Combines the operands of `peers`, one device of each of several processes, by a means of the
    /// environment's own. All of them must get the same bits, or else all `None`, the default, which
    /// leaves it to messages.
    fn all_reduce_between_processes(
        &self,
        _peers: &[usize],
        _op: BinaryOp,
        _operand: &Tensor,
    ) -> Result<Option<Tensor>, BoxError> {
        Ok(None)
    }

    /// The operands of `peers` one after another. The peers and `None` are as for
    /// [`all_reduce_between_processes`](Self::all_reduce_between_processes).
    fn all_gather_between_processes(
        &self,
        _peers: &[usize],
        _operand: Bytes,
    ) -> Result<Option<Bytes>, BoxError> {
        Ok(None)
    }

    /// Gives each of `peers` its part, and returns what they give here, one after another. The peers
    /// and `None` are as for [`all_reduce_between_processes`](Self::all_reduce_between_processes).
    fn all_to_all_between_processes(
        &self,
        _peers: &[usize],
        _parts: &[Bytes],
    ) -> Result<Option<Bytes>, BoxError> {
        Ok(None)
    }

    /// Takes the operands of a `send` to the host.
    fn send_to_host(&self, channel: i64, _tensors: Vec<Tensor>) -> Result<(), BoxError> {
        Err(format!("the host does not receive on channel {channel}").into())
    }

    /// Waits for the results of a `recv` from the host, which must have these types.
    fn receive_from_host(
        &self,
        channel: i64,
        _types: &[TensorType],
    ) -> Result<Vec<Tensor>, BoxError> {
        Err(format!("the host does not send on channel {channel}").into())
    }

    /// Runs a custom call whose target was named to
    /// [`Options::custom_call_target`](crate::Options::custom_call_target).
    fn custom_call(
        &self,
        call: &ExternalCall,
        _operands: Vec<Value>,
    ) -> Result<Vec<Value>, BoxError> {
        Err(format!("the environment does not implement @{}", call.target()).into())
    }
}

/// The only replica and partition, with no host to talk to.
#[derive(Clone, Copy, Debug, Default)]
pub struct LoneDevice;

impl Environment for LoneDevice {}

/// A `custom_call` that the [`Environment`] runs.
#[derive(Debug)]
pub struct ExternalCall {
    pub(crate) op: CustomCall,
    pub(crate) attributes: Attributes,
    pub(crate) result_types: Vec<Type>,
}

impl ExternalCall {
    /// The name of the target.
    pub fn target(&self) -> &str {
        &self.op.call_target_name
    }

    /// The op's own attributes, among them `backend_config`.
    pub fn op(&self) -> &CustomCall {
        &self.op
    }

    /// Its extra attributes, such as `mhlo.backend_config`.
    pub fn attributes(&self) -> &Attributes {
        &self.attributes
    }

    /// The types that the results must have.
    pub fn result_types(&self) -> &[Type] {
        &self.result_types
    }
}
