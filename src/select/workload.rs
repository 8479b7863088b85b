//! All that the selector knows about a simulation: the class of its work, and its counts.

use super::Rule;

/// Rough costs for the spiking estimate, in seconds. They describe no particular machine.
const CPU_NEURON_UPDATE: f64 = 2e-9;
const CPU_SYNAPTIC_EVENT: f64 = 1e-9;
const GPU_NEURON_UPDATE: f64 = 1e-10;
const GPU_SYNAPTIC_EVENT: f64 = 1e-10;
const GPU_DISPATCH: f64 = 5e-6;
/// The seconds that each batch waits for the device, and the seconds to read back each of its spikes.
const TRANSFER_PER_BATCH: f64 = 1e-4;
const TRANSFER_PER_SPIKE: f64 = 1e-9;
/// Threads share memory bandwidth, so n of them are taken to be n to this power times as fast as one.
const THREAD_SCALING: f64 = 0.7;

/// The size and activity of a spiking network. Its rates are per millisecond of simulated time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spiking {
    pub neurons: u64,
    pub synapses: u64,
    /// The fraction of neurons that fires per millisecond.
    pub firing_rate: f64,
    pub steps_per_ms: f64,
    pub dispatches_per_ms: f64,
}

/// A class of work with the counts that its rules compare.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Workload {
    /// Particles that search for their neighbours at every step.
    Particles { count: u64 },
    /// Values that are coupled to fixed neighbours: a sparse matrix on a mesh, or a stencil on a grid.
    Diffusion { rows: u64 },
    /// Neurons that exchange sparse events.
    Spiking(Spiking),
    /// Compute-bound work on each element of a vector.
    Vector { elements: u64 },
    /// Copies and simple arithmetic.
    MemoryBound { elements: u64 },
    /// A product of dense square matrices.
    Matrix { side: u64 },
    /// Many small independent problems.
    Batch { problems: u64, items: u64 },
    /// Control or scalar work, or data that arrives from the host and returns at every step.
    HostBound { items: u64 },
}

impl Workload {
    /// The number of items that could be divided among threads.
    pub fn items(self) -> u64 {
        match self {
            Self::Particles { count } => count,
            Self::Diffusion { rows } => rows,
            Self::Spiking(network) => network.neurons,
            Self::Vector { elements } | Self::MemoryBound { elements } => elements,
            Self::Matrix { side } => side.saturating_mul(side),
            Self::Batch { items, .. } | Self::HostBound { items } => items,
        }
    }

    /// What [`Self::items`] counts, in a scene whose size counts `elements`.
    pub fn name_of_items(self, elements: &str) -> &str {
        if matches!(self, Self::Batch { .. }) { "values" } else { elements }
    }

    /// The quantity that `rule` compares with its threshold, if it applies to this work.
    pub fn value(self, rule: Rule, batch_steps: u64, threads: usize) -> Option<f64> {
        match (rule, self) {
            (Rule::ParallelMinItems, _) => Some(self.items() as f64),
            (Rule::GpuMinParticles, Self::Particles { count })
            | (Rule::GpuMinRows, Self::Diffusion { rows: count })
            | (Rule::GpuMinNeurons, Self::Spiking(Spiking { neurons: count, .. }))
            | (Rule::GpuMinSynapses, Self::Spiking(Spiking { synapses: count, .. }))
            | (Rule::GpuMinElements, Self::Vector { elements: count })
            | (Rule::GpuMinMemoryBound, Self::MemoryBound { elements: count })
            | (Rule::GpuMinMatrix, Self::Matrix { side: count })
            | (Rule::GpuMinBatch, Self::Batch { problems: count, .. }) => Some(count as f64),
            (Rule::GpuMinRowSteps, Self::Diffusion { rows }) => Some(rows as f64 * batch_steps as f64),
            (Rule::GpuMinFiringRate, Self::Spiking(network)) => Some(network.firing_rate),
            (Rule::GpuMinSpeedup, Self::Spiking(network)) => Some(network.speedup(batch_steps, threads)),
            _ => None,
        }
    }

    /// Whether a discrete GPU is likely to beat the CPU at this work, even if that is under the rules' thresholds.
    pub fn suits_a_discrete_gpu(self) -> bool {
        /// With fewer particles or neurons, a step may cost less on the CPU than the GPU takes to start one.
        const MIN_ITEMS: u64 = 5000;
        matches!(self, Self::Particles { .. } | Self::Spiking(_)) && self.items() >= MIN_ITEMS
    }
}

impl Spiking {
    /// Estimates how many times as fast as the CPU's threads the GPU would be, to one decimal.
    fn speedup(self, batch_steps: u64, threads: usize) -> f64 {
        // Counts and times are for one simulated millisecond.
        let updates = self.neurons as f64 * self.steps_per_ms;
        let events = self.synapses as f64 * self.firing_rate;
        let spikes = self.neurons as f64 * self.firing_rate;
        let batches = self.steps_per_ms / batch_steps.max(1) as f64;

        let serial_seconds = updates * CPU_NEURON_UPDATE + events * CPU_SYNAPTIC_EVENT;
        let thread_speedup = (threads as f64).powf(THREAD_SCALING);
        let gpu_seconds =
            self.dispatches_per_ms * GPU_DISPATCH + updates * GPU_NEURON_UPDATE + events * GPU_SYNAPTIC_EVENT;
        let transfer_seconds = batches * TRANSFER_PER_BATCH + spikes * TRANSFER_PER_SPIKE;
        (10.0 * serial_seconds / thread_speedup / (gpu_seconds + transfer_seconds)).round() / 10.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_spiking_estimate_counts_updates_events_and_transfer() {
        let network = Spiking {
            neurons: 100_000,
            synapses: 100_000_000,
            firing_rate: 0.01,
            steps_per_ms: 10.0,
            dispatches_per_ms: 2.0,
        };
        // One thread takes 2 + 1 ms. The GPU takes 0.01 + 0.1 + 0.1 ms, 0.001 for the spikes, and 0.1 for each batch.
        assert_eq!([1, 100].map(|batch_steps| network.speedup(batch_steps, 1)), [2.5, 13.6]);
    }
}
