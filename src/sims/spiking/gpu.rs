//! The network on the GPU: two dispatches for each window of up to one delay.

use std::sync::Arc;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};

use super::neuron::{DELAY_STEPS, REFRACTORY_STEPS, seconds};
use super::setup::Network;
use super::state::{self, Cell, History};
use crate::gpu::Bind::{Read as Input, Uniform, Write as Output};
use crate::gpu::{Gpu, Kernel, Pending, Read, Table};
use crate::model::{Batch, Edit, Event, Frame, Params, Report, State, Stepper, Task, Values};

const MOST_WINDOWS: usize = 256;
const MOST_STEPS: usize = MOST_WINDOWS * DELAY_STEPS;
/// Room for events, unless the network needs more to report one spike of every neuron.
const EVENT_ROOM: usize = 1 << 19;
/// A neuron fires at most once in this many steps, which bounds the events of a batch.
const SHORTEST_INTERVAL: u64 = REFRACTORY_STEPS as u64 + 1;
/// A workgroup delivers one spike at a time. This gives about one each at ordinary rates.
const NEURONS_PER_DELIVERY_GROUP: usize = 16;
const MOST_DELIVERY_GROUPS: usize = 8192;

/// Up to one delay of steps.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
struct Window {
    /// The low word of the steps done before it.
    first_step: u32,
    /// The row of input that its first step reads.
    first_slot: u32,
    steps: u32,
    /// Its place in the batch.
    index: u32,
    event_stride: u32,
}

/// What a batch counts. It is cleared before each.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Tally {
    events: u32,
    window_spikes: [u32; MOST_WINDOWS],
    step_spikes: [u32; MOST_STEPS],
}

#[derive(Clone)]
pub struct DeviceWiring {
    starts: wgpu::Buffer,
    targets: wgpu::Buffer,
}

pub struct GpuNetwork {
    gpu: Gpu,
    network: Arc<Network>,
    step: u64,
    constants: wgpu::Buffer,
    windows: Table<Window>,
    cells: wgpu::Buffer,
    histories: wgpu::Buffer,
    input: wgpu::Buffer,
    tally: wgpu::Buffer,
    /// Pairs of (steps done within the batch, neuron).
    events: wgpu::Buffer,
    fields: [wgpu::Buffer; 3],
    update: Kernel,
    deliver: Kernel,
    publish: Kernel,
}

impl GpuNetwork {
    pub fn new(network: Arc<Network>, gpu: &Gpu, state: &State, params: &Params) -> Result<Self> {
        let DeviceWiring { starts, targets } = &network.device_wiring.get_or_upload(gpu, || {
            let wiring = &network.wiring;
            Ok(DeviceWiring {
                starts: gpu.upload("row starts", &wiring.starts)?,
                targets: gpu.upload("synapses", &wiring.targets)?,
            })
        })?;
        let neurons = network.neurons();
        let constants = gpu.upload("network constants", &[network.constants(params)])?;
        let windows = Table::new(gpu, "windows", &[Window::default(); MOST_WINDOWS])?;
        let cells = gpu.upload("cells", state::cells(state))?;
        let histories = gpu.upload("histories", state::histories(state))?;
        let input = gpu.upload("input", state::input(state))?;
        let spikes = gpu.zeroed::<u32>("spikes", neurons);
        let tally = gpu.zeroed::<Tally>("tally", 1);
        let events = gpu.zeroed::<[u32; 2]>("events", neurons.max(EVENT_ROOM));
        let fields = ["activity", "voltage", "rate"].map(|label| gpu.zeroed::<f32>(label, neurons));

        let pass = |path, binds: &[_]| gpu.kernel(path, &[&[Uniform(&constants), windows.bind()], binds].concat());
        let [activity, voltage, rate] = fields.each_ref().map(Output);
        let update = pass("spiking/update.wgsl", &[&cells, &histories, &input, &spikes, &tally, &events].map(Output))?;
        let deliver = pass(
            "spiking/deliver.wgsl",
            &[Input(starts), Input(targets), Input(&spikes), Output(&tally), Output(&input)],
        )?;
        let publish = pass("spiking/fields.wgsl", &[Input(&cells), Input(&histories), activity, voltage, rate])?;
        let (gpu, step) = (gpu.clone(), state.step);
        Ok(Self {
            gpu,
            network,
            step,
            constants,
            windows,
            cells,
            histories,
            input,
            tally,
            events,
            fields,
            update,
            deliver,
            publish,
        })
    }

    fn reported_neurons(&self, all_events: bool) -> usize {
        self.network.neurons().div_ceil(self.network.event_stride(all_events) as usize)
    }
}

