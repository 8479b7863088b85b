//! The buffers of a run on the GPU: those that its trials share, and each trial's own.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};

use crate::gpu::{Gpu, Table};
use crate::sims::spiking::engine::brush::Brush;
use crate::sims::spiking::engine::constants::{Coefficients, Constants};
use crate::sims::spiking::engine::experiment::Experiment;
use crate::sims::spiking::engine::state::NetworkState;

/// A batch has at most this many windows, and one more for each start or stop of a treatment.
pub const MAX_BATCH_WINDOWS: usize = 512;
pub const MAX_BATCH_STEPS: usize = 4096;

/// The steps between two deliveries of spikes.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Window {
    /// The low word of the steps done before the window.
    pub first_step: u32,
    /// The slot of the ring buffer that the window's first step reads.
    pub first_slot: u32,
    pub steps: u32,
    /// The windows of the batch before this one.
    pub index: u32,
    /// The steps of the batch before this window.
    pub steps_before: u32,
    /// The spikes of neurons whose index is a multiple of this are reported as events.
    pub event_stride: u32,
    /// The spikes of this many of the first trials are reported as events.
    pub reported_trials: u32,
    /// Events beyond this many are dropped. Only a sample for the raster can have so many.
    pub event_capacity: u32,
}

pub struct SharedBuffers {
    pub windows: Table<Window>,
    pub populations: wgpu::Buffer,
    /// The weight for each code.
    pub weights: wgpu::Buffer,
    pub rules: wgpu::Buffer,
    /// The experiment's protocol, and the control's.
    pub protocols: [wgpu::Buffer; 2],
    /// For each step of a batch, its spikes and then the potentials that it records.
    pub step_records: wgpu::Buffer,
    pub brush: wgpu::Buffer,
    pub fields: [wgpu::Buffer; 3],
}

impl SharedBuffers {
    pub fn upload(
        gpu: &Gpu,
        experiment: &Experiment,
        constants: Constants,
        coefficients: &Coefficients,
    ) -> Result<Self> {
        let max_windows = (MAX_BATCH_WINDOWS + experiment.design.protocol.boundaries().len()).min(MAX_BATCH_STEPS);
        let control_words = experiment.design.control.as_ref().map_or(&[][..], |control| control.words());
        Ok(Self {
            windows: Table::new(gpu, "windows", &vec![Window::default(); max_windows])?,
            populations: gpu.upload("populations", &coefficients.populations)?,
            weights: gpu.upload("weights", &coefficients.weights)?,
            rules: gpu.upload("rules", &coefficients.rules)?,
            protocols: [
                gpu.upload("protocol", experiment.design.protocol.words())?,
                gpu.upload("control", control_words)?,
            ],
            step_records: gpu.zeroed::<i32>("steps", MAX_BATCH_STEPS * record_words(&constants)),
            brush: gpu.zeroed::<Brush>("brush", 1),
            fields: ["activity", "voltage", "rate"].map(|label| gpu.zeroed::<f32>(label, constants.neurons as usize)),
        })
    }

    /// Follows a change of the live parameters.
    pub fn write_coefficients(&self, gpu: &Gpu, coefficients: &Coefficients) {
        gpu.write(&self.populations, &coefficients.populations);
        gpu.write(&self.weights, &coefficients.weights);
        gpu.write(&self.rules, &coefficients.rules);
    }
}

/// The words of each step in [`SharedBuffers::step_records`].
pub fn record_words(constants: &Constants) -> usize {
    1 + constants.recorded_potentials as usize
}

pub struct TrialBuffers {
    pub constants: wgpu::Buffer,
    pub neurons: wgpu::Buffer,
    pub spike_stats: wgpu::Buffer,
    pub ring: wgpu::Buffer,
    pub plastic_weights: wgpu::Buffer,
    pub terminals: wgpu::Buffer,
    /// How many neurons fired in each of [`MAX_BATCH_STEPS`] windows, and then those of the latest with their masks.
    pub fired: wgpu::Buffer,
}

/// A buffer that holds `values`. Zeros are not sent, and most of a quiet trial's arrays start as those.
fn upload_unless_zero<T: Pod>(gpu: &Gpu, label: &str, values: &[T]) -> Result<wgpu::Buffer> {
    let words: &[u32] = bytemuck::cast_slice(values);
    let is_zero = words.chunks(1024).all(|chunk| chunk.iter().fold(0, |any, word| any | word) == 0);
    if is_zero { Ok(gpu.zeroed::<T>(label, values.len())) } else { gpu.upload(label, values) }
}

impl TrialBuffers {
    pub fn upload(gpu: &Gpu, constants: Constants, arrays: NetworkState) -> Result<Self> {
        Ok(Self {
            constants: gpu.upload("network constants", &[constants])?,
            neurons: gpu.upload("cells", arrays.neurons)?,
            spike_stats: upload_unless_zero(gpu, "histories", arrays.spike_stats)?,
            ring: upload_unless_zero(gpu, "ring", &arrays.ring)?,
            plastic_weights: gpu.upload("plastic weights", arrays.plastic_weights)?,
            terminals: gpu.upload("terminals", arrays.terminals.unwrap_or_default())?,
            fired: gpu.zeroed::<u32>("fired", MAX_BATCH_STEPS + 2 * arrays.neurons.len()),
        })
    }
}
