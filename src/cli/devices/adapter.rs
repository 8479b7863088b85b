//! One GPU adapter, with its driver and its limits.

use serde::Serialize;

use crate::gpu::{AdapterClass, Gpu, adapter_title, can_simulate};
use crate::memory::format_bytes;

#[derive(Serialize)]
pub struct Adapter {
    name: String,
    kind: &'static str,
    api: String,
    driver: String,
    /// The PCI ids of the vendor and the device, in hexadecimal.
    ids: String,
    max_binding_bytes: u64,
    max_buffer_bytes: u64,
    max_workgroup_threads: u32,
    max_workgroup_memory_bytes: u32,
    max_texture_side: u32,
    /// Whether the adapter has timestamp queries.
    timestamps: bool,
    /// Whether shaders can use `f64`.
    f64: bool,
    /// How many times as long arithmetic takes in `f64` as in `f32`.
    f64_slowdown: Option<f64>,
    /// Why Tandem cannot use the adapter, if it cannot.
    problem: Option<String>,
    #[serde(skip)]
    title: String,
}

impl Adapter {
    /// Describes `adapter`, and opens it to see whether that works.
    pub fn examine(adapter: &wgpu::Adapter) -> Self {
        let info = adapter.get_info();
        let limits = adapter.limits();
        let features = adapter.features();
        let gpu = if can_simulate(adapter) {
            Gpu::open(adapter).map_err(|error| format!("{error:#}"))
        } else {
            Err("it lacks compute shaders, or storage buffers in vertex shaders".to_owned())
        };
        Self {
            title: adapter_title(&info),
            kind: AdapterClass::of(&info).name(),
            api: info.backend.to_string(),
            driver: format!("{} {}", info.driver, info.driver_info).trim().to_owned(),
            ids: format!("{:04x}:{:04x}", info.vendor, info.device),
            name: info.name,
            max_binding_bytes: limits.max_storage_buffer_binding_size,
            max_buffer_bytes: limits.max_buffer_size,
            max_workgroup_threads: limits.max_compute_invocations_per_workgroup,
            max_workgroup_memory_bytes: limits.max_compute_workgroup_storage_size,
            max_texture_side: limits.max_texture_dimension_2d,
            timestamps: features.contains(wgpu::Features::TIMESTAMP_QUERY),
            f64: features.contains(wgpu::Features::SHADER_F64),
            f64_slowdown: gpu.as_ref().ok().and_then(Gpu::f64_slowdown),
            problem: gpu.err(),
        }
    }

    /// The adapter's name as users see it, if it can be used.
    pub fn title_if_usable(&self) -> Option<&str> {
        self.problem.is_none().then_some(&self.title)
    }

    pub fn describe(&self) -> String {
        let binding = format_bytes(self.max_binding_bytes as f64);
        let buffer = format_bytes(self.max_buffer_bytes as f64);
        let threads = self.max_workgroup_threads;
        let workgroup_memory = format_bytes(self.max_workgroup_memory_bytes.into());
        let yes_or_no = |is_supported: bool| if is_supported { "yes" } else { "no" };
        let slowdown = self.f64_slowdown.map(|slowdown| format!(", {slowdown:.1} times as slow as f32"));

        let mut text = format!("GPU: {}\n  driver {}; ids {}\n", self.title, self.driver, self.ids);
        text += &format!(
            "  {binding} per binding, {buffer} per buffer; workgroups of {threads} threads and {workgroup_memory}\n"
        );
        text += &format!(
            "  timestamps: {}; f64: {}{}\n",
            yes_or_no(self.timestamps),
            yes_or_no(self.f64),
            slowdown.unwrap_or_default()
        );
        if let Some(problem) = &self.problem {
            text += &format!("  unusable: {problem}\n");
        }
        text
    }
}
