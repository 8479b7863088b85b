//! One trial on the GPU: its buffers, and the kernels that are bound to them.

use std::sync::Arc;

use anyhow::Result;
use bytemuck::{cast_slice, cast_vec};

use super::buffers::{SharedBuffers, TrialBuffers};
use crate::gpu::Bind::{self, Input, Output, Uniform};
use crate::gpu::{AdapterClass, BoundsChecks, GROUP_SIZE, Gpu, Kernel, Pending, Read, ReferenceTime, Switches, Work};
use crate::model::State;
use crate::sims::spiking::engine::constants::{Coefficients, Constants};
use crate::sims::spiking::engine::device_wiring::ShardBuffers;
use crate::sims::spiking::engine::experiment::Experiment;
use crate::sims::spiking::engine::network::{DeviceNetwork, Network};
use crate::sims::spiking::engine::neuron::{LIF_CONDUCTANCE, Neuron, Population};
use crate::sims::spiking::engine::plasticity::Terminal;
use crate::sims::spiking::engine::spike_stats::SpikeStats;
use crate::sims::spiking::engine::state::NetworkState;

/// The reference time of a workgroup that updates its neurons, for each step of a window.
const UPDATE_GROUP_NANOS_PER_STEP: f64 = 2.0;
/// The reference time to send a spike down one synapse, which is that of an atomic addition at a random address.
const NANOS_PER_SYNAPSE: f64 = 0.01;

/// A dispatch that follows the update of the neurons.
struct Pass {
    kernel: Kernel,
    threads: usize,
}

/// The reference time to deliver a window's spikes, once every neuron fires as fast as it can. A quiet network can get
/// there within one batch.
fn worst_window_nanos(network: &Network, gpu: &Gpu) -> f64 {
    let volley_nanos = NANOS_PER_SYNAPSE * network.wiring.synapses.len() as f64;
    let volleys = f64::from(network.base_constants.window_steps()) / network.min_spike_interval as f64;
    // All neurons may also fire in one window. A discrete GPU that can hold so many synapses is fast enough for that.
    let volley = ReferenceTime { worst_case_nanos: volley_nanos, ..ReferenceTime::default() };
    let must_cut_a_volley = gpu.class() != AdapterClass::Discrete && volley.can_stall(gpu.class());
    volley_nanos * if must_cut_a_volley { volleys.max(1.0) } else { volleys }
}

/// The parts of `spiking/update.wgsl` that this run needs.
fn update_switches(experiment: &Experiment, coefficients: &Coefficients) -> Switches {
    let needs_more_code = |population: &Population| population.kind == LIF_CONDUCTANCE || population.is_adex();
    match (experiment.is_plain(), coefficients.populations.iter().any(needs_more_code)) {
        (true, false) => &[],
        (true, true) => &["HAS_CONDUCTANCES_OR_ADEX"],
        (false, false) => &["IS_EXPERIMENT"],
        (false, true) => &["IS_EXPERIMENT", "HAS_CONDUCTANCES_OR_ADEX"],
    }
}

/// What every trial's kernels are made from.
#[derive(Clone, Copy)]
pub struct Parts<'a> {
    pub gpu: &'a Gpu,
    pub experiment: &'a Experiment,
    pub coefficients: &'a Coefficients,
    pub network: &'a DeviceNetwork,
    pub shared: &'a SharedBuffers,
    pub events: &'a wgpu::Buffer,
}

/// Makes the kernels of one trial.
struct Kernels<'a> {
    parts: Parts<'a>,
    constants: Constants,
    buffers: &'a TrialBuffers,
}

