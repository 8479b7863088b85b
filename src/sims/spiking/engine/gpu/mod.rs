//! The network on the GPU.
//! A window is one dispatch to update the neurons, and one to deliver for each shard of synapses.

#[cfg(test)]
mod tests;

use std::sync::Arc;

use anyhow::Result;
use bytemuck::{Pod, Zeroable, cast_slice, cast_vec};

use super::brush::Brush;
use super::constants::{Coefficients, Constants};
use super::device_wiring::{DeviceWiring, ShardBuffers};
use super::network::Network;
use super::neuron::Neuron;
use super::spike_stats::SpikeStats;
use super::state::NetworkState;
use crate::gpu::Bind::{self, Input, Output, Uniform};
use crate::gpu::{AdapterClass, BoundsChecks, GROUP_SIZE, Gpu, Kernel, Pending, Precision, Read, ReferenceTime, Table};
use crate::model::{Batch, Edit, Event, Frame, Params, Report, State, Stepper, Task, Values, binding_shortfall};

const MAX_BATCH_WINDOWS: usize = 512;
const MAX_BATCH_STEPS: usize = 4096;
/// The events that a batch can report, unless the network needs more to report one spike of every neuron.
const EVENT_CAPACITY: usize = 1 << 19;
/// The reference time of a workgroup that updates its neurons, for each step of a window.
const UPDATE_GROUP_NANOS_PER_STEP: f64 = 2.0;
/// The reference time to send a spike down one synapse, which is that of an atomic addition at a random address.
const NANOS_PER_SYNAPSE: f64 = 0.01;

/// The steps between two deliveries of spikes.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
struct Window {
    /// The low word of the steps done before the window.
    first_step: u32,
    /// The slot of the ring buffer that the window's first step reads.
    first_slot: u32,
    steps: u32,
    /// The windows of the batch before this one.
    index: u32,
    /// The steps of the batch before this window.
    steps_before: u32,
    /// The spikes of neurons whose index is a multiple of this are reported as events.
    event_stride: u32,
}

/// What each step of a batch leaves for the series.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct StepRecord {
    spikes: u32,
    watched_potential: i32,
}

/// Says which array is too large for one binding, if any is. Only the synapses by source can be split.
pub fn unavailable_reason(network: &Network, gpu: &Gpu) -> Option<String> {
    let neurons = network.neurons();
    let incoming_bytes = network.incoming.as_ref().map_or(0, |incoming| size_of_val(incoming.entries.as_slice()));
    let arrays = [
        ("the spikes in flight", neurons * network.base_constants.ring_depth() * size_of::<i32>()),
        ("the neurons' records", neurons * size_of::<SpikeStats>()),
        ("the synapses that learn", incoming_bytes),
    ];
    arrays.into_iter().find_map(|(what, bytes)| binding_shortfall(gpu, what, bytes, neurons))
}

/// The buffers that belong to one run.
struct Buffers {
    constants: wgpu::Buffer,
    windows: Table<Window>,
    populations: wgpu::Buffer,
    /// The weight for each code or, in a plastic network, for each synapse.
    weights: wgpu::Buffer,
    neurons: wgpu::Buffer,
    spike_stats: wgpu::Buffer,
    ring: wgpu::Buffer,
    /// Each neuron that fired in the latest window, with a bit for each step in which it did.
    fired: wgpu::Buffer,
    /// The length of `fired`, for each window of the batch.
    fired_counts: wgpu::Buffer,
    step_records: wgpu::Buffer,
    /// The number of events and a word of padding, and then pairs of (steps done within the batch, neuron).
    events: wgpu::Buffer,
    brush: wgpu::Buffer,
    fields: [wgpu::Buffer; 3],
}

