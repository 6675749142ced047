//! Which adapters become devices, and what each has.

use std::num::NonZero;

use pjrt_kernel_backend::codegen::{Target, Tuning};
use pjrt_plugin_sdk::{CreateOptions, Error, NamedValues, Result, tracing};
use wgpu::{Adapter, AdapterInfo, DeviceType};

const MAX_DEVICES: i64 = 64;

/// The adapter of each device, the fastest kind first.
pub(crate) fn choose(options: &CreateOptions) -> Result<Vec<Adapter>> {
    let count = bounded(options, "device_count", "WGPU_DEVICE_COUNT", 1, MAX_DEVICES)?;
    let wanted = options.setting("adapter", "WGPU_ADAPTER_NAME", |values, name| {
        Ok(values.string(name)?.map(str::to_lowercase))
    })?;

    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.flags = wgpu::InstanceFlags::empty();
    let descriptor = descriptor.with_env();
    let backends = descriptor.backends;
    let mut adapters =
        pollster::block_on(wgpu::Instance::new(descriptor).enumerate_adapters(backends));
    adapters.sort_by_key(|adapter| rank(&adapter.get_info()));
    let Some(first) = adapters.first().map(Adapter::get_info) else {
        return Err(Error::failed_precondition(
            "wgpu found no adapter. Install the GPU's driver for Vulkan, Metal or DX12; on Debian, \
             `libvulkan1 mesa-vulkan-drivers` also gives one that runs on the CPU",
        ));
    };
    // Windows shows a GPU through both of its APIs.
    adapters.retain(|adapter| adapter.get_info().backend == first.backend);

    if let Some(wanted) = wanted {
        let names: Vec<_> = adapters.iter().map(|adapter| name(&adapter.get_info())).collect();
        adapters.retain(|adapter| name(&adapter.get_info()).to_lowercase().contains(&wanted));
        if adapters.is_empty() {
            return Err(Error::invalid_argument(format_args!(
                "no adapter has {wanted:?} in its name; there are {names:?}"
            )));
        }
    } else if first.device_type == DeviceType::Cpu {
        tracing::warn!("wgpu found no GPU, and runs on the CPU through {}", first.name);
    }
    Ok(match count {
        Some(count) => vec![adapters.swap_remove(0); count],
        None => adapters,
    })
}

fn rank(info: &AdapterInfo) -> u8 {
    match info.device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other => 2,
        DeviceType::Cpu => 3,
    }
}

pub(crate) fn name(info: &AdapterInfo) -> String {
    let kind = if info.device_type == DeviceType::Cpu { "software, " } else { "" };
    format!("{} ({kind}{:?})", info.name, info.backend)
}

/// With the setting `portable`, it is what WebGPU promises of any GPU, tuned for one.
pub(crate) fn target(adapter: &Adapter, options: &CreateOptions) -> Result<Target> {
    let (limits, mut target) = (adapter.limits(), Target::default());
    if options.setting("portable", "WGPU_PORTABLE", NamedValues::bool)? != Some(true) {
        // Metal needs one of its 31 buffers for itself, and a longer list makes no kernel faster.
        target.max_bindings = limits.max_storage_buffers_per_shader_stage.min(28) as usize;
        target.max_binding_bytes = limits.max_storage_buffer_binding_size as usize;
        target.max_groups = limits.max_compute_workgroups_per_dimension as usize;
        target.max_group_size = limits
            .max_compute_invocations_per_workgroup
            .min(limits.max_compute_workgroup_size_x) as usize;
        if adapter.get_info().device_type == DeviceType::Cpu {
            target.tuning =
                Tuning::software_gpu(std::thread::available_parallelism().map_or(1, NonZero::get));
        }
    }
    Ok(target)
}

pub(crate) fn memory_limit(options: &CreateOptions) -> Result<Option<usize>> {
    Ok(bounded(options, "memory_mb", "WGPU_MEMORY_MB", 1, 1 << 24)?
        .map(|megabytes| megabytes << 20))
}

fn bounded(
    options: &CreateOptions,
    name: &str,
    variable: &str,
    least: i64,
    most: i64,
) -> Result<Option<usize>> {
    match options.setting(name, variable, NamedValues::int)? {
        Some(wrong) if !(least..=most).contains(&wrong) => Err(Error::invalid_argument(
            format_args!("{name} or {variable} must be {least} to {most}, not {wrong}"),
        )),
        number => Ok(number.map(|number| number as usize)),
    }
}
