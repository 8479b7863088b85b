//! A network, what is done to it, and the trials in which that is repeated.
//!
//! The trials share the wiring and differ in their seeds. They are stepped side by side, so a run's time is that of
//! every trial. A control adds as many again, with the same seeds and another protocol.
//!
//! A run's state has the arrays of a `NetworkState` for its first trial. Each later trial adds how its arrays differ
//! from those at the first trial's start.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result};
use bytemuck::Pod;

use super::constants::{Coefficients, Constants};
use super::network::Network;
use super::neuron::Neuron;
use super::protocol::Protocol;
use super::random_stream::Stream;
use super::spike_stats::SpikeStats;
use super::state::{NEURONS_ARRAY, SPIKE_STATS_ARRAY};
use super::word_changes::{changes, with_changes};
use crate::model::{Fingerprint, Params, State, Value};
use crate::numerics::random::threefry;
use crate::sims::spiking::params::ETA;

/// About this many neurons, evenly spaced by index, appear in the raster, unless most are silent.
const RASTER_NEURONS: usize = 100;
/// The names of a later trial's arrays start with this.
const LATER_TRIAL_PREFIX: &str = "trial ";

/// A neuron whose potential is a series.
pub struct Recording {
    pub neuron: u32,
    /// The series has a value after each of these numbers of steps, and is NaN otherwise.
    pub spans: Vec<Range<u64>>,
}

/// What an experiment adds to a network. The default is one trial in which nothing is done.
#[derive(Default)]
pub struct Design {
    pub protocol: Protocol,
    /// The protocol of the control, if there is one.
    pub control: Option<Protocol>,
    /// The trials after the first, without the control's.
    pub repeats: usize,
    pub recordings: Vec<Recording>,
    /// What `eta` stands for while it is `auto`.
    pub automatic_eta: f64,
}

pub struct Experiment {
    pub network: Arc<Network>,
    pub design: Design,
    /// The first trial's state at its start, if there are later trials.
    baseline: State,
}

/// What one step adds to the series.
#[derive(Clone, Copy)]
pub struct StepRecord<'a> {
    /// The spikes of all trials but the control's.
    pub spikes: u32,
    /// The first trial's: the watched neuron's, and then one for each [`Recording`].
    pub potentials: &'a [i32],
}

fn array_name(trial: usize, name: &str) -> String {
    format!("{LATER_TRIAL_PREFIX}{trial}/{name}")
}

pub fn is_array_of_later_trial(name: &str) -> bool {
    name.starts_with(LATER_TRIAL_PREFIX)
}

impl Experiment {
    pub fn new(network: Arc<Network>, design: Design) -> Self {
        let has_later_trials = design.repeats > 0 || design.control.is_some();
        let baseline = if has_later_trials { network.initial_trial(network.seed) } else { State::default() };
        Self { network, design, baseline }
    }

    /// The indices of the trials that are not the control's.
    pub fn trials(&self) -> Range<usize> {
        0..1 + self.design.repeats
    }

    /// The indices of the control's trials. There are none if it has no control.
    pub fn control_trials(&self) -> Range<usize> {
        let count = self.trials().end;
        count..if self.design.control.is_some() { 2 * count } else { count }
    }

    pub fn all_trials(&self) -> Range<usize> {
        0..self.control_trials().end
    }

    pub fn protocol(&self, trial: usize) -> &Protocol {
        self.design.control.as_ref().filter(|_| trial >= self.trials().end).unwrap_or(&self.design.protocol)
    }

    /// The first trial has the scene's own seed, so that adding trials leaves it as it was.
    fn seed(&self, trial: usize) -> u32 {
        match trial % self.trials().end {
            0 => self.network.seed,
            repeat => threefry(Stream::Trials.key(self.network.seed), [repeat as u32, 0])[0],
        }
    }

    /// The first trial's constants, and every trial's coefficients, at these values of the live parameters.
    pub fn constants_and_coefficients(&self, params: &Params) -> (Constants, Coefficients) {
        let mut params = params.clone();
        if params.value(&ETA.spec) == Value::Auto {
            params.replace(ETA.key(), Value::Real(self.design.automatic_eta));
        }
        let (constants, coefficients) = self.network.constants_and_coefficients(&params);
        (Constants { recorded_potentials: 1 + self.design.recordings.len() as u32, ..constants }, coefficients)
    }

    /// A function from a synapse's index to its weight in the first trial of `state`, in the model's own unit.
    pub fn weight_fn<'a>(&'a self, state: &'a State, params: &Params) -> impl Fn(usize) -> f64 + use<'a> {
        self.network.weight_fn(state, self.constants_and_coefficients(params).1)
    }

    /// The constants of any trial, given those of the `first`.
    pub fn trial_constants(&self, first: Constants, trial: usize) -> Constants {
        Constants {
            drive_key: Stream::Drive.key(self.seed(trial)),
            stimulus_key: Stream::Stimuli.key(self.seed(trial)),
            trial: trial as u32,
            is_control: self.control_trials().contains(&trial).into(),
            has_protocol: (!self.protocol(trial).words().is_empty()).into(),
            ..first
        }
    }

