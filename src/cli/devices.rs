//! `tandem devices`.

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
    timestamps: bool,
    f64: bool,
    #[serde(skip)]
    title: String,
}

/// The adapters are in order of preference.
#[derive(Serialize)]
struct Report {
    cpu: Cpu,
    adapters: Vec<Adapter>,
}

pub fn execute(json: bool) -> Result<()> {
    let wanted = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let system = System::new_with_specifics(wanted).ok();
    let cpu = Cpu {
        name: cpu_name(),
        threads: std::thread::available_parallelism().map_or(1, usize::from),
        simd: simd::level(),
        memory_bytes: system.as_ref().map_or(0, System::total_memory),
    };
    let report =
        Report { cpu, adapters: adapters(&instance(), None).unwrap_or_default().iter().map(inspect).collect() };
    output::result(json, &report, || report.describe())
}

fn inspect(adapter: &wgpu::Adapter) -> Adapter {
    let (info, limits, features) = (adapter.get_info(), adapter.limits(), adapter.features());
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

impl Report {
    fn describe(&self) -> String {
        let Cpu { name, threads, simd, memory_bytes } = &self.cpu;
        let mut text =
            format!("CPU: {name}\n  {threads} threads; {simd}; {} of memory\n", format_bytes(*memory_bytes as f64));
        for adapter in &self.adapters {
            let [binding, buffer, shared] =
                [adapter.max_binding_bytes, adapter.max_buffer_bytes, adapter.max_workgroup_memory_bytes.into()]
                    .map(|bytes| format_bytes(bytes as f64));
            let [timestamps, f64] = [adapter.timestamps, adapter.f64].map(|has| if has { "yes" } else { "no" });
            text += &format!("GPU: {}\n  driver {}\n", adapter.title, adapter.driver);
            text += &format!(
                "  {binding} per binding, {buffer} per buffer; workgroups of {} threads and {shared}\n",
                adapter.max_workgroup_threads
            );
            text += &format!("  timestamps: {timestamps}; f64: {f64}\n");
        }
        if self.adapters.is_empty() {
            text += &format!("GPU: no adapter was found. {NO_ADAPTER_ADVICE}.");
        }
        text
    }
}
