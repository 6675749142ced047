//! The driver.

use parking_lot::Mutex;
use pjrt_kernel_backend::Driver;
use pjrt_kernel_backend::codegen::Target;
use pjrt_kernel_backend::codegen::kernel::Kernel;
use pjrt_kernel_backend::codegen::render::{Dialect, WGSL};
use pjrt_plugin_sdk::parts::StagingPool;
use pjrt_plugin_sdk::{Code, Completion, CreateOptions, Error, Health, HostDestination, Result};
use wgpu::{Adapter, AdapterInfo, Buffer, BufferUsages, Device, SubmissionIndex};

use crate::adapters;
use crate::commands::Commands;
use crate::errors::{self, checked};
use crate::pipeline::Pipeline;

/// A transfer goes in parts of this size, so that it needs little staging memory.
const TRANSFER_BYTES: usize = 32 << 20;

pub(crate) struct Gpu {
    commands: Mutex<Commands>,
    readable: StagingPool<Buffer>,
    device: Device,
    info: AdapterInfo,
    target: Target,
    memory_limit: Option<usize>,
    health: Health,
}

impl Gpu {
    fn new(adapter: &Adapter, options: &CreateOptions) -> Result<Self> {
        let (info, descriptor) = (
            adapter.get_info(),
            wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() },
        );
        let (device, queue) =
            pollster::block_on(adapter.request_device(&descriptor)).map_err(|error| {
                Error::new(Code::Unavailable, format!("cannot open {}: {error}", info.name))
            })?;
        let staging = device.clone();
        Ok(Self {
            commands: Commands::new(device.clone(), queue).into(),
            readable: StagingPool::new(2 * TRANSFER_BYTES, move |bytes| {
                create_buffer(&staging, bytes, BufferUsages::MAP_READ)
            }),
            target: adapters::target(adapter, options)?,
            memory_limit: adapters::memory_limit(options)?,
            health: errors::watch(&device, &info.name),
            device,
            info,
        })
    }

    fn submitted(&self, index: Option<SubmissionIndex>) -> Result<SubmissionIndex> {
        self.health.check()?;
        index.ok_or_else(|| {
            Error::new(Code::Unavailable, format!("{} takes no more work", self.info.name))
        })
    }
}

fn create_buffer(device: &Device, bytes: usize, usage: BufferUsages) -> Result<Buffer> {
    let (size, usage) = (bytes as u64, usage | BufferUsages::COPY_DST);
    if size > device.limits().max_buffer_size {
        return Err(Error::resource_exhausted("the GPU has no buffer so large"));
    }
    checked(device, || {
        device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        })
    })
}

impl Driver for Gpu {
    type Memory = Buffer;
    type Program = Pipeline;
    type Fence = SubmissionIndex;

    const PLATFORM: &str = "wgpu";
    const DIALECT: Dialect = WGSL;

    fn open(options: &CreateOptions) -> Result<Vec<Self>> {
        adapters::choose(options)?.iter().map(|adapter| Self::new(adapter, options)).collect()
    }

    fn name(&self) -> String {
        adapters::name(&self.info)
    }

    fn target(&self) -> Target {
        self.target.clone()
    }

    fn allocate(&self, bytes: usize) -> Result<Buffer> {
        let create =
            || create_buffer(&self.device, bytes, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
        // Memory that was dropped is free only once the work before has ended.
        create().or_else(|_| self.wait(&self.fence()?).and_then(|()| create()))
    }

    fn upload(&self, from: &[u8], to: &Buffer) -> Result<()> {
        let (words, rest) = from.split_at(from.len() / 4 * 4);
        let mut last = rest.to_vec();
        last.resize(rest.len().next_multiple_of(4), 0);
        let mut offset = 0;
        for part in words.chunks(TRANSFER_BYTES).chain(last.chunks(4)) {
            if offset > 0 && part.len() == TRANSFER_BYTES {
                self.wait(&self.fence()?)?;
            }
            checked(&self.device, || self.commands.lock().queue().write_buffer(to, offset, part))?;
            offset += part.len() as u64;
        }
        Ok(())
    }

    fn download(&self, from: &Buffer, mut to: HostDestination) -> Result<()> {
        let total = to.tensor_type().byte_size();
        for offset in (0..total).step_by(TRANSFER_BYTES) {
            let bytes = TRANSFER_BYTES.min(total - offset);
            let size = bytes.next_multiple_of(4) as u64;
            let (staging, (promise, mapped)) =
                (self.readable.take(size as usize)?, Completion::pending());
            let submission = {
                let mut commands = self.commands.lock();
                let encoder = commands.encoder();
                encoder.copy_buffer_to_buffer(from, offset as u64, &staging, 0, size);
                encoder.map_buffer_on_submit(&staging, wgpu::MapMode::Read, ..size, |outcome| {
                    promise.complete(outcome.map_err(Error::internal))
                });
                commands.submit()
            };
            self.wait(&self.submitted(submission)?)?;
            // The callback may be running on another thread that polled.
            mapped.wait()?;
            let written = staging
                .get_mapped_range(..size)
                .map_err(Error::internal)
                .and_then(|view| to.write(&view[..bytes]));
            staging.unmap();
            written?;
        }
        Ok(())
    }

    fn copy(&self, from: &Buffer, to: &Buffer, bytes: usize) -> Result<()> {
        self.commands.lock().encoder().copy_buffer_to_buffer(from, 0, to, 0, bytes as u64);
        Ok(())
    }

    fn build(&self, kernel: &Kernel, source: &str) -> Result<Pipeline> {
        Pipeline::new(&self.device, kernel, source)
    }

    fn launch(&self, program: &Pipeline, kernel: &Kernel, arguments: &[&Buffer]) -> Result<()> {
        let bindings = program.bind(&self.device, kernel, arguments);
        self.commands.lock().dispatch(&program.pipeline, &bindings, kernel.groups);
        self.health.check()
    }

    fn fence(&self) -> Result<SubmissionIndex> {
        let index = self.commands.lock().submit();
        self.submitted(index)
    }

    fn wait(&self, fence: &SubmissionIndex) -> Result<()> {
        let polled = self
            .device
            .poll(wgpu::PollType::Wait { submission_index: Some(fence.clone()), timeout: None });
        self.health.check().and(polled.map(drop).map_err(Error::internal))
    }

    fn memory_limit(&self) -> Option<usize> {
        self.memory_limit
    }

    fn version(&self) -> Option<String> {
        Some(format!("{} {}", self.info.driver, self.info.driver_info))
    }

    fn health(&self) -> Option<Health> {
        Some(self.health.clone())
    }
}

#[cfg(test)]
mod tests {
    use pjrt_plugin_sdk::{ElementType, NamedValues, TensorType};

    use super::*;

    #[test]
    fn a_lost_device_is_named_and_nothing_hangs() {
        let gpu = Gpu::open(&CreateOptions::new(NamedValues::new())).unwrap().remove(0);
        let memory = gpu.allocate(4).unwrap();
        gpu.upload(&[1, 2, 3, 4], &memory).unwrap();
        let download = || {
            let (to, staged) = HostDestination::staged(TensorType::new(ElementType::U8, [4]))?;
            staged.wait(gpu.download(&memory, to).into())
        };
        assert_eq!(download().unwrap()[..], [1, 2, 3, 4]);

        gpu.device.destroy();
        let waited = gpu.fence().and_then(|fence| gpu.wait(&fence));
        for error in [download().unwrap_err(), waited.unwrap_err()] {
            assert_eq!(error.code(), Code::Unavailable, "{error}");
            assert!(error.message().contains(&gpu.info.name), "{error}");
        }
    }
}
