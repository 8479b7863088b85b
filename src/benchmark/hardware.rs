//! A description of the machine, saved with measurements so that one machine's are not taken for another's.

use serde::{Deserialize, Serialize};
use sysinfo::{CpuRefreshKind, RefreshKind, System};

use crate::gpu::{AdapterClass, Gpu};
use crate::run::Machine;

/// The CPU, the GPU and the version of Tandem. A hash of its JSON names the profile's file, so adding, renaming or
/// reordering a field leaves saved profiles unused.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hardware {
    pub cpu: String,
    pub threads: usize,
    /// The GPU's name. `None` if there is no usable GPU.
    pub adapter: Option<String>,
    pub driver: Option<String>,
    /// Whether the adapter is software that runs on the CPU.
    pub is_software: bool,
    /// The version of Tandem that made these measurements.
    pub version: String,
}

/// The brand name of the CPU, or "unknown".
pub fn cpu_name() -> String {
    let cpu_list_only = RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing());
    if let Ok(system) = System::new_with_specifics(cpu_list_only)
        && let Some(cpu) = system.cpus().first()
    {
        return cpu.brand().trim().to_owned();
    }
    "unknown".to_owned()
}

impl Hardware {
    pub fn from_machine(machine: &Machine) -> Self {
        Self::new(machine.threads, machine.gpu().as_ref().ok())
    }

    pub fn new(threads: usize, gpu: Option<&Gpu>) -> Self {
        Self {
            cpu: cpu_name(),
            threads,
            adapter: gpu.map(Gpu::title),
            driver: gpu.map(|gpu| format!("{} {}", gpu.info.driver, gpu.info.driver_info).trim().to_owned()),
            is_software: gpu.is_some_and(|gpu| gpu.class() == AdapterClass::Software),
            version: env!("CARGO_PKG_VERSION").to_owned(),
        }
    }
}
