//! A wired network: everything that no step changes, shared by the steppers of all backends.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use glam::Vec3;

use super::constants::{Coefficients, Constants};
use super::device_wiring::DeviceWiring;
use super::drawn_links::{FLOATS_PER_LINK, sample_links};
use super::network_spec::{CoefficientsFn, InitialNeuronsFn, NetworkSpec, NeuronLabels, PopulationInfo};
use super::neuron::{Neuron, POISSON_SOURCE};
use super::plasticity::{Incoming, Rule, Terminal};
use super::random_stream::Stream;
use super::spike_stats::{FieldScales, SpikeStats};
use super::state::NetworkState;
use super::wiring::Wiring;
use crate::gpu::{DeviceCache, Gpu};
use crate::model::shared_params::AS_STORED;
use crate::model::{Fingerprint, Frame, Object, Params, PointMaterial, Scene, State, Value, Values, usage};
use crate::sims::spiking::params::{SETTLE, SYNAPSES, WATCH};

/// How long a spike's flash takes to fade, in seconds of watching.
const FLASH_SECONDS: f64 = 0.25;
/// A flash is shorter where more than this fraction of the neurons would be lit at once.
const MAX_LIT_FRACTION: f64 = 0.035;
/// A neuron's drawn radius, times the square root of the number of neurons.
const DRAWN_SIZE: f32 = 0.7;
const MAX_DRAWN_RADIUS: f32 = 0.016;

pub struct Network {
    pub wiring: Wiring,
    /// Present in a network with STDP.
    pub incoming: Option<Incoming>,
    pub populations: Vec<PopulationInfo>,
    pub labels: Option<NeuronLabels>,
    /// The constants, with placeholders for those that the live parameters set.
    pub base_constants: Constants,
    pub seed: u32,
    pub step_seconds: f64,
    pub should_sustain_itself: bool,
    /// No neuron fires twice within fewer steps.
    pub min_spike_interval: u64,
    /// In Hz.
    pub typical_rate: f64,
    pub field_scales: FieldScales,
    /// The names of the populations as they are shown.
    pub population_names: Vec<String>,
    /// Each neuron's index into `population_names`.
    pub population_field: Arc<Vec<f32>>,
    /// Whether `watch` is an index even where there are ids, as in a scene of format 1.
    pub watches_by_index: bool,
    /// Four floats for each neuron.
    positions: Arc<Vec<f32>>,
    drawn_links: Arc<Vec<f32>>,
    coefficients: CoefficientsFn,
    initial_neurons: InitialNeuronsFn,
    /// The state that each population's first neuron starts in.
    first_neurons: Vec<Neuron>,
    on_device: DeviceCache<Arc<DeviceNetwork>>,
}

/// The buffers that no step changes. They are uploaded once, for all GPU steppers of a network.
pub struct DeviceNetwork {
    pub wiring: DeviceWiring,
    pub positions: wgpu::Buffer,
    pub field_scales: wgpu::Buffer,
}

fn base_constants(spec: &NetworkSpec, rules: &[Rule], seed: u32) -> Constants {
    let packing = spec.wiring.packing;
    Constants {
        drive_key: Stream::Drive.key(seed),
        stimulus_key: Stream::Stimuli.key(seed),
        neurons: spec.wiring.neurons() as u32,
        ring_slots: packing.max_delay,
        channels: 1 + u32::from(spec.has_two_currents),
        min_delay: packing.min_delay,
        target_bits: packing.target_bits,
        delay_bits: packing.delay_bits,
        has_individual_weights: (!spec.wiring.individual_weights.is_empty()).into(),
        settle_steps: 0,
        watched_neuron: 0,
        delivers_spikes: 1,
        rules: rules.len() as u32,
        terminals: rules.last().map_or(0, |rule| rule.terminals()[1].end as u32),
        trial: 0,
        is_control: 0,
        recorded_potentials: 1,
        has_protocol: 0,
    }
}

fn field_scales(spec: &NetworkSpec, scene: &Scene) -> FieldScales {
    let flash_seconds = (FLASH_SECONDS * scene.pace).min(MAX_LIT_FRACTION / spec.typical_rate);
    FieldScales {
        potential_scale: 1.0 / spec.potential_unit.engine_units as f32,
        flash_steps: (flash_seconds / spec.step_seconds).max(1.0) as f32,
        step_seconds: spec.step_seconds as f32,
    }
}

