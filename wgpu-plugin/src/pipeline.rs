//! From WGSL to something that can be dispatched.

use pjrt_kernel_backend::codegen::kernel::{Access, Kernel};
use pjrt_kernel_backend::codegen::render::ENTRY_POINT;
use pjrt_plugin_sdk::Result;
use wgpu::{BindGroup, BindGroupLayout, Buffer, ComputePipeline, Device};

use crate::errors::checked;

pub(crate) struct Pipeline {
    pub(crate) pipeline: ComputePipeline,
    layout: BindGroupLayout,
}

impl Pipeline {
    pub(crate) fn new(device: &Device, kernel: &Kernel, source: &str) -> Result<Self> {
        let entries =
            kernel.bindings.iter().zip(0..).map(|(binding, position)| wgpu::BindGroupLayoutEntry {
                binding: position,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty: wgpu::BindingType::Buffer {
                    ty: wgpu::BufferBindingType::Storage {
                        read_only: binding.access == Access::Read,
                    },
                    has_dynamic_offset: false,
                    min_binding_size: None,
                },
                count: None,
            });
        let entries: Vec<_> = entries.collect();
        checked(device, || {
            let shader = wgpu::ShaderModuleDescriptor {
                label: None,
                source: wgpu::ShaderSource::Wgsl(source.into()),
            };
            // SAFETY: the kit's kernels clamp every index that comes from data, divide by no zero
            // and end their loops, which is all that the checks would add.
            let module = unsafe {
                device.create_shader_module_trusted(shader, wgpu::ShaderRuntimeChecks::unchecked())
            };
            let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                label: None,
                entries: &entries,
            });
            let layouts = wgpu::PipelineLayoutDescriptor {
                label: None,
                bind_group_layouts: &[Some(&layout)],
                immediate_size: 0,
            };
            let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: Some(&device.create_pipeline_layout(&layouts)),
                module: &module,
                entry_point: Some(ENTRY_POINT),
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants: &[],
                    zero_initialize_workgroup_memory: false,
                },
                cache: None,
            });
            Self { pipeline, layout }
        })
    }

    pub(crate) fn bind(
        &self,
        device: &Device,
        kernel: &Kernel,
        arguments: &[&Buffer],
    ) -> BindGroup {
        let entries =
            kernel.bindings.iter().zip(0..).map(|(binding, position)| wgpu::BindGroupEntry {
                binding: position,
                resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                    buffer: arguments[binding.argument],
                    offset: binding.offset as u64,
                    size: wgpu::BufferSize::new(binding.size as u64),
                }),
            });
        device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.layout,
            entries: &entries.collect::<Vec<_>>(),
        })
    }
}
