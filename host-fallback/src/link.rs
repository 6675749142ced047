//! The transfers that the wrapper makes on its own account, which the report counts.

use std::sync::Arc;
use std::time::Instant;

use pjrt_plugin_sdk::issue::{DeviceArray, Issuer};
use pjrt_plugin_sdk::{Client, HostArray, MemoryKind, Result, TensorType, tracing};

use crate::HostBuffer;
use crate::report::{Direction, Report};
use crate::site::Site;

/// The way to one of the backend's devices.
pub(crate) struct Link<C> {
    pub(crate) issuer: Issuer<C>,
    pub(crate) report: Option<Arc<Report>>,
}

impl<C: Client> Link<C> {
    pub(crate) fn device(&self) -> usize {
        self.issuer.index()
    }

    /// Blocks until the array has arrived. The report charges that to `cause`.
    pub(crate) fn upload(
        &self,
        array: HostBuffer,
        cause: Option<&Arc<Site>>,
    ) -> Result<DeviceArray<C>> {
        let ty = array.tensor_type();
        let _span = tracing::info_span!("fallback upload", device = self.device(), %ty).entered();
        self.counted(Direction::ToDevice, &ty, cause, || {
            let from = HostArray::new(ty.clone(), array.into_bytes())?;
            let array = self.issuer.upload(from, MemoryKind::Device)?;
            array.ready().wait().map(|()| array)
        })
    }

    /// Blocks until the array is ready and has arrived. The report charges the transfer to `cause`.
    pub(crate) fn download(
        &self,
        array: &DeviceArray<C>,
        cause: Option<&Arc<Site>>,
    ) -> Result<HostBuffer> {
        let ty = array.tensor_type();
        array.ready().wait()?;
        let _span = tracing::info_span!("fallback download", device = self.device(), %ty).entered();
        self.counted(Direction::ToHost, ty, cause, || HostBuffer::from_bytes(ty, array.read()?))
    }

    fn counted<T>(
        &self,
        direction: Direction,
        ty: &TensorType,
        cause: Option<&Arc<Site>>,
        transfer: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let start = Instant::now();
        let arrived = transfer()?;
        if let Some(report) = &self.report {
            report.moved(direction, ty.byte_size(), start.elapsed(), cause);
        }
        Ok(arrived)
    }
}