/// The indices of each population's neurons.
pub fn population_ranges(populations: &[PopulationInfo]) -> impl Iterator<Item = Range<usize>> {
    populations.iter().scan(0, |end, population| {
        *end += population.neurons;
        Some(*end - population.neurons..*end)
    })
}

impl Network {
    pub fn new(spec: NetworkSpec, scene: &Scene) -> Self {
        let rules = (spec.coefficients)(&scene.params).rules;
        let initial_neurons = (spec.initial_neurons)(scene.seed);
        let first_neurons =
            population_ranges(&spec.populations).map(|neurons| initial_neurons[neurons.start]).collect();
        Self {
            base_constants: base_constants(&spec, &rules, scene.seed),
            incoming: Incoming::new(&spec.wiring, &rules),
            first_neurons,
            seed: scene.seed,
            should_sustain_itself: spec.should_sustain_itself,
            field_scales: field_scales(&spec, scene),
            population_names: spec.population_names(),
            population_field: Arc::new(spec.population_field()),
            watches_by_index: scene.params.get(AS_STORED),
            positions: Arc::new(spec.positions.iter().flat_map(|position| position.extend(0.0).to_array()).collect()),
            drawn_links: Arc::new(sample_links(&spec.wiring, &spec.positions)),
            on_device: DeviceCache::default(),
            wiring: spec.wiring,
            populations: spec.populations,
            labels: spec.labels,
            step_seconds: spec.step_seconds,
            min_spike_interval: spec.min_spike_interval,
            typical_rate: spec.typical_rate,
            coefficients: spec.coefficients,
            initial_neurons: spec.initial_neurons,
        }
    }

    pub fn neurons(&self) -> usize {
        self.wiring.neurons()
    }

    pub fn position(&self, neuron: usize) -> Vec3 {
        Vec3::from_slice(&self.positions[4 * neuron..])
    }

    /// What the user's tables call a neuron, or its index where there are none.
    pub fn id(&self, neuron: usize) -> String {
        self.labels.as_ref().map_or_else(|| neuron.to_string(), |labels| labels.ids[neuron].clone())
    }

    /// The name that a node table gives a neuron, or nothing.
    pub fn name(&self, neuron: usize) -> &str {
        self.labels.as_ref().map_or("", |labels| &labels.names[neuron])
    }

    /// A neuron's name, or its id if it has none.
    pub fn name_or_id(&self, neuron: usize) -> String {
        match self.name(neuron) {
            "" => self.id(neuron),
            name => name.to_owned(),
        }
    }

    /// The name of a neuron's population, as it is shown.
    pub fn population_name(&self, neuron: usize) -> &str {
        &self.population_names[self.population_field[neuron] as usize]
    }

    /// Whether every population, going by its first neuron, starts at rest and stays there unless it gets input.
    pub fn starts_at_rest(&self, coefficients: &Coefficients) -> bool {
        coefficients
            .populations
            .iter()
            .zip(&self.first_neurons)
            .all(|(population, first)| population.is_at_rest(*first))
    }

    /// The simulated time of a number of steps.
    pub fn seconds(&self, steps: u64) -> f64 {
        steps as f64 / (1.0 / self.step_seconds).round()
    }

    /// The network's buffers on `gpu`, which the first call uploads.
    pub fn on_device(&self, gpu: &Gpu) -> Result<Arc<DeviceNetwork>> {
        let window_seconds = self.seconds(self.base_constants.window_steps().into());
        let spikes_per_window = self.neurons() as f64 * self.typical_rate * window_seconds;
        self.on_device.get_or_upload(gpu, || {
            Ok(Arc::new(DeviceNetwork {
                wiring: DeviceWiring::upload(gpu, &self.wiring, self.incoming.as_ref(), spikes_per_window)?,
                positions: gpu.upload("positions", &self.positions)?,
                field_scales: gpu.upload("field scales", &[self.field_scales])?,
            }))
        })
    }

    /// All that a step reads, at these values of the live parameters.
    pub(super) fn constants_and_coefficients(&self, params: &Params) -> (Constants, Coefficients) {
        let mut coefficients = (self.coefficients)(params);
        for (population, neurons) in coefficients.populations.iter_mut().zip(population_ranges(&self.populations)) {
            population.end = neurons.end as u32;
        }

        // A Poisson source has no potential to watch.
        let leading_sources =
            coefficients.populations.iter().take_while(|population| population.kind == POISSON_SOURCE);
        let first_with_potential = leading_sources.last().map_or(0, |population| population.end);
        let watched_neuron = self.watched_neuron(params).ok().flatten().unwrap_or(first_with_potential);
        let constants = Constants {
            settle_steps: (params.get(SETTLE) / self.step_seconds).round() as u32,
            watched_neuron: watched_neuron.min(self.neurons() as u32 - 1),
            delivers_spikes: params.get(SYNAPSES).into(),
            ..self.base_constants
        };
        (constants, coefficients)
    }