impl Kernels<'_> {
    /// A kernel with the two bindings of `spiking/pass.wgsl`, followed by `binds`.
    fn kernel(&self, checks: BoundsChecks, path: &'static str, switches: Switches, binds: &[Bind]) -> Result<Kernel> {
        let binds = [&[Uniform(&self.buffers.constants), self.parts.shared.windows.bind()], binds].concat();
        self.parts.gpu.switched_kernel(checks, path, switches, &binds)
    }

    fn protocol(&self) -> Bind<'_> {
        Input(&self.parts.shared.protocols[self.constants.is_control as usize])
    }

    fn update(&self) -> Result<Kernel> {
        let Parts { experiment, coefficients, shared, events, .. } = self.parts;
        let binds = [
            Input(&shared.populations),
            Output(&self.buffers.neurons),
            Output(&self.buffers.spike_stats),
            Output(&self.buffers.ring),
            Output(&self.buffers.fired),
            Output(&shared.step_records),
            Output(events),
            self.protocol(),
        ];
        // Unchecked: a window has at most 32 steps, and no more than the ring has slots. `fired` has room for every
        // neuron, a batch is short enough for its steps to fit, and the protocol's offsets were built within range.
        let kernel =
            self.kernel(BoundsChecks::Off, "spiking/update.wgsl", update_switches(experiment, coefficients), &binds)?;
        Ok(kernel.with_group_nanos(UPDATE_GROUP_NANOS_PER_STEP * f64::from(self.constants.window_steps())))
    }

    fn terminals(&self) -> Result<Pass> {
        let TrialBuffers { spike_stats, terminals, .. } = self.buffers;
        let binds = [Input(&self.parts.shared.rules), Input(spike_stats), self.protocol(), Output(terminals)];
        let kernel = self.kernel(BoundsChecks::On, "spiking/terminals.wgsl", &[], &binds)?;
        Ok(Pass { kernel, threads: self.constants.terminals as usize })
    }

    /// The passes that deliver the spikes and change the weights, in order.
    fn synapse_passes(&self) -> Result<Vec<Pass>> {
        let Parts { network, shared, .. } = self.parts;
        let TrialBuffers { ring, terminals, plastic_weights, .. } = self.buffers;
        let plastic = [Input(&shared.rules), Input(terminals), Output(plastic_weights)];

        let mut passes = Vec::new();
        for rows in &network.wiring.outgoing {
            let sending = [Input(rows.individual_weights.as_ref().unwrap_or(&shared.weights)), Output(ring)];
            passes.push(if self.constants.is_plastic() {
                self.synapse_pass(
                    BoundsChecks::On,
                    "spiking/deliver_plastic.wgsl",
                    rows,
                    &[&sending[..], &plastic].concat(),
                )?
            } else {
                // Unchecked: the loops are bounded by `fired` and by a row, and every synapse's target, delay and code
                // were built within range.
                self.synapse_pass(BoundsChecks::Off, "spiking/deliver.wgsl", rows, &sending)?
            });
        }
        if let Some(rows) = &network.wiring.incoming {
            passes.push(self.synapse_pass(BoundsChecks::On, "spiking/learn.wgsl", rows, &plastic)?);
        }
        Ok(passes)
    }

    /// A pass with the bindings of `spiking/rows.wgsl`, followed by the shard's synapses and then by `more`.
    fn synapse_pass(
        &self,
        checks: BoundsChecks,
        path: &'static str,
        rows: &ShardBuffers,
        more: &[Bind],
    ) -> Result<Pass> {
        let Parts { gpu, experiment, network, .. } = self.parts;
        let shard = gpu.upload("shard", &[rows.shard])?;
        let binds = [Uniform(&shard), Input(&self.buffers.fired), Input(&rows.row_starts), Input(&rows.synapses)];
        let kernel = self.kernel(checks, path, &[], &[&binds, more].concat())?;

        let threads = rows.shard.threads();
        let groups = network.wiring.outgoing.len() * threads.div_ceil(GROUP_SIZE).max(1);
        let group_nanos = worst_window_nanos(&experiment.network, gpu) / groups as f64;
        Ok(Pass { kernel: kernel.with_worst_case_group_nanos(group_nanos), threads })
    }

    fn fields(&self) -> Result<Kernel> {
        let TrialBuffers { neurons, spike_stats, .. } = self.buffers;
        let [activity, voltage, rate] = self.parts.shared.fields.each_ref().map(Output);
        let binds =
            [Uniform(&self.parts.network.field_scales), Input(neurons), Input(spike_stats), activity, voltage, rate];
        self.kernel(BoundsChecks::On, "spiking/fields.wgsl", &[], &binds)
    }

    fn brush(&self) -> Result<Kernel> {
        let Parts { shared, network, .. } = self.parts;
        let binds = [
            Input(&shared.populations),
            Uniform(&shared.brush),
            Input(&network.positions),
            Output(&self.buffers.neurons),
        ];
        self.kernel(BoundsChecks::On, "spiking/touch.wgsl", &[], &binds)
    }
}

