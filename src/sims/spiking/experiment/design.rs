//! From an experiment's plan to the engine's design: neurons for ids, steps for seconds, and integers for strengths.

use std::ops::Range;

use anyhow::{Result, anyhow, bail, ensure};

use super::params::{CONTROL, Control, TRIALS};
use super::plan::{Action, ENTRY_KINDS, Entry, LISTS, MAX_RATE, Pick, Plan};
use super::selection::Selector;
use crate::model::{ExperimentEntry, Role, Scene, Task, format_number, format_size};
use crate::select::format_count;
use crate::sims::spiking::engine::experiment::{Design, Recording};
use crate::sims::spiking::engine::network::{Network, population_ranges};
use crate::sims::spiking::engine::neuron::MILLIVOLT;
use crate::sims::spiking::engine::protocol::{CURRENT, Operation, PROBABILITY_BITS, Protocol, RATE, Treatment};
use crate::sims::spiking::engine::time_step::{is_between_steps, whole_steps};
use crate::sims::spiking::layout::entry_error;

const MAX_RECORDED_NEURONS: usize = 1000;
/// The currents of all stimuli together may move the potential that a neuron tends to by this many mV. With a
/// population's own current, that keeps the distance to any potential within a word.
const MAX_CURRENT_MV: f64 = 300.0;
const CERTAIN: u32 = 1 << PROBABILITY_BITS;

/// An experiment that is ready to run, and what the user is told of it.
#[derive(Default)]
pub struct Designed {
    pub design: Design,
    pub entries: Vec<ExperimentEntry>,
    /// What is done to each neuron. Empty if the plan is.
    pub roles: Vec<Role>,
    pub warnings: Vec<String>,
}

/// Turns the entries of a plan into treatments.
struct Designer<'a> {
    network: &'a Network,
    treatments: Vec<Treatment>,
    recordings: Vec<Recording>,
    /// The warnings about the entry in hand.
    warnings: Vec<&'static str>,
}

