//! From populations and their wiring to the engine's description of a network.

use glam::Vec3;
use rayon::prelude::*;

use super::population::PopulationSpec;
use crate::model::Params;
use crate::sims::spiking::engine::constants::Coefficients;
use crate::sims::spiking::engine::network_spec::NetworkSpec;
use crate::sims::spiking::engine::neuron::Neuron;
use crate::sims::spiking::engine::random_stream::Stream;
use crate::sims::spiking::engine::wiring::Wiring;
use crate::sims::spiking::params::{ETA_OR_AUTO, G};

fn initial_neurons(populations: &[PopulationSpec], seed: u32) -> Vec<Neuron> {
    let key = Stream::InitialState.key(seed);
    let mut neurons = Vec::with_capacity(populations.iter().map(|population| population.neurons).sum());
    for population in populations {
        let indices = neurons.len() as u32..(neurons.len() + population.neurons) as u32;
        if population.starts_at_random() {
            neurons.par_extend(indices.into_par_iter().map(|neuron| population.initial_neuron(key, neuron)));
        } else {
            neurons.resize(indices.end as usize, population.initial_neuron(key, indices.start));
        }
    }
    neurons
}

/// A network in which `eta` multiplies the populations' external input, and `g` the negative `weights`.
///
/// `weights` has the weight of each code, in the engine's units.
pub fn spec_from_populations(
    populations: Vec<PopulationSpec>,
    weights: Vec<f64>,
    wiring: Wiring,
    positions: Vec<Vec3>,
) -> NetworkSpec {
    let infos = populations.iter().map(PopulationSpec::info).collect();
    let has_two_currents = populations.iter().any(PopulationSpec::has_two_currents);
    let min_refractory_steps = populations.iter().map(|spec| spec.population(0.0).refractory_steps).min().unwrap_or(0);
    let potential_range = (populations.iter().filter_map(PopulationSpec::potential_range))
        .reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
        .unwrap_or([0.0, 1.0]);

    let should_sustain_itself = populations.iter().any(PopulationSpec::starts_with_conductances);
    let specs = populations.clone();
    let initial_neurons = Box::new(move |seed| initial_neurons(&specs, seed));
    let coefficients = move |params: &Params| {
        let g = params.get(G);
        // An experiment puts a number in place of `auto` before any step is taken.
        let eta = params.get(ETA_OR_AUTO).unwrap_or(0.0);
        let scaled = |weight: f64| if weight < 0.0 { g * weight } else { weight };
        Coefficients {
            populations: populations.iter().map(|spec| spec.population(eta)).collect(),
            weights: weights.iter().map(|&weight| scaled(weight).round() as i32).collect(),
            ..Coefficients::default()
        }
    };
    NetworkSpec {
        has_two_currents,
        should_sustain_itself,
        min_spike_interval: u64::from(min_refractory_steps) + 1,
        potential_range: potential_range.map(|end| end as f32),
        ..NetworkSpec::new(infos, wiring, Box::new(coefficients), initial_neurons, positions)
    }
}
