//! The engine's integer arithmetic and its statistics.

use super::helpers::{advance, custom_scene, layout_scene, network_setup, one_synapse, steppers};
use crate::gpu::testing::gpus;
use crate::model::{Goal, State};
use crate::select::Backend;
use crate::sims::spiking::engine::neuron::{MIN_POTENTIAL, Neuron};
use crate::sims::spiking::engine::spike_stats::SpikeStats;
use crate::sims::spiking::engine::state::NetworkState;
use crate::sims::spiking::metrics::metrics;
use crate::sims::spiking::models::custom;
use crate::validation::{TestHarness, Validation};

#[test]
fn a_slow_current_follows_its_exponential_all_the_way_to_rest_on_every_backend() {
    for (tau, weight) in [(100.0, 5.0), (100.0, -5.0), (2000.0, 1.0)] {
        let harness = one_synapse(&format!("tau_syn = {tau}"), &format!("weight = {weight}, delay = 0.1")).unwrap();
        let (end, series) = harness.run(&Validation::CPU, Backend::Serial, Goal::time(15.0 * tau / 1e3)).unwrap();
        for row in &series.rows()[2..] {
            let ms = 1e3 * row[0] - 0.2;
            let exact = weight * tau / (tau - 20.0) * (f64::exp(-ms / tau) - f64::exp(-ms / 20.0));
            assert!((row[2] - exact).abs() < 0.003, "{tau} ms, at {ms} ms: {} for {exact}", row[2]);
        }
        assert!(series.rows().last().unwrap()[2].abs() < 2e-4);
        if let Some(gpu) = gpus().first()
            && weight < 0.0
        {
            assert!(harness.run(&Validation::on(gpu), Backend::Gpu, Goal::steps(end.step)).unwrap().0 == end);
        }
    }
}

#[test]
fn a_shift_of_all_potentials_changes_no_spike() {
    let hash = |rest: f64| {
        let scene = custom_scene(&format!(
            "layout.populations = [{{ name = 'a', neurons = 200, rest = {rest}, reset = {}, threshold = {}, \
             tau_syn = 5, drive_rate = 4000, drive_weight = 1 }}]
            layout.projections = [{{ from = 'a', to = 'a', in_degree = 20, weight = -1, delay = 1 }}]",
            rest + 10.0,
            rest + 20.0
        ));
        let harness = TestHarness::build(&scene.unwrap()).unwrap();
        let metrics = harness.metrics(&harness.run(&Validation::CPU, Backend::Serial, Goal::time(0.3)).unwrap().0);
        assert!(metrics["spikes"].as_u64() > Some(100));
        metrics["spike_hash"].clone()
    };
    assert_eq!(hash(0.0), hash(-73.15));
}

#[test]
fn a_potential_is_clamped_at_its_minimum_and_that_is_counted() {
    let harness = TestHarness::build(&layout_scene("populations = [{ name = 'a', neurons = 1 }]").unwrap()).unwrap();
    let start = NetworkState { ring: vec![MIN_POTENTIAL - 1].into(), ..NetworkState::of(&harness.start) }
        .add_to(harness.start.clone());
    for mut stepper in steppers(&harness, &start) {
        advance(&mut stepper, 1);
        assert_eq!(
            NetworkState::of(&stepper.state().wait().unwrap()).neurons,
            [Neuron { potential: MIN_POTENTIAL, clamps: 1, ..Neuron::default() }]
        );
    }
}

#[test]
fn the_statistics_are_those_of_the_recorded_intervals() {
    let scene = layout_scene("populations = [{ name = 'a', neurons = 1 }]").unwrap();
    let experiment = network_setup(custom::circuit(&scene).unwrap(), &scene).experiment;
    let mut stats = SpikeStats::default();
    // One spike while settling, then intervals of 1, 3, 1 and 3 times 100,000 steps, whose squares need 64 bits.
    for step in [50, 10_000, 110_000, 410_000, 510_000, 810_000] {
        stats.record(&experiment.constants_and_coefficients(&scene.params).0, 0, step);
    }
    let arrays = NetworkState {
        neurons: &[Neuron::default()],
        spike_stats: &[stats],
        ring: Vec::new().into(),
        plastic_weights: &[],
        terminals: None,
    };
    let metrics = metrics(&experiment, &arrays.add_to(State::new(1_002_000, 100.2)), &scene.params);
    assert_eq!(["spikes", "rate_hz", "cv_isi"].map(|name| metrics[name].as_f64().unwrap()), [6.0, 0.05, 0.5]);
}
