//! `tandem devices`: all that a bug report needs to say about the machine.

mod adapter;
mod environment;

use anyhow::Result;
use serde::Serialize;
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use self::adapter::Adapter;
use self::environment::Environment;
use super::output;
use crate::benchmark::cpu_name;
use crate::gpu::{NO_ADAPTER_ADVICE, all_adapters, can_simulate, instance};
use crate::memory::format_bytes;
use crate::numerics::simd;
use crate::run::Machine;

#[derive(Serialize)]
struct Cpu {
    name: String,
    threads: usize,
    simd: String,
    memory_bytes: u64,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    environment: Environment,
    cpu: Cpu,
    /// The adapters, in order of preference.
    adapters: Vec<Adapter>,
    /// The adapters that lack what Tandem needs.
    unsuitable_adapters: Vec<Adapter>,
}

pub fn execute(json: bool) -> Result<()> {
    let environment = Environment::examine();
    let (suitable, unsuitable): (Vec<_>, Vec<_>) = all_adapters(&instance()).into_iter().partition(can_simulate);
    let report = Report {
        environment,
        cpu: cpu_details(),
        adapters: suitable.iter().map(Adapter::examine).collect(),
        unsuitable_adapters: unsuitable.iter().map(Adapter::examine).collect(),
    };
    output::result(json, &report, || report.describe())
}

fn cpu_details() -> Cpu {
    let only_ram = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let system = System::new_with_specifics(only_ram).ok();
    Cpu {
        name: cpu_name(),
        threads: Machine::logical_cores(),
        simd: simd::level(),
        memory_bytes: system.as_ref().map_or(0, System::total_memory),
    }
}

impl Report {
    fn describe(&self) -> String {
        let Cpu { name, threads, simd, memory_bytes } = &self.cpu;
        let mut text = self.environment.describe_system();
        text +=
            &format!("CPU: {name}\n  {threads} threads; {simd}; {} of memory\n", format_bytes(*memory_bytes as f64));
        for adapter in self.adapters.iter().chain(&self.unsuitable_adapters) {
            text += &adapter.describe();
        }
        if let Some(title) = self.adapters.iter().find_map(Adapter::title_if_usable) {
            text += &format!("Default GPU: {title}\n");
        }
        if self.adapters.is_empty() {
            text += &format!("GPU: no adapter was found. {NO_ADAPTER_ADVICE}.\n");
        }
        text + &self.environment.describe_settings()
    }
}
