//! The spikes of a batch on their way from the GPU to the host.
//!
//! The list has room for the most spikes that the refractory periods allow, so none is dropped. Where that is far more
//! than will occur, as in many trials of a quiet network, the host reads the count first and then only so many.

use std::sync::{Arc, Mutex};

use anyhow::Result;

use crate::gpu::{Gpu, Read, Work};
use crate::model::Event;
use crate::sims::spiking::engine::constants::Coefficients;
use crate::sims::spiking::engine::experiment::Experiment;

/// The lower bits of an entry's first word, which hold the steps done within the batch. The rest hold the trial.
pub const EVENT_STEP_BITS: u32 = 16;
/// A list of at most this many events is read whole, together with its count.
const MAX_EVENTS_READ_AT_ONCE: usize = 1 << 19;
/// An experiment's list has room for this many spikes of each neuron in each trial, if that is within the next limit.
const SPIKES_PER_NEURON: usize = 8;
/// With its count, this fills the smallest binding that an adapter may have.
const MAX_ROOMY_CAPACITY: usize = (1 << 24) - 1;
/// The raster of a quiet network shows all its spikes, up to this many in a batch.
const MAX_RASTER_EVENTS: usize = 1 << 15;

/// The count of events and a word of padding, or else one event.
type Entry = [u32; 2];

/// The least number of events that a list must hold: a spike of every neuron in every trial, and of those forced.
fn min_capacity(experiment: &Experiment) -> usize {
    experiment.trials().len() * (experiment.network.neurons() + experiment.design.protocol.forced_neurons)
}

pub fn min_bytes(experiment: &Experiment) -> usize {
    (1 + min_capacity(experiment)) * size_of::<Entry>()
}

pub struct EventList {
    /// The count, and then the events in any order.
    pub buffer: wgpu::Buffer,
    capacity: usize,
    /// Buffers that keep a batch's list until its count is known, while later batches fill [`Self::buffer`].
    spare_copies: Arc<Mutex<Vec<wgpu::Buffer>>>,
}

/// Which spikes a batch reports.
#[derive(Clone, Copy)]
pub struct Reporting {
    /// The spikes of neurons whose index is a multiple of this are reported.
    pub stride: u32,
    /// The spikes of this many of the first trials are reported.
    pub trials: usize,
    /// Whether the events are only a sample, which may be cut short.
    is_capped: bool,
}

impl Reporting {
    pub fn new(experiment: &Experiment, all_events: bool, coefficients: &Coefficients) -> Self {
        Self {
            stride: experiment.event_stride(all_events, coefficients),
            trials: experiment.reported_trials(all_events).len(),
            is_capped: !all_events && experiment.has_protocol(),
        }
    }

    /// The most events of a batch of so many steps.
    pub fn max_events(self, experiment: &Experiment, steps: u64) -> usize {
        let network = &experiment.network;
        let neurons = network.neurons().div_ceil(self.stride as usize);
        let unforced = neurons * steps.div_ceil(network.min_spike_interval) as usize;
        let events = self.trials * (unforced + experiment.design.protocol.forced_neurons * steps as usize);
        if self.is_capped { events.min(MAX_RASTER_EVENTS) } else { events }
    }
}

/// The events among `entries`, of a batch that began at `first_step`.
pub fn sorted_events(entries: &[u32], first_step: u64) -> Vec<Event> {
    let event = |&[step_and_trial, element]: &Entry| Event {
        step: first_step + u64::from(step_and_trial % (1 << EVENT_STEP_BITS)),
        trial: step_and_trial >> EVENT_STEP_BITS,
        element,
    };
    let (entries, _) = entries.as_chunks();
    let count = entries[0][0] as usize;
    let mut events: Vec<Event> = entries[1..].iter().take(count).map(event).collect();
    events.sort_unstable();
    events
}

impl EventList {
    pub fn new(gpu: &Gpu, experiment: &Experiment) -> Self {
        let min_capacity = min_capacity(experiment);
        let roomy = if experiment.is_plain() { 0 } else { (SPIKES_PER_NEURON * min_capacity).min(MAX_ROOMY_CAPACITY) };
        let capacity = MAX_EVENTS_READ_AT_ONCE.max(min_capacity).max(roomy);
        Self { buffer: gpu.zeroed::<Entry>("events", 1 + capacity), capacity, spare_copies: Arc::default() }
    }

    /// The most steps, up to `limit`, whose events are sure to fit.
    pub fn max_steps(&self, experiment: &Experiment, reporting: Reporting, limit: u64) -> u64 {
        let fits = |steps: &u64| reporting.max_events(experiment, *steps) <= self.capacity;
        (1..=limit).rev().find(fits).expect("the list has room for one step")
    }

    /// The part of the list that is read with the batch: its count, and `max_events` events.
    pub fn read(&self, max_events: usize) -> Read<'_> {
        Read::of::<Entry>(&self.buffer, 1 + max_events)
    }

    /// Records a copy of the list at the end of `work`, if it may have too many events to be read at once.
    pub fn copy_if_long(
        &self,
        gpu: &Gpu,
        work: &mut Work,
        experiment: &Experiment,
        max_events: usize,
    ) -> Option<ListCopy> {
        if max_events <= MAX_EVENTS_READ_AT_ONCE || experiment.is_plain() {
            return None;
        }
        let spare = self.spare_copies.lock().ok().and_then(|mut spare| spare.pop());
        let buffer = spare.unwrap_or_else(|| gpu.zeroed::<Entry>("copy of the events", 1 + self.capacity));
        let bytes = (1 + max_events) * size_of::<Entry>();
        work.encoder().copy_buffer_to_buffer(&self.buffer, 0, &buffer, 0, bytes as u64);
        Some(ListCopy { gpu: gpu.clone(), buffer, spare_copies: Arc::clone(&self.spare_copies) })
    }
}

/// One batch's list, which stays on the device until its count is known.
pub struct ListCopy {
    gpu: Gpu,
    buffer: wgpu::Buffer,
    spare_copies: Arc<Mutex<Vec<wgpu::Buffer>>>,
}

impl ListCopy {
    /// Reads the `count` events of a batch that began at `first_step`.
    pub async fn read(self, count: u32, first_step: u64) -> Result<Vec<Event>> {
        let reads = [Read::of::<Entry>(&self.buffer, 1 + count as usize)];
        let events = self.gpu.work("events").submit_and_read(reads, move |[words]| sorted_events(&words, first_step));
        let events = events.wait_async().await?;
        if let Ok(mut spare) = self.spare_copies.lock() {
            spare.push(self.buffer);
        }
        Ok(events)
    }
}
