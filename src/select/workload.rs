//! All that the selector knows about a simulation: the class of its work, and its counts.

use super::Rule;

/// Rough costs for the spiking estimate, in seconds. They describe no particular machine.
const CPU_NEURON_UPDATE: f64 = 2e-9;
const CPU_SYNAPTIC_EVENT: f64 = 1e-9;
const GPU_NEURON_UPDATE: f64 = 1e-10;
const GPU_SYNAPTIC_EVENT: f64 = 1e-10;
const GPU_OVERHEAD_PER_MS: f64 = 5e-5;
const SPIKING_STEPS_PER_MS: f64 = 10.0;
/// Threads share memory bandwidth, so n of them are taken to give n to this power.
const THREAD_SCALING: f64 = 0.7;

/// A class of work with the counts that its rules compare.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(not(test), expect(dead_code, reason = "the rules cover classes of work that no built-in scene has"))]
pub enum Workload {
    Particles {
        count: u64,
    },
    Diffusion {
        rows: u64,
    },
    /// `firing_rate` is the share of neurons that fires per millisecond.
    Spiking {
        neurons: u64,
        synapses: u64,
        firing_rate: f64,
    },
    /// Compute-bound work on each element of a vector.
    Vector {
        elements: u64,
    },
    /// Copies and simple arithmetic.
    MemoryBound {
        elements: u64,
    },
    Matrix {
        side: u64,
    },
    /// Many small independent problems.
    Batch {
        problems: u64,
        items: u64,
    },
    /// Control or scalar work, or data that arrives from the host and returns at every step.
    HostBound {
        items: u64,
    },
}

impl Workload {
    /// How many things threads could share out.
    pub fn items(self) -> u64 {
        match self {
            Self::Particles { count } => count,
            Self::Diffusion { rows } => rows,
            Self::Spiking { neurons, .. } => neurons,
            Self::Vector { elements } | Self::MemoryBound { elements } => elements,
            Self::Matrix { side } => side.saturating_mul(side),
            Self::Batch { items, .. } | Self::HostBound { items } => items,
        }
    }

    /// The quantity that `rule` compares with its threshold, if it applies to this work.
    pub fn value(self, rule: Rule, batch_steps: u64, threads: usize) -> Option<f64> {
        match (rule, self) {
            (Rule::ParallelMinItems, _) => Some(self.items() as f64),
            (Rule::GpuMinParticles, Self::Particles { count })
            | (Rule::GpuMinRows, Self::Diffusion { rows: count })
            | (Rule::GpuMinNeurons, Self::Spiking { neurons: count, .. })
            | (Rule::GpuMinSynapses, Self::Spiking { synapses: count, .. })
            | (Rule::GpuMinElements, Self::Vector { elements: count })
            | (Rule::GpuMinMemoryBound, Self::MemoryBound { elements: count })
            | (Rule::GpuMinMatrix, Self::Matrix { side: count })
            | (Rule::GpuMinBatch, Self::Batch { problems: count, .. }) => Some(count as f64),
            (Rule::GpuMinRowSteps, Self::Diffusion { rows }) => Some(rows as f64 * batch_steps as f64),
            (Rule::GpuMinFiringRate, Self::Spiking { firing_rate, .. }) => Some(firing_rate),
            (Rule::GpuMinSpeedup, Self::Spiking { neurons, synapses, firing_rate }) => {
                Some(spiking_speedup(neurons as f64, synapses as f64 * firing_rate, threads))
            }
            _ => None,
        }
    }
}

/// The threads' time for one simulated millisecond over the GPU's, to one decimal.
fn spiking_speedup(neurons: f64, events_per_ms: f64, threads: usize) -> f64 {
    let updates = neurons * SPIKING_STEPS_PER_MS;
    let one_thread = updates * CPU_NEURON_UPDATE + events_per_ms * CPU_SYNAPTIC_EVENT;
    let gpu = GPU_OVERHEAD_PER_MS + updates * GPU_NEURON_UPDATE + events_per_ms * GPU_SYNAPTIC_EVENT;
    (10.0 * one_thread / (threads as f64).powf(THREAD_SCALING) / gpu).round() / 10.0
}
