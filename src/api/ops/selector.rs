//! Auto for single operations. It starts from a rough model of each backend's time, transfers included, and corrects
//! that by what the calls of this process have taken. It has no clock of its own.

use std::collections::HashMap;

use crate::gpu::AdapterClass;
use crate::select::{Backend, PerBackend};

/// What waking a pool's threads costs, in seconds.
const POOL_SECONDS: f64 = 1e-4;
/// The fraction of a core's speed that each further thread adds.
const THREAD_EFFICIENCY: f64 = 0.7;
/// What a round trip to the GPU costs, in seconds.
const ROUND_TRIP_SECONDS: f64 = 1e-3;
const TRANSFER_BYTES_PER_SECOND: f64 = 4e9;
/// How many times as fast as one core a discrete GPU computes.
const DISCRETE_SPEEDUP: f64 = 100.0;
/// How many times as fast as one core an integrated GPU computes.
const INTEGRATED_SPEEDUP: f64 = 8.0;
/// What opening the GPU costs, in seconds.
const OPENING_SECONDS: f64 = 0.5;
/// What compiling an operation's shaders costs, in seconds.
const COMPILING_SECONDS: f64 = 0.1;
/// Calls whose modelled times lie within this factor share their corrections.
const SIZE_CLASS_FACTOR: f64 = 4.0;

/// One call of an operation, as Auto sees it.
#[derive(Default)]
pub struct Call {
    pub name: &'static str,
    /// One core's seconds for the part that a GPU can take.
    pub compute_seconds: f64,
    /// One core's seconds for the part that the host does in any case.
    pub host_seconds: f64,
    /// What a GPU is sent, and sends back.
    pub bytes: f64,
    /// Why no GPU can take this call, if none can.
    pub gpu_refusal: Option<String>,
    /// Whether Auto may choose only a GPU that is fast in `f64`.
    pub needs_f64: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum GpuStatus {
    Unopened,
    Open(AdapterClass),
    Unusable,
}

impl Call {
    fn modelled_seconds(&self, backend: Backend, threads: usize, gpu: GpuStatus) -> f64 {
        let cores = 1.0 + THREAD_EFFICIENCY * (threads - 1) as f64;
        let speedup = match gpu {
            GpuStatus::Unopened | GpuStatus::Open(AdapterClass::Discrete) => DISCRETE_SPEEDUP,
            GpuStatus::Open(AdapterClass::Integrated) => INTEGRATED_SPEEDUP,
            GpuStatus::Open(AdapterClass::Software) | GpuStatus::Unusable => 0.0,
        };
        match backend {
            Backend::Serial => self.host_seconds + self.compute_seconds,
            Backend::Parallel => POOL_SECONDS + (self.host_seconds + self.compute_seconds) / cores,
            Backend::Gpu => {
                let transfer = ROUND_TRIP_SECONDS + self.bytes / TRANSFER_BYTES_PER_SECOND;
                transfer + self.host_seconds / cores + self.compute_seconds / speedup
            }
        }
    }

    fn size_class(&self) -> i32 {
        self.compute_seconds.log(SIZE_CLASS_FACTOR).floor() as i32
    }
}

/// What is known of one operation.
#[derive(Default)]
struct Experience {
    /// For each size class and backend, the measured time over the modelled one.
    corrections: HashMap<i32, PerBackend<Option<f64>>>,
    /// The seconds that the GPU would have saved, had it been ready.
    missed_savings: f64,
    has_run_on_gpu: bool,
}

#[derive(Default)]
pub struct Selector {
    by_operation: HashMap<&'static str, Experience>,
}

impl Selector {
    /// The backend that should be fastest. A GPU that is not ready is chosen once it would have repaid getting it so.
    pub fn choose(&mut self, call: &Call, threads: usize, gpu: GpuStatus) -> Backend {
        let known = self.by_operation.entry(call.name).or_default();
        let corrections = known.corrections.get(&call.size_class()).copied().unwrap_or_default();
        let [serial, parallel, on_gpu] = Backend::ALL
            .map(|backend| call.modelled_seconds(backend, threads, gpu) * corrections[backend as usize].unwrap_or(1.0));
        // The measured times of calls that are shorter than a pool's waking are noise.
        let may_share = threads > 1 && call.host_seconds + call.compute_seconds > POOL_SECONDS;
        let cpu = if may_share && parallel < serial { Backend::Parallel } else { Backend::Serial };
        let saving = serial.min(parallel) - on_gpu;
        if saving.is_nan() || saving <= 0.0 {
            return cpu;
        }

        known.missed_savings += saving;
        let start_up = if gpu == GpuStatus::Unopened { OPENING_SECONDS + COMPILING_SECONDS } else { COMPILING_SECONDS };
        if known.has_run_on_gpu || known.missed_savings > start_up { Backend::Gpu } else { cpu }
    }

    /// Learns from a call that took `seconds`. An operation's first call on the GPU compiles, and so says nothing.
    pub fn record(&mut self, call: &Call, backend: Backend, threads: usize, gpu: GpuStatus, seconds: f64) {
        let known = self.by_operation.entry(call.name).or_default();
        let has_compiled = backend == Backend::Gpu && !std::mem::replace(&mut known.has_run_on_gpu, true);
        let ratio = seconds / call.modelled_seconds(backend, threads, gpu);
        if !has_compiled && ratio.is_normal() {
            let correction = &mut known.corrections.entry(call.size_class()).or_default()[backend as usize];
            *correction = Some(correction.map_or(ratio, |earlier| (earlier * ratio).sqrt()));
        }
    }

    /// Keeps calls like this one off the GPU.
    pub fn rule_out_gpu(&mut self, call: &Call) {
        let corrections = &mut self.by_operation.entry(call.name).or_default().corrections;
        corrections.entry(call.size_class()).or_default()[Backend::Gpu as usize] = Some(f64::INFINITY);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DISCRETE: GpuStatus = GpuStatus::Open(AdapterClass::Discrete);

    fn call(compute_seconds: f64, bytes: f64) -> Call {
        Call { compute_seconds, bytes, ..Call::default() }
    }

    #[test]
    fn the_gpu_gets_only_work_that_repays_its_transfers() {
        let choose = |call: Call, gpu| Selector::default().choose(&call, 8, gpu);
        assert_eq!(choose(call(10.0, 1e8), DISCRETE), Backend::Gpu);
        assert_eq!(choose(call(10.0, 1e10), DISCRETE), Backend::Parallel);
        assert_eq!(choose(call(1e-5, 1e3), DISCRETE), Backend::Serial);
        assert_eq!(choose(call(10.0, 1e8), GpuStatus::Open(AdapterClass::Software)), Backend::Parallel);
    }

    #[test]
    fn short_calls_open_the_gpu_once_they_have_missed_as_much_as_that_costs() {
        let mut selector = Selector::default();
        let on_cpu = (0..100).take_while(|_| selector.choose(&call(0.1, 0.0), 1, GpuStatus::Unopened) != Backend::Gpu);
        assert_eq!(on_cpu.count(), 6);
    }

    #[test]
    fn a_gpu_that_proves_slower_is_left_but_not_for_its_first_call() {
        let mut selector = Selector::default();
        let call = call(10.0, 1e8);
        selector.record(&call, Backend::Gpu, 8, DISCRETE, 5.0);
        assert_eq!(selector.choose(&call, 8, DISCRETE), Backend::Gpu);
        selector.record(&call, Backend::Gpu, 8, DISCRETE, 5.0);
        assert_eq!(selector.choose(&call, 8, DISCRETE), Backend::Parallel);
    }
}
