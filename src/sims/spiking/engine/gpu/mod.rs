//! The network on the GPU. A window is one dispatch to update, and one to deliver for each buffer of synapses.

mod synapses;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
pub use synapses::DeviceWiring;

use super::Constants;
use super::neuron::Cell;
use super::state::{Arrays, History};
use super::touch::Touch;
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{Gpu, Kernel, Pending, Read, Table};
use crate::model::{Batch, Edit, Event, Frame, Params, Report, State, Stepper, Task, Values, binding_shortfall};
use crate::sims::spiking::network::Network;

const MOST_WINDOWS: usize = 512;
const MOST_STEPS: usize = 4096;
/// Room for events, unless the network needs more to report one spike of every neuron.
const EVENT_ROOM: usize = 1 << 19;

/// Up to the shortest delay of steps.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
struct Window {
    /// The low word of the steps done before it.
    first_step: u32,
    /// The slot of the ring that its first step reads.
    first_slot: u32,
    steps: u32,
    /// Its place in the batch, and the batch's steps before it.
    index: u32,
    steps_before: u32,
    event_stride: u32,
}

/// What each step of a batch leaves for the series.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Step {
    spikes: u32,
    watched: i32,
}

pub fn gpu_obstacle(network: &Network, gpu: &Gpu) -> Option<String> {
    let (neurons, ring_depth) = (network.wiring.neurons(), network.fixed.ring_depth());
    let arrays = [
        ("the spikes in flight", neurons * ring_depth * size_of::<i32>()),
        ("the neurons' records", neurons * size_of::<History>()),
        (
            "the synapses that learn",
            network.incoming.as_ref().map_or(0, |incoming| size_of_val(incoming.entries.as_slice())),
        ),
    ];
    arrays.into_iter().find_map(|(what, bytes)| binding_shortfall(gpu, what, bytes, neurons))
}

/// The buffers that the host reads, writes or clears.
struct Buffers {
    constants: wgpu::Buffer,
    windows: Table<Window>,
    populations: wgpu::Buffer,
    /// By code, or those that learn.
    weights: wgpu::Buffer,
    cells: wgpu::Buffer,
    histories: wgpu::Buffer,
    ring: wgpu::Buffer,
    fired: wgpu::Buffer,
    listed: wgpu::Buffer,
    steps: wgpu::Buffer,
    /// Their count and a word of padding, and then pairs of (steps done within the batch, neuron).
    events: wgpu::Buffer,
    touch: wgpu::Buffer,
    fields: [wgpu::Buffer; 3],
}

impl Buffers {
    fn kernel(&self, gpu: &Gpu, path: &'static str, binds: &[crate::gpu::Bind]) -> Result<Kernel> {
        gpu.kernel(path, &[&[Uniform(&self.constants), self.windows.bind()], binds].concat())
    }
}

pub struct GpuNetwork {
    gpu: Gpu,
    network: Arc<Network>,
    constants: Constants,
    /// No neuron fires twice within fewer steps, which bounds the events of a batch.
    shortest_interval: u64,
    step: u64,
    buffers: Buffers,
    update: Kernel,
    /// Each with its threads.
    synapse_passes: Vec<(Kernel, usize)>,
    publish: Kernel,
    touch: Kernel,
}

impl GpuNetwork {
    pub fn new(network: Arc<Network>, gpu: &Gpu, state: &State, params: &Params) -> Result<Self> {
        let wiring = network.on_device.get_or_upload(gpu, || DeviceWiring::new(&network, gpu).map(Arc::new))?;
        let ((constants, tuning), arrays, neurons) =
            (network.tuned(params), Arrays::of(state), network.wiring.neurons());
        let buffers = Buffers {
            constants: gpu.upload("network constants", &[constants])?,
            windows: Table::new(gpu, "windows", &[Window::default(); MOST_WINDOWS])?,
            populations: gpu.upload("populations", &tuning.populations)?,
            weights: gpu.upload("weights", if constants.learns() { arrays.weights } else { &tuning.weights })?,
            cells: gpu.upload("cells", arrays.cells)?,
            histories: gpu.upload("histories", arrays.histories)?,
            ring: gpu.upload("ring", arrays.ring)?,
            fired: gpu.zeroed::<[u32; 2]>("fired", neurons),
            listed: gpu.zeroed::<u32>("listed", MOST_WINDOWS),
            steps: gpu.zeroed::<Step>("steps", MOST_STEPS),
            events: gpu.zeroed::<[u32; 2]>("events", 1 + neurons.max(EVENT_ROOM)),
            touch: gpu.zeroed::<Touch>("touch", 1),
            fields: ["activity", "voltage", "rate"].map(|label| gpu.zeroed::<f32>(label, neurons)),
        };
        let Buffers { populations, cells, histories, ring, fired, listed, steps, events, touch, fields, .. } = &buffers;
        let written = [cells, histories, ring, fired, listed, steps, events].map(Output);
        let shown = [Uniform(&wiring.display), Input(cells), Input(histories)];
        Ok(Self {
            update: buffers.kernel(gpu, "spiking/update.wgsl", &[&[Input(populations)][..], &written].concat())?,
            synapse_passes: wiring.passes(gpu, &buffers)?,
            publish: buffers.kernel(
                gpu,
                "spiking/fields.wgsl",
                &[&shown[..], &fields.each_ref().map(Output)].concat(),
            )?,
            touch: buffers.kernel(
                gpu,
                "spiking/touch.wgsl",
                &[Input(populations), Uniform(touch), Input(&wiring.positions), Output(cells)],
            )?,
            shortest_interval: network.shortest_interval,
            gpu: gpu.clone(),
            step: state.step,
            network,
            constants,
            buffers,
        })
    }