impl Buffers {
    fn upload(gpu: &Gpu, constants: Constants, coefficients: &Coefficients, arrays: NetworkState) -> Result<Self> {
        let neurons = constants.neurons as usize;
        let weights = if constants.is_plastic() { arrays.plastic_weights } else { &coefficients.weights };
        Ok(Self {
            constants: gpu.upload("network constants", &[constants])?,
            windows: Table::new(gpu, "windows", &[Window::default(); MAX_BATCH_WINDOWS])?,
            populations: gpu.upload("populations", &coefficients.populations)?,
            weights: gpu.upload("weights", weights)?,
            neurons: gpu.upload("cells", arrays.neurons)?,
            spike_stats: gpu.upload("histories", arrays.spike_stats)?,
            ring: gpu.upload("ring", &arrays.ring)?,
            fired: gpu.zeroed::<[u32; 2]>("fired", neurons),
            fired_counts: gpu.zeroed::<u32>("fired counts", MAX_BATCH_WINDOWS),
            step_records: gpu.zeroed::<StepRecord>("steps", MAX_BATCH_STEPS),
            events: gpu.zeroed::<[u32; 2]>("events", 1 + neurons.max(EVENT_CAPACITY)),
            brush: gpu.zeroed::<Brush>("brush", 1),
            fields: ["activity", "voltage", "rate"].map(|label| gpu.zeroed::<f32>(label, neurons)),
        })
    }

    /// A kernel with the two bindings of `spiking/pass.wgsl`, followed by `binds`.
    fn kernel(&self, gpu: &Gpu, checks: BoundsChecks, path: &'static str, binds: &[Bind]) -> Result<Kernel> {
        gpu.kernel_with(
            checks,
            Precision::Single,
            path,
            &[&[Uniform(&self.constants), self.windows.bind()], binds].concat(),
        )
    }

    fn update_kernel(&self, gpu: &Gpu) -> Result<Kernel> {
        let binds = [
            Input(&self.populations),
            Output(&self.neurons),
            Output(&self.spike_stats),
            Output(&self.ring),
            Output(&self.fired),
            Output(&self.fired_counts),
            Output(&self.step_records),
            Output(&self.events),
        ];
        // Unchecked: a window has at most 32 steps, and no more than the ring has slots. `fired` has room for every
        // neuron, and a batch is short enough for its steps and its events to fit.
        self.kernel(gpu, BoundsChecks::Off, "spiking/update.wgsl", &binds)
    }

    fn fields_kernel(&self, gpu: &Gpu, field_scales: &wgpu::Buffer) -> Result<Kernel> {
        let [activity, voltage, rate] = self.fields.each_ref().map(Output);
        let binds = [Uniform(field_scales), Input(&self.neurons), Input(&self.spike_stats), activity, voltage, rate];
        self.kernel(gpu, BoundsChecks::On, "spiking/fields.wgsl", &binds)
    }

    fn brush_kernel(&self, gpu: &Gpu, positions: &wgpu::Buffer) -> Result<Kernel> {
        let binds = [Input(&self.populations), Uniform(&self.brush), Input(positions), Output(&self.neurons)];
        self.kernel(gpu, BoundsChecks::On, "spiking/touch.wgsl", &binds)
    }

    /// The passes that follow the update in each window, in order.
    fn synapse_passes(&self, gpu: &Gpu, wiring: &DeviceWiring) -> Result<Vec<SynapsePass>> {
        let mut passes = Vec::new();
        for rows in &wiring.outgoing {
            // Unchecked: the loops are bounded by `fired` and by a row, and every synapse's target, delay and code
            // were built within range.
            passes.push(self.synapse_pass(
                gpu,
                BoundsChecks::Off,
                "spiking/deliver.wgsl",
                rows,
                &[Output(&self.ring)],
            )?);
        }
        if let Some(rows) = &wiring.incoming {
            passes.push(self.synapse_pass(gpu, BoundsChecks::On, "spiking/learn.wgsl", rows, &[])?);
        }
        Ok(passes)
    }

    /// A pass with the bindings of `spiking/rows.wgsl`, followed by the shard's synapses and then by `more`.
    fn synapse_pass(
        &self,
        gpu: &Gpu,
        checks: BoundsChecks,
        path: &'static str,
        rows: &ShardBuffers,
        more: &[Bind],
    ) -> Result<SynapsePass> {
        let shard = gpu.upload("shard", &[rows.shard])?;
        let binds = [
            Uniform(&shard),
            Input(&self.fired),
            Input(&self.fired_counts),
            Input(&rows.row_starts),
            Input(&self.neurons),
            Output(rows.individual_weights.as_ref().unwrap_or(&self.weights)),
            Input(&rows.synapses),
        ];
        Ok(SynapsePass {
            kernel: self.kernel(gpu, checks, path, &[&binds, more].concat())?,
            threads: rows.shard.threads(),
        })
    }
}