impl Designer<'_> {
    /// The steps that are done at this time.
    fn steps(&mut self, seconds: f64) -> u32 {
        const ROUNDED: &str = "a time was rounded to the step of 0.1 ms";
        if is_between_steps(1e3 * seconds) && !self.warnings.contains(&ROUNDED) {
            self.warnings.push(ROUNDED);
        }
        whole_steps(1e3 * seconds)
    }

    /// The numbers of the steps that end at these times, in rising order.
    fn spike_steps(&mut self, times: &[f64]) -> Result<Vec<u32>> {
        let mut ends: Vec<u32> = times.iter().map(|&time| self.steps(time)).collect();
        if ends.contains(&0) {
            self.warnings.push("the spike at time 0 comes at the end of the first step, at 0.1 ms");
        }
        ends.iter_mut().for_each(|end| *end = (*end).max(1));
        ends.sort_unstable();
        if let Some([end, _]) = ends.array_windows().find(|[first, second]| first == second) {
            bail!("two of its times fall in the step that ends at {} s", self.network.seconds((*end).into()));
        }
        Ok(ends.into_iter().map(|end| end - 1).collect())
    }

    /// A current differs from one population to the next in the engine's units, so each gets a treatment of its own.
    fn add_current(&mut self, neurons: &[u32], steps: Range<u32>, current: f64) -> Result<()> {
        for (info, range) in self.network.populations.iter().zip(population_ranges(&self.network.populations)) {
            let neurons: Vec<u32> =
                neurons.iter().copied().filter(|&neuron| range.contains(&(neuron as usize))).collect();
            if neurons.is_empty() {
                continue;
            }
            let units = info
                .current_units
                .ok_or_else(|| anyhow!("a current has no effect on {:?}, which fires at random", info.name))?;
            let limit = MAX_CURRENT_MV * MILLIVOLT / units;
            ensure!(
                current.abs() <= limit,
                "current is {current}, but must be within {} of zero",
                format_number(limit)
            );
            let operation = Operation::Current((current * units).round() as i32);
            self.treatments.push(Treatment { neurons, steps: steps.clone(), operation });
        }
        Ok(())
    }

    /// A recorded neuron is stepped and read throughout. Its series leaves out what lies outside `steps`.
    fn add_recordings(&mut self, neurons: &[u32], steps: Range<u32>) -> Result<()> {
        let span = u64::from(steps.start)..if steps.end == u32::MAX { u64::MAX } else { u64::from(steps.end) + 1 };
        for (info, range) in self.network.populations.iter().zip(population_ranges(&self.network.populations)) {
            let has_none =
                info.current_units.is_none() && neurons.iter().any(|&neuron| range.contains(&(neuron as usize)));
            ensure!(!has_none, "{:?} fires at random, so it has no potential to record", info.name);
        }
        for &neuron in neurons {
            if let Some(known) = self.recordings.iter_mut().find(|recording| recording.neuron == neuron) {
                known.spans.push(span.clone());
                continue;
            }
            ensure!(
                self.recordings.len() < MAX_RECORDED_NEURONS,
                "it takes the recorded neurons past the limit of {MAX_RECORDED_NEURONS}; spikes.csv has every neuron's spikes"
            );
            self.recordings.push(Recording { neuron, spans: vec![span.clone()] });
            let operation = Operation::Record(self.recordings.len() as u32);
            self.treatments.push(Treatment { neurons: vec![neuron], steps: 0..u32::MAX, operation });
        }
        Ok(())
    }

    fn add(&mut self, entry: &Entry, neurons: &[u32]) -> Result<()> {
        let steps = self.steps(entry.start)..entry.stop.map_or(u32::MAX, |stop| self.steps(stop));
        ensure!(!steps.is_empty(), "start and stop lie within one step of 0.1 ms");
        let operation = match &entry.action {
            Action::Rate(rate) => Operation::Rate((rate / MAX_RATE * f64::from(CERTAIN)).round() as u32),
            Action::Times(times) => Operation::Times(self.spike_steps(times)?),
            Action::Silence => Operation::Silence,
            Action::Current(current) => return self.add_current(neurons, steps, *current),
            Action::Record => return self.add_recordings(neurons, steps),
        };
        self.treatments.push(Treatment { neurons: neurons.to_vec(), steps, operation });
        Ok(())
    }
}

/// Fails where stimuli that overlap add up to more than one may be.
fn check_sums(protocol: &Protocol, network: &Network) -> Result<()> {
    for neuron in protocol.one_neuron_of_each_list() {
        let id = network.id(neuron);
        ensure!(
            protocol.peak_sum(neuron, RATE) <= CERTAIN.into(),
            "the rates of the stimuli of neuron {id} add up to over {MAX_RATE} Hz"
        );
        ensure!(
            protocol.peak_sum(neuron, CURRENT) as f64 <= (MAX_CURRENT_MV * MILLIVOLT).ceil(),
            "the currents of the stimuli of neuron {id} add up to more than the engine can hold; lower them"
        );
    }
    Ok(())
}

/// The protocol of the control, if the scene has one.
fn control(scene: &Scene, neurons: usize, treatments: &[Treatment]) -> Option<Protocol> {
    let control = scene.params.get(CONTROL);
    let is_left_out = |treatment: &Treatment| match treatment.operation {
        Operation::Record(_) => false,
        Operation::Silence => control == Control::Unsilenced,
        Operation::Rate(_) | Operation::Times(_) | Operation::Current(_) => control == Control::Unstimulated,
    };
    let kept: Vec<Treatment> = treatments.iter().filter(|treatment| !is_left_out(treatment)).cloned().collect();
    (control != Control::None).then(|| Protocol::new(neurons, &kept))
}