pub struct GpuTrial {
    constants: Constants,
    buffers: TrialBuffers,
    update_kernel: Kernel,
    /// Present in a plastic network.
    terminals_pass: Option<Pass>,
    synapse_passes: Vec<Pass>,
    pub fields_kernel: Kernel,
    pub brush_kernel: Kernel,
}

impl GpuTrial {
    pub fn new(parts: Parts, constants: Constants, state: &State) -> Result<Self> {
        let buffers = TrialBuffers::upload(parts.gpu, constants, NetworkState::of(state))?;
        let kernels = Kernels { parts, constants, buffers: &buffers };
        Ok(Self {
            update_kernel: kernels.update()?,
            terminals_pass: constants.is_plastic().then(|| kernels.terminals()).transpose()?,
            synapse_passes: kernels.synapse_passes()?,
            fields_kernel: kernels.fields()?,
            brush_kernel: kernels.brush()?,
            constants,
            buffers,
        })
    }

    pub fn set_constants(&mut self, gpu: &Gpu, constants: Constants) {
        self.constants = constants;
        gpu.write(&self.buffers.constants, &[constants]);
    }

    /// Records the clearing of what a batch of so many windows counts.
    pub fn clear_counts(&self, work: &mut Work, windows: usize) {
        work.encoder().clear_buffer(&self.buffers.fired, 0, Some((windows * size_of::<u32>()) as u64));
    }

    /// Records the window that has this row of the table of windows.
    pub fn record_window(&self, work: &mut Work, row: usize) {
        work.each_with_row(&self.update_kernel, self.constants.neurons as usize, row);
        let synapse_passes = if self.constants.delivers_spikes != 0 { self.synapse_passes.as_slice() } else { &[] };
        for pass in self.terminals_pass.iter().chain(synapse_passes) {
            work.each_with_row(&pass.kernel, pass.threads, row);
        }
    }

    /// What this trial adds to the run's state.
    pub fn packed_state(&self, gpu: &Gpu, experiment: &Arc<Experiment>) -> Pending<State> {
        let experiment = Arc::clone(experiment);
        let constants = self.constants;
        let network = &experiment.network;
        let plastic_synapses = if network.incoming.is_some() { network.wiring.synapses.len() } else { 0 };
        let reads = [
            Read::of::<Neuron>(&self.buffers.neurons, network.neurons()),
            Read::of::<SpikeStats>(&self.buffers.spike_stats, network.neurons()),
            Read::of::<i32>(&self.buffers.ring, constants.ring_depth() * network.neurons()),
            Read::of::<i32>(&self.buffers.plastic_weights, plastic_synapses.max(1)),
            Read::of::<Terminal>(&self.buffers.terminals, constants.terminals.max(1) as usize),
        ];
        gpu.work("network state").submit_and_read(reads, move |[neurons, spike_stats, ring, weights, terminals]| {
            let arrays = NetworkState {
                neurons: cast_slice(&neurons),
                spike_stats: cast_slice(&spike_stats),
                ring: cast_vec(ring).into(),
                plastic_weights: cast_slice(&weights[..plastic_synapses]),
                terminals: constants.is_plastic().then(|| cast_slice(&terminals)),
            };
            experiment.pack_trial(constants.trial as usize, arrays.add_to(State::default()))
        })
    }
}
