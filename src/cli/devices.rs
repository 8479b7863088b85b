//! `tandem devices`: lists the CPU, and each GPU adapter with its limits.

use anyhow::Result;
use serde::Serialize;
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use super::output;
use crate::benchmark::cpu_name;
use crate::gpu::{AdapterClass, NO_ADAPTER_ADVICE, adapter_title, adapters, instance};
use crate::memory::format_bytes;
use crate::numerics::simd;

#[derive(Serialize)]
struct Cpu {
    name: String,
    threads: usize,
    simd: String,
    memory_bytes: u64,
}

#[derive(Serialize)]
struct Adapter {
    name: String,
    kind: &'static str,
    api: String,
    driver: String,
    max_binding_bytes: u64,
    max_buffer_bytes: u64,
    max_workgroup_threads: u32,
    max_workgroup_memory_bytes: u32,
    max_texture_side: u32,
    /// Whether the adapter has timestamp queries.
    timestamps: bool,
    /// Whether shaders can use `f64`.
    f64: bool,
    #[serde(skip)]
    title: String,
}

#[derive(Serialize)]
struct Report {
    cpu: Cpu,
    /// The adapters, in order of preference.
    adapters: Vec<Adapter>,
}

pub fn execute(json: bool) -> Result<()> {
    let cpu = cpu_details();
    let adapters = adapters(&instance(), None).unwrap_or_default().iter().map(adapter_details).collect();
    let report = Report { cpu, adapters };
    output::result(json, &report, || report.describe())
}

fn cpu_details() -> Cpu {
    let only_ram = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let system = System::new_with_specifics(only_ram).ok();
    Cpu {
        name: cpu_name(),
        threads: std::thread::available_parallelism().map_or(1, usize::from),
        simd: simd::level(),
        memory_bytes: system.as_ref().map_or(0, System::total_memory),
    }
}

fn adapter_details(adapter: &wgpu::Adapter) -> Adapter {
    let info = adapter.get_info();
    let limits = adapter.limits();
    let features = adapter.features();
    Adapter {
        title: adapter_title(&info),
        kind: AdapterClass::of(&info).name(),
        api: info.backend.to_string(),
        driver: format!("{} {}", info.driver, info.driver_info).trim().to_owned(),
        name: info.name,
        max_binding_bytes: limits.max_storage_buffer_binding_size,
        max_buffer_bytes: limits.max_buffer_size,
        max_workgroup_threads: limits.max_compute_invocations_per_workgroup,
        max_workgroup_memory_bytes: limits.max_compute_workgroup_storage_size,
        max_texture_side: limits.max_texture_dimension_2d,
        timestamps: features.contains(wgpu::Features::TIMESTAMP_QUERY),
        f64: features.contains(wgpu::Features::SHADER_F64),
    }
}

impl Adapter {
    fn describe(&self) -> String {
        let binding = format_bytes(self.max_binding_bytes as f64);
        let buffer = format_bytes(self.max_buffer_bytes as f64);
        let threads = self.max_workgroup_threads;
        let workgroup_memory = format_bytes(self.max_workgroup_memory_bytes.into());
        let yes_or_no = |is_supported: bool| if is_supported { "yes" } else { "no" };

        let mut text = format!("GPU: {}\n  driver {}\n", self.title, self.driver);
        text += &format!(
            "  {binding} per binding, {buffer} per buffer; workgroups of {threads} threads and {workgroup_memory}\n"
        );
        text += &format!("  timestamps: {}; f64: {}\n", yes_or_no(self.timestamps), yes_or_no(self.f64));
        text
    }
}

impl Report {
    fn describe(&self) -> String {
        let Cpu { name, threads, simd, memory_bytes } = &self.cpu;
        let mut text =
            format!("CPU: {name}\n  {threads} threads; {simd}; {} of memory\n", format_bytes(*memory_bytes as f64));
        for adapter in &self.adapters {
            text += &adapter.describe();
        }
        if self.adapters.is_empty() {
            text += &format!("GPU: no adapter was found. {NO_ADAPTER_ADVICE}.");
        }
        text
    }
}