    /// The neuron that the parameter `watch` names, unless it is `auto`.
    pub fn watched_neuron(&self, params: &Params) -> Result<Option<u32>> {
        // The value is read untyped, since it is an index in some models and an id in others.
        match params.value(&WATCH.spec) {
            Value::Auto => Ok(None),
            watch => self.find_neuron(&watch.to_string()).map(Some),
        }
    }

    /// Finds a neuron by its id in the table, or by its index.
    fn find_neuron(&self, text: &str) -> Result<u32> {
        let by_index = text.parse::<u32>().ok().filter(|index| (*index as usize) < self.neurons());
        let Some(NeuronLabels { ids, .. }) = &self.labels else {
            let last = self.neurons() - 1;
            return by_index
                .ok_or_else(|| usage(format!("watch {text} is not a neuron; this network has neurons 0 to {last}")));
        };

        let by_id = ids.iter().position(|id| id == text).map(|neuron| neuron as u32);
        let found = if self.watches_by_index {
            by_index.or(by_id)
        } else if ids.iter().any(|id| id.parse::<u32>().is_ok()) {
            // An index could be mistaken for an id.
            by_id
        } else {
            by_id.or(by_index)
        };
        found.ok_or_else(|| {
            usage(format!("watch {text} is not a neuron's id; the ids run from {} to {}", ids[0], ids[ids.len() - 1]))
        })
    }

    /// The hash of the table that the network was built from, or zero if there was none.
    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint {
            array_name: "table",
            hash: self.labels.as_ref().map_or(0, |labels| labels.fingerprint),
            mismatch_message: "its wiring has changed since it was saved",
        }
    }

    /// The arrays of the trial that has this seed, at its start.
    pub fn initial_trial(&self, seed: u32) -> State {
        let constants = &self.base_constants;
        let terminals = vec![Terminal::RESTED; constants.terminals as usize];
        let arrays = NetworkState {
            neurons: &(self.initial_neurons)(seed),
            spike_stats: &vec![SpikeStats::default(); self.neurons()],
            ring: vec![0; constants.ring_depth() * self.neurons()].into(),
            plastic_weights: if self.incoming.is_some() { &self.wiring.individual_weights } else { &[] },
            terminals: constants.is_plastic().then_some(&terminals),
        };
        arrays.add_to(State::default())
    }

    /// What the view draws, given the three fields of [`FieldScales::fields`].
    pub fn frame(&self, fields: [Values; 3]) -> Frame {
        let shared = |values: &Arc<Vec<f32>>| Values::Host(Arc::clone(values));
        let neurons = Object::points(shared(&self.positions), self.neurons(), self.drawn_radius(), PointMaterial::Glow);
        let links = Object::links(shared(&self.drawn_links), self.drawn_links.len() / FLOATS_PER_LINK);
        Frame {
            objects: vec![neurons, links],
            fields: fields.into_iter().chain([shared(&self.population_field)]).collect(),
            ..Frame::default()
        }
    }

    pub fn drawn_radius(&self) -> f32 {
        (DRAWN_SIZE / (self.neurons() as f32).sqrt()).min(MAX_DRAWN_RADIUS)
    }

    /// A function from a synapse's index to its weight in the first trial of `state`, in the model's own unit.
    pub(super) fn weight_fn<'a>(
        &'a self,
        state: &'a State,
        coefficients: Coefficients,
    ) -> impl Fn(usize) -> f64 + use<'a> {
        let wiring = &self.wiring;
        let learnt = NetworkState::of(state).plastic_weights;
        move |synapse| {
            let word = wiring.synapses[synapse];
            let code = wiring.packing.code(word);
            let weight = match Rule::of_code(&coefficients.rules, code) {
                Some(rule) if rule.stdp.is_on() => rule.learnt_weight(learnt[synapse]),
                _ => coefficients.weights.get(code).copied().unwrap_or_else(|| wiring.individual_weights[synapse]),
            };
            let target = wiring.packing.target(word);
            let population = coefficients.populations.partition_point(|population| population.end <= target);
            f64::from(weight) / self.populations[population].weight_units[usize::from(weight < 0)]
        }
    }
}