impl Stepper for GpuNetwork {
    fn advance(&mut self, batch: &Batch, _: &Task) -> Pending<Report> {
        let (first_step, steps) = (self.step, batch.fixed_steps(self.step, seconds(1)));
        self.step += steps;
        let window = |(start, index): (u64, u32)| Window {
            first_step: start as u32,
            first_slot: (start % DELAY_STEPS as u64) as u32,
            steps: (self.step - start).min(DELAY_STEPS as u64) as u32,
            index,
            event_stride: self.network.event_stride(batch.all_events),
        };
        let windows: Vec<Window> = (first_step..self.step).step_by(DELAY_STEPS).zip(0..).map(window).collect();
        self.windows.write(&self.gpu, &windows);

        let neurons = self.network.neurons();
        let mut work = self.gpu.work("network steps");
        work.encoder().clear_buffer(&self.tally, 0, None);
        for row in 0..windows.len() {
            work.each_with_row(&self.update, neurons, row);
            work.groups_with_row(
                &self.deliver,
                neurons.div_ceil(NEURONS_PER_DELIVERY_GROUP).min(MOST_DELIVERY_GROUPS),
                row,
            );
        }

        let network = Arc::clone(&self.network);
        let most_events = self.reported_neurons(batch.all_events) * steps.div_ceil(SHORTEST_INTERVAL) as usize;
        let reads = [Read::of::<Tally>(&self.tally, 1), Read::of::<[u32; 2]>(&self.events, most_events)];
        work.submit_and_read(reads, move |[tally, events]| {
            let tally: &Tally = &bytemuck::cast_slice(&tally)[0];
            let counts = tally.step_spikes[..steps as usize].iter().zip(first_step + 1..);
            let event = |&[done, element]: &[u32; 2]| Event { step: first_step + u64::from(done), element };
            let mut events: Vec<Event> = events.as_chunks().0.iter().take(tally.events as usize).map(event).collect();
            events.sort_unstable();
            let rows = counts.map(|(&spikes, step)| network.row(step, spikes as usize)).collect();
            Report { step: first_step + steps, time: seconds(first_step + steps), rows, events, fault: None }
        })
    }

    fn apply(&mut self, edit: &Edit) {
        if let Edit::Params(params) = edit {
            self.gpu.write(&self.constants, &[self.network.constants(params)]);
        }
    }

    fn state(&mut self) -> Pending<State> {
        let (neurons, step) = (self.network.neurons(), self.step);
        let reads = [
            Read::of::<Cell>(&self.cells, neurons),
            Read::of::<History>(&self.histories, neurons),
            Read::of::<i32>(&self.input, DELAY_STEPS * neurons),
        ];
        self.gpu.work("network state").submit_and_read(reads, move |[cells, histories, input]| {
            state::pack(
                step,
                bytemuck::cast_slice(&cells),
                bytemuck::cast_slice(&histories),
                bytemuck::cast_slice(&input),
            )
        })
    }

    fn frame(&mut self) -> Frame {
        self.windows.write(&self.gpu, &[Window { first_step: self.step as u32, ..Window::default() }]);
        let mut work = self.gpu.work("network fields");
        work.each_with_row(&self.publish, self.network.neurons(), 0);
        work.submit();
        self.network.frame(self.fields.clone().map(Values::Device))
    }

    fn largest_batch(&self, all_events: bool) -> u64 {
        let spikes_each = (EVENT_ROOM / self.reported_neurons(all_events)).max(1);
        (spikes_each as u64 * SHORTEST_INTERVAL).min(MOST_STEPS as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::super::neuron::{Constants, FLOOR, JUMP, MILLIVOLT, RESET, STEPS_PER_SECOND, THRESHOLD};
    use super::super::state::{FLASH_STEPS, HASH_KEY};
    use super::*;
    use crate::gpu::testing::{assert_layout, constant};

    #[test]
    fn the_shaders_share_the_layouts_and_constants() {
        assert_layout!("spiking/pass.wgsl", Window { first_step, first_slot, steps, index, event_stride });
        assert_layout!("spiking/pass.wgsl", Tally { events, window_spikes, step_spikes });
        assert_layout!("spiking/pass.wgsl", Cell { potential, countdown, clamps });
        assert_layout!(
            "spiking/pass.wgsl",
            History { hash, interval_squares, intervals, last_spike, spikes, measured }
        );
        assert_layout!(
            "spiking/pass.wgsl",
            Constants { poisson, drive_key, poisson_length, decay, neurons, excitatory, inhibitory_jump, settle_steps }
        );
        for (file, name, value) in [
            ("spiking/pass.wgsl", "DELAY_STEPS", DELAY_STEPS as f64),
            ("spiking/pass.wgsl", "MILLIVOLT", MILLIVOLT.into()),
            ("spiking/pass.wgsl", "JUMP", JUMP.into()),
            ("spiking/update.wgsl", "THRESHOLD", THRESHOLD.into()),
            ("spiking/update.wgsl", "RESET", RESET.into()),
            ("spiking/update.wgsl", "FLOOR", FLOOR.into()),
            ("spiking/update.wgsl", "REFRACTORY_STEPS", REFRACTORY_STEPS.into()),
            ("spiking/update.wgsl", "HASH_KEY", HASH_KEY.into()),
            ("spiking/fields.wgsl", "FLASH_STEPS", FLASH_STEPS.into()),
            ("spiking/fields.wgsl", "STEPS_PER_SECOND", STEPS_PER_SECOND),
        ] {
            assert_eq!(constant(file, name), value, "{name}");
        }
    }
}
