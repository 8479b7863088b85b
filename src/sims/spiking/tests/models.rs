//! The built-in models against their papers, NEST and Brian2.

use std::sync::Arc;

use super::helpers::{advance, network_setup};
use crate::gpu::testing::gpus;
use crate::model::{Edit, Goal};
use crate::select::Backend;
use crate::sims::spiking::engine::state::NetworkState;
use crate::sims::spiking::models::microcircuit;
use crate::sims::spiking::validate::harness::{network_harness, network_scene};
use crate::sims::spiking::validate::{networks, neurons, synapses};
use crate::validation::Validation;

#[test]
fn single_cells_fire_as_nests_and_brian2s_do() {
    for validation in [Validation::CPU].into_iter().chain(gpus().last().map(Validation::on)) {
        for case in [
            neurons::integrate_and_fire,
            neurons::izhikevich,
            neurons::burst,
            neurons::fly,
            neurons::adex,
            synapses::conductances,
            synapses::short_term,
            synapses::stdp_window,
        ] {
            validation.assert_passes(case);
        }
    }
}

#[test]
fn the_networks_fire_as_nests_and_brians_do() {
    for case in [networks::brunel, networks::cuba, networks::coba, networks::microcircuit, networks::stdp] {
        Validation::CPU.assert_passes(case);
    }
}

#[test]
fn the_microcircuit_has_the_published_counts_currents_and_spreads() {
    let mut scene = network_scene("microcircuit", &[]).unwrap();
    let tenth = microcircuit::circuit(&scene);
    let added_currents = [29.04, 112.37, 112.97, 114.99, 125.42, 151.68, 43.85, 153.71];
    for (population, expected) in tenth.populations.iter().zip(added_currents) {
        let added = (population.rest + 65.0) / population.resistance() + population.current;
        assert!((added - expected).abs() < 0.01, "{}", population.name);
    }

    // These neurons are of L6E, whose targets all get the plain weight.
    let experiment = network_setup(tenth, &scene).experiment;
    let network = &experiment.network;
    let start = experiment.initial_state();
    let rows = network.wiring.row(6000).start..network.wiring.row(7400).end;
    let weights: Vec<f64> = rows.clone().map(experiment.weight_fn(&start, &scene.params)).collect();
    let delays: Vec<f64> =
        network.wiring.synapses[rows].iter().map(|&word| 0.1 * f64::from(network.wiring.packing.delay(word))).collect();
    // The delays' figures are those of a normal distribution cut at 0.05 ms.
    for (values, expected) in [(weights, [277.67, 27.77]), (delays, [1.5474, 0.7009])] {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        let deviation = (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / values.len() as f64).sqrt();
        assert!(
            (mean / expected[0] - 1.0).abs() < 0.005 && (deviation / expected[1] - 1.0).abs() < 0.01,
            "{mean} {deviation}"
        );
    }

    scene.resize(77_000).unwrap();
    let full = microcircuit::circuit(&scene);
    assert_eq!(full.neurons(), 77_169);
    assert_eq!(full.projections.iter().filter_map(|projection| projection.synapses).sum::<u32>(), 298_880_968);
}

#[test]
fn a_pair_of_spikes_changes_a_weight_by_songs_window() {
    let harness = network_harness("stdp", Some(2), &[("eta", "0")]).unwrap();
    let start = harness.start.clone();
    // 0.6 mV, as what it adds to the potential in its first step.
    let max_weight = 0.6e6 * ((-0.01f64).exp() - (-0.02f64).exp());
    for (order, amplitude) in [([0, 1], 0.01), ([1, 0], -0.0105)] {
        let mut state = start.clone();
        for neuron in order {
            // The input fires at random while `eta` is raised. The learner fires once it is put above its threshold.
            if neuron == 1 {
                let mut neurons = NetworkState::of(&state).neurons.to_vec();
                neurons[1].potential = 0;
                state = NetworkState { neurons: &neurons, ..NetworkState::of(&state) }.add_to(state.clone());
            }
            let mut params = harness.params.clone();
            params.set("eta", ["4", "0"][neuron]).unwrap();
            let mut stepper = Arc::clone(&harness.setup).cpu_stepper(Backend::Serial, &state, &params);
            while advance(&mut stepper, 1).events.is_empty() {}
            stepper.apply(&Edit::Params(harness.params.clone()));
            advance(&mut stepper, 50);
            state = stepper.state().wait().unwrap();
        }

        let NetworkState { spike_stats, plastic_weights, .. } = NetworkState::of(&state);
        let gap_ms = 0.1 * f64::from(spike_stats[0].last_spike.abs_diff(spike_stats[1].last_spike));
        let change = f64::from(plastic_weights[0] - NetworkState::of(&start).plastic_weights[0]);
        let expected = amplitude * max_weight * (-gap_ms / 20.0).exp();
        assert!(expected.abs() > 5.0 && (change - expected).abs() <= 0.6, "{change} against {expected}");
    }
}

#[test]
fn a_wave_crosses_the_whole_sheet() {
    let harness = network_harness("izhikevich", Some(5120), &[("eta", "0.5"), ("g", "1")]).unwrap();
    let (state, _) = harness.run(&Validation::CPU, Backend::Serial, Goal::time(0.2)).unwrap();
    let excitatory = &NetworkState::of(&state).spike_stats[..4096];
    assert!(excitatory.iter().all(|stats| (1..12).contains(&stats.spikes)));
    assert!(excitatory[63].last_spike > excitatory[38 * 64 + 19].last_spike + 200);
}