/// A dispatch over the synapses of the neurons that fired.
struct SynapsePass {
    kernel: Kernel,
    threads: usize,
}

impl SynapsePass {
    fn with_worst_case_nanos(self, nanos: f64) -> Self {
        let groups = self.threads.div_ceil(GROUP_SIZE).max(1);
        Self { kernel: self.kernel.with_worst_case_group_nanos(nanos / groups as f64), ..self }
    }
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

pub struct GpuNetwork {
    gpu: Gpu,
    network: Arc<Network>,
    constants: Constants,
    step: u64,
    buffers: Buffers,
    update_kernel: Kernel,
    synapse_passes: Vec<SynapsePass>,
    fields_kernel: Kernel,
    brush_kernel: Kernel,
}

impl GpuNetwork {
    pub fn new(network: Arc<Network>, gpu: &Gpu, state: &State, params: &Params) -> Result<Self> {
        let shared = network.on_device(gpu)?;
        let (constants, coefficients) = network.constants_and_coefficients(params);
        let buffers = Buffers::upload(gpu, constants, &coefficients, NetworkState::of(state))?;
        let update_nanos = UPDATE_GROUP_NANOS_PER_STEP * f64::from(constants.window_steps());
        let worst_case_nanos = worst_window_nanos(&network, gpu) / shared.wiring.outgoing.len() as f64;
        let synapse_passes = buffers.synapse_passes(gpu, &shared.wiring)?.into_iter();
        Ok(Self {
            update_kernel: buffers.update_kernel(gpu)?.with_group_nanos(update_nanos),
            synapse_passes: synapse_passes.map(|pass| pass.with_worst_case_nanos(worst_case_nanos)).collect(),
            fields_kernel: buffers.fields_kernel(gpu, &shared.field_scales)?,
            brush_kernel: buffers.brush_kernel(gpu, &shared.positions)?,
            gpu: gpu.clone(),
            step: state.step,
            network,
            constants,
            buffers,
        })
    }

    /// How many neurons have their spikes reported as events.
    fn reported_neurons(&self, all_events: bool) -> usize {
        self.network.neurons().div_ceil(self.network.event_stride(all_events) as usize)
    }

    /// Submits one dispatch of `kernel`, with a thread for each neuron, at the current step.
    fn for_each_neuron(&self, kernel: &Kernel) {
        self.buffers.windows.write(&self.gpu, &[Window { first_step: self.step as u32, ..Window::default() }]);
        let mut work = self.gpu.work("neurons");
        work.each_with_row(kernel, self.network.neurons(), 0);
        work.submit();
    }

