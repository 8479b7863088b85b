//! What tells one machine's measurements from another's.

use serde::{Deserialize, Serialize};
use sysinfo::{CpuRefreshKind, RefreshKind, System};

use crate::gpu::{AdapterClass, Gpu};
use crate::run::Machine;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hardware {
    pub cpu: String,
    pub threads: usize,
    pub adapter: Option<String>,
    pub driver: Option<String>,
    pub is_software: bool,
    /// The version of Tandem that made these measurements.
    pub version: String,
}

pub fn cpu_name() -> String {
    let system = System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing())).ok();
    system.as_ref().and_then(|system| system.cpus().first()).map_or("unknown", |cpu| cpu.brand().trim()).to_owned()
}

impl Hardware {
    pub fn of(machine: &Machine) -> Self {
        Self::new(machine.threads, machine.gpu.as_ref().ok())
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
