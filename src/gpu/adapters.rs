//! Finding the machine's adapters and putting them in order of preference.

use anyhow::{Result, bail};

/// What to tell a user whose machine offers no adapter.
pub const NO_ADAPTER_ADVICE: &str = "Install a Vulkan, Metal or DirectX 12 driver for your graphics card; \
    on Debian and Ubuntu, `mesa-vulkan-drivers` and `libvulkan1` also bring a software one";

/// The kind of hardware behind an adapter. The order is that of likely speed, fastest first.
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

/// An adapter's name as users see it everywhere: the driver's name for it, its class and its graphics API.
pub fn adapter_title(info: &wgpu::AdapterInfo) -> String {
    let class = AdapterClass::of(info).name();
    format!("{} ({class}, {:?})", info.name, info.backend)
}

/// Creates a wgpu instance with no window. It honours wgpu's environment variables, such as `WGPU_BACKEND`.
pub fn instance() -> wgpu::Instance {
    wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env())
}

/// Every adapter, best first, with OpenGL last in each class.
pub fn all_adapters(instance: &wgpu::Instance) -> Vec<wgpu::Adapter> {
    let mut found = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    found.sort_by_key(|adapter| {
        let info = adapter.get_info();
        (AdapterClass::of(&info), info.backend == wgpu::Backend::Gl)
    });
    found
}

/// Whether `adapter` can run compute shaders, and draw from their buffers.
pub fn can_simulate(adapter: &wgpu::Adapter) -> bool {
    let required_flags = wgpu::DownlevelFlags::COMPUTE_SHADERS | wgpu::DownlevelFlags::VERTEX_STORAGE;
    adapter.get_downlevel_capabilities().flags.contains(required_flags)
}

/// The adapters that can simulate, best first. With `name_filter`, only those whose [`adapter_title`] contains it,
/// ignoring case. The list is never empty: finding none is an error.
pub fn adapters(instance: &wgpu::Instance, name_filter: Option<&str>) -> Result<Vec<wgpu::Adapter>> {
    let mut found = all_adapters(instance);
    found.retain(can_simulate);
    if found.is_empty() {
        bail!("no GPU adapter was found. {NO_ADAPTER_ADVICE}");
    }

    let Some(wanted) = name_filter else {
        return Ok(found);
    };
    let title = |adapter: &wgpu::Adapter| adapter_title(&adapter.get_info());
    let all_titles: Vec<String> = found.iter().map(title).collect();
    found.retain(|adapter| title(adapter).to_lowercase().contains(&wanted.to_lowercase()));
    if found.is_empty() {
        bail!("no adapter's name contains \"{wanted}\". This machine has: {}", all_titles.join("; "));
    }
    Ok(found)
}