    /// Cuts these steps into windows, none of which spans the start or the stop of a treatment.
    pub fn windows(&self, steps: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        let boundaries = self.design.protocol.boundaries();
        let window_steps = u64::from(self.network.base_constants.window_steps());
        let window_from = move |start: u64| {
            let boundary = boundaries.get(boundaries.partition_point(|&step| u64::from(step) <= start));
            let end = (start + window_steps).min(steps.end).min(boundary.map_or(u64::MAX, |&step| step.into()));
            (start < end).then_some(start..end)
        };
        std::iter::successors(window_from(steps.start), move |window| window_from(window.end))
    }

    pub fn has_protocol(&self) -> bool {
        !self.design.protocol.words().is_empty()
    }

    /// Whether this is one trial in which nothing is done.
    pub fn is_plain(&self) -> bool {
        !self.has_protocol() && self.all_trials().len() == 1
    }

    /// Whether only what is stimulated makes the network fire, so that most of its neurons are silent.
    pub fn is_quiet(&self, coefficients: &Coefficients) -> bool {
        self.has_protocol() && self.network.starts_at_rest(coefficients)
    }

    /// The spikes of neurons whose index is a multiple of this are reported as events.
    pub fn event_stride(&self, all_events: bool, coefficients: &Coefficients) -> u32 {
        if all_events || self.is_quiet(coefficients) {
            1
        } else {
            self.network.neurons().div_ceil(RASTER_NEURONS) as u32
        }
    }

    /// The trials whose spikes are reported as events.
    pub fn reported_trials(&self, all_events: bool) -> Range<usize> {
        if all_events { self.trials() } else { 0..1 }
    }

    /// The time, the mean rate and the potentials, for the step that ended at `step`.
    pub fn series_row(&self, step: u64, record: StepRecord) -> Vec<f64> {
        let network = &self.network;
        let rate = f64::from(record.spikes) / network.seconds((network.neurons() * self.trials().len()) as u64);
        let voltage = |potential: i32| f64::from(potential as f32 * network.field_scales.potential_scale);
        let recorded = self.design.recordings.iter().zip(&record.potentials[1..]).map(|(recording, &potential)| {
            if recording.spans.iter().any(|span| span.contains(&step)) { voltage(potential) } else { f64::NAN }
        });
        [network.seconds(step), rate, voltage(record.potentials[0])].into_iter().chain(recorded).collect()
    }

    /// The hash of the wiring's table, and that of the protocol if there is one.
    pub fn fingerprints(&self) -> Vec<Fingerprint> {
        let mut fingerprints = vec![self.network.fingerprint()];
        if self.has_protocol() {
            fingerprints.push(Fingerprint {
                array_name: "protocol",
                hash: xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(self.design.protocol.words())),
                mismatch_message: "the neurons that it stimulates, silences or records have changed since it was saved",
            });
        }
        fingerprints
    }

    /// What the state of one trial, which has only the arrays of a `NetworkState`, adds to the run's.
    pub fn pack_trial(&self, trial: usize, mut state: State) -> State {
        if trial > 0 {
            let as_changes = |(name, words): (&String, &Vec<u32>)| {
                (array_name(trial, name), changes(&self.baseline.arrays[name], words))
            };
            state.arrays = state.arrays.iter().map(as_changes).collect();
        }
        state
    }

    /// The run's state after `step` steps, from what [`Self::pack_trial`] gave for every trial.
    pub fn join_trials(&self, step: u64, packed: impl IntoIterator<Item = State>) -> State {
        let mut state = State::new(step, self.network.seconds(step));
        state.arrays.extend(packed.into_iter().flat_map(|trial| trial.arrays));
        self.fingerprints().into_iter().fold(state, |state, fingerprint| fingerprint.add_to(state))
    }

    pub fn initial_state(&self) -> State {
        let packed = |trial| self.pack_trial(trial, self.network.initial_trial(self.seed(trial)));
        self.join_trials(0, self.all_trials().map(packed))
    }

    fn later_array(&self, state: &State, trial: usize, name: &str) -> Option<Vec<u32>> {
        with_changes(&self.baseline.arrays[name], state.arrays.get(&array_name(trial, name))?)
    }

    /// A state that `NetworkState::of` reads as this trial's. It fails only for a damaged checkpoint.
    pub fn unpack_trial<'a>(&self, state: &'a State, trial: usize) -> Result<Cow<'a, State>> {
        if trial == 0 {
            return Ok(Cow::Borrowed(state));
        }
        let mut unpacked = State::new(state.step, state.time);
        for name in self.baseline.arrays.keys() {
            let words = self.later_array(state, trial, name).context("it lacks a trial, or has a damaged one")?;
            unpacked.arrays.insert(name.clone(), words);
        }
        Ok(Cow::Owned(unpacked))
    }

    /// One array of one trial of a state that has been checked.
    fn array<'a, T: Pod>(&self, state: &'a State, trial: usize, name: &str) -> Cow<'a, [T]> {
        if trial == 0 {
            return state.array(name).into();
        }
        bytemuck::cast_vec::<_, T>(self.later_array(state, trial, name).expect("the state has been checked")).into()
    }

    pub fn neurons<'a>(&self, state: &'a State, trial: usize) -> Cow<'a, [Neuron]> {
        self.array(state, trial, NEURONS_ARRAY)
    }

    pub fn spike_stats<'a>(&self, state: &'a State, trial: usize) -> Cow<'a, [SpikeStats]> {
        self.array(state, trial, SPIKE_STATS_ARRAY)
    }
}