    /// Cuts the steps from the current one to `last_step` into windows.
    fn windows_until(&self, last_step: u64, all_events: bool) -> Vec<Window> {
        let window_steps = self.constants.window_steps();
        let window = |(start, index): (u64, u32)| Window {
            first_step: start as u32,
            first_slot: (start % u64::from(self.constants.ring_slots)) as u32,
            steps: (last_step - start).min(window_steps.into()) as u32,
            index,
            steps_before: (start - self.step) as u32,
            event_stride: self.network.event_stride(all_events),
        };
        (self.step..last_step).step_by(window_steps as usize).zip(0..).map(window).collect()
    }
}

/// The events of a batch that began at `first_step`, from the words of [`Buffers::events`].
fn sorted_events(words: &[u32], first_step: u64) -> Vec<Event> {
    let count = words[0] as usize;
    let event = |&[steps_done, element]: &[u32; 2]| Event { step: first_step + u64::from(steps_done), element };
    let mut events: Vec<Event> = words.as_chunks().0[1..].iter().take(count).map(event).collect();
    events.sort_unstable();
    events
}

impl Stepper for GpuNetwork {
    fn advance(&mut self, batch: &Batch, _: &Task) -> Pending<Report> {
        let first_step = self.step;
        let steps = batch.fixed_steps(first_step, self.network.step_seconds);
        let last_step = first_step + steps;
        let windows = self.windows_until(last_step, batch.all_events);
        self.buffers.windows.write(&self.gpu, &windows);
        self.step = last_step;

        let mut work = self.gpu.work("network steps");
        work.encoder().clear_buffer(&self.buffers.fired_counts, 0, None);
        work.encoder().clear_buffer(&self.buffers.step_records, 0, None);
        work.encoder().clear_buffer(&self.buffers.events, 0, Some(size_of::<u32>() as u64));
        for row in 0..windows.len() {
            work.each_with_row(&self.update_kernel, self.network.neurons(), row);
            if self.constants.delivers_spikes != 0 {
                for pass in &self.synapse_passes {
                    work.each_with_row(&pass.kernel, pass.threads, row);
                }
            }
        }

        let network = Arc::clone(&self.network);
        let max_events = self.reported_neurons(batch.all_events) * steps.div_ceil(network.min_spike_interval) as usize;
        let reads = [
            Read::of::<StepRecord>(&self.buffers.step_records, steps.max(1) as usize),
            Read::of::<[u32; 2]>(&self.buffers.events, 1 + max_events),
        ];
        work.submit_and_read(reads, move |[records, events]| {
            let rows = cast_slice::<u32, StepRecord>(&records)
                .iter()
                .zip(first_step + 1..=last_step)
                .map(|(record, step)| network.series_row(step, record.spikes as usize, record.watched_potential))
                .collect();
            let events = sorted_events(&events, first_step);
            Report { step: last_step, time: network.seconds(last_step), rows, events, ..Report::default() }
        })
    }

    fn apply(&mut self, edit: &Edit) {
        match edit {
            Edit::Params(params) => {
                let (constants, coefficients) = self.network.constants_and_coefficients(params);
                self.constants = constants;
                self.gpu.write(&self.buffers.constants, &[constants]);
                self.gpu.write(&self.buffers.populations, &coefficients.populations);
                if !constants.is_plastic() {
                    self.gpu.write(&self.buffers.weights, &coefficients.weights);
                }
            }
            Edit::Paint(_) => {}
            Edit::Action(action) => {
                self.gpu.write(&self.buffers.brush, &[Brush::new(action, self.network.step_seconds)]);
                self.for_each_neuron(&self.brush_kernel);
            }
        }
    }

    fn state(&mut self) -> Pending<State> {
        let network = Arc::clone(&self.network);
        let step = self.step;
        let plastic_synapses = if self.constants.is_plastic() { network.wiring.synapses.len() } else { 0 };
        let reads = [
            Read::of::<Neuron>(&self.buffers.neurons, network.neurons()),
            Read::of::<SpikeStats>(&self.buffers.spike_stats, network.neurons()),
            Read::of::<i32>(&self.buffers.ring, self.constants.ring_depth() * network.neurons()),
            Read::of::<i32>(&self.buffers.weights, plastic_synapses.max(1)),
        ];
        self.gpu.work("network state").submit_and_read(reads, move |[neurons, spike_stats, ring, weights]| {
            let arrays = NetworkState {
                neurons: cast_slice(&neurons),
                spike_stats: cast_slice(&spike_stats),
                ring: cast_vec(ring).into(),
                plastic_weights: cast_slice(&weights[..plastic_synapses]),
            };
            network.pack(step, arrays)
        })
    }

    fn frame(&mut self) -> Frame {
        self.for_each_neuron(&self.fields_kernel);
        self.network.frame(self.buffers.fields.clone().map(Values::Device))
    }

    fn max_batch_steps(&self, all_events: bool) -> u64 {
        let spikes_per_neuron = (EVENT_CAPACITY / self.reported_neurons(all_events)).max(1) as u64;
        let max_steps = MAX_BATCH_STEPS.min(MAX_BATCH_WINDOWS * self.constants.window_steps() as usize);
        (spikes_per_neuron * self.network.min_spike_interval).min(max_steps as u64)
    }
}
