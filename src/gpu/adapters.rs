//! Finding the machine's adapters and putting them in order of preference.

use anyhow::{Result, bail};

/// What to tell a user whose machine offers no adapter.
pub const NO_ADAPTER_ADVICE: &str = "Install a Vulkan, Metal or DirectX 12 driver for your graphics card; \
    on Debian and Ubuntu, `mesa-vulkan-drivers` and `libvulkan1` also bring a software one";

/// How strong an adapter is likely to be, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AdapterClass {
    Discrete,
    Integrated,
    Software,
}

impl AdapterClass {
    pub fn of(info: &wgpu::AdapterInfo) -> Self {
        match info.device_type {
            wgpu::DeviceType::DiscreteGpu => Self::Discrete,
            wgpu::DeviceType::Cpu => Self::Software,
            _ => Self::Integrated,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Discrete => "discrete",
            Self::Integrated => "integrated",
            Self::Software => "software",
        }
    }
}

/// An adapter's name as users see it everywhere. A software adapter says that it is one.
pub fn adapter_title(info: &wgpu::AdapterInfo) -> String {
    let class = AdapterClass::of(info).name();
    format!("{} ({class}, {:?})", info.name, info.backend)
}

/// An instance with no window. It honours wgpu's own variables, such as `WGPU_BACKEND`.
pub fn instance() -> wgpu::Instance {
    wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env())
}

/// The adapters that can run compute shaders, best first, narrowed to titles that contain `wanted`.
pub fn adapters(instance: &wgpu::Instance, wanted: Option<&str>) -> Result<Vec<wgpu::Adapter>> {
    let needed = wgpu::DownlevelFlags::COMPUTE_SHADERS | wgpu::DownlevelFlags::VERTEX_STORAGE;
    let mut found = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    found.retain(|adapter| adapter.get_downlevel_capabilities().flags.contains(needed));
    found.sort_by_key(|adapter| {
        let info = adapter.get_info();
        (AdapterClass::of(&info), info.backend == wgpu::Backend::Gl)
    });
    if found.is_empty() {
        bail!("no GPU adapter was found. {NO_ADAPTER_ADVICE}");
    }
    let Some(wanted) = wanted else {
        return Ok(found);
    };
    let title = |adapter: &wgpu::Adapter| adapter_title(&adapter.get_info());
    let offered: Vec<String> = found.iter().map(title).collect();
    found.retain(|adapter| title(adapter).to_lowercase().contains(&wanted.to_lowercase()));
    if found.is_empty() {
        bail!("no adapter's name contains \"{wanted}\". This machine has: {}", offered.join("; "));
    }
    Ok(found)
}