    fn neurons(&self) -> usize {
        self.constants.neurons as usize
    }

    fn reported_neurons(&self, all_events: bool) -> usize {
        self.neurons().div_ceil(self.network.event_stride(all_events) as usize)
    }

    fn for_each_neuron(&self, kernel: &Kernel) {
        self.buffers.windows.write(&self.gpu, &[Window { first_step: self.step as u32, ..Window::default() }]);
        let mut work = self.gpu.work("neurons");
        work.each_with_row(kernel, self.neurons(), 0);
        work.submit();
    }
}

impl Stepper for GpuNetwork {
    fn advance(&mut self, batch: &Batch, _: &Task) -> Pending<Report> {
        let (first_step, steps, longest) =
            (self.step, batch.fixed_steps(self.step, self.network.step_seconds), self.constants.window());
        self.step += steps;
        let window = |(start, index): (u64, u32)| Window {
            first_step: start as u32,
            first_slot: (start % u64::from(self.constants.slots)) as u32,
            steps: (self.step - start).min(longest.into()) as u32,
            index,
            steps_before: (start - first_step) as u32,
            event_stride: self.network.event_stride(batch.all_events),
        };
        let windows: Vec<Window> = (first_step..self.step).step_by(longest as usize).zip(0..).map(window).collect();
        self.buffers.windows.write(&self.gpu, &windows);

        let mut work = self.gpu.work("network steps");
        work.encoder().clear_buffer(&self.buffers.listed, 0, None);
        work.encoder().clear_buffer(&self.buffers.steps, 0, None);
        work.encoder().clear_buffer(&self.buffers.events, 0, Some(size_of::<u32>() as u64));
        for row in 0..windows.len() {
            work.each_with_row(&self.update, self.neurons(), row);
            for (pass, threads) in self.synapse_passes.iter().filter(|_| self.constants.delivers != 0) {
                work.each_with_row(pass, *threads, row);
            }
        }
        let network = Arc::clone(&self.network);
        let most_events = self.reported_neurons(batch.all_events) * steps.div_ceil(self.shortest_interval) as usize;
        let reads = [
            Read::of::<Step>(&self.buffers.steps, steps.max(1) as usize),
            Read::of::<[u32; 2]>(&self.buffers.events, 1 + most_events),
        ];
        work.submit_and_read(reads, move |[tallies, words]| {
            let event = |&[done, element]: &[u32; 2]| Event { step: first_step + u64::from(done), element };
            let mut events: Vec<Event> = words.as_chunks().0[1..].iter().take(words[0] as usize).map(event).collect();
            events.sort_unstable();
            let tallies = bytemuck::cast_slice::<u32, Step>(&tallies).iter().zip(first_step + 1..=first_step + steps);
            let rows = tallies.map(|(tally, step)| network.row(step, tally.spikes as usize, tally.watched)).collect();
            Report {
                step: first_step + steps,
                time: network.seconds(first_step + steps),
                rows,
                events,
                ..Report::default()
            }
        })
    }

    fn apply(&mut self, edit: &Edit) {
        match edit {
            Edit::Params(params) => {
                let (constants, tuning) = self.network.tuned(params);
                self.constants = constants;
                self.gpu.write(&self.buffers.constants, &[constants]);
                self.gpu.write(&self.buffers.populations, &tuning.populations);
                if !constants.learns() {
                    self.gpu.write(&self.buffers.weights, &tuning.weights);
                }
            }
            Edit::Paint(_) => {}
            Edit::Action(action) => {
                self.gpu.write(&self.buffers.touch, &[Touch::new(action, self.network.step_seconds)]);
                self.for_each_neuron(&self.touch);
            }
        }
    }

    fn state(&mut self) -> Pending<State> {
        let (network, neurons, step) = (Arc::clone(&self.network), self.neurons(), self.step);
        let learning = if self.constants.learns() { network.wiring.words.len() } else { 0 };
        let reads = [
            Read::of::<Cell>(&self.buffers.cells, neurons),
            Read::of::<History>(&self.buffers.histories, neurons),
            Read::of::<i32>(&self.buffers.ring, self.constants.ring_depth() * neurons),
            Read::of::<i32>(&self.buffers.weights, learning.max(1)),
        ];
        self.gpu.work("network state").submit_and_read(reads, move |[cells, histories, ring, weights]| {
            use bytemuck::cast_slice;
            let weights = cast_slice(&weights[..learning]);
            network.pack(
                step,
                Arrays {
                    cells: cast_slice(&cells),
                    histories: cast_slice(&histories),
                    ring: cast_slice(&ring),
                    weights,
                },
            )
        })
    }

    fn frame(&mut self) -> Frame {
        self.for_each_neuron(&self.publish);
        self.network.frame(self.buffers.fields.clone().map(Values::Device))
    }

    fn largest_batch(&self, all_events: bool) -> u64 {
        let spikes_each = (EVENT_ROOM / self.reported_neurons(all_events)).max(1) as u64;
        (spikes_each * self.shortest_interval)
            .min(MOST_STEPS.min(MOST_WINDOWS * self.constants.window() as usize) as u64)
    }
}