/// An entry in words, such as `Stimulate ASHL at 150 Hz from 0.1 s`.
fn describe(entry: &Entry, neurons: &[u32], network: &Network) -> String {
    let count = format_count(neurons.len() as u64);
    let subject = match (&entry.name, &entry.pick, neurons) {
        (Some(name), ..) | (_, Pick::Population(name, None), _) => format!("{name} ({count})"),
        (.., &[neuron]) => network.name_or_id(neuron as usize),
        _ => format!("{count} neurons"),
    };
    let mut text = match &entry.action {
        Action::Rate(rate) => format!("Stimulate {subject} at {} Hz", format_number(*rate)),
        Action::Times(times) => format!("Fire {subject} at {}", format_size(times.len() as u64, "times")),
        Action::Current(current) => format!("Give {subject} a current of {}", format_number(*current)),
        Action::Silence => format!("Silence {subject}"),
        Action::Record => format!("Record {subject}"),
    };
    if entry.start > 0.0 {
        text += &format!(" from {} s", entry.start);
    }
    if let Some(stop) = entry.stop {
        text += &format!(" until {stop} s");
    }
    text
}

/// Whether an entry's start, or any of its spikes, comes after the scene's end, as when its times are in ms.
fn comes_too_late(entry: &Entry, scene: &Scene) -> bool {
    let Some(end) = scene.end.time else { return false };
    match &entry.action {
        Action::Times(times) => times.iter().any(|time| *time > end),
        _ => entry.start > 0.0 && entry.start >= end,
    }
}

impl Designed {
    /// `automatic_eta` is what `eta` stands for while it is `auto`.
    pub fn new(plan: &Plan, network: &Network, scene: &Scene, automatic_eta: f64, task: &Task) -> Result<Self> {
        let selector = Selector::new(network);
        let mut designer = Designer { network, treatments: Vec::new(), recordings: Vec::new(), warnings: Vec::new() };
        let mut designed = Self::default();
        for ((entries, list), kind) in plan.0.iter().zip(LISTS).zip(ENTRY_KINDS) {
            for (index, entry) in entries.iter().enumerate() {
                let in_entry = |error| entry_error(scene, kind, index + 1, error);
                let neurons = selector.neurons(&entry.pick, task).map_err(in_entry)?;
                designer.add(entry, &neurons).map_err(in_entry)?;
                if comes_too_late(entry, scene) {
                    designer.warnings.push("some of it comes after the run's end; its times are in seconds");
                }

                let warnings = designer.warnings.drain(..).map(|warning| format!("{kind} {}: {warning}", index + 1));
                designed.warnings.extend(warnings);
                designed.entries.push(ExperimentEntry { list, index, text: describe(entry, &neurons, network) });
                designed.note_roles(&entry.action, &neurons, network.neurons());
            }
        }

        let protocol = Protocol::new(network.neurons(), &designer.treatments);
        check_sums(&protocol, network).map_err(|error| anyhow!("{}: {error}", scene.name))?;
        let control = control(scene, network.neurons(), &designer.treatments);
        if !designed.entries.is_empty() && control.as_ref().is_some_and(|control| control.words() == protocol.words()) {
            let control = scene.params.get(CONTROL);
            designed.warnings.push(format!("the experiment is {control} already, so its control is the same"));
        }

        let repeats = scene.params.get(TRIALS) - 1;
        designed.design = Design { protocol, control, repeats, recordings: designer.recordings, automatic_eta };
        Ok(designed)
    }

    fn note_roles(&mut self, action: &Action, neurons: &[u32], neuron_count: usize) {
        self.roles.resize(neuron_count, Role::default());
        for &neuron in neurons {
            let role = &mut self.roles[neuron as usize];
            match action {
                Action::Silence => role.is_silenced = true,
                Action::Record => role.is_recorded = true,
                Action::Rate(_) | Action::Times(_) | Action::Current(_) => role.is_stimulated = true,
            }
        }
    }
}
